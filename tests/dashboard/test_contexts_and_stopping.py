"""Contexts and `until` on the page, against the same run of a plain model."""

import numpy as np
import pytest

from bandit_abm import BanditAgent, RandomAgent, TestbedModel
from bandit_abm.dashboard import limits
from bandit_abm.dashboard.controls import rates
from bandit_abm.dashboard.tab import Start, Tab

RATES = {"phone": [0.9, 0.1], "desk": [0.2, 0.7]}
SEGMENTS = f"segments({RATES})"
PETS = b"id,weight,coat,pet\n" + b"".join(
    b"%d,%d,%s\n" % (i, 4 + i % 2 * 20, (b"short,cat", b"long,dog")[i % 2]) for i in range(40)
)


def panels(views):
    return {panel["key"]: panel for row in views["frame"]["rows"] for panel in row}


def heights(panel, series):
    return [spot["value"][1] for spot in panel["option"]["series"][series]["data"]]


def test_the_panels_are_about_the_chosen_agents_visitor_and_pulls_go_by_segment():
    tab = Tab(Start({"population": "lin_ucb + lin_greedy", "arms": SEGMENTS, "delay": 2}))
    first = panels(tab.show())["arms"]["context"]
    counts = {segment: np.zeros((2, 2)) for segment in RATES}
    for step in range(40):
        tab.advance(1)
        for i, agent in enumerate(tab.watch.live.agents):
            shown, segment = panels(tab.choose(i)), list(RATES)[agent.context[1:].argmax()]
            assert shown["arms"]["context"] == shown["closeup"]["context"] == segment
            assert heights(shown["arms"], 1) == RATES[segment]
            assert segment == first or step + i > 0
            counts[segment][i, agent.arm] += 1
            for g, each in enumerate(tab.watch.live.agents):
                expected = each.as_rewards(each.weights @ agent.context)[each.counts > 0]
                assert heights(shown["arms"], 2 + g) == pytest.approx(expected)
    for i, own in enumerate(counts.values()):
        drawn = [series["data"] for series in shown[f"pulls{i}"]["option"]["series"]]
        assert drawn == (own / own.sum(axis=1, keepdims=True)).tolist()


@pytest.mark.parametrize(
    ("rule", "reason"),
    [
        ("lin_ucb", "the highest upper confidence bound."),
        ("lin_greedy(epsilon=0)", "the highest estimate."),
        ("lin_thompson", "the highest score."),
        ("thompson", "the highest score, without looking at the visitor."),
    ],
)
def test_a_choice_is_explained_by_the_beliefs_for_its_own_context(rule, reason):
    tab = Tab(Start({"population": rule, "arms": "logistic(dims=2)", "num_arms": 3}))
    for _ in range(20):
        assert reason in panels(tab.advance(1))["closeup"]["story"]


def test_the_chance_of_a_pull_is_that_for_its_context():
    tab = Tab(Start({"population": "lin_greedy(epsilon=0)", "arms": "segments({'a': [1, 0], 'b': [0, 1]})"}))
    stories = [panels(tab.advance(1, slowly=step > 20))["closeup"]["story"] for step in range(27)]
    assert all(story.endswith("It paid 1. The chance of that pull was over 99%.") for story in stories[21:])


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("phone: 2%, 3%\n\n desk : 0,05 0,04", {"phone": [0.02, 0.03], "desk": [0.05, 0.04]}),
        ("at 9:30: old page=0,5; new = 7 %", {"at 9:30": {"old page": 0.5, "new": 0.07}}),
        ("{'a': [0.123456789, 0.5]}", {"a": [0.123456789, 0.5]}),
        ("2%, 3%", "Type a line for each segment"),
        ("a: A=2%, 3%", "Type a line for each segment"),
        ("a: A=2%, A=3%", "Type a line for each segment"),
        ("phone: home: 3%, pricing: 5%", "Type a line for each segment"),
        ("phone: 3%, 1%; desk: 2%, 4%", "Type a line for each segment"),
        ("s1:3%, 1% s2:2%, 4%", "Type a line for each segment"),
        ("a: 2%, B=3%", "Type a line for each segment"),
        ("a: 2%\na: 3%", "two lines"),
    ],
)
def test_rates_are_typed_as_a_line_for_each_segment(text, read):
    tab = Tab(Start({"population": "random"}))
    tab.pick("arms", "segments")
    tab.edit("arms", "rates", text)
    if isinstance(read, str):
        assert read in tab.setup.arms.errors["rates"]
    else:
        assert tab.watch.live.model.arms.rates == read
        tab.edit("arms", "rates", rates.written(read))
        assert (tab.watch.live.model.arms.rates, tab.problem) == (read, "")


