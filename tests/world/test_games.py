"""Games, against values worked out on paper."""

import math
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bandit_abm import (
    BernoulliArms,
    Drift,
    FixedAgent,
    GameArms,
    GaussianArms,
    InputError,
    Spec,
    State,
    TestbedModel,
    compare,
)
from bandit_abm.errors import BadAnswerError

DILEMMA = "matrix([[3, 0], [5, 1]], names=['C', 'D'], among={!r})"


class MinorityArms(GameArms):
    names = ("buy", "sell")

    def means_given(self, others):
        return np.array([1.0 * (others[0] < others[1]), 1.0 * (others[1] < others[0])])


class ChancyArms(GameArms, BernoulliArms):
    def means_given(self, others):
        return 0.8 / (1 + others)


class SeniorityArms(GameArms):
    """An arm pays the first player on it what it is worth to that player."""

    worth: State[np.ndarray]

    def draw(self, rng):
        self.worth = rng.random((len(self.choices) + 5, len(self.means)))

    def means_given(self, others):
        means = self.worth[self.player].copy()
        for arm in self.choices[: self.player]:
            if arm >= 0:
                means[arm] = 0.0
        return means


class ShrinkingDrift(Drift):
    def move(self, arms, t, rng):
        arms.capacity *= 0.5


def pure(*arms, k=2):
    return " + ".join(f"fixed({np.eye(k)[arm].tolist()}, label='p{i}')" for i, arm in enumerate(arms))


def outcome(model):
    return [(agent.reward, agent.optimal, agent.regret) for agent in model.agents]


@pytest.mark.parametrize(
    ("arms", "choices", "expected"),
    [
        (DILEMMA.format("all"), (0, 0, 1), [(1.5, 0, 1.5), (1.5, 0, 1.5), (5, 1, 0)]),
        (DILEMMA.format("pairs"), (0, 1), [(0, 0, 1), (5, 1, 0)]),
        ("congestion([1, 0.8], cost=0.5)", (0, 0, 1), [(0.75, 1, 0), (0.75, 1, 0), (0.8, 1, 0)]),
        ("congestion([1, 0.8], cost=-1)", (0, 0, 1), [(1.5, 1, 0), (1.5, 1, 0), (0.8, 0, 1.2)]),
        ("el_farol", (1, 1, 1, 0, 0), 3 * [(1, 1, 0)] + 2 * [(0, 1, 0)]),
        ("el_farol", (1, 1, 1, 1, 0), 4 * [(-1, 0, 1)] + [(0, 1, 0)]),
        ("minority", (0, 1, 1), [(1, 1, 0), (0, 1, 0), (0, 1, 0)]),
    ],
)
def test_one_step(played, arms, choices, expected):
    assert outcome(played(1, population=pure(*choices), arms=arms)) == [pytest.approx(each) for each in expected]


def test_pricing_is_logit_demand(played):
    model = played(1, population=pure(0, 1, 1), arms="pricing([1.5, 2], quality=2, cost=1, differentiation=0.5)")
    demand = 1 + math.e + 2
    assert [agent.reward for agent in model.agents] == pytest.approx([0.5 * math.e / demand, 1 / demand, 1 / demand])
    assert model.measures["price"] == pytest.approx(5.5 / 3) and model.arms.names == ("1.5", "2")


def test_a_pure_equilibrium_has_no_regret_even_where_rounding_splits_a_tie():
    for population, arms in [(pure(1, 1, 1), DILEMMA.format("all")), (pure(0, 0), "congestion([0.3, 0.2], cost=0.1)")]:
        row = compare(population, 3, 50, arms=arms).summary.iloc[0]
        assert (row.optimal, row.regret) == (1, 0)


@given(st.permutations([0, 0, 1, 2, 2, 2]), st.sampled_from(["congestion", "pricing([1.4, 1.7, 2])"]))
def test_the_order_of_agents_favours_nobody(played, choices, arms):
    def by_arm(order):
        return sorted(zip(order, outcome(played(2, population=pure(*order, k=3), arms=arms)), strict=True))

    assert by_arm(choices) == by_arm(sorted(choices))


