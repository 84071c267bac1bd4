"""The results that are still inside an agent's window."""

from typing import Any

import numpy as np

from bandit_abm.spec.fields import State
from bandit_abm.spec.parts import Part, zeros
from bandit_abm.spec.registry import watched

STEP, ARM, COUNT, MEAN, VARIANCE = range(5)


def pooled_variance(variance: float, other: float, share: float, gap: float) -> float:
    """Of two samples together, where the other has `share` of the results, and their means are `gap` apart."""
    return (1 - share) * (variance + share * gap**2) + share * other


@watched
class Window:
    """A ring of entries, oldest first. An entry sums up the results for one arm that arrived in one step.

    The agent's `counts` and `values` are the truth. Where they have been edited, the entries are made to agree.
    """

    entries: State[np.ndarray]
    oldest: State[int]
    size: State[int]
    latest: State[np.ndarray]  # each arm's newest entry
    counts: State[np.ndarray]  # what each arm's entries add up to
    values: State[np.ndarray]

    def add(self, agent: Any, arm: int, reward: float) -> None:
        self.follow_edits(agent, arm)
        entry = self.entry_for(agent.t, arm)
        entry[COUNT] += 1
        share, gap = 1 / entry[COUNT], reward - entry[MEAN]
        entry[MEAN] += share * gap
        entry[VARIANCE] = pooled_variance(entry[VARIANCE], 0.0, share, gap)
        self.tell(agent, arm, 1.0, reward, 0.0)

    def drop_until(self, agent: Any, step: int) -> None:
        while self.size > 0 and self.entries[self.oldest, STEP] <= step:
            arm = int(self.entries[self.oldest, ARM])
            self.follow_edits(agent, arm)
            entry = self.entries[self.oldest]
            # An arm's last entry takes all that is left, so that no rounding error stays behind.
            count = agent.counts[arm] if self.latest[arm] == self.oldest else entry[COUNT]
            self.tell(agent, arm, -count, entry[MEAN], entry[VARIANCE])
            self.oldest, self.size = self.after(1), self.size - 1

    def tell(self, agent: Any, arm: int, count: float, mean: float, variance: float) -> None:
        agent.tally(arm, count, mean, variance)
        self.counts[arm], self.values[arm] = agent.counts[arm], agent.values[arm]

    def follow_edits(self, agent: Any, arm: int) -> None:
        count, value = agent.counts[arm], agent.values[arm]
        if count == self.counts[arm] and value == self.values[arm]:
            return
        if self.counts[arm] > 0:
            for entry in self.entries:
                if entry[ARM] == arm:
                    entry[COUNT] *= count / self.counts[arm]
                    entry[MEAN] += value - self.values[arm]
        elif count > 0:  # results that were written in count as this step's
            entry = self.entry_for(agent.t, arm)
            entry[COUNT], entry[MEAN], entry[VARIANCE] = count, value, 0.0
        self.counts[arm], self.values[arm] = count, value

    def entry_for(self, t: int, arm: int) -> np.ndarray:
        entry = self.entries[self.latest[arm]]
        if self.size > 0 and entry[STEP] == t and entry[ARM] == arm:
            return entry
        if self.size == len(self.entries):
            self.grow()
        self.latest[arm] = self.after(self.size)
        self.size += 1
        entry = self.entries[self.latest[arm]]
        entry[STEP], entry[ARM], entry[COUNT], entry[MEAN], entry[VARIANCE] = t, arm, 0.0, 0.0, 0.0
        return entry

    def after(self, entries: int) -> int:
        """The place in the ring that is so many entries after the oldest."""
        place = self.oldest + entries
        return place if place < len(self.entries) else place - len(self.entries)

    def grow(self) -> None:
        self.latest += self.size * (self.latest < self.oldest)
        self.entries = np.concatenate((self.entries, self.entries))

    @classmethod
    def plan(cls, entries: int, num_arms: int) -> Part:
        by_arm = {"latest": zeros(num_arms, int), "counts": zeros(num_arms), "values": zeros(num_arms)}
        return Part.of(cls, num_arms, entries=zeros((max(entries, 1), 5)), **by_arm)
