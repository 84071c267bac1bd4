"""A number that is compiled as a float may be an integer in Python. An array of it agrees, or the code gives up."""

import numpy as np
import pytest

from bandit_abm import BanditAgent, State, compare
from bandit_abm.engine.compiled.layout import Uncompilable

ROW = [0.3, 0.1, 0.7]
REMEDY = "write 0.0 for 0, or dtype=float"


def assert_agrees_and_then_gives_up(both_ways, lines):
    """Every array here holds fractions while t is 3, and is of a narrower type in Python when it is 4."""
    sample = both_ways(lines.replace(" -> ", "\n"))
    sample.assert_same(ROW, 0.5, 3)
    with pytest.raises(Uncompilable, match=REMEDY):
        sample.compiled(ROW, 0.5, 4)


@pytest.mark.parametrize(
    "lines",
    [
        "v = max(0, 3.5 - t)",
        "v = min([1, t - 2.5])",
        "v = max((0, 3.5 - t))",
        "v = a if t < 4 else 0",
        "v = a if t < 4 else t",
        "v = 2 if t < 4 else t > 0",
        "v = (4 - t) * a or 0",
        "v = a\nfor i in range(t - 3): v = 0",
        "v = [a, 1][t - 3]",
        "v, w = (a, a) if t < 4 else (1, a)",
        "b = [a]; c = b; c.append(1); v = b[t - 3]",
        "b = [a, a]; b[1] = 1; v = b[t - 3]",
        "b = [a]; b.extend([1]); v = b[t - 3]",
        "for i, v in enumerate([a, 1][: t - 2]): pass",
        "v = sorted([a, 1])[t - 3]",
        "v = max([a, 1][: t - 2], key=lambda u: u)",
        "v = sum([a for i in range(4 - t)])",
        "v = abs(-max(0, 3.5 - t)) * 3 + t",
        "v = divmod(max(0, 3.5 - t), 2)[1]",
        "v = rng.choice([max(0, 3.5 - t)])",
        "v = np.full(2, max(0, 3.5 - t)).max()",
        "if t > 3: self.a = 0\nv = self.a",
    ],
)
def test_each_source_is_followed(both_ways, lines):
    assert_agrees_and_then_gives_up(both_ways, f"{lines}\nz = np.full(3, v); z[0] = 7.5 if v != 2 else 7 -> z")


@pytest.mark.parametrize(
    "array",
    [
        "np.full(3, v, dtype=None)",
        "np.array([v, 1])",
        "np.array([v for _ in x])",
        "np.where(x > 0, v, 1)",
        "np.clip(n, v, v)",
        "np.arange(v, 3)",
        "np.append(n, v)",
        "(n + 1) * 0 + v",
        "(x > 0) * v",
        "np.concatenate((n, [v]))",
        "np.roll(np.full(3, v), 1)[::-1].copy()",
        "np.full((2, 2), v).T[0]",
        "np.zeros_like(np.full(3, v)) + v",
    ],
)
def test_each_way_into_an_array_is_followed(both_ways, array):
    assert_agrees_and_then_gives_up(both_ways, f"v = max(0, 3.5 - t); z = {array}; z[0] = 0.25 -> z")


@pytest.mark.parametrize(
    "write",
    [
        "z[0, 0] += 0.25",
        "z[:] = x",
        "z[z < 9] = 0.25",
        "z *= 0.5",
        "z.fill(0.25)",
        "np.add(m, 1, out=z)",
        "np.fill_diagonal(z, 0.25)",
        "for row in z: row[0] = 0.25",
        "z = np.full_like(z, 0.25)",
        "z = m.astype(z.dtype)",
        "z = np.reciprocal(z + 2)",
        "self.m = z",
    ],
)
def test_each_write_is_checked(both_ways, write):
    assert_agrees_and_then_gives_up(both_ways, f"z = np.full((3, 3), max(0, 3.5 - t))\n{write}\nz")


