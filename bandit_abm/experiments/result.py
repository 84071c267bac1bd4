"""What `compare` returns: its findings, in words and figures too."""

from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bandit_abm.charts.source import Spread
from bandit_abm.charts.view import EVOLVED, View
from bandit_abm.engine.job import Job, Progress, share_of
from bandit_abm.errors import InputError, suggestion
from bandit_abm.experiments import tables, verdict
from bandit_abm.experiments.estimates import refuse_moved
from bandit_abm.experiments.export import csv_bytes
from bandit_abm.experiments.findings import Findings
from bandit_abm.experiments.repeat import what_was_read
from bandit_abm.experiments.statistics import ALPHA
from bandit_abm.model import TestbedModel
from bandit_abm.spec import limits
from bandit_abm.spec.notation import brief

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TRIAL_COLUMNS = 6  # without a context, whose columns lower the limit on rows in proportion
CURVES_HELD = 10_000  # runs times groups, from which a population's band is taken


class Result(Findings):
    """What `compare` returns: tables, figures and a verdict. Printing it shows the ranked table and the verdict.

    The tables are pandas DataFrames, made when first asked for, with the populations in the order of their rank. A
    population's own rows have the group `"all"`, and one with several groups has rows for each group too. Confidence
    intervals are taken over the runs, so a single run gives none.

    Attributes:
        ranking: The names of the populations, best first.
    """

    def verdict(self) -> str:
        """Say which population is the best, or that the runs cannot yet tell.

        Where there is an A/B test among the populations, it also gives the gain over that test, and its price in bias,
        power and type I error. For that price it plays the runs twice more.

        Returns:
            The conclusion, in plain words.
        """
        return verdict.verdict(self)

    def table(self) -> pd.DataFrame:
        """Format the main metrics of `summary` for reading.

        Returns:
            A ranked table of text. Each mean has its 95% confidence interval, and only the digits that this supports.
        """
        return verdict.ranked_table(self)

    def plot(
        self,
        metric: str | None = None,
        ax: Any = None,
        logx: bool = False,
        logy: bool = False,
        band: str = "mean",
        bound: bool = False,
    ) -> "Figure":
        """Draw the learning curves, with 95% confidence bands.

        Args:
            metric: One metric of `curves`, such as `"regret"`, or `"pulls"` for each arm's share of the pulls. With
                evolution, `"share"` shows the groups' shares and `"traits"` the evolving parameters. By default there
                are panels for reward, optimal pulls and regret, and `logy`, `band` and `bound` concern that of regret.
            ax: Your own matplotlib axes to draw on. They hold one panel.
            logx: Whether to put the steps on a log axis.
            logy: Whether to put the metric on a log axis.
            band: `"mean"` shades the confidence interval of the mean. `"runs"` shades the middle 90% of the runs, for
                which it plays them again.
            bound: Whether to draw Lai and Robbins's asymptotic lower bound on regret.

        Returns:
            The matplotlib figure.
        """
        from bandit_abm.charts.curves import plot_curves

        return plot_curves(self, View(metric, logx, logy, band, bound), ax)

    def model(self, population: str | None = None, run: int = 0) -> TestbedModel:
        """Open one run as a Mesa model, to step through it or look at its agents.

        Args:
            population: The name of a population. It may be left out if there is only one.
            run: The number of the run, from 0.

        Returns:
            A `TestbedModel` that has not yet taken a step. Stepping it gives the very numbers of that run.
        """
        job = self.job_of(population)
        return job.make_model(limits.whole("run", run, 0, job.runs - 1))

    @cached_property
    def arms(self) -> pd.DataFrame:
        """A row for each population, run and arm, with all the agents' pulls pooled. It plays the runs again.

        `count` is the number of pulls, and `estimate` their sample mean. `true_mean` is empty where the means move.
        """
        self.pool(self.jobs, level=False)
        return tables.stacked(
            (label, tables.arms(self.outcomes[label], self._pooled[label, False])) for label in self.ranking
        )

    def trials(self, population: str | None = None, runs: Collection[int] | None = None) -> pd.DataFrame:
        """List every pull of a population, by playing its runs again.

        Args:
            population: The name of a population. It may be left out if there is only one.
            runs: The numbers of the runs, such as `range(10)`. By default, all of them.

        Returns:
            A row for each run, step and agent, with its `group`, its `arm`, its `reward` and any context.
        """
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
        """Find how adaptive sampling affects the usual sample mean, confidence interval and z-test.

        It plays the runs twice more: as they were, and with equal arms. It is refused where an arm has no one true mean
        or a pull does not pay it: in a game, with drift and with collisions.

        Args:
            alpha: The significance level of the two-sided z-test. The interval's confidence level is 1 - `alpha`.
            progress: A function that is called with the share of the work that is done.

        Returns:
            A row for each population and arm. `bias` is that of the arm's sample mean, and `coverage` is the share of
            runs in which the interval holds the true mean. `power` is the share in which the test tells the arm from
            the first arm, and `false_positives` is that share with equal arms, which is the type I error rate. Each has
            `_low` and `_high`, a 95% confidence interval whatever `alpha` is.
        """
        if not 0 < limits.number("alpha", alpha) < 1:
            raise InputError(f"alpha must be between 0 and 1, such as 0.05, not {alpha}.")
        found = self.estimates_of(self.ranking, alpha, progress)
        refuse_moved(found.values())
        return tables.stacked((label, tables.estimates(self.outcomes[label], found[label])) for label in found)

    def spreads(self, progress: Progress | None = None) -> dict[str, Spread]:
        """For each population, some steps, and the ends of the middle 90% of each curve's runs, by step and group."""
        from bandit_abm.engine import details

        for label in list(self.jobs)[len(self._spreads) :]:  # one at a time, since the runs' own curves are large
            groups, tell = len(self.outcomes[label].groups), share_of(progress, len(self._spreads), len(self.jobs))
            ((steps, curves),) = details.curves([self.jobs[label]], CURVES_HELD // groups, self.workers, tell)
            self._spreads[label] = steps, {name: middle(values, groups) for name, values in curves.items()}
        return self._spreads

    def job_of(self, population: str | None) -> Job:
        by_text = {job.config.population.text: job for job in self.jobs.values()}
        job = self.job if population is None and len(self.jobs) == 1 else (by_text | self.jobs).get(str(population))
        if job is None:
            raise InputError(f"no population is called {population!r}.{suggestion(str(population), self.jobs)}")
        return job

    def __repr__(self) -> str:
        read = what_was_read(job.config for job in self.jobs.values())
        return "\n\n".join([*read, verdict.aligned(self.table()), self.verdict()])


def middle(values: np.ndarray, groups: int) -> np.ndarray:
    """The 5% and 95% quantiles over the first axis. pandas leaves out a group's gaps without a warning."""
    ends = pd.DataFrame(values.reshape(len(values), -1)).quantile([0.05, 0.95])
    # Groups that a subclass of the model brought in come last. Their runs' curves are not kept, so they get no band.
    newcomers = (0, groups - values.shape[2])
    return np.pad(ends.to_numpy().reshape(2, *values.shape[1:]), [(0, 0), (0, 0), newcomers], constant_values=np.nan)


def file_of(result: Result, name: str, view: View | None = None) -> bytes:
    """A table is named after the result's member that gives it. `view` is what the main figure shows."""
    stem, _, kind = name.partition(".")
    if kind == "csv":
        return csv_bytes(table() if callable(table := getattr(result, stem)) else table)
    if kind == "txt":
        return f"{result!r}\n".encode()
    from bandit_abm.charts.curves import curves_figure
    from bandit_abm.charts.style import image_bytes

    view = view or View()
    view = View(EVOLVED[stem], view.logx, colors=view.colors) if stem in EVOLVED else view
    return image_bytes(curves_figure(result, view, society=True), kind)
