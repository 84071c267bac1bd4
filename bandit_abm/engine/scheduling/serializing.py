"""A job as bytes, for a worker that can see neither the user's code nor their data files."""

import pickle
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import fields
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest import mock

import cloudpickle

from bandit_abm.config import Config
from bandit_abm.engine.job import Job
from bandit_abm.errors import InputError
from bandit_abm.model import TestbedModel
from bandit_abm.spec.fields import own_hints
from bandit_abm.spec.fingerprint import LIBRARIES
from bandit_abm.spec.registry import is_builtin, is_ours, patches
from bandit_abm.world.open_world import OpenWorld


def pack(job: Job) -> bytes:
    config = job.config
    named = [spec.cls for spec in (config.network_spec,) if spec] + [
        part.cls for part in (*config.agents, config.arms, config.drift)
    ]
    classes = [*named, getattr(job.model, "func", TestbedModel), OpenWorld]
    contents = (config.arguments, {each.name: getattr(job, each.name) for each in fields(job) if each.name != "config"})
    changes = [patch for cls in classes for patch in patches(cls)]
    if not changes and all(map(is_builtin, classes)):
        return pickle.dumps(({}, [], *contents))
    with users_code_by_value() as modules:
        # Annotations that are text can be resolved only here, where their module is.
        hints = {owner: own_hints(owner) for cls in named for owner in cls.__mro__ if owner.__module__ in modules}
        try:
            return cloudpickle.dumps((hints, changes, *contents))
        except (TypeError, pickle.PicklingError) as error:
            names = " or ".join(cls.__name__ for cls in classes if not is_ours(cls))
            raise InputError(f"{names} cannot be sent to a worker: {error}.") from None


@contextmanager
def unpacked(parcel: bytes) -> Iterator[Job]:
    """The job, and for as long as it is in use, what its sender had patched onto our classes."""
    hints, changes, arguments, settings = pickle.loads(parcel)
    for owner, resolved in hints.items():
        if any(isinstance(hint, str) for hint in vars(owner).get("__annotations__", {}).values()):
            owner.__annotations__ = resolved
    with ExitStack() as stack:
        for owner, name, member in changes:
            stack.enter_context(mock.patch.object(owner, name, member, create=True))
        yield Job(Config(**arguments), **settings)


@contextmanager
def users_code_by_value() -> Iterator[set[str]]:
    """Sets cloudpickle to send the user's modules whole and not by name, and gives those modules' names."""
    registered = cloudpickle.list_registry_pickle_by_value()
    users = {name: module for name, module in list(sys.modules.items()) if is_users(name, module)}
    added = [module for name, module in users.items() if name not in registered]
    for module in added:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield {"__main__", *users}
    finally:
        for module in added:
            cloudpickle.unregister_pickle_by_value(module)


def is_users(name: str, module: Any) -> bool:
    """Whether a module is Python source that was not installed."""
    if type(module) is not ModuleType or module.__name__ != name or name.partition(".")[0] == "bandit_abm":
        return False
    file = vars(module).get("__file__") or ""
    installed = file.startswith(LIBRARIES) or {"site-packages", "dist-packages"} & set(Path(file).parts)
    return file.endswith(".py") and not installed
