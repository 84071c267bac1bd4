"""How a rule is fed a recorded history. The same methods run in Python and compiled."""

import math
from typing import Any

import numpy as np

from bandit_abm.spec.fields import State
from bandit_abm.world.delivery import teach
from bandit_abm.world.seat import Seat


class Reader(Seat):
    """A seat at a log. Its agent goes through the rows from `first` up to `last`."""

    first: State[int]
    last: State[int]
    arms: State[np.ndarray]
    rewards: State[np.ndarray]
    contexts: State[np.ndarray]  # a single row serves for all
    row: State[int]
    must_choose: State[bool]  # whether its `choose` may note something that it needs in order to learn
    by_row: State[np.ndarray]  # what a subclass notes of each row, for all readers together

    def begin(self) -> None:
        self.agent.before_start()
        self.agent.start(self.rng)

    def follow(self, row: int) -> None:
        """The agent takes the row's pull as its own."""
        self.face(row)
        if self.must_choose:
            self.agent.choose(self.rng)
        self.pull(self.agent, self.arms[row], self.rewards[row])

    def face(self, row: int) -> None:
        self.agent.t += 1
        self.row = row

    def context_in_view(self) -> np.ndarray:
        return self.contexts[min(self.row, len(self.contexts) - 1)].copy()

    def pull(self, agent: Any, arm: int, reward: float) -> None:
        self.arm, self.reward = int(arm), float(reward)
        agent.arm = self.arm
        agent.before_learning()
        if not math.isnan(self.reward):
            self.total_reward += self.reward
            teach(agent, self)
        agent.stopping_test.check(agent.t, agent.values)  # a log does not know which arm is best
