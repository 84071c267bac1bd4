"""The world of a Mesa model, where agents may come and go."""

from bandit_abm.errors import past_horizon
from bandit_abm.metrics import Scoreboard
from bandit_abm.spec.registry import is_ours, watched
from bandit_abm.world.arms import BernoulliArms, GaussianArms
from bandit_abm.world.seat import Seat
from bandit_abm.world.streams import Batched
from bandit_abm.world.world import World


@watched
class OpenWorld(World):
    """A step's `seats` are those of the agents that chose in it."""

    def open(self, last_step: int | None) -> None:
        self.last_step = last_step
        self.chosen: dict[Seat, None] = {}
        self.scoreboard = Scoreboard()
        self.crowd = self.crowd.tolist()  # Python counts faster in a list
        if type(self.arms) in (GaussianArms, BernoulliArms) and is_ours(type(self.arms)) and not self.is_colliding:
            self.rewards_rng = Batched(self.rewards_rng)  # type: ignore[assignment]
        self.draw()

    def pay(self) -> None:
        if self.t == self.last_step:
            raise past_horizon(self.t + 1, self.t)
        self.seats, self.chosen = list(self.chosen), {}
        for seat in self.seats:
            seat.agent.arm, seat.step = seat.arm, self.t + 1
        super().pay()
        self.scoreboard.add_step(self.t, self.seats)
