"""Replaces agents. A seat keeps one stretch of memory, with room for any of them."""

from typing import Any

from bandit_abm.engine.compiled.kernels.state import ARRAYS, COUNTS_AT, LINK_AT, POINTERS, ROW, SIZE, TRAITS
from bandit_abm.engine.compiled.kernels.step import muster
from bandit_abm.engine.compiled.layout import DATA, HOME, ROOM
from bandit_abm.engine.compiler.codegen.keeping import address_of, call_unit, move_bytes, words_at


def found(breeders: Any, count: int) -> None:
    """The first agents are the heirs of empty seats."""
    stage = breeders[0].stage
    for run in range(stage.first_run, stage.first_run + stage.lanes):
        for seat in stage.worlds[run].seats:
            give_birth(breeders[0], seat)


def add_traits(breeders: Any, count: int) -> None:
    breeder = breeders[0]
    stage, firsts = breeder.stage, breeder.first_traits
    for group in range(stage.num_groups if stage.is_kept else 0):
        for trait in range(firsts[group + 1] - firsts[group]):
            for lane in range(stage.lanes):
                total, seats = 0.0, stage.members(group, lane)
                for seat in seats:
                    total += seat.lineage.traits[trait]
                if len(seats) > 0:
                    breeder.traits[0, stage.row, firsts[group] + trait] += total / len(seats)
                    breeder.traits[1, stage.row, firsts[group] + trait] += 1.0


def turn_over(breeders: Any, count: int) -> None:
    breeder, is_mustered = breeders[0], True
    stage = breeder.stage
    for run in range(stage.first_run, stage.first_run + stage.lanes if stage.t != stage.final_step else 0):
        seats = stage.worlds[run].seats
        deaths = breeder.turnovers[run].select(seats, stage.t, breeder.dead)
        for i in breeder.dead[:deaths]:
            is_mustered = is_mustered and seats[i].lineage.heir_kind == seats[i].lineage.kind
            breeder.last_ids[run] += 1
            replace(breeder, seats[i], breeder.last_ids[run])
            call_unit(breeder.starters[seats[i].group_number], address_of(seats) + 8 * i, 1)
    if not is_mustered:
        muster(stage)


def replace(breeder: Any, seat: Any, agent_id: int) -> None:
    seat.reward = seat.collided = seat.optimal = seat.gap = seat.regret = seat.total_reward = 0.0
    seat.arm, seat.joined, seat.agent_id, seat.collided_in_view = -1, breeder.stage.t, agent_id, False
    size = 8 * len(breeder.kept_counts) * (len(seat.neighbors.seen) > 0)
    move_bytes(address_of(breeder.kept_counts), neighbor_counts(breeder, seat.lineage), size)
    save_rooms(breeder, seat.lineage)
    give_birth(breeder, seat)
    move_bytes(neighbor_counts(breeder, seat.lineage), address_of(breeder.kept_counts), size)


def neighbor_counts(breeder: Any, lineage: Any) -> int:
    return words_at(lineage.home)[breeder.templates[lineage.kind, COUNTS_AT] + DATA]


def listed(breeder: Any, kind: int, what: int) -> Any:
    return breeder.offsets[breeder.templates[kind, what] : breeder.templates[kind, what + 1]]


def give_birth(breeder: Any, seat: Any) -> None:
    lineage = seat.lineage
    seat.group_number = lineage.kind = kind = lineage.heir_kind
    lineage.cost, seat.neighbors.watches = breeder.costs[kind], breeder.watchers[kind] > 0
    words = words_at(lineage.home)
    move_bytes(lineage.home, breeder.templates[kind, ROW], 8 * breeder.templates[kind, SIZE])
    for at in listed(breeder, kind, POINTERS):
        words[at] += lineage.home
    words[breeder.templates[kind, LINK_AT]] = address_of(seat)
    places = listed(breeder, kind, TRAITS)
    for i in range(len(places)):
        lineage.traits[i] = lineage.heir_traits[i]
        if places[i] < 0:  # a whole number
            words[-places[i]] = int(lineage.traits[i])
        else:
            move_bytes(lineage.home + 8 * places[i], address_of(lineage.traits) + 8 * i, 8)
    reuse_rooms(breeder, lineage)


def save_rooms(breeder: Any, lineage: Any) -> None:
    """Keep the memory that the dead agent's arrays grew into, or each birth would take more."""
    words, arrays = words_at(lineage.home), listed(breeder, lineage.kind, ARRAYS)
    for i in range(len(arrays)):
        home = words[arrays[i] + HOME]
        if home != 0 and not lineage.home <= home <= lineage.home + breeder.home_bytes:
            lineage.rooms[2 * i], lineage.rooms[2 * i + 1] = home, words[arrays[i] + ROOM]


def reuse_rooms(breeder: Any, lineage: Any) -> None:
    words, arrays = words_at(lineage.home), listed(breeder, lineage.kind, ARRAYS)
    for i in range(len(arrays)):
        at, home, room = arrays[i], lineage.rooms[2 * i], lineage.rooms[2 * i + 1]
        if home != 0 and room >= words[at + ROOM]:
            if words[at + DATA] != 0:
                move_bytes(home, words[at + DATA], words[at + ROOM])
                words[at + DATA] = home
            words[at + HOME], words[at + ROOM] = home, room
