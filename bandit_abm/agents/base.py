"""What every agent has."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from mesa.discrete_space import CellAgent
from numpy.random import Generator

from bandit_abm.errors import InputError
from bandit_abm.primitives import best
from bandit_abm.spec.fields import PerArm, State
from bandit_abm.spec.registry import Named
from bandit_abm.world.arms import Payout


@dataclass
class Conditions:
    """What a rule is told before a run, to fit itself to or to refuse."""

    arms: Payout
    delay: int
    batch: int
    most_seen: int  # pulls of one step that an agent may learn from, its own included
    horizon: int | None
    ends_at_horizon: bool = False

    def steps_to_hold(self, wanted: int) -> int:
        """How many steps a buffer must hold. One that would outlast the horizon is cut, so the run must end there."""
        if self.horizon is None or wanted <= self.horizon:
            return wanted
        self.ends_at_horizon = True
        return self.horizon

    def family(self, rule: str) -> str:
        """The arms' family, for a rule that needs one."""
        if self.arms.family is None:
            raise InputError(
                f"{rule} needs to know the family of the rewards, and {self.arms.text} arms declare none."
                " Give their class family = 'gaussian' or 'bernoulli'."
            )
        return self.arms.family


class BanditAgent(CellAgent, Named, name="agent"):
    """Subclass it and define `choose`. An annotated field is a parameter, and `State[...]` is memory."""

    values: State[PerArm]  # Q: the estimate of each arm's mean
    counts: State[PerArm]  # N: the results received, neighbours' included
    neighbor_counts: State[PerArm]  # how many neighbours pulled each arm last step
    t: State[int]  # the current step, from 1
    horizon: State[int | None]
    arm: State[int] = -1  # the last one pulled
    reward: State[float]  # the last of its own that has reached it

    def __init__(self, model: Any, **parameters: Any) -> None:
        self.group, self._seat = model.admit(self)
        super().__init__(model)

    def start(self, rng: Generator) -> None:
        """Called once, before the first step."""

    def choose(self, rng: Generator) -> int:
        """The arm to pull."""
        raise NotImplementedError

    def learn(self, arm: int, reward: float) -> None:
        """Take in a result. Q is the sample average."""
        n, value = float(self.counts[arm]) + 1, float(self.values[arm])
        self.counts[arm], self.values[arm] = n, value + (reward - value) / n

    def observe(self, arm: int, reward: float) -> None:
        """Take in a neighbour's result."""
        self.learn(arm, reward)

    def before_start(self) -> None:
        """Where a built-in rule sets itself up, so that a subclass's `start` need not call `super`."""

    def before_choosing(self) -> None:
        """Called before every `choose`."""

    def before_learning(self) -> None:
        """Called in every step before results are taken in, even if none are due."""

    def best(self, scores: Any, rng: Generator) -> int:
        """The arm with the highest score, ties broken at random."""
        return best(scores, rng)

    def any_arm(self, rng: Generator) -> int:
        return int(rng.random() * len(self.counts))

    def beliefs(self) -> tuple[str, np.ndarray, np.ndarray, np.ndarray]:
        """For display: what its uncertainty means, and each arm's estimate, lower end and upper end."""
        return "", self.values.copy(), self.values.copy(), self.values.copy()

    @classmethod
    def starting_values(cls, parameters: dict[str, Any], conditions: Conditions) -> dict[str, Any]:
        """The values that its fields start with, where they depend on the conditions. It may refuse them."""
        return parameters

    def step(self) -> None:
        self.model.world.ask(self, self._seat, self.model.t)

    def advance(self) -> None:
        self.model.world.inform(self, self._seat)

    def remove(self) -> None:
        raise InputError("an agent cannot leave a TestbedModel. Make a model with another population.")
