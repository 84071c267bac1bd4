"""Rules that play better-looking arms more often."""

import numpy as np
from numpy.random import Generator

from bandit_abm.agents.greedy import AveragingAgent
from bandit_abm.primitives import each_arm, pick, softmax
from bandit_abm.spec.fields import PerArm, Positive, Probability, Rate, State


class SoftmaxAgent(AveragingAgent):
    """Plays every arm, the better-looking ones more often.

    Rule: an arm in proportion to exp(Q / temperature). Q is learnt as by `greedy`.
    Source: Luce (1959).
    """

    temperature: Positive = 0.1
    probabilities: State[PerArm]

    def choose(self, rng: Generator) -> int:
        softmax(self.values, self.temperature, self.probabilities)
        return pick(self.probabilities, rng)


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

    def choose(self, rng: Generator) -> int:
        if rng.random() >= self.copy_rate:
            return super().choose(rng)
        for arm in each_arm(self.probabilities):
            self.probabilities[arm] = self.conformity * np.log(0.1 + self.neighbor_counts[arm])
        softmax(self.probabilities, 1.0, self.probabilities)
        return pick(self.probabilities, rng)

    def observe(self, arm: int, reward: float) -> None:
        pass
