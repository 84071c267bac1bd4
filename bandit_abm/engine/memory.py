"""Lays out many copies of a part as rows of words: a header, the record, then the record's own arrays."""

import numpy as np
from numba import types

from bandit_abm.engine.layout import Layout, Ref, Uncompilable, layout_of
from bandit_abm.spec.fields import Uniform
from bandit_abm.spec.parts import Part

HEADER = 2  # the address of the run's world, and one word for the kernel's own use


class Template:
    """One row, as a run starts. A nested field's name is dotted, as in "contacts.seen"."""

    def __init__(self, part: Part, num_arms: int) -> None:
        self.layout = layout_of(part.cls)
        self.record = np.zeros(HEADER + self.layout.words, np.int64)
        self.offsets: dict[str, int] = {}
        self.own_arrays: dict[str, slice] = {}
        self._pieces = [self.record]
        self._write(part, self.layout, HEADER, "", num_arms)
        self.row = np.concatenate(self._pieces)
        self.pointers = [self.offsets[name] for name in self.own_arrays]

    def _write(self, part: Part, layout: Layout, start: int, prefix: str, num_arms: int) -> None:
        for name, (offset, kind) in layout.fields.items():
            value, at = part.values[name], start + offset
            self.offsets[prefix + name] = at
            if isinstance(value, Uniform):
                value = np.zeros(num_arms) if isinstance(kind, types.Array) else value.low
            if isinstance(kind, Ref):
                self._write(value, kind.layout, at, f"{prefix}{name}.", num_arms)
            elif isinstance(value, np.ndarray):
                self._write_array(prefix + name, value)
            elif isinstance(kind, types.Optional):
                if value is not None:
                    self.record[at : at + 2] = as_word(name, value, kind.type), 1
            elif isinstance(kind, types.Number | types.Boolean):
                self.record[at] = as_word(name, value, kind)
            elif layout.is_users:
                raise Uncompilable(f"has None for {name}, which is one number for each arm")

    def _write_array(self, name: str, array: np.ndarray) -> None:
        address = array.ctypes.data
        if array.flags.writeable:
            first = sum(map(len, self._pieces))
            self._pieces.append(array.view(np.int64))
            self.own_arrays[name], address = slice(first, first + len(array)), 8 * first
        self.record[self.offsets[name] : self.offsets[name] + 2] = address, len(array)


class Records:
    """`count` fresh copies of a template."""

    def __init__(self, template: Template, count: int) -> None:
        self.template = template
        self.rows = np.tile(template.row, (count, 1))
        self.addresses = addresses_of(self.rows)
        self.rows[:, template.pointers] += self.addresses[:, None]
        self._borrowed: list[object] = []

    def set(self, name: str, values: np.ndarray) -> None:
        """Give each record its own value, or row of values, for a field."""
        words = np.ascontiguousarray(values).reshape(len(self.rows), -1).view(np.int64)
        at = self.template.offsets[name]
        self.rows[:, self.template.own_arrays.get(name, slice(at, at + words.shape[1]))] = words

    def point(self, name: str, arrays: np.ndarray) -> None:
        """Make an array field refer to `arrays`, which has a row for each record."""
        self._borrowed.append(arrays)
        at = self.template.offsets[name]
        self.rows[:, at], self.rows[:, at + 1] = addresses_of(arrays), arrays.shape[1]


def addresses_of(rows: np.ndarray) -> np.ndarray:
    return rows.ctypes.data + rows.strides[0] * np.arange(len(rows))


def as_word(name: str, value: float, kind: types.Type) -> int:
    if kind == types.float64:
        return int(np.float64(value).view(np.int64))
    if value != int(value):
        raise Uncompilable(f"starts {name}, declared {kind}, at {value}")
    return int(value)
