"""The values that a class's fields start a run with."""

import copy
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from bandit_abm.errors import InputError
from bandit_abm.spec import limits
from bandit_abm.spec.fields import REQUIRED, Field, Uniform, fields_of
from bandit_abm.spec.registry import is_builtin, users_members

IMMUTABLE = (int, float, str, type(None))


class Commons:
    """One run's own copies of the arrays, lists and dicts on users' classes, so that none carries over to the next.

    The run's objects share them, as they would share the class's.
    """

    def __init__(self) -> None:
        self.by_class: dict[type, dict[str, Any]] = {}
        self.copies: dict[int, Any] = {}

    def of(self, cls: type) -> dict[str, Any]:
        if is_builtin(cls):
            return {}
        if cls not in self.by_class:
            members, mentioned = users_members(cls)
            # Code that reaches the class itself would not see a copy.
            by_class = mentioned & {
                "type",
                "__class__",
                *(owner.__name__ for owner in cls.__mro__ if owner.__module__ == cls.__module__),
            }
            self.by_class[cls] = {
                name: copy.deepcopy(value, self.copies)
                for name, value in members.items()
                if isinstance(value, np.ndarray | list | dict | set) and name not in fields_of(cls) and not by_class
            }
        return self.by_class[cls]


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

    def build(self, commons: Commons, subclass: type | None = None, /, **overrides: Any) -> Any:
        instance: Any = object.__new__(subclass or self.cls)
        self.fill(instance, commons, **overrides)
        return instance

    def fill(self, instance: Any, commons: Commons, /, **overrides: Any) -> None:
        for name, value in self.values.items():
            if isinstance(value, np.ndarray):
                value = value.copy() if value.flags.writeable else value
            elif not isinstance(value, IMMUTABLE):
                value = value.build(commons) if isinstance(value, Part) else copy.deepcopy(value)
            setattr(instance, name, value)
        for name, value in (commons.of(self.cls) | overrides).items():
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
        return total + 32 * len(self.values)


def starting_value(field: Field, value: Any, num_arms: int) -> Any:
    if value is None or isinstance(value, Uniform):
        return value
    if value is REQUIRED:
        return None
    if field.kind == "per_arm":
        if isinstance(value, int | float) or np.ndim(value) == 0:
            return np.full(num_arms, value, float)
        if len(value) != num_arms:
            raise InputError(f"{field.name} has {len(value)} values, and there are {num_arms} arms.")
        return np.array(value, float)
    return np.asarray(value) if field.kind == "array" else value


def shared(values: Any, dtype: type) -> np.ndarray:
    """A read-only array, which all runs use without copying."""
    array: np.ndarray = np.ascontiguousarray(values, dtype).view()
    array.flags.writeable = False
    return array


def zeros(shape: int | tuple[int, ...], dtype: type = float) -> np.ndarray:
    """An array whose size the user's settings decide."""
    size = shape if isinstance(shape, int) else math.prod(shape)
    limits.at_most("the memory of one run, in bytes,", 8 * size, limits.RUN_BYTES)
    return np.zeros(shape, dtype)
