"""A run's curves in bounded memory."""

from collections.abc import Mapping, Sequence

import numpy as np

POINTS = 80  # few enough to smooth the noise, and even, so that spans merge in pairs


class History:
    """The collector's columns over spans of steps. When it is full, the spans double."""

    def __init__(self, names: Sequence[str]) -> None:
        self.columns = {name: i for i, name in enumerate(names)}
        self.sums = np.zeros((POINTS, len(names)))
        self.counts = np.zeros_like(self.sums)  # of the steps with a value; a group that has died out has none
        self.lasts = np.zeros_like(self.sums)
        self.span = 1
        self.t = 0

    def add(self, collected: Mapping[str, Sequence[float]]) -> None:
        for row in np.array([collected[name] for name in self.columns], float).T:
            self.add_row(row)

    def add_row(self, row: np.ndarray) -> None:
        if self.t == POINTS * self.span:
            empty = np.zeros_like(self.sums[::2])
            self.sums = np.vstack([self.sums[::2] + self.sums[1::2], empty])
            self.counts = np.vstack([self.counts[::2] + self.counts[1::2], empty])
            self.lasts = np.vstack([self.lasts[1::2], empty])
            self.span *= 2
        known = row == row
        self.sums[self.t // self.span] += np.where(known, row, 0)
        self.counts[self.t // self.span] += known
        self.lasts[self.t // self.span] = row
        self.t += 1

    @property
    def steps(self) -> np.ndarray:
        """The last step of each span."""
        return np.minimum(np.arange(self.span, self.t + self.span, self.span), self.t)

    def mean(self, name: str) -> np.ndarray:
        """Over each full span. One that has just begun would be far noisier than the others."""
        full = np.s_[: self.t // self.span, self.columns[name]]
        return per(self.sums[full], self.counts[full])

    def mean_so_far(self, name: str) -> np.ndarray:
        begun = np.s_[: len(self.steps), self.columns[name]]
        return per(self.sums[begun].cumsum(), self.counts[begun].cumsum() * (self.counts[begun] > 0))

    def last(self, name: str) -> np.ndarray:
        return self.lasts[: len(self.steps), self.columns[name]]


def per(sums: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return sums / np.where(counts > 0, counts, np.nan)
