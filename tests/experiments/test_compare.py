import re
import sys

import numpy as np
import pytest
from scipy import stats

from bandit_abm import InputError, compare


@pytest.fixture(scope="module")
def result():
    return compare({"Theirs": "random", "Ours": "2*ucb(c=1) + thompson"}, runs=50, steps=200)


def test_populations_are_ranked_and_have_rows_for_their_groups(result):
    rows = list(zip(result.summary.population, result.summary.group, strict=True))
    assert rows == [("Ours", "all"), ("Ours", "ucb(c=1)"), ("Ours", "thompson"), ("Theirs", "all")]
    assert (len(result.curves), len(result.runs), len(result.pulls), result.agents) == (800, 200, 8000, None)
    assert np.allclose(result.pulls.groupby(["population", "group", "step"]).share.sum(), 1)
    assert not result.summary.isna().any(axis=None)


def test_the_run_is_the_unit_of_an_interval(result):
    row, runs = result.summary.iloc[0], result.runs.query("population == 'Ours' and group == 'all'")
    for metric in ("reward", "optimal", "regret", "consensus", "inequality"):
        expected = stats.ttest_1samp(runs[metric], 0).confidence_interval()
        assert (row[f"{metric}_low"], row[f"{metric}_high"]) == pytest.approx(expected)
    exact = stats.binomtest(int(runs.all_found_best.sum()), 50).proportion_ci()
    assert (row.all_found_best_low, row.all_found_best_high) == pytest.approx(exact)


def test_differences_are_paired(result):
    (row,), ours, theirs = result.differences().itertuples(), result.regrets("Ours"), result.regrets("Theirs")
    assert (row.a, row.b, row.p_a_wins) == ("Ours", "Theirs", 1)
    assert (row.low, row.high) == pytest.approx(stats.ttest_rel(ours, theirs).confidence_interval())


def test_standard_errors_survive_a_huge_mean():
    small, huge = (compare("random", 300, 5, mean_reward=mean).curves for mean in (0, 1e10))
    assert list(huge.reward_se) == pytest.approx(list(small.reward_se), rel=1e-4)


def test_long_curves_are_thinned_and_keep_both_ends():
    result = compare("random", 2, 123_457, num_arms=500)
    steps, pull_steps = list(result.curves.step), result.pulls.step.unique()
    assert len(steps) <= 10_000 and steps[:1000] == list(range(1, 1001)) and steps[-1] == 123_457
    assert len(result.pulls) <= 100_000 and (pull_steps[0], pull_steps[-1]) == (1, 123_457)
    assert result.curves.regret.iloc[-1] == pytest.approx(result.summary.regret[0])
    assert len(compare("random", 1, 10_000).curves) == 10_000


def test_kept_agents_have_the_parameters_that_their_models_draw():
    text = "ucb + 2*epsilon_greedy(epsilon=uniform(0, 1), initial_value=uniform(0, 1))"
    result = compare(text, 4, 5, num_arms=3, keep_agents=True)
    kept, (_, *agents) = result.agents.query("run == 3"), result.model(text, run=3).agents
    assert np.isnan(kept.epsilon.iloc[0])
    assert list(kept.epsilon[1:]) == [agent.epsilon for agent in agents]
    assert list(kept["initial_value[2]"][1:]) == [agent.values[2] for agent in agents]


def test_progress_is_reported_and_can_stop_the_work():
    shares = []
    compare("ucb", 100, 100, progress=shares.append)
    assert shares[-1] == 1
    with pytest.raises(ZeroDivisionError):
        compare("100*thompson", 1000, 10**6, progress=lambda share: 1 / 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"populations": []}, "the number of populations must be at least 1"),
        ({"populations": ["ucb", "ucb"]}, "two populations have the label 'ucb'"),
        ({"populations": {"all": "ucb"}}, "kept for a whole population"),
        ({"steps": 0}, "steps must be at least 1"),
        ({"runs": 2.5}, "runs must be a whole number"),
        ({"runs": 10**7, "steps": 10**8}, "the number of pulls"),
        ({"runs": 10**6, "steps": 1, "num_agents": 1000, "keep_agents": True}, "the number of rows"),
        ({"measure_from": 1001}, "after the last step"),
        ({"workers": 0}, "workers must be at least 1"),
        ({"seed": -1}, "seed must be at least 0"),
        ({"num_arm": 3}, "Did you mean 'num_arms'?"),
        ({"rng": 3}, "Give seed="),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(InputError, match=re.escape(message)):
        compare(**arguments)


def test_only_its_own_runs_can_be_opened(result):
    with pytest.raises(InputError, match="Did you mean 'Ours'"):
        result.model("ours")
    with pytest.raises(InputError, match="limit of 49"):
        result.model("Ours", run=50)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_large_jobs_stay_under_600_mb(python):
    done = python(input="""
from bandit_abm import compare
for population, runs, steps in [("ucb", 100_000, 1000), ("10000*ucb", 4, 1000), ("ucb", 20, 1_000_000)]:
    result = compare(population, runs, steps, workers=2)
    result.summary, result.curves, result.runs, result.pulls
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
""")  # fmt: skip
    assert int(done.stdout) < 600_000
