"""Which metric ranks populations, and the words for it."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from bandit_abm.engine.job import Job
from bandit_abm.engine.results.outcome import Outcome
from bandit_abm.errors import InputError, suggestion
from bandit_abm.measures.base import Measure
from bandit_abm.measures.builtin import FITNESS, MEASURES, REGRET, REWARD, SHARE, TOTAL_REWARD
from bandit_abm.measures.names import distinct

AMOUNTS = {REGRET: "regret", FITNESS: "fitness", REWARD: "reward", TOTAL_REWARD: "total reward"}


def league_of(job: Job) -> int:
    """Equal for jobs whose regret is measured from the same best."""
    return job.config.num_agents if job.config.collisions else 0


def measures_of(sources: Iterable[Job | Outcome]) -> dict[str, Measure]:
    """Ours, and any that users declared."""
    return MEASURES | distinct(each for source in sources for each in source.measures.values() if each.is_users)


def check_metric(name: Any, jobs: Collection[Job], key: str = "rank_by") -> None:
    """Refuse a metric that cannot rank these jobs. `key` is what the user calls it."""
    choices = {name: each for name, each in measures_of(jobs).items() if each.over_run and each is not SHARE}
    if not isinstance(name, str) or name not in choices:
        raise InputError(f"{key} must be a metric of a run, not {name!r}.{suggestion(str(name), choices)}")
    plans, metric = [job.config for job in jobs], choices[name]
    if metric.of_evolution and not any(plan.evolution for plan in plans):
        raise InputError(f'{key} = "{name}" is measured only with evolution. Add evolution = "turnover".')
    if metric.of_stopping and not any(plan.tests for plan in plans):
        raise InputError(f'{key} = "{name}" needs a rule that stops, such as random(until=sure).')
    if metric.alone is not None and all(job.config.num_agents == 1 and not job.model for job in jobs):
        raise InputError(f"the metric {name!r} needs a population of several agents.")


def check_one_best(jobs: Iterable[Job], remedy: str) -> None:
    if len(set(map(league_of, jobs)) - {0}) > 1:
        raise InputError(
            "with collisions, populations of different sizes have different bests, so regret cannot rank them."
            f" {remedy}"
        )


def met_other_means(played: Iterable[tuple[Job, Outcome]]) -> bool:
    """Whether two populations that were given the same arms met other means in some run."""
    by_arms = defaultdict(list)
    for job, outcome in played:
        if outcome.means_met is not None:
            plan = job.config
            by_arms[str(plan.arms_spec), str(plan.drift_spec), plan.num_arms, plan.mean_reward].append(
                outcome.means_met
            )
    return any(not np.allclose(own, own[0], rtol=1e-9, atol=0) for own in by_arms.values())


def words_for(metric: Measure) -> tuple[str, str, str]:
    """Such as "less regret", "more regret" and "least regret": for better, for worse and for best."""
    noun = AMOUNTS.get(metric, metric.heading)
    up, down = (
        (("more", "most"), ("less", "least")) if metric in AMOUNTS else (("higher", "highest"), ("lower", "lowest"))
    )
    good, bad = (down, up) if metric.lower_is_better else (up, down)
    return f"{good[0]} {noun}", f"{bad[0]} {noun}", f"{good[1]} {noun}"
