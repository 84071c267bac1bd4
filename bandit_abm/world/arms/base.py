"""Arms: their true means, and the rewards that they pay."""

from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from bandit_abm.errors import InputError, caused, counted
from bandit_abm.spec import limits
from bandit_abm.spec.fields import UNSET, Count, IfUsed, NonNegativePerArm, PerArm, State, derived
from bandit_abm.spec.notation import Spec
from bandit_abm.spec.parts import Commons, Part
from bandit_abm.spec.registry import Named, is_builtin
from bandit_abm.world.arms.payout import Payout
from bandit_abm.world.networks.wiring import Wiring
from bandit_abm.world.payment.alone import Payment
from bandit_abm.world.payment.collisions import plan_collisions
from bandit_abm.world.seat import Seat

DEFAULT_NUM_ARMS = 10
FAMILIES = ("gaussian", "bernoulli")


class Arms(Named, name="arms"):
    """The base class of all arms. One object holds all the arms of a run, and the model keeps it as `arms`.

    To write arms of your own, subclass it and define `pay`. You may also override `draw`. Annotated fields are
    parameters, and `State[...]` is memory, as in a rule. `SkewedArms` gets the name `skewed`. The model makes the
    object, so give `arms=` the class, its text or a `Spec`.

    Attributes:
        means: Each arm's true mean, from which regret is measured. As a parameter it is a list, or a dict from names
            to means. If it is not given, `draw` sets it in each run.
        names: The arms' names, which are "0", "1" and so on unless the class or a dict of `means` gives others.
        family: What rules such as `thompson` may assume of the rewards. Set it in the class to "bernoulli" for any
            rewards from 0 to 1, or to "gaussian", whose noise is the field `sd` or else the model's `std_dev`. With
            None, those rules are refused.
        mean_reward: The model's argument of that name, for `draw` to read.
        draws_means: Whether `draw` is called as a run starts.
    """

    family: ClassVar[str | None] = None

    means: PerArm = None
    names: State[tuple[str, ...]] = ()
    mean_reward: State[float]
    draws_means: State[bool]
    _crowd: IfUsed[np.ndarray] = UNSET

    def __init__(self, *_: Any, **__: Any) -> None:
        self.refuse_call()

    def draw(self, rng: Generator) -> None:
        """Set `means` as a run starts, unless they were given. The drift `redraw` calls it again.

        By default they are drawn from Normal(`mean_reward`, 1).
        """
        self.means[:] = self.mean_reward + rng.standard_normal(len(self.means))

    def pay(self, arm: int, rng: Generator) -> float:
        """Return the reward of one pull of `arm`, drawn with `rng`. It must average to `means[arm]`."""
        raise NotImplementedError

    @derived
    def crowd(self) -> np.ndarray:
        """The number of pulls of each arm in the step just played, for a drift that declares `uses_crowd`."""
        if self._crowd is None:
            raise InputError("arms.crowd is counted only for a drift that declares uses_crowd = True.")
        return self._crowd.copy()

    def note_crowd(self, seats: Sequence[Seat]) -> None:
        """Count the step's pulls for `crowd`. The model calls it."""
        if self._crowd is not None:
            self._crowd[:] = 0.0
            for seat in seats:
                self._crowd[seat.arm] += 1.0

    def drifting_numbers(self) -> np.ndarray:
        """Return the numbers that the built-in drifts move, arm by arm, as a flat view. By default they are `means`."""
        return self.means

    def set_means_of_a_pull(self, rng: Generator) -> None:
        """Set `means` for one pull that is sampled outside a run, on arms whose means differ from pull to pull."""

    @classmethod
    def plan(cls, spec: Spec, num_arms: int | None, mean_reward: float, std_dev: float) -> tuple[Part, Payout]:
        """Check `spec` against the model's arguments, and return how the arms start and what rules are told of them."""
        values = cls.starting_values(spec)
        family, means = values.pop("family"), values["means"]
        if family not in (None, *FAMILIES):
            raise InputError(f"{cls.__name__}.family must be 'gaussian', 'bernoulli' or None, not {family!r}.")
        names = values.get("names") or checked_names(cls.names or ())
        count = count_arms(means, names, num_arms)
        if family == "bernoulli" and means is not None:
            check_probabilities(means)
        centred = means is None and cls.draw is Arms.draw
        if centred and family == "bernoulli":
            raise InputError(f"{spec} needs means, or a draw(self, rng) that keeps them between 0 and 1.")
        if values.get("sd") is None and (family == "gaussian" or "sd" in values):
            values["sd"] = std_dev
        elif std_dev != 1:
            raise InputError(f"std_dev={std_dev:g} has no effect on the arms {spec}.")
        values["means"] = 0.0 if means is None else means
        values["names"] = names or tuple(map(str, range(count)))
        part = Part.of(cls, count, mean_reward=mean_reward, **values | cls.shaped_values(spec, count))
        if mean_reward != 0 and not (values["draws_means"] and follows_mean_reward(part)):
            raise InputError(f"mean_reward={mean_reward:g} has no effect on the arms {spec}.")
        noise = np.broadcast_to(values.get("sd", 0.0) if family == "gaussian" else 0.0, count).astype(float)
        trials = values["trials"] if issubclass(cls, BinomialArms) else 1
        centre = np.mean(means) if means is not None else 0.5 if family == "bernoulli" else mean_reward
        scale = partial(scale_of, part, family, centre if means is not None or is_builtin(cls) else None, noise, trials)
        payout = Payout(spec.text, family, count, noise, trials, mean_reward if centred else None, scale)
        payout.reach = 0.0 if cls.pay is GaussianArms.pay else None
        return part, payout

    @classmethod
    def plan_players(cls, arms: Part, payout: Payout, count: int, wiring: Wiring | None, drift: Spec | None) -> Payout:
        """Return what rules are told of the arms, now that it is known who plays. It may refuse the players."""
        return payout

    @classmethod
    def plan_payment(cls, arms: Part, payout: Payout, collisions: str | None) -> Part:
        """Return the part that pays and scores the pulls on these arms."""
        payment = Payment.plan(payout) if collisions is None else plan_collisions(collisions, payout)
        payment.values["guards_means"] = not is_builtin(cls.pay)
        return payment

    @classmethod
    def shaped_values(cls, spec: Spec, num_arms: int) -> dict[str, Any]:
        """Return the starting values of the fields whose shape depends on the number of arms."""
        return {}

    @classmethod
    def starting_values(cls, spec: Spec) -> dict[str, Any]:
        """Return the starting values of the fields that `spec` decides, and the family."""
        values = spec.parameters | {"family": cls.family, "draws_means": spec.parameters["means"] is None}
        if isinstance(values["means"], dict):
            values |= {"names": tuple(values["means"]), "means": list(values["means"].values())}
        return values


