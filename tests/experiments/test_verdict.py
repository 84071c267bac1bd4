import math
import re

import numpy as np
import pytest
from scipy import stats

from bandit_abm import TestbedModel, compare
from bandit_abm.experiments.numbers import estimate
from bandit_abm.experiments.statistics import paired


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


@pytest.mark.parametrize(
    ("runs", "steps", "pulls"), [(10, 1000, (10, 30)), (50, 1000, (10, 30)), (100, 10_000, (25, 45))]
)
def test_rare_bad_runs_that_went_unseen_make_no_winner(runs, steps, pulls):
    hasty, patient = (f"explore_then_commit(pulls={each})" for each in pulls)
    results = [compare([hasty, patient], runs, steps, seed, arms="gaussian([0, 0.7])") for seed in range(40)]
    fooled = [result for result in results if result.ranking[0] == hasty and result.differences().high[0] < 0]
    assert fooled or runs == 50  # by the interval alone
    for result in fooled:
        assert result.verdict().startswith(f"No clear winner: {hasty} was ahead in these runs")


def test_the_runs_that_it_asks_for_settle_it_and_far_fewer_do_not():
    # One has 7 more regret in every run, and a run could have 70. So it takes more than 3 * 70 / 7 runs.
    def verdict(runs):
        pair = [f"explore_then_commit(pulls={pulls})" for pulls in (1, 11)]
        return compare(pair, runs, 100, arms="gaussian([0, 0.7], sd=0)").verdict()

    assert re.search(r"could add 21(\.0)? to its regret. About 3[12] runs would settle it", verdict(10))
    assert verdict(29).startswith("No clear winner") and "is the best" in verdict(31)


class PlainModel(TestbedModel):
    pass


@pytest.mark.parametrize("model", [TestbedModel, PlainModel])
@pytest.mark.parametrize("world", [{}, {"drift": "random_walk(sd=0.5)"}, {"collisions": "zero", "mean_reward": 9}])
def test_a_result_knows_the_most_regret_and_the_whole_earnings_of_its_runs(model, world):
    result = compare("2*ucb + random", 3, 10, workers=1, measure_from=6, model=model, **world)
    gaps, earned = [], []
    for run in range(3):
        twin = result.model(run=run)
        for _ in range(10):
            gaps.append(twin.arms.means.max() - (0 if "collisions" in world else twin.arms.means.min()))
            twin.step()
        earned.append(twin.datacollector.get_model_vars_dataframe().avg_reward.sum())
    assert result.margin("2*ucb + random") == pytest.approx(3 / 3 * 10 * np.mean(gaps))
    assert result.earnings("2*ucb + random") == pytest.approx(earned)


def test_the_range_of_a_gain_holds_what_95_percent_of_runs_earned():
    result = compare(["thompson", "random"], 1000, 300, arms="bernoulli([0.3, 0.6])")
    (row,), totals = result.gains().itertuples(), result.runs.pivot(index="run", columns="population").reward * 300
    extra = (totals.thompson - totals.random).round()
    assert extra.between(row.range_low, row.range_high, "neither").mean() <= 0.95
    assert extra.between(row.range_low, row.range_high).mean() >= 0.95


def test_one_run_gives_numbers_and_no_verdict():
    result = compare(["random", "ucb"], 1, 50)
    assert result.summary.regret.notna().all() and result.summary.regret_low.isna().all()
    assert result.curves.regret_se.isna().all()
    assert "no verdict" in result.verdict() and "nan" not in repr(result)


def test_two_runs_that_agree_exactly_prove_nothing():
    assert paired(np.array([[1.0] * 2, [0] * 2]), [0], [1])["low"] == -math.inf
    assert paired(np.array([[1.0] * 20, [0] * 20]), [0], [1])["low"] == 1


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


def test_many_pairs_are_each_as_one_alone(monkeypatch):
    monkeypatch.setattr("bandit_abm.experiments.statistics.GAPS_AT_ONCE", 100)
    values, (a, b) = np.random.default_rng(0).integers(9, size=(5, 30)).astype(float), np.triu_indices(5, 1)
    found, gaps = paired(values, a, b, 10), values[a] - values[b]
    assert found["low"] == pytest.approx(stats.ttest_1samp(gaps, 0, axis=1).confidence_interval(0.995).low)
    assert [found["range_low"], found["range_high"]] == pytest.approx(np.quantile(gaps, [0.025, 0.975], axis=1))
    assert found["p_a_wins"] == pytest.approx((1 - np.sign(gaps).mean(1)) / 2)


def test_sums_that_differ_in_their_last_bits_are_ties():
    values = np.array([[0.1 + 0.2, 5.0], [7, -1], [0.3, 5 + 1e-14]])
    found = paired(values, [0, 0], [2, 1])
    assert (list(found["p_a_wins"]), found["difference"][0], found["range_high"][0]) == ([0.5, 0.5], 0, 0)


def test_labelled_rows_are_described_and_count_as_visitors(tmp_path):
    (tmp_path / "rows.csv").write_text("x,kind\n" + "1,a\n2,b\n" * 5)
    printed = repr(
        compare(["lin_ucb", "random"], 3, 20, arms=f"labelled({str(tmp_path / 'rows.csv')!r}, label='kind')")
    )
    assert printed.startswith("Read 10 rows.") and "in 20 visitors" in printed and "The price" in printed


def test_a_tie_for_the_lead_still_says_why_an_interval_above_zero_settles_nothing():
    rules = {"a": "fixed([1, 0])", "b, its twin": "fixed([1, 0])", "c": "fixed([0.9, 0.1])", "d": "fixed([0.91, 0.09])"}
    verdict = compare(rules, 10, 200, arms="bernoulli([0.6, 0.4])").verdict()
    assert "from b, its twin; d or c.\nBad runs too rare to show in 10 could add 12.0 to its regret.\n" in verdict
