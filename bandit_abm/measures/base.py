"""`@measure`, which declares ours and users' alike."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cache
from typing import Any, Literal

from bandit_abm.errors import InputError

NOT_SEARCHED = ("builtins", "typing", "mesa")


@dataclass(frozen=True)
class Measure:
    """All that the model, the engine, the tables and the figures know of one measure."""

    name: str
    heading: str  # in a table of runs
    title: str  # of its curve over the steps. Without one, a comparison reads it in the last step only
    over_run: Literal["mean", "last", "sum"] | None = "mean"  # how its steps become the run's one number
    lower_is_better: bool = False

    # How a step's value comes about.
    of: Literal["seat", "rule", "world"] = "seat"  # what is read
    read: Callable[[Any], Any] | None = None  # one seat's number. A rule's or the world's is the method of this name
    combine: Callable[[Any], Any] | None = None  # a group's value from its members', if that is not their mean
    running: Literal["sum", "mean"] | None = None  # over the steps so far
    per_pull: bool = False  # under evolution, a step weighs as much as the group's share

    # Where it applies.
    of_society: bool = False  # it says something only where agents see each other or compete
    of_evolution: bool = False  # it is measured only where agents are born and die
    of_stopping: bool = False  # it is measured only where a rule has an `until`
    alone: float | None = None  # for a lone agent, where it takes several to measure it

    is_share: bool = False  # from 0 to 1
    is_flag: bool = False  # true or false in each run
    is_percent: bool = False  # as it is printed

    @property
    def is_users(self) -> bool:
        return self.of != "seat"


def measure(method: Any = None, /, *, final: bool = False, lower_is_better: bool = False, **more: Any) -> Any:
    """Mark a method of a rule, arms, a drift or a model as a measure, which gets a curve and a column in the tables.

    Write `@measure`, or `@measure(final=True)`, above a method that takes only `self`, changes nothing, and returns
    one number, or NaN for no value. It is read in each step, after the agents have learnt and before the means drift.
    A rule's measure is averaged over the agents that have it.

    Args:
        method: The method, which Python passes when `@measure` is written without brackets.
        final: Whether a run's value is that of its last step, and not the mean over the measured steps.
        lower_is_better: Whether `rank_by` puts the lowest value first.
        **more: These are for the built-in measures.
    """
    for name in more.keys() - {each.name for each in fields(Measure)}:
        raise InputError(f"@measure takes final and lower_is_better, not {name}.")

    def mark(function: Any) -> Any:
        if not inspect.isfunction(function) or len(inspect.signature(function).parameters) != 1:
            raise InputError("@measure goes right above a method that takes only self, as in def hope(self).")
        name = function.__name__
        declared = Measure(name, name, name, "last" if final else "mean", lower_is_better)
        vars(function)["measure"] = replace(declared, **more)
        return function

    return mark if method is None else mark(method)


@cache
def declared_by(cls: type, of: Literal["rule", "world"]) -> tuple[Measure, ...]:
    """The measures among a class's methods. One that overrides a measure is one too."""
    found = {}
    for owner in (each for each in cls.__mro__[::-1] if each.__module__.partition(".")[0] not in NOT_SEARCHED):
        for name, member in vars(owner).items():
            if inspect.isfunction(member) and isinstance(declared := vars(member).get("measure"), Measure):
                found[name] = replace(declared, name=name, heading=name, title=name, of=of)
            elif hasattr(getattr(member, "fget", None) or getattr(member, "__func__", None), "measure"):
                raise InputError(f"{owner.__name__}.{name} must be a plain method to be a measure.")
    return tuple(each for name, each in found.items() if inspect.isfunction(getattr(cls, name)))


@cache
def rules_measures(cls: type) -> dict[str, Measure]:
    return {each.name: each for each in declared_by(cls, "rule")}
