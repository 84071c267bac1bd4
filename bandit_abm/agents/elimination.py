"""An A/B test that drops its losers as it goes."""

import numpy as np
from numpy.random import Generator

from bandit_abm.agents.family import FamilyAgent
from bandit_abm.spec.fields import PerArm, Rate, State


class EliminationAgent(FamilyAgent):
    """Successive elimination, for best-arm identification: it plays the arms in turn, and drops the clear losers.

    Rule: with k arms, each mean is within s sqrt(2 ln(4 k N^2 / risk) / N) of Q, where s is the noise's sd, or 1/2 for
    rewards of 0 and 1. That radius is Hoeffding's, with a union bound over the arms and the sample sizes. An arm whose
    confidence interval lies below another's is dropped, and returns only if its Q is the highest.
    Source: Even-Dar, Mannor and Mansour (2006).

    Args:
        risk: A bound on the probability that any interval ever misses its mean, and so that the best arm is dropped.

    Attributes:
        dropped: 1 for each arm that is out of play, and 0 for the others.
    """

    risk: Rate = 0.05
    dropped: State[PerArm]

    def radius(self) -> np.ndarray:
        """Return the half-width of each arm's confidence interval, which is infinite for an untried arm."""
        n = np.maximum(self.counts, 1)
        radius = self.noise * np.sqrt(2 * np.log(4 * self.num_arms * n**2 / self.risk) / n)
        return np.where(self.counts > 0, radius, np.inf)

    def choose(self, rng: Generator) -> int:
        radius = self.radius()
        beaten = (self.dropped > 0) | (self.values + radius < (self.values - radius).max())
        self.dropped[:] = beaten & (self.values < self.values.max()) & (self.counts > 0)
        if self.arm < 0:
            return self.best(-self.dropped, rng)
        # Turns go by pulls, not by results, which may be late.
        arm = (self.arm + 1) % self.num_arms
        while self.dropped[arm]:
            arm = (arm + 1) % self.num_arms
        return arm

    def beliefs(self) -> tuple[str, np.ndarray, np.ndarray, np.ndarray]:
        return "confidence interval", self.values.copy(), self.values - self.radius(), self.values + self.radius()
