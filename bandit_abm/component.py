"""What agents, arms, drifts and networks share: a name, declared fields, and their starting values."""

import copy
import re
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bandit_abm import limits
from bandit_abm.errors import InputError
from bandit_abm.fields import FRAMEWORKS, REQUIRED, Field, Uniform, fields_of


def is_builtin(thing: Any) -> bool:
    """Whether a class or function is ours, and not a user's."""
    return thing.__module__.startswith("bandit_abm.")


def users_part(cls: type) -> list[type]:
    """The classes that a user wrote, among `cls` and its ancestors."""
    return [c for c in cls.__mro__ if c.__module__.partition(".")[0] not in ("bandit_abm", *FRAMEWORKS)]


class Named:
    """A class that the notation knows by being defined: `PatientAgent` is `patient`.

    A direct subclass starts a family, with its own registry. The class keywords `name=` and
    `abstract=True` choose another name, or none.
    """

    notation_family: ClassVar[str]
    family_root: ClassVar[type]
    notation_name: ClassVar[str]
    registry: ClassVar[dict[str, Any]]
    reads_files: ClassVar[bool] = False

    def __init_subclass__(cls, name: str = "", abstract: bool = False, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if Named in cls.__bases__:
            cls.notation_family, cls.family_root, cls.registry, abstract = name, cls, {}, True
        stem = cls.__name__.removesuffix(cls.notation_family.title()) or cls.__name__
        cls.notation_name = name or re.sub(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", stem).lower()
        if abstract:
            return
        taken = cls.registry.get(cls.notation_name)
        if taken and is_builtin(taken) and not is_builtin(cls):
            raise InputError(
                f"{cls.__name__} would be called {cls.notation_name!r}, which is built in. Rename it, or write"
                f" class {cls.__name__}(..., name='my_{cls.notation_name}')."
            )
        cls.registry[cls.notation_name] = cls

    @classmethod
    def load(cls, parameters: dict[str, Any]) -> Any:
        """What the files named in `parameters` hold, for a class that `reads_files`."""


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
