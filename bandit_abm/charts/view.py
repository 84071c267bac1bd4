"""What a figure is asked to show. It is checked before any work, and needs no matplotlib."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from bandit_abm.agents.family import bernoulli_kl
from bandit_abm.config import Config
from bandit_abm.engine.job import Job
from bandit_abm.errors import InputError, suggestion
from bandit_abm.measures.base import Measure

TRAITS, PULLS = "traits", "pulls"
EVOLVED = {"groups": "share", "traits": TRAITS}  # the figures of evolution, and what they plot
BANDS = ("mean", "runs")
type Wearer = tuple[str, int]  # of a colour: a group's label, or "" for a mixed population, and which of that name
type Colors = tuple[tuple[Wearer, int], ...]


@dataclass(frozen=True)
class View:
    """Without a metric there are several panels, and `logy`, `band` and `bound` concern that of regret."""

    metric: str | None = None
    logx: bool = False
    logy: bool = False
    band: str = "mean"
    bound: bool = False
    colors: Colors = ()  # to keep from other charts

    def check(self, plans: Collection[Config], measures: Mapping[str, Measure]) -> None:
        metrics = [*(name for name, each in measures.items() if each.title), TRAITS, PULLS]
        metric, evolving = self.metric, [plan for plan in plans if plan.evolution]
        for name, value, choices in (("metric", metric or "regret", metrics), ("band", self.band, BANDS)):
            if value not in choices:
                raise InputError(f"unknown {name} {value!r}.{suggestion(str(value), choices)}")
        if metric in ("fitness", "share", TRAITS) and not evolving:
            raise InputError(f"{metric!r} is measured only with evolution. Add evolution='turnover'.")
        if metric == TRAITS and not any(any(plan.traits) for plan in evolving):
            raise InputError(
                "no parameter evolves, so there are no traits. Write one as uniform(low, high) or each([a, b])."
            )
        asked = [name for name in ("logy", "band", "bound") if getattr(self, name) != getattr(View, name)]
        if asked and (metric in ("share", TRAITS, PULLS) or (evolving and not metric)):
            raise InputError(f"{asked[0]} has no effect on the figure of {metric or 'evolution'}. Plot 'regret'.")
        if self.bound and metric not in (None, "regret"):
            raise InputError(f"Lai and Robbins's bound is on regret, not on {metric}. Plot 'regret'.")
        if self.bound and len(set(map(lai_robbins, plans))) > 1:
            raise InputError("Lai and Robbins's bound differs between the arms of one figure. Leave bound out.")


def lai_robbins(plan: Config) -> float:
    """The C in C ln t: each worse arm's gap over its divergence from the best, summed."""
    arms, family = plan.arms.values, plan.payout.family
    obstacles = {
        "of a game": plan.payout.is_game,
        "with contexts": plan.payout.features,
        "that each run draws. Give their means, as in bernoulli([0.4, 0.6])": arms["draws_means"],
        "that are neither Gaussian nor Bernoulli": not family or (family == "gaussian" and plan.arms.cls.reads_files),
        "with drift": plan.drift_spec,
        "with a network": plan.wiring,
        "with collisions": plan.collisions,
    }
    for obstacle in filter(obstacles.get, obstacles):
        raise InputError(f"Lai and Robbins's bound does not hold for arms {obstacle}.")
    means = np.asarray(arms["means"])
    worse, best = means < means.max(), means.max()
    gaps = best - means[worse]
    if family == "gaussian":
        return float((2 * plan.payout.noise[worse] ** 2 / gaps).sum())
    return float((gaps / (plan.payout.trials * bernoulli_kl(means[worse], best))).sum()) if best < 1 else 0.0


def evolution_files(jobs: Iterable[Job], kind: str = "png") -> list[str]:
    """The files that show what evolved."""
    plans = [job.config for job in jobs if job.config.evolution]
    groups = [f"groups.{kind}"] if any(len(plan.agents) > 1 for plan in plans) else []
    return [*groups, f"traits.{kind}", "traits.csv"] if any(any(plan.traits) for plan in plans) else groups
