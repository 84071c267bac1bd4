"""What a shared arm pays, and the best that a population could do."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from bandit_abm.errors import InputError, suggestion
from bandit_abm.spec.fields import State
from bandit_abm.spec.parts import Part
from bandit_abm.spec.registry import watched
from bandit_abm.world.arms.payout import Payout
from bandit_abm.world.payment.alone import Payment
from bandit_abm.world.seat import Seat

RULES = ("zero", "split", "lottery")
ZERO, SPLIT, LOTTERY = range(3)


@watched
class CollisionPayment(Payment):
    """Where m > 1 agents pull one arm, it pays none of them, each 1/m of one draw, or one at random."""

    rule: State[int]
    fair_share: State[float]  # of the best assignment's expected total
    cutoff: State[float]  # the lowest mean that a best assignment uses
    served: State[np.ndarray]
    drawn: State[np.ndarray]
    winner: State[np.ndarray]

    def survey(self, arms: Any, num_agents: int, t: int) -> None:
        super().survey(arms, num_agents, t)
        self.assign(self.means, num_agents)

    def gap_between(self, best: float, worst: float) -> float:
        return max(best, 0.0) - min(worst, 0.0)  # a pull may pay nothing, whatever its arm

    def assign(self, means: np.ndarray, num_agents: int) -> None:
        """Find the best assignment. It earns the top j means, for the best j that can be arranged."""
        ranked, k = np.sort(means)[::-1], len(means)
        total, most = 0.0, -math.inf
        for j in range(min(num_agents, k) + 1):
            if j > 0:
                total += ranked[j - 1]
            # Under "zero", those left over earn nothing only by colliding, on an arm of their own.
            possible = (j == num_agents or (j < k and j + 2 <= num_agents)) if self.rule == ZERO else j > 0
            if possible and total >= most:
                most = total
                self.cutoff = ranked[j - 1] if j > 0 else math.inf
        self.fair_share = most / max(num_agents, 1)

    def pay_pull(self, seat: Seat, arms: Any, rng: Generator) -> None:
        seat.reward = self.draw(arms, seat.arm, rng)

    def pay(self, seats: Sequence[Seat], arms: Any, rng: Generator) -> None:
        super().pay(seats, arms, rng)
        for seat in seats:
            mean = self.means[seat.arm]
            expected = mean
            if seat.collided:
                m = self.crowd[seat.arm]
                seat.reward = float(self.share(seat.arm, seat.reward, m, rng))
                expected = 0.0 if self.rule == ZERO else expected / m
            seat.score(not seat.collided and mean >= self.cutoff, float(self.fair_share - expected))

    def share(self, arm: int, reward: float, m: int, rng: Generator) -> float:
        """What the next of the `m` agents on `arm` is paid."""
        if self.rule == ZERO:
            return 0.0
        turn = self.served[arm]
        self.served[arm] = turn + 1 if turn + 1 < m else 0
        if turn == 0:
            self.drawn[arm] = reward
            self.winner[arm] = int(rng.random() * m) if self.rule == LOTTERY else 0
        if self.rule == SPLIT:
            return self.drawn[arm] / m
        return self.drawn[arm] if turn == self.winner[arm] else 0.0


def plan_collisions(rule: Any, payout: Payout) -> Part:
    if not isinstance(rule, str) or rule not in RULES:
        raise InputError(f"unknown collisions {rule!r}.{suggestion(str(rule), RULES)}")
    k = payout.num_arms
    arrays = {"served": np.zeros(k, int), "drawn": np.zeros(k), "winner": np.zeros(k, int)}
    return CollisionPayment.plan(payout, rule=RULES.index(rule), **arrays)
