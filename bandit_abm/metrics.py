"""What is measured. The model and the engine both measure with these functions."""

import math
import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from operator import mul, sub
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
SOCIAL = tuple(each for each in MEASURES.values() if each.of_society)
ALONE = {each.name: each.alone for each in SOCIAL if each.alone is not None}
USUAL = (REWARD, OPTIMAL, REGRET)  # shown for every population


def columns_of(group: str) -> list[str]:
    """The model's columns for a group, or for all agents if the label is empty."""
    return [f"avg_{measure.name}[{group}]" if group else f"avg_{measure.name}" for measure in USUAL]


class Standing:
    """The usual measures of a group whose members may change."""

    def __init__(self, label: str) -> None:
        self.columns = columns_of(label)
        self.seats: list[Any] = []
        self.regret = 0.0
        self.carried = 0.0  # the regret that the members' own totals do not show, because others incurred it

    def add_step(self, seats: list[Any]) -> tuple[float, float, float]:
        n, changed, self.seats = len(seats), seats != self.seats, seats
        if n == 0:
            return math.nan, math.nan, math.nan
        reward = optimal = regret = 0.0
        for seat in seats:
            reward += seat.reward
            optimal += seat.optimal
            regret += seat.regret
        if changed:
            self.carried = self.regret - sum(seat.regret - seat.gap for seat in seats) / n
        self.regret = regret / n + self.carried
        return reward / n, optimal / n, self.regret


class Scoreboard:
    """The latest step's measures, of all agents and of each group."""

    def __init__(self) -> None:
        self.everyone = Standing("")
        self.groups: dict[str, Standing] = {}
        self.row: dict[str, float] = {}

    def add_group(self, label: str) -> list[str]:
        self.groups[label] = Standing(label)
        return self.groups[label].columns

    def add_step(self, t: int, seats: list[Any]) -> None:
        everyone, row = self.everyone, social_measures(seats)
        a, b, c = everyone.columns
        usual = row[a], row[b], row[c] = everyone.add_step(seats)
        for standing, own in zip(self.groups.values(), self.by_group(seats), strict=False):
            a, b, c = standing.columns
            if own is seats:  # the only group so far
                standing.seats, standing.regret, standing.carried = seats, everyone.regret, everyone.carried
            row[a], row[b], row[c] = usual if own is seats else standing.add_step(own)
        self.row, row["step"] = row, t

    def by_group(self, seats: list[Any]) -> Iterable[list[Any]]:
        if len(self.groups) == 1:
            return [seats]
        members: dict[str, list[Any]] = {label: [] for label in self.groups}
        for seat in seats:
            members[seat.group].append(seat)
        return members.values()

    def measures_of(self, standing: Standing) -> dict[str, float]:
        usual = {measure.name: self.row[column] for measure, column in zip(USUAL, standing.columns, strict=True)}
        if len(standing.seats) == len(self.everyone.seats):
            return usual | {measure.name: self.row[measure.name] for measure in SOCIAL}
        return usual | social_measures(standing.seats)


def social_measures(seats: list[Any]) -> dict[str, float]:
    if (n := len(seats)) < 2:
        return (
            ALONE | {ALL_FOUND_BEST.name: seats[0].optimal == 1, COLLISION_RATE.name: seats[0].collided}
            if seats
            else {}
        )
    return {
        ALL_FOUND_BEST.name: all(seat.optimal for seat in seats),
        CONSENSUS.name: max(Counter([seat.arm for seat in seats]).values()) / n,
        COLLISION_RATE.name: sum([seat.collided for seat in seats]) / n,
        INEQUALITY.name: inequality(sorted([seat.total_reward for seat in seats])),
    }


def inequality(ranked: Any) -> Any:
    """The Gini coefficient of totals in rising order: numbers, or arrays that hold one for each run.

    Dividing by the absolute totals keeps it between 0 and 1 where some are losses.
    """
    n = len(ranked)
    gaps = sum(map(mul, range(n - 1, 0, -2), map(sub, ranked[::-1], ranked)))
    return gaps / (n * (sum(map(abs, ranked)) + sys.float_info.min))
