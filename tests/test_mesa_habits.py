"""What works in any Mesa model works in this one."""

import pickle

import mesa
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from mesa.discrete_space import CellAgent
from mesa.visualization import SpaceRenderer
from mesa.visualization.components import AgentPortrayalStyle

from bandit_abm import (
    BanditAgent,
    InputError,
    RandomAgent,
    State,
    TestbedModel,
    ThompsonAgent,
    UCBAgent,
    Uniform,
    compare,
)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def columns(model):
    return model.datacollector.get_model_vars_dataframe()


def on_node(model, node):
    (agent,) = model.grid[node].agents
    return agent


@pytest.mark.parametrize("world", [{}, {"delay": 2}, {"collisions": "lottery"}, {"network": "cycle", "batch": 3}])
def test_a_newcomer_plays_from_the_next_step(played, world):
    model = played(3, population="5*ucb", **world)
    newcomer, labelled = UCBAgent(model, c=0.5), RandomAgent(model, group="visitors")
    ThompsonAgent.create_agents(model, 3)
    played(6, model)
    assert (newcomer.c, newcomer.t, newcomer.group, labelled.group) == (0.5, 6, "ucb(c=0.5)", "visitors")
    assert newcomer.counts.sum() == 6 - world.get("delay", 0)  # with no cell, it sees nobody
    own = columns(model)["avg_regret[ucb(c=0.5)]"]
    assert own[:3].isna().all() and own.iloc[-1] == pytest.approx(newcomer.regret)
    assert len(model.datacollector.get_agent_vars_dataframe().loc[9]) == 10


def test_a_newcomer_is_checked_and_draws_its_own_parameters():
    model = TestbedModel(rng=0)
    with pytest.raises(InputError, match="Did you mean 'epsilon'"):
        UCBAgent(model, epsilom=1)
    drawn = UCBAgent.create_agents(model, 20, c=Uniform(1, 2)).get("c")
    assert len(model.agents) == 23 and len(set(drawn)) == 20 and 1 < min(drawn) < max(drawn) <= 2


def test_a_newcomer_leaves_the_others_numbers_alone(played):
    model = played(2, population="2*thompson", arms="gaussian([1, 2, 3], sd=0)")
    RandomAgent(model)
    alone = played(20, population="2*thompson", arms="gaussian([1, 2, 3], sd=0)")
    assert played(18, model).agents.get("regret")[:2] == alone.agents.get("regret")


def test_a_lone_agents_model_gains_the_measures_of_a_society(played):
    model = played(1, population="ucb")
    assert "consensus" not in columns(model)
    UCBAgent(model)
    assert list(columns(played(1, model)).consensus.isna()) == [True, False]


def test_regret_keeps_what_those_who_left_incurred(played):
    model = played(4, population="greedy(initial_value=[9, 0], step_size=0.001) + ucb", arms="gaussian([0, 1], sd=0)")
    before = model.measures["avg_regret"]
    next(iter(model.agents)).remove()
    played(1, model)
    assert model.measures["avg_regret"] == before + 1 - model.measures["avg_optimal"]
    assert np.isnan(model.measures["avg_reward[greedy(initial_value=[9, 0], step_size=0.001)]"])
    model.remove_all_agents()
    assert np.isnan(columns(played(1, model)).avg_reward.iloc[-1])


class FickleAgent(BanditAgent):
    def choose(self, rng):
        if self.t == 2:
            RandomAgent(self.model)
            self.model.agents.select(lambda agent: agent.group == "ucb").do("remove")
        return 0


@pytest.mark.parametrize("population", ["ucb + fickle", "fickle + ucb"])
def test_agents_may_come_and_go_in_the_middle_of_a_step(played, population):
    model = played(4, population=population, network="complete")
    assert [agent.t for agent in model.agents] == [4, 2]


def test_each_column_of_the_collector_is_an_attribute(played):
    model = played(9, population="3*ucb + 3*random")
    rows = model.datacollector.get_agent_vars_dataframe().loc[9]
    for column in rows:
        assert model.agents.get(column) == list(rows[column])
    assert model.agents.sort("total_reward").get("total_reward") == sorted(rows.total_reward, reverse=True)


def test_a_class_that_has_one_of_those_names_keeps_it(played, assert_twins, capsys):
    class AccountantAgent(BanditAgent):
        num_arms: int = 2
        total_reward: State[float]
        choice_probabilities: State[float] = 0.5

        def choose(self, rng):
            self.total_reward += self.regret()
            return self.num_arms

        def regret(self):
            return self.choice_probabilities

    model = played(4, population="accountant")
    assert model.agents.get("total_reward") == [2] and model.agents.get("arm") == [2]
    assert_twins(compare("accountant", 2, 5, keep_agents=True))
    assert capsys.readouterr().err == ""


def test_a_new_group_for_an_agent_counts_from_then_on(played):
    model = played(1, population="2*random")
    first = next(iter(model.agents))
    first.group = "converts"
    assert played(1, model).measures["avg_reward[converts]"] == first.reward


@pytest.mark.parametrize("delay", [0, 1])
def test_who_sees_whom_is_read_from_the_grid_as_it_is_now(played, delay):
    model = played(2, population="5*random", network="cycle", delay=delay)
    agent, grid = on_node(model, 0), model.grid

    def results_in_a_step():
        before = agent.counts.sum()
        played(1, model)
        assert agent.neighbor_counts.sum() == agent.counts.sum() - before - 1
        return agent.counts.sum() - before

    grid.add_connection(grid[0], grid[2])
    assert results_in_a_step() == 4
    grid.remove_connection(grid[0], grid[1])
    assert results_in_a_step() == 3
    on_node(model, 4).remove()
    assert results_in_a_step() == 2
    agent.cell = None
    assert results_in_a_step() == 1


