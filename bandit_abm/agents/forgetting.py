"""How the UCB family and the Bayesian rules forget: by a window, or by a discount."""

import math
from typing import Any

from bandit_abm.agents.base import BanditAgent, Conditions
from bandit_abm.agents.window import Window
from bandit_abm.errors import InputError
from bandit_abm.spec.fields import Count, Rate, State

NEGLIGIBLE = 1e-100  # a count that has been discounted this far is dropped, before it underflows


class ForgetfulAgent(BanditAgent, abstract=True):
    """Q and N are of a sliding window of `window` steps, or weigh each result by `discount` to the power of its age.

    Source: Garivier and Moulines (2011), for both. The n in our bounds is one more than theirs, which is the sum of N.
    """

    window: Count | None = None
    discount: Rate | None = None
    recent_results: State[Window]

    def learn(self, arm: int, reward: float) -> None:
        """Take in a result through `tally`, and keep it in the sliding window if there is one."""
        if self.window is not None:
            self.recent_results.add(self, arm, reward)
        else:
            self.tally(arm, 1.0, reward, 0.0)

    def before_learning(self) -> None:
        """Drop the results that have left the sliding window, or discount the counts."""
        if self.window is not None:
            self.recent_results.drop_until(self, self.t - self.window)
        if self.discount is not None:
            self.counts *= self.discount * (self.counts > NEGLIGIBLE)

    def tally(self, arm: int, count: float, mean: float, variance: float) -> None:
        """Take in `count` results with this mean and variance. A negative count takes them out."""
        self.counts[arm] += count
        if self.counts[arm] > 0:
            self.values[arm] += count * (mean - self.values[arm]) / self.counts[arm]
        else:
            self.values[arm] = 0.0

    @classmethod
    def starting_values(cls, parameters: dict[str, Any], conditions: Conditions) -> dict[str, Any]:
        window, k = parameters["window"], conditions.arms.num_arms
        if window is not None and parameters["discount"] is not None:
            raise InputError("give window or discount, not both.")
        steps = min(getattr(window, "high", window) or 0, conditions.horizon or math.inf)
        entries = math.ceil(steps / conditions.batch) * min(k, conditions.batch * conditions.most_seen)
        return parameters | {"recent_results": Window.plan(entries, k if window else 0)}
