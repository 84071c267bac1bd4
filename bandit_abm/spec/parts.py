"""The values that a class's fields start a run with."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from bandit_abm.errors import InputError
from bandit_abm.spec import limits
from bandit_abm.spec.fields import REQUIRED, Field, Uniform, fields_of


@dataclass
class Part:
    """A class, and the value of each of its fields when a run starts.

    The Mesa model makes an object of it, and the engine a record. Each gets its own copy of an
    array, unless the array is read-only.
    """

    cls: type
    values: dict[str, Any]

    @classmethod
    def of(cls, kind: type, num_arms: int, /, **given: Any) -> "Part":
        fields = fields_of(kind).values()
        return cls(kind, {f.name: starting_value(f, given.get(f.name, f.default), num_arms) for f in fields})

    def build(self, **overrides: Any) -> Any:
        instance: Any = object.__new__(self.cls)
        self.fill(instance, **overrides)
        return instance

    def fill(self, instance: Any, **overrides: Any) -> None:
        fields = fields_of(self.cls)
        for name, value in (self.values | overrides).items():
            if isinstance(value, Part):
                value = value.build()
            elif isinstance(value, np.ndarray):
                if value.flags.writeable:
                    # Lists are faster than arrays where Python reads one item at a time.
                    value = value.tolist() if fields[name].kind in ("floats", "ints") else value.copy()
            elif name not in overrides and not isinstance(value, int | float | None):
                value = copy.deepcopy(value)
            setattr(instance, name, value)

    def size(self, num_arms: int) -> int:
        """About how many bytes one copy takes."""
        total = 0
        for value in self.values.values():
            if isinstance(value, Part):
                total += value.size(num_arms)
            elif isinstance(value, np.ndarray) and value.flags.writeable:
                total += value.nbytes
            elif isinstance(value, Uniform):
                total += 8 * num_arms
        return total + 16 * len(self.values)


def starting_value(field: Field, value: Any, num_arms: int) -> Any:
    if value is None or isinstance(value, Uniform):
        return value
    if value is REQUIRED:
        return None
    if field.kind == "per_arm":
        if np.ndim(value) == 0:
            return np.full(num_arms, value, float)
        if len(value) != num_arms:
            raise InputError(f"{field.name} has {len(value)} values, and there are {num_arms} arms.")
        return np.array(value, float)
    if field.kind in ("floats", "ints"):
        return np.asarray(value, float if field.kind == "floats" else np.int64)
    return value


def shared(values: Any, dtype: type) -> np.ndarray:
    """A read-only array, which all runs use without copying."""
    array: np.ndarray = np.ascontiguousarray(values, dtype).view()
    array.flags.writeable = False
    return array


def zeros(size: int, dtype: type = float) -> np.ndarray:
    """An array whose size the user's settings decide."""
    limits.at_most("the memory of one run, in bytes,", 8 * size, limits.RUN_BYTES)
    return np.zeros(size, dtype)
