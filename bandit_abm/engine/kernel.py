"""The compiled twin of `TestbedModel.step`.

Each agent class, and each pair of arms and drift, compiles to a unit: one function that takes a phase
and a stretch of records. The kernel calls units by address, so it compiles once, and a new mix of
classes compiles nothing. It steps several runs side by side, which spreads the cost of those calls and
gives the processor independent work.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from bandit_abm.engine.layout import SEAT_TYPE, layout_of
from bandit_abm.engine.memory import HEADER
from bandit_abm.engine.records import at
from bandit_abm.engine.tallies import record
from bandit_abm.world.world import World

LANES = 16
START, CHOOSE, PAY, LEARN, MOVE = range(5)
UNIT = types.none(*[types.int64] * 5)

WORLD = layout_of(World).ref
WORDS = types.CPointer(types.int64)
RECORD = 8 * HEADER
AGENT = ARMS = DRIFT = None  # each compiled unit gets its own


def agent_unit(phase: int, first: int, stride: int, count: int, t: int) -> None:
    if phase == CHOOSE:
        for i in range(count):
            world, agent, seat = unpack(AGENT, first + i * stride)
            world.ask(agent, at(SEAT_TYPE, seat), t)
    elif phase == LEARN:
        for i in range(count):
            world, agent, seat = unpack(AGENT, first + i * stride)
            world.inform(agent, at(SEAT_TYPE, seat))
    else:
        for i in range(count):
            world, agent, _ = unpack(AGENT, first + i * stride)
            world.start(agent)


def arms_unit(phase: int, first: int, stride: int, count: int, t: int) -> None:
    if phase == PAY:
        for i in range(count):
            world, arms, _ = unpack(ARMS, first + i * stride)
            world.pay(arms, t)
        return
    for i in range(count):
        world, arms, drift = unpack(ARMS, first + i * stride)
        if phase == MOVE:
            world.move(arms, at(DRIFT, drift), t)
        else:
            world.draw(arms)


def unpack(ref: Any, row: int) -> tuple[Any, Any, int]:
    header = at(WORDS, row)
    return at(WORLD, header[0]), at(ref, row + RECORD), header[1]


def play(
    units: np.ndarray,
    worlds: np.ndarray,
    drifts: bool,
    settles: bool,
    first_step: int,
    last_step: int,
    first_row: int,
    kept_steps: np.ndarray,
    pull_rows: np.ndarray,
    seats: Any,
    spans: np.ndarray,
    moments: np.ndarray,
    pulls: np.ndarray,
    consensus: np.ndarray,
    scratch: Any,
) -> None:
    """Take every run of a block through some steps. `units` has the arms first, then each group."""
    arms, agents = units[:1], units[1:]
    for first in range(0, len(worlds), LANES):
        last = min(first + LANES, len(worlds))
        row = first_row
        if first_step == 1:
            do(units, START, first, last, 0)
        for t in range(first_step, last_step + 1):
            do(agents, CHOOSE, first, last, t)
            do(arms, PAY, first, last, t)
            for run in range(first, last if settles else first):
                at(WORLD, worlds[run]).settle(t)
            do(agents, LEARN, first, last, t)
            if t == kept_steps[row]:
                pull_row = pull_rows[row]
                record(
                    seats[first:last], spans, moments[:, row], pulls[max(pull_row, 0)], consensus[first:last], scratch,
                    first == 0, pull_row >= 0,
                )  # fmt: skip
                row += 1
            if drifts:
                do(arms, MOVE, first, last, t)


def do(units: np.ndarray, phase: int, first: int, last: int, t: int) -> None:
    """One phase, for the runs from `first` to `last`."""
    for i in range(len(units)):
        function, rows, stride, per_run = units[i, 0], units[i, 1], units[i, 2], units[i, 3]
        call(function, phase, rows + first * per_run * stride, stride, (last - first) * per_run, t)


@intrinsic
def call(typing: Any, function: Any, phase: Any, first: Any, stride: Any, count: Any, t: Any) -> Any:
    """Call the unit at an address, and pass on whatever it raises."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        convention = context.call_conv
        unit = builder.inttoptr(arguments[0], convention.get_function_type(types.none, UNIT.args).as_pointer())
        status, _ = convention.call_function(builder, unit, types.none, UNIT.args, arguments[1:])
        with builder.if_then(status.is_error, likely=False):
            convention.return_status_propagate(builder, status)
        return context.get_dummy_value()

    return types.none(types.int64, *UNIT.args), emit
