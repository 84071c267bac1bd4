"""The set-up, as the actions that a browser sends."""

import gzip
import io
import json
import shlex
import tempfile
from pathlib import Path

import networkx as nx
import openpyxl
import pytest

from bandit_abm import Arms, InputError
from bandit_abm.config import FAMILIES
from bandit_abm.dashboard import limits
from bandit_abm.dashboard.advice import explained
from bandit_abm.dashboard.presets import PRESETS
from bandit_abm.dashboard.tab import Start, Tab
from bandit_abm.spec.registry import is_builtin

TOTALS = b"name,wins,plays\nA,10,1000\nB,15,1000\n"


@pytest.fixture
def tab():
    return Tab(Start())


def messages(tab):
    return {(key, name): text for key, owner in tab.setup.owners.items() for name, text in owner.errors.items()}


def upload(tab, owner, name, content):
    middle = len(content) // 2
    assert tab.upload(owner, name, len(content), 0, content[:middle]) == {}
    return tab.upload(owner, name, len(content), middle, content[middle:])


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_plays_and_its_command_repeats_it(tab, preset):
    views = tab.preset(preset)
    assert views["form"]["planned"]
    words = shlex.split(views["scene"]["command"])[2:]
    options = {
        flag[2:].replace("-", "_"): int(text) if text.isdecimal() else text
        for flag, text in zip(words[::2], words[1::2], strict=True)
    }
    again = Tab(Start(options))
    for _ in range(5):
        frame, repeated = tab.advance(1)["frame"], again.advance(1)["frame"]
    assert frame["step"] == 5
    assert frame["rows"][-1] == repeated["rows"][-1]


@pytest.mark.parametrize(
    ("owner", "name"),
    [
        (owner, name)
        for owner, family in {"rule0": "agents", "arms": "arms", "drift": "drifts", "network": "networks"}.items()
        for name, cls in FAMILIES[family].registry.items()
        if is_builtin(cls) and not cls.reads_files and name != "schedule"
    ],
)
def test_every_rule_and_world_can_be_picked_and_drawn(owner, name):
    tab = Tab(Start({"population": "6*random(label='first')", "arms": "bernoulli"}))
    views = [tab.pick(owner, name), tab.advance(1), tab.advance(20)]
    assert tab.problem == views[-1]["frame"]["error"] == ""
    json.dumps(views, allow_nan=False)
    plan = tab.watch.live.model.config
    specs = [plan.population.groups[0].spec, plan.arms_spec, plan.drift_spec, plan.network_spec]
    assert name in [spec.cls.notation_name for spec in specs if spec]


@pytest.mark.parametrize(
    ("edit", "place", "message"),
    [
        (("rule0", "epsilon", "2"), ("rule0", "epsilon"), "less than or equal to 1"),
        (("rule0", "epsilon", "print(1)"), ("rule0", "epsilon"), "Type one number"),
        (("rule0", "epsilon", "1" * 6000), ("rule0", "epsilon"), "past the limit"),
        (("rule0", "initial_value", "1, 2"), ("rule0", "initial_value"), "there are 10 arms"),
        (("rule2", "prior_alpha", "3"), ("rule2", "prior_alpha"), "no effect on gaussian arms"),
        (("members1", "count", "0"), ("members1", "count"), "greater than or equal to 1"),
        (("members1", "count", "ten"), ("members1", "count"), "Type a whole number"),
        (("members1", "count", "490"), ("population", ""), "past the limit of 500"),
        (("members1", "label", "thompson"), ("population", ""), "two groups have the label"),
        (("arms", "means", "3"), ("arms", "means"), "Type a number for each arm"),
        (("arms", "means", "0," * 101), ("arms", ""), "past the limit of 100"),
        (("rule0", "epsilon", "[0.1]"), ("rule0", "epsilon"), "Type one number"),
        (("settings", "seed", "1.5"), ("settings", "seed"), "Type a whole number"),
    ],
)
def test_a_bad_value_gets_a_message_in_its_place_and_the_model_stays(tab, edit, place, message):
    tab.advance(1)
    tab.edit(*edit)
    assert list(messages(tab)) == [place]
    assert message in messages(tab)[place]
    assert tab.advance(1)["frame"]["step"] == 2
    assert tab.compare()["progress"] is None
    tab.edit(*edit[:2], "")
    assert messages(tab) == {}


