"""Reads the measures and adds them up, a vector of them at a time. It is the twin of the model's `Scoreboard`."""

import math
from typing import Any

from bandit_abm.engine.compiled.kernels.state import (
    IS_CONSENSUS,
    IS_MEAN,
    IS_SHARE,
    LAST,
    ORIGIN,
    PER_PULL,
    RUNS,
    RUNS_ON,
    SQUARES,
    SUM,
    TOTAL,
    WEIGHT,
)
from bandit_abm.engine.compiled.kernels.step import each
from bandit_abm.engine.compiled.layout import Layout
from bandit_abm.engine.compiler.codegen.keeping import first_free, may_rebind, tidy
from bandit_abm.engine.compiler.forms.vectors import filled, load, store, unless_nan, with_item
from bandit_abm.measures.builtin import CONSENSUS, MEASURES

HOLDERS = {"agent": lambda seat: seat.agent, "arms": lambda world: world.arms, "drift": lambda world: world.drift}

# Each of these makes a phase for an accumulator, from the names of its measures. An empty name is one that a class
# lacks. In place of a count, such a phase is told its group: 1 for all the agents, and then 2, 3 and so on.


def add_alone(layout: Layout, names: tuple[str, ...]) -> Any:
    read = seats_reader(layout.part("stage").part("roster"), names)
    return adding(lambda page, group, lane: (read(page.stage.roster[lane]), 1.0), names, False, names[0] in MEASURES)


def add_world(layout: Layout, names: tuple[str, ...], holders: tuple[str, ...]) -> Any:
    read = world_reader(layout, names, holders)
    return adding(lambda page, group, lane: (read(page.stage.worlds[page.stage.first_run + lane]), 1.0), names, False)


def add_group(layout: Layout, names: tuple[str, ...], evolves: bool) -> Any:
    read, has_gaps = seats_reader(layout.part("stage").part("roster"), names), may_be_nan(names)

    def values_of(page: Any, group: int, lane: int) -> Any:
        seats, sums, counts = page.stage.members(max(group - 1, 0), lane), filled(0.0), filled(0.0)
        for seat in seats:
            values = read(seat)
            sums = unless_nan(values, sums + values, sums) if has_gaps else sums + values
            counts = unless_nan(values, counts + filled(1.0), counts) if has_gaps else counts
        counts = counts if has_gaps else filled(1.0 * len(seats))
        if group > 0:
            add_to(page.everyone[lane], TOTAL, sums)
            add_to(page.everyone[lane], WEIGHT, counts)
        share = len(seats) / len(page.stage.worlds[0].seats) if evolves else 1.0
        return of_group(page, group, lane, sums / counts, share), share

    return adding(values_of, names, evolves)


def add_everyone(layout: Layout, names: tuple[str, ...]) -> Any:
    """After each of several groups."""

    def values_of(page: Any, group: int, lane: int) -> Any:
        sums = page.everyone[lane]
        means = load(sums, TOTAL) / load(sums, WEIGHT)
        store(sums, TOTAL, filled(0.0))
        store(sums, WEIGHT, filled(0.0))
        return of_group(page, 0, lane, means, 1.0), 1.0

    return adding(values_of, names, False)


def add_agents(layout: Layout, names: tuple[str, ...]) -> Any:
    read = seats_reader(layout.part("stage").part("roster"), names)

    def add(pages: Any, number: int) -> None:
        page, free = pages[0], first_free()
        stage = page.stage
        for lane in range(stage.lanes):
            for seat in stage.members(max(number - 2, 0), lane):
                values, series = read(seat), page.by_agent[stage.first_run + lane, seat.place]
                if stage.t == seat.joined + 1:
                    series[:] = 0.0
                add_to_series(series, values, filled(1.0))
                store(series, LAST, unless_nan(load(page.flags, RUNS_ON), load(series, TOTAL), values))
                tidy(free, may_rebind())

    return add


def read_last(layout: Layout, names: tuple[str, ...]) -> Any:
    """For seats, and measures that are read only after the last step."""
    read = seats_reader(layout, names)
    return each(lambda seat: store(seat.readings, 0, read(seat)))


def seats_reader(seat: Layout, names: tuple[str, ...]) -> Any:
    ours = {name: each.read for name, each in MEASURES.items()} | {CONSENSUS.name: lambda seat: 1.0}  # if it is alone
    return as_vector([name and (ours.get(name) or method_of(seat, "agent", name)) for name in names])


def world_reader(layout: Layout, names: tuple[str, ...], holders: tuple[str, ...]) -> Any:
    world = layout.part("stage").part("worlds")
    return as_vector([method_of(world, holder, name) for holder, name in zip(holders, names, strict=True)])


def may_be_nan(names: tuple[str, ...]) -> bool:
    return not MEASURES.keys() >= set(names)


