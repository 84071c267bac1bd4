"""The numbers that one job produces."""

from dataclasses import dataclass, field

import numpy as np

from bandit_abm.measures.base import Measure
from bandit_abm.measures.builtin import MEASURES


@dataclass
class Outcome:
    """Plain arrays, from which `Result` makes its tables. `groups` starts with "all"."""

    groups: list[str]
    arm_names: list[str]
    steps: np.ndarray
    curves: dict[str, np.ndarray]  # by step and group
    pull_steps: np.ndarray
    pulls: np.ndarray  # shares, by pull step, group and arm
    runs: dict[str, np.ndarray]  # by run and group
    agents: dict[str, np.ndarray]  # a row for each run and agent; empty unless they were kept
    note: str = ""  # why it ran in the Mesa model, if it did
    own_measures: list[Measure] = field(default_factory=list)  # those that users declared
    earned: np.ndarray | None = None  # by run: an agent's mean total over all steps, whatever `measure_from` is
    most_regret: float | None = None  # that a run could have, on average
    means_met: np.ndarray | None = None  # by run: equal where two populations met the same means
    last_shares: np.ndarray | None = None  # with evolution: by run and group, at the last step
    traits: dict[str, dict[str, np.ndarray]] = field(default_factory=dict)  # by group and name: means by step
    estimates: dict[str, np.ndarray] = field(default_factory=dict)  # by arm, where a study has stored them

    @property
    def measures(self) -> dict[str, Measure]:
        """What any of its columns may be."""
        return MEASURES | {each.name: each for each in self.own_measures}
