"""Rules that go by what their neighbours choose."""

from typing import Any

import numpy as np
from numpy.random import Generator

from bandit_abm.agents.base import BanditAgent, Conditions
from bandit_abm.agents.softmax import SoftmaxAgent
from bandit_abm.spec.fields import Positive, Probability, Rate


def note_if_alone(cls: Any, parameters: dict[str, Any], conditions: Conditions) -> str:
    note = f"with no network, {cls.notation_name} has nobody to copy. Add one, such as network='cycle'."
    return "" if conditions.has_network else note


class ConformistAgent(SoftmaxAgent):
    """Sometimes copies the crowd. It sees its neighbours' choices, but not their rewards.

    Rule: with probability `copy_rate`, an arm in proportion to (0.1 + neighbours on it) ^ conformity;
    else as `softmax`.
    Source: Toyokawa, Whalen and Laland (2019).
    """

    copy_rate: Probability = 0.3
    conformity: float = 1
    temperature: Positive = 0.1
    step_size: Rate | None = 0.3

    _note = classmethod(note_if_alone)  # type: ignore[assignment]

    def choice_probabilities(self) -> np.ndarray:
        crowd = 0.1 + self.neighbor_counts
        # Measured against the arm that weighs most, no power can overflow.
        weights = (crowd / (crowd.max() if self.conformity > 0 else crowd.min())) ** self.conformity
        return self.copy_rate / weights.sum() * weights + (1 - self.copy_rate) * super().choice_probabilities()

    def observe(self, arm: int, reward: float) -> None:
        pass


class CopierAgent(BanditAgent):
    """Does what a neighbour did. With a `success_bias`, it prefers a neighbour who was paid well.

    Rule: the last arm of one neighbour, drawn in proportion to exp(`success_bias` times its reward). Any arm with
    probability `curiosity`, or when no neighbour has pulled yet.
    """

    success_bias: float = 0
    curiosity: Probability = 0

    _note = classmethod(note_if_alone)  # type: ignore[assignment]

    def choose(self, rng: Generator) -> int:
        if rng.random() < self.curiosity or not self.has_someone_to_copy():
            return self.any_arm(rng)
        ladder = self.appeal().cumsum()
        return self.neighbor_arms[np.count_nonzero(ladder <= rng.random() * ladder[-1])]

    def choice_probabilities(self) -> np.ndarray:
        chances = np.zeros(len(self.values))
        if not self.has_someone_to_copy():
            return chances + 1 / len(chances)
        appeal = self.appeal()
        for arm, weight in zip(self.neighbor_arms, appeal, strict=True):
            chances[arm] += weight
        return self.curiosity / len(chances) + (1 - self.curiosity) * chances / appeal.sum()

    def has_someone_to_copy(self) -> bool:
        return bool((self.neighbor_arms >= 0).any())

    def appeal(self) -> np.ndarray:
        """Each neighbour's weight. Measured against the greatest, none can overflow."""
        scores = np.where(self.neighbor_arms >= 0, self.success_bias * self.neighbor_rewards, -np.inf)
        return np.exp(scores - scores.max())

    def observe(self, arm: int, reward: float) -> None:
        pass
