"""Reads a compiled run's state, to hold it against a Mesa model's or to hand it over to one."""

import ctypes
from collections.abc import Iterator
from typing import Any

import numpy as np

from bandit_abm.engine.compiled.block import Block
from bandit_abm.engine.compiled.kernels.state import Breeder
from bandit_abm.engine.compiled.layout import DATA, LINKS, SHAPE, Layout, Slot
from bandit_abm.engine.compiled.readout import columns_of
from bandit_abm.engine.verify.agreement import require_same
from bandit_abm.measures.names import ALL, column_of
from bandit_abm.world.delivery import Delivery
from bandit_abm.world.evolution.turnover import Lineage
from bandit_abm.world.neighbors import Neighbors, NoNeighbors
from bandit_abm.world.payment.alone import Payment
from bandit_abm.world.seat import Pull, Seat

NOT_COMPARED = (Payment, Delivery, Neighbors, NoNeighbors, Lineage)  # of these, each way keeps up only what it needs


def copy(block: Block, model: Any) -> None:
    if block.job.config.evolution:
        copy_births(block, model)
    for owner, name, value in fields(block, model):
        if isinstance(value, dict):
            getattr(owner, name).bit_generator.state = value
        else:
            setattr(owner, name, value)
    for i, seat in enumerate(seats_of(model) if block.program.shows else ()):
        signal = block.seats["neighbors.own_signal"][0, i, 0]
        seat.neighbors.shown_signal, seat.neighbors.in_sight = signal.copy(), None


def copy_births(block: Block, model: Any) -> None:
    """Give each of the model's seats a new agent, of the group that the compiled one has now."""
    for i, seat in enumerate(seats_of(model)):
        seat.lineage.heir_kind = int(block.seats["group_number"][0, i])
        seat.lineage.heir_traits = block.seats["lineage.traits"][0, i]
        agent = model.lineages.replace(seat)
        agent.unique_id = int(block.seats["agent_id"][0, i])
        agent._begin()
    model.agent_id_counter = int(block.of(Breeder)[0].pointed["last_ids"][0]) + 1


def seats_of(model: Any) -> list[Seat]:
    return sorted((agent.world_seat for agent in model.agents), key=lambda seat: seat.place)


def compare(block: Block, model: Any) -> None:
    when = f"by step {model.world.t:,} of run {model.run}"
    require_same("births", [seat.agent.unique_id for seat in seats_of(model)], block.seats["agent_id"][0], when)
    for owner, name, value in fields(block, model):
        if not isinstance(owner, NOT_COMPARED) and type(owner) is not Pull:
            require_same(name, getattr(owner, name), value, when)
    for each, (_, _, last) in columns_of(block, "by_group"):
        if each.is_users:
            column = each.name if each.of == "world" else column_of(each.name, ALL)
            require_same(each.name, model.measures[column], last[0, 0], when)


def fields(block: Block, model: Any) -> Iterator[tuple[Any, str, Any]]:
    """Each object of the model, with each field's name and its compiled value in the block's first run."""
    program, seats = block.program, block.seats
    yield from fields_at(block.worlds.addresses[0], program.world.layout, model.world)
    if block.job.config.evolution:
        yield from fields_at(block.turnovers.addresses[0], program.turnover.layout, model.lineages.turnover)
    for i, seat in enumerate(seats_of(model)):
        yield from fields_at(seats.addresses[0, i], program.seat.layout, seat)
        yield from fields_at(seats["agent"][0, i], program.agents[seats["group_number"][0, i]].layout, seat.agent)


def fields_at(address: int, layout: Layout, owner: Any) -> Iterator[tuple[Any, str, Any]]:
    record = array_at(address, np.int64, (layout.words,))
    for name, slot in layout.slots.items():
        words = record[slot.offset : slot.offset + slot.words]
        if (name in LINKS and not slot.dtype) or slot.kind in ("shared", "none") or not hasattr(owner, name):
            continue
        if slot.layout:
            yield from fields_at(words[0], slot.layout, getattr(owner, name))
        else:
            yield owner, name, value_of(slot, words)


def value_of(slot: Slot, words: np.ndarray) -> Any:
    if slot.kind == "generator":
        spare = {"has_uint32": int(words[4] != 0), "uinteger": int(words[4]) & 0xFFFFFFFF}
        return {"bit_generator": "SFC64", "state": {"state": words[:4].view(np.uint64)}} | spare
    if slot.ndim:
        return array_at(words[DATA], slot.dtype, tuple(words[SHAPE:])) if words[DATA] else None
    number = words[:1].view(slot.dtype)[0].item()
    return None if slot.kind == "optional" and not words[1:].view(bool)[0] else number


def array_at(address: int, dtype: Any, shape: tuple[int, ...]) -> np.ndarray:
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    return np.frombuffer(ctypes.string_at(int(address), size), dtype).reshape(shape).copy()
