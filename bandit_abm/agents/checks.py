"""Mistakes in a user's agent class that would otherwise be ignored in silence."""

import difflib
import inspect
from functools import cache
from typing import Any

from bandit_abm.agents.base import BanditAgent
from bandit_abm.component import is_builtin, users_part
from bandit_abm.errors import InputError
from bandit_abm.fields import REQUIRED, fields_of, own_hints, parameters_of
from bandit_abm.fingerprint import names_in

HOOKS = ("choose", "learn", "observe", "start")
HOOK_ARGUMENTS = (["self", "rng"], ["self", "arm", "reward"])
RESERVED = ("label", "group", "model", "unique_id", "pos")


@cache
def check_class(cls: Any) -> None:
    owners = users_part(cls)
    if not owners:
        return
    parent = next(owner for owner in cls.__mro__ if is_builtin(owner))
    methods = {name: f for owner in owners for name, f in vars(owner).items() if inspect.isfunction(f)}
    for name, hook in (("step", "choose(self, rng)"), ("advance", "learn(self, arm, reward)")):
        if name in methods:
            raise InputError(f"{cls.__name__} overrides {name}, which belongs to the model. Define {hook}.")
    used = {name for method in methods.values() for name in names_in(method.__code__)}
    for name, method in methods.items():
        if name not in used and not hasattr(parent, name):
            check_not_a_hook(cls, name, list(inspect.signature(method).parameters))
    if cls.choose is BanditAgent.choose:
        raise InputError(f"{cls.__name__} must define choose(self, rng).")
    for owner in owners:
        for name in own_hints(owner):
            check_field(cls, parent, name)
        for name in vars(owner).keys() - fields_of(cls).keys() - methods.keys() - used:
            if close := difflib.get_close_matches(name, parameters_of(cls), n=1, cutoff=0.8):
                raise InputError(f"{cls.__name__}.{name} would never be read. Did you mean {close[0]!r}?")


def check_not_a_hook(cls: type, name: str, arguments: list[str]) -> None:
    if close := difflib.get_close_matches(name.lower(), HOOKS, n=1, cutoff=0.75):
        raise InputError(f"{cls.__name__}.{name} would never be called. Did you mean {close[0]!r}?")
    if arguments in HOOK_ARGUMENTS:
        raise InputError(f"{cls.__name__}.{name} would never be called. The model calls: {', '.join(HOOKS)}.")


def check_field(cls: type, parent: type, name: str) -> None:
    field, inherited = fields_of(cls)[name], fields_of(parent).get(name)
    if inherited:
        # Memory that every agent has may be given another starting value, and a rule's own may not.
        restated = name in fields_of(BanditAgent) and field.is_state and field.kind == inherited.kind
        clashes = inherited.is_state and not restated
    else:
        clashes = name in RESERVED or hasattr(parent, name)
    if clashes:
        raise InputError(f"{cls.__name__} declares {name!r}, which {parent.__name__} uses. Rename the field.")
    if field.is_state and field.default is REQUIRED:
        raise InputError(f"{cls.__name__}.{name} needs a value to start from.")
