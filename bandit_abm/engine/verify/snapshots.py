"""Reads a compiled run's state, to hold it against a Mesa model's or to hand it over to one."""

import ctypes
from collections.abc import Iterator
from typing import Any

import numpy as np

from bandit_abm.engine.compiled.block import Runs
from bandit_abm.engine.compiled.layout import DATA, LINKS, SHAPE, Layout, Slot, Uncompilable
from bandit_abm.model import TestbedModel
from bandit_abm.world.open_world import OpenWorld
from bandit_abm.world.seat import Seat

# The engine does not always keep these up to date.
MESAS_ALONE = ((Seat, "step"), (OpenWorld, "crowd"), (OpenWorld, "most_regret"))
# And of a seat's fields for neighbours and for evolution, each keeps only what it needs.
UNSHARED = ("neighbor_", "shown_", "heir_", "has_looked", "watches", "sender", "place", "kind", "traits")


def copy(compiled: Runs, model: TestbedModel) -> None:
    copy_births(compiled, model)
    for owner, name, value in fields(compiled, model):
        if isinstance(value, dict):
            getattr(owner, name).bit_generator.state = value
        else:
            setattr(owner, name, value)
    for i, seat in enumerate(seats_of(model)):
        seat.has_looked = False
        for name in ("shown_arm", "shown_reward", "shown_signal"):
            setattr(seat, name, compiled.seats[name][0, i].item())


def copy_births(compiled: Runs, model: TestbedModel) -> None:
    """Give each of the model's seats a new agent, of the group that the compiled one has now."""
    if compiled.nursery and model.lineages:
        for i, seat in enumerate(seats_of(model)):
            seat.heir_kind, seat.heir_traits = int(compiled.seats["kind"][0, i]), compiled.nursery.traits[0, i]
            agent = model.lineages.replace(seat)
            agent.unique_id = int(compiled.seats["agent_id"][0, i])
            model.world.start(agent, agent.world_seat)
        model.agent_id_counter = int(compiled.nursery.cradles["last_id"][0]) + 1


def seats_of(model: TestbedModel) -> list[Seat]:
    return sorted((agent.world_seat for agent in model.agents), key=lambda seat: seat.place)


def compare(compiled: Runs, model: TestbedModel) -> None:
    for owner, name, value in fields(compiled, model):
        pythons = getattr(owner, name)
        if isinstance(value, dict):
            same = np.array_equal(pythons.bit_generator.state["state"]["state"], value["state"]["state"])
        elif value is None or pythons is None:
            same = value is pythons
        else:
            same = np.shape(value) == np.shape(pythons) and (
                np.array_equal(value, pythons) or np.allclose(value, pythons, rtol=1e-9, atol=0, equal_nan=True)
            )
        if not same:
            raise Uncompilable(
                f"gave other numbers compiled than in Python ({name}), by step {model.world.t:,} of a trial"
            )


def fields(compiled: Runs, model: TestbedModel) -> Iterator[tuple[Any, str, Any]]:
    """Each object of the model, with each field's name and its compiled value in the first run."""
    program = compiled.program
    yield from fields_at(compiled.worlds.addresses[0], program.world.layout, model.world)
    if compiled.nursery and model.lineages:
        yield from fields_at(compiled.nursery.cradles.addresses[0], program.cradle.layout, model.lineages)
    agents = [seat.agent for seat in seats_of(model)]
    if model.lineages and [agent.unique_id for agent in agents] != compiled.seats["agent_id"][0].tolist():
        raise Uncompilable(f"had other births compiled than in Python, by step {model.world.t:,} of a trial")
    for agent, seat, record, kind in zip(
        agents, compiled.seats.addresses[0], compiled.seats["agent"][0], compiled.seats["kind"][0], strict=True
    ):
        yield from fields_at(seat, program.seat.layout, agent.world_seat)
        yield from fields_at(record, program.agents[kind].layout, agent)


def fields_at(address: int, layout: Layout, owner: Any) -> Iterator[tuple[Any, str, Any]]:
    record = array_at(address, np.int64, (layout.words,))
    for name, slot in layout.slots.items():
        words = record[slot.offset : slot.offset + slot.words]
        if (name in LINKS and not slot.dtype) or slot.kind in ("shared", "none") or not hasattr(owner, name):
            continue
        if (type(owner), name) in MESAS_ALONE or (type(owner) is Seat and name.startswith(UNSHARED)):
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
