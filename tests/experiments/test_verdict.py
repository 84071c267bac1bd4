import math

import numpy as np
import pytest

from bandit_abm import compare
from bandit_abm.experiments.statistics import paired
from bandit_abm.experiments.verdict import estimate


def test_equal_rules_are_called_different_at_most_5_percent_of_the_time():
    # Each plays at random, and spends its random numbers in its own way.
    equals = ["random", "epsilon_greedy(epsilon=1)", "2*random", "3*random", "4*random"]
    alarms = 0
    for seed in range(400):
        pairs = compare(equals, 20, 10, seed, workers=1).differences()
        alarms += ((pairs.low > 0) | (pairs.high < 0)).any()
    assert 0 < alarms <= 0.05 * 400


def test_two_copies_of_one_rule_tie():
    result = compare({"a": "thompson", "b": "thompson"}, 50, 50)
    assert list(result.differences().iloc[0][["difference", "low", "high", "p_a_wins"]]) == [0, 0, 0, 0.5]
    assert result.verdict().startswith("No clear winner")


def test_a_clear_winner_is_named():
    assert compare(["random", "ucb"], 50, 200).verdict().startswith("ucb is the best")


def test_one_run_gives_numbers_and_no_verdict():
    result = compare(["random", "ucb"], 1, 50)
    assert result.summary.regret.notna().all() and result.summary.regret_low.isna().all()
    assert result.curves.regret_se.isna().all()
    assert "no verdict" in result.verdict() and "nan" not in repr(result)


def test_two_runs_that_agree_exactly_prove_nothing():
    assert paired(np.ones(2), np.zeros(2))["low"] == -math.inf
    assert paired(np.ones(20), np.zeros(20))["low"] == 1


def test_gains_count_successes_over_an_even_split():
    result = compare(["random", "greedy(initial_value=[0, 1])"], 400, 100, arms="binomial([0, 1], trials=3)")
    (row,) = result.gains().itertuples()
    assert (row.baseline, row.ended_on_best) == ("random", 1)
    assert row.gain == pytest.approx(150, abs=3)
    assert (row.range_low, row.range_high) == pytest.approx((120, 180), abs=9)


def test_more_runs_do_not_make_thin_data_certain(tmp_path):
    (tmp_path / "thin.csv").write_text("arm,won,seen\na,3,300\nb,4,300\n")
    arms = f"table({str(tmp_path / 'thin.csv')!r}, arm='arm', successes='won', trials='seen')"
    result = compare(["thompson", "random"], 2000, 2000, arms=arms)
    (row,) = result.gains().itertuples()
    assert row.range_low < 0 < row.low
    headline = result.verdict().splitlines()[0]
    assert headline.startswith("In 95% of the runs, random has -") and headline.endswith("either could come out ahead.")


@pytest.mark.parametrize(
    ("numbers", "text"),
    [
        ((1.30412, 1.278, 1.3302), "1.304 (1.278 to 1.330)"),
        ((0.010123, 0.010051, 0.010195), "0.010123 (0.010051 to 0.010195)"),
        ((12381.2, 12101.0, 12661.4), "12,381 (12,101 to 12,661)"),
        ((0.8462, 0.8372, 0.8552, True), "84.6% (83.7% to 85.5%)"),
        ((68.93, math.nan, math.nan), "68.93"),
    ],
)
def test_numbers_get_the_digits_that_their_intervals_support(numbers, text):
    assert estimate(*numbers) == text


def test_with_collisions_only_populations_of_one_size_are_compared_by_regret():
    # Eight agents can earn little from two arms, so they miss little.
    result = compare(["8*random", "2*random", "2*ucb"], 20, 50, arms="bernoulli([0.9, 0.5])", collisions="split")
    assert result.regrets("8*random").mean() < result.regrets("2*random").mean()
    assert result.ranking[-1] == "8*random"
    assert set(result.differences()[["a", "b"]].to_numpy().ravel()) == {"2*random", "2*ucb"}
    assert "regret cannot rank them" in result.verdict() and "8*random" not in result.verdict()
