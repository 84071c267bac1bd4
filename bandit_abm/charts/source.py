"""What a figure needs of a comparison."""

from typing import Protocol

import numpy as np

from bandit_abm.engine.job import Job
from bandit_abm.engine.results.outcome import Outcome
from bandit_abm.measures.base import Measure

Spread = tuple[np.ndarray, dict[str, np.ndarray]]  # steps, and each curve's two ends by step and group


class Source(Protocol):
    job: Job
    jobs: dict[str, Job]
    outcomes: dict[str, Outcome]
    ranking: list[str]
    measures: dict[str, Measure]
    metric: Measure  # that ranks

    def band(self, label: str, group: int, metric: str) -> np.ndarray: ...

    def spreads(self) -> dict[str, Spread]: ...
