"""A table of labelled rows as contextual arms: the bandit form of classification."""

from typing import Any

import numpy as np
from numpy.random import Generator

from bandit_abm.data.cells import Data
from bandit_abm.data.labels import Labelled, read_labelled
from bandit_abm.spec.fields import State
from bandit_abm.spec.notation import Spec
from bandit_abm.spec.parts import shared
from bandit_abm.world.arms.base import BernoulliArms
from bandit_abm.world.arms.contextual import ContextualArms
from bandit_abm.world.arms.table import spec_of_data


class LabelledArms(ContextualArms, BernoulliArms):
    """An arm for each value of the column `label`. The context is a random row, and only its label's arm pays 1.

    Numbers are standardised, and text gives a 0 or 1 for each value. Without `features`, all columns but ids serve.
    """

    reads_files = True

    path: str
    label: str
    features: list[str] | str | None = None
    sheet: str | None = None

    contexts: State[np.ndarray]
    labels: State[np.ndarray]
    row: State[int]

    def draw_context(self, rng: Generator) -> np.ndarray:
        self.row = int(rng.random() * len(self.labels))
        return self.contexts[self.row]

    def means_given(self, context: np.ndarray) -> np.ndarray:
        means = np.zeros(len(self.means))
        means[self.labels[self.row]] = 1.0
        return means

    @classmethod
    def load(cls, parameters: dict[str, Any]) -> Labelled:
        return read_labelled(**parameters)

    @classmethod
    def starting_values(cls, spec: Spec) -> dict[str, Any]:
        data: Labelled = spec.data
        return super().starting_values(spec) | {
            "names": data.names,
            "feature_names": data.features.names[1:],
            "means": np.bincount(data.labels) / len(data.labels),
            "draws_means": False,
            "contexts": shared(data.features.matrix[:, 1:], float),
            "labels": shared(data.labels, np.int64),
        }


def labelled(data: Data, label: str, **parameters: Any) -> Spec:
    """Make a contextual bandit from a classification data set, as in `arms=labelled(frame, label="species")`.

    Each value of the label is an arm. A context is the features of a random row, and only the arm of that row's label
    pays 1. Numbers are standardised, and text gives a 0 or 1 for each value.

    Args:
        data: A DataFrame, or the path of a CSV, Excel or Parquet file.
        label: The column that holds each row's class.
        **parameters: `features` lists the columns of the context, which are otherwise all but the label and any that
            look like ids. `sheet` names a workbook's sheet.

    Returns:
        A `Spec` to give as `arms=`.
    """
    return spec_of_data(LabelledArms, data, label=label, **parameters)
