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
        self,
        measures: list[Measure],
        holders: dict[str, Any],
        groups: Iterable[str],
        evolves: bool,
        is_society: bool,
        of_traits: list[tuple[Measure, dict[str, str]]],
    ) -> None:
        self.measures: dict[str, Measure] = {}
        self.holders = holders  # of the world's measures
        self.evolves, self.is_society = evolves, is_society
        self.members: dict[str, list[Any]] = {ALL: []}  # each group's seats
        self.of_traits = of_traits  # each with its column for each group
        self.sums: dict[str, float] = {}  # of the columns that run on
        self.row: dict[str, float] = {}
        self.listeners: list[Callable[[int], None]] = []  # told of each step, while its values can be read
        self.add(measures, groups)

    def add(self, measures: Iterable[Measure], groups: Iterable[str]) -> None:
        """Take in measures and groups, which may come with a newcomer."""
        self.measures = by_name([*self.measures.values(), *measures])
        self.members |= {label: [] for label in groups if label not in self.members}
        self.tracked = []
        for each in self.measures.values():
            if columns := {label: column for label in self.members if (column := self.column_for(each, label))}:
                self.tracked.append((each, columns))
        self.tracked += self.of_traits
        self.summed = [column for each, columns in self.tracked if each.running for column in columns.values()]

    @property
    def columns(self) -> list[str]:
        """Group by group."""
        return [own[label] for label in self.members for _, own in self.tracked if label in own]

    def column_for(self, measure: Measure, group: str) -> str | None:
        if measure.of == "world" or measure.of_stopping or measure.of_society:
            return measure.name if group == ALL and self.is_society >= measure.of_society else None
        return None if measure.over_run is None or (measure, group) == (SHARE, ALL) else column_of(measure.name, group)

    def read(self, t: int, seats: list[Any]) -> None:
        """Work out the row of step `t`, in which these seats pulled."""
        labels = list(self.members)
        if len(labels) == 2:  # the one group is everyone
            self.members = {ALL: seats, labels[1]: seats}
        else:
            self.members = {label: seats if label == ALL else [] for label in labels}
            for seat in seats:
                self.members[seat.group].append(seat)
        if t == 1:
            self.check_nothing_changes()
        row: dict[str, float] = {"step": t}
        for measure, columns in self.tracked:
            last = None
            for label, column in columns.items():
                if self.members[label] is not last:
                    last, value = self.members[label], self.value(measure, label)
                row[column] = value
        self.row = row
        for column in self.summed:
            if row[column] == row[column]:
                row[column] = self.sums[column] = self.sums.get(column, 0.0) + row[column]
        if self.evolves:  # a sum has no meaning for a group whose members come and go
            row |= {column: math.nan for column in self.summed if column.endswith("]")}
        for listener in self.listeners:
            listener(t)

    def value(self, measure: Measure, group: str) -> float:
        """In this step alone."""
        seats = self.members[group]
        if measure.read and seats and not measure.combine and (total := sum(map(measure.read, seats))) == total:
            return total / len(seats)
        if measure.of == "world":
            return checked(measure.name, self.holders[measure.name]) if group == ALL else math.nan
        if measure.name == SHARE.name:
            return len(seats) / max(len(self.members[ALL]), 1)
        values = [value for value in map(reader_of(measure), seats) if value == value]
        return (measure.combine(values) if measure.combine else sum(values) / len(values)) if values else math.nan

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
