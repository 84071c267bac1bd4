"""UCB with the tightest bound that the arms' family allows."""

import numpy as np

from bandit_abm.agents.family import TINY, FamilyAgent
from bandit_abm.agents.ucb import IndexAgent


class KLUCBAgent(FamilyAgent, IndexAgent, name="kl_ucb"):
    """Plays the arm with the highest mean that its results do not rule out, by the Kullback-Leibler divergence.

    Rule: argmax of the largest q with N KL(Q, q) <= ln n, for the arms' family.
    Source: Garivier and Cappe (2011).

    Args:
        **parameters: `window` or `discount`, for non-stationary arms, as in `ThompsonAgent`.
    """

    def index(self) -> np.ndarray:
        """Return each arm's upper confidence bound."""
        divergence = np.log(1 + self.counts.sum()) / (self.trials * self.counts)
        if self.gaussian:
            return self.values + self.noise * np.sqrt(2 * divergence)
        return bernoulli_bound(self.values, divergence)


def bernoulli_bound(means: np.ndarray, divergence: np.ndarray) -> np.ndarray:
    """The largest q with KL(mean, q) <= `divergence`, by Newton's method."""
    p = np.clip(means, TINY, 1 - 2 * TINY)
    slack = divergence - p * np.log(p) - (1 - p) * np.log(1 - p)
    # Both guesses lie above the root, from where the method falls straight onto it.
    q = np.minimum(p + divergence + np.sqrt(divergence * (divergence + 2 * p * (1 - p))), 1 - np.exp(-slack / (1 - p)))
    q = np.minimum(q, 1 - TINY)
    while True:
        excess = -p * np.log(q) - (1 - p) * np.log(1 - q) - slack
        step = np.where((excess > 0) & (q > p), excess * q * (1 - q) / (q - p), 0)
        q = q - step
        if not np.any(step > 1e-5 * np.minimum(q - p, 1 - q) + 1e-15):
            return np.maximum(q, means)
