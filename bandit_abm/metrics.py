"""What is measured. The model and the engine both measure with these functions."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Measure:
    """All that the tables, figures, studies and the page know of one measure."""

    name: str
    heading: str  # in a table of runs
    title: str  # of its curve over the steps, if it has one
    over_run: Literal["mean", "last", "sum"] | None  # how its steps become the run's one number
    less_is_better: bool = False
    is_share: bool = False  # from 0 to 1
    is_flag: bool = False  # true or false in each run
    is_percent: bool = False  # as it is printed
    of_society: bool = False  # it says something only where agents see each other or compete
    alone: float | None = None  # for a lone agent, where it takes several to measure it


PERCENT: dict[str, Any] = {"is_share": True, "is_percent": True}
REWARD = Measure("reward", "reward", "Reward per pull", "mean")
OPTIMAL = Measure("optimal", "optimal pulls", "Optimal pulls", "mean", **PERCENT)
REGRET = Measure("regret", "final regret", "Cumulative regret", "last", less_is_better=True)
AVERAGE_REWARD = Measure("average_reward", "", "Average reward so far", None)
TOTAL_REWARD = Measure("total_reward", "total reward", "", "sum")
ALL_FOUND_BEST = Measure("all_found_best", "all found best", "", "last", is_flag=True, of_society=True, **PERCENT)
CONSENSUS = Measure(
    "consensus", "consensus", "Agents on the most pulled arm", "last", of_society=True, alone=1.0, **PERCENT
)
COLLISION_RATE = Measure(
    "collision_rate",
    "collision rate",
    "Pulls that collide",
    "mean",
    less_is_better=True,
    of_society=True,
    alone=0.0,
    **PERCENT,
)
INEQUALITY = Measure(
    "inequality", "inequality", "", "last", less_is_better=True, is_share=True, of_society=True, alone=0.0
)

MEASURES = {each.name: each for each in globals().copy().values() if isinstance(each, Measure)}
CURVES = {name: each for name, each in MEASURES.items() if each.title}
USUAL = (REWARD, OPTIMAL, REGRET)  # shown for every population


@dataclass(slots=True)
class Seat:
    """One agent's latest pull and running totals, as the world sees them."""

    index: int
    arm: int = -1
    reward: float = 0.0
    optimal: float = 0.0
    collided: float = 0.0
    regret: float = 0.0
    total_reward: float = 0.0
    total_optimal: float = 0.0
    total_collided: float = 0.0


def score(seat: Seat, optimal: bool, shortfall: float) -> None:
    """Add a paid pull to the seat's totals. `shortfall` comes from true means, never from rewards."""
    seat.optimal = 1.0 if optimal else 0.0
    seat.regret += shortfall
    seat.total_reward += seat.reward
    seat.total_optimal += seat.optimal


def totals(seats: Sequence[Seat], first: int, last: int) -> tuple[float, float, float, float]:
    """Reward, optimal pulls, regret and total reward, each summed over `seats[first:last]`."""
    seat = seats[first]
    reward, optimal, regret, total_reward = seat.reward, seat.optimal, seat.regret, seat.total_reward
    for i in range(first + 1, last):
        seat = seats[i]
        reward += seat.reward
        optimal += seat.optimal
        regret += seat.regret
        total_reward += seat.total_reward
    return reward, optimal, regret, total_reward


def crowding(seats: Sequence[Seat], first: int, last: int, tally: list[int]) -> tuple[float, float]:
    """How many of `seats[first:last]` are on their most pulled arm, and how many share an arm with anyone.

    `tally` is a zero for each arm, and is left so.
    """
    most, collided = 0, 0.0
    for i in range(first, last):
        seat = seats[i]
        tally[seat.arm] += 1
        collided += seat.collided
    for i in range(first, last):
        arm = seats[i].arm
        most = tally[arm] if tally[arm] > most else most
        tally[arm] = 0
    return float(most), collided


def inequality(ranked: Any) -> Any:
    """The Gini coefficient of totals in rising order: numbers, or arrays that hold one for each run.

    Dividing by the absolute totals keeps it between 0 and 1 where some are losses.
    """
    n = len(ranked)
    gaps = sum((n - 1 - 2 * i) * (ranked[n - 1 - i] - ranked[i]) for i in range(n // 2))
    return gaps / (n * (sum(map(abs, ranked)) + sys.float_info.min))
