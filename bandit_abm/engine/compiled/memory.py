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
        self.add(scratch.WIDTH * (self.size // scratch.WIDTH % 2 == 0))  # or rows would fight over the same cache lines
        self.row = np.concatenate(self.pieces)
        self.pieces.clear()

    def find(self, path: str) -> tuple[int, Slot]:
        """The word at which a field lies, and its slot. A path such as "visitor.rng" leads into a part."""
        start, layout, (*parts, name) = 0, self.layout, path.split(".")
        for part in parts:
            start, layout = int(self.row[start + layout.slots[part].offset]) // 8, layout.part(part)
        return start + layout.slots[name].offset, layout.slots[name]

    def start_of(self, path: str) -> int:
        """The word at which a number lies, or an array's first item."""
        at, slot = self.find(path)
        return int(self.row[at + HOME]) // 8 if slot.ndim else at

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
        self.template = template
        self.rows = room(math.prod(shape) * template.size).reshape(*shape, template.size)
        self.rows[...] = template.row
        self.addresses = self.rows.ctypes.data + 8 * template.size * np.arange(math.prod(shape)).reshape(shape)
        for word in template.pointers:
            self.rows[..., word] += self.addresses
        self.pointed: dict[str, np.ndarray] = {}  # the arrays outside, which must live as long

    def __getitem__(self, path: str) -> np.ndarray:
        """Each record's value of a number, or of an array that it holds, as a view."""
        (at, slot), start = self.template.find(path), self.template.start_of(path)
        shape = self.template.row[at + SHAPE : at + SHAPE + slot.ndim].tolist()
        words = self.rows[..., start : start + math.prod(shape)].reshape(*self.rows.shape[:-1], *shape)
        return words.view(float if slot.dtype == "float64" else np.int64)

    def set(self, path: str, values: Any) -> None:
        """Give each record its own number, link, generator's state or value for each arm."""
        values = np.asarray(values)
        if values.ndim < self.rows.ndim:
            self[path][...] = values
        else:
            start = self.template.start_of(path)
            self.rows[..., start : start + values.shape[-1]] = values.view(np.int64)

    def point(self, path: str, array: np.ndarray, starts: Any = 0, *shape: Any) -> None:
        """Make an array field refer to `array` or, given their `starts` and shape, to a stretch for each record."""
        self.pointed[path], (at, _) = array, self.template.find(path)
        self.rows[..., at + DATA] = array.ctypes.data + array.itemsize * starts
        for axis, length in enumerate(shape or array.shape):
            self.rows[..., at + SHAPE + axis] = length


def as_word(name: str, value: Any, slot: Slot) -> int:
    if not isinstance(value, int | float | np.number | np.bool) or (
        np.dtype(slot.dtype).type(value) != value and value == value
    ):
        raise Uncompilable(f"starts {name}, which is declared {slot.dtype}, at {value!r}")
    return int(np.float64(value).view(np.int64) if slot.dtype == "float64" else value)
