"""Payment by context: each agent has a visitor of its own in each step."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from bandit_abm.spec.fields import PerArm, State
from bandit_abm.spec.parts import Part
from bandit_abm.spec.registry import watched
from bandit_abm.world.arms.payout import Payout
from bandit_abm.world.payment.alone import Payment
from bandit_abm.world.seat import Seat


@watched
class Visitor:
    rng: State[Generator]  # apart from the agent's, so that every population meets the same visitors
    context: State[np.ndarray]  # of the pull that is being made or learnt
    means: State[PerArm]  # for this step's context

    def arrive(self, arms: Any) -> None:
        self.context[1:] = arms.draw_context(self.rng)
        self.means[:] = arms.means_given(self.context)


@watched
class ContextPayment(Payment):
    """A pull is paid and scored by the means for its own visitor. `means` are over all visitors so far."""

    visits: State[int]

    def greet(self, seat: Seat, arms: Any) -> None:
        seat.visitor.arrive(arms)
        seat.context[:] = seat.visitor.context

    def survey(self, arms: Any, num_agents: int, t: int) -> None:
        pass

    def pay(self, seats: Sequence[Seat], arms: Any, rng: Generator) -> None:
        self.count_crowds(seats)
        for seat in seats:
            means = seat.visitor.means
            best, worst = float(means.max()), means.min()
            self.check_range(means, worst, best)
            self.visits += 1
            self.means[:] += (means - self.means) * (1 / self.visits)
            self.most_regret += (best - worst) / len(seats)
            arms.means[:] = means
            seat.reward = self.draw(arms, seat.arm, rng)
            gap = best - float(means[seat.arm])
            seat.score(gap == 0, gap)

    @classmethod
    def on_each_seat(cls, payout: Payout) -> dict[str, Any]:
        context = np.eye(1, 1 + len(payout.features))[0]
        return {"context": context, "visitor": Part.of(Visitor, payout.num_arms, context=context)}
