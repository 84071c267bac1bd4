"""The two kinds of A/B test."""

import numpy as np
from numpy.random import Generator

from bandit_abm.agents.base import BanditAgent
from bandit_abm.spec.fields import Count, State


class RandomAgent(BanditAgent):
    """Plays any arm: a plain A/B split.

    Rule: each arm with equal probability.
    """

    learns = False

    def choose(self, rng: Generator) -> int:
        return self.any_arm(rng)

    def choice_probabilities(self) -> np.ndarray:
        return np.ones_like(self.values) / len(self.values)


class ExploreThenCommitAgent(BanditAgent):
    """An A/B test that ships its winner.

    Rule: the arms in turn, from a random one, until each has `pulls` results in; then argmax Q for good.
    Source: Lattimore and Szepesvari (2020), chapter 6.
    """

    pulls: Count = 100
    committed: State[bool]
    winner: State[int]

    def choose(self, rng: Generator) -> int:
        if not self.committed and self.counts.min() >= self.pulls:
            self.committed, self.winner = True, self.best(self.values, rng)
        if self.committed:
            return self.winner
        return self.any_arm(rng) if self.arm < 0 else (self.arm + 1) % len(self.values)
