"""Where each of a class's fields lies in its record. A record is a row of 8-byte words."""

import linecache
from collections.abc import Iterator
from dataclasses import dataclass, field as made_by
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, get_origin

import numpy as np
from numpy.random import Generator

from bandit_abm.spec.fields import Field, fields_of, own_hints
from bandit_abm.spec.parts import Part
from bandit_abm.spec.registry import code_digest, is_builtin, users_members

NUM_ARMS = 0  # the first word of every record
DATA, HOME, ROOM, SHAPE = range(4)  # an array's words: where it is now, where it is kept, the bytes there, its lengths
GENERATOR_WORDS = 5  # SFC64's four, and the unused half of a 64-bit draw
WORDS = {"optional": 2, "generator": GENERATOR_WORDS}  # where a field does not take one
DTYPES = {np.dtype(name): name for name in ("bool", "int64", "float64")}
# Our fields that point to records in other rows.
LINKS = ("agent", "seats", "seen", "world", "worlds", "roster", "stage", "counter", "turnovers", "world_seat")
Arrays = dict[type, dict[str, tuple[str, int]]]
NUMBERS = {"bool": "bool", "int": "int64", "float": "float64"}


@dataclass
class Findings:
    """What only playing a user's classes shows."""

    arrays: Arrays = made_by(default_factory=dict)  # by class, the type and axes of the arrays that it sets up itself
    signal_shape: tuple[int, ...] = ()


class Uncompilable(Exception):
    """A class would not compile, or would mean something else. The message ends "..., because it"."""

    def __init__(self, reason: str, line: str = "") -> None:
        super().__init__(reason)
        self.line = line  # as "file:number"

    def explain(self) -> str:
        file, _, number = self.line.rpartition(":")
        if not file:
            return f"it {self}."
        text = linecache.getline(file, int(number)).strip()
        return f"it {self}. See line {number} of {Path(file).name}{f': {text}' if text else '.'}"


class Slot(NamedTuple):
    """Where a field lies, and what it holds."""

    offset: int
    kind: str  # none, number, optional, generator, per_arm, array, shared (a read-only array), part or parts
    dtype: str = ""
    ndim: int = 0
    layout: "Layout | None" = None
    starts_as_none: bool = False

    @property
    def words(self) -> int:
        return SHAPE + self.ndim if self.ndim else WORDS.get(self.kind, 1)


class Layout:
    """An array is held as an address and a shape, so that its size never calls for a new compile.

    A class's own fields come after those that it inherits, so code for the parent can use a record of the child.
    """

    def __init__(self, part: Part, arrays: Arrays) -> None:
        self.cls, self.words = part.cls, NUM_ARMS + 1
        self.code = "" if is_builtin(self.cls) else code_digest(self.cls)
        self.slots: dict[str, Slot] = {}
        mentioned = users_members(self.cls)[1] if self.code else ()
        for field in inherited_first(part.cls):
            value = part.values[field.name]
            if isinstance(value, Part):
                slot: Slot | None = Slot(self.words, "part", layout=Layout(value, arrays))
            elif value is None and (
                field.if_used or (not field.is_state and field.kind in NUMBERS and field.name not in mentioned)
            ):
                slot = Slot(self.words, "none")  # as with window=None, whose code then need not be compiled
            else:
                slot = slot_of(field, value, self.words, arrays.get(part.cls, {}).get(field.name))
            if slot:
                self.slots[field.name], self.words = slot, self.words + slot.words

    def linking(self, **links: "Layout | None") -> "Layout":
        """With the layouts of the records that these fields point to. None hides a field from compiled code."""
        linked = object.__new__(Layout)
        vars(linked).update(vars(self), slots=self.slots.copy())
        for name, each in links.items():
            if each:
                linked.slots[name] = self.slots[name]._replace(layout=each)
            else:
                linked.slots.pop(name, None)
        return linked

    def part(self, name: str) -> "Layout":
        layout = self.slots[name].layout
        assert layout
        return layout

    @property
    def is_ours(self) -> bool:
        return not self.code and all(slot.layout.is_ours for slot in self.slots.values() if slot.layout)

    @property
    def key(self) -> tuple[Any, ...]:
        """It changes with anything that compiled code depends on, such as a global that a user's method reads."""
        slots = [slot._replace(layout=slot.layout.key) if slot.layout else slot for slot in self.slots.values()]  # type: ignore[arg-type]
        return self.cls.__module__, self.cls.__qualname__, self.code, *self.slots, *slots


@cache
def inherited_first(cls: type) -> list[Field]:
    names = dict.fromkeys(name for owner in cls.__mro__[::-1] for name in own_hints(owner))
    return [fields_of(cls)[name] for name in names if name in fields_of(cls)]


def slot_of(field: Field, value: Any, offset: int, form: tuple[str, int] | None) -> Slot | None:
    """None for a field that compiled code cannot hold."""
    if field.kind in NUMBERS:
        return Slot(offset, "optional" if field.optional else "number", NUMBERS[field.kind])
    if field.name in LINKS and (is_builtin(field.owner) or field.name == "world_seat"):
        return Slot(offset, "parts", ndim=1) if get_origin(field.type) is list else Slot(offset, "part")
    if field.type is Generator:
        return Slot(offset, "generator")
    if field.kind == "per_arm" and value is not None and form in (None, ("float64", 1)):
        return Slot(offset, "per_arm", "float64", 1)
    if isinstance(value, np.ndarray) and value.ndim and value.dtype in DTYPES and form in (None, form_of(value)):
        return Slot(offset, "array" if value.flags.writeable else "shared", *form_of(value))
    return Slot(offset, "array", *form, starts_as_none=True) if form else None


def is_plain_array(value: Any) -> bool:
    return type(value) is np.ndarray and value.ndim > 0 and value.dtype in DTYPES


def form_of(array: np.ndarray) -> tuple[str, int]:
    return DTYPES[array.dtype], array.ndim


def arrays_of(instance: Any) -> Iterator[tuple[str, tuple[str, int]]]:
    """The type and axes of each array that an object of the Mesa model holds."""
    for name, value in vars(instance).items():
        if is_plain_array(value):
            yield name, form_of(value)
