"""What `compare` returns: its findings, in words and figures too."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from bandit_abm.errors import InputError, suggestion
from bandit_abm.experiments import verdict
from bandit_abm.experiments.findings import Findings
from bandit_abm.experiments.reading import what_was_read
from bandit_abm.model import TestbedModel
from bandit_abm.spec import limits

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Result(Findings):
    def verdict(self) -> str:
        """What can be concluded, in plain words."""
        return verdict.verdict(self)

    def table(self) -> pd.DataFrame:
        """The summary as text, with as many digits as its intervals support."""
        return verdict.ranked_table(self)

    def plot(self, metric: str | None = None, ax: Any = None, logx: bool = False) -> "Figure":
        """Curves with 95% bands: reward, optimal pulls and regret, or one column of `curves`.

        With evolution, "share" stacks the groups' shares, and "traits" shows each drawn parameter.
        """
        from bandit_abm.charts.curves import plot_curves

        return plot_curves(self, metric, ax, logx)

    def model(self, population: str | None = None, run: int = 0) -> TestbedModel:
        """That run as a fresh model, which gives the same numbers when stepped."""
        by_text = {job.config.population.text: job for job in self.jobs.values()}
        job = self.job if population is None and len(self.jobs) == 1 else (by_text | self.jobs).get(str(population))
        if job is None:
            raise InputError(f"no population is called {population!r}.{suggestion(str(population), self.jobs)}")
        run = limits.whole("run", run, 0, job.runs - 1)
        return job.make_model(run)

    def __repr__(self) -> str:
        read = what_was_read(job.config for job in self.jobs.values())
        return "\n\n".join([*read, verdict.aligned(self.table()), self.verdict()])
