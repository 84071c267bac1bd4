"""The phases of a step. The Mesa model and the engine call the same ones, in the same order."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from bandit_abm.errors import BadAnswerError, InputError
from bandit_abm.spec.fields import IfUsed, PerArm, State
from bandit_abm.spec.limits import is_integer
from bandit_abm.spec.parts import Part
from bandit_abm.spec.registry import watched
from bandit_abm.world.arms.base import Arms, Payout
from bandit_abm.world.arms.drift import Drift
from bandit_abm.world.delivery import Mail
from bandit_abm.world.payment.collisions import Collisions
from bandit_abm.world.seat import UNSET, Seat


@watched
class World:
    """One run: all that stands between the agents and the arms."""

    t: State[int]  # the steps that have been paid
    seats: State[list[Seat]]
    arms: State[Arms]
    means: State[PerArm]  # as they were when this step's pulls were made. With contexts, over all visitors so far
    visits: IfUsed[int] = UNSET  # with contexts
    best_mean: State[float]
    worst_mean: State[float]
    most_regret: State[float]  # that an agent could have had by now
    lowest_reward: State[float]
    highest_reward: State[float]
    is_late: State[bool]
    is_colliding: State[bool]
    is_level: State[bool]  # every arm pays as if it had the first one's mean
    has_moved: State[bool]  # whether the means have ever changed
    rewards_rng: State[Generator]

    arms_rng: State[Generator]
    drift: State[Drift]
    mail: State[Mail]
    collisions: State[Collisions]
    crowd: State[np.ndarray]  # the agents on each arm

    def draw(self) -> None:
        if self.arms.draws_means:
            self.arms.draw(self.arms_rng)

    def start(self, agent: Any, seat: Seat) -> None:
        seat.started = True
        agent.before_start()
        agent.start(seat.rng)

    def greet(self, seat: Seat) -> None:
        if seat.visitor is not None:
            seat.visitor.arrive(self.arms)

    def ask(self, agent: Any, seat: Seat) -> None:
        agent.t = self.t + 1 - seat.joined
        arm = agent.choose(seat.rng)
        if not is_integer(arm):
            raise BadAnswerError(f"{type(agent).__name__}.choose returned {arm!r}, which is not the number of an arm.")
        if not 0 <= arm < len(agent.counts):
            raise BadAnswerError(
                f"{type(agent).__name__}.choose returned {arm}, and the last arm is {len(self.means) - 1}."
            )
        agent.arm = seat.arm = int(arm)
        if agent.stopping_test is not None:
            agent.arm = seat.arm = seat.shipped_arm if seat.stopped_at else seat.arm

    def pay(self) -> None:
        self.find_best()
        self.pay_pulls()
        self.settle()

    def find_best(self) -> None:
        if self.visits is not None:
            self.average_visitors()
            return
        means = np.asarray(self.arms.means)
        if self.t == 0 or np.count_nonzero(self.means != means):
            self.best_mean, self.worst_mean, self.means[:] = means.max(), means.min(), means
            self.has_moved = self.t > 0
        if self.is_colliding:  # a pull may then pay nothing, whatever its arm
            self.collisions.assign(self.means, len(self.seats))
            self.most_regret += max(self.best_mean, 0.0) - min(self.worst_mean, 0.0)
        else:
            self.most_regret += self.best_mean - self.worst_mean

    def average_visitors(self) -> None:
        for seat in self.seats:
            means = seat.visitor.means
            best, worst = float(means.max()), means.min()
            seat.visitor.best_mean = best
            if not self.lowest_reward <= worst <= best <= self.highest_reward:
                raise BadAnswerError(
                    f"means_given returned {means}, which is not finite, or outside the family's range."
                )
            self.visits += 1
            self.means[:] += (means - self.means) * (1 / self.visits)
            self.most_regret += (best - worst) / len(self.seats)

    def pay_pulls(self) -> None:
        """Pay each pull, and score it unless collisions may still change it."""
        self.t += 1
        arms, means, best_mean = self.arms, self.means, float(self.best_mean)
        pays_as_first = self.is_level and self.lowest_reward == 0  # a shift would leave the family's range
        shifts = self.is_level and not pays_as_first
        for seat in self.seats:
            if self.visits is not None:
                means = seat.visitor.means
                arms.means[:], best_mean = means, seat.visitor.best_mean
            reward = float(arms.pay(0 if pays_as_first else seat.arm, self.rewards_rng))
            seat.reward = reward + float(means[0] - means[seat.arm]) if shifts else reward
            if not self.lowest_reward <= reward <= self.highest_reward:
                raise BadAnswerError(
                    f"the arms paid {reward}, which is not finite, or is outside their family's range."
                )
            if not self.is_colliding:
                gap = best_mean - float(means[seat.arm])
                seat.score(gap == 0, gap)

    def settle(self) -> None:
        """Apply collisions, and send the results on their way."""
        self.count_crowds()
        if self.is_colliding:
            self.collisions.settle(self.seats, self.means, self.crowd, self.rewards_rng)
        if self.is_late:
            self.mail.turn_to(self.t)
        self.send()

    def send(self) -> None:
        if self.is_late:
            self.mail.post(self.seats, self.t)
        if self.visits is not None:
            for seat in self.seats:
                seat.visitor.sent[self.mail.place] = seat.visitor.context

    def count_crowds(self) -> None:
        crowd = self.crowd
        for seat in self.seats:
            crowd[seat.arm] = 0
        for seat in self.seats:
            crowd[seat.arm] += 1
        for seat in self.seats:
            seat.collided = 1.0 if crowd[seat.arm] > 1 else 0.0
            seat.total_collided += seat.collided

    def inform(self, agent: Any, seat: Seat, seen: Sequence[Seat]) -> None:
        """Tell an agent what its neighbours chose, and give it the results that are due."""
        if seat.num_seen > 0 or len(seen) > 0:
            counts, seat.num_seen = agent.neighbor_counts, len(seen)
            counts[:] = 0.0
            for other in seen:
                counts[other.arm] += 1.0
        agent.before_learning()
        if self.is_late:
            self.mail.deliver(agent, seat, seen)
        else:
            seat.teach(agent, seat.arm, seat.reward)
            if len(seen) > 0 and seat.watches:
                for sender, other in enumerate(seen):
                    seat.recall(other, 0)
                    seat.report(agent, sender, other.arm, other.reward)
                seat.recall(seat, 0)
        if agent.stopping_test is not None:  # noqa: SIM102  (apart, so that a rule with no test compiles none)
            if seat.check_test(agent):
                seat.shipped_best = int(self.means[seat.shipped_arm] == self.means.max())

    def move(self) -> None:
        self.drift.move(self.arms, self.t, self.arms_rng)

    @classmethod
    def plan(cls, payout: Payout, arms: Part, drift: Part, collisions: str | None, mail: Part, is_late: bool) -> Part:
        k, bounded = payout.num_arms, payout.family == "bernoulli"
        if payout.features and collisions:
            raise InputError("collisions cannot be used with contexts, since each agent has a visitor of its own.")
        return Part.of(
            cls,
            k,
            arms=arms,
            drift=drift,
            lowest_reward=0.0 if bounded else -sys.float_info.max,
            highest_reward=1.0 if bounded else sys.float_info.max,
            visits=0 if payout.features else None,
            crowd=np.zeros(k, int),
            is_colliding=collisions is not None,
            collisions=Collisions.plan(collisions, k),
            is_late=is_late,
            mail=mail,
        )
