"""The phases of a step. The Mesa model and the engine call the same ones, in the same order."""

from typing import Any

from numpy.random import Generator

from bandit_abm.errors import BadAnswerError
from bandit_abm.spec.fields import State
from bandit_abm.spec.limits import is_integer
from bandit_abm.spec.registry import watched
from bandit_abm.world.arms.base import Arms
from bandit_abm.world.arms.drift import Drift
from bandit_abm.world.delivery import Delivery
from bandit_abm.world.payment.alone import Payment
from bandit_abm.world.seat import Seat


def checked_choice(agent: Any, rng: Generator) -> int:
    """The arm that an agent's rule chooses or, once its test has stopped it, the one that it shipped."""
    arm = agent.choose(rng)
    if not is_integer(arm):
        raise BadAnswerError(f"{type(agent).__name__}.choose returned {arm!r}, which is not the number of an arm.")
    if not 0 <= arm < len(agent.counts):
        raise BadAnswerError(
            f"{type(agent).__name__}.choose returned {arm}, and the last arm is {len(agent.counts) - 1}."
        )
    return agent.stopping_test.overrule(int(arm))


@watched
class World:
    """One run: all that stands between the agents and the arms. It calls whichever parts it was given."""

    t: State[int]  # the steps that have been paid
    seats: State[list[Seat]]
    arms: State[Arms]
    payment: State[Payment]
    delivery: State[Delivery]
    drift: State[Drift]
    arms_rng: State[Generator]
    rewards_rng: State[Generator]

    def draw(self) -> None:
        if self.arms.draws_means:
            self.arms.draw(self.arms_rng)

    def start(self, agent: Any, seat: Seat) -> None:
        seat.started = True
        agent.before_start()
        agent.start(seat.rng)

    def greet(self, seat: Seat) -> None:
        self.payment.greet(seat, self.arms)

    def ask(self, agent: Any, seat: Seat) -> None:
        """The choice is pending, until all have chosen."""
        agent.t = self.t + 1 - seat.joined
        seat.arm = checked_choice(agent, seat.rng)

    def pull(self, agent: Any, seat: Seat) -> None:
        agent.arm, seat.step = seat.arm, self.t + 1

    def survey(self) -> None:
        self.payment.survey(self.arms, len(self.seats), self.t)

    def pay(self) -> None:
        self.t += 1
        self.payment.pay(self.seats, self.arms, self.rewards_rng)
        self.arms.note_crowd(self.seats)

    def send(self, seat: Seat) -> None:
        self.delivery.send(seat)

    def inform(self, agent: Any, seat: Seat) -> None:
        seat.neighbors.count_pulls(agent)
        agent.before_learning()
        self.delivery.deliver(agent, seat)
        agent.stopping_test.check(agent.t, self.payment.means)

    def move(self) -> None:
        self.drift.move(self.arms, self.t, self.arms_rng)
