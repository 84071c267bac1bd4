"""A user's measure is a metric like ours, compiled and in the model."""

import json

import numpy as np
import pandas as pd
import pytest

from bandit_abm import (
    BanditAgent,
    Drift,
    GaussianArms,
    GreedyAgent,
    InputError,
    SoftmaxAgent,
    State,
    TestbedModel,
    batch_run,
    compare,
    load_study,
    measure,
    run_study,
)
from bandit_abm.cli import app

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


class ClockAgent(BanditAgent):
    pace: float = 1
    since: int = 1

    def choose(self, rng):
        return self.any_arm(rng)

    @measure
    def hour(self):
        return self.pace * self.t if self.t >= self.since else np.nan

    @measure(final=True, lower_is_better=True)
    def last_hour(self):
        return self.hour()


class HopefulAgent(GreedyAgent):
    @measure
    def hope(self):
        return self.values.max()


class RisingDrift(Drift):
    moves: State[int]

    def move(self, arms, t, rng):
        arms.means += 1
        self.moves += 1

    @measure(final=True)
    def moved(self):
        return self.moves


class PeakArms(GaussianArms):
    @measure
    def peak(self):
        return self.means.max()


class CensusModel(TestbedModel):
    @measure
    def headcount(self):
        return len(self.agents)


def row(result, population, group="all"):
    return result.summary.query("population == @population and group == @group").iloc[0]


def test_a_groups_value_is_the_mean_over_those_who_have_one_and_a_runs_the_mean_over_the_measured_steps():
    population = "clock(label='slow') + 2*clock(pace=10, since=4, label='fast') + ucb"
    result = compare({"mixed": population}, 3, 4, measure_from=3, keep_agents=True)
    assert not result.outcomes["mixed"].note
    assert list(result.curves.query("group == 'all'").hour) == [1, 2, 3, (4 + 40 + 40) / 3]
    hours = {
        group: (row(result, "mixed", group).hour, row(result, "mixed", group).last_hour)
        for group in ("all", "slow", "fast")
    }
    assert hours == {"all": ((3 + 28) / 2, 28), "slow": (3.5, 4), "fast": (40, 40)}
    assert np.isnan(row(result, "mixed", "ucb").hour) and result.curves.query("group == 'ucb'").hour.isna().all()
    np.testing.assert_array_equal(result.agents.hour[:4], [3.5, 40, 40, np.nan])


def test_the_collector_has_them(played):
    collector = played(2, population="clock + ucb", arms="peak([0, 5])", drift="rising").datacollector
    columns = collector.get_model_vars_dataframe()
    assert columns[["avg_hour", "avg_hour[clock]", "peak", "moved"]].to_numpy().tolist() == [[1, 1, 5, 0], [2, 2, 6, 1]]
    np.testing.assert_array_equal(collector.get_agent_vars_dataframe().hour, [1, np.nan, 2, np.nan])
    rows = batch_run(CensusModel, {"population": "3*clock"}, rng=[0], max_steps=5, display_progress=False)
    assert (rows.hour[0], rows.headcount[0]) == (5, 3)


def test_a_newcomer_may_bring_one(played):
    model = played(1, population="ucb")
    ClockAgent(model)
    collector = played(1, model).datacollector
    np.testing.assert_array_equal(collector.get_agent_vars_dataframe().hour, [np.nan, np.nan, 1])
    np.testing.assert_array_equal(collector.get_model_vars_dataframe().avg_hour, [np.nan, 1])


@pytest.mark.parametrize(
    ("population", "world"),
    [
        ("hopeful", {"arms": "peak", "drift": "rising"}),
        ("2*hopeful + clock(since=uniform(1, 30)) + ucb(until=sure)", {"network": "cycle", "arms": "peak"}),
        ("3*hopeful + 3*clock(since=3) + 0*ucb", {"evolution": "turnover(rate=0.3, mutation=0.2)", "drift": "rising"}),
    ],
)
def test_they_are_the_same_compiled_and_in_the_model(population, world):
    settings = {"measure_from": 4, "keep_agents": True} | world
    python, compiled = (compare(population, 5, 20, model=model, **settings) for model in (CensusModel, TestbedModel))
    assert not compiled.outcomes[population].note and "headcount" in python.runs
    for table in ("summary", "curves", "runs", "agents"):
        own = getattr(compiled, table)
        pd.testing.assert_frame_equal(getattr(python, table)[own.columns], own, rtol=1e-9, atol=1e-7)


def test_a_long_run_counts_the_steps_that_its_curves_leave_out():
    assert compare("clock", 2, 30_001).runs.hour.tolist() == [15_001] * 2


def test_a_measure_of_the_world_stands_under_all():
    result = compare({"mixed": "ucb + greedy"}, 2, 3, arms="peak([0, 5])", drift="rising")
    assert (row(result, "mixed").peak, row(result, "mixed").moved) == (6, 2)
    assert np.isnan(row(result, "mixed", "ucb").peak) and len(result.plot("peak").axes[0].lines) == 1


