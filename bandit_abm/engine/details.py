"""What a comparison does not keep. A run depends on its seed alone, so playing it again gives the very same pulls."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bandit_abm.engine.job import Job, Progress
from bandit_abm.engine.results.merging import joined
from bandit_abm.engine.results.tallies import Arrays
from bandit_abm.engine.runs import Runs
from bandit_abm.engine.scheduling import scheduler
from bandit_abm.world import samples


@dataclass
class Pooled:
    """All agents' pulls, over all steps. Each array is by run and arm."""

    true_means: np.ndarray  # in the last step
    counts: np.ndarray
    means: np.ndarray  # NaN where the arm was never pulled
    variances: np.ndarray  # NaN where it has under two results
    means_moved: bool  # in any run


def pooled(jobs: Sequence[Job], workers: int | None = None, progress: Progress | None = None) -> list[Pooled]:
    """A job with `is_level` pays every pull as if its arm had the first arm's mean."""
    found = []
    for arrays in replayed([replace(job, detail="arms") for job in jobs], workers, progress):
        sample = arrays["samples"].swapaxes(0, 1)
        counts = sample[samples.COUNTS]
        means, variances = np.where(counts > 0, sample[samples.MEANS], np.nan), samples.variances(sample)
        found.append(Pooled(arrays["true_means"], counts.astype(int), means, variances, bool(arrays["moved"].any())))
    return found


def trials(job: Job, runs: Sequence[int], workers: int | None = None, progress: Progress | None = None) -> Arrays:
    """The columns run, step, agent, group, arm and reward, and then any of the context, for each pull of these runs."""
    (columns,) = replayed([replace(job, detail="trials", chosen=runs)], workers, progress)
    names = (f"context[{name}]" for name in job.config.payout.features)
    context = dict(zip(names, columns.pop("context").T, strict=True))
    return columns | context


def curves(
    jobs: Sequence[Job], runs: int, workers: int | None = None, progress: Progress | None = None
) -> list[tuple[np.ndarray, Arrays]]:
    """For each job, some of its steps, and each curve of its first runs there, by run, step and group."""
    again = [replace(job, detail="curves", chosen=range(min(runs, job.runs))) for job in jobs]
    return [
        (job.kept_steps, {name: values.swapaxes(1, 2) for name, values in arrays.items()})
        for job, arrays in zip(again, replayed(again, workers, progress), strict=True)
    ]


def replayed(jobs: Sequence[Job], workers: int | None, progress: Progress | None) -> list[Arrays]:
    """It prints no notes, since the comparison has said which classes run in Python."""
    piles = scheduler.run([*map(Runs, jobs)], scheduler.Pile, workers, progress, lambda note: None)
    return [joined(pile.results, 0) for pile in piles]
