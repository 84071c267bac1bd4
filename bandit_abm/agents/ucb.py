"""Rules that play the arm with the highest upper confidence bound."""

import numpy as np
from numpy.random import Generator

from bandit_abm.agents.forgetting import ForgetfulAgent
from bandit_abm.agents.window import pooled_variance
from bandit_abm.spec.fields import NonNegative, PerArm, Probability, State


class IndexAgent(ForgetfulAgent, abstract=True):
    """Subclass it and define `index`. It tries each arm once, and then plays the one with the highest index."""

    def index(self) -> np.ndarray:
        raise NotImplementedError

    @np.errstate(divide="ignore", invalid="ignore")
    def bounds(self) -> np.ndarray:
        index = self.index()
        return np.where(self.counts > 0, index, np.inf)

    def choose(self, rng: Generator) -> int:
        return self.best(self.bounds(), rng)

    def beliefs(self) -> tuple[str, np.ndarray, np.ndarray, np.ndarray]:
        return "upper confidence bound", self.values.copy(), self.values.copy(), self.bounds()


class UCBAgent(IndexAgent):
    """Plays the arm that could be best, given how little it has been tried.

    Rule: argmax Q + c sqrt(ln n / (N + smoothing)); any arm with probability `epsilon`.
    Source: Auer, Cesa-Bianchi and Fischer (2002); Sutton and Barto (2018), section 2.7.
    """

    c: NonNegative = 2
    epsilon: Probability = 0
    smoothing: NonNegative = 0

    def index(self) -> np.ndarray:
        return self.values + self.c * np.sqrt(np.log(1 + self.counts.sum()) / (self.counts + self.smoothing))

    def bounds(self) -> np.ndarray:
        return self.index() if self.smoothing else super().bounds()  # smoothing gives an untried arm a finite index

    def choose(self, rng: Generator) -> int:
        if self.epsilon > 0 and rng.random() < self.epsilon:
            return self.any_arm(rng)
        return super().choose(rng)


class UCBTunedAgent(IndexAgent):
    """UCB with a narrower bound for arms that vary little. Its constants suit rewards in 0..1.

    Rule: argmax Q + sqrt(ln n / N min(1/4, variance + sqrt(2 ln n / N))).
    Source: Auer, Cesa-Bianchi and Fischer (2002), section 4.
    """

    variances: State[PerArm]

    def index(self) -> np.ndarray:
        doubt = np.log(1 + self.counts.sum()) / self.counts
        return self.values + np.sqrt(doubt * np.minimum(1 / 4, self.variances + np.sqrt(2 * doubt)))

    def tally(self, arm: int, count: float, mean: float, variance: float) -> None:
        gap = mean - self.values[arm]
        super().tally(arm, count, mean, variance)
        share = count / self.counts[arm] if self.counts[arm] > 0 else 1.0
        self.variances[arm] = max(0.0, pooled_variance(self.variances[arm], variance, share, gap))


class MOSSAgent(IndexAgent):
    """UCB with no bonus for an arm that has had its even share of pulls. It suits rewards in 0..1.

    Rule: argmax Q + sqrt(max(0, ln(n / (k N))) / N), with k arms.
    Source: Audibert and Bubeck (2009), with the results so far in place of the horizon.
    """

    def index(self) -> np.ndarray:
        even_share = (1 + self.counts.sum()) / len(self.counts)
        return self.values + np.sqrt(np.maximum(0, np.log(even_share / self.counts)) / self.counts)
