"""What `compare` returns: its findings, in words and figures too."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from bandit_abm.charts.view import View
from bandit_abm.experiments import verdict
from bandit_abm.experiments.reading import what_was_read
from bandit_abm.experiments.reruns import Reruns
from bandit_abm.model import TestbedModel
from bandit_abm.spec import limits

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Result(Reruns):
    def verdict(self) -> str:
        """What can be concluded, in plain words."""
        return verdict.verdict(self)

    def table(self) -> pd.DataFrame:
        """The summary as text, with as many digits as its intervals support."""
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
        """Curves with 95% bands: reward, optimal pulls and regret, or one column of `curves`.

        "pulls" stacks the arms' shares. With evolution, "share" stacks the groups', and "traits" shows each drawn
        parameter. `band="runs"` shades the middle 90% of the runs, and `bound` adds Lai and Robbins's to regret.
        """
        from bandit_abm.charts.curves import plot_curves

        return plot_curves(self, View(metric, logx, logy, band, bound), ax)

    def model(self, population: str | None = None, run: int = 0) -> TestbedModel:
        """That run as a fresh model, which gives the same numbers when stepped."""
        job = self.job_of(population)
        return job.make_model(limits.whole("run", run, 0, job.runs - 1))

    def __repr__(self) -> str:
        read = what_was_read(job.config for job in self.jobs.values())
        return "\n\n".join([*read, verdict.aligned(self.table()), self.verdict()])
