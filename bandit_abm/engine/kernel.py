"""The compiled twin of `TestbedModel.step`.

Each agent class, and each pair of arms and drift, compiles to a unit: a few functions, each of which takes some
seats or worlds through one phase. `play` calls units by address, so it compiles once, and a new mix of classes compiles
nothing. It steps several runs side by side, which spreads the cost of those calls and gives the processor
independent work.
"""

from typing import Any

from bandit_abm.engine.compiler.forms.vectors import load, minus, plus, store, times, with_item
from bandit_abm.engine.compiler.keeping import (
    address_of,
    arms_of,
    assume,
    call_unit,
    first_free,
    may_rebind,
    seat_numbers,
    tidy,
)
from bandit_abm.engine.scratch import WIDTH
from bandit_abm.engine.stage import CHOOSE, DRAW, FIND_BEST, LANES, LEARN, MOVE, PAY, START
from bandit_abm.engine.tallies import AGREEING, ORIGIN, SQUARES, SUM
from bandit_abm.spec.limits import ARMS


def each(work: Any) -> Any:
    """A function that does the work for each record of a list, and tidies up after each."""

    def for_each(records: Any, count: int, *more: Any) -> None:
        free = first_free()
        for i in range(count):
            work(records[i], *more)
            tidy(free, may_rebind())

    return for_each


@each
def start(seat: Any) -> None:
    seat.world.start(seat.agent, seat)


def choose(seats: Any, count: int) -> None:
    # LLVM makes a copy for each case, and in the first two it knows how many vectors the arms fill.
    arms = arms_of(seats[0].agent)
    if arms <= WIDTH:
        choose_among(seats, count, arms, 1, WIDTH)
    elif arms <= 2 * WIDTH:
        choose_among(seats, count, arms, WIDTH + 1, 2 * WIDTH)
    else:
        choose_among(seats, count, arms, 2 * WIDTH + 1, ARMS)


@each
def choose_among(seat: Any, arms: int, fewest: int, most: int) -> None:
    agent = seat.agent
    assume(arms_of(agent) == arms)
    assume(arms >= fewest)
    assume(arms <= most)
    seat.world.ask(agent, seat)


def learn(seats: Any, count: int) -> None:
    if seats[0].learns_alone:
        learn_alone(seats, count)
    else:
        learn_in_any_world(seats, count)


@each
def learn_alone(seat: Any) -> None:
    assume(seat.num_seen == 0)
    assume(not seat.world.is_late)
    seat.world.inform(seat.agent, seat, seat.seen[:0])


@each
def learn_in_any_world(seat: Any) -> None:
    seat.world.inform(seat.agent, seat, seat.seen)


def pay(worlds: Any, count: int) -> None:
    if len(worlds[0].seats) == 1 and not worlds[0].is_colliding:
        pay_one(worlds, count)
    else:
        pay_any(worlds, count)


@each
def pay_one(world: Any) -> None:
    assume(len(world.seats) == 1)
    world.pay_pulls()


pay_any = each(lambda world: world.pay_pulls())
draw = each(lambda world: world.draw())
find_best = each(lambda world: world.find_best())
move = each(lambda world: world.move())


def play(stages: Any, count: int) -> None:
    """Take every run of a block through some steps."""
    stage = stages[0]
    for first in range(0, len(stage.worlds), LANES):
        worlds, row = stage.worlds[first : first + LANES], stage.first_row
        muster(stage, worlds)
        if stage.first_step == 1:
            call_unit(stage.world_unit[DRAW], address_of(worlds), len(worlds))
            for_agents(stage, START)
        for t in range(stage.first_step, stage.last_step + 1):
            for_agents(stage, CHOOSE)
            if stage.means_move or t == 1:
                call_unit(stage.world_unit[FIND_BEST], address_of(worlds), len(worlds))
            call_unit(stage.world_unit[PAY], address_of(worlds), len(worlds))
            if stage.settles:
                for world in worlds:
                    world.settle()
            for_agents(stage, LEARN)
            if t == stage.kept_steps[row]:
                record(stage, first, len(worlds), row)
                row += 1
            if stage.drifts:
                call_unit(stage.world_unit[MOVE], address_of(worlds), len(worlds))


def muster(stage: Any, worlds: Any) -> None:
    """List the seats by group, and within it by run. A seat's agent may be of any group."""
    starts = stage.starts
    for i in range(len(starts)):
        starts[i] = 0
    for lane in range(len(worlds)):
        for seat in worlds[lane].seats:
            starts[seat.kind * LANES + lane + 2] += 1
    for i in range(1, len(starts)):
        starts[i] += starts[i - 1]
    for lane in range(len(worlds)):
        for seat in worlds[lane].seats:
            place = seat.kind * LANES + lane + 1
            stage.roster_addresses[starts[place]] = address_of(seat)
            starts[place] += 1


def for_agents(stage: Any, phase: int) -> None:
    for group in range(len(stage.agent_units)):
        first, last = stage.starts[group * LANES], stage.starts[(group + 1) * LANES]
        call_unit(stage.agent_units[group, phase], address_of(stage.roster) + 8 * first, last - first)


def record(stage: Any, first: int, lanes: int, row: int) -> None:
    """Add one step to the sums over runs: for all agents, and then for each group if there are several."""
    roster, starts, pull_row = stage.roster, stage.starts, stage.pull_rows[row]
    for group in range(stage.moments.shape[1]):
        moments, pulls = stage.moments[row, group], stage.pulls[pull_row, group]
        sums = load(moments, ORIGIN), load(moments, SUM), load(moments, SQUARES)
        if stage.is_alone:
            sums = (seat_numbers(roster[0]) if first == 0 else sums[0]), sums[1], sums[2]
            for lane in range(lanes):
                sums = added(sums, seat_numbers(roster[lane]))
                pulls[roster[lane].arm] += 1
        for lane in range(0 if stage.is_alone else lanes):
            at = (group - 1) * LANES + lane
            seats = roster[starts[at] : starts[at + 1]] if group else stage.worlds[first + lane].seats
            numbers = add_up(seats, pulls, stage.tally)
            stage.agreeing[first + lane, group] = agreeing = most_on_one_arm(seats, stage.tally)
            numbers = with_item(numbers, AGREEING, agreeing)
            sums = added((numbers if first + lane == 0 else sums[0], sums[1], sums[2]), numbers)
        store(moments, ORIGIN, sums[0])
        store(moments, SUM, sums[1])
        store(moments, SQUARES, sums[2])


def added(sums: Any, numbers: Any) -> Any:
    origin, total, squares = sums
    gap = minus(numbers, origin)
    return origin, plus(total, gap), plus(squares, times(gap, gap))


def add_up(seats: Any, pulls: Any, tally: Any) -> Any:
    numbers = seat_numbers(seats[0])
    for i in range(1, len(seats)):
        numbers = plus(numbers, seat_numbers(seats[i]))
    for seat in seats:
        pulls[seat.arm] += 1
        tally[seat.arm] += 1
    return numbers


def most_on_one_arm(seats: Any, tally: Any) -> float:
    """It leaves `tally` empty."""
    most = 0
    for seat in seats:
        most = max(most, tally[seat.arm])
        tally[seat.arm] = 0
    return most * 1.0
