"""Takes back whatever a rule's `choose` changed, all but its random numbers."""

import inspect
from collections import deque
from collections.abc import Iterator
from typing import Any

import mesa
import numpy as np
import pandas as pd

from bandit_abm.agents import BanditAgent
from bandit_abm.agents.chances import NOT_ITS_OWN
from bandit_abm.engine.compiled.layout import NUMBERS
from bandit_abm.errors import InputError
from bandit_abm.spec.fields import declarer, fields_of
from bandit_abm.spec.fingerprint import fingerprint, names_in
from bandit_abm.spec.registry import is_builtin

PLAIN = {int, float, bool, str, type(None), np.float64, np.int64}
TABLES = (pd.DataFrame, pd.Series)
GENERATORS = (np.random.Generator, np.random.RandomState, np.random.BitGenerator)
LIBRARIES = ("numpy", "scipy", "mesa")  # which know nothing of a rule's fields


class Snapshot:
    """All that an agent holds in Python. It is put back in place, so that what shared an array still does."""

    def __init__(self, agent: Any) -> None:
        own = vars(agent)
        self.seen = {id(own.get(name)) for name in NOT_ITS_OWN}
        self.arrays: list[tuple[np.ndarray, np.ndarray]] = []
        self.collections: list[tuple[Any, Any]] = []
        self.sealed: list[tuple[Any, Any]] = []  # what cannot be put back, and so must not change
        self.keep(own)

    def keep(self, thing: Any) -> None:
        if id(thing) in self.seen:
            return
        self.seen.add(id(thing))
        if isinstance(thing, np.ndarray):
            if thing.flags.writeable:
                self.arrays.append((thing, thing.copy()))
        elif isinstance(thing, dict | list | set | deque | tuple):
            if not isinstance(thing, tuple):
                self.collections.append((thing, thing.copy()))
            items = thing.values() if isinstance(thing, dict) else thing
            for item in items if set(map(type, items)) - PLAIN else ():
                if type(item) not in PLAIN:
                    self.keep(item)
        elif is_sealed(thing):
            self.sealed.append((thing, thing.copy() if isinstance(thing, TABLES) else fingerprint(thing)))
        elif hasattr(thing, "__dict__") and not is_shared(thing):
            self.keep(vars(thing))

    def restore(self) -> None:
        for thing, before in self.sealed:
            if not (thing.equals(before) if isinstance(thing, TABLES) else fingerprint(thing) == before):
                raise InputError(
                    f"the rule changes a {type(thing).__name__} as it chooses, which cannot be taken back when a row of"
                    " the log is rejected. Keep that in an array, a list or a dict, or change it in learn."
                )
        for array, kept in self.arrays:
            array[...] = kept
        for collection, kept in self.collections:
            collection.clear()
            (collection.update if isinstance(collection, dict | set) else collection.extend)(kept)


def is_sealed(thing: Any) -> bool:
    is_exempt = isinstance(thing, (Iterator, np.generic, *GENERATORS)) or is_shared(thing)
    return isinstance(thing, TABLES) or not (is_exempt or hasattr(thing, "__dict__"))


def is_shared(thing: Any) -> bool:
    return isinstance(thing, type | mesa.Model | mesa.Agent) or inspect.ismodule(thing) or inspect.isroutine(thing)


def refuse_iterators(agent: Any) -> None:
    for name, value in vars(agent).items():
        if isinstance(value, Iterator) and name in names_in_choosing(type(agent)):
            raise InputError(
                f"{type(agent).__name__} chooses with the iterator {name}, which cannot be wound back when a row of the"
                " log is rejected. Keep its place in a number, or go by self.t."
            )


def fields_to_restore(cls: type) -> set[str]:
    """Those that compiled code puts back. A user's class is then checked against Python, which puts back all."""
    if not is_builtin(cls):
        return {"t", *names_in_choosing(cls)}
    memory = [field for name, field in fields_of(cls).items() if field.is_state and name not in fields_of(BanditAgent)]
    return {"t", *(f.name for f in memory if f.kind in NUMBERS or "choose" in vars(declarer(cls, f.name)))}


def names_in_choosing(cls: type) -> set[str]:
    """Those in `choose`, and in every method and function that it may call."""
    names, size = {"choose"}, 0
    homes: dict[int, Any] = {id(owner): vars(owner) for owner in cls.__mro__}
    while size < (size := len(names) + len(homes)):
        for member in [home[name] for home in homes.values() for name in names & home.keys()]:
            function = getattr(member, "fget", None) or getattr(member, "__func__", member)
            if inspect.ismodule(member):
                homes[id(member)] = vars(member)
            elif inspect.isfunction(function) and inspect.isfunction(function := inspect.unwrap(function)):
                names |= set(names_in(function.__code__))
                if not (function.__module__ or "").startswith(LIBRARIES):
                    homes[id(function)] = {**function.__globals__, **inspect.getclosurevars(function).nonlocals}
    return names
