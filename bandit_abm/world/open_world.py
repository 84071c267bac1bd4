"""The world of a Mesa model, where agents may come and go."""

from collections.abc import Iterable
from operator import attrgetter
from typing import Any

from bandit_abm.errors import past_horizon
from bandit_abm.measures.scoreboard import Scoreboard
from bandit_abm.spec.registry import watched
from bandit_abm.world.seat import Seat
from bandit_abm.world.world import World


@watched
class OpenWorld(World):
    """A step's `seats` are those of the agents that chose in it."""

    def open(self, last_step: int | None, scoreboard: Scoreboard, entry: Any) -> None:
        self.last_step, self.scoreboard, self.entry = last_step, scoreboard, entry
        self.pending: dict[Seat, None] = {}
        self.signal_shape: tuple[int, ...] = ()
        self.draw()

    def pay(self) -> None:
        if self.t == self.last_step:
            raise past_horizon(self.t + 1, self.t)
        # A newborn is paid in the turn of the agent that it replaced.
        self.seats, self.pending = sorted(self.pending, key=attrgetter("place")), {}
        for seat in self.seats:
            self.pull(seat.agent, seat)
        self.survey()
        super().pay()
        for seat in self.seats:
            self.send(seat)

    def show(self, seats: Iterable[Seat]) -> None:
        for seat in seats:
            seat.neighbors.show(seat.agent)