def test_advice_to_leave_an_argument_out_is_to_make_its_control_blank(tab):
    tab.edit("settings", "num_arms", "3")
    assert tab.edit("arms", "means", "0.2, 0.5")["form"]["problem"].endswith("Make num_arms blank.")


def test_groups_stay_between_one_and_the_limit(tab):
    for _ in range(10):
        tab.add_group()
    assert (len(tab.watch.live.spans), tab.problem) == (limits.GROUPS, "")
    for number in range(10):
        tab.remove_group(number)
    assert len(tab.watch.live.spans) == 1


def test_neither_typed_text_nor_an_uploads_name_reads_a_file(tab, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "private.csv").write_text("secret,other\n1,0\n0,1\n")
    tab.pick("arms", "table")
    tab.edit("arms", "path", "private.csv")
    assert tab.problem == "choose a file to go on."
    upload(tab, "arms", str(tmp_path / "private.csv"), b"mine,yours\n1,0\n0,1\n")
    tab.edit("arms", "path", "private.csv")
    tab.edit("arms", "columns", "all")
    tab.reset()
    assert tab.watch.live.model.arms.names == ("mine", "yours")


def test_a_users_class_that_reads_files_gets_no_text_controls(monkeypatch):
    monkeypatch.setattr(Arms, "registry", dict(Arms.registry))

    class LoggedArms(Arms):
        reads_files = True
        file: str = ""

        def pay(self, arm, rng):
            return 0.0

    tab = Tab(Start({"population": "ucb", "arms": "logged(file='given.csv')"}))
    tab.edit("arms", "file", "typed.csv")
    assert tab.watch.live.model.arms.file == "given.csv"


