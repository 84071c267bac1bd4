"""Rules that go by what their neighbours choose."""

import numpy as np

from bandit_abm.agents.softmax import SoftmaxAgent
from bandit_abm.spec.fields import Positive, Probability, Rate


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

    def choice_probabilities(self) -> np.ndarray:
        crowd = 0.1 + self.neighbor_counts
        # Measured against the arm that weighs most, no power can overflow.
        weights = (crowd / (crowd.max() if self.conformity > 0 else crowd.min())) ** self.conformity
        return self.copy_rate / weights.sum() * weights + (1 - self.copy_rate) * super().choice_probabilities()

    def observe(self, arm: int, reward: float) -> None:
        pass
