"""The rule that plays better-looking arms more often."""

import numpy as np

from bandit_abm.agents.greedy import AveragingAgent
from bandit_abm.spec.fields import Positive


def softmax(scores: np.ndarray) -> np.ndarray:
    """Probabilities in proportion to exp(score). Taking off the highest score keeps exp from overflowing."""
    weights = np.exp(scores - scores.max())
    return weights / weights.sum()


class SoftmaxAgent(AveragingAgent):
    """Plays every arm, the better-looking ones more often.

    Rule: an arm in proportion to exp(Q / temperature). Q is learnt as by `greedy`.
    Source: Luce (1959).
    """

    temperature: Positive = 0.1

    def choice_probabilities(self) -> np.ndarray:
        return softmax(self.values / self.temperature)
