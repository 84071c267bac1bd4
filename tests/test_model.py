import pickle
import random

import mesa
import numpy as np
import pandas as pd
import pytest

from bandit_abm import BanditAgent, TestbedModel, compare

MIXED = "2*epsilon_greedy(epsilon=uniform(0, 0.3)) + 2*ucb(c=2) + thompson(window=9)"


def tables(model):
    return model.datacollector.get_model_vars_dataframe(), model.datacollector.get_agent_vars_dataframe()


def assert_same_tables(a, b):
    for first, second in zip(tables(a), tables(b), strict=True):
        pd.testing.assert_frame_equal(first, second, check_exact=True)


def test_it_is_made_of_mesas_own_parts():
    model = TestbedModel(10, 0, 1)
    assert isinstance(model, mesa.Model) and isinstance(model.datacollector, mesa.DataCollector)
    assert [isinstance(agent, mesa.Agent) for agent in model.agents] == [True] * 3
    assert len(TestbedModel(10, 0, 1, 1).agents) == 1


def test_the_collector_has_a_row_for_each_step(played):
    steps, agents = tables(played(5, population=MIXED))
    assert list(steps.step) == [1, 2, 3, 4, 5]
    assert list(agents) == ["group", "arm", "reward", "optimal", "regret", "total_reward"]
    assert not set(steps) & set(agents)
    for metric in ("reward", "optimal", "regret"):
        assert list(steps[f"avg_{metric}"]) == pytest.approx(list(agents[metric].groupby("Step").mean()))
        own = agents[agents.group == "ucb(c=2)"][metric].groupby("Step").mean()
        assert list(steps[f"avg_{metric}[ucb(c=2)]"]) == pytest.approx(list(own))


def test_a_reporter_that_a_user_adds_is_collected(played):
    model = TestbedModel(population="ucb", rng=0)
    model.datacollector.agent_reporters["t"] = lambda agent: agent.t
    assert list(tables(played(3, model))[1].t) == [1, 2, 3]


def test_rewards_and_regret_come_from_the_pulled_arms_mean(played):
    model = played(50, population="3*random", arms="gaussian({'a': 1, 'b': 3, 'c': 3}, sd=0)")
    agents = tables(model)[1]
    assert (model.arms.names, list(model.arms.means), model.get_reward(1)) == (("a", "b", "c"), [1, 3, 3], 3)
    assert list(agents.reward) == list(model.arms.means[agents.arm])
    assert list(agents.optimal) == list(agents.arm > 0)
    assert list(agents.regret) == list((3 - agents.reward).groupby("AgentID").cumsum())


def test_all_choose_once_before_anyone_learns(played):
    calls = []

    class DiaristAgent(BanditAgent):
        def choose(self, rng):
            calls.append(("choose", self.t))
            return 0

        def learn(self, arm, reward):
            calls.append(("learn", self.t))

    played(2, population="2*diarist")
    assert calls == [(phase, t) for t in (1, 2) for phase in ("choose", "learn") for _ in range(2)]


def test_the_seed_used_repeats_the_run(played):
    model = played(20, population=MIXED, rng=None)
    assert_same_tables(model, played(20, population=MIXED, rng=np.int64(model.seed)))
    assert TestbedModel().seed != model.seed


def test_each_seed_and_run_has_its_own_arms_and_generators():
    models = [TestbedModel(rng=seed, run=run) for seed in range(3) for run in range(3)]
    assert len({model.arms.means[0] for model in models}) == len({model.rng.random() for model in models}) == 9


def test_global_generators_are_left_alone(played):
    before = random.getstate(), np.random.get_state()[1].tolist()
    played(10, population=MIXED, network="erdos_renyi(p=0.5)")
    compare(MIXED, 3, 10, network="erdos_renyi(p=0.5)")
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before


def test_sampling_a_reward_does_not_disturb_the_run(played):
    model = TestbedModel(rng=0)
    assert model.get_reward(0) != model.get_reward(0)
    assert_same_tables(played(5, model), played(5))


@pytest.mark.parametrize("world", [{}, {"network": "cycle", "num_agents": 1500, "delay": 2, "collisions": "lottery"}])
def test_a_pickled_model_goes_on_identically(played, world):
    model = played(4, population=MIXED, drift="random_walk", **world)
    copy = pickle.loads(pickle.dumps(model))
    assert_same_tables(played(4, model), played(4, copy))


def test_a_model_runs_to_its_horizon():
    model = TestbedModel(horizon=12)
    model.run_model()
    assert model.t == 12


@pytest.mark.parametrize(("period", "steps"), [(-1, [15]), (1, range(1, 16)), (7, [1, 8, 15])])
@pytest.mark.mesas_batch_run
def test_batch_run_matches_a_model_stepped_by_hand(played, period, steps):
    rows = mesa.batch_run(
        TestbedModel, {"population": MIXED}, 1, None, period, 15, display_progress=False, rng=np.array([4])
    )
    by_step, by_agent = tables(played(15, population=MIXED, rng=4))
    assert [(row["step"], row["AgentID"]) for row in rows] == [(t, i) for t in steps for i in range(1, 6)]
    for row in rows:
        assert row["avg_regret"] == by_step.avg_regret[row["step"] - 1]
        assert row["reward"] == by_agent.reward[row["Step"], row["AgentID"]]


@pytest.mark.mesas_batch_run
def test_batch_run_can_collect_less():
    rows = mesa.batch_run(TestbedModel, {"collect_agents": False}, max_steps=5, display_progress=False, rng=[1])
    assert [(row["step"], "arm" in row) for row in rows] == [(5, False)]


@pytest.mark.mesas_batch_run
def test_batch_run_in_several_processes_takes_a_users_agent(python, tmp_path):
    (tmp_path / "sweep.py").write_text("""
import mesa
from bandit_abm import BanditAgent, TestbedModel

class LastAgent(BanditAgent):
    def choose(self, rng):
        return len(self.values) - 1

if __name__ == "__main__":
    sweep = {"population": ["last", "ucb + thompson"], "num_arms": [5, 10]}
    one, two = (mesa.batch_run(TestbedModel, sweep, n, max_steps=20, rng=[1, 2]) for n in (1, 2))
    print(len(one), one == sorted(two, key=lambda row: row["RunId"]))
""")
    assert python("sweep.py").stdout == "12 True\n"
