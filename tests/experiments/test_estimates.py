"""What an experiment can conclude: against reference values, and against the pulls themselves."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from bandit_abm import GaussianArms, InputError, compare
from bandit_abm.engine import details
from bandit_abm.spec import limits

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
RUNS = 10_000


def near(share):
    """Within the reference's own 0.003, and three standard errors of ours."""
    return pytest.approx(share, abs=0.003 + 3 * (share * (1 - share) / RUNS) ** 0.5)


@pytest.fixture(scope="module")
def trial():
    return compare(["random", "thompson"], RUNS, 785, arms="bernoulli([0.45, 0.55])")


@pytest.mark.parametrize(
    ("rule", "power", "false_positives", "bias"),
    [("random", 0.802, 0.05, [0, 0]), ("thompson", 0.551, 0.135, [-0.045, -0.003])],
)
def test_the_usual_test_has_its_reference_error_rates(trial, rule, power, false_positives, bias):
    first, second = trial.estimates().query("population == @rule").itertuples()
    assert (second.power, second.false_positives) == (near(power), near(false_positives))
    assert [first.bias, second.bias] == pytest.approx(bias, abs=0.003)
    assert np.isnan([first.power, first.power_low, first.false_positives]).all()


def test_the_verdict_gives_the_price_under_the_gain(trial):
    table = trial.estimates().set_index(["population", "arm"])
    own, usual = table.loc["thompson", 1], table.loc["random", 1]
    assert trial.verdict().splitlines()[-1].strip() == (
        f"The price: the usual test then tells equal arms apart {own.false_positives:.0%} of the time (against 5%)"
        f" and unequal ones {own.power:.0%} (against {usual.power:.0%}), and the worst bias of an arm's"
        f" estimate is {table.bias['thompson', 0]:.3f} (against 0.000)."
    )


def test_peeking_stops_as_the_reference_says():
    looks = {"often": "random(until=peek(every=100))", "once": "random(until=peek(every=1000))"}
    stopped = compare(looks, RUNS, 1000, arms="bernoulli([0.5, 0.5])").summary.set_index("population").stopped
    assert (stopped.often, stopped.once) == (near(0.199), near(0.051))
    (row,) = compare(looks["often"], 2000, 3000, arms="bernoulli([0.45, 0.55])").summary.itertuples()
    assert row.stopped_at == pytest.approx(455, abs=1.5 * (row.stopped_at_high - row.stopped_at))


def test_top_two_is_sure_sooner_than_an_even_split():
    arms = f"bernoulli({[0.7, 0.5, *[0.3] * 8]})"
    top, even = compare(["top_two(until=sure)", "random(until=sure)"], 30, 10_000, arms=arms).summary.itertuples()
    assert (top.stopped, even.stopped, top.shipped_best) == (1, 1, 1) and top.stopped_at < even.stopped_at / 2


def test_arms_and_estimates_follow_from_the_trials():
    result = compare("2*thompson + greedy", 60, 8, num_arms=3, delay=2)
    pulls, arms = result.trials(), result.arms.set_index(["run", "arm"])
    assert list(pulls) == ["run", "step", "agent", "group", "arm", "reward"] and len(pulls) == 60 * 8 * 3
    sample = pulls.groupby(["run", "arm"]).reward.agg(["size", "mean", "sem"]).reindex(arms.index)
    assert list(arms["count"]) == list(sample["size"].fillna(0)) and arms["count"].min() == 0
    assert list(arms.estimate) == pytest.approx(list(sample["mean"]), nan_ok=True)
    assert list(arms.true_mean[7]) == list(result.model(run=7).arms.means)
    critical, table = stats.norm.ppf(0.9), result.estimates(alpha=0.2)
    errors, (means, sems) = (sample["mean"] - arms.true_mean).unstack(), (sample[c].unstack() for c in ("mean", "sem"))
    assert list(table.bias) == pytest.approx(list(errors.mean()))
    assert list(table.coverage) == list((errors.abs() <= critical * sems).mean())
    told = (means[2] - means[0]).abs() > critical * np.hypot(sems[2], sems[0])
    assert table.power[2] == told.mean()
    assert [table.power_low[2], table.power_high[2]] == pytest.approx(stats.binomtest(told.sum(), 60).proportion_ci())
    pd.testing.assert_frame_equal(result.trials(runs=[9]), pulls.query("run == 9").reset_index(drop=True))


