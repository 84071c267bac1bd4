"""How the true means move between steps."""

from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from bandit_abm.errors import InputError, caused
from bandit_abm.spec import limits
from bandit_abm.spec.checks import check_class
from bandit_abm.spec.fields import Count, NonNegative, PerArm, Probability, State, fields_of
from bandit_abm.spec.notation import Spec, blaming
from bandit_abm.spec.parts import Part, shared
from bandit_abm.spec.registry import Named, users_members
from bandit_abm.world.arms.base import Arms, check_probabilities
from bandit_abm.world.arms.contextual import SegmentsArms
from bandit_abm.world.arms.labelled import LabelledArms
from bandit_abm.world.arms.payout import Payout
from bandit_abm.world.arms.table import TableArms

NOT_NEGATIVE = (
    "a resource cannot have a negative mean. Give the means, as in gaussian([1, 0.8, 0.5]), or use bernoulli."
)


class Drift(Named, name="drift"):
    """The base class of drifts, which make a bandit non-stationary by moving the arms between steps.

    To write one, subclass it and define `move`. Annotated fields are parameters, and `State[...]` is memory, as in a
    rule. `HarvestDrift` gets the name `harvest`. The model makes the object, so give `drift=` the class, its text or a
    `Spec`.

    Attributes:
        uses_crowd: Set it to True in the class to read `arms.crowd`, each arm's pulls in the step just played.
    """

    uses_crowd: ClassVar[bool] = False

    def __init__(self, *_: Any, **__: Any) -> None:
        self.refuse_call()

    def move(self, arms: Arms, t: int, rng: Generator) -> None:
        """Change the arms, after a step has been played and measured.

        Args:
            arms: The run's arms, any of whose fields it may read. It changes `arms.means`, or `arms.theta` on
                contextual arms, or a game's own fields.
            t: The step just played, counted from 1.
            rng: The generator to take every random number from.
        """

    @classmethod
    def starting_values(cls, spec: Spec, arms: Part, payout: Payout) -> dict[str, Any]:
        """Return the values that the fields start a run with. It may refuse the arms with `InputError`."""
        return spec.parameters


class RandomWalkDrift(Drift):
    """After each step, every mean moves by Normal(0, `sd`). A Bernoulli mean is reflected into 0..1.

    On contextual arms, every number of θ moves.
    """

    sd: NonNegative = 0.01
    reflects: State[bool]

    def move(self, arms: Arms, t: int, rng: Generator) -> None:
        means = arms.drifting_numbers()
        moved = means + self.sd * rng.standard_normal(len(means))
        if self.reflects:  # off 0 and off 1, as the distance to the nearest even number
            moved = np.abs(moved - 2 * np.rint(moved / 2))
        means[:] = moved

    @classmethod
    def starting_values(cls, spec: Spec, arms: Part, payout: Payout) -> dict[str, Any]:
        moves_means = not payout.features or issubclass(arms.cls, SegmentsArms)
        return spec.parameters | {"reflects": payout.family == "bernoulli" and moves_means}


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
            before = arms.drifting_numbers().copy().reshape(len(stays), -1)
            arms.draw(rng)
            after = arms.drifting_numbers().reshape(len(stays), -1)
            after[:] = np.where(stays[:, None], before, after)

    @classmethod
    def starting_values(cls, spec: Spec, arms: Part, payout: Payout) -> dict[str, Any]:
        if "every" in spec.given and spec.parameters["chance"] is not None:
            raise InputError("give every or chance, not both.")
        if not arms.values["draws_means"]:
            other = "random_walk" if payout.features else "schedule({step: means})"
            raise InputError(f"the means were given, so there is nothing to draw. Try {other}.")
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


class DepleteDrift(Drift):
    """Each pull uses up the share `use` of its arm's mean, which then regrows `regrow` of the way to where it began."""

    uses_crowd = True

    use: Probability = 0.1
    regrow: Probability = 0.05
    capacity: State[PerArm]

    def move(self, arms: Arms, t: int, rng: Generator) -> None:
        if t == 1:
            self.capacity[:] = arms.means
        if self.capacity.min() < 0:
            raise InputError(NOT_NEGATIVE)
        left = arms.means * (1 - self.use) ** arms.crowd
        arms.means[:] = left + self.regrow * (self.capacity - left)

    @classmethod
    def starting_values(cls, spec: Spec, arms: Part, payout: Payout) -> dict[str, Any]:
        if payout.drawn_around is not None or arms.values["means"].min() < 0:
            raise InputError(NOT_NEGATIVE)
        return spec.parameters


def plan_drift(spec: Spec | None, arms: Part, payout: Payout) -> Part:
    if spec is None:
        return Part.of(Drift, payout.num_arms)
    check_class(spec.cls)
    if issubclass(arms.cls, TableArms | LabelledArms):
        raise InputError("drift cannot be used with a table, whose means come from its data.")
    if payout.features:
        check_moves_theta(spec, arms.cls, payout.text)
    if spec.parameters.get("uses_crowd", spec.cls.uses_crowd) is True:
        arms.values["_crowd"] = np.zeros(payout.num_arms)
    with blaming(spec.cls.notation_name):
        return Part.of(spec.cls, payout.num_arms, **spec.cls.starting_values(spec, arms, payout))


def check_moves_theta(drift: Spec, cls: type, arms: str) -> None:
    """On contextual arms the means follow from theta, so moving them would change nothing."""
    if "theta" not in fields_of(cls):
        raise InputError(f"drift moves the theta of contextual arms, and {arms} has none. Declare it as State.")
    if issubclass(drift.cls, ScheduleDrift | DepleteDrift) or "means" in users_members(drift.cls)[1]:
        raise caused(
            "drift of means with contexts",
            f"{drift} sets means, which on {arms} arms depend on the context.",
            "Move their theta instead.",
        )