def test_an_edit_to_one_models_grid_reaches_no_other():
    graph = nx.cycle_graph(4)
    result = compare("4*random", 2, 2, network=graph)
    model = result.model()
    model.grid.add_connection(model.grid[0], model.grid[2])
    assert graph.number_of_edges() == result.model().grid.G.number_of_edges() == 4


class PeekAgent(BanditAgent):
    def choose(self, rng):
        (other,) = self.cell.neighborhood.agents
        return max(other.arm, 0)


@pytest.mark.parametrize("population", ["peek + random", "random + peek"])
def test_a_neighbours_arm_is_last_steps_whatever_the_order(played, population):
    pulls = played(30, population=population, network="complete").datacollector.get_agent_vars_dataframe()
    copied, original = (list(pulls.arm[pulls.group == group]) for group in ("peek", "random"))
    assert copied[1:] == original[:-1]


def test_other_kinds_of_agent_may_live_in_the_model(played):
    class Weather(CellAgent):
        def step(self):
            self.model.arms.means += 1

    model = TestbedModel(population="3*random", arms="gaussian([0, 0], sd=0)", network="cycle", rng=0)
    Weather(model).cell = model.grid[0]
    rows = played(2, model).datacollector.get_agent_vars_dataframe().loc[2]
    assert list(columns(model).avg_reward) == [1, 2] and list(rows.reward.isna()) == [False] * 3 + [True]
    assert on_node(model, 1).neighbor_counts.sum() == 2


class BoldAgent(UCBAgent):
    def __init__(self, model):
        super().__init__(model, c=0.5)


class TunableAgent(UCBAgent):
    def __init__(self, model, c=0.25, **more):
        super().__init__(model, c=2 * c / 2, **more)


def test_parameters_that_a_class_passes_to_super_count():
    model = TestbedModel(population="bold + bold(epsilon=0.3) + tunable + tunable(c=3)")
    BoldAgent(model)
    assert model.agents.get(["c", "epsilon"]) == [[0.5, 0], [0.5, 0.3], [0.25, 0], [3, 0], [0.5, 0]]
    with pytest.raises(InputError, match=r"sets c to 0.5, so bold\(c=1\) cannot"):
        TestbedModel(population="bold(c=1)")


def test_a_class_may_extend_its_step(played):
    class TiringAgent(UCBAgent):
        def step(self):
            self.c *= 0.5
            super().step()

    assert played(2, population="tiring").agents.get("c") == [0.5]


def test_forgetting_history_keeps_the_reporters(played):
    model = TestbedModel(population="ucb", rng=0)
    model.datacollector = collector = mesa.DataCollector({"t": "t"}, {"c": "c"}, {UCBAgent: {"n": "t"}}, {"log": ["x"]})
    played(3, model).forget_history()
    collector.add_table_row("log", {"x": 1})
    played(1, model)
    assert model.datacollector is collector and collector.model_vars == {"t": [4]}
    assert list(collector.get_agent_vars_dataframe().c) == [2] and len(collector.get_table_dataframe("log")) == 1
    assert list(collector.get_agenttype_vars_dataframe(UCBAgent).n) == [4]


@pytest.mark.parametrize("make", [np.random.default_rng, np.random.SeedSequence, np.random.PCG64, lambda n: [n, 1]])
def test_rng_is_anything_that_mesa_takes(played, make):
    first, again, other = (played(5, rng=make(seed)) for seed in (1, 1, 2))
    assert first.measures == again.measures == played(5, rng=first.seed).measures != other.measures


@pytest.mark.parametrize("network", ["grid", "cycle", "star", "small_world"])
def test_mesas_renderer_draws_the_network(network):
    renderer = SpaceRenderer(TestbedModel(population="7*ucb", network=network), "matplotlib")
    renderer.backend_renderer.initialize_canvas(ax := Figure().add_subplot())
    renderer.setup_agents(lambda agent: AgentPortrayalStyle()).draw_agents()
    assert len(np.unique(ax.collections[-1].get_offsets(), axis=0)) == 7


def test_a_model_that_was_edited_can_be_pickled(played):
    model = played(2, population="3*ucb", network="cycle")
    ThompsonAgent(model).cell = model.grid[0]
    mesa.Agent(model)
    copy = pickle.loads(pickle.dumps(model))
    pd.testing.assert_frame_equal(columns(played(3, model)), columns(played(3, copy)))


@pytest.mark.parametrize("world", [{}, {"arms": "linear", "drift": "random_walk"}, {"evolution": "turnover(rate=0.3)"}])
def test_reset_rng_starts_the_choices_and_rewards_anew(played, world):
    def rewards(*seeds):
        model = TestbedModel(population="3*random", rng=1, **world)
        for seed in seeds:
            model.reset_rng(seed)
        return list(columns(played(9, model)).avg_reward)

    assert rewards(2) == rewards(3, 2) == rewards(2, None) != rewards(3) != rewards()


def test_after_reset_rng_a_model_draws_what_a_new_one_would(played):
    model = played(5, population="2*random", arms="gaussian([0, 1, 2])", rng=1)
    model.reset_rng(7)
    new = played(4, population="2*random", arms="gaussian([0, 1, 2])", rng=7)
    assert list(columns(played(4, model)).avg_reward[5:]) == list(columns(new).avg_reward)


def test_reset_rng_also_restarts_what_mesa_shuffles_with(played):
    model, new = played(5, population="20*random", rng=1), TestbedModel(population="20*random", rng=7)
    model.reset_rng(7)
    assert model.agents.shuffle().get("unique_id") == new.agents.shuffle().get("unique_id")
    assert model.rng.random() == new.rng.random()
