"""What each preset's story claims, against the numbers of its own comparison."""

import pytest

from bandit_abm import TestbedModel
from bandit_abm.dashboard.presets import PRESETS
from bandit_abm.dashboard.tab import Start, Tab

CLAIMS = {}


def claim(preset):
    return lambda check: CLAIMS.setdefault(preset, check)


@pytest.mark.parametrize("preset", PRESETS)
def test_the_story_is_borne_out(preset, compared):
    def run():
        """Each population's row and each group's, in the order in which they were asked for."""
        compared(tab)
        result = tab.results.latest.result
        rows = list(result.summary.itertuples())
        return [row for label in result.jobs for row in rows if row.population == label]

    tab = Tab(Start())
    tab.preset(preset)
    CLAIMS[preset](tab, run)


def curve(tab, population, metric):
    return tab.results.latest.result.outcomes[population].curves[metric][:, 0]


@claim("The 10-armed testbed")
def all_three_find_the_best_arm(tab, run):
    assert all(curve(tab, row.population, "optimal")[-1] > 0.75 for row in run())


@claim("Three slot machines")
def greedy_often_sticks(tab, run):
    thompson, ucb, greedy = run()
    assert greedy.all_found_best_high < 0.7 and min(thompson.all_found_best_low, ucb.all_found_best_low) > 0.85


@claim("A medical trial")
@claim("An A/B test at 1% clicks")
def the_adaptive_rule_loses_least(tab, run):
    even, fixed, adaptive = run()
    assert adaptive.regret_high < min(even.regret_low, fixed.regret_low)


@claim("Peeking at an A/B test")
def peekers_often_stop(tab, run):
    peeking, patient = run()
    assert peeking.regret == 0 and peeking.stopped_low > 0.3 and patient.stopped_high < 0.05


@claim("Two kinds of visitor")
def only_the_aware_please_both(tab, run):
    blind, aware = run()
    # One page for all is right for the phones at most, who are 60%.
    assert blind.optimal_high < 0.6 and aware.optimal_low > 0.9


@claim("The Zollman effect")
def seeing_all_is_quicker_and_wrong_more_often(tab, run):
    ((ring,), ring_agrees) = run(), curve(tab, "scientists", "consensus")
    tab.pick("network", "complete")
    ((complete,), complete_agrees) = run(), curve(tab, "scientists", "consensus")
    assert complete.all_found_best_high < ring.all_found_best_low
    assert (complete_agrees > 0.95).argmax() < (ring_agrees > 0.95).argmax()


@claim("Free riders among explorers")
def explorers_pay_and_the_news_spreads(tab, run):
    _, riders_alone, _, explorers, riders = run()
    assert riders.reward_low > explorers.reward_high and riders_alone.all_found_best == 0 < 0.9 < riders.all_found_best


@claim("A crowd on few arms")
def spreading_out_beats_the_best_arm(tab, run):
    assert all(row.reward_low > 2 * 0.9 / 8 for row in run())


@claim("The El Farol bar")
def attendance_is_just_under_capacity(tab, run):
    assert all(row.attendance_low > 0.55 and row.attendance_high < 0.6 for row in run() if row.group == "all")


@claim("Sellers who collude")
def ucb_keeps_prices_up(tab, run):
    ucb, explorers = (curve(tab, row.population, "price") for row in run())
    assert ucb[len(ucb) // 100 :].min() > 1.47 + 0.1 > explorers[-1] and ucb[-1] > (1.47 + 1.92) / 2


@claim("Cooperation on a grid")
def cooperators_take_over_only_if_heirs_are_local(tab, run):
    _, cooperators, defectors = run()
    assert cooperators.share_low > 0.5 and cooperators.fitness_low > defectors.fitness_high
    tab.edit("evolution", "local", "False")
    assert run()[1].share_high < 0.1


@claim("Rogers' paradox")
def copiers_take_over_for_little_unless_they_are_choosy(tab, run):
    alone, _, mix, _, copiers = run()
    assert copiers.share_low > 0.8 and 0 < mix.fitness / alone.fitness - 1 < 0.05
    tab.edit("rule1", "success_bias", "2")
    tab.ask("alone", "False")
    assert run()[0].fitness_low > 1.15 * alone.fitness


def test_the_crowds_steady_agents_change_arm_less_than_its_restless_ones(played):
    model = played(500, TestbedModel(**PRESETS["A crowd on few arms"].arguments, rng=0))
    rows = model.datacollector.get_agent_vars_dataframe()
    changes = (rows.groupby(level=1).arm.diff() != 0).groupby(rows.group).mean()
    assert changes["steady"] < 0.25 < 0.5 < changes["restless"]


def test_after_an_edit_the_claim_goes_and_the_hint_stays():
    tab = Tab(Start())
    assert "equally good" in tab.preset("Peeking at an A/B test")["form"]["story"]
    story = tab.edit("arms", "means", "0.1, 0.15")["form"]["story"]
    assert story == "Edited from “Peeking at an A/B test”. With B at 0.15, see what patience costs."
