"""The world of a Mesa model, where agents may come and go."""

from collections.abc import Iterable
from operator import attrgetter
from typing import Any

import numpy as np

from bandit_abm.errors import past_horizon
from bandit_abm.metrics import Scoreboard
from bandit_abm.spec.registry import watched
from bandit_abm.world.seat import Seat
from bandit_abm.world.world import World

SIGNALS: Any = (float, int, np.number, np.bool)  # a user's class may have another use for the name


@watched
class OpenWorld(World):
    """A step's `seats` are those of the agents that chose in it."""

    def open(self, last_step: int | None, scoreboard: Scoreboard, evolves: bool) -> None:
        self.last_step, self.scoreboard, self.evolves = last_step, scoreboard, evolves
        self.has_cells = False  # whether any agent has been on one, and so may be seen
        self.chosen: dict[Seat, None] = {}
        self.crowd = self.crowd.tolist()  # Python counts faster in a list
        self.draw()

    def pay(self) -> None:
        if self.t == self.last_step:
            raise past_horizon(self.t + 1, self.t)
        self.seats, self.chosen = list(self.chosen), {}
        if self.evolves:  # a newborn is paid in the turn of the agent that it replaced
            self.seats.sort(key=attrgetter("place"))
        for seat in self.seats:
            seat.agent.arm, seat.step = seat.arm, self.t + 1
        super().pay()
        self.scoreboard.add_step(self.t, self.seats)

    def show(self, seats: Iterable[Seat]) -> None:
        """Fix what neighbours see of these seats, until the next step ends."""
        for seat in seats:
            signal = seat.agent.signal
            seat.show(seat.agent, signal if isinstance(signal, SIGNALS) else 0.0)