def test_an_upload_leaves_no_file_and_shows_no_path(tab, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    tab.pick("arms", "table")
    views = [upload(tab, "arms", "ab.csv", TOTALS), tab.edit("arms", "arm", "absent")]
    assert tab.problem.startswith("ab.csv: ")
    views += [tab.edit("arms", *column) for column in [("arm", "name"), ("successes", "wins"), ("trials", "plays")]]
    assert views[-1]["form"]["arms"]["summary"].startswith("Read ab.csv: totals")
    assert str(tmp_path) not in json.dumps(views)
    assert not list(tmp_path.iterdir())


def test_a_file_past_the_limit_is_refused_by_its_size(tab):
    tab.pick("arms", "table")
    form = tab.upload("arms", "huge.csv", 2 * limits.UPLOAD_BYTES, 0)["form"]
    assert "huge.csv has 200 MB, and the page takes 100 MB" in form["arms"]["error"]


def test_an_uploaded_edge_list_is_the_network():
    tab = Tab(Start({"population": "3*ucb"}))
    tab.pick("network", "edges")
    drawn = upload(tab, "network", "friends.csv", b"source,target\nann,bo\nbo,cy\n")["scene"]["network"]
    assert (len(drawn["nodes"]), drawn["edges"].count("M")) == (3, 2)


def test_a_file_on_the_command_line_is_read_and_may_go_missing(tmp_path):
    file = tmp_path / "ab.csv"
    file.write_bytes(TOTALS)
    start = Start({"arms": f"table({str(file)!r}, arm='name', successes='wins', trials='plays')"})
    assert Tab(start).watch.live.model.arms.names == ("A", "B")
    file.unlink()
    assert "there is no file" in Tab(start).show()["form"]["arms"]["error"]


def test_an_uploaded_network_is_described_and_lone_agents_fill_it():
    tab = Tab(Start({"population": "ucb + random"}))
    tab.pick("network", "edges")
    upload(tab, "network", "path.gml", "\n".join(nx.generate_gml(nx.path_graph(6))).encode())
    assert tab.setup.network.view()["summary"] == "Read path.gml: GML, with 6 nodes and 5 edges."
    assert str(tab.setup.arguments()["population"]) == "3*ucb + 3*random"
    assert [group["members"]["count"]["text"] for group in tab.setup.view()["groups"]] == ["3", "3"]


def test_the_columns_of_an_upload_can_be_typed_as_a_plain_list(tab):
    tab.pick("arms", "table")
    upload(tab, "arms", "days.csv.gz", gzip.compress(b"id,red,dark blue\n7,1,0\n4,0,1\n"))
    assert "type all or their names under columns" in tab.problem
    tab.edit("arms", "columns", "red, dark blue")
    assert tab.watch.live.model.arms.names == ("red", "dark blue")


def test_a_summary_follows_its_file_while_another_control_is_wrong(tab):
    tab.pick("arms", "table")
    upload(tab, "arms", "log.csv", b"page,bought,left\nA,1,0\nA,1,0\nB,1,0\nB,0,1\n")
    before = tab.edit("arms", "reward", "bought")["form"]["arms"]["summary"]
    tab.edit("settings", "delay", "soon")
    assert tab.edit("arms", "reward", "left")["form"]["arms"]["summary"] not in (before, "")
    assert tab.edit("arms", "columns", "[")["form"]["arms"]["summary"] == ""


def test_a_new_upload_drops_only_the_columns_that_it_lacks_and_says_so(tab):
    tab.pick("arms", "table")
    upload(tab, "arms", "ab.csv", TOTALS)
    for column in [("arm", "name"), ("successes", "wins"), ("trials", "plays")]:
        tab.edit("arms", *column)
    views = upload(tab, "arms", "log.csv", b"name,bought\nA,1\nA,0\nB,1\nB,1\n")
    assert "table(path='log.csv', arm='name')" in views["scene"]["command"]
    assert views["notice"].endswith("successes (wins), trials (plays).")


def test_a_picture_is_refused_and_text_in_utf_16_is_not(tab):
    tab.pick("arms", "table")
    upload(tab, "arms", "log.csv", "ключ,итог\nшлюз,1\nшлюз,0\nщит,1\nщит,1\n".encode("utf-16"))
    form = upload(tab, "arms", "page.png", (Path(__file__).parents[2] / "docs/images/page.png").read_bytes())["form"]
    assert form["arms"]["error"].startswith("page.png is not text") and form["arms"]["file"] == "log.csv"
    assert tab.watch.live.model.arms.names == ("шлюз", "щит")


@pytest.mark.parametrize(
    ("start", "advice"),
    [
        ({"arms": "linear", "drift": "deplete"}, "Choose random_walk or none under Drift."),
        ({"arms": "matrix", "drift": "random_walk"}, "Choose none under Drift."),
        ({"arms": "matrix", "std_dev": 2}, "Make std_dev blank, and set noise."),
        ({"arms": "matrix", "num_arms": 5}, "Make num_arms blank."),
        ({"arms": "matrix", "population": "2*ucb(until=sure)"}, "Choose none under until."),
        ({"arms": "matrix(among='neighbors')"}, "Choose one under Network."),
        ({"population": "ucb(c=each([1, 2]))"}, "Raise the group's count to 2."),
    ],
)
def test_advice_is_about_controls(start, advice):
    assert Tab(Start(start)).problem.endswith(advice)


def test_advice_on_a_workbook_is_about_its_columns_and_its_sheets(tab):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for sheet in (book.active, book.create_sheet("Other")):
        for row in (["a", "b", "c"], [5, 2, 1], [3, 6, 4]):
            sheet.append(row)
    book.save(content)
    tab.pick("arms", "table")
    upload(tab, "arms", "book.xlsx", content.getvalue())
    assert "book.xlsx, sheet 'Sheet': say which columns to read. Choose arm and reward" in tab.problem
    assert tab.problem.endswith("under columns. The workbook has other sheets, in the list under sheet.")


def test_advice_on_a_networks_direction_is_about_its_control(tab):
    tab.pick("network", "edges")
    upload(tab, "network", "path.gml", "\n".join(nx.generate_gml(nx.path_graph(30))).encode())
    tab.edit("network", "directed", "True")
    assert tab.problem.endswith("path.gml: the file says that its edges have no direction. Make directed blank.")


def test_advice_on_a_networks_size_keeps_to_what_the_page_takes(tab):
    tab.pick("network", "edges")
    for nodes, advice in {600: "Choose a smaller network, or use the command.", 4: "Give it 4."}.items():
        upload(tab, "network", "path.gml", "\n".join(nx.generate_gml(nx.path_graph(nodes))).encode())
        assert tab.problem.endswith(advice)
    tab.edit("members0", "count", "400")
    with pytest.raises(InputError) as refusal:
        tab.fill_network()
    assert explained(refusal.value).startswith("a population of 4 leaves nobody in the group “ucb(c=2)”.")
