"""Our `batch_run` against Mesa's own, cell by cell."""

import mesa
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from bandit_abm import BanditAgent, GreedyAgent, InputError, TestbedModel, batch_run, measure

SEEN = []


class WishfulAgent(GreedyAgent):
    @measure
    def wish(self):
        return self.values.max() if self.t % 3 else np.nan


class NosyAgent(BanditAgent):
    def choose(self, rng):
        return len(self.model.agents) % 2


class GossipAgent(BanditAgent):
    def choose(self, rng):
        SEEN.append(self.t)
        return len(SEEN) % 3


class StrayAgent(BanditAgent):
    def choose(self, rng):
        return 99


class FloodModel(TestbedModel):
    def __init__(self, flood=3, **arguments):
        super().__init__(**arguments)
        self.flood = flood

    def step(self):
        if self.t == self.flood:
            GreedyAgent(self)
        super().step()


class Walker(mesa.Agent):
    pass


class OtherModel(mesa.Model):
    def __init__(self, n=2, rng=None):
        super().__init__(rng=rng)
        Walker.create_agents(self, n)
        self.datacollector = mesa.DataCollector({"luck": lambda m: m.rng.random()}, None, {Walker: {"id": "unique_id"}})
        self.datacollector.collect(self)

    def step(self):
        self.datacollector.collect(self)
        self.datacollector.collect(self)
        self.running = self.time < 4


def assert_as_mesas(parameters, model=TestbedModel, **options):
    options = {"rng": [3, 1], "max_steps": 12, "data_collection_period": 1, "display_progress": False} | options
    SEEN.clear()
    theirs = pd.DataFrame(mesa.batch_run(model, parameters, **options))
    SEEN.clear()
    pd.testing.assert_frame_equal(batch_run(model, parameters, **options), theirs, check_exact=True)


@pytest.mark.mesas_batch_run
@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"population": ["ucb", "7*ucb + 6*thompson", "20*ucb"], "num_arms": [3, 10], "collect_agents": [False, True]},
        {"population": "9*epsilon_greedy(epsilon=uniform(0, 1))", "network": ["small_world", nx.path_graph(9), None]},
        {"population": "3*ucb + 4*greedy", "run": range(3), "horizon": [None, 5], "collisions": "split", "delay": 1},
        {"population": "5*ucb + 4*wishful", "arms": ["el_farol", "pricing(among='pairs')"]},
        {"population": "5*ucb(c=uniform(0, 2)) + 4*greedy(cost=0.1) + 0*wishful", "evolution": "turnover(0.3, 2, 0.2)"},
        {"population": "6*ucb(c=each([1, 2]))", "evolution": ["turnover(0.3)", None], "network": "cycle"},
        {"population": "4*random(until=peek(every=2)) + ucb", "arms": "gaussian([0, 1], sd=0.5)"},
        {"population": "2*lin_ucb", "arms": "linear(2)", "drift": "random_walk"},
    ],
    ids=lambda parameters: ",".join(parameters),
)
def test_the_engine_gives_mesas_table(parameters, capsys):
    assert_as_mesas(parameters)
    assert "Python" not in (notes := capsys.readouterr().err) and "Mesa model" not in notes


@pytest.mark.mesas_batch_run
@settings(max_examples=15)
@given(st.integers(1, 30), st.sampled_from([-1, 1, 2, 7, 40]), st.integers(1, 20), st.booleans())
def test_any_period(steps, period, seeds, has_agents):
    parameters = {"population": "3*ucb", "collect_agents": has_agents}
    assert_as_mesas(parameters, max_steps=steps, data_collection_period=period, rng=range(seeds))


@pytest.mark.mesas_batch_run
@pytest.mark.parametrize("period", [1, 5, -1])
def test_a_run_that_is_played_in_stretches(monkeypatch, period):
    monkeypatch.setattr("bandit_abm.engine.compiled.rows.NUMBERS_PER_CALL", 200)
    monkeypatch.setattr("bandit_abm.engine.compiled.rows.WORK_PER_CALL", 400)
    monkeypatch.setattr("bandit_abm.engine.runs.BLOCK_BYTES", 30_000)
    assert_as_mesas({"population": "3*ucb"}, max_steps=23, data_collection_period=period, rng=range(7))


