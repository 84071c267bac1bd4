"""Declared fields: a class's annotations give its parameters, its memory and their checks."""

import inspect
import math
from dataclasses import dataclass
from functools import cache, cached_property
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np
import pydantic

from bandit_abm.errors import InputError
from bandit_abm.spec import limits

T = TypeVar("T")
State = Annotated[T, "state"]
"""Marks a field as memory, and not a parameter. It is fresh for each object in each run.

An example is `losses: State[int] = 0`. Without a value, a number or a `PerArm` field starts at 0. A
`State[np.ndarray]` is set in a rule's `start`, or in the `draw` of arms.
"""

IfUsed = Annotated[T, "state", "if_used"]  # None for good where it is not, so that its code need not be compiled
UNSET: Any = None

PerArm = Annotated[Any, "per_arm"]
"""The type of a field that is an array with a float for each arm.

With a default, it is a parameter that takes one number for all arms, or a list. Otherwise it is memory.
"""

Probability = Annotated[float, pydantic.Field(ge=0, le=1)]
"""The type of a parameter that must be a number from 0 to 1, both included."""

Positive = Annotated[float, pydantic.Field(gt=0)]
"""The type of a parameter that must be a number above 0."""

NonNegative = Annotated[float, pydantic.Field(ge=0)]
"""The type of a parameter that must be a number of at least 0."""

Rate = Annotated[float, pydantic.Field(gt=0, le=1)]
Count = Annotated[int, pydantic.Field(ge=1)]
PositivePerArm = Annotated[PerArm, pydantic.Field(gt=0)]
NonNegativePerArm = Annotated[PerArm, pydantic.Field(ge=0)]
SharesByName = Annotated[NonNegativePerArm, "by_name"]  # may be given as a dict, by the arms' names

FRAMEWORKS = ("mesa", "typing", "abc", "builtins")  # whose classes declare no fields
REQUIRED: Any = inspect.Parameter.empty
ZEROS = {"float": 0.0, "int": 0, "bool": False, "per_arm": 0.0, "array": None}
# Fields of ours that give way where a user's class has another use for the name.
YIELDING = {"watches": (bool,), "signal": (int, float), "until": (str, NoneType), "stickiness": (int, float)}
COMMON = ("watches", "until")  # the parameters among them


class derived:
    """Like `property`, except that a subclass or an instance may use the name for something of its own."""

    def __init__(self, fget: Any) -> None:
        self.fget, self.__doc__ = fget, fget.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else self.fget(instance)


class Drawn:
    """A parameter whose value differs from agent to agent."""


@dataclass(frozen=True)
class Each(Drawn):
    """A rule's parameter that gives a group's agents these values in turn. The notation writes `each([0.1, 0.5])`.

    Args:
        values: A list of values. It starts again if the group has more agents.
    """

    values: Any

    @property
    def high(self) -> float:
        """The largest of the values."""
        return max(np.max(value).item() for value in self.values)

    def __repr__(self) -> str:
        return f"each({self.values!r})"


@dataclass(frozen=True)
class Uniform(Drawn):
    """A rule's parameter that is drawn uniformly for each agent, anew in each run. The notation writes `uniform(0, 1)`.

    A parameter that has a value for each arm is drawn for each arm too.

    Args:
        low: The lower end, which is drawn only if the parameter is a whole number.
        high: The upper end, which may be drawn.
    """

    low: float
    high: float

    def __repr__(self) -> str:
        return f"uniform({self.low!r}, {self.high!r})"


@dataclass(frozen=True)
class Field:
    """One annotation. `kind` is a key of `ZEROS`, or "other"; `type` is that of one value."""

    name: str
    kind: str
    type: Any
    constraints: tuple[Any, ...]
    optional: bool
    is_state: bool
    owner: type
    if_used: bool = False
    by_name: bool = False

    @property
    def default(self) -> Any:
        """Read anew each time, since a notebook may change it."""
        value = default_of(self.owner, self.name)
        if value is REQUIRED and self.is_state:
            return None if self.optional else ZEROS.get(self.kind, REQUIRED)
        return value

    @cached_property
    def adapter(self) -> pydantic.TypeAdapter[Any]:
        hint: Any = Annotated[self.type, *self.constraints] if self.constraints else self.type
        config = pydantic.ConfigDict(strict=self.kind != "other", arbitrary_types_allowed=True)
        return pydantic.TypeAdapter(hint, config=config)

    def check(self, value: Any) -> Any:
        """`value` as this parameter holds it, or an error that says what would be right."""
        if isinstance(value, np.ndarray | np.generic):
            value = value.tolist()
        if value is None and self.optional:
            return None
        if isinstance(value, Uniform):
            return self._check_range(value)
        if isinstance(value, Each):
            return self._check_each(value)
        if self.name == "until" and is_common(self.owner, "until") and not isinstance(value, str):
            raise InputError(f"until must be a test, such as peek(every=100) or sure(risk=0.05), not {value!r}.")
        if self.kind == "array":
            return self._check_array(value)
        if self.kind == "per_arm" and isinstance(value, list | tuple):
            return [self._check_one(item) for item in value]
        if self.by_name and isinstance(value, dict):
            if not all(isinstance(name, str) and name.strip() for name in value):
                raise InputError("the names of arms must be text, such as {'red': 0.25, 'blue': 0.5}.")
            return {name: self._check_one(mean) for name, mean in value.items()}
        return self._check_one(value)

    def _check_one(self, value: Any) -> Any:
        if self.type is float:
            value = limits.number(self.name, value)
        elif self.type is int:
            value = limits.whole(self.name, value, -(2**53), 2**53)
        try:
            return self.adapter.validate_python(value)
        except pydantic.ValidationError as error:
            first = error.errors()[0]
            wish = first["msg"].replace("Input should", "must", 1)
            raise InputError(f"{self.name} {wish}, not {first['input']!r}.") from None

    def _check_array(self, value: Any) -> list[Any]:
        cells = np.array(value, object)
        if cells.ndim == 0:
            raise InputError(f"{self.name} must be a list of numbers, or of rows of them, not {value!r}.")
        return np.reshape([limits.number(self.name, cell) for cell in cells.flat], cells.shape).tolist()

    def _check_each(self, value: Each) -> Each:
        if self.type not in (float, int):
            raise InputError(f"{self.name} is not a number, so it cannot be {value}. Write a group for each value.")
        values = value.values.tolist() if isinstance(value.values, np.ndarray) else value.values
        if not isinstance(values, list | tuple | range) or not values or any(isinstance(v, dict) for v in values):
            raise InputError(f"{self.name}={value} needs a list of values, as in each([0.1, 0.5]).")
        return Each([self._check_one(v) if v is None or isinstance(v, Drawn) else self.check(v) for v in values])

    def _check_range(self, value: Uniform) -> Uniform:
        if self.type not in (float, int):
            raise InputError(f"{self.name} is not a number, so it cannot be {value}.")
        low, high = limits.number(self.name, value.low), self._check_one(value.high)
        if low > high:
            raise InputError(f"{self.name}={value} must have its lower end first.")
        if self.type is int:
            return Uniform(self._check_one(low), high)
        # A float's lower end is never drawn, so uniform(0, 4) suits a parameter that must be positive.
        if low != 0:
            self._check_one(low)
        self._check_one(math.nextafter(low, high))
        return Uniform(low, high)


