"""Rules that play the arm with the highest upper confidence bound."""

import math

import numpy as np
from numpy.random import Generator

from bandit_abm.agents.tally import TallyAgent
from bandit_abm.primitives import best_bound, each_arm, root_log
from bandit_abm.spec.fields import NonNegative, PerArm, Probability, State


class BoundAgent(TallyAgent, abstract=True):
    """Plays argmax Q + bonus. An untried arm has an infinite `center`, and so comes first."""

    centers: State[PerArm]
    inverse_roots: State[PerArm]  # 1 / sqrt(N)

    def choose(self, rng: Generator) -> int:
        self.bound()
        return self.best(self.scores, rng)

    def bound(self) -> None:
        """Fill `scores` with the upper bounds."""
        raise NotImplementedError

    def refresh(self, arm: int) -> None:
        self.weigh(arm, self.counts[arm])

    def weigh(self, arm: int, n: float) -> None:
        self.centers[arm] = self.values[arm] if n > 0 else math.inf
        self.inverse_roots[arm] = 1 / math.sqrt(n) if n > 0 else 0.0

    def beliefs(self) -> tuple[str, np.ndarray, np.ndarray, np.ndarray]:
        self.bound()
        return "upper confidence bound", self.values.copy(), self.values.copy(), self.scores.copy()


class UCBAgent(BoundAgent):
    """Plays the arm that could be best, given how little it has been tried.

    Rule: argmax Q + c sqrt(ln n / (N + smoothing)); any arm with probability `epsilon`.
    Source: Auer, Cesa-Bianchi and Fischer (2002); Sutton and Barto (2018), section 2.7.
    """

    c: NonNegative = 2
    epsilon: Probability = 0
    smoothing: NonNegative = 0

    def choose(self, rng: Generator) -> int:
        if self.epsilon > 0 and rng.random() < self.epsilon:
            return self.any_arm(rng)
        if self.subclassed:  # it may override `best` or `bound`, which the next line does in one
            return super().choose(rng)
        return best_bound(self.centers, self.width(), self.inverse_roots, self.scores, rng)

    def width(self) -> float:
        return self.c * root_log(1 + self.num_results)

    def bound(self) -> None:
        width = self.width()
        for arm in each_arm(self.scores):
            self.scores[arm] = self.centers[arm] + width * self.inverse_roots[arm]

    def refresh(self, arm: int) -> None:
        self.weigh(arm, float(self.counts[arm]) + self.smoothing)


class UCBTunedAgent(BoundAgent):
    """UCB with a narrower bound for arms that vary little. Its constants suit rewards in 0..1.

    Rule: argmax Q + sqrt(ln n / N min(1/4, variance + sqrt(2 ln n / N))).
    Source: Auer, Cesa-Bianchi and Fischer (2002), section 4.
    """

    variances: State[PerArm]

    def bound(self) -> None:
        root = root_log(1 + self.num_results)
        for arm in each_arm(self.scores):
            width = root * self.inverse_roots[arm]
            variance = np.minimum(0.25, self.variances[arm] + math.sqrt(2) * width)
            self.scores[arm] = self.centers[arm] + width * np.sqrt(variance)

    def refresh(self, arm: int) -> None:
        super().refresh(arm)
        n, mean = self.counts[arm], self.values[arm]
        self.variances[arm] = max(0.0, self.reward_squares[arm] / n - mean * mean) if n > 0 else 0.0


class MOSSAgent(BoundAgent):
    """UCB with no bonus for an arm that has had its even share of pulls. It suits rewards in 0..1.

    Rule: argmax Q + sqrt(max(0, ln(n / (k N))) / N), with k arms.
    Source: Audibert and Bubeck (2009), with the results so far in place of the horizon.
    """

    log_shares: State[PerArm]  # ln(k N)

    def bound(self) -> None:
        log_n = self.log_n()
        for arm in each_arm(self.scores):
            width = np.sqrt(np.maximum(0.0, log_n - self.log_shares[arm]))
            self.scores[arm] = self.centers[arm] + width * self.inverse_roots[arm]

    def refresh(self, arm: int) -> None:
        super().refresh(arm)
        self.log_shares[arm] = math.log(len(self.counts) * self.counts[arm]) if self.counts[arm] > 0 else 0.0
