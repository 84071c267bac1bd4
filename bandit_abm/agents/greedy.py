"""Rules that play the arm that looks best."""

import numpy as np
from numpy.random import Generator

from bandit_abm.agents.base import BanditAgent
from bandit_abm.spec.fields import NonNegative, PerArm, Probability, Rate


class AveragingAgent(BanditAgent, abstract=True):
    """Q += (r - Q) times `step_size`, or times 1/N without one."""

    step_size: Rate | None = None

    def learn(self, arm: int, reward: float) -> None:
        """Move the arm's Q towards the reward by `step_size`, or without one keep it at the sample mean."""
        self.counts[arm] += 1
        self.values[arm] += (reward - self.values[arm]) * (self.step_size or 1 / self.counts[arm])


class GreedyAgent(AveragingAgent):
    """Plays the arm that looks best. A high `initial_value` with a `step_size` makes it an optimist.

    Rule: argmax Q. Q starts at `initial_value`, and Q += (r - Q) times `step_size`, or times 1/N.
    Source: Sutton and Barto (2018), sections 2.2 and 2.6.

    Args:
        initial_value: The estimate that each arm starts with, as one number or a list.
        step_size: A constant learning rate, which favours recent rewards and so suits non-stationary arms. Without
            one, Q is the sample mean.
    """

    initial_value: PerArm = 0

    def before_start(self) -> None:
        self.values[:] = self.initial_value

    def choose(self, rng: Generator) -> int:
        return self.best(self.values, rng)

    def choice_probabilities(self) -> np.ndarray:
        leaders = self.values == self.values.max()
        return leaders / leaders.sum()


class EpsilonGreedyAgent(GreedyAgent):
    """Plays the arm that looks best, and any arm with probability `epsilon`.

    Rule: any arm with probability epsilon / (1 + decay (t - 1)); else as `greedy`.
    Source: Sutton and Barto (2018), section 2.2.

    Args:
        epsilon: The probability of exploring. An arm is then drawn uniformly, and may be the one that looks best.
        decay: How fast that probability falls. With 0 it is constant.
        **parameters: `initial_value` and `step_size`, as in `GreedyAgent`.
    """

    epsilon: Probability = 0.1
    decay: NonNegative = 0

    def chance_to_explore(self) -> float:
        """Return the probability of exploring in this step."""
        return self.epsilon / (1 + self.decay * (self.t - 1)) if self.decay else self.epsilon

    def choose(self, rng: Generator) -> int:
        if rng.random() < self.chance_to_explore():
            return self.any_arm(rng)
        return self.best(self.values, rng)

    def choice_probabilities(self) -> np.ndarray:
        epsilon = self.chance_to_explore()
        return epsilon / len(self.values) + (1 - epsilon) * super().choice_probabilities()
