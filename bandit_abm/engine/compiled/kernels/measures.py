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
from bandit_abm.engine.compiler.forms.vectors import (
    divided,
    filled,
    load,
    minus,
    plus,
    store,
    times,
    unless_nan,
    with_item,
)
from bandit_abm.measures.builtin import CONSENSUS, MEASURES


def read_seats(layout: Layout, offset: int, names: tuple[str, ...]) -> Any:
    """A phase that puts these measures among each seat's readings. An empty name is one that its class lacks."""
    ours = {name: each.read for name, each in MEASURES.items()} | {CONSENSUS.name: lambda seat: 1.0}  # if it is alone
    read = as_vector([name and (ours.get(name) or method_of(layout, "agent", name)) for name in names])
    return each(lambda seat: store(seat.readings, offset, read(seat)))


def read_worlds(layout: Layout, offset: int, methods: tuple[tuple[str, str], ...]) -> Any:
    """The same for measures of the arms and the drift, which go on each run's first seat."""
    read = as_vector([method_of(layout, holder, name) for holder, name in methods])
    return each(lambda world: store(world.seats[0].readings, offset, read(world)))


def method_of(layout: Layout, holder: str, name: str) -> Any:
    method = getattr(layout.part(holder).cls, name)
    get = {"agent": lambda seat: seat.agent, "arms": lambda world: world.arms, "drift": lambda world: world.drift}[
        holder
    ]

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


def add_alone(accumulators: Any, count: int) -> None:
    """For one value in each run: a lone agent's, or the world's."""
    page = accumulators[0]
    stage, offset, flags = page.stage, page.offset, page.flags
    moments = load_moments(page.moments[stage.row, 0])
    for run in range(stage.first_run, stage.first_run + stage.lanes):
        values, series = load(stage.worlds[run].seats[0].readings, offset), page.by_group[run, 0]
        add_to_series(series, values, filled(1.0))
        if stage.is_kept:
            moments = with_run(moments, shown(series, values, flags))
    store_moments(page.moments[stage.row, 0], moments)


def add_groups(accumulators: Any, count: int) -> None:
    page = accumulators[0]
    stage = page.stage
    for lane in range(stage.lanes):
        num_agents, sums, counts = len(stage.worlds[stage.first_run + lane].seats), filled(0.0), filled(0.0)
        for group in range(stage.num_groups):
            seats = stage.members(group, lane)
            own_sums, own_counts = add_up(seats, page.offset)
            sums, counts = plus(sums, own_sums), plus(counts, own_counts)
            if stage.num_groups > 1:
                add_group(page, lane, group + 1, divided(own_sums, own_counts), len(seats) / num_agents)
        add_group(page, lane, 0, divided(sums, counts), 1.0)


def add_up(seats: Any, offset: int) -> Any:
    sums = counts = filled(0.0)
    for seat in seats:
        values = load(seat.readings, offset)
        sums, counts = (
            unless_nan(values, plus(sums, values), sums),
            unless_nan(values, plus(counts, filled(1.0)), counts),
        )
    return sums, counts


def add_group(page: Any, lane: int, group: int, means: Any, share: float) -> None:
    stage, flags = page.stage, page.flags
    values = unless_nan(load(flags, IS_CONSENSUS), filled(page.consensus[lane, group]), means)
    values = unless_nan(load(flags, IS_SHARE), filled(share), values)
    series = page.by_group[stage.first_run + lane, group]
    add_to_series(series, values, unless_nan(load(flags, PER_PULL), filled(share), filled(1.0)))
    if stage.is_kept:
        moments = page.moments[stage.row, group]
        store_moments(moments, with_run(load_moments(moments), shown(series, values, flags)))


def add_agents(accumulators: Any, count: int) -> None:
    page = accumulators[0]
    stage = page.stage
    for run in range(stage.first_run, stage.first_run + stage.lanes):
        for seat in stage.worlds[run].seats:
            values, series = load(seat.readings, page.offset), page.by_agent[run, seat.place]
            if stage.t == seat.joined + 1:
                series[:] = 0.0
            add_to_series(series, values, filled(1.0))
            if stage.t == stage.final_step:
                shown(series, values, page.flags)


def add_to_series(series: Any, values: Any, weights: Any) -> None:
    total, weight = load(series, TOTAL), load(series, WEIGHT)
    store(series, TOTAL, unless_nan(values, plus(total, times(values, weights)), total))
    store(series, WEIGHT, unless_nan(values, plus(weight, weights), weight))


def shown(series: Any, values: Any, flags: Any) -> Any:
    """What the curves show of the values that have just been added."""
    so_far = unless_nan(load(flags, IS_MEAN), divided(load(series, TOTAL), load(series, WEIGHT)), load(series, TOTAL))
    values = unless_nan(values, unless_nan(load(flags, RUNS_ON), so_far, values), values)
    store(series, LAST, values)
    return values


def load_moments(moments: Any) -> Any:
    return load(moments, ORIGIN), load(moments, RUNS), load(moments, SUM), load(moments, SQUARES)


def store_moments(moments: Any, vectors: Any) -> None:
    store(moments, ORIGIN, vectors[0])
    store(moments, RUNS, vectors[1])
    store(moments, SUM, vectors[2])
    store(moments, SQUARES, vectors[3])


def with_run(moments: Any, values: Any) -> Any:
    origin, runs, total, squares = moments
    origin = unless_nan(origin, origin, values)
    gap = unless_nan(values, minus(values, origin), filled(0.0))
    return origin, unless_nan(values, plus(runs, filled(1.0)), runs), plus(total, gap), plus(squares, times(gap, gap))


def count_lone_pulls(counters: Any, count: int) -> None:
    counter = counters[0]
    stage = counter.stage
    shares = counter.shares[counter.pull_rows[stage.row], 0]
    for lane in range(stage.lanes if stage.is_kept else 0):
        shares[stage.roster[lane].arm] += 1.0


def count_pulls(counters: Any, count: int) -> None:
    counter = counters[0]
    stage = counter.stage
    for lane in range(stage.lanes if stage.is_kept else 0):
        for group in range(stage.num_groups):
            seats, tally = stage.members(group, lane), counter.group_tally if stage.num_groups > 1 else counter.tally
            for seat in seats:
                tally[seat.arm] += 1
            if stage.num_groups > 1:
                add_shares(counter, lane, group + 1, seats, tally)
        add_shares(counter, lane, 0, stage.worlds[stage.first_run + lane].seats, counter.tally)


def add_shares(counter: Any, lane: int, group: int, seats: Any, tally: Any) -> None:
    """It empties the tally. A group's moves to that of all."""
    shares, everyone = counter.shares[counter.pull_rows[counter.stage.row], group], counter.tally
    most, of_one, by_arm = 0, 1 / max(len(seats), 1), len(tally) <= len(seats)
    for i in range(min(len(tally), len(seats))):
        arm = i if by_arm else seats[i].arm
        pulls, tally[arm] = tally[arm], 0
        shares[arm] += pulls * of_one
        most = max(most, pulls)
        if group > 0:
            everyone[arm] += pulls
    counter.consensus[lane, group] = most / len(seats) if len(seats) else math.nan
