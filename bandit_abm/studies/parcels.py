"""A job as bytes, for a worker that can see neither the user's code nor their data files."""

import pickle
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from bandit_abm.config import Config
from bandit_abm.engine.job import Job
from bandit_abm.errors import InputError
from bandit_abm.spec.fields import own_hints
from bandit_abm.spec.fingerprint import LIBRARIES
from bandit_abm.spec.registry import is_builtin
from bandit_abm.studies.keys import software


def pack(job: Job) -> bytes:
    plan = job.config
    classes = plan.users_classes + [spec.cls for spec in [plan.network_spec] if spec and not is_builtin(spec.cls)]
    contents = (plan.arguments, (job.runs, job.steps, job.seed, job.measure_from))
    if not classes:
        return pickle.dumps(({}, *contents))
    with users_code_by_value() as (pickler, modules):
        # Annotations that are text can be resolved only here, where their module is.
        hints = {owner: own_hints(owner) for cls in classes for owner in cls.__mro__ if owner.__module__ in modules}
        try:
            return pickler.dumps((hints, *contents))
        except (TypeError, pickle.PicklingError) as error:
            names = " or ".join(cls.__name__ for cls in classes)
            raise InputError(f"{names} cannot be sent to a worker: {error}.") from None


def unpack(parcel: bytes, expected: dict[str, str]) -> Job:
    for name, version in expected.items():
        if software().get(name) != version:
            raise InputError(
                f"{name} is {software().get(name)} on a worker, and {version} here, so their numbers could differ."
                " Install the same on all."
            )
    hints, arguments, sizes = pickle.loads(parcel)
    for owner, resolved in hints.items():
        if any(isinstance(hint, str) for hint in vars(owner).get("__annotations__", {}).values()):
            owner.__annotations__ = resolved
    return Job(Config(**arguments), *sizes)


@contextmanager
def users_code_by_value() -> Iterator[tuple[Any, set[str]]]:
    """Gives cloudpickle, set to send the user's modules whole and not by name, and those modules' names."""
    try:
        import cloudpickle
    except ImportError:
        raise InputError("sending your own classes to other processes needs cloudpickle. Install it.") from None
    registered = cloudpickle.list_registry_pickle_by_value()
    users = {name: module for name, module in list(sys.modules.items()) if is_users(name, module)}
    added = [module for name, module in users.items() if name not in registered]
    for module in added:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield cloudpickle, {"__main__", *users}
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
