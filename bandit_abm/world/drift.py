"""How the true means move between steps."""

from typing import Any

import numpy as np
from numpy.random import Generator

from bandit_abm.errors import InputError
from bandit_abm.spec import limits
from bandit_abm.spec.fields import Count, NonNegative, Probability, State
from bandit_abm.spec.notation import Spec
from bandit_abm.spec.parts import Part, shared
from bandit_abm.spec.registry import Named
from bandit_abm.world.arms import Arms, Payout, check_probabilities


class Drift(Named, name="drift"):
    """Arms that stand still. A subclass moves them."""

    def move(self, arms: Arms, t: int, rng: Generator) -> None:
        """Change the means after step `t`."""

    @classmethod
    def starting_values(cls, spec: Spec, arms: Part, payout: Payout) -> dict[str, Any]:
        return spec.parameters


class RandomWalkDrift(Drift):
    """After each step, every mean moves by Normal(0, `sd`). A Bernoulli mean is reflected into 0..1."""

    sd: NonNegative = 0.01
    reflects: State[bool]

    def move(self, arms: Arms, t: int, rng: Generator) -> None:
        moved = arms.means + self.sd * rng.standard_normal(len(arms.means))
        if self.reflects:  # off 0 and off 1, as the distance to the nearest even number
            moved = np.abs(moved - 2 * np.rint(moved / 2))
        arms.means[:] = moved

    @classmethod
    def starting_values(cls, spec: Spec, arms: Part, payout: Payout) -> dict[str, Any]:
        return spec.parameters | {"reflects": payout.family == "bernoulli"}


class RedrawDrift(Drift):
    """All the means are drawn anew at a fixed interval, which is `every` steps long.

    Give a `chance` instead, and each mean is drawn anew after each step with that probability.
    """

    every: Count = 500
    chance: Probability | None = None

    def move(self, arms: Arms, t: int, rng: Generator) -> None:
        if self.chance is None:
            if t % self.every == 0:
                arms.draw(rng)
            return
        stays = rng.random(len(arms.means)) >= self.chance
        if not stays.all():
            before = arms.means.copy()
            arms.draw(rng)
            arms.means[:] = np.where(stays, before, arms.means)

    @classmethod
    def starting_values(cls, spec: Spec, arms: Part, payout: Payout) -> dict[str, Any]:
        if "every" in spec.given and spec.parameters["chance"] is not None:
            raise InputError("give every or chance, not both.")
        if not arms.values["draws_means"]:
            raise InputError("the means were given, so there is nothing to draw. Try schedule({step: means}).")
        return spec.parameters


class ScheduleDrift(Drift):
    """`changes` maps a step to the means that hold after it, such as {1000: [0.3, 0.2, 0.9]}."""

    changes: dict[Any, list[Any]]
    steps: State[np.ndarray]
    all_means: State[np.ndarray]
    done: State[int]

    def move(self, arms: Arms, t: int, rng: Generator) -> None:
        if self.done < len(self.steps) and self.steps[self.done] == t:
            arms.means[:] = self.all_means[self.done]
            self.done += 1

    @classmethod
    def starting_values(cls, spec: Spec, arms: Part, payout: Payout) -> dict[str, Any]:
        changes = {}
        for step, means in spec.parameters["changes"].items():
            changes[limits.whole("a step", step, 1, limits.STEPS)] = [limits.number("a mean", m) for m in means]
            if len(means) != payout.num_arms:
                raise InputError(f"step {step} has {len(means)} means, and there are {payout.num_arms} arms.")
            if payout.family == "bernoulli":
                check_probabilities(means)
        if not changes:
            raise InputError("it has no changes. Write it as schedule({1000: [0.3, 0.2, 0.9]}).")
        steps = sorted(changes)
        all_means = [changes[step] for step in steps]
        return {"changes": changes, "steps": shared(steps, np.int64), "all_means": shared(all_means, float)}
