"""Arms that are estimated from a table of past pulls."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from bandit_abm.data.cells import Data
from bandit_abm.data.rewards import ArmData, read_arms
from bandit_abm.errors import InputError
from bandit_abm.spec.fields import PerArm, State
from bandit_abm.spec.notation import Spec, parse
from bandit_abm.spec.parts import Part, shared
from bandit_abm.world.arms.base import Arms
from bandit_abm.world.arms.payout import Payout

BORROWED_ROWS = 2  # the fewest that give an arm of two rows draws with a finite variance


class TableArms(Arms):
    """Arms from a CSV, Excel or Parquet file: a log, counted outcomes, totals, or a column for each arm.

    The data only estimate the means, so each run draws its own, unless `exact` is true.
    """

    reads_files = True

    path: str
    arm: str | None = None
    reward: str | None = None
    successes: str | None = None
    trials: str | None = None
    exact: bool = False
    sheet: str | None = None
    count: str | None = None
    columns: list[str] | str | None = None

    means: State[PerArm]
    binary: State[bool]
    observed: State[np.ndarray]
    counts: State[np.ndarray]
    sd: State[np.ndarray]
    rows: State[np.ndarray]
    first_row: State[np.ndarray]
    prior: State[np.ndarray]
    error: State[np.ndarray]

    def draw(self, rng: Generator) -> None:
        for arm in range(len(self.means)):
            mean, n = self.observed[arm], self.counts[arm]
            if self.binary:
                self.means[arm] = rng.beta(self.prior[0] + mean * n, self.prior[1] + (1 - mean) * n)
            else:
                self.means[arm] = mean + self.error[arm] * rng.standard_t(n - 1 + BORROWED_ROWS)

    def pay(self, arm: int, rng: Generator) -> float:
        if self.binary:
            return 1.0 if rng.random() < self.means[arm] else 0.0
        row = self.first_row[arm] + int(rng.random() * self.counts[arm])
        return self.rows[row] + (self.means[arm] - self.observed[arm])

    @classmethod
    def plan(cls, spec: Spec, *others: Any) -> tuple[Part, Payout]:
        part, payout = super().plan(spec, *others)
        return part, replace(payout, reach=spec.data.reach if cls.pay is TableArms.pay else None)

    @classmethod
    def load(cls, parameters: dict[str, Any]) -> ArmData:
        options = {name: value for name, value in parameters.items() if name not in ("path", "exact")}
        return read_arms(parameters["path"], **options)

    @classmethod
    def starting_values(cls, spec: Spec) -> dict[str, Any]:
        data: ArmData = spec.data
        return spec.parameters | {
            "columns": None,
            "family": "bernoulli" if data.binary else "gaussian",
            "names": data.names,
            "means": data.means,
            "draws_means": not spec.parameters["exact"],
            "binary": data.binary,
            "observed": shared(data.means, float),
            "counts": shared(data.counts, float),
            "sd": shared(data.sds, float),
            "rows": shared(data.rows, float),
            "first_row": shared(np.cumsum(data.counts) - data.counts, np.int64),
            "prior": shared(pooled_prior(data) if data.binary else (), float),
            "error": shared(() if data.binary else standard_errors(data), float),
        }


def table(data: Data, **parameters: Any) -> Spec:
    """Make arms from a table of past results, as in `arms=table(frame, arm="page", reward="bought")`.

    The table is a log with a row for each pull, counted outcomes, totals, or a column for each arm. The arguments say
    which. Rewards of 0 and 1 give Bernoulli arms, and others are resampled from the arm's own rows.

    Args:
        data: A DataFrame, or the path of a CSV, Excel or Parquet file.
        **parameters: The keywords below.

    Keyword Args:
        arm: The column that names each row's arm. It may be left out if only one column is text.
        reward: The column of rewards. It may be left out if only one column is numeric.
        count: The column that says how many pulls had the row's reward.
        successes: In a table of totals, the column of successes.
        trials: In a table of totals, the column of trials.
        columns: In a table with a column for each arm, a list of those columns, or "all".
        sheet: A workbook's sheet. By default it is the first visible one that has cells.
        exact: Whether the observed means are taken as the truth. By default each run draws means that could have
            given the data.

    Returns:
        A `Spec` to give as `arms=`.
    """
    return spec_of_data(TableArms, data, **parameters)


def spec_of_data(cls: type[Arms], data: Data, **parameters: Any) -> Spec:
    if not isinstance(data, pd.DataFrame):
        return Spec(cls, path=data, **parameters)
    spec = Spec(cls, path="DataFrame", **parameters)
    spec.data = cls.load(spec.parameters | {"path": data})
    return spec


def parse_arms(value: Any) -> Spec:
    """A spec from the notation, or from a DataFrame that needs no names."""
    if isinstance(value, pd.Series | np.ndarray | list):
        raise InputError("means need a kind of arms: give Spec(BernoulliArms, means=...), or GaussianArms.")
    return table(value) if isinstance(value, pd.DataFrame) else parse(Arms, value)


def pooled_prior(data: ArmData) -> tuple[float, float]:
    """The flattest Beta whose mean is the rate of the whole table, so that a thin arm is like the others."""
    trials = data.counts.sum()
    # A table without a success, or without a failure, gets Laplace's rate.
    p = float(np.clip(data.mean, 1 / (trials + 2), 1 - 1 / (trials + 2)))
    return (1.0, (1 - p) / p) if p < 0.5 else (p / (1 - p), 1.0)


def standard_errors(data: ArmData) -> np.ndarray:
    """Of the means. Each arm borrows some rows' worth of the whole table's variance, as its own may agree by luck."""
    squares = (data.counts - 1) * data.sds**2 + BORROWED_ROWS * data.rows.var(ddof=1)
    return np.sqrt(squares / (data.counts - 1 + BORROWED_ROWS) / data.counts)
