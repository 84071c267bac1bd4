import math

import networkx as nx
import numpy as np
import pytest

from bandit_abm import BanditAgent, RandomAgent, State, TestbedModel, compare

PATH = {"network": nx.path_graph(3), "placement": "ordered"}


class HeraldAgent(BanditAgent):
    """It pulls its own arm, and notes what it sees."""

    own: int = 0

    def start(self, rng):
        self.signal, self.log = 10 + self.own, []

    def choose(self, rng):
        self.log.append(list(self.neighbor_signals))
        self.signal += 10
        return self.own

    def observe(self, arm, reward):
        self.log.append((arm, self.sender, self.neighbor_arms[self.sender], self.neighbor_signals[self.sender]))


def test_entries_are_of_the_last_steps_end_and_sender_points_into_them(played):
    _, middle, _ = played(2, population="3*herald(own=each([0, 1, 2]))", **PATH).agents
    assert middle.log == [[10, 12], (0, 0, -1, 10), (2, 1, -1, 12), [20, 22], (0, 0, 0, 20), (2, 1, 2, 22)]


def test_a_late_reward_is_not_seen_early(played):
    model = played(1, population="3*random", delay=1, **PATH)
    first, middle, last = model.agents
    paid = [first.world_seat.reward, last.world_seat.reward]
    assert list(middle.neighbor_rewards) == [0, 0]
    played(1, model)
    assert list(middle.neighbor_rewards) == paid


@pytest.mark.parametrize("delay", [0, 1])
def test_one_that_does_not_watch_learns_only_its_own_results(played, delay):
    model = played(3 + delay, population="ucb + ucb(watches=False) + greedy", delay=delay, **PATH)
    assert [agent.counts.sum() for agent in model.agents] == [6, 3, 6]
    assert model.agents[1].neighbor_counts.sum() == 2


def test_a_copier_weighs_its_neighbours_by_their_rewards(played):
    population = f"herald(own=0) + copier(success_bias={math.log(3)}, curiosity=0.3) + herald(own=1)"
    model = TestbedModel(population=population, arms="gaussian([0, 1, 2], sd=0)", rng=0, **PATH)
    copier, rng = model.agents[1], np.random.default_rng(0)
    assert copier.choice_probabilities() == pytest.approx([1 / 3] * 3)
    played(1, model)
    expected = [0.1 + 0.7 / 4, 0.1 + 0.7 * 3 / 4, 0.1]
    assert copier.choice_probabilities() == pytest.approx(expected)
    assert np.bincount([copier.choose(rng) for _ in range(2500)]) / 2500 == pytest.approx(expected, abs=0.04)


def test_hubs_go_to_the_first_agents_and_the_table_says_where_each_sat():
    graph = nx.Graph([("a", "b"), ("b", "c"), ("c", "d"), ("c", "e")])
    result = compare("5*ucb(c=each([1, 2]))", 1, 2, network=graph, placement="hubs", keep_agents=True)
    assert result.agents[["node", "degree", "c"]].to_numpy().tolist() == [
        ["c", 3, 1], ["b", 2, 2], ["a", 1, 1], ["d", 1, 2], ["e", 1, 1],
    ]  # fmt: skip


def test_a_class_may_have_its_own_use_for_the_names(capsys):
    class SquatterAgent(RandomAgent):
        watches: State[int]
        sender: float = 0.5
        neighbor_arms: State[int] = 7

        def signal(self):
            return 1

        def observe(self, arm, reward):
            self.watches += self.signal() + int(2 * self.sender)

    result = compare("2*squatter + copier", 1, 5, network="complete", keep_agents=True)
    assert result.agents[["watches", "neighbor_arms"]][:2].to_numpy().tolist() == [[20, 7]] * 2
    assert "note:" not in capsys.readouterr().err
