"""The tests that `until=` takes. Once its test passes, an agent plays the arm with the best sample mean for good."""

import math
from typing import Annotated, Any

import numpy as np
import pydantic
from scipy import special

from bandit_abm.errors import InputError
from bandit_abm.spec.fields import Count, PerArm, State
from bandit_abm.spec.notation import Spec
from bandit_abm.spec.parts import Part, zeros
from bandit_abm.spec.registry import Named, watched
from bandit_abm.world.arms.payout import Payout
from bandit_abm.world.samples import COUNTS, MEANS, SQUARES, add_result, usual_test, variances

Risk = Annotated[float, pydantic.Field(gt=0, lt=1)]


@watched
class NoTest:
    """For a rule with no `until`."""

    stopped_at = 0
    shipped_best = False

    def overrule(self, arm: int) -> int:
        return arm

    def add(self, arm: int, reward: float) -> None:
        pass

    def check(self, t: int, means: np.ndarray) -> None:
        pass


class StoppingTest(Named, name="test"):
    """It keeps every result that its agent receives, whatever the rule forgets."""

    sample: State[np.ndarray]
    stopped_at: State[int]  # by its agent's own count of steps; 0 until then
    shipped_arm: State[int]
    shipped_best: State[bool]

    def overrule(self, arm: int) -> int:
        return self.shipped_arm if self.stopped_at else arm

    def add(self, arm: int, reward: float) -> None:
        add_result(self.sample, arm, reward)

    def check(self, t: int, means: np.ndarray) -> None:
        """End the experiment, if the test passes for the first time."""
        if not self.stopped_at and self.passes(t):
            self.stopped_at, self.shipped_arm = t, self.leader()
            self.shipped_best = bool(means[self.shipped_arm] == means.max())

    def leader(self) -> int:
        return int(self.sample[MEANS].argmax())

    def passes(self, t: int) -> bool:
        raise NotImplementedError

    @classmethod
    def plan(cls, spec: Spec, arms: Payout) -> Part:
        if arms.num_arms < 2:
            raise InputError("there is one arm, so there is nothing to test.")
        values = spec.parameters | cls.starting_values(arms)
        return Part.of(cls, arms.num_arms, sample=zeros((3, arms.num_arms)), **values)

    @classmethod
    def starting_values(cls, arms: Payout) -> dict[str, Any]:
        return {}


class PeekTest(StoppingTest):
    """Peeks at the results again and again with the usual z-test, and so stops by mistake far more often than `alpha`.

    Rule: at a step that is a multiple of `every`, the usual test tells the leader from every other arm.
    """

    alpha: Risk = 0.05
    every: Count = 100

    def passes(self, t: int) -> bool:
        if t % self.every:
            return False
        means, leader = self.sample[MEANS], self.leader()
        errors = variances(self.sample) / np.maximum(self.sample[COUNTS], 1)
        told_apart = usual_test(means[leader] - means, errors[leader] + errors, -special.ndtri(self.alpha / 2))
        return bool(told_apart.sum() == len(means) - 1)


class SureTest(StoppingTest):
    """A sequential test that is valid at every look. On equal arms its chance of ever stopping is at most `risk`.

    Rule: against each other arm, the log-likelihood ratio of "the leader is better" to "it is not" exceeds
    ln(2 n (k - 1) / risk), after n trials of k arms. That holds whatever the rule. It is checked every 10
    steps, and from step 200 whenever the steps have grown by 5%. Where the noise is not Normal, as with revenue, the
    ratio has Bernstein's term for rare large rewards.
    Source: Chernoff's test, with the threshold of Garivier and Kaufmann (2016).
    """

    risk: Risk = 0.05
    next_look: State[int]
    gaussian: State[bool]
    noise: State[PerArm]
    trials: State[int]
    reach: State[float]  # the furthest that a reward lies from its mean
    must_estimate: State[bool]  # whether only the results can tell the reach, and may show more noise than was stated
    lowest: State[float] = math.inf
    highest: State[float] = -math.inf

    def add(self, arm: int, reward: float) -> None:
        add_result(self.sample, arm, reward)
        if self.must_estimate:
            self.lowest, self.highest = min(self.lowest, reward), max(self.highest, reward)
            self.reach = self.highest - self.lowest

    def passes(self, t: int) -> bool:
        if t < self.next_look:
            return False
        self.next_look = t + max(10, t // 20)
        counts, leader = self.sample[COUNTS], self.leader()
        threshold = math.log(2 * self.trials * max(counts.sum(), 1.0) * (len(counts) - 1) / self.risk)
        for arm in range(len(counts)):  # noqa: SIM110  (all() of a generator does not compile)
            if arm != leader and self.evidence(leader, arm) <= threshold:
                return False
        return True

    def evidence(self, a: int, b: int) -> float:
        """The log-likelihood ratio of two arms' own means to a common one."""
        m, n, p, q = self.sample[COUNTS, a], self.sample[COUNTS, b], self.sample[MEANS, a], self.sample[MEANS, b]
        if p == q or m == 0 or n == 0:
            return 0.0
        if self.gaussian:
            doubt = self.squared_error(a) + self.squared_error(b) + abs(p - q) * self.reach / (3 * min(m, n))
            return (p - q) ** 2 / (2 * doubt) if doubt > 0 else math.inf
        return self.trials * ((m + n) * entropy((m * p + n * q) / (m + n)) - m * entropy(p) - n * entropy(q))

    def squared_error(self, arm: int) -> float:
        """(n + 1) / n² in place of 1 / n lets the threshold keep its promise on Gaussian arms."""
        n = self.sample[COUNTS, arm]
        seen = math.sqrt(self.sample[SQUARES, arm] / n) if self.must_estimate else 0.0
        return (max(self.noise[arm], seen) / n) ** 2 * (n + 1)

    @classmethod
    def starting_values(cls, arms: Payout) -> dict[str, Any]:
        must_estimate = arms.family == "gaussian" and arms.reach is None
        return arms.family_fields() | {"reach": arms.reach or 0.0, "must_estimate": must_estimate}


def entropy(p: float) -> float:
    return -p * math.log(p) - (1 - p) * math.log(1 - p) if 0 < p < 1 else 0.0
