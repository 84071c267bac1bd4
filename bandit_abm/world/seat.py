"""An agent's place at the arms."""

from typing import Any

import numpy as np
from numpy.random import Generator

from bandit_abm.spec.fields import State
from bandit_abm.spec.registry import watched


@watched
class Seat:
    """What the world knows of one agent. It holds the truth, some of which has yet to reach the agent."""

    # The latest pull.
    reward: State[float]
    optimal: State[float]
    regret: State[float]  # summed so far
    total_reward: State[float]
    collided: State[float]
    gap: State[float]  # this pull's part of the regret
    total_optimal: State[float]
    total_collided: State[float]
    arm: State[int] = -1
    step: State[int] = -1

    joined: State[int]  # the steps that were played before its agent's first
    num_seen: State[int]  # neighbours, in the latest step
    agent: State[Any] = None
    group: State[str] = ""
    started: State[bool]
    rng: State[Generator]  # each agent draws from its own, so the order in which they choose makes no difference

    # The results that are on their way, in rings of steps.
    sent_steps: State[np.ndarray]
    sent_arms: State[np.ndarray]
    sent_rewards: State[np.ndarray]

    def score(self, optimal: bool, gap: float) -> None:
        """Add a paid pull to the totals. `gap` comes from true means, never from rewards."""
        self.optimal = 1.0 if optimal else 0.0
        self.gap = gap
        self.regret += gap
        self.total_reward += self.reward
        self.total_optimal += self.optimal
