"""The compiled twin of `TestbedModel.step`.

Each phase is a function that takes a list of records through one of the world's methods. `play` is given the phases'
addresses, so it knows of no feature, and compiles once. It steps several runs side by side, which spreads the cost of
those calls and gives the processor independent work.
"""

from typing import Any

from bandit_abm.engine.compiled.kernels.state import ADDRESS, COUNT, FIRST_GROUP, FUNCTION, LANES, TARGET, WORLDS
from bandit_abm.engine.compiled.layout import DATA, Layout, Uncompilable
from bandit_abm.engine.compiled.scratch import WIDTH
from bandit_abm.engine.compiler.codegen.keeping import (
    address_of,
    arms_of,
    assume,
    call_unit,
    first_free,
    may_rebind,
    tidy,
    words_at,
)
from bandit_abm.spec.limits import ARMS


def play(stages: Any, count: int) -> None:
    """Take every run of a block through some steps."""
    stage = stages[0]
    for first in range(0, len(stage.worlds), stage.most_lanes):
        stage.first_run, stage.lanes = first, min(stage.most_lanes, len(stage.worlds) - first)
        stage.row = stage.first_row
        muster(stage)
        if stage.first_step == 1:
            perform(stage.opening, stage.targets)
        for t in range(stage.first_step, stage.last_step + 1):
            stage.t, stage.is_kept = t, t == stage.kept_steps[stage.row]
            perform(stage.each_step, stage.targets)
            stage.row += stage.is_kept
        if stage.last_step == stage.final_step:
            perform(stage.closing, stage.targets)


def perform(phases: Any, targets: Any) -> None:
    for i in range(len(phases)):
        target = phases[i, TARGET]
        if targets[target, COUNT] > 0:  # or it is a group that has died out
            call_unit(phases[i, FUNCTION], targets[target, ADDRESS], targets[target, COUNT])


def muster(stage: Any) -> None:
    """List the worlds under way, and their seats by group. A seat's agent may be of any group."""
    worlds, starts, targets = stage.worlds[stage.first_run : stage.first_run + stage.lanes], stage.starts, stage.targets
    for i in range(len(starts)):
        starts[i] = 0
    for lane in range(len(worlds)):
        for seat in worlds[lane].seats:
            starts[seat.group_number * LANES + lane + 2] += 1
    for i in range(1, len(starts)):
        starts[i] += starts[i - 1]
    for lane in range(len(worlds)):
        for seat in worlds[lane].seats:
            place = seat.group_number * LANES + lane + 1
            stage.roster_addresses[starts[place]] = address_of(seat)
            starts[place] += 1
    targets[WORLDS, ADDRESS], targets[WORLDS, COUNT] = address_of(worlds), len(worlds)
    for group in range(stage.num_groups):
        first, last = starts[group * LANES], starts[(group + 1) * LANES]
        targets[FIRST_GROUP + group, ADDRESS] = address_of(stage.roster) + 8 * first
        targets[FIRST_GROUP + group, COUNT] = last - first


def each(work: Any) -> Any:
    """A function that does the work for each record of a list, and tidies up after each."""

    def for_each(records: Any, count: int, *more: Any) -> None:
        free = first_free()
        for i in range(count):
            work(records[i], *more)
            tidy(free, may_rebind())

    return for_each


# For worlds.

draw = each(lambda world: world.draw())
greet_each = each(lambda seat, world: world.greet(seat))
greet = each(lambda world: greet_each(world.seats, len(world.seats), world))
survey = each(lambda world: world.survey())
pay = each(lambda world: world.pay())
move = each(lambda world: world.move())


@each
def pay_one(world: Any) -> None:
    assume(len(world.seats) == 1)
    world.pay()


# For seats.

start = each(lambda seat: seat.world.start(seat.agent, seat))
send = each(lambda seat: seat.world.send(seat))
learn = each(lambda seat: seat.world.inform(seat.agent, seat))
show = each(lambda seat: seat.neighbors.show(seat.agent))


@each
def send_and_learn(seat: Any) -> None:
    """Where nobody learns from another's result."""
    seat.world.send(seat)
    seat.world.inform(seat.agent, seat)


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
    seat.world.pull(agent, seat)  # at once, since a compiled rule cannot see another's `arm`


def show_signal(layout: Layout, are_arrays: bool) -> Any:
    """A phase for one class. `are_arrays` says what the population's signals are."""
    agent = layout.part("agent")
    slot = agent.slots.get("signal")
    data_at = slot.offset + DATA if slot and slot.starts_as_none else 0  # the first word of a record is never 0

    def of_none(seat: Any) -> None:
        seat.neighbors.own_signal[:] = 0.0  # the seat's last agent may have had one

    def of_number(seat: Any) -> None:
        seat.neighbors.own_signal[0] = seat.agent.signal or 0.0

    def of_number_among_arrays(seat: Any) -> None:
        if seat.agent.signal:
            raise Uncompilable("has signals of different shapes")
        of_none(seat)

    def of_array(seat: Any) -> None:
        own = seat.neighbors.own_signal
        if words_at(address_of(seat.agent))[data_at] == 0:
            of_none(seat)
        elif seat.agent.signal.shape == own.shape[1:]:
            own[0], seat.neighbors.has_shape[0] = seat.agent.signal, 1
        else:
            raise Uncompilable("has signals of different shapes")

    if not slot and not isinstance(getattr(agent.cls, "signal", None), property):
        return each(of_none)
    return each(of_number if not are_arrays else of_number_among_arrays if slot and not slot.ndim else of_array)
