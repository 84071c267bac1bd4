"""How a rule's own choices are held against a log's. The same methods run in Python and compiled."""

import numpy as np

from bandit_abm.engine.replay.reader import Reader
from bandit_abm.spec.fields import State
from bandit_abm.world.world import checked_choice


class Sampler(Reader):
    """A reader whose agent chooses for itself, on the whole log or on a random half of it."""

    weights: State[np.ndarray]  # the log's least propensity, over each row's
    coins: State[np.ndarray]  # random bits for each row
    split: State[int]  # the bit that divides the log in two, or 0 for the whole log
    side: State[int]  # what that bit is in the rows of this half
    order: State[np.ndarray]  # the rows of one stretch
    favourite: State[int]  # the one arm that pays a rule which is said not to learn

    # What compiled code needs in order to take a step back.
    words: State[np.ndarray]  # of the agent's record
    kept: State[np.ndarray]  # what they held before the row
    arrays: State[np.ndarray]  # for each, its first word, its axes and the bytes of an item

    earned: State[float]  # the sum of the weighted rewards
    weight: State[float]
    matched: State[float]

    def shuffle(self, start: int) -> int:
        """Put its rows of the stretch that begins at `start` in `order`, and return their number."""
        order, size = self.order, 0
        for row in range(start, min(start + len(order), self.last)):
            order[size] = row
            size += int(self.coins[row] & self.split == self.side)
        for i in range(1, size):
            j = int(self.rng.random() * (i + 1))
            order[i], order[j] = order[j], order[i]
        return size

    def match(self, row: int) -> bool:
        """Rejection sampling: whether the agent learnt from the row. If not, the caller takes the step back."""
        self.face(row)
        arm = checked_choice(self.agent, self.rng)
        if arm != self.arms[row]:
            return False
        self.count(row, 1.0)
        if self.weights[row] < 1 and self.rng.random() >= self.weights[row]:
            return False
        self.matched += 1
        self.pull(self.agent, arm, self.rewards[row])
        return True

    def predict(self, row: int) -> None:
        """For a rule that does not learn: the row counts by its chance of the logged arm."""
        self.face(row)
        chance = self.agent.choice_probabilities()[self.arms[row]]
        self.play_on(row, chance, checked_choice(self.agent, self.rng))

    def guess(self, row: int) -> None:
        """The same, for one that does not state its chances."""
        self.face(row)
        arm = checked_choice(self.agent, self.rng)
        self.play_on(row, float(arm == self.arms[row]), arm)

    def play_on(self, row: int, chance: float, arm: int) -> None:
        self.count(row, chance)
        self.matched += chance
        self.pull(self.agent, arm, float(arm == self.favourite))

    def count(self, row: int, chance: float) -> None:
        weight = chance * self.weights[row]
        self.weight += weight
        self.earned += weight * self.rewards[row]
        if not self.split:
            self.by_row[row] += chance
