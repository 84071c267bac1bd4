"""The part of the kernel that replaces agents. A seat keeps one stretch of memory, with room for any of them."""

from typing import Any

from bandit_abm.engine.compiled.kernels.state import (
    AGENT_PHASES,
    ARRAYS,
    COUNTS_AT,
    LINK_AT,
    POINTERS,
    ROW,
    SIZE,
    START,
    TRAITS,
)
from bandit_abm.engine.compiled.layout import DATA, HOME, ROOM
from bandit_abm.engine.compiler.codegen.keeping import address_of, call_unit, move_bytes, seat_numbers, words_at
from bandit_abm.engine.compiler.forms.vectors import load, plus, store, with_item
from bandit_abm.engine.results.tallies import PULLS


def found(stages: Any, count: int) -> None:
    """The first agents are the heirs of empty seats."""
    stage = stages[0]
    for run in range(stage.first_run, stage.first_run + stage.lanes):
        for seat in stage.worlds[run].seats:
            give_birth(stage, seat)


def turn_over(stages: Any, count: int) -> None:
    stage = stages[0]
    for run in range(stage.first_run, stage.first_run + stage.lanes):
        cradle, seats = stage.cradles[run], stage.worlds[run].seats
        deaths = cradle.turnover.select(seats, stage.t, stage.dead)
        for i in stage.dead[:deaths]:
            replace(stage, cradle, seats[i])
            call_unit(stage.agent_units[seats[i].kind * len(AGENT_PHASES) + START], address_of(seats) + 8 * i, 1)


def replace(stage: Any, cradle: Any, seat: Any) -> None:
    ledger, life = cradle.ledger[seat.kind], with_item(seat_numbers(seat), PULLS, 1.0 * (stage.t - seat.joined))
    store(ledger, 0, plus(load(ledger, 0), life))
    seat.reward = seat.optimal = seat.regret = seat.total_reward = seat.collided = seat.gap = 0.0
    seat.total_optimal = seat.total_collided = 0.0
    seat.stopped_at = seat.shipped_arm = seat.shipped_best = 0
    cradle.last_id += 1
    seat.arm, seat.sender, seat.joined, seat.agent_id = -1, -1, stage.t, cradle.last_id
    if seat.heir_kind != seat.kind:
        stage.is_mustered = False
    size = 8 * len(stage.tally) * (seat.num_seen > 0)
    move_bytes(address_of(stage.kept_counts), neighbor_counts(stage, seat), size)
    save_rooms(stage, seat)
    give_birth(stage, seat)
    move_bytes(neighbor_counts(stage, seat), address_of(stage.kept_counts), size)


def neighbor_counts(stage: Any, seat: Any) -> int:
    return words_at(seat.home)[stage.moulds[seat.kind, COUNTS_AT] + DATA]


def listed(stage: Any, kind: int, what: int) -> Any:
    return stage.offsets[stage.moulds[kind, what] : stage.moulds[kind, what + 1]]


def give_birth(stage: Any, seat: Any) -> None:
    seat.kind = kind = seat.heir_kind
    seat.cost, seat.watches = stage.costs[kind], stage.watchers[kind] > 0
    words = words_at(seat.home)
    move_bytes(seat.home, stage.moulds[kind, ROW], 8 * stage.moulds[kind, SIZE])
    for at in listed(stage, kind, POINTERS):
        words[at] += seat.home
    words[stage.moulds[kind, LINK_AT]] = address_of(seat)
    places = listed(stage, kind, TRAITS)
    for i in range(len(places)):
        seat.traits[i] = seat.heir_traits[i]
        if places[i] < 0:  # a whole number
            words[-places[i]] = int(seat.traits[i])
        else:
            move_bytes(seat.home + 8 * places[i], address_of(seat.traits) + 8 * i, 8)
    reuse_rooms(stage, seat)


def save_rooms(stage: Any, seat: Any) -> None:
    """Keep the memory that the dead agent's arrays grew into, or each birth would take more."""
    words, arrays, end = words_at(seat.home), listed(stage, seat.kind, ARRAYS), seat.home + stage.home_bytes
    for i in range(len(arrays)):
        home = words[arrays[i] + HOME]
        if home != 0 and not seat.home <= home <= end:
            seat.rooms[2 * i], seat.rooms[2 * i + 1] = home, words[arrays[i] + ROOM]


def reuse_rooms(stage: Any, seat: Any) -> None:
    words, arrays = words_at(seat.home), listed(stage, seat.kind, ARRAYS)
    for i in range(len(arrays)):
        at, home, room = arrays[i], seat.rooms[2 * i], seat.rooms[2 * i + 1]
        if home != 0 and room >= words[at + ROOM]:
            if words[at + DATA] != 0:
                move_bytes(home, words[at + DATA], words[at + ROOM])
                words[at + DATA] = home
            words[at + HOME], words[at + ROOM] = home, room
