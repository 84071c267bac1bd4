"""What the usual test and the usual interval conclude after an experiment, and how often they are wrong."""

from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy import special

from bandit_abm.engine.job import Job, Progress
from bandit_abm.errors import InputError
from bandit_abm.experiments.statistics import ALPHA, mean_interval, share_interval
from bandit_abm.experiments.tables import ENDS, Columns
from bandit_abm.spec import limits
from bandit_abm.world.samples import usual_test

if TYPE_CHECKING:
    from bandit_abm.engine.details import Pooled

FIGURES = ("bias", "coverage", "power", "false_positives")
MEANINGLESS = "{}, so bias, coverage and power have no meaning."


def arm_rows(jobs: Collection[Job]) -> int:
    return sum(job.runs * job.config.num_arms for job in jobs)


def too_many_rows(jobs: Collection[Job]) -> str:
    """Why `arms` is too large to make, if it is."""
    size = f"the table of each run's arms would have {arm_rows(jobs):,} rows, past the limit of {limits.ROWS:,}."
    return f"{size} Compare fewer populations, or use fewer runs." if arm_rows(jobs) > limits.ROWS else ""


def why_none(jobs: Collection[Job]) -> str:
    """Why these jobs have no estimates, where that is known before they are played again."""
    if any(job.config.payout.is_game for job in jobs):
        return MEANINGLESS.format("in a game an arm has no one true mean")
    if any(job.config.drift_spec for job in jobs):
        return MEANINGLESS.format("with drift an arm has no one true mean")
    if any(job.config.collisions for job in jobs):
        return MEANINGLESS.format("with collisions a pull does not pay its arm's mean")
    return too_many_rows(jobs)


def refuse(reason: str) -> None:
    if reason:
        raise InputError(reason)


def estimate(job: Job, workers: int | None, progress: Progress | None) -> Columns:
    """Plays a job twice more: as it was, and with equal arms."""
    from bandit_abm.engine.details import pooled

    real, level = pooled([job, replace(job, is_level=True)], workers, progress)
    return figures(real, level)


def figures(real: "Pooled", level: "Pooled", alpha: float = ALPHA) -> Columns:
    """Each figure by arm, with its 95% interval. Where the means moved, all are empty."""
    critical, errors = -special.ndtri(alpha / 2), real.means - real.true_means
    covered = np.abs(errors) <= critical * np.sqrt(real.variances / np.maximum(real.counts, 1))
    found = np.full((len(FIGURES), errors.shape[1], len(ENDS)), np.nan)
    if not real.means_moved:
        found[0] = [mean_interval(arm[~np.isnan(arm)]) for arm in errors.T]
        for row, flags in enumerate([covered, told_apart(real, critical), told_apart(level, critical)], 1):
            found[row] = list(map(share_interval, flags.T))
        found[2:, 0] = np.nan  # the first arm is not tested against itself
    return {name + end: found[i, :, j] for i, name in enumerate(FIGURES) for j, end in enumerate(ENDS)}


class Price(NamedTuple):
    """A population's estimates in brief: means over the arms that are tested against the first, and the worst bias."""

    false_positives: float
    power: float  # on the arms that differ from the first, if any do
    bias: float


def price(found: Columns, job: Job) -> Price:
    arms = job.config.arms.values
    unequal = arms["draws_means"] | ~np.isclose(arms["means"][1:], arms["means"][0], rtol=1e-12, atol=0)
    power, bias = mean_interval(found["power"][1:][unequal])[0], found["bias"][np.nanargmax(np.abs(found["bias"]))]
    return Price(found["false_positives"][1:].mean(), power, bias)


def refuse_moved(found: Collection[Columns]) -> None:
    """A user's arms or model may move the means with no drift, which only playing them shows."""
    if any(np.isnan(each["coverage"]).all() for each in found):
        raise InputError(MEANINGLESS.format("the arms' means move during a run"))


def told_apart(pooled: "Pooled", critical: float) -> np.ndarray:
    """By run and arm, whether the usual test tells the arm from the first."""
    squared_errors = pooled.variances / np.maximum(pooled.counts, 1)
    return usual_test(pooled.means - pooled.means[:, :1], squared_errors + squared_errors[:, :1], critical)
