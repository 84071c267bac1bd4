"""How a rule is scored on a subject's choices. The same methods run in Python and compiled."""

import math

import numpy as np

from bandit_abm.engine.replay.reader import Reader
from bandit_abm.spec.fields import UNSET, IfUsed, State

LEAST_CHANCE = 1e-300  # a choice with no more counts as impossible, and as this, so that a search can move off it
DWARFED = 1e-100  # the share of the arms on offer under which some of their chances may have underflowed


class Scorer(Reader):
    """Where there is room in `by_row`, it notes each row's chance, and then the values before the choice."""

    scored: State[np.ndarray]
    offered: IfUsed[np.ndarray] = UNSET
    others: IfUsed[np.ndarray] = UNSET
    log_likelihood: State[float]
    impossible: State[int]

    def weigh(self, row: int) -> None:
        """Add the log of the agent's chance of the row's choice, and have it take that choice as its own."""
        self.face(row)
        self.show_others(row)
        if len(self.by_row):
            self.by_row[row, 1:] = self.agent.values
        if self.arms[row] < 0:
            self.show_others(row + 1)
            self.wait()
            return
        chances = self.agent.choice_probabilities()
        are_valid = len(chances) == len(self.agent.counts) and abs(chances.sum() - 1) < 1e-6 and chances.min() >= 0
        if self.scored[row]:
            self.add_chance(row, self.chance_of_choice(chances, row) if are_valid else 0.0)
        if self.must_choose and are_valid:
            self.agent.choose(self.rng)
        self.show_others(row + 1)  # as in a simulation, it sees what the others chose before it learns
        self.pull(self.agent, self.arms[row], self.rewards[row])

    def chance_of_choice(self, chances: np.ndarray, row: int) -> float:
        if self.offered is not None:
            on_offer = (chances * self.offered[row]).sum()
            if on_offer < DWARFED:
                chances = self.chances_without_the_absent(self.offered[row])
                on_offer = (chances * self.offered[row]).sum()
            return chances[self.arms[row]] / on_offer if on_offer > 0 else 0.0
        return chances[self.arms[row]]

    def chances_without_the_absent(self, offered: np.ndarray) -> np.ndarray:
        """In a softmax, an absent arm that is valued far above those on offer would leave them all a chance of 0."""
        values = self.agent.values.copy()
        self.agent.values[:] = np.where(offered, values, -np.inf)
        chances = self.agent.choice_probabilities()
        self.agent.values[:] = values
        return chances

    def add_chance(self, row: int, chance: float) -> None:
        self.log_likelihood += math.log(chance if chance > LEAST_CHANCE else LEAST_CHANCE)
        self.impossible += not chance > LEAST_CHANCE
        if len(self.by_row):
            self.by_row[row, 0] = chance

    def show_others(self, row: int) -> None:
        if self.others is not None:  # noqa: SIM102, since the compiler leaves out what this test alone guards
            if row < self.last:
                self.agent.neighbor_counts[:] = self.others[row]

    def wait(self) -> None:
        """Time passes with no arm pulled. The last real choice stays the agent's `arm`."""
        arm, self.agent.arm = self.agent.arm, -1
        self.agent.before_learning()
        self.agent.arm = arm
