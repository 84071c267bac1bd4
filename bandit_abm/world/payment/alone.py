"""The plain payment, which the others extend."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from bandit_abm.errors import BadAnswerError, InputError
from bandit_abm.spec.fields import PerArm, State
from bandit_abm.spec.parts import Part, shared
from bandit_abm.spec.registry import watched
from bandit_abm.world.arms.payout import Payout
from bandit_abm.world.seat import Seat

DRIFT_IN_ITS_PLACE = """Change them in a drift, such as deplete or your own:

class HarvestDrift(Drift):
    uses_crowd = True

    def move(self, arms, t, rng):
        arms.means *= 0.5**arms.crowd  # each arm's pulls in this step"""


@watched
class Payment:
    """Each pull is paid by its arm, whatever the others pulled, and is scored against the best arm."""

    means: State[PerArm]  # as they were when this step's pulls were made
    best_mean: State[float]
    widest_gap: State[float]
    most_regret: State[float]  # that an agent could have had by now
    has_moved: State[bool]  # whether the means have ever changed
    history: State[float]  # a checksum of the means so far, which is alike in two runs that met the same ones
    weights: State[np.ndarray]  # of the arms, in that sum
    lowest_reward: State[float]
    highest_reward: State[float]
    guards_means: State[bool]  # against a `pay` that changes them
    crowd: State[np.ndarray]  # the agents on each arm that was pulled

    def greet(self, seat: Seat, arms: Any) -> None:
        """Before its agent chooses."""

    def survey(self, arms: Any, num_agents: int, t: int) -> None:
        """Note the true means, before step `t` + 1 is paid."""
        means = np.asarray(arms.means)
        if t == 0 or np.count_nonzero(self.means != means):
            self.history += (t + 1) * (means * self.weights).sum()
            self.means[:], self.has_moved = means, t > 0
            self.best_mean = float(means.max())
            self.widest_gap = self.gap_between(self.best_mean, means.min())
        self.most_regret += self.widest_gap

    def gap_between(self, best: float, worst: float) -> float:
        """The most regret that one pull can have."""
        return best - worst

    def pay(self, seats: Sequence[Seat], arms: Any, rng: Generator) -> None:
        self.count_crowds(seats)
        for seat in seats:
            self.pay_pull(seat, arms, rng)
        if len(seats) > 1 and self.guards_means and np.count_nonzero(self.means != arms.means):
            raise InputError(
                f"{type(arms).__name__}.pay changes means, which with several agents would favour whoever is paid"
                f" first. {DRIFT_IN_ITS_PLACE}"
            )

    def pay_pull(self, seat: Seat, arms: Any, rng: Generator) -> None:
        seat.reward = self.draw(arms, seat.arm, rng)
        gap = self.best_mean - float(self.means[seat.arm])
        seat.score(gap == 0, gap)

    def draw(self, arms: Any, arm: int, rng: Generator) -> float:
        reward = float(arms.pay(arm, rng))
        if not self.lowest_reward <= reward <= self.highest_reward:
            raise BadAnswerError(f"the arms paid {reward}, which is not finite, or is outside their family's range.")
        return reward

    def check_range(self, means: np.ndarray, worst: float, best: float) -> None:
        """For means that are worked out anew for each pull."""
        if not self.lowest_reward <= worst <= best <= self.highest_reward:
            raise BadAnswerError(f"means_given returned {means}, which is not finite, or outside the family's range.")

    def count_crowds(self, seats: Sequence[Seat]) -> None:
        if len(seats) == 1:
            seats[0].collided = 0.0
            return
        crowd = self.crowd
        for seat in seats:
            crowd[seat.arm] = 0
        for seat in seats:
            crowd[seat.arm] += 1
        for seat in seats:
            seat.collided = 1.0 if crowd[seat.arm] > 1 else 0.0

    @classmethod
    def plan(cls, payout: Payout, **own: Any) -> Part:
        low, high = (0.0, 1.0) if payout.family == "bernoulli" else (-sys.float_info.max, sys.float_info.max)
        arrays = {
            "crowd": np.zeros(payout.num_arms, int),
            "weights": shared(np.sqrt(2 + np.arange(payout.num_arms)), float),
        }
        return Part.of(cls, payout.num_arms, lowest_reward=low, highest_reward=high, **arrays, **own)

    @classmethod
    def on_each_seat(cls, payout: Payout) -> dict[str, Any]:
        """What it keeps there."""
        return {}