def test_shares_may_be_percentages():
    tab = Tab(Start({"population": "random", "arms": SEGMENTS}))
    tab.edit("arms", "shares", "70%, 30%")
    assert tab.watch.live.model.arms.chances == pytest.approx([0.7, 0.3])
    tab.edit("arms", "shares", "70%, 70%")
    assert "add up to 1" in tab.setup.arms.errors["shares"]


def test_an_uploaded_table_gives_labels_and_features(monkeypatch):
    tab = Tab(Start({"population": "lin_ucb"}))
    tab.pick("arms", "labelled")
    label, _ = tab.upload("arms", "pets.csv", len(PETS), 0, PETS)["form"]["arms"]["controls"]
    assert (label["options"], label["error"][:14]) == (["", "id", "weight", "coat", "pet"], "label is blank")
    assert "Left out as ids: 'id'" in tab.edit("arms", "label", "pet")["form"]["arms"]["summary"]
    views = tab.edit("arms", "features", "coat")
    assert "labelled(path='pets.csv', label='pet', features=['coat'])" in views["form"]["command"]
    assert panels(views)["arms"]["context"] in ("a row labelled “cat”, coat=short", "a row labelled “dog”, coat=long")
    monkeypatch.setattr(limits, "TABLE_NUMBERS", 100)
    assert "rows times features is 120" in tab.edit("arms", "features", "coat, weight")["form"]["problem"]


def test_large_matrices_are_refused_or_spared_the_copies():
    tab = Tab(Start({"population": "lin_ucb", "arms": "linear(dims=100)"}))
    assert "chance" not in panels(tab.advance(1, slowly=True))["closeup"]["story"]
    assert "features squared" in tab.ask("steps", "100000")["form"]["refusal"]
    assert "Use fewer agents, arms or features" in tab.edit("members0", "count", "200")["form"]["problem"]


def test_a_test_has_its_own_controls_and_errors_and_outlives_a_change_of_rule():
    tab = Tab(Start({"population": "ucb(c=1, until='sure(risk=0.01)')"}))
    (group,) = tab.show()["form"]["groups"]
    assert "until" not in [control["name"] for control in group["rule"]["controls"]]
    assert [(control["name"], control["text"]) for control in group["until"]["controls"]] == [("risk", "0.01")]
    for text in ("2", "uniform(0.1, 0.2)"):
        assert tab.edit("until0", "risk", text)["form"]["groups"][0]["until"]["controls"][0]["error"]
    tab.edit("until0", "risk", "10%")
    assert tab.pick("rule0", "random")["form"]["planned"] == ["random(until=sure(risk=0.1))"]
    assert tab.pick("until0", "none")["form"]["planned"] == ["random"]


def test_none_overrules_a_classs_own_test(monkeypatch):
    monkeypatch.setattr(BanditAgent, "registry", dict(BanditAgent.registry))

    class CarefulAgent(RandomAgent):
        until = "sure"

    tab = Tab(Start({"population": "careful"}))
    assert tab.show()["form"]["groups"][0]["until"]["name"] == "sure"
    assert "stopped" not in panels(tab.pick("until0", "none"))


def test_watch_shows_who_stopped_when_and_close_up_gives_no_other_reason_from_then_on():
    world = {"population": "4*random(until=peek(every=10)) + greedy", "arms": "bernoulli([0.2, 0.7])"}
    tab, model = Tab(Start(world)), TestbedModel(**world, rng=0)
    stories = []
    for _ in range(60):
        model.step()
        stories.append((shown := panels(tab.advance(1)))["closeup"]["story"])
    stops = [agent.stopped_at for agent in model.agents[:4]]
    assert all("at random" in story for story in stories[: stops[0]])
    assert stories[stops[0] - 1].endswith("Then its test passed, and it shipped arm 1.")
    reasons = {story.partition(".")[0] for story in stories[stops[0] :]}
    assert reasons == {f"Pulled arm 1, which it shipped when its test passed at step {stops[0]}"}
    (line,) = shown["stopped"]["option"]["series"]
    assert line["data"] == [[step, sum(stop <= step for stop in stops) / 4] for step in range(1, 61)]
    assert [series["data"] for series in shown["shipped"]["option"]["series"]] == [[0, 4], [0, 0]]
