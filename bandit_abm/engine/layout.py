"""Where each of a class's fields lies in its record. A record is a row of 8-byte words."""

import dataclasses
from typing import Any

import numba
import numpy as np
from numba import types
from numpy.random import Generator

from bandit_abm.engine import rng
from bandit_abm.metrics import Seat
from bandit_abm.spec.fields import Field, fields_of
from bandit_abm.spec.fingerprint import fingerprint
from bandit_abm.spec.registry import is_builtin

SEAT = np.dtype([(field.name, field.type) for field in dataclasses.fields(Seat)])
SEAT_TYPE = numba.from_dtype(SEAT)
SCALARS = {"float": types.float64, "int": types.int64, "bool": types.boolean}
ARRAYS = {"per_arm": types.float64[::1], "floats": types.float64[::1], "ints": types.int64[::1]}
LAYOUTS: dict[str, "Layout"] = {}


class Uncompilable(Exception):
    """A user's class would not compile, or would mean something else. The message ends "..., because it"."""


class Ref(types.Type):
    """The numba type of a pointer to a record."""

    @property
    def layout(self) -> "Layout":
        return LAYOUTS[self.name]


class Layout:
    """An array is two words, its address and length, so that its size never calls for a new compile.

    An optional number is two words too, the second saying whether it is there. Generators and nested
    parts lie in line. Any other field is left out, and a method that reads it does not compile.
    """

    def __init__(self, cls: type, name: str) -> None:
        self.cls, self.ref = cls, Ref(name)
        self.is_users = not is_builtin(cls)
        self.fields: dict[str, tuple[int, types.Type]] = {}
        self.words = 0
        self.compiled: dict[Any, Any] = {}
        for field in fields_of(cls).values():
            if kind := numba_type(field):
                self.fields[field.name] = (self.words, kind)
                self.words += words_in(kind)


def layout_of(cls: type) -> Layout:
    """A user's class gets a new layout, and so is compiled anew, whenever anything that it reads has changed."""
    name = cls.__name__ if is_builtin(cls) else f"{cls.__name__}_{id(cls)}_{fingerprint(cls)}"
    if name not in LAYOUTS:
        LAYOUTS[name] = Layout(cls, name)
    return LAYOUTS[name]


def numba_type(field: Field) -> types.Type | None:
    if field.kind in SCALARS:
        return types.Optional(SCALARS[field.kind]) if field.optional else SCALARS[field.kind]
    if field.kind in ARRAYS:
        return ARRAYS[field.kind]
    if field.type is Generator:
        return rng.rng_type
    if field.type == list[Seat]:
        return SEAT_TYPE[::1]
    if isinstance(field.type, type) and is_builtin(field.type):
        return layout_of(field.type).ref
    return None


def words_in(kind: types.Type) -> int:
    if isinstance(kind, Ref):
        return kind.layout.words
    if kind == rng.rng_type:
        return rng.WORDS
    return 2 if isinstance(kind, types.Array | types.Optional) else 1
