"""What a user's code touches, and faults in it that would give wrong numbers however the job ran."""

import copy
import inspect
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

import numpy as np

from bandit_abm.agents import BanditAgent
from bandit_abm.engine.job import Job
from bandit_abm.errors import UnfitError
from bandit_abm.spec.fields import FRAMEWORKS
from bandit_abm.spec.fingerprint import fingerprint, names_in
from bandit_abm.spec.parts import Commons
from bandit_abm.spec.registry import code_digest, is_builtin, users_members

MOST_ARMS = 12  # that are sampled, from the lowest mean to the highest
SAMPLES = (1_000, 100_000)  # a first look, and a close one if that leaves a doubt
BATCHES = 50  # so that rewards which depend on those before them get an honest error
CLEAR = (4, 8)  # standard errors, for each look


def check_payments(job: Job) -> None:
    """Refuse arms whose rewards clearly do not average to their `means`, which regret is measured from."""
    if is_builtin(job.config.arms.cls):
        return
    with leaving_no_trace(job):
        arms, rng = job.config.arms.build(Commons()), np.random.default_rng(0)
        if arms.draws_means:
            arms.draw(rng)
        arms.set_means_of_a_pull(rng)
        order = np.argsort(arms.means)
        for arm in order[np.unique(np.linspace(0, len(order) - 1, MOST_ARMS).astype(int))].tolist():
            if all(
                (paid := mismatch(arms, arm, n, clear, rng)) is not None
                for n, clear in zip(SAMPLES, CLEAR, strict=True)
            ):
                raise UnfitError(
                    f"{type(arms).__name__}.pay averages {paid:.3g} on arm {arm}, whose mean is {arms.means[arm]:.3g}."
                    " Regret is measured from means, so make pay average to them."
                )


def mismatch(arms: Any, arm: int, samples: int, clear: float, rng: np.random.Generator) -> float | None:
    """The arm's average reward, if that is far from its mean. A pull may move the mean, before or after it pays."""
    arms = copy.deepcopy(arms)
    before, paid, after = np.array(
        [(arms.means[arm], arms.pay(arm, rng), arms.means[arm]) for _ in range(samples)], float
    ).T
    if not np.isfinite(paid).all():
        return None  # the world refuses it in its own words
    # A rare reward may not have come.
    unseen = (30 if samples == SAMPLES[-1] else 1e-6) / samples * max(np.ptp(paid - before), abs(before[0]), 1)
    for means in (before, after):
        gaps = (paid - means).reshape(BATCHES, -1).mean(1)
        if abs(gaps.mean()) <= clear * gaps.std(ddof=1) / np.sqrt(BATCHES) + unseen:
            return None
    return float(before[0] + np.mean(paid - before))


@contextmanager
def leaving_no_trace(job: Job) -> Iterator[None]:
    """Refuse classes that change something which outlives a run, since the next would not be independent of it."""
    before = lasting_state(job)
    try:
        yield
    finally:
        for (cls, name), digest in lasting_state(job).items():
            if before.get((cls, name)) != digest:
                raise UnfitError(
                    f"{cls.__name__} changes {name}, which outlives a run, so runs would depend on each other."
                    " Declare it as State[...]. To share it among a run's agents, put it on the class, and reach it"
                    " through self."
                )


def lasting_state(job: Job) -> dict[tuple[type, str], str]:
    """A digest of each thing that the job's own classes hold or read."""
    state: dict[tuple[type, str], str] = {}
    for cls in job.config.users_classes:
        members, _ = users_members(cls)
        things = dict(members)
        for function in filter(inspect.isfunction, map(inspect.unwrap, members.values())):
            scope = function.__globals__
            things |= {name: scope[name] for name in names_in(function.__code__) if name in scope}
            things |= inspect.getclosurevars(function).nonlocals
        state |= {
            (cls, name): fingerprint(v) for name, v in things.items() if not (callable(v) or isinstance(v, ModuleType))
        }
        state[cls, "a global"] = code_digest(cls)
    return state


def names_read_by(cls: type) -> set[str]:
    """Those in a rule's own code, and in that of any function which it names."""
    owners = [c for c in cls.__mro__ if c not in BanditAgent.__mro__ and c.__module__ not in FRAMEWORKS]
    members = [member for owner in owners for member in vars(owner).values()]
    return {name for function in functions_reached(members) for name in names_in(function.__code__)}


def functions_reached(members: Iterable[Any]) -> set[Any]:
    """The functions behind a class's members, and all that those name or hold."""
    waiting, known = list(members), set()
    while waiting:
        member = waiting.pop()
        function = getattr(member, "fget", None) or getattr(member, "__func__", member)
        if inspect.isfunction(function) and function not in known:
            known.add(function)
            names, closure = set(names_in(function.__code__)), inspect.getclosurevars(function).nonlocals
            named = [inspect.unwrap(function), *map(function.__globals__.get, names), *closure.values()]
            waiting += named + [vars(each).get(name) for each in named if hasattr(each, "__dict__") for name in names]
    return known
