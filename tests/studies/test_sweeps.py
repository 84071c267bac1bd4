import pandas as pd
import pytest

from bandit_abm import InputError, compare
from bandit_abm.studies.run import Study

SIZE = {"runs": 20, "steps": 30}
NUMBERS = ["reward", "reward_low", "optimal", "regret", "regret_high"]


def test_each_population_runs_through_its_own_values_and_the_models(simulated):
    populations = ["ucb(c=$c)", "epsilon_greedy(epsilon=$e)", "greedy"]
    result = simulated(populations=populations, sweep={"c": [1, 2], "e": [0.1, 0.2, 0.3], "num_arms": [3, 5]})
    assert result.summary.groupby("population", sort=False).size().tolist() == [4, 6, 2]
    assert result.summary.query("population == 'greedy'")[["c", "e"]].isna().all(axis=None)
    bare = compare("ucb(c=2)", num_arms=3, **SIZE)
    for name in ("summary", "curves", "runs", "pulls"):
        expected = getattr(bare, name).drop(columns="population")
        got = getattr(result, name).query("c == 2 and num_arms == 3").reset_index()[expected.columns]
        pd.testing.assert_frame_equal(got, expected, check_exact=True)


def test_a_value_can_go_anywhere_in_the_notation(simulated):
    sweep = {"n": [1, 2], "rule": ["ucb"], "means": [[0.1, 0.9], [0.5, 0.6, 0.7]]}
    result = simulated(populations=["$n*$rule + greedy"], arms="bernoulli($means)", sweep=sweep)
    bare = compare("2*ucb + greedy", arms="bernoulli([0.5, 0.6, 0.7])", **SIZE).summary
    rows = result.summary.query("setting == '2*ucb + greedy, means=[0.5, 0.6, 0.7]'")
    assert rows[["group", *NUMBERS]].values.tolist() == bare[["group", *NUMBERS]].values.tolist()


@pytest.mark.parametrize(
    ("populations", "values", "labels"),
    [
        (["ucb(c=$c)"], [1, 2], ["ucb(c=1)", "ucb(c=2)"]),
        (["ucb(c=$c)"], [1], ["ucb(c=1)"]),
        (["ucb(c=$c, label='Ours')"], [1, 2], ["Ours, c=1", "Ours, c=2"]),
        ({"Ours": "ucb(c=$c)"}, [1, 2], ["Ours, c=1", "Ours, c=2"]),
        (["gradient(baseline=$c)"], [True, False], ["gradient(baseline=True)", "gradient(baseline=False)"]),
    ],
)
def test_a_settings_label_shows_its_values(populations, values, labels):
    study = Study({"populations": populations, "sweep": {"c": values}})
    assert [setting.label for setting in study.grid.settings] == labels


@pytest.mark.parametrize(("metric", "choose"), [("regret", "idxmin"), ("optimal", "idxmax")])
def test_the_best_setting_of_each_model_is_measured_on_fresh_runs(simulated, metric, choose):
    sweep = {"c": [0.1, 1, 30], "num_arms": [2, 8]}
    result = simulated(populations=["ucb(c=$c)", "random"], sweep=sweep, seed=5, metric=metric)
    for num_arms in sweep["num_arms"]:
        rows = result.summary[result.summary.num_arms == num_arms]
        assert sorted(rows["rank"]) == [1, 2, 3, 4]
        assert rows["rank"][getattr(rows[metric], choose)()] == 1
        c = rows.c[getattr(rows.dropna(subset="c")[metric], choose)()]
        fresh = compare([f"ucb(c={c})", "random"], seed=6, num_arms=num_arms, **SIZE).summary
        best = result.best[result.best.num_arms == num_arms].sort_values("regret")
        assert best.c.dropna().tolist() == [c]
        assert best[NUMBERS].values.tolist() == fresh[NUMBERS].values.tolist()


def test_one_population_is_ranked_across_the_models(simulated):
    result = simulated(populations=["ucb"], sweep={"num_arms": [20, 2, 8]})
    assert (result.summary["rank"].tolist(), result.best.num_arms.tolist()) == ([3, 1, 2], [2])


def test_without_a_choice_nothing_is_run_again(simulated):
    result = simulated(populations=["ucb", "greedy"], sweep={"num_arms": [2, 3]})
    assert result.best.empty
    assert len(result.parts) == 4


def test_total_reward_counts_the_measured_steps(simulated):
    result = simulated(populations=["random"], arms="bernoulli([1, 1])", metric="total_reward", measure_from=11)
    assert result.summary.total_reward.tolist() == [20]


def test_lone_agents_and_crowds_share_a_ranking(simulated):
    result = simulated(populations=["random"], sweep={"num_agents": [1, 5]}, metric="consensus")
    assert result.best[["num_agents", "consensus"]].values.tolist() == [[1, 1]]


def test_progress_rises_to_the_whole():
    shares = []
    Study({"populations": ["ucb(c=$c)"], "sweep": {"c": [1, 2, 3]}} | SIZE).simulate(progress=shares.append)
    assert shares == sorted(shares)
    assert shares[-1] == 1


def test_with_collisions_sizes_are_ranked_by_reward_and_never_by_regret(simulated):
    keys = {"populations": ["8*random", "2*random"], "arms": "bernoulli([0.9, 0.5])", "collisions": "split"}
    summary = simulated(keys | {"runs": 10, "steps": 20}).summary.sort_values("rank")
    assert list(summary.population) == ["2*random", "8*random"] and summary.regret.is_monotonic_decreasing
    with pytest.raises(InputError, match="regret cannot rank them"):
        simulated(keys | {"metric": "regret"})
