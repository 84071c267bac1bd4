"""One choice of one agent, as an onlooker sees it. Nothing here knows any rule, so it holds for a user's too."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from bandit_abm.agents import chances

DRAWS = 400  # for a standard error of at most 0.025, in a few hundredths of a second
HELPERS = ("any_arm", "best")


class Decision:
    """Made just before the step. With `estimate`, it has the chances even if the rule does not state them."""

    def __init__(self, agent: Any, estimate: bool = False) -> None:
        self.agent, self.steps_paid = agent, agent.model.world.t
        self.meaning, *numbers = agent.beliefs()
        self.estimates, self.lows, self.highs = (np.array(each, float) for each in numbers)
        self.untried = agent.counts == 0
        self.is_exact = chances.are_exact(type(agent))
        self.chances: np.ndarray | None = agent.choice_probabilities() if self.is_exact else None
        if estimate and not self.is_exact:
            with suppress(Exception):  # an agent that cannot be copied can still play
                self.chances = chances.estimate(agent, DRAWS)
        self.calls: list[tuple[str, int, np.ndarray | None]] = []  # each helper's name, its answer and its scores

    @property
    def was_random(self) -> bool:
        return self._settled_by("any_arm")

    @property
    def scores(self) -> np.ndarray | None:
        """The score of each arm, if it simply took the best."""
        scores = self.calls[0][2] if self._settled_by("best") else None
        return scores if scores is not None and scores.shape == self.estimates.shape else None

    def _settled_by(self, helper: str) -> bool:
        """A rule that asks twice, or pulls another arm than it was given, did more than the helper did."""
        return [call[:2] for call in self.calls] == [(helper, self.agent.arm)]

    def noting(self, name: str) -> Callable[..., int]:
        helper = getattr(self.agent, name)

        def noted(*arguments: Any, **keywords: Any) -> int:
            arm = helper(*arguments, **keywords)
            if self.agent.model.world.t == self.steps_paid:  # it is choosing, and not yet learning
                self.calls.append((name, arm, np.array(arguments[0]) if name == "best" and arguments else None))
            return arm

        return noted


@contextmanager
def witnessed(decisions: Iterable[Decision]) -> Iterator[None]:
    """Note the agents' calls of `any_arm` and `best`, unless a rule uses those names for something of its own."""
    watched = [
        (decision, name)
        for decision in decisions
        for name in HELPERS
        if name not in vars(decision.agent) and callable(getattr(type(decision.agent), name))
    ]
    for decision, name in watched:
        vars(decision.agent)[name] = decision.noting(name)
    try:
        yield
    finally:
        for decision, name in watched:
            # It may have put a value of its own there meanwhile.
            if callable(vars(decision.agent)[name]):
                del vars(decision.agent)[name]
