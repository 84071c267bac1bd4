import math

import networkx as nx
import numpy as np
import pytest

from bandit_abm import BanditAgent, InputError, RandomAgent, State, TestbedModel, compare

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


class TellerAgent(BanditAgent):
    """From its step `since`, it tells its own number and its step. It keeps the sums of what it is told."""

    own: float = 0
    since: int = 0
    signal: State[np.ndarray]
    owns: State[float]
    steps: State[float]

    def start(self, rng):
        if self.since == 0:
            self.signal = np.array([self.own, 0.0])

    def choose(self, rng):
        heard = self.neighbor_signals.sum(0)
        self.owns, self.steps = heard[0], heard[1]
        if self.t >= self.since:
            self.signal = np.array([self.own, self.t])
        return 0


def test_an_array_signal_gives_a_row_for_each_neighbour_and_zeros_for_one_that_has_set_none(played, assert_twins):
    population = "teller(own=5) + teller(own=6) + teller(own=7, since=3) + ucb"
    model = played(2, population=population, network="complete", placement="ordered")
    assert model.agents[0].neighbor_signals.tolist() == [[6, 2], [0, 0], [0, 0]]
    assert model.agents[3].neighbor_signals.tolist() == [[5, 2], [6, 2], [0, 0]]
    result = compare(population, 3, 4, network="complete", keep_agents=True)
    assert_twins(result)
    assert result.agents[["owns", "steps"]][:3].to_numpy().tolist() == [[13, 6], [12, 6], [11, 6]]


@pytest.mark.parametrize("world", [{"evolution": "turnover(rate=0.3)"}, {"delay": 2}])
def test_array_signals_compile_with_other_parts(assert_twins, world):
    population = "4*teller(own=uniform(0, 1)) + 2*teller(since=2) + 2*copier"
    assert_twins(compare(population, 3, 30, network="cycle", keep_agents=True, **world), run=1)


def test_an_array_that_was_not_declared_is_seen_too_and_the_note_says_how_to_compile_it(played, capsys):
    class BlurterAgent(RandomAgent):
        def learn(self, arm, reward):
            self.signal = np.array([1.0, 2.0])

    assert played(1, population="2*blurter", network="line").agents[0].neighbor_signals.tolist() == [[1, 2]]
    compare("2*blurter", 1, 2, network="line")
    assert "signal: State[np.ndarray]" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("signal", "message"), [([1, 2, 3], r"shapes \[\(2,\), \(3,\)\]"), (4, "shapes"), ("hi", "'hi'")]
)
def test_signals_that_do_not_fit_together_are_refused_only_when_read(played, signal, message):
    model = TestbedModel(population="3*copier", network="complete")
    model.agents[1].signal, model.agents[2].signal = [1, 2], signal
    played(2, model)
    with pytest.raises(InputError, match=message):
        model.agents[0].neighbor_signals.sum()


def test_a_change_to_the_entries_is_not_seen_by_the_next_read(assert_twins):
    class CentringAgent(BanditAgent):
        total: State[float]

        def choose(self, rng):
            rewards = self.neighbor_rewards
            rewards -= rewards.mean()
            self.total = self.neighbor_rewards.sum()
            return 0

    result = compare("3*centring", 1, 2, arms="gaussian([4], sd=0)", network="cycle", keep_agents=True)
    assert list(result.agents.total) == [8] * 3 and ".copy()" in result.outcomes["3*centring"].note


def test_a_rule_that_copies_gets_a_note_without_a_network(capsys):
    compare(["copier", "2*copier"], 1, 2)
    assert capsys.readouterr().err.count("with no network, copier has nobody to copy") == 1
    compare("2*conformist", 1, 2, network="line")
    assert capsys.readouterr().err == ""
