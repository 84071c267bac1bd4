"""The kinds of A/B test."""

from typing import Any

import numpy as np
from numpy.random import Generator

from bandit_abm.agents.base import BanditAgent, Conditions
from bandit_abm.errors import InputError, suggestion
from bandit_abm.spec import limits
from bandit_abm.spec.fields import Count, SharesByName, State, Uniform


class RandomAgent(BanditAgent):
    """Plays any arm: uniform allocation, as in a plain A/B test.

    Rule: each arm with equal probability.
    """

    learns = False

    def choose(self, rng: Generator) -> int:
        return self.any_arm(rng)

    def choice_probabilities(self) -> np.ndarray:
        return np.ones_like(self.values) / len(self.values)


class FixedAgent(BanditAgent):
    """Plays given shares, and learns nothing: a fixed strategy in a game, or a fixed split in a test.

    Rule: each arm with its share as the probability, such as [0.9, 0.1] or {'B': 1}. Shares that are drawn with
    `uniform` are scaled to add up to 1.

    Args:
        shares: The probability of each arm, as a list or as a dict by the arms' names. By default they are equal.
    """

    learns = False

    shares: SharesByName = None

    def choice_probabilities(self) -> np.ndarray:
        return self.shares / self.shares.sum()

    def learn(self, arm: int, reward: float) -> None:
        """Ignore the result."""

    @classmethod
    def starting_values(cls, parameters: dict[str, Any], conditions: Conditions) -> dict[str, Any]:
        shares, names = parameters["shares"], conditions.arm_names
        if isinstance(shares, dict):
            for name in shares.keys() - set(names):
                raise InputError(f"no arm is called {name!r}.{suggestion(name, names)}")
            shares = [shares.get(name, 0.0) for name in names]
        for own in getattr(shares, "values", [shares]):  # those of `each`, or the one
            if own is not None and not limits.is_all(total_of(own, len(names))):
                raise InputError(f"shares must have a number for each arm, and add up to 1, not {own}.")
        return parameters | {"shares": 1 / len(names) if shares is None else shares}


def total_of(shares: list[float] | float | Uniform, num_arms: int) -> float:
    if isinstance(shares, Uniform):
        return 1.0 if shares.high > 0 else 0.0  # once they are scaled
    return sum(shares) if isinstance(shares, list) else shares * num_arms


class ExploreThenCommitAgent(BanditAgent):
    """An A/B test that ships its winner.

    Rule: the arms in turn, from a random one, until each has `pulls` results in; then argmax Q for good.
    Source: Lattimore and Szepesvari (2020), chapter 6.

    Args:
        pulls: The number of results that it collects for each arm before it commits.

    Attributes:
        committed: Whether the test has ended.
        winner: The arm that it plays once it has committed.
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