@pytest.mark.mesas_batch_run
@pytest.mark.parametrize(
    ("model", "parameters"),
    [
        (TestbedModel, {"population": ["ucb", "nosy + ucb"]}),
        (FloodModel, {"flood": [2, 50], "population": "ucb"}),
        (OtherModel, {"n": [0, 2]}),
    ],
)
@pytest.mark.parametrize("period", [1, 3, -1])
def test_what_runs_in_python(model, parameters, period):
    assert_as_mesas(parameters, model, data_collection_period=period)


def test_a_class_that_compare_refuses_runs_in_python_with_a_note(capsys):
    table = batch_run(TestbedModel, {"population": "gossip"}, max_steps=6, data_collection_period=1)
    assert set(table.arm.diff().dropna() % 3) == {1} and "ran in Python" in capsys.readouterr().err


def test_a_wrong_answer_is_not_met_again_in_python(monkeypatch):
    monkeypatch.setattr("bandit_abm.experiments.batch.in_python", lambda *_: pytest.fail("it was played again"))
    with pytest.raises(InputError, match="choose returned 99"):
        batch_run(TestbedModel, {"population": "stray"}, max_steps=6)


def test_it_is_the_model_of_that_seed_and_run(played):
    table = batch_run(TestbedModel, {"population": "2*thompson", "run": 4}, rng=9, max_steps=30)
    model = played(30, population="2*thompson", rng=9, run=4)
    assert list(table.total_reward) == [agent.total_reward for agent in model.agents]


def test_without_seeds_each_run_is_fresh():
    table = batch_run(TestbedModel, {"population": "ucb"}, iterations=3, max_steps=5)
    assert table.rng.isna().all() and table.total_reward.nunique() == 3


def test_other_processes_give_the_rows_in_order(python, tmp_path):
    (tmp_path / "sweep.py").write_text(
        "from bandit_abm import TestbedModel, batch_run\n"
        "class Mine(TestbedModel): pass\n"
        "if __name__ == '__main__':\n"
        "    tables = [batch_run(m, {}, 2, rng=range(5), max_steps=9) for m in (Mine, TestbedModel)]\n"
        "    print(tables[0].equals(tables[1]))"
    )
    assert python("sweep.py").stdout == "True\n"


@pytest.mark.parametrize(
    ("parameters", "options", "message"),
    [
        ({"num_arm": 3}, {}, "Did you mean 'num_arms'"),
        ({"population": ["ucb", "ubc"]}, {}, "ubc"),
        ({"num_arms": []}, {}, "num_arms has no values"),
        ({"rng": [1, 2]}, {}, "rng is not one of the parameters"),
        ({}, {"rng": [1], "iterations": 2}, "not both"),
        ({}, {"rng": [-1]}, "rng must be"),
        ({}, {"rng": range(10**12)}, "past the limit"),
        ({}, {"data_collection_period": 0}, "data_collection_period"),
        ({"num_agents": 1000}, {"data_collection_period": 1, "max_steps": 10**6}, "the number of rows"),
    ],
    ids=str,
)
def test_bad_input_is_refused_before_any_work(parameters, options, message):
    with pytest.raises(InputError, match=message):
        batch_run(TestbedModel, parameters, **options)


@pytest.mark.parametrize("processes", [1, 2])
def test_a_misspelt_parameter_of_a_subclass_is_named(processes):
    with pytest.raises(InputError, match=r"unknown argument 'flod'\. Did you mean 'flood'"):
        batch_run(FloodModel, {"flod": [2, 3]}, processes, max_steps=3)


def test_a_mistake_inside_a_subclass_is_not_blamed_on_its_parameters():
    class SlipModel(TestbedModel):
        def __init__(self, **arguments):
            super().__init__(**arguments)
            self.get_reward(lever=1)

    with pytest.raises(TypeError, match=r"get_reward.*'lever'"):
        batch_run(SlipModel, {}, max_steps=3)


def test_a_graph_is_one_value():
    table = batch_run(TestbedModel, {"network": nx.path_graph(4)}, rng=[1], max_steps=2, display_progress=False)
    assert list(table.AgentID) == [1, 2, 3, 4]
