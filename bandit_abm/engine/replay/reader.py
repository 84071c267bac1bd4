"""How a rule is fed a recorded history. The same methods run in Python and compiled."""

import math
from typing import Any

import numpy as np

from bandit_abm.spec.fields import State
from bandit_abm.world.delivery import teach
from bandit_abm.world.seat import Seat

LEAST_CHANCE = 1e-300  # a choice with no more counts as impossible, and as this, so that a search can move off it


class Reader(Seat):
    """A seat at a log. Its agent goes through the rows from `first` up to `last`."""

    first: State[int]
    last: State[int]
    arms: State[np.ndarray]
    rewards: State[np.ndarray]
    contexts: State[np.ndarray]  # a single row serves for all
    row: State[int]
    must_choose: State[bool]  # whether its `choose` may note something that it needs in order to learn
    log_likelihood: State[float]
    impossible: State[int]
    matches: State[np.ndarray]  # for a sampler: by row, summed over readers

    def begin(self) -> None:
        self.agent.before_start()
        self.agent.start(self.rng)

    def follow(self, row: int) -> None:
        """The agent takes the row's pull as its own."""
        self.face(row)
        if self.must_choose:
            self.agent.choose(self.rng)
        self.pull(self.agent, self.arms[row], self.rewards[row])

    def weigh(self, row: int) -> None:
        """The same, after adding the log of its chance of that pull."""
        self.face(row)
        chances = self.agent.choice_probabilities()
        are_valid = len(chances) == len(self.agent.counts) and abs(chances.sum() - 1) < 1e-6 and chances.min() >= 0
        if are_valid and chances[self.arms[row]] > LEAST_CHANCE:
            self.log_likelihood += math.log(chances[self.arms[row]])
        else:
            self.log_likelihood += math.log(LEAST_CHANCE)
            self.impossible += 1
        if self.must_choose and are_valid:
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