def method_of(layout: Layout, holder: str, name: str) -> Any:
    method = getattr(layout.part(holder).cls, name)
    get = HOLDERS[holder]

    def read(record: Any) -> float:
        value = float(method(get(record)))
        if abs(value) == math.inf:
            raise ValueError("a measure is infinite")
        return value

    return read


def as_vector(readers: list[Any]) -> Any:
    if not readers:
        return lambda record: filled(math.nan)
    before, place, read = as_vector(readers[:-1]), len(readers) - 1, readers[-1]
    return (lambda record: with_item(before(record), place, read(record))) if read else before


def adding(values_of: Any, names: tuple[str, ...], evolves: bool, counts_pulls: bool = False) -> Any:
    """A phase that adds a group's values to its series in each run, and to the sums over the runs.

    For a lone agent it also `counts_pulls`, which saves a phase.
    """
    has_gaps = evolves or may_be_nan(names)

    def add(pages: Any, number: int) -> None:
        page, group, free = pages[0], number - 1, first_free()
        stage, runs_on, per_step = page.stage, load(page.flags, RUNS_ON), scale_of(page.flags, filled(page.stage.t))
        by_run, is_last = page.by_group[group, stage.first_run :], stage.t == stage.last_step
        moments = page.moments[stage.row, group]
        origin, runs = load(moments, ORIGIN), load(moments, RUNS)
        total, squares = load(moments, SUM), load(moments, SQUARES)
        row = page.counter.pull_rows[stage.row] if stage.is_kept else len(page.counter.pulls) - 1
        pulls = page.counter.pulls[row, 0]
        for lane in range(stage.lanes):
            if counts_pulls:
                pulls[stage.roster[lane].arm] += 1
            (values, share), series = values_of(page, group, lane), by_run[lane]
            if has_gaps:
                add_to_series(series, values, unless_nan(load(page.flags, PER_PULL), filled(share), filled(1.0)))
                scale = scale_of(page.flags, load(series, WEIGHT)) if evolves else per_step
                values = unless_nan(values + runs_on, load(series, TOTAL) * scale, values)
                origin, runs = unless_nan(origin, origin, values), unless_nan(values, runs + filled(1.0), runs)
                gap = unless_nan(values, values - origin, filled(0.0))
            else:
                add_to(series, TOTAL, values)
                values = unless_nan(runs_on, load(series, TOTAL) * per_step, values)
                if stage.first_run + lane == 0:
                    origin = values
                gap = values - origin
            total, squares = total + gap, squares + gap * gap
            if is_last:
                store(series, LAST, values)
                add_to(series, WEIGHT, filled(0.0 if has_gaps else 1.0 + stage.last_step - stage.first_step))
            tidy(free, may_rebind())
        if stage.is_kept:
            store(moments, ORIGIN, origin)
            store(moments, RUNS, runs if has_gaps else runs + filled(stage.lanes))
            store(moments, SUM, total)
            store(moments, SQUARES, squares)

    return add


def of_group(page: Any, group: int, lane: int, means: Any, share: float) -> Any:
    values = unless_nan(load(page.flags, IS_CONSENSUS), filled(page.counter.consensus[lane, group]), means)
    return unless_nan(load(page.flags, IS_SHARE), filled(share), values)


def add_to(array: Any, at: int, values: Any) -> None:
    store(array, at, load(array, at) + values)


def add_to_series(series: Any, values: Any, weights: Any) -> None:
    add_to(series, TOTAL, unless_nan(values, values * weights, filled(0.0)))
    add_to(series, WEIGHT, unless_nan(values, weights, filled(0.0)))


def scale_of(flags: Any, weights: Any) -> Any:
    """What a total is multiplied by, in the curve of a measure that runs on."""
    return unless_nan(load(flags, IS_MEAN), filled(1.0) / weights, filled(1.0))


def count_pulls(layout: Layout, evolves: bool) -> Any:
    """A phase that adds up each group's pulls of each arm, as shares if its size may change, and notes the most."""
    worth = (lambda size: 1 / max(size, 1)) if evolves else lambda size: 1

    def count(counters: Any, _: int) -> None:
        counter = counters[0]
        stage, tally = counter.stage, counter.tally
        for group in range(counter.pulls.shape[1] if stage.is_kept else 0):
            pulls = counter.pulls[counter.pull_rows[stage.row], group]
            for lane in range(stage.lanes):
                seats = stage.members(group - 1, lane) if group else stage.worlds[stage.first_run + lane].seats
                most, of_one, by_arm = 0, worth(len(seats)), len(tally) <= len(seats)
                for seat in seats:
                    tally[seat.arm] += 1
                for i in range(min(len(tally), len(seats))):
                    arm = i if by_arm else seats[i].arm
                    pulls[arm] += tally[arm] * of_one
                    most, tally[arm] = max(most, tally[arm]), 0
                counter.consensus[lane, group] = most / len(seats) if len(seats) else math.nan

    return count
