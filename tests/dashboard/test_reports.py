"""What Compare says of its results, alone and beside pinned ones."""

import io

import pytest
from PIL import Image, ImageColor

from bandit_abm.dashboard import limits
from bandit_abm.dashboard.tab import Start, Tab

SMALL = {"runs": 6, "steps": 30}
MIX = "2*thompson(label='bold') + 3*thompson(prior_sd=2, label='wide') + thompson(prior_sd=3, label='wider')"


def colors(report):
    return {key["label"]: key["color"] for key in report["legend"]}


@pytest.mark.parametrize(("count", "played"), [(10, 2), (3, 3)])
def test_a_group_on_its_own_has_all_the_values_of_each_in_their_shares(compared, count, played):
    tab = Tab(Start({"population": f"{count}*epsilon_greedy", "arms": "gaussian([1, 0], sd=0)"}))
    tab.edit("rule0", "initial_value", "1, 0")
    tab.edit("rule0", "epsilon", "each([0, 1])")
    compared(tab, runs=50, steps=100)
    (regret,) = tab.results.latest.result.summary.regret
    # The one agent that plays at random loses 50, with an sd of 5 in a run. The others lose nothing.
    assert regret * played == pytest.approx(50, abs=3)


def test_pinned_headings_name_a_labelled_groups_count_and_parameters(compared):
    tab = Tab(Start({"population": MIX}))
    compared(tab, alone=False, together=True, **SMALL)
    tab.pin()
    tab.edit("members0", "count", "4")
    tab.edit("rule1", "prior_sd", "5")
    assert [report["differs"] for report in compared(tab)] == [
        "count of bold: 2; prior_sd of wide: 2",
        "count of bold: 4; prior_sd of wide: 5",
    ]


def test_pinned_headings_name_a_changed_file_among_other_changes(compared):
    tab = Tab(Start({"population": "thompson"}))
    tab.pick("arms", "table")
    for seed, log in enumerate([b"page,bought\nA,1\nA,0\nB,1\nB,0\n", b"page,bought\nA,0\nA,0\nB,1\nB,0\n"]):
        tab.pin()
        tab.upload("arms", "log.csv", len(log), 0, log)
        tab.edit("settings", "seed", str(seed))
        reports = compared(tab, **SMALL)
    first, second = (report["differs"].partition("; version of the arms' file: ") for report in reports)
    assert (first[0], second[0]) == ("seed: 0", "seed: 1") and first[2] != second[2]


def test_a_group_keeps_its_colour_in_watch_beside_a_pinned_report_and_in_the_files(compared):
    tab = Tab(Start({"population": MIX, "evolution": "turnover"}))
    watched = colors(tab.show()["scene"])
    (report,) = compared(tab, alone=False, together=True, **SMALL)
    assert {name: colors(report)[f"└ {name}"] for name in watched} == watched
    tab.pin()
    tab.remove_group(0)
    latest = compared(tab, alone=True, together=False)[1]
    assert colors(latest) == {name: watched[name] for name in ("wide", "wider")}

    def is_in(file, name, opacity=1):
        found = Image.open(io.BytesIO(tab.download(file)["bytes"])).convert("RGB").getcolors(10**6)
        wanted = [opacity * part + (1 - opacity) * 255 for part in ImageColor.getrgb(watched[name])]
        return any(pixels > 200 and color == pytest.approx(wanted, abs=1.5) for pixels, color in found)

    assert [is_in("figure.png", name) for name in watched] == [False, True, True]
    stack = next(panel for panel in compared(tab, together=True)[1]["panels"] if panel["key"] == "share0")
    assert {key["label"]: key["color"] for key in stack["keys"]} == colors(latest)
    assert [is_in("groups.png", name, 0.85) for name in watched] == [False, True, True]


def test_rows_have_short_names_and_sizes(compared):
    tab = Tab(Start({"population": MIX}))
    (report,) = compared(tab, together=True, **SMALL)
    sizes = {row["cells"][1]: row["size"] for row in report["rows"] if row["population"]}
    assert sizes == dict.fromkeys(["bold", "wide", "wider"], "1 agent") | {"2*bold + 3*wide + wider": "6 agents"}
    assert "2*bold + 3*wide + wider" in (said := " ".join(report["verdict"])) and "label=" not in said


def test_ties_share_a_rank_and_have_no_worst_run(compared):
    tab = Tab(Start({"population": "random(until=peek(every=5)) + random", "arms": "bernoulli([0.5, 0.5])"}))
    (report,) = compared(tab, **SMALL)
    assert [row["cells"][0] for row in report["rows"]] == ["1", "1"]
    told = tab.replay("random", "worst")["scene"]["replay"]
    assert told.startswith("Run 0 of random. All 6 runs tie on final regret, so none is the worst.")
    said = " ".join(report["verdict"])
    assert "stops on a false winner" in said and "equal arms apart" in said and "The usual test looks once" in said


def test_advice_to_use_more_runs_says_how_many_fit(compared, monkeypatch):
    monkeypatch.setattr(limits, "PULLS", 7 * 30 * 2)
    tab = Tab(Start({"population": "thompson + thompson(prior_sd=2)"}))
    assert "Only 7 fit here" in " ".join(compared(tab, **SMALL)[0]["verdict"])
    assert not tab.ask("runs", "7")["form"]["refusal"] and tab.ask("runs", "8")["form"]["refusal"]


def test_rank_by_offers_the_metrics_of_the_set_up_and_a_long_verdict_is_folded(page):
    page.open("Compare")
    assert not {"attendance", "fitness", "stopped"} & {*page.field("rank by").locator("option").all_inner_texts()}
    page.pick("Preset", "The El Farol bar")
    page.pick("rank by", "attendance")
    page.ask(20, 50)
    page.run()
    assert "lower attendance" in page.locator(".verdict").inner_text()
    assert "Within 50*regulars + 50*waverers" not in page.locator(".verdict").inner_text()
    page.press("Show the whole verdict")
    assert "Within 50*regulars + 50*waverers" in page.locator(".verdict").inner_text()
    page.pick("Arms", "congestion")
    assert "rank_by cannot be attendance" in page.get_by_role("alert").inner_text()
