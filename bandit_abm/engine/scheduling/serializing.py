"""Work as bytes, for a worker that can see neither the user's code nor their data files."""

import pickle
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

import cloudpickle

from bandit_abm.engine.job import Job
from bandit_abm.errors import InputError
from bandit_abm.model import TestbedModel
from bandit_abm.spec.fields import own_hints
from bandit_abm.spec.fingerprint import is_installed
from bandit_abm.spec.registry import is_builtin


def dumps(thing: Any, job: Job) -> bytes:
    """Something that holds this job, for `pickle.loads`."""
    network = job.config.network_spec
    named = [*job.config.users_classes, *([network.cls] if network else [])]
    users = [each for each in (*named, getattr(job.model, "func", TestbedModel)) if not is_builtin(each)]
    if not users and not (network and callable(network.data)):
        return pickle.dumps(thing)
    with users_code_by_value() as modules:
        # Annotations that are text can be resolved only here, where their module is.
        hints = {owner: own_hints(owner) for cls in named for owner in cls.__mro__ if owner.__module__ in modules}
        try:
            return cloudpickle.dumps(Call(last, Call(set_hints, hints), thing))
        except (TypeError, pickle.PicklingError) as error:
            names = " or ".join(cls.__name__ for cls in users) or "the network's function"
            raise InputError(f"{names} cannot be sent to a worker: {error}.") from None


class Call:
    """It unpickles as what the call returns."""

    def __init__(self, function: Any, *arguments: Any) -> None:
        self.reduced = function, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self.reduced


def last(*things: Any) -> Any:
    return things[-1]


def set_hints(hints: dict[type, dict[str, Any]]) -> None:
    for owner, resolved in hints.items():
        if any(isinstance(hint, str) for hint in vars(owner).get("__annotations__", {}).values()):
            owner.__annotations__ = resolved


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
    package = name.partition(".")[0]
    if type(module) is not ModuleType or module.__name__ != name or package == "bandit_abm":
        return False
    file = vars(module).get("__file__") or ""
    return file.endswith(".py") and not is_installed(package, getattr(sys.modules.get(package), "__file__", "") or file)