@pytest.mark.parametrize(
    "array",
    [
        "np.full(3, max(0.0, 3.5 - t))",
        "np.full(3, v, dtype=float)",
        "np.full(3, float(v))",
        "np.full(3, v / 3)",
        "np.full(3, v * a)",
        "np.full(3, self.a * 0)",
        "np.full(3, np.mean([v, v]))",
        "np.full_like(x, v)",
        "np.array([1, v, 2 * a])",
        "np.array((1, 2 * a))",
        "np.where(x > 0, 2 * a, 0)",
        "np.append(x * 0, v)",
        "np.clip(x * 0, 0, v)",
        "np.array([u * 0 for i, u in enumerate(x)])",
    ],
)
def test_an_array_that_is_sure_to_hold_floats_stays_compiled(both_ways, array):
    both_ways(f"v = max(0, 3.5 - t); z = {array}; z[0] = 0.25; self.y = z\nz").assert_same(ROW, 0.5, 4)


def test_adding_arrays_that_may_hold_truth_values_is_checked(both_ways):
    assert_agrees_and_then_gives_up(both_ways, "z = np.full(3, max(True, 5 - t)) -> z + (x > 0)")


def test_reading_and_writing_whole_numbers_stay_compiled(both_ways):
    both_ways("z = np.full(3, max(0, 3.5 - t)); z[0] = 1\nz + x").assert_same(ROW, 0.5, 4)


def shortfall(t):
    total = 0
    for _ in range(t, 1101, 1000):
        total += 0.25
    return total


def nudge(scores):
    scores[1] += 0.5


def add_zero(numbers, t):
    if t > 1100:
        numbers[0] = 0


def reset(agent):
    agent.level = 0


class LateAgent(BanditAgent):
    """Its subclasses pull arm 1 until step 1100, and then, with an array of integers, arm 0."""

    level: State[float] = 0.25

    def scores(self):
        return self.nudged(self.level)

    def nudged(self, level):
        scores = np.full(2, level)
        scores[1] += 0.5
        return scores

    def choose(self, rng):
        return self.scores().argmax()


class ReturningAgent(LateAgent):
    def scores(self):
        return super().nudged(level=shortfall(self.t))


class PassingAgent(LateAgent):
    @property
    def gap(self):
        return shortfall(self.t)

    def scores(self):
        nudge(scores=(np.full(2, self.gap)))
        return self.nudged(0.25)


class SharingListAgent(LateAgent):
    def scores(self):
        levels = [0.25]
        add_zero(levels, self.t)
        return self.nudged(levels[0])


class ResettingAgent(LateAgent):
    def learn(self, arm, reward):
        if self.t > 1100:
            reset(self)


class StartingWholeAgent(LateAgent):
    level: State[float] = 0

    def scores(self):
        return self.nudged(self.level if self.t > 1100 else 0.25)


@pytest.mark.parametrize("rule", [ReturningAgent, PassingAgent, SharingListAgent, ResettingAgent, StartingWholeAgent])
def test_it_is_followed_through_functions_and_fields(capsys, rule):
    result = compare(rule, 1, 1105, arms="gaussian([0, 1], sd=0)")
    assert REMEDY in capsys.readouterr().err
    assert result.curves.reward.iloc[-1] == (rule is PassingAgent)


class UsualAgent(BanditAgent):
    epsilon: float = 0
    total: State[float]
    last: State[np.ndarray] = np.zeros(10)

    def choice_probabilities(self):
        chances, unused = np.full(self.num_arms, self.epsilon / self.num_arms), np.full(2, self.total * self.reward)
        chances[self.values.argmax()] += 1 - self.epsilon
        unused[0] = 0.5
        return chances

    def learn(self, arm, reward):
        super().learn(arm, max(0, reward))
        self.total += reward
        self.last = np.where(self.counts > 0, reward, 0)


def test_the_usual_idioms_stay_compiled(capsys):
    compare(UsualAgent, 2, 50, arms="bernoulli")
    assert capsys.readouterr().err == ""