@cache
def fields_of(cls: type) -> dict[str, Field]:
    """The fields of `cls`: its own first, then those that it inherits."""
    found: dict[str, Field] = {}
    for owner in cls.__mro__:
        for name, hint in own_hints(owner).items():
            if name not in found and not is_taken(cls, owner, name):
                found[name] = read_field(cls, name, hint)
    return found


def is_taken(cls: type, owner: type, name: str) -> bool:
    """Whether a user's class has a method or a constant of its own under the name of one of our fields."""
    if name not in YIELDING or not owner.__module__.startswith("bandit_abm."):
        return False
    return hasattr(cls, name) and not isinstance(getattr(cls, name), YIELDING[name])


@cache
def is_common(cls: type, name: str) -> bool:
    """Whether this is a parameter that every rule takes, and that the class has not made its own."""
    return name in COMMON and name in parameters_of(cls) and declarer(cls, name).__module__.startswith("bandit_abm.")


def does_watch(cls: type, watches: Any) -> bool:
    """Whether an agent with this `watches` learns from its neighbours' results."""
    field = parameters_of(cls).get("watches")
    return watches is not False or field is None or field.kind != "bool"  # the name may have another use


@cache
def parameters_of(cls: type) -> dict[str, Field]:
    """The fields that a user may set, in the order that the notation takes them."""
    parameters = [field for field in fields_of(cls).values() if not field.is_state]
    return {field.name: field for field in sorted(parameters, key=lambda field: field.name != "means")}


@cache
def own_parameters(cls: type) -> dict[str, Field]:
    """Without those that every rule takes."""
    return {name: field for name, field in parameters_of(cls).items() if not is_common(cls, name)}


def own_hints(owner: type) -> dict[str, Any]:
    """The annotations that `owner` itself declares as fields."""
    if owner.__module__.partition(".")[0] in FRAMEWORKS:
        return {}
    # get_type_hints would also read Mesa's annotations, some of which do not resolve.
    own = {"__annotations__": inspect.get_annotations(owner), "__module__": owner.__module__}
    hints = get_type_hints(type(owner.__name__, (), own), include_extras=True)
    return {name: hint for name, hint in hints.items() if ClassVar not in (hint, get_origin(hint))}


@cache
def declarer(cls: type, name: str) -> type:
    return next(owner for owner in cls.__mro__ if name in inspect.get_annotations(owner))


def default_of(owner: type, name: str) -> Any:
    value = getattr(owner, name, REQUIRED)
    if name in YIELDING:  # one that is declared anew does not inherit our default
        nearest = next(c for c in owner.__mro__ if name in vars(c) or c is declarer(owner, name))
        value = vars(nearest).get(name, REQUIRED)
    return REQUIRED if isinstance(value, derived) or inspect.isfunction(value) else value


def read_field(owner: type, name: str, hint: Any) -> Field:
    default = default_of(owner, name)
    notes: list[Any] = []
    optional = False
    while True:
        origin, arguments = get_origin(hint), get_args(hint)
        if origin is Annotated:
            hint, notes = arguments[0], [*notes, *arguments[1:]]
        elif origin in (Union, UnionType) and len(arguments) == 2 and NoneType in arguments:
            hint, optional = next(a for a in arguments if a is not NoneType), True
        else:
            break
    scalar = hint.__name__ if hint in (float, int, bool) else "other"
    is_array = np.ndarray in (hint, get_origin(hint)) or getattr(hint, "__name__", "") == "NDArray"
    kind = "per_arm" if "per_arm" in notes else "array" if is_array else scalar
    is_state = "state" in notes or (kind in ("per_arm", "array") and default is REQUIRED)
    constraints = tuple(note for note in notes if not isinstance(note, str))
    value_type = float if kind == "per_arm" else hint
    marks = "if_used" in notes, "by_name" in notes or name == "means"
    return Field(name, kind, value_type, constraints, optional or default is None, is_state, owner, *marks)
