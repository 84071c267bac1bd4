"""Rules that take each arm's mean to be linear in the context."""

from typing import Any

import numpy as np
from numpy.random import Generator

from bandit_abm.agents.base import BanditAgent, Conditions
from bandit_abm.spec.fields import UNSET, IfUsed, NonNegative, Positive, Probability, State
from bandit_abm.spec.parts import shared, zeros


class LinearAgent(BanditAgent, abstract=True):
    """A ridge regression for each arm: A = `ridge` I + sum of x x', and its weights are A⁻¹ times the sum of r x.

    Rewards are measured from the arms' overall mean, in units of their noise, so that the defaults suit any arms.
    A user's features are standardised, by a sample of contexts.
    """

    ridge: Positive = 1
    inverses: State[np.ndarray]  # each arm's A⁻¹
    weights: State[np.ndarray]
    centre: State[float]
    unit: State[float]
    _scales: IfUsed[np.ndarray] = UNSET  # the context's means, and its sds

    def before_start(self) -> None:
        self.inverses[:] = np.eye(self.weights.shape[1]) / self.ridge

    def _standardised(self, context: np.ndarray) -> np.ndarray:
        if self._scales is not None:
            return (context - self._scales[0]) / self._scales[1]
        return context

    def estimates(self, context: np.ndarray) -> np.ndarray:
        x = self._standardised(context)
        return (self.weights * x).sum(-1)

    def widths(self, context: np.ndarray) -> np.ndarray:
        """sqrt(x' A⁻¹ x). Unlike `@`, these sums keep equal arms tied."""
        x = self._standardised(context)
        variances = ((self.inverses * x[:, None]).sum(1) * x).sum(-1)
        return np.sqrt(abs(variances))  # only rounding can take one below 0

    def learn(self, arm: int, reward: float) -> None:
        """By Sherman and Morrison's formula."""
        super().learn(arm, reward)
        x = self._standardised(self.context)
        gain = (self.inverses[arm] * x[:, None]).sum(0)
        doubt = 1 + abs((gain * x).sum())  # x' A⁻¹ x, which only rounding can take below 0
        surprise = (reward - self.centre) / self.unit - (self.weights[arm] * x).sum()
        self.weights[arm] += surprise / doubt * gain
        self.inverses[arm] -= 1 / doubt * np.outer(gain, gain)

    def as_rewards(self, scores: np.ndarray) -> np.ndarray:
        return self.centre + self.unit * scores

    @classmethod
    def starting_values(cls, parameters: dict[str, Any], conditions: Conditions) -> dict[str, Any]:
        k, size = conditions.arms.num_arms, 1 + len(conditions.arms.features)
        scale: dict[str, Any] = dict(zip(("centre", "unit"), conditions.arms.scale(), strict=True))
        if conditions.arms.feature_scales:
            means, sds = conditions.arms.feature_scales()
            scale["_scales"] = shared([[0, *means], [1, *sds]], float)
        return parameters | scale | {"inverses": zeros((k, size, size)), "weights": zeros((k, size))}

    def beliefs(self) -> tuple[str, np.ndarray, np.ndarray, np.ndarray]:
        means = self.as_rewards(self.estimates(self.context))
        return "", means, means, means


class LinUCBAgent(LinearAgent):
    """Plays the arm that could be best for this context.

    Rule: argmax of w'x + c sqrt(x' A⁻¹ x), where each arm's weights w are a ridge regression on the contexts x.
    Source: Li, Chu, Langford and Schapire (2010). Its scores are checked against MABWiser's.
    """

    c: NonNegative = 1

    def index(self) -> np.ndarray:
        x = self.context
        return self.estimates(x) + self.c * self.widths(x)

    def choose(self, rng: Generator) -> int:
        return self.best(self.index(), rng)

    def beliefs(self) -> tuple[str, np.ndarray, np.ndarray, np.ndarray]:
        means = self.as_rewards(self.estimates(self.context))
        return "upper confidence bound", means, means, self.as_rewards(self.index())


class LinThompsonAgent(LinearAgent):
    """Plays each arm with the probability that it is the best for this context.

    Rule: argmax of w'x + scale sqrt(x' A⁻¹ x) z, with a standard normal z for each arm.
    Source: Agrawal and Goyal (2013).
    """

    scale: NonNegative = 1

    def choose(self, rng: Generator) -> int:
        x = self.context
        return self.best(self.estimates(x) + self.scale * self.widths(x) * rng.standard_normal(len(self.values)), rng)

    def beliefs(self) -> tuple[str, np.ndarray, np.ndarray, np.ndarray]:
        x = self.context
        means, reach = self.as_rewards(self.estimates(x)), 1.96 * self.unit * self.scale * self.widths(x)
        return "95% of the posterior", means, means - reach, means + reach


class LinGreedyAgent(LinearAgent):
    """Plays the arm that looks best for this context, and any arm with probability `epsilon`.

    Rule: argmax of w'x; any arm with probability `epsilon`.
    """

    epsilon: Probability = 0.1

    def choose(self, rng: Generator) -> int:
        if rng.random() < self.epsilon:
            return self.any_arm(rng)
        return self.best(self.estimates(self.context), rng)
