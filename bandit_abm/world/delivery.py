"""Late rewards: each seat's results wait in a ring of steps until they are due."""

from collections.abc import Sequence
from typing import Any

from bandit_abm.spec.fields import State
from bandit_abm.spec.registry import watched
from bandit_abm.world.seat import Seat


@watched
class Mail:
    """A result from step s is due at the first step that is at least s + `delay` and a multiple of `batch`."""

    delay: State[int]
    batch: State[int]
    size: State[int]  # of the rings
    place: State[int]  # in the rings, of the latest step
    first_due: State[int]  # the steps whose results are due now
    last_due: State[int]
    first_place: State[int]

    def turn_to(self, t: int) -> None:
        """Work out which steps are due at the end of step `t`."""
        self.first_due = max(1, t - self.delay - self.batch + 1)
        self.last_due = 0 if t % self.batch else t - self.delay
        self.place, self.first_place = t % self.size, self.first_due % self.size

    def post(self, seats: Sequence[Seat], t: int) -> None:
        for seat in seats:
            seat.sent_steps[self.place], seat.sent_arms[self.place] = t, seat.arm
            seat.sent_rewards[self.place] = seat.reward

    def deliver(self, agent: Any, seat: Seat, seen: Sequence[Seat]) -> None:
        """Give an agent its own results that are due, each followed by its neighbours' of that step."""
        place = self.first_place
        for step in range(self.first_due, self.last_due + 1):
            if seat.sent_steps[place] == step and step > seat.joined:  # or the pull was not its own
                seat.recall(seat, place)
                seat.teach(agent, int(seat.sent_arms[place]), float(seat.sent_rewards[place]))
            for sender in range(len(seen) if seat.watches else 0):
                other = seen[sender]
                if other.sent_steps[place] == step:
                    seat.recall(other, place)
                    seat.report(agent, sender, int(other.sent_arms[place]), float(other.sent_rewards[place]))
            place = self.after(place)
        seat.recall(seat, self.place)

    def after(self, place: int) -> int:
        return place + 1 if place + 1 < self.size else 0
