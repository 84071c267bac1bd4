"""What a comparison did not keep, and finds by playing its runs again. Each is played once, when first asked for."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bandit_abm.charts.source import Spread
from bandit_abm.engine.job import Job
from bandit_abm.engine.results.outcome import Outcome
from bandit_abm.errors import InputError, suggestion
from bandit_abm.experiments import estimates, tables
from bandit_abm.experiments.estimates import Price, Progress, refuse, refuse_moved, too_many_rows, why_none
from bandit_abm.experiments.findings import Findings, priced
from bandit_abm.experiments.statistics import ALPHA
from bandit_abm.experiments.tables import Columns
from bandit_abm.spec import limits
from bandit_abm.spec.notation import brief

if TYPE_CHECKING:
    from bandit_abm.engine.details import Pooled

TRIAL_COLUMNS = 6  # without a context, whose columns lower the limit on rows in proportion
CURVES_HELD = 10_000  # runs times groups, from which a population's band is taken


class Reruns(Findings):
    def __init__(
        self, jobs: dict[str, Job], outcomes: dict[str, Outcome], workers: int | None = None, rank_by: str | None = None
    ) -> None:
        super().__init__(jobs, outcomes, workers, rank_by)
        self._pooled: dict[tuple[str, bool], Pooled] = {}  # by label, and whether the arms were made equal
        self._spreads: dict[str, Spread] = {}

    @cached_property
    def arms(self) -> pd.DataFrame:
        """A row for each population, run and arm, with all agents' pulls pooled. A mean that moves is left empty."""
        self.pool(self.jobs, level=False)
        return tables.stacked(
            (label, tables.arms(self.outcomes[label], self._pooled[label, False])) for label in self.ranking
        )

    def trials(self, population: str | None = None, runs: Collection[int] | None = None) -> pd.DataFrame:
        """A row for each pull of a population, in these runs or in all."""
        from bandit_abm.engine import details

        job = self.job_of(population)
        chosen = range(job.runs) if runs is None else runs
        if isinstance(chosen, str) or not isinstance(chosen, Collection) or len(chosen) == 0:
            raise InputError(f"runs must list the runs' numbers, such as [0, 7] or range(10), not {brief(runs)}.")
        limit = limits.ROWS * TRIAL_COLUMNS // (TRIAL_COLUMNS + len(job.config.payout.features))
        if (rows := len(chosen) * job.pulls_per_run) > limit:
            most = limit // job.pulls_per_run
            less = f"Ask for fewer runs, such as runs=range({most})." if most else "Use fewer steps or fewer agents."
            raise InputError(f"the trials would have {rows:,} rows, past the limit of {limit:,}. {less}")
        numbers = [limits.whole("run", run, 0, job.runs - 1) for run in chosen]
        return pd.DataFrame(details.trials(job, numbers, self.workers), copy=False)

    def estimates(self, alpha: float = ALPHA, progress: Progress | None = None) -> pd.DataFrame:
        """A row for each population and arm: the bias of its sample mean, and how the usual interval and test fare.

        `alpha` is the level of that test and that interval. `_low` and `_high` are always 95% intervals over the runs.
        """
        if not 0 < limits.number("alpha", alpha) < 1:
            raise InputError(f"alpha must be between 0 and 1, such as 0.05, not {alpha}.")
        found = self.estimates_of(self.ranking, alpha, progress)
        refuse_moved(found.values())
        return tables.stacked((label, tables.estimates(self.outcomes[label], found[label])) for label in found)

    def prices(self, progress: Progress | None = None) -> dict[str, Price]:
        """What the verdict quotes beside `gains()`. A study has stored what it takes, and one arm has no test."""
        found = {label: self.outcomes[label].estimates for label in priced(self.jobs)}
        if not all(found.values()):
            found = self.estimates_of(found, ALPHA, progress)
        refuse_moved(found.values())
        return {name: estimates.price(own, self.jobs[name]) for name, own in found.items() if len(own["bias"]) > 1}

    def estimates_of(self, labels: Collection[str], alpha: float, progress: Progress | None) -> dict[str, Columns]:
        refuse(why_none([self.jobs[label] for label in labels]))
        self.pool(labels, True, progress)
        return {name: estimates.figures(self._pooled[name, False], self._pooled[name, True], alpha) for name in labels}

    def pool(self, labels: Collection[str], level: bool, progress: Progress | None = None) -> None:
        """Play these populations again for their arms' results, and with `level` on equal arms too."""
        from bandit_abm.engine import details

        refuse(too_many_rows([self.jobs[label] for label in labels]))
        if keys := [key for label in labels for key in sorted({(label, False), (label, level)} - self._pooled.keys())]:
            jobs = [replace(self.jobs[label], is_level=is_level) for label, is_level in keys]
            self._pooled |= zip(keys, details.pooled(jobs, self.workers, progress), strict=True)

    def spreads(self, progress: Progress | None = None) -> dict[str, Spread]:
        """For each population, some steps, and the ends of the middle 90% of each curve's runs, by step and group."""
        from bandit_abm.engine import details

        def tell(share: float) -> None:
            if progress:
                progress((len(self._spreads) + share) / len(self.jobs))

        for label in list(self.jobs)[len(self._spreads) :]:  # one at a time, since the runs' own curves are large
            most = CURVES_HELD // len(self.outcomes[label].groups)
            ((steps, curves),) = details.curves([self.jobs[label]], most, self.workers, tell)
            self._spreads[label] = steps, {name: middle(values) for name, values in curves.items()}
        return self._spreads

    def job_of(self, population: str | None) -> Job:
        by_text = {job.config.population.text: job for job in self.jobs.values()}
        job = self.job if population is None and len(self.jobs) == 1 else (by_text | self.jobs).get(str(population))
        if job is None:
            raise InputError(f"no population is called {population!r}.{suggestion(str(population), self.jobs)}")
        return job


def middle(values: np.ndarray) -> np.ndarray:
    """The 5% and 95% quantiles over the first axis. pandas leaves out a group's gaps without a warning."""
    ends = pd.DataFrame(values.reshape(len(values), -1)).quantile([0.05, 0.95])
    return ends.to_numpy().reshape(2, *values.shape[1:])
