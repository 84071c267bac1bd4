"""A sample of each arm's rewards, and the usual test on it.

A sample is an array of three rows, with a column for each arm: the counts, the means, and the summed squared gaps from
those means.
"""

from typing import Any

import numpy as np

COUNTS, MEANS, SQUARES = range(3)


def add_result(sample: np.ndarray, arm: int, reward: float) -> None:
    """By Welford's method, which a large mean does not swamp."""
    gap = reward - sample[MEANS, arm]
    sample[COUNTS, arm] += 1
    sample[MEANS, arm] += gap / sample[COUNTS, arm]
    sample[SQUARES, arm] += gap * (reward - sample[MEANS, arm])


def variances(sample: np.ndarray) -> np.ndarray:
    """Each arm's sample variance, or NaN where it has under two results."""
    return sample[SQUARES] / np.where(sample[COUNTS] > 1, sample[COUNTS] - 1, np.nan)


def usual_test(gaps: Any, squared_errors: Any, critical: float) -> Any:
    """The two-sided z-test of gaps between means. It finds nothing where the error is zero or NaN."""
    return (squared_errors > 0) & (np.abs(gaps) > critical * np.sqrt(squared_errors))
