"""Rules that learn the probabilities of their choices directly."""

from typing import Any

import numpy as np
from numpy.random import Generator

from bandit_abm.agents.base import BanditAgent, Conditions
from bandit_abm.agents.softmax import softmax
from bandit_abm.errors import InputError
from bandit_abm.spec.fields import PerArm, Positive, Rate, State
from bandit_abm.spec.parts import zeros


class PolicyAgent(BanditAgent, abstract=True):
    """Learns from each reward with the probabilities that it had when it pulled, however late that is.

    It does not know its neighbours' probabilities, so it cannot learn from their pulls.
    """

    preferences: State[PerArm]  # H
    waiting: State[np.ndarray]  # a ring, with a row of probabilities for each pull whose reward is on its way
    waiting_in: State[int]
    waiting_out: State[int]

    def choose(self, rng: Generator) -> int:
        probabilities = self.choice_probabilities()
        self.waiting[self.waiting_in] = probabilities
        self.waiting_in = (self.waiting_in + 1) % len(self.waiting)
        return rng.choice(len(probabilities), p=probabilities)

    def recall(self) -> np.ndarray:
        """Return the probabilities of the oldest pull whose reward has not been learnt, and forget them."""
        probabilities = self.waiting[self.waiting_out]
        self.waiting_out = (self.waiting_out + 1) % len(self.waiting)
        return probabilities

    def observe(self, arm: int, reward: float) -> None:
        """Ignore a neighbour's result."""

    @classmethod
    def starting_values(cls, parameters: dict[str, Any], conditions: Conditions) -> dict[str, Any]:
        return parameters | {"waiting": zeros((conditions.steps_waiting, conditions.arms.num_arms))}


class GradientAgent(PolicyAgent):
    """Raises its preference for arms that pay more than usual. It learns from its own pulls only.

    Rule: P = softmax(H), and H += step_size (r - baseline) (1 for the pulled arm - P). The baseline is
    the mean of all rewards so far, this one included, or 0.
    Source: Sutton and Barto (2018), section 2.8.

    Args:
        step_size: The learning rate of the preferences.
        baseline: Whether a reward is compared with the mean reward so far, and not with 0.

    Attributes:
        preferences: Each arm's preference, H.
        usual_reward: The baseline.
        num_rewards: The number of rewards that the baseline is the mean of.
    """

    step_size: Positive = 0.1
    baseline: bool = True
    num_rewards: State[int]
    usual_reward: State[float]

    def choice_probabilities(self) -> np.ndarray:
        return softmax(self.preferences)

    def learn(self, arm: int, reward: float) -> None:
        """Update Q, the baseline and the preferences."""
        super().learn(arm, reward)
        if self.baseline:
            self.num_rewards += 1
            self.usual_reward += (reward - self.usual_reward) / self.num_rewards
        push = self.step_size * (reward - self.usual_reward)
        self.preferences -= push * self.recall()
        self.preferences[arm] += push


class Exp3Agent(PolicyAgent):
    """Exponential weights, for adversarial bandits with rewards in 0..1. It learns from its own pulls only.

    Rule: P = (1 - gamma) softmax(H) + gamma / k, and the pulled arm's H += gamma r / (k P).
    Source: Auer, Cesa-Bianchi, Freund and Schapire (2002).

    Args:
        gamma: The share of uniform exploration, which also sets the learning rate.

    Attributes:
        preferences: The logarithm of each arm's weight, H.
    """

    gamma: Rate = 0.1

    def choice_probabilities(self) -> np.ndarray:
        return (1 - self.gamma) * softmax(self.preferences) + self.gamma / len(self.preferences)

    def learn(self, arm: int, reward: float) -> None:
        """Update Q, and raise the arm's preference by its importance-weighted reward."""
        super().learn(arm, reward)
        self.preferences[arm] += self.gamma * reward / (len(self.preferences) * self.recall()[arm])

    @classmethod
    def starting_values(cls, parameters: dict[str, Any], conditions: Conditions) -> dict[str, Any]:
        if conditions.arms.family != "bernoulli":
            raise InputError(
                f"it needs rewards between 0 and 1, and {conditions.arms.text} arms are unbounded. Try bernoulli arms."
            )
        return super().starting_values(parameters, conditions)