def test_a_measure_that_asks_for_the_rules_probabilities_compiles():
    class UnsureAgent(SoftmaxAgent):
        def choose(self, rng):
            return int(self.choice_probabilities().argmin())

        @measure
        def surest(self):
            return self.choice_probabilities().max()

    result = compare("unsure(temperature=1)", 1, 1, arms="gaussian([1, 1], sd=0)")
    assert result.runs.surest.item() == pytest.approx(np.e / (1 + np.e))
    assert not result.outcomes["unsure(temperature=1)"].note


def test_rank_by_sets_the_table_the_verdict_and_the_differences():
    populations = {"slow": "clock", "fast": "clock(pace=3)", "none": "ucb"}
    result = compare(populations, 50, 3, rank_by="hour")
    assert result.ranking == ["fast", "slow", "none"] and list(result.table()["rank"]) == ["1", "2", ""]
    assert result.differences()[["a", "b", "difference", "p_a_wins"]].to_numpy().tolist() == [["fast", "slow", 4, 1]]
    assert result.verdict().startswith("fast is the best: it has clearly higher hour than slow.")
    assert "none has no value of hour" in result.verdict() and result.margin("fast") == 3 / 50 * (6 - 2)
    lowest = compare(populations, 50, 3, rank_by="last_hour")
    assert lowest.ranking[0] == "slow" and lowest.differences().difference.item() == 3 - 9
    assert result.plot().axes[0].get_ylabel() == "hour"


def test_a_difference_is_over_the_runs_in_which_both_have_a_value():
    late = "clock(pace=2, since=uniform(1, 4))"
    result = compare(["clock", late], 40, 2, rank_by="last_hour")
    assert 0 < result.runs.last_hour.isna().sum() < 40 and result.differences().difference.item() == 2 - 4


def test_the_command_and_a_study_take_one(tmp_path, capsys):
    words = ["compare", "clock", "clock(2)", "--runs", "9", "--steps", "3", "--rank-by", "hour", "--plot", "last_hour"]
    app([*words, "--out", str(tmp_path / "one")], standalone_mode=False)
    assert "clock(2) is the best" in capsys.readouterr().out
    assert list(pd.read_csv(tmp_path / "one" / "summary.csv").hour) == [4, 2]
    assert "--rank-by hour" in json.loads((tmp_path / "one" / "job.json").read_text())["command"]
    study = {"populations": ["clock", "clock(2)"], "runs": 9, "steps": 3, "metric": "last_hour", "curve": "hour"}
    run_study(study, tmp_path / "two")
    assert load_study(tmp_path / "two").summary[["rank", "last_hour"]].to_numpy().tolist() == [[1, 3], [2, 6]]
    assert "clock is the best: it has clearly lower last_hour" in (tmp_path / "two" / "report.html").read_text()


def with_measure(name, method, **options):
    method.__name__ = name
    return type("OddAgent", (GreedyAgent,), {name: measure(**options)(method), "__module__": __name__})


@pytest.mark.parametrize(
    ("name", "method", "message"),
    [
        ("regret", lambda self: 1, "cannot be called 'regret'"),
        ("reward_low", lambda self: 1, "cannot be called 'reward_low'"),
        ("step", lambda self: self.step, "cannot be called 'step'"),
        ("values", lambda self: 1, "cannot be called 'values'"),
        ("hope", lambda self: self.values, "must return one finite number"),
        ("hope", lambda self: None, "returned None"),
        ("hope", lambda self: np.inf if self.t == 4000 else 0, "returned inf"),
        ("hope", lambda self: self.values.fill(self.t) or 0, "OddAgent.hope changes values"),
    ],
)
def test_a_bad_measure_is_refused(name, method, message):
    with pytest.raises(InputError, match=message):
        compare(with_measure(name, method), 2, 10_000)


def test_two_classes_must_agree_on_a_measure():
    with_measure("hope", lambda self: 1, final=True)
    for populations in ("odd + hopeful", ["odd", "hopeful"]):
        with pytest.raises(InputError, match="declare the measure 'hope' in different ways"):
            compare(populations, 2, 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"rank_by": "hpoe"}, "Did you mean 'hope'"),
        ({"rank_by": "average_reward"}, "must be a metric of a run"),
        ({"rank_by": "fitness"}, "only with evolution"),
        ({"rank_by": "stopped"}, "needs a rule that stops"),
        ({"rank_by": "regret", "collisions": "zero"}, "different bests"),
    ],
)
def test_a_metric_that_cannot_rank_is_refused_before_any_work(arguments, message):
    with pytest.raises(InputError, match=message):
        compare(["hopeful", "2*ucb"], 10**6, 10**4, **arguments)
