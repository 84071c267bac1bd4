"""The results that are still inside an agent's window."""

import numpy as np

from bandit_abm.primitives import aside
from bandit_abm.spec.fields import Floats, Ints, State
from bandit_abm.spec.parts import Part, zeros


class Window:
    """A ring of entries, oldest first. An entry sums the results for one arm that arrived in one step."""

    steps: State[Ints]
    arms: State[Ints]
    counts: State[Floats]
    sums: State[Floats]
    squares: State[Floats]
    latest: State[Ints]  # each arm's newest entry
    oldest: State[int]
    size: State[int]

    @aside
    def add(self, t: int, arm: int, reward: float) -> None:
        entry = self.latest[arm]
        if self.steps[entry] != t or self.arms[entry] != arm or self.size == 0:
            entry = self.latest[arm] = self.wrap(self.oldest + self.size)
            self.size += 1
            self.steps[entry], self.arms[entry] = t, arm
            self.counts[entry] = self.sums[entry] = self.squares[entry] = 0.0
        self.counts[entry] += 1
        self.sums[entry] += reward
        self.squares[entry] += reward * reward

    def take_oldest(self) -> int:
        entry = self.oldest
        self.oldest = self.wrap(entry + 1)
        self.size -= 1
        return entry

    def wrap(self, entry: int) -> int:
        return entry if entry < len(self.steps) else entry - len(self.steps)

    @classmethod
    def plan(cls, entries: int, num_arms: int) -> Part:
        whole = {name: zeros(entries, np.int64) for name in ("steps", "arms")}
        real = {name: zeros(entries) for name in ("counts", "sums", "squares")}
        return Part.of(cls, 0, latest=zeros(num_arms if entries else 0), **whole, **real)
