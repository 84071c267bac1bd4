"""What is measured. The model and the engine both measure with these functions."""

import math
import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from operator import mul, sub
from typing import Any, Literal

import numpy as np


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
    of_evolution: bool = False  # it is measured only where agents are born and die
    of_stopping: bool = False  # it is measured only where a rule has an `until`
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
SHARE = Measure("share", "share", "Share of the agents", "mean", of_evolution=True, **PERCENT)
FITNESS = Measure("fitness", "fitness", "Fitness per pull", "mean", of_evolution=True)
STOPPED = Measure("stopped", "stopped", "", "last", of_stopping=True, **PERCENT)
STOPPED_AT = Measure("stopped_at", "stopped at", "", "last", less_is_better=True, of_stopping=True)
SHIPPED_BEST = Measure("shipped_best", "shipped best", "", "last", of_stopping=True, **PERCENT)

MEASURES = {each.name: each for each in globals().copy().values() if isinstance(each, Measure)}
CURVES = {name: each for name, each in MEASURES.items() if each.title}
SOCIAL = tuple(each for each in MEASURES.values() if each.of_society)
STOPPING = tuple(each for each in MEASURES.values() if each.of_stopping)
ALONE = {each.name: each.alone for each in SOCIAL if each.alone is not None}
USUAL = (REWARD, OPTIMAL, REGRET)  # shown for every population


def measured(names: Iterable[str], evolves: bool, stops: bool = False) -> list[str]:
    """Those of the measures that a job has."""
    return [n for n in names if evolves >= MEASURES[n].of_evolution and stops >= MEASURES[n].of_stopping]


def column_of(name: str, group: str) -> str:
    """The model's column for the mean of a measure or a trait."""
    return ("" if name == SHARE.name else "avg_") + name + (f"[{group}]" if group else "")


def columns_of(group: str) -> list[str]:
    """The model's columns for a group, or for all agents if the label is empty."""
    return [column_of(measure.name, group) for measure in USUAL]


class Standing:
    """The usual measures of a group whose members may change."""

    def __init__(self, label: str) -> None:
        self.label, self.columns = label, columns_of(label)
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
        self.columns = self.everyone.columns
        self.stops = False  # whether any agent has had an `until`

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

    def stopping(self) -> dict[str, float]:
        """Apart from `row`, which is made as the pulls are paid, since agents stop only once they have learnt."""
        return stopping_of(self.everyone.seats) if self.stops else {}

    def by_group(self, seats: list[Any]) -> Iterable[list[Any]]:
        if len(self.groups) == 1:
            return [seats]
        members: dict[str, list[Any]] = {label: [] for label in self.groups}
        for seat in seats:
            members[seat.group].append(seat)
        return members.values()

    def measures_of(self, standing: Standing) -> dict[str, float]:
        usual = {measure.name: self.row[column] for measure, column in zip(USUAL, standing.columns, strict=True)}
        if self.stops:
            usual |= stopping_of(standing.seats)
        if len(standing.seats) == len(self.everyone.seats):
            return usual | {measure.name: self.row[measure.name] for measure in SOCIAL}
        return usual | social_measures(standing.seats)


class EvolvingScoreboard(Scoreboard):
    """With shares, fitness and the means of traits. A group has no regret, since its members come and go."""

    def __init__(self, traits: dict[str, list[str]]) -> None:
        super().__init__()
        self.traits = traits  # their names, for each of the population's groups
        self.columns = [*self.columns, column_of(FITNESS.name, "")]

    def add_group(self, label: str) -> list[str]:
        more = (FITNESS.name, SHARE.name, *self.traits.get(label, ()))
        return [*super().add_group(label), *(column_of(name, label) for name in more)]

    def add_step(self, t: int, seats: list[Any]) -> None:
        super().add_step(t, seats)
        row = self.row
        row[column_of(FITNESS.name, "")] = mean([seat.reward - seat.cost for seat in seats])
        for kind, (label, standing) in enumerate(self.groups.items()):
            row[column_of(REGRET.name, label)] = math.nan
            row[column_of(FITNESS.name, label)] = mean([seat.reward - seat.cost for seat in standing.seats])
            row[column_of(SHARE.name, label)] = len(standing.seats) / max(len(seats), 1)
            for i, name in enumerate(self.traits.get(label, ())):
                row[column_of(name, label)] = mean([seat.traits[i] for seat in standing.seats if seat.kind == kind])

    def measures_of(self, standing: Standing) -> dict[str, float]:
        share, fitness = len(standing.seats) / len(self.everyone.seats), column_of(FITNESS.name, standing.label)
        return super().measures_of(standing) | {SHARE.name: share, FITNESS.name: self.row[fitness]}


def mean(values: list[float]) -> float:
    return float(sum(values) / len(values)) if values else math.nan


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


def stopping_of(seats: list[Any]) -> dict[str, float]:
    stopped_at, shipped_best = np.array([(seat.stopped_at, seat.shipped_best) for seat in seats]).reshape(-1, 2).T
    return {name: float(value) for name, value in stopping(stopped_at, shipped_best, stopped_at >= 0).items()}


@np.errstate(invalid="ignore")
def stopping(stopped_at: np.ndarray, shipped_best: np.ndarray, members: np.ndarray) -> dict[str, np.ndarray]:
    """Of a group's `members`, along the last axis. A `stopped_at` of 0 means that the agent has not stopped."""
    stopped = ((stopped_at > 0) & members).sum(-1)
    return {
        STOPPED.name: stopped / members.sum(-1),
        STOPPED_AT.name: (stopped_at * members).sum(-1) / stopped,
        SHIPPED_BEST.name: (shipped_best * members).sum(-1) / stopped,
    }


def inequality(ranked: Any) -> Any:
    """The Gini coefficient of totals in rising order: numbers, or arrays that hold one for each run.

    Dividing by the absolute totals keeps it between 0 and 1 where some are losses.
    """
    n = len(ranked)
    gaps = sum(map(mul, range(n - 1, 0, -2), map(sub, ranked[::-1], ranked)))
    return gaps / (n * (sum(map(abs, ranked)) + sys.float_info.min))
