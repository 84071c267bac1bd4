"""Lays out many copies of a part as rows of words: the record, the records of its parts, and their arrays."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from bandit_abm.engine.compiled import scratch
from bandit_abm.engine.compiled.layout import DATA, HOME, NUM_ARMS, ROOM, SHAPE, Layout, Slot, Uncompilable
from bandit_abm.spec.fields import Drawn
from bandit_abm.spec.parts import Part


class Template:
    """One row, as a run starts. Everything in it starts on a vector's boundary."""

    def __init__(self, part: Part, layout: Layout, num_arms: int) -> None:
        self.layout, self.num_arms = layout, num_arms
        self.pointers: list[int] = []  # the words that hold an address within the row
        self.arrays: list[int] = []  # the first word of each array field that may be given another array
        self.pieces: list[np.ndarray] = []
        self.shared: list[np.ndarray] = []
        self.size = 0
        self.add_record(part, layout)
        self.row = np.concatenate(self.pieces)
        self.pieces.clear()

    def start_of(self, name: str) -> int:
        """The word at which a number lies, or an array's first item."""
        slot = self.layout.slots[name]
        return int(self.row[slot.offset + HOME]) // 8 if slot.ndim else slot.offset

    def add(self, words: int) -> tuple[int, np.ndarray]:
        start, piece = self.size, np.zeros(-(-words // scratch.WIDTH) * scratch.WIDTH, np.int64)
        self.pieces.append(piece)
        self.size += len(piece)
        return start, piece

    def add_record(self, part: Part, layout: Layout) -> int:
        start, record = self.add(layout.words)
        record[NUM_ARMS] = self.num_arms
        for name, slot in layout.slots.items():
            value, words = part.values[name], record[slot.offset :]
            if slot.kind in ("array", "per_arm"):
                self.arrays.append(start + slot.offset)
            if isinstance(value, Drawn):
                value = np.zeros(self.num_arms) if slot.ndim else 0
            if isinstance(value, Part) and slot.layout:
                words[0] = 8 * self.add_record(value, slot.layout)
                self.pointers.append(start + slot.offset)
            elif slot.ndim and slot.dtype and not slot.starts_as_none:
                self.add_array(value, words, start + slot.offset)
            elif slot.kind in ("number", "optional") and value is not None:
                words[0] = as_word(name, value, slot)
                words[1 : slot.words] = 1
        return start

    def add_array(self, array: np.ndarray, words: np.ndarray, at: int) -> None:
        words[SHAPE : SHAPE + array.ndim] = array.shape
        if not array.flags.writeable:
            self.shared.append(scratch.padded(array))
            words[DATA] = self.shared[-1].ctypes.data
            return
        start, piece = self.add(-(-array.nbytes // 8))
        piece.view(array.dtype)[: array.size] = array.ravel()
        words[DATA], words[HOME], words[ROOM] = 8 * start, 8 * start, array.nbytes
        self.pointers += [at + DATA, at + HOME]


class Records:
    """Fresh copies of a template, in an array of any shape."""

    def __init__(self, template: Template, *shape: int, room: Callable[[int], np.ndarray] = scratch.aligned) -> None:
        self.template, self.slots = template, template.layout.slots
        self.rows = room(math.prod(shape) * template.size).reshape(*shape, template.size)
        self.rows[...] = template.row
        self.addresses = self.rows.ctypes.data + 8 * template.size * np.arange(math.prod(shape)).reshape(shape)
        for word in template.pointers:
            self.rows[..., word] += self.addresses
        self.borrowed: list[object] = []

    def __getitem__(self, name: str) -> np.ndarray:
        """Each record's value of a number, as a view."""
        slot = self.slots[name]
        return self.rows[..., slot.offset].view(float if slot.dtype == "float64" else np.int64)

    def per_arm(self, name: str) -> np.ndarray:
        """A copy of each record's value for each arm."""
        start = self.template.start_of(name)
        return self.rows[..., start : start + self.template.num_arms].view(float).copy()

    def set(self, name: str, values: Any) -> None:
        """Give each record its own number, link, generator's state or value for each arm."""
        values = np.asarray(values)
        if values.ndim < self.rows.ndim:
            self[name][...] = values
        else:
            start = self.template.start_of(name)
            self.rows[..., start : start + values.shape[-1]] = values.view(np.int64)

    def set_inside(self, part: str, name: str, states: np.ndarray) -> None:
        """Give the generator of each record's part its own state."""
        slot = self.slots[part]
        assert slot.layout
        start = self.template.row[slot.offset] // 8 + slot.layout.slots[name].offset
        self.rows[..., start : start + states.shape[-1]] = states.view(np.int64)

    def point(self, name: str, array: np.ndarray, starts: Any, *shape: Any) -> None:
        """Make an array field refer to a stretch of `array` for each record."""
        self.borrowed.append(array)
        at = self.slots[name].offset
        self.rows[..., at + DATA] = array.ctypes.data + array.itemsize * starts
        for axis, length in enumerate(shape):
            self.rows[..., at + SHAPE + axis] = length


def as_word(name: str, value: Any, slot: Slot) -> int:
    if not isinstance(value, int | float | np.number | np.bool) or (
        np.dtype(slot.dtype).type(value) != value and value == value
    ):
        raise Uncompilable(f"starts {name}, which is declared {slot.dtype}, at {value!r}")
    return int(np.float64(value).view(np.int64) if slot.dtype == "float64" else value)
