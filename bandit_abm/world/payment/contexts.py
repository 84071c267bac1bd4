"""On contextual arms, each agent has a visitor of its own in each step."""

from typing import Any

import numpy as np
from numpy.random import Generator

from bandit_abm.spec.fields import PerArm, State
from bandit_abm.spec.parts import Part, zeros
from bandit_abm.spec.registry import watched


@watched
class Visitor:
    rng: State[Generator]  # apart from the agent's, so that every population meets the same visitors
    context: State[np.ndarray]  # of the pull that is being made or learnt
    means: State[PerArm]  # for this step's context
    best_mean: State[float]
    sent: State[np.ndarray]  # the contexts of the results that are on their way, in a ring of steps

    def arrive(self, arms: Any) -> None:
        self.context[1:] = arms.draw_context(self.rng)
        self.means[:] = arms.means_given(self.context)

    @classmethod
    def plan(cls, num_arms: int, num_features: int, steps_waiting: int) -> Part:
        context = np.eye(1, 1 + num_features)[0]
        return Part.of(cls, num_arms, context=context, sent=zeros((steps_waiting, len(context))))