class GaussianArms(Arms):
    """Rewards are Normal. Without `means`, each run draws the means from Normal(`mean_reward`, 1).

    Attributes:
        means: The true means, as a list or as a dict from names to means.
        sd: The standard deviation of a reward, as one number or a list. By default it is the model's `std_dev`.
    """

    family = "gaussian"

    sd: NonNegativePerArm = None

    def pay(self, arm: int, rng: Generator) -> float:
        return self.means[arm] + self.sd[arm] * rng.standard_normal()


class BernoulliArms(Arms):
    """Rewards are 1 or 0. Without `means`, each run draws the means uniformly from 0..1.

    Attributes:
        means: Each arm's probability of paying 1, as a list or as a dict from names to probabilities.
    """

    family = "bernoulli"

    def draw(self, rng: Generator) -> None:
        """Draw each mean uniformly from 0..1."""
        self.means[:] = rng.random(len(self.means))

    def pay(self, arm: int, rng: Generator) -> float:
        return 1.0 if rng.random() < self.means[arm] else 0.0


class BinomialArms(BernoulliArms):
    """A pull is `trials` Bernoulli trials, and pays its share of successes.

    Attributes:
        means: Each arm's probability of success in one trial, as in `BernoulliArms`.
        trials: The number of trials in one pull.
    """

    trials: Count = 10

    def pay(self, arm: int, rng: Generator) -> float:
        return rng.binomial(self.trials, self.means[arm]) / self.trials


def follows_mean_reward(part: Part) -> bool:
    """Whether these arms' `draw` needs it."""
    arms = part.build(Commons())
    del arms.mean_reward
    try:
        arms.draw(np.random.default_rng(0))
    except AttributeError as error:
        return error.name == "mean_reward"
    return False


def scale_of(
    arms: Part, family: str | None, centre: float | None, noise: np.ndarray, trials: int
) -> tuple[float, float]:
    """The rewards' overall mean and their noise. What a user's arms do not declare is sampled."""
    centre = float(sampled(arms)[0].mean() if centre is None else centre)
    if family == "bernoulli":
        variance = centre * (1 - centre) / trials
    else:
        variance = np.mean((noise if family else sampled(arms)[1]) ** 2)
    return centre, float(np.sqrt(variance)) or 1.0


def sampled(part: Part, runs: int = 50, pulls: int = 10) -> tuple[np.ndarray, np.ndarray]:
    """The means at some pulls, by run, pull and arm, and how far each pull's reward was from its mean."""
    rng, means, gaps = np.random.default_rng(0), [], []
    for _ in range(runs):
        arms = part.build(Commons())
        if arms.draws_means:
            arms.draw(rng)
        for arm in rng.integers(len(arms.means), size=pulls).tolist():
            arms.set_means_of_a_pull(rng)
            means.append(np.array(arms.means))
            gaps.append(arms.pay(arm, rng) - means[-1][arm])
    return np.reshape(means, (runs, pulls, -1)), np.array(gaps)


def count_arms(means: Any, names: tuple[str, ...], num_arms: int | None) -> int:
    if num_arms is not None:
        num_arms = limits.whole("num_arms", num_arms, 1, limits.ARMS)
    if means is None and not names:
        return num_arms or DEFAULT_NUM_ARMS
    if means is not None and np.ndim(means) != 1:
        raise InputError(f"means must be a list with one for each arm, such as [0.1, 0.2], not {means!r}.")
    count, given = (len(names), "arms that are named") if means is None else (len(means), "means given")
    if names and len(names) != count:
        raise InputError(f"there are {counted(len(names), 'name')} for {counted(count, 'mean')}. Give one for each.")
    if num_arms not in (None, count):
        raise caused(
            "needless num_arms", f"num_arms={num_arms} contradicts the {count} {given}.", "Leave num_arms out."
        )
    return limits.whole("the number of arms", count, 1, limits.ARMS)


def checked_names(names: Any) -> tuple[str, ...]:
    is_text = isinstance(names, list | tuple) and all(isinstance(name, str) and name.strip() for name in names)
    if not is_text or len(set(names)) < len(names):
        raise InputError(f"names must be different texts, such as ('buy', 'sell'), not {names!r:.60}.")
    return tuple(names)


def check_probabilities(means: Any) -> None:
    for mean in means:
        if not 0 <= mean <= 1:
            raise InputError(f"a Bernoulli mean must be between 0 and 1, not {mean:g}.")
