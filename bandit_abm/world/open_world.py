"""The world of a Mesa model, where agents may come and go."""

from typing import Any

from bandit_abm.errors import past_horizon
from bandit_abm.metrics import Scoreboard
from bandit_abm.spec.registry import watched
from bandit_abm.world.seat import Seat
from bandit_abm.world.world import World


@watched
class OpenWorld(World):
    """A step's `seats` are those of the agents that chose in it."""

    def open(self, last_step: int | None) -> None:
        self.last_step = last_step
        self.chosen: dict[Seat, None] = {}
        self.scoreboard = Scoreboard()
        self.draw()

    def ask(self, agent: Any, seat: Seat) -> None:
        last_arm = agent.arm
        if seat.step < 0:
            seat.joined = self.t
        World.ask(self, agent, seat)
        agent.arm = last_arm  # neighbours go on seeing it, until all have chosen
        self.chosen[seat] = None

    def pay(self) -> None:
        if self.t == self.last_step:
            raise past_horizon(self.t + 1, self.t)
        self.seats, self.chosen = list(self.chosen), {}
        for seat in self.seats:
            seat.agent.arm, seat.step = seat.arm, self.t + 1
        super().pay()
        self.scoreboard.add_step(self.t, self.seats)
