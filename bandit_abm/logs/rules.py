"""A rule, made ready for a log."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from bandit_abm.agents import Exp3Agent
from bandit_abm.config import Config
from bandit_abm.data.log import as_name
from bandit_abm.data.rewards import ArmData
from bandit_abm.engine.job import Job
from bandit_abm.engine.scheduling.scheduler import cores
from bandit_abm.errors import InputError
from bandit_abm.experiments.compare import labelled
from bandit_abm.spec import limits
from bandit_abm.spec.fields import Each
from bandit_abm.spec.notation import Spec
from bandit_abm.spec.parts import Part
from bandit_abm.spec.registry import users_members
from bandit_abm.world.arms.base import Arms
from bandit_abm.world.arms.payout import Payout
from bandit_abm.world.arms.table import BORROWED_ROWS


@dataclass
class LoggedPayout(Payout):
    names: tuple[str, ...] = ()  # of the arms, for a rule that is given shares by name


class LoggedArms(Arms, name="logged", abstract=True):
    """They only tell a rule what the rewards are like. The log pays."""

    @classmethod
    def plan(cls, spec: Spec, *_: Any) -> tuple[Part, Payout]:
        return Part.of(cls, spec.data.num_arms, means=0.0, names=spec.data.names), spec.data


def rules_of(given: Any) -> dict[str, Spec]:
    """Each rule by its label, from what `compare` takes as populations."""
    rules = {}
    for label, population in labelled(given).items():
        if population.size > 1 or population.groups[0].cost:
            raise InputError(f"a log is read by one agent, so give one rule with no count or cost, not {population}.")
        rules[label] = rule = population.groups[0].spec
        for name, value in rule.parameters.items():
            if isinstance(value, Each):
                raise InputError(f"{name}={value} needs several agents, and a log is read by one. Give one value.")
        for name in users_members(rule.cls)[0].keys() & {"step", "advance"}:
            raise InputError(f"{rule.cls.__name__} overrides {name}, which a log never calls. Use choose and learn.")
    return rules


def needs_bounds(rule: Spec) -> bool:
    return issubclass(rule.cls, Exp3Agent)


def payout_of(data: ArmData, features: tuple[str, ...] = (), is_bounded: bool = False) -> Payout:
    """What a rule is told of the data's arms. With `is_bounded`, any rewards in 0..1 count as Bernoulli ones."""
    k, centre = len(data.names), data.mean
    if data.binary or (is_bounded and data.rows.min() >= 0 and data.rows.max() <= 1):
        family, noise, variance = "bernoulli", np.zeros(k), centre * (1 - centre)
    else:  # as in `table`, each arm borrows some of the whole log's variance, since its own rows may agree by luck
        own = np.maximum(data.counts - 1, 0)
        squares = own * data.sds**2 + BORROWED_ROWS * data.rows.var(ddof=len(data.rows) > 1)
        family, noise = "gaussian", np.sqrt(squares / (own + BORROWED_ROWS))
        variance = np.mean(noise**2)
    scale: Any = partial(tuple, (centre, float(np.sqrt(variance)) or 1.0))  # unlike a lambda, it can be pickled
    names = tuple(str(as_name(name)) for name in data.names)
    return LoggedPayout("the log's", family, k, noise, 1, None, scale, features, reach=data.reach, names=names)


def job_of(rule: Spec, payout: Payout, steps: int, seed: int = 0, runs: int = 1) -> Job:
    arms = Spec(LoggedArms)
    arms.data = payout
    return Job(Config(population=rule, arms=arms, horizon=steps), runs, steps, seed)


def workers_of(workers: int | None) -> int:
    return cores() if workers is None else limits.whole("workers", workers, 1, limits.WORKERS)
