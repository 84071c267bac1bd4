"""The compiled twin of `TestbedModel.step`.

Each agent class, and each pair of arms and drift, compiles to a unit: a few functions, each of which takes some
seats or worlds through one phase. `play` calls units by address, so it compiles once, and a new mix of classes compiles
nothing. It steps several runs side by side, which spreads the cost of those calls and gives the processor
independent work.
"""

from typing import Any

from bandit_abm.engine.compiled.kernels.measures import record
from bandit_abm.engine.compiled.kernels.state import (
    AGENT_PHASES,
    CHOOSE,
    DRAW,
    FIND_BEST,
    FOUND,
    GREET,
    LANES,
    LEARN,
    MOVE,
    PAY,
    RECORD,
    START,
    TURN_OVER,
)
from bandit_abm.engine.compiled.scratch import WIDTH
from bandit_abm.engine.compiler.codegen.keeping import (
    address_of,
    arms_of,
    assume,
    call_unit,
    first_free,
    may_rebind,
    tidy,
)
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
    if not seats[0].learns_alone:
        learn_in_any_world(seats, count)
    elif seats[0].world.is_late:
        learn_alone(seats, count, True)
    else:
        learn_alone(seats, count, False)


@each
def learn_alone(seat: Any, is_late: bool) -> None:
    assume(seat.num_seen == 0)
    assume(seat.world.is_late == is_late)
    seat.world.inform(seat.agent, seat, seat.seen[:0])


@each
def learn_in_any_world(seat: Any) -> None:
    seat.world.inform(seat.agent, seat, seat.seen)


show = each(lambda seat: seat.show(seat.agent, seat.agent.signal))
show_no_signal = each(lambda seat: seat.show(seat.agent, 0.0))  # where a class has another use for the name


@each
def greet(world: Any) -> None:
    greet_each(world.seats, len(world.seats), world)


greet_each = each(lambda seat, world: world.greet(seat))


def pay(worlds: Any, count: int) -> None:
    first = worlds[0]
    if len(first.seats) == 1 and not first.is_colliding and not first.is_level:
        pay_one(worlds, count)
    else:
        pay_any(worlds, count)


@each
def pay_one(world: Any) -> None:
    assume(len(world.seats) == 1)
    assume(not world.is_colliding)
    assume(not world.is_level)
    world.pay_pulls()


pay_any = each(lambda world: world.pay_pulls())
draw = each(lambda world: world.draw())
find_best = each(lambda world: world.find_best())
move = each(lambda world: world.move())


def play(stages: Any, count: int) -> None:
    """Take every run of a block through some steps."""
    stage = stages[0]
    for first in range(0, len(stage.worlds), stage.most_lanes):
        worlds, row = stage.worlds[first : first + stage.most_lanes], stage.first_row
        muster(stage, worlds)
        stage.first_run, stage.lanes = first, len(worlds)
        if stage.first_step == 1:
            if len(stage.evolution_unit):
                call_unit(stage.evolution_unit[FOUND], stage.address, 1)
            call_unit(stage.world_unit[DRAW], address_of(worlds), len(worlds))
            for_agents(stage, stage.agent_units, START)
            if len(stage.show_units):
                for_agents(stage, stage.show_units, 0, 1)
        for t in range(stage.first_step, stage.last_step + 1):
            if stage.has_contexts:
                call_unit(stage.world_unit[GREET], address_of(worlds), len(worlds))
            for_agents(stage, stage.agent_units, CHOOSE)
            if stage.means_move or t == 1:
                call_unit(stage.world_unit[FIND_BEST], address_of(worlds), len(worlds))
            call_unit(stage.world_unit[PAY], address_of(worlds), len(worlds))
            if stage.settles:
                for world in worlds:
                    world.settle()
            elif stage.is_late or stage.has_contexts:
                if stage.is_late:
                    worlds[0].mail.turn_to(t)  # the runs of a block share it
                for world in worlds:
                    assume(len(world.seats) == 1)
                    world.send()
            for_agents(stage, stage.agent_units, LEARN)
            if len(stage.show_units):
                for_agents(stage, stage.show_units, 0, 1)
            if len(stage.tape_unit):
                stage.t = t
                call_unit(stage.tape_unit[0], stage.address, 1)
            if len(stage.evolution_unit):
                row = evolve(stage, worlds, t, row)
            elif t == stage.kept_steps[row]:
                record(stage, first, len(worlds), row)
                row += 1
            if stage.drifts:
                call_unit(stage.world_unit[MOVE], address_of(worlds), len(worlds))


def evolve(stage: Any, worlds: Any, t: int, row: int) -> int:
    """Record the step if it is kept, and replace those who die. Returns the next row."""
    stage.t, stage.row, stage.is_mustered = t, row, True
    if t == stage.kept_steps[row]:
        call_unit(stage.evolution_unit[RECORD], stage.address, 1)
        row += 1
    if t != stage.final_step:
        call_unit(stage.evolution_unit[TURN_OVER], stage.address, 1)
    if not stage.is_mustered:
        muster(stage, worlds)
    return row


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


def for_agents(stage: Any, units: Any, phase: int, phases: int = len(AGENT_PHASES)) -> None:
    for group in range(stage.num_groups):
        first, last = stage.starts[group * LANES], stage.starts[(group + 1) * LANES]
        if last > first:  # or it has died out
            call_unit(units[group * phases + phase], address_of(stage.roster) + 8 * first, last - first)
