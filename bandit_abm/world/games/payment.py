"""Who meets whom in a game, and what each of them is paid."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from bandit_abm.errors import BadAnswerError
from bandit_abm.spec.fields import PerArm, State
from bandit_abm.spec.parts import Part, shared
from bandit_abm.spec.registry import watched
from bandit_abm.world.arms.payout import Payout
from bandit_abm.world.payment.alone import Payment
from bandit_abm.world.seat import Seat

NEARLY = 1e-9  # a smaller difference is taken for a rounding error
ROWS = 251  # of remembered cases. A prime spreads them
ARM_BITS, COUNT_BITS = 5, 56  # of a case's number: for the agent's own arm, and for the others on each arm


@watched
class GamePayment(Payment):
    """Each agent meets all the others, and is scored against its best reply to them.

    Agents on one arm who meet the same choices are one case, whose mean is remembered until the game may have changed.
    """

    others: State[PerArm]
    codes: State[np.ndarray]  # what one other on each arm adds to a case's number
    most_coded: State[int]  # from this many others on, the numbers would not tell cases apart
    crowd_code: State[int]
    era: State[int]  # in which the remembered cases hold
    cases: State[np.ndarray]  # a case's number, and its era
    known: State[np.ndarray]  # the mean of the case's arm, and its gap to the best reply

    def survey(self, arms: Any, num_agents: int, t: int) -> None:
        self.has_moved, self.era = True, self.era + 1

    def match(self, num_agents: int, arms: Any, rng: Generator) -> None:
        """Settle who meets whom in this step."""
        self.crowd_code = 0
        if num_agents >= self.most_coded:
            self.era += 1
            return
        for arm in range(len(self.codes)):
            self.crowd_code += int(arms._crowd[arm]) * int(self.codes[arm])

    def case_of(self, seats: Sequence[Seat], i: int) -> int:
        """Or -1, if it has no number."""
        return self.crowd_code + seats[i].arm

    def count_others(self, seats: Sequence[Seat], i: int, arms: Any) -> None:
        self.others[:] = arms._crowd
        self.others[seats[i].arm] -= 1.0

    def means_for(self, seats: Sequence[Seat], i: int, arms: Any) -> np.ndarray:
        self.count_others(seats, i, arms)
        arms._player, arms._is_personal = seats[i].place, False
        return np.asarray(arms.means_given(self.others))

    def pay(self, seats: Sequence[Seat], arms: Any, rng: Generator) -> None:
        arms.note_choices(seats)
        self.match(len(seats), arms, rng)
        for i in range(len(seats)):
            seat, case = seats[i], self.case_of(seats, i)
            arm, row = seat.arm, abs(case) % ROWS
            if case < 0 or self.cases[row, 0] != case or self.cases[row, 1] != self.era:
                self.work_out(self.means_for(seats, i, arms), arm, row)
                self.cases[row, 0], self.cases[row, 1] = -1 if arms._is_personal else case, self.era
            own, arms.means[arm] = arms.means[arm], self.known[row, 0]
            seat.reward, seat.collided = self.draw(arms, arm, rng), 1.0 if arms._crowd[arm] > 1 else 0.0
            arms.means[arm], gap = own, float(self.known[row, 1])
            seat.score(gap == 0, gap)
        arms._player = 0  # so that the arms' state does not depend on what was remembered

    def work_out(self, means: np.ndarray, arm: int, row: int) -> None:
        if len(means) != len(self.others):
            raise BadAnswerError(f"means_given returned {len(means)} means, and there are {len(self.others)} arms.")
        best, worst = float(means.max()), float(means.min())
        self.check_range(means, worst, best)
        gap = best - float(means[arm])
        self.known[row, 0], self.known[row, 1] = means[arm], 0.0 if gap < NEARLY * max(best, -worst) else gap

    @classmethod
    def plan(cls, payout: Payout, **own: Any) -> Part:
        bits = COUNT_BITS // payout.num_arms if payout.num_arms <= 1 << ARM_BITS else 0
        coding = {"codes": shared(1 << ARM_BITS + bits * np.arange(payout.num_arms), int), "most_coded": 1 << bits}
        memory = {"cases": np.zeros((ROWS, 2), int), "known": np.zeros((ROWS, 2))}
        return super().plan(payout, **coding, **memory, **own)


@watched
class NeighborsPayment(GamePayment):
    """Each agent meets its neighbours on the network."""

    def match(self, num_agents: int, arms: Any, rng: Generator) -> None:
        pass

    def case_of(self, seats: Sequence[Seat], i: int) -> int:
        case, met = seats[i].arm, seats[i].neighbors.who_pulled(seats[i])
        if len(met) >= self.most_coded:
            return -1
        for other in met:
            case += int(self.codes[other.arm])
        return case

    def count_others(self, seats: Sequence[Seat], i: int, arms: Any) -> None:
        self.others[:] = 0.0
        for other in seats[i].neighbors.who_pulled(seats[i]):
            self.others[other.arm] += 1.0


@watched
class PairsPayment(GamePayment):
    """Each agent meets one partner, drawn anew in each step."""

    partners: State[np.ndarray] = np.zeros(0, int)

    def match(self, num_agents: int, arms: Any, rng: Generator) -> None:
        if len(self.partners) != num_agents:
            self.partners = np.zeros(num_agents, np.int64)
        waiting, left = np.arange(num_agents), num_agents
        if left % 2:  # one is left over, and meets any other
            one, left = int(rng.random() * left), left - 1
            waiting[one] = left
            self.partners[one] = waiting[int(rng.random() * left)]
        while left > 0:
            one, at = waiting[left - 1], int(rng.random() * (left - 1))
            other, waiting[at], left = waiting[at], waiting[left - 2], left - 2
            self.partners[one], self.partners[other] = other, one

    def case_of(self, seats: Sequence[Seat], i: int) -> int:
        return seats[i].arm * len(self.others) + seats[self.partners[i]].arm

    def count_others(self, seats: Sequence[Seat], i: int, arms: Any) -> None:
        self.others[:] = 0.0
        self.others[seats[self.partners[i]].arm] = 1.0 if len(seats) > 1 else 0.0


PAYMENTS = {"all": GamePayment, "neighbors": NeighborsPayment, "pairs": PairsPayment}
