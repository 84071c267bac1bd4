"""Rules that play better-looking arms more often."""

from typing import Any

import numpy as np

from bandit_abm.agents.base import BanditAgent, Conditions
from bandit_abm.agents.greedy import AveragingAgent
from bandit_abm.errors import InputError
from bandit_abm.spec.fields import NonNegative, PerArm, Positive, Probability, Rate, State
from bandit_abm.spec.registry import users_members, users_part

CHOOSING = {"choose", "choice_probabilities"}


def softmax(scores: np.ndarray) -> np.ndarray:
    """Probabilities in proportion to exp(score). Taking off the highest score keeps exp from overflowing."""
    weights = np.exp(scores - scores.max())
    return weights / weights.sum()


def sticky_softmax(scores: np.ndarray, last_arm: int, stickiness: float) -> np.ndarray:
    if last_arm >= 0:
        scores[last_arm] += stickiness
    return softmax(scores)


class SoftmaxAgent(AveragingAgent):
    """Plays every arm, the better-looking ones more often.

    Rule: an arm in proportion to exp(Q / temperature), with `stickiness` added to the last arm's exponent.
    Q is learnt as by `greedy`.
    Source: Luce (1959).
    """

    temperature: Positive = 0.1
    step_size: Rate | None = None
    stickiness: float = 0
    applies_own_stickiness: State[bool]

    def choice_probabilities(self) -> np.ndarray:
        stickiness = 0.0 if self.applies_own_stickiness else self.stickiness
        return sticky_softmax(self.values / self.temperature, self.arm, stickiness)

    @classmethod
    def starting_values(cls, parameters: dict[str, Any], conditions: Conditions) -> dict[str, Any]:
        # A subclass that defines the name beside its own way to choose applies it, and it must not count twice.
        defining = [vars(c) for c in users_part(cls) if c not in SoftmaxAgent.__mro__ and "stickiness" in vars(c)]
        is_own = any(members.keys() & CHOOSING for members in defining)
        if defining and is_own != ("stickiness" in users_members(cls, SoftmaxAgent)[1]):
            raise InputError(
                f"{cls.__name__} defines stickiness, and it is unclear whether softmax should apply it. If it is your"
                " own, rename it. If it is a new default, set it in a parent class that has no methods."
            )
        return parameters | {"applies_own_stickiness": is_own}


class RescorlaWagnerAgent(SoftmaxAgent):
    """The usual model of human learning: it may learn differently from good and bad news, and forget.

    Rule: as `softmax`. Q starts at `initial_value`, and moves by the learning rate `step_size` times the prediction
    error r - Q, or by `loss_step_size` where that is negative. In each step, the Q of every arm that it did not pull
    moves `forgetting` of the way back to `initial_value`.
    Source: Rescorla and Wagner (1972).
    """

    temperature: Positive = 0.1
    step_size: Probability = 0.3
    loss_step_size: Probability | None = None
    initial_value: float = 0
    forgetting: Probability = 0
    stickiness: float = 0

    def before_start(self) -> None:
        self.values[:] = self.initial_value

    def before_learning(self) -> None:
        is_idle = np.arange(self.num_arms) != self.arm
        self.values += is_idle * self.forgetting * (self.initial_value - self.values)

    def learn(self, arm: int, reward: float) -> None:
        error = reward - self.values[arm]
        rate = self.loss_step_size if self.loss_step_size is not None and error < 0 else self.step_size
        self.counts[arm] += 1
        self.values[arm] += rate * error


class KalmanAgent(BanditAgent):
    """Keeps a Normal belief in each mean, and may favour the arms that it is unsure of.

    Rule: as `softmax`, on Q + `bonus` sqrt(V). A reward moves Q by V / (V + noise^2) of its error, and takes that
    share off V. Q starts at `prior_mean` and V at `prior_sd` squared. Every V gains `diffusion` squared after
    each step.
    """

    temperature: Positive = 1
    bonus: float = 0
    stickiness: float = 0
    noise: Positive = 1
    prior_mean: float = 0
    prior_sd: Positive = 1
    diffusion: NonNegative = 0
    variances: State[PerArm]  # V, before the diffusion that ends the step

    def before_start(self) -> None:
        self.values[:] = self.prior_mean
        self.variances[:] = self.prior_sd**2

    def uncertainty(self) -> np.ndarray:
        """V as this step begins."""
        untried = self.prior_sd**2 + self.diffusion**2 * max(self.t - 1, 0)
        return np.where(self.counts > 0, self.variances + self.diffusion**2, untried)

    def choice_probabilities(self) -> np.ndarray:
        scores = (self.values + self.bonus * np.sqrt(self.uncertainty())) / self.temperature
        return sticky_softmax(scores, self.arm, self.stickiness)

    def before_learning(self) -> None:
        self.variances[:] = self.uncertainty()

    def learn(self, arm: int, reward: float) -> None:
        gain = self.variances[arm] / (self.variances[arm] + self.noise**2)
        self.counts[arm] += 1
        self.values[arm] += gain * (reward - self.values[arm])
        self.variances[arm] = gain * self.noise**2

    def beliefs(self) -> tuple[str, np.ndarray, np.ndarray, np.ndarray]:
        reach = 1.96 * np.sqrt(self.variances)
        return "95% of the posterior", self.values.copy(), self.values - reach, self.values + reach
