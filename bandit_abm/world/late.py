"""Late rewards: results wait in a ring of steps until they are due."""

from collections.abc import Sequence

import numpy as np

from bandit_abm.metrics import Seat
from bandit_abm.spec.fields import Floats, Ints, State
from bandit_abm.spec.parts import Part, zeros


class Mailbox:
    """A result from step s is due at the first step that is at least s + `delay` and a multiple of `batch`."""

    delay: State[int]
    batch: State[int]
    arms: State[Ints]
    rewards: State[Floats]
    next_in: State[int]  # where the next step's results go
    latest: State[int]  # where this step's results are
    next_out: State[int]  # where the oldest waiting results are
    delivered: State[int]  # steps whose results have been due
    due_from: State[int]
    due_steps: State[int]

    def post(self, seats: Sequence[Seat], t: int) -> None:
        """Take in step `t`, and work out which steps are due now."""
        n = len(seats)
        for i in range(n):
            self.arms[self.next_in + i] = seats[i].arm
            self.rewards[self.next_in + i] = seats[i].reward
        self.latest, self.next_in = self.next_in, self.after(self.next_in, n)
        self.due_from, self.due_steps = self.next_out, 0
        if self.batch == 1 or t % self.batch == 0:
            while self.delivered < t - self.delay:
                self.delivered += 1
                self.due_steps += 1
                self.next_out = self.after(self.next_out, n)

    def after(self, position: int, num_agents: int) -> int:
        """Where the results of the following step are."""
        position += num_agents
        return position if position < len(self.arms) else 0

    @classmethod
    def plan(cls, delay: int, batch: int, size: int) -> Part:
        """`size` is the agents times the steps that may be waiting."""
        return Part.of(cls, 0, delay=delay, batch=batch, arms=zeros(size, np.int64), rewards=zeros(size))
