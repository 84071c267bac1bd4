"""What a rule may know of how the rewards are distributed."""

from typing import Any

import numpy as np

from bandit_abm.agents.base import BanditAgent, Conditions
from bandit_abm.spec.fields import PerArm, State

TINY = 1e-12  # keeps logarithms finite at 0 and 1


class FamilyAgent(BanditAgent, abstract=True):
    """A rule that fits itself to Gaussian arms, or to Bernoulli and binomial ones."""

    gaussian: State[bool]  #: Whether the arms are Gaussian, and not Bernoulli or binomial.
    noise: State[PerArm]  #: Each arm's sd of a reward or, for rewards in 0..1, the most that it can be.
    trials: State[int]  #: The number of trials in one pull, which is 1 except on binomial arms.

    @classmethod
    def starting_values(cls, parameters: dict[str, Any], conditions: Conditions) -> dict[str, Any]:
        return super().starting_values(parameters, conditions) | conditions.arms.family_fields()


def bernoulli_kl(mean: Any, other: Any) -> Any:
    p, q = np.clip(mean, TINY, 1 - TINY), np.clip(other, TINY, 1 - TINY)
    return p * np.log(p / q) + (1 - p) * np.log((1 - p) / (1 - q))
