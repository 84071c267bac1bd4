"""When results reach the agents: at once, or late."""

from typing import Any

import numpy as np

from bandit_abm.spec.fields import State
from bandit_abm.spec.parts import Part, zeros
from bandit_abm.spec.registry import watched
from bandit_abm.world.seat import CONTEXT, STEP, Pull, Seat


def teach(agent: Any, pull: Pull) -> None:
    """Give an agent a result of its own."""
    arm, reward = pull.arm, float(pull.reward)
    agent.reward = reward
    agent.learn(arm, reward)
    agent.stopping_test.add(arm, reward)


@watched
class Delivery:
    """Each result is learnt in the step in which it is paid."""

    def send(self, seat: Seat) -> None:
        """Take in the result that has just been paid."""

    def deliver(self, agent: Any, seat: Seat) -> None:
        """Give an agent the results that are due. Each of its own is followed by its neighbours' of that step."""
        seat.collided_in_view = seat.collided > 0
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
    t: State[int]  # the latest step, from which the next four follow
    latest_row: State[int]
    first_due: State[int]  # the steps whose results are due now
    last_due: State[int]
    first_row: State[int]
    step: State[int]  # that is being delivered
    row: State[int]
    arrived: State[Pull]

    def send(self, seat: Seat) -> None:
        if seat.step != self.t:
            self.turn_to(seat.step)
        seat.write(seat.outbox.ring, self.latest_row)

    def turn_to(self, t: int) -> None:
        self.t, self.first_due = t, max(1, t - self.delay - self.batch + 1)
        self.last_due = 0 if t % self.batch else t - self.delay
        self.latest_row, self.first_row = t % self.size, self.first_due % self.size

    def deliver(self, agent: Any, seat: Seat) -> None:
        row = self.first_row
        for step in range(self.first_due, self.last_due + 1):
            self.step, self.row = step, row
            if self.has_result(seat) and step > seat.joined:  # or the pull was that of the agent which it replaced
                pull = self.result_of(seat)
                seat.put_in_view(pull)
                seat.collided_in_view = pull.collided > 0
                teach(agent, pull)
            seat.neighbors.report(agent, seat, self)
            row = row + 1 if row + 1 < self.size else 0
        seat.put_in_view(seat)

    def has_result(self, seat: Seat) -> bool:
        return seat.outbox.ring[self.row, STEP] == self.step

    def result_of(self, seat: Seat) -> Pull:
        self.arrived.read(seat.outbox.ring, self.row, self.step)
        return self.arrived


def plan_delivery(delay: int, batch: int, size: int, context: np.ndarray | None) -> tuple[Part, dict[str, Any]]:
    """The part, and what it keeps on each seat. `size` is the most steps whose results are on their way at once."""
    if delay == 0 and batch == 1:
        return Part.of(Delivery, 0), {}
    outbox = Part.of(Outbox, 0, ring=zeros((size, CONTEXT + (0 if context is None else len(context)))))
    arrived = Part.of(Pull, 0, context=context)
    return Part.of(LateDelivery, 0, delay=delay, batch=batch, size=size, arrived=arrived), {"outbox": outbox}