def test_runs_are_played_again_once_only_if_needed_and_by_the_same_workers(monkeypatch):
    calls, pooled = [], details.pooled
    monkeypatch.setattr(details, "pooled", lambda *given: calls.append((len(given[0]), given[1])) or pooled(*given))
    assert "price" not in repr(compare(["ucb", "thompson"], 5, 20)) and not calls
    result = compare(["ucb", "random(until=peek(every=5))"], 5, 20, workers=3)
    assert len(result.arms) == 100 and "The price" in result.verdict() and len(result.estimates(0.1)) == 20
    assert calls == [(2, 3), (2, 3)]


class WearingArms(GaussianArms):
    def pay(self, arm, rng):
        self.means[arm] -= 0.1
        return self.means[arm] + rng.standard_normal()


@pytest.mark.parametrize(
    ("world", "why"),
    [({"drift": "random_walk"}, "drift"), ({"collisions": "zero"}, "collisions"), ({"arms": "wearing"}, "means move")],
)
def test_estimates_without_a_meaning_are_refused_by_name(world, why):
    result = compare(["ucb", "random"], 3, 20, **world)
    with pytest.raises(InputError, match=why):
        result.estimates()
    assert why in result.verdict().splitlines()[-1]
    assert result.arms.true_mean.isna().all() == (why != "collisions")


def test_the_price_of_equal_arms_has_no_power_and_one_arm_has_no_price():
    price = compare(["ucb", "random"], 3, 20, arms="bernoulli([0.5, 0.5])").verdict().splitlines()[-1]
    assert "equal arms apart" in price and "unequal" not in price
    assert "price" not in compare(["ucb", "random"], 3, 20, num_arms=1).verdict()


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda result: result.trials("ucb"), r"400 rows, past the limit of 100. Ask .* runs=range\(5\)"),
        (lambda result: result.arms, "400 rows, past the limit of 100. Compare fewer"),
        (lambda result: result.estimates(), "past the limit"),
        (lambda result: result.estimates(alpha=5), "between 0 and 1"),
        (lambda result: result.trials("ucb", runs=3), "must list"),
        (lambda result: result.trials("ucb", runs=[20]), "run is 20"),
        (lambda result: result.trials("ucbb"), "Did you mean 'ucb'"),
    ],
)
def test_what_cannot_be_given_is_refused_before_any_work(monkeypatch, ask, message):
    result = compare(["ucb", "random"], 20, 20)
    monkeypatch.setattr(limits, "ROWS", 100)
    monkeypatch.setattr(details, "replayed", None)
    with pytest.raises(InputError, match=message):
        ask(result)


def test_on_equal_arms_the_verdict_counts_false_winners_and_a_step_s_interval_stays_in_the_run():
    designs = {"peeking": "random(until=peek(every=5))", "never": "random(until=peek(every=999))"}
    result = compare(designs, 6, 300, arms="gaussian([1, 1])")
    stopped = result.summary.set_index("population").loc["peeking"]
    assert result.verdict().splitlines() == [
        "The arms are equal, so no rule can earn more than another.",
        f"  peeking stops on a false winner {stopped.stopped:.0%} of the time.",
        "  never stops on a false winner 0% of the time.",
    ]
    assert stopped.stopped_at_low < 1 and "(1 to " in result.table()["stopped at"][0]


def test_shares_of_lone_agents_that_stop_have_exact_intervals():
    populations = {"quick": "random(until=peek(every=50))", "never": "random(until=peek(every=99))", "plain": "ucb"}
    result = compare(populations, 10, 60, arms="gaussian([0, 9])")
    summary, table = result.summary.set_index("population"), result.table().set_index("population")
    assert summary.stopped_low.quick == summary.shipped_best_low.quick == pytest.approx(0.025**0.1)
    assert summary.stopped_high.never == pytest.approx(1 - 0.025**0.1)
    assert list(table["stopped at"][list(populations)]) == ["50.00 (50.00 to 50.00)", "", ""]
