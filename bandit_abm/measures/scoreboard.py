"""The values of measures in the Mesa model. The engine's twin of this is `kernels/measures.py`."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from bandit_abm.errors import BadAnswerError, InputError
from bandit_abm.measures.base import Measure, rules_measures
from bandit_abm.measures.builtin import SHARE
from bandit_abm.measures.names import ALL, by_name, column_of


class Series:
    """One measure of one group or agent, over the steps of a run."""

    def __init__(self, measure: Measure) -> None:
        self.measure, self.total, self.weight, self.last = measure, 0.0, 0.0, math.nan

    def add(self, value: float, share: float = 1.0) -> float:
        """Returns what its curve shows."""
        if value == value:
            weight = share if self.measure.per_pull else 1.0
            self.total += weight * value
            self.weight += weight
            if self.measure.running:
                value = self.total / self.weight if self.measure.running == "mean" else self.total
        self.last = value
        return value


class Scoreboard:
    """The collector's columns, and their values in the latest step."""

    def __init__(
        self, measures: list[Measure], holders: dict[str, Any], groups: Iterable[str], evolves: bool, is_society: bool
    ) -> None:
        self.measures: dict[str, Measure] = {}
        self.holders = holders  # of the world's measures
        self.evolves, self.is_society = evolves, is_society
        self.members: dict[str, list[Any]] = {ALL: []}  # each group's seats
        self.columns: dict[str, tuple[Measure, str]] = {}  # each with its group
        self.sums: dict[str, float] = {}  # of the columns that run on
        self.row: dict[str, float] = {}
        self.known: dict[tuple[int, int], float] = {}  # this step's values, by measure and seats
        self.listeners: list[Callable[[int], None]] = []  # told of each step, while its values can be read
        self.add(measures, groups)

    def add(self, measures: Iterable[Measure], groups: Iterable[str]) -> None:
        """Take in measures and groups, which may come with a newcomer."""
        self.measures = by_name([*self.measures.values(), *measures])
        self.members |= {label: [] for label in groups if label not in self.members}
        for label in self.members:
            for each in self.measures.values():
                if column := self.column_for(each, label):
                    self.columns[column] = each, label

    def column_for(self, measure: Measure, group: str) -> str | None:
        if measure.of == "world" or measure.of_stopping or measure.of_society:
            return measure.name if group == ALL and self.is_society >= measure.of_society else None
        return None if measure.over_run is None or (measure, group) == (SHARE, ALL) else column_of(measure.name, group)

    def read(self, t: int, seats: list[Any]) -> None:
        """Work out the row of step `t`, in which these seats pulled."""
        labels = list(self.members)
        if len(labels) == 2:  # the one group is everyone
            self.members = dict.fromkeys(labels, seats)
        else:
            self.members = {label: seats if label == ALL else [] for label in labels}
            for seat in seats:
                self.members[seat.group].append(seat)
        if t == 1:
            self.check_nothing_changes()
        self.row, self.known = {"step": t}, {}
        for column, (measure, label) in self.columns.items():
            self.row[column] = value = self.value(measure, label)
            if measure.running and value == value:
                self.row[column] = self.sums[column] = self.sums.get(column, 0.0) + value
        for listener in self.listeners:
            listener(t)

    def value(self, measure: Measure, group: str) -> float:
        """In this step alone."""
        if group != ALL and (measure.of == "world" or (self.evolves and measure.running == "sum")):
            return math.nan  # a sum has no meaning for members who come and go
        seats = self.members[group]
        if (key := (id(measure), id(seats))) not in self.known:
            self.known[key] = (
                checked(measure.name, self.holders[measure.name])
                if measure.of == "world"
                else self.of_seats(measure, seats)
            )
        return self.known[key]

    def of_seats(self, measure: Measure, seats: list[Any]) -> float:
        if measure.name == SHARE.name:
            return len(seats) / max(len(self.members[ALL]), 1)
        values = list(map(measure.read or reader_of(measure), seats))
        if measure.combine and values:
            return measure.combine(values)
        if (total := sum(values)) != total:
            total = sum(values := [value for value in values if value == value])
        return total / len(values) if values else math.nan

    def check_nothing_changes(self) -> None:
        """A measure is read more often in some jobs than in others."""
        one_of_each = {type(seat.agent): seat for seat in self.members[ALL]}.values()
        for each in (each for each in self.measures.values() if each.is_users):
            for holder in [self.holders[each.name]] if each.of == "world" else [seat.agent for seat in one_of_each]:
                before = numbers_of(holder)
                checked(each.name, holder) if each.of == "world" else of_agent(each.name, holder)
                for name in (name for name, now in numbers_of(holder).items() if now != before.get(name)):
                    raise InputError(f"the measure {type(holder).__name__}.{each.name} changes {name}. It must not.")


def reader_of(measure: Measure) -> Callable[[Any], float]:
    """A function of a seat."""
    return measure.read or partial(of_seat, measure.name)


def of_seat(name: str, seat: Any) -> float:
    return of_agent(name, seat.agent)


def of_agent(name: str, agent: Any) -> float:
    has_it = hasattr(agent, "world_seat") and name in rules_measures(agent.__class__)
    return agent._as_itself(checked, name, agent) if has_it else math.nan


def checked(name: str, holder: Any) -> float:
    value = getattr(holder, name)()
    if not isinstance(value, Real | np.bool) or math.isinf(value):
        raise BadAnswerError(
            f"the measure {type(holder).__name__}.{name} returned {value!r:.60}. It must return one finite number,"
            " or np.nan for no value."
        )
    return float(value)


def numbers_of(holder: Any) -> dict[str, bytes]:
    return {name: np.array(v).tobytes() for name, v in vars(holder).items() if isinstance(v, Real | np.ndarray)}