def test_neighbours_meet_those_that_they_see(played):
    graph = nx.DiGraph([(0, 1), (2, 1), (1, 2)])
    model = played(1, population=pure(0, 1, 1), arms=DILEMMA.format("neighbors"), network=graph, placement="ordered")
    assert outcome(model) == [(0, 1, 0), (3, 1, 0), (1, 1, 0)]


@pytest.mark.parametrize("n", [2, 4, 5])
def test_pairs_are_drawn_evenly(n):
    model = TestbedModel(population=pure(*range(n), k=n), arms=f"matrix({[list(range(n))] * n}, among='pairs')", rng=0)
    met, steps = Counter(), 1500
    for _ in range(steps):
        model.step()
        partners = [int(agent.reward) for agent in model.agents]
        assert sum(partners[partner] != i for i, partner in enumerate(partners)) == n % 2
        met.update(enumerate(partners))
    assert len(met) == n * (n - 1) and all(a != b for a, b in met)
    share = 1 / (n - 1)
    assert np.abs(np.array(list(met.values())) / steps - share).max() <= 4 * math.sqrt(share * (1 - share) / steps)


def test_noise_and_a_bernoulli_parent():
    noisy = compare(pure(0, 0), 20, 500, arms="matrix(noise=2)").trials().reward
    assert (noisy.mean(), noisy.std()) == pytest.approx((3, 2), abs=4 * 2 / math.sqrt(len(noisy)))
    paid = compare(pure(0, 0), 20, 500, arms="chancy", num_arms=2).trials().reward
    assert set(paid) == {0, 1} and paid.mean() == pytest.approx(0.4, abs=4 * paid.sem())


@pytest.mark.parametrize(
    ("world", "variance"),
    [
        ({"arms": "matrix(among='pairs')"}, np.var([3, 0, 5, 1])),
        ({"arms": "matrix(noise=2)"}, 4 + 0.75**2 + (9 + 16) / 2 / 4 / 9),
        ({"arms": "matrix(among='neighbors')", "network": "cycle"}, 0.75**2 + (9 + 16) / 2 / 4 / 2),
    ],
)
def test_a_rule_is_told_the_sd_of_rewards_under_random_play(world, variance):
    agent = TestbedModel(population="10*thompson", **world).agents[0]
    assert agent.noise == pytest.approx(math.sqrt(variance), rel=0.05)


def test_players_keep_their_numbers_as_agents_come_and_go(played):
    model = played(1, population=pure(0, 0, 1), arms="seniority", num_arms=2)
    first, second, third = model.agents
    assert second.reward == 0
    first.remove()
    newcomer = FixedAgent(model, shares=[0, 1])
    played(1, model)
    assert list(model.arms.choices) == [-1, 0, 1, 1]
    assert (second.reward, third.reward, newcomer.reward) == (model.arms.worth[1, 0], model.arms.worth[2, 1], 0)


def test_a_newborn_takes_the_dead_agents_number_and_a_newcomer_the_next(played):
    model = played(5, population="3*random", arms="seniority", evolution="turnover(rate=0.5)")
    assert max(agent.unique_id for agent in model.agents) > 3
    FixedAgent(model)
    assert played(1, model).arms.choices.min() >= 0 and len(model.arms.choices) == 4


@pytest.mark.parametrize("among", ["all", "pairs"])
def test_the_last_agents_may_leave(played, among):
    model = played(1, population="2*random", arms=f"matrix(among={among!r})")
    model.agents[0].remove()
    assert outcome(played(1, model))[0][:2] == (0, 1)
    model.agents[0].remove()
    assert list(played(1, model).arms.choices) == [-1, -1]


def test_a_drift_of_ones_own_and_an_edit_change_the_game(played):
    model = played(2, population=pure(1, 0), arms="el_farol", drift="shrinking")
    assert model.agents[0].total_reward == 1 - 1
    model.arms.capacity = 1
    assert played(1, model).agents[0].reward == 1
    with pytest.raises(InputError, match="among cannot change"):
        model.arms.among = "pairs"


@pytest.mark.parametrize(
    "world",
    [
        {"arms": "minority(noise=0.1)", "delay": 2, "batch": 3},
        {"arms": "chancy(among='pairs')", "num_arms": 40},
        {"arms": "seniority(among='neighbors')", "network": "small_world", "evolution": "turnover(rate=0.1)"},
        {"arms": "seniority", "num_arms": 3},
        {"arms": "el_farol", "drift": "shrinking"},
    ],
    ids=str,
)
def test_users_games_compile(assert_twins, world):
    assert_twins(compare("4*epsilon_greedy + 3*thompson", 3, 40, keep_agents=True, **world), run=2)


