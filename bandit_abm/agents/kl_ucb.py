"""UCB with the tightest bound that the arms' family allows."""

import math
from typing import Any

import numpy as np

from bandit_abm.agents.base import Conditions
from bandit_abm.agents.ucb import BoundAgent
from bandit_abm.primitives import each_arm
from bandit_abm.spec.fields import PerArm, State

ALMOST_ONE = 1 - 1e-12


class KLUCBAgent(BoundAgent, name="kl_ucb"):
    """Plays the arm with the highest mean that its results do not rule out.

    Rule: argmax of the largest q with N KL(Q, q) <= ln n, for the arms' family.
    Source: Garivier and Cappe (2011).
    """

    gaussian: State[bool]
    noise: State[PerArm]
    trials: State[int]
    negentropies: State[PerArm]

    def bound(self) -> None:
        if self.gaussian:
            width = math.sqrt(2 * self.log_n())
            for arm in each_arm(self.scores):
                self.scores[arm] = self.centers[arm] + width * self.noise[arm] * self.inverse_roots[arm]
        else:
            self.bound_contenders(self.log_n() / self.trials)

    def bound_contenders(self, budget: float) -> None:
        """Solve only for the arms that can match the last one's bound. The others keep Q, which is lower."""
        leader = max(self.arm, 0)
        to_beat = self.solve(leader, budget)
        q = min(max(to_beat, 1e-300), ALMOST_ONE)
        log_q, log_not_q = math.log(q), math.log(1 - q)
        for arm in each_arm(self.scores):
            p = self.values[arm]
            divergence = self.negentropies[arm] - p * log_q - (1 - p) * log_not_q
            self.scores[arm] = self.counts[arm] * divergence * (p < q)
        for arm in range(len(self.scores)):
            if arm == leader:
                self.scores[arm] = to_beat
            elif self.scores[arm] <= budget * 1.0001:
                self.scores[arm] = self.solve(arm, budget)
            else:
                self.scores[arm] = self.values[arm]

    def solve(self, arm: int, budget: float) -> float:
        n = self.counts[arm]
        return upper_bound(float(self.values[arm]), float(budget / n)) if n > 0 else math.inf

    def refresh(self, arm: int) -> None:
        super().refresh(arm)
        if not self.gaussian:
            self.negentropies[arm] = negentropy(self.values[arm])

    def beliefs(self) -> tuple[str, np.ndarray, np.ndarray, np.ndarray]:
        meaning, estimates, low, high = super().beliefs()
        if not self.gaussian:
            high[:] = [self.solve(arm, self.log_n() / self.trials) for arm in range(len(high))]
        return meaning, estimates, low, high

    @classmethod
    def starting_values(cls, parameters: dict[str, Any], conditions: Conditions) -> dict[str, Any]:
        gaussian = conditions.family(cls.notation_name) == "gaussian"
        family = {"gaussian": gaussian, "noise": conditions.arms.noise, "trials": conditions.arms.trials}
        return super().starting_values(parameters, conditions) | family


def negentropy(p: float) -> float:
    return p * math.log(p) + (1 - p) * math.log(1 - p) if 0 < p < 1 else 0.0


def upper_bound(p: float, divergence: float) -> float:
    """The largest q with Bernoulli KL(p, q) <= `divergence`."""
    if p >= 1:
        return 1.0
    if p <= 0:
        return -math.expm1(-divergence)
    # Both starting points lie above the root, from where Newton's method falls straight onto it.
    base = negentropy(p)
    q = min(
        p + divergence + math.sqrt(divergence * (divergence + 2 * p * (1 - p))),
        1 - math.exp((base - divergence) / (1 - p)),
    )
    while p < q < ALMOST_ONE:
        excess = base - p * math.log(q) - (1 - p) * math.log(1 - q) - divergence
        step = excess * q * (1 - q) / (q - p)
        q -= max(step, 0.0)
        if step <= 1e-5 * min(q - p, 1 - q) + 1e-15:
            break
    return max(q, p)
