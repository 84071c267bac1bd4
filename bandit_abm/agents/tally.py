"""The statistics that the UCB family and the Bayesian rules share, and how they forget."""

import math
from typing import Any

import numpy as np

from bandit_abm.agents.base import BanditAgent, Conditions
from bandit_abm.agents.window import Window
from bandit_abm.errors import InputError
from bandit_abm.primitives import aside
from bandit_abm.spec.fields import Count, Floats, PerArm, Rate, State
from bandit_abm.spec.registry import is_builtin

NEGLIGIBLE = 1e-100  # a count that has been discounted this far is dropped, before it underflows


class TallyAgent(BanditAgent, abstract=True):
    """Keeps each arm's count, sum and sum of squares, over a `window` of steps or with a `discount`.

    A rule's score has parts that change only with an arm's own results. `refresh` works those out,
    so that `choose` does little for each arm.
    """

    window: Count | None = None
    discount: Rate | None = None

    scores: State[PerArm]
    reward_sums: State[Floats]
    reward_squares: State[Floats]
    num_results: State[float]
    recent_results: State[Window]
    subclassed: State[bool]

    def refresh(self, arm: int) -> None:
        """Called when the arm's Q or N has changed."""

    def log_n(self) -> float:
        return math.log(1 + self.num_results)

    def learn(self, arm: int, reward: float) -> None:
        if self.window is not None:
            self.recent_results.add(self.t, arm, reward)
        self.tally(arm, 1.0, reward, reward * reward)

    def tally(self, arm: int, count: float, total: float, squares: float) -> None:
        """Add results, or take them away."""
        n = float(self.counts[arm]) + count
        self.num_results += count
        if n > NEGLIGIBLE:
            total += self.reward_sums[arm]
            self.counts[arm], self.values[arm], self.reward_sums[arm] = n, total / n, total
            self.reward_squares[arm] += squares
        else:
            self.counts[arm] = self.values[arm] = self.reward_sums[arm] = self.reward_squares[arm] = 0.0
        self.refresh(arm)

    def before_learning(self) -> None:
        if self.window is not None or self.discount is not None:
            self.forget_old_results()

    @aside
    def forget_old_results(self) -> None:
        if self.window is not None:
            recent = self.recent_results
            while recent.size > 0 and recent.steps[recent.oldest] <= self.t - self.window:
                old = recent.take_oldest()
                self.tally(recent.arms[old], -recent.counts[old], -recent.sums[old], -recent.squares[old])
        elif self.discount is not None:
            for arm in range(len(self.counts)):
                self.counts[arm] *= self.discount if self.counts[arm] > NEGLIGIBLE else 0.0
                self.reward_sums[arm] *= self.discount
                self.reward_squares[arm] *= self.discount
            self.refresh_all()

    def before_start(self) -> None:
        self.refresh_all()

    def before_choosing(self) -> None:
        if self.subclassed:
            self.accept_edits()

    @aside
    def accept_edits(self) -> None:
        """A user's subclass may have changed `values` or `counts` itself."""
        for arm in range(len(self.counts)):
            if self.counts[arm] > 0 and self.values[arm] != self.reward_sums[arm] / self.counts[arm]:
                self.reward_sums[arm] = self.values[arm] * self.counts[arm]
        self.refresh_all()

    @aside
    def refresh_all(self) -> None:
        self.num_results = 0.0
        for arm in range(len(self.counts)):
            self.num_results += self.counts[arm]
            self.refresh(arm)

    @classmethod
    def starting_values(cls, parameters: dict[str, Any], conditions: Conditions) -> dict[str, Any]:
        window, k = parameters["window"], conditions.arms.num_arms
        if window is not None and parameters["discount"] is not None:
            raise InputError("give window or discount, not both.")
        steps = conditions.steps_to_hold(getattr(window, "high", window) or 0)
        deliveries = math.ceil(steps / conditions.batch)
        entries = deliveries * min(k, conditions.batch * conditions.most_seen) if is_builtin(cls) else steps * k
        return parameters | {
            "reward_sums": np.zeros(k),
            "reward_squares": np.zeros(k),
            "recent_results": Window.plan(entries, k),
            "subclassed": not is_builtin(cls),
        }
