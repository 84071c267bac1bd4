"""What the rules and the world's parts are told of the arms."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bandit_abm.errors import InputError


@dataclass
class Payout:
    """What agents may know about the arms before they play."""

    text: str
    family: str | None
    num_arms: int
    noise: np.ndarray  # the sd of a Gaussian reward
    trials: int  # in one pull of the Bernoulli family
    drawn_around: float | None  # the centre of Gaussian means that are drawn, with sd 1
    scale: Callable[[], tuple[float, float]] = lambda: (0.0, 1.0)  # the rewards' overall mean, and their noise
    features: tuple[str, ...] = ()  # the names of the context's entries, after its 1
    feature_scales: Callable[[], tuple[Any, Any]] | None = None  # their means and sds, unless they are standard
    reach: float | None = None  # the furthest that a reward lies from its mean: 0 for Normal noise, None if unknown
    is_game: bool = False

    def family_fields(self) -> dict[str, Any]:
        """The values of `gaussian`, `noise` and `trials`, for a rule or a test that depends on the family."""
        if self.family is None:
            raise InputError(
                f"it needs to know the family of the rewards, and {self.text} arms declare none."
                " Give their class family = 'gaussian' or 'bernoulli'."
            )
        gaussian = self.family == "gaussian"
        noise = self.noise if gaussian else 0.5 / self.trials**0.5
        return {"gaussian": gaussian, "noise": noise, "trials": self.trials}
