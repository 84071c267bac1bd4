"""Arms that are estimated from a table of past pulls."""

from typing import Any

import numpy as np
from numpy.random import Generator

from bandit_abm.data.arms import ArmData, read_arms
from bandit_abm.spec.fields import PerArm, State
from bandit_abm.spec.notation import Spec
from bandit_abm.spec.parts import shared
from bandit_abm.world.arms import Arms


class TableArms(Arms):
    """Arms from a CSV, TSV or Excel file: a log, totals, or a column for each arm.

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

    means: State[PerArm]
    binary: State[bool]
    observed: State[np.ndarray]
    counts: State[np.ndarray]
    sd: State[np.ndarray]
    rows: State[np.ndarray]
    first_row: State[np.ndarray]

    def draw(self, rng: Generator) -> None:
        for arm in range(len(self.means)):
            mean, n = self.observed[arm], self.counts[arm]
            if self.binary:
                self.means[arm] = rng.beta(1 + mean * n, 1 + (1 - mean) * n)
            else:
                self.means[arm] = mean + self.sd[arm] / np.sqrt(n) * rng.standard_normal()

    def pay(self, arm: int, rng: Generator) -> float:
        if self.binary:
            return 1.0 if rng.random() < self.means[arm] else 0.0
        row = self.first_row[arm] + int(rng.random() * self.counts[arm])
        return self.rows[row] + (self.means[arm] - self.observed[arm])

    @classmethod
    def load(cls, parameters: dict[str, Any]) -> ArmData:
        return read_arms(**{name: value for name, value in parameters.items() if name != "exact"})

    @classmethod
    def starting_values(cls, spec: Spec) -> dict[str, Any]:
        data: ArmData = spec.data
        return spec.parameters | {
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
        }
