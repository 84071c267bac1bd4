"""A pull, and an agent's place at the arms."""

from typing import Any

import numpy as np
from numpy.random import Generator

from bandit_abm.spec.fields import UNSET, IfUsed, State
from bandit_abm.spec.registry import watched

STEP, REWARD, ARM, COLLIDED, CONTEXT = range(5)  # a pull as a row of numbers


@watched
class Pull:
    """One pull and its result. It is what reaches a rule, whoever made it and however late it is."""

    step: State[int] = -1
    arm: State[int] = -1
    context: IfUsed[np.ndarray] = UNSET
    reward: State[float]
    collided: State[float]  # 1 if another agent pulled that arm too

    def write(self, rows: np.ndarray, i: int) -> None:
        rows[i, STEP], rows[i, ARM] = self.step, self.arm
        rows[i, REWARD], rows[i, COLLIDED] = self.reward, self.collided
        if self.context is not None:
            rows[i, CONTEXT:] = self.context

    def read(self, rows: np.ndarray, i: int, step: int) -> None:
        self.step, self.arm, self.reward, self.collided = step, int(rows[i, ARM]), rows[i, REWARD], rows[i, COLLIDED]
        if self.context is not None:
            self.context[:] = rows[i, CONTEXT:]


@watched
class Seat(Pull):
    """One agent's latest pull, and its totals. It holds the truth, some of which has yet to reach the agent."""

    optimal: State[float]
    gap: State[float]  # this pull's part of the regret
    regret: State[float]
    total_reward: State[float]
    collided_in_view: State[bool]  # of the result that its agent is learning, or else of the last of its own

    agent: State[Any] = None
    group: State[str] = ""
    place: State[int]  # in the order of payment, from 0
    joined: State[int]  # the steps that were played before its agent's first
    started: State[bool]
    rng: State[Generator]  # each agent draws from its own, so the order in which they choose makes no difference

    # What the world's parts keep for each agent.
    neighbors: State[Any] = None
    visitor: IfUsed[Any] = UNSET
    outbox: IfUsed[Any] = UNSET
    lineage: IfUsed[Any] = UNSET

    def score(self, optimal: bool, gap: float) -> None:
        """Add a paid pull to the totals. `gap` comes from true means, never from rewards."""
        self.optimal = 1.0 if optimal else 0.0
        self.gap = gap
        self.regret += gap
        self.total_reward += self.reward

    def context_in_view(self) -> np.ndarray:
        """A copy, so that a rule may keep it."""
        if self.visitor is not None:
            return self.visitor.context.copy()
        return np.ones(1)

    def put_in_view(self, pull: Pull) -> None:
        """Show its agent the context of that pull."""
        if self.visitor is not None:
            self.visitor.context[:] = pull.context

    def take_over(self, dead: "Seat") -> None:
        """For a newborn. Its neighbours go on seeing the dead agent's last pulls."""
        for name in ("step", "context", "place", "rng", "neighbors", "visitor", "outbox"):
            setattr(self, name, getattr(dead, name))
        self.joined = dead.step
