"""The values that a class's fields start a run with."""

import copy
import dis
import inspect
import math
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np

from bandit_abm.errors import InputError
from bandit_abm.spec import limits
from bandit_abm.spec.fields import REQUIRED, Drawn, Each, Field, fields_of
from bandit_abm.spec.fingerprint import fingerprint
from bandit_abm.spec.registry import is_builtin, users_members

IMMUTABLE = (int, float, str, type(None))


class Commons:
    """One run's own copies of the arrays, lists and dicts on users' classes, so that none carries over to the next.

    The run's objects share them, as they would share the class's.
    """

    def __init__(self) -> None:
        self.by_class: dict[type, dict[str, Any]] = {}
        self.copies: dict[int, Any] = {}
        self.reached_both_ways: list[tuple[type, str]] = []

    def of(self, cls: type) -> dict[str, Any]:
        if is_builtin(cls):
            return {}
        if cls not in self.by_class:
            self.by_class[cls] = {
                name: copy.deepcopy(value, self.copies)
                for name, value in users_members(cls)[0].items()
                if isinstance(value, np.ndarray | list | dict | set) and name not in fields_of(cls)
            }
            self.reached_both_ways += [(cls, name) for name in reached_both_ways(cls) & self.by_class[cls].keys()]
        return self.by_class[cls]

    def check(self) -> None:
        for cls, name in self.reached_both_ways:
            if fingerprint(getattr(cls, name)) != fingerprint(self.by_class[cls][name]):
                raise InputError(
                    f"{cls.__name__} changes {name}, and reaches it both through self, which has this run's copy, and"
                    f" through the class, which does not. Write self.{name} everywhere."
                )


@cache
def reached_both_ways(cls: type) -> set[str]:
    """The attributes that a class's methods look up both on an object and on a class. It serves a message."""
    direct: set[str] = set()
    indirect: set[str] = set()
    for method in filter(inspect.isfunction, map(inspect.unwrap, users_members(cls)[0].values())):
        for before, step in pairwise(dis.get_instructions(method)):
            if step.opname == "LOAD_ATTR":
                is_class = before.argval in ("__class__", *(c.__name__ for c in cls.__mro__)) or before.opname == "CALL"
                (indirect if is_class else direct).add(step.argval)
    return direct & indirect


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
        values = {}
        for name, field in fields_of(kind).items():
            value = given[name] if name in given else field.default  # noqa: SIM401, since a default is costly to read
            is_plain = field.kind in ("float", "int", "bool") and value is not REQUIRED
            values[name] = value if is_plain else starting_value(field, value, num_arms)
        return cls(kind, values)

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

    def classes(self) -> list[type]:
        """Its own, and those of its parts."""
        parts = [value for value in self.values.values() if isinstance(value, Part)]
        return [self.cls, *(cls for part in parts for cls in part.classes())]

    def size(self, num_arms: int) -> int:
        """About how many bytes one copy takes."""
        total = 0
        for value in self.values.values():
            if isinstance(value, Part):
                total += value.size(num_arms)
            elif isinstance(value, np.ndarray) and value.flags.writeable:
                total += value.nbytes
            elif isinstance(value, Drawn):
                total += 8 * num_arms
        return total + 32 * len(self.values)


def starting_value(field: Field, value: Any, num_arms: int) -> Any:
    if isinstance(value, Each) and field.kind == "per_arm":
        return Each([starting_value(field, each, num_arms).tolist() for each in value.values])
    if value is None or isinstance(value, Drawn):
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