class StirringDrift(Drift):
    def move(self, arms, t, rng):
        arms.means += 1


@pytest.mark.parametrize(
    ("world", "message"),
    [
        ({"arms": "matrix([[1, 2, 3], [4, 5, 6]])"}, "must be square.*2 by 3"),
        ({"arms": "matrix([1, 2])"}, "must be square"),
        ({"arms": "matrix([[1, 2], [3]])"}, "payoffs must be"),
        ({"arms": "matrix(names=['C'])"}, "1 name for 2 rows"),
        ({"arms": "matrix(names=['C', 'C'])"}, "names must be different"),
        ({"arms": "matrix(among='all of them')"}, "among must be"),
        ({"arms": "matrix(among='neighbors')"}, "needs a network"),
        ({"arms": "pricing([1, 1])"}, "different numbers"),
        ({"arms": "pricing(differentiation=0.0001)"}, "differentiation is so small"),
        ({"arms": "chancy(noise=1)"}, "noise has no effect"),
        ({"population": "ucb"}, "two agents or more"),
        ({"population": "2*ucb(until=sure)"}, "a game has none"),
        ({"num_arms": 3}, "contradicts the 2 arms"),
        ({"std_dev": 2}, r"el_farol\(noise=2\)"),
        ({"mean_reward": 2}, "mean_reward=2 has no effect"),
        ({"collisions": "zero"}, "collisions cannot be used with a game"),
        ({"drift": "random_walk"}, "random_walk cannot be used with a game"),
        ({"drift": "deplete", "arms": "congestion"}, "deplete cannot be used with a game"),
        ({"drift": "stirring"}, "works out anew"),
    ],
    ids=str,
)
def test_bad_input_is_refused_by_name(world, message):
    with pytest.raises(InputError, match=message):
        TestbedModel(**{"population": "2*ucb", "arms": "el_farol"} | world)


def counting(self, others):
    self.calls = getattr(self, "calls", 0) + 1
    return others


@pytest.mark.parametrize(
    ("means_given", "parent", "message"),
    [
        (lambda self, others: others[:1], GaussianArms, "returns 1 mean, and there are 10 arms"),
        (lambda self, others: 1.0, GaussianArms, "must return a mean for each arm"),
        (lambda self, others: others / others, GaussianArms, "not NaN"),
        (lambda self, others: others, BernoulliArms, "between 0 and 1"),
        (lambda self, others: np.negative(others, out=others), GaussianArms, "changes others"),
        (lambda self, others: np.add(self.means, 1, out=self.means), GaussianArms, "changes means"),
        (counting, GaussianArms, "changes calls"),
    ],
)
def test_an_unfit_means_given_is_refused_before_play(means_given, parent, message):
    unfit = type("UnfitArms", (GameArms, parent), {"means_given": means_given, "__module__": __name__})
    with pytest.raises(InputError, match=message):
        TestbedModel(population="5*ucb", arms=Spec(unfit))


@pytest.mark.parametrize(("late", "message"), [(1, "not finite"), (2, "returned 1 means")])
def test_one_that_goes_wrong_only_in_play_stops_the_job(late, message):
    class LateArms(GameArms):
        names = ("a", "b")
        fault: int = 0

        def means_given(self, others):
            if others[0] == 39 and others[1] == 1:
                return others * np.nan if self.fault == 1 else others[:1]
            return others

    with pytest.raises(BadAnswerError, match=message):
        compare("40*fixed([1, 0]) + fixed([0, 1])", 2, 5, arms=f"late(fault={late})")


def test_what_has_no_meaning_in_a_game_is_refused():
    result = compare(["2*random", "2*ucb"], 5, 10, arms="matrix")
    assert result.gains().empty and result.arms.true_mean.isna().all()
    for call in (result.estimates, lambda: result.plot(bound=True), lambda: result.model("2*ucb").get_reward(0)):
        with pytest.raises(InputError, match="a game"):
            call()
