"""When results reach the agents: at once, or late."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bandit_abm.spec.fields import State
from bandit_abm.spec.parts import Part, zeros
from bandit_abm.spec.registry import watched
from bandit_abm.world.seat import CONTEXT, STEP, Pull, Seat


def teach(agent: Any, pull: Pull) -> None:
    """Give an agent a result of its own."""
    agent.reward = reward = float(pull.reward)
    agent.learn(pull.arm, reward)
    agent.stopping_test.add(pull.arm, reward)


@watched
class Delivery:
    """Each result is learnt in the step in which it is paid."""

    def send(self, seats: Sequence[Seat], t: int) -> None:
        """Take in the results of step `t`."""

    def deliver(self, agent: Any, seat: Seat) -> None:
        """Give an agent the results that are due. Each of its own is followed by its neighbours' of that step."""
        teach(agent, seat)
        seat.neighbors.report(agent, seat, self)

    def has_result(self, seat: Seat) -> bool:
        """Whether that seat pulled, in the step that is being delivered."""
        return True

    def result_of(self, seat: Seat) -> Pull:
        return seat


@watched
class Outbox:
    """One seat's pulls that are on their way."""

    ring: State[np.ndarray]  # a row for each step


@watched
class LateDelivery(Delivery):
    """A result from step s is due at the first step that is at least s + `delay` and a multiple of `batch`."""

    delay: State[int]
    batch: State[int]
    size: State[int]  # of the rings
    latest_row: State[int]
    next_batch: State[int]  # the step at which it comes
    first_due: State[int] = 1  # the steps whose results are due now
    last_due: State[int]
    first_row: State[int]
    step: State[int]  # that is being delivered
    row: State[int]
    arrived: State[Pull]

    def send(self, seats: Sequence[Seat], t: int) -> None:
        self.latest_row = self.after(self.latest_row, 1)
        for seat in seats:
            seat.write(seat.outbox.ring[self.latest_row])
        self.first_row = self.after(self.first_row, self.last_due + 1 - self.first_due)
        self.first_due = self.last_due + 1
        if t == self.next_batch:
            self.last_due, self.next_batch = max(t - self.delay, 0), t + self.batch

    def deliver(self, agent: Any, seat: Seat) -> None:
        row = self.first_row
        for step in range(self.first_due, self.last_due + 1):
            self.step, self.row = step, row
            if self.has_result(seat) and step > seat.joined:  # or the pull was that of the agent which it replaced
                pull = self.result_of(seat)
                seat.put_in_view(pull)
                teach(agent, pull)
            seat.neighbors.report(agent, seat, self)
            row = self.after(row, 1)
        seat.put_in_view(seat)

    def has_result(self, seat: Seat) -> bool:
        return seat.outbox.ring[self.row, STEP] == self.step

    def result_of(self, seat: Seat) -> Pull:
        self.arrived.read(seat.outbox.ring[self.row])
        return self.arrived

    def after(self, row: int, steps: int) -> int:
        return row + steps if row + steps < self.size else row + steps - self.size


def plan_delivery(delay: int, batch: int, size: int, context: np.ndarray | None) -> tuple[Part, dict[str, Any]]:
    """The part, and what it keeps on each seat. `size` is the most steps whose results are on their way at once."""
    if delay == 0 and batch == 1:
        return Part.of(Delivery, 0), {}
    outbox = Part.of(Outbox, 0, ring=zeros((size, CONTEXT + (0 if context is None else len(context)))))
    rings = {"size": size, "latest_row": -1, "arrived": Part.of(Pull, 0, context=context)}
    return Part.of(LateDelivery, 0, delay=delay, batch=batch, next_batch=batch, **rings), {"outbox": outbox}
