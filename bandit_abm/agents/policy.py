"""Rules that learn the probabilities of their choices directly."""

from typing import Any

from numpy.random import Generator

from bandit_abm.agents.base import BanditAgent, Conditions
from bandit_abm.errors import InputError
from bandit_abm.primitives import each_arm, pick, softmax
from bandit_abm.spec.fields import Floats, PerArm, Positive, Rate, State
from bandit_abm.spec.parts import zeros


class PolicyAgent(BanditAgent, abstract=True):
    """Learns from each reward with the probabilities that it had when it pulled, however late that is.

    It does not know its neighbours' probabilities, so it cannot learn from their pulls.
    """

    preferences: State[PerArm]
    probabilities: State[PerArm]
    waiting: State[Floats]  # a ring of the probabilities of the pulls whose rewards are on their way
    waiting_in: State[int]
    waiting_out: State[int]

    def pull(self, rng: Generator) -> int:
        """Draw an arm from `probabilities`, and remember them."""
        k = len(self.probabilities)
        if len(self.waiting) > 0:
            for arm in range(k):
                self.waiting[self.waiting_in + arm] = self.probabilities[arm]
            self.waiting_in = (self.waiting_in + k) % len(self.waiting)
        return pick(self.probabilities, rng)

    def recall(self) -> None:
        """Put back the `probabilities` of the oldest pull whose reward has not been learnt."""
        k = len(self.probabilities)
        if len(self.waiting) > 0:
            for arm in range(k):
                self.probabilities[arm] = self.waiting[self.waiting_out + arm]
            self.waiting_out = (self.waiting_out + k) % len(self.waiting)

    def observe(self, arm: int, reward: float) -> None:
        pass

    @classmethod
    def starting_values(cls, parameters: dict[str, Any], conditions: Conditions) -> dict[str, Any]:
        pulls = conditions.steps_to_hold(conditions.delay + conditions.batch)
        return parameters | {"waiting": zeros(pulls * conditions.arms.num_arms if pulls > 1 else 0)}


class GradientAgent(PolicyAgent):
    """Raises its preference for arms that pay more than usual. It learns from its own pulls only.

    Rule: P = softmax(H), and H += step_size (r - baseline) (1 for the pulled arm - P). The baseline is
    the mean of all rewards so far, this one included, or 0.
    Source: Sutton and Barto (2018), section 2.8.
    """

    step_size: Positive = 0.1
    baseline: bool = True
    num_rewards: State[int]
    usual_reward: State[float]

    def choose(self, rng: Generator) -> int:
        softmax(self.preferences, 1.0, self.probabilities)
        return self.pull(rng)

    def learn(self, arm: int, reward: float) -> None:
        super().learn(arm, reward)
        self.recall()
        if self.baseline:
            self.num_rewards += 1
            self.usual_reward += (reward - self.usual_reward) / self.num_rewards
        push = self.step_size * (reward - self.usual_reward)
        for other in each_arm(self.preferences):
            self.preferences[other] -= push * self.probabilities[other]
        self.preferences[arm] += push


class Exp3Agent(PolicyAgent):
    """Exponential weights, for rewards in 0..1. It learns from its own pulls only.

    Rule: P = (1 - gamma) softmax(H) + gamma / k, and the pulled arm's H += gamma r / (k P).
    Source: Auer, Cesa-Bianchi, Freund and Schapire (2002).
    """

    gamma: Rate = 0.1

    def choose(self, rng: Generator) -> int:
        softmax(self.preferences, 1.0, self.probabilities)
        floor = self.gamma / len(self.probabilities)
        for arm in each_arm(self.probabilities):
            self.probabilities[arm] = (1 - self.gamma) * self.probabilities[arm] + floor
        return self.pull(rng)

    def learn(self, arm: int, reward: float) -> None:
        super().learn(arm, reward)
        self.recall()
        self.preferences[arm] += self.gamma * reward / (len(self.preferences) * self.probabilities[arm])

    @classmethod
    def starting_values(cls, parameters: dict[str, Any], conditions: Conditions) -> dict[str, Any]:
        if conditions.arms.family != "bernoulli":
            raise InputError(
                f"it needs rewards between 0 and 1, and {conditions.arms.text} arms are unbounded. Try bernoulli arms."
            )
        return super().starting_values(parameters, conditions)
