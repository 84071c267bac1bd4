"""`self.collided`, the rules that go by it, and `fixed`."""

import numpy as np
import pytest
from hypothesis import given, strategies as st

from bandit_abm import BanditAgent, InputError, State, TestbedModel, compare
from bandit_abm.agents.sharing import leading


class FeelingAgent(BanditAgent):
    """Pulls arm 0 in every `period`-th step, and else its own."""

    period: int = 1
    felt: State[list] = []  # noqa: RUF012

    def choose(self, rng):
        self.felt.append(("choose", self.collided))
        return 0 if self.t % self.period == 0 else self.period

    def learn(self, arm, reward):
        self.felt.append(("learn", self.collided))


def felt(model, what):
    return [int(collided) for when, collided in model.agents[0].felt if when == what]


@pytest.mark.parametrize(("delay", "learnt"), [(0, [0, 0, 1, 0, 0, 1]), (2, [0, 0, 1, 0])])
def test_collided_is_of_the_result_being_learnt_and_otherwise_of_the_last(played, delay, learnt):
    model = played(6, population="feeling + feeling(3)", delay=delay)
    assert felt(model, "learn") == learnt and felt(model, "choose") == [0] * (delay + 1) + learnt[:-1]


def test_a_neighbours_result_brings_its_own_collision(played):
    model = played(2, population="feeling(5) + 2*feeling", network="complete")
    assert felt(model, "learn") == [0, 1, 1] * 2 and felt(model, "choose") == [0, 0]


def test_a_class_may_keep_its_own_collided():
    class BruisedAgent(BanditAgent):
        collided: State[int]

        def choose(self, rng):
            self.collided += 2
            return 0

    assert list(compare("2*bruised", 1, 3, keep_agents=True).agents.collided) == [6, 6]


@given(st.lists(st.sampled_from([0, 1, 2, np.inf]), min_size=1, max_size=12), st.integers(1, 14), st.integers(0, 99))
def test_the_leaders_are_the_highest(scores, count, seed):
    scores = np.array(scores, float)
    leaders = leading(scores, count, np.random.default_rng(seed)) == 1
    assert sorted(scores[leaders]) == sorted(scores)[-count:]


def test_ties_among_leaders_are_broken_evenly():
    rng = np.random.default_rng(0)
    shares = np.mean([leading(np.array([1.0, 1, 2, 1, 1, 0]), 3, rng) for _ in range(2000)], 0)
    assert shares == pytest.approx([0.5, 0.5, 1, 0.5, 0.5, 0], abs=4 * 0.5 / 2000**0.5)


@pytest.mark.parametrize(("collisions", "players"), [(0, 1), (19, 3), (27, 4), (99, 10), (100, 10)])
def test_musical_chairs_counts_the_players(agent_of, collisions, players):
    agent, rng = agent_of("musical_chairs(100)", [(arm, arm) for arm in range(10)]), np.random.default_rng(0)
    agent.t, agent.collisions = 101, collisions
    assert {agent.choose(rng) for _ in range(200)} == set(range(10 - players, 10))


def test_musical_chairs_sit_down_apart_and_stop_learning(played):
    model = played(300, population="3*musical_chairs(300)", arms="gaussian([1, 2, 3, 4, 5], sd=0)", collisions="zero")
    counts = [agent.counts.sum() + agent.collisions for agent in model.agents]
    assert counts == [300] * 3 and all(list(agent.values) == [1, 2, 3, 4, 5] for agent in model.agents)
    assert sorted(agent.arm for agent in played(40, model).agents) == [2, 3, 4]
    assert [agent.counts.sum() + agent.collisions for agent in model.agents] == counts


@pytest.mark.parametrize(
    ("arm", "collided", "was_seated", "choices", "is_seated"),
    [
        (0, False, True, {2}, False),
        (1, False, True, {2, 3}, False),
        (2, True, False, {2, 3}, False),
        (2, True, True, {2}, True),
        (3, False, False, {3}, True),
    ],
)
def test_mc_top_m_moves(agent_of, arm, collided, was_seated, choices, is_seated):
    agent, rng, found = agent_of("mc_top_m(2)", enumerate([0, 1, 2, 3]), num_arms=4), np.random.default_rng(0), set()
    for _ in range(40):
        agent.arm, agent.world_seat.collided_in_view, agent.is_seated = arm, collided, was_seated
        agent.last_bounds[:] = [5, 0, 4, 6]
        found.add(agent.choose(rng))
    assert (found, agent.is_seated) == (choices, is_seated)


@pytest.mark.parametrize("rule", ["musical_chairs", "mc_top_m"])
@pytest.mark.parametrize("late", [{"delay": 1}, {"batch": 2}])
def test_they_refuse_late_results(rule, late):
    with pytest.raises(InputError, match=f"{rule}: .*delay or batch"):
        TestbedModel(population=rule, **late)


def test_a_run_that_ends_while_exploring_gets_a_note(capsys):
    compare("2*musical_chairs(37)", 2, 38)
    assert "sits down" not in capsys.readouterr().err
    compare("2*musical_chairs(37)", 2, 37)
    assert "explores for 37 steps, so the run ends before it sits down" in capsys.readouterr().err


@pytest.mark.parametrize(("shares", "expected"), [("[0.9, 0.1]", [0.9, 0.1]), ("{'B': 1}", [0, 1]), ("", [0.5, 0.5])])
def test_fixed_plays_its_shares(shares, expected):
    result = compare(f"fixed({shares})", 100, 100, arms="bernoulli({'A': 0.1, 'B': 0.9})")
    assert list(result.pulls.groupby("arm").share.mean()) == pytest.approx(expected, abs=4 * 0.5 / 100)


@pytest.mark.parametrize(
    ("shares", "message"),
    [
        ("[0.5, 0.6]", "add up to 1"),
        ("each([[1, 0], [1, 1]])", "add up to 1"),
        ("uniform(0, 0)", r"add up to 1, not uniform\(0"),
        ("[1]", "1 values, and there are 2 arms"),
        ("[2, -1]", "greater than or equal to 0"),
        ("{'b': 1}", "no arm is called 'b'"),
    ],
)
def test_fixed_refuses_bad_shares(shares, message):
    with pytest.raises(InputError, match=message):
        TestbedModel(population=f"2*fixed({shares})", arms="bernoulli({'A': 0.1, 'B': 0.9})")
