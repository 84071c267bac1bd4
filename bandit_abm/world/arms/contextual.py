"""Arms whose means depend on a context, which each agent gets anew in each step."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import special

from bandit_abm.data.features import MOST_FEATURES
from bandit_abm.errors import InputError, counted
from bandit_abm.spec import limits
from bandit_abm.spec.fields import Count, PerArm, State
from bandit_abm.spec.notation import Spec
from bandit_abm.spec.parts import Commons, Part, shared, zeros
from bandit_abm.spec.registry import is_builtin
from bandit_abm.world.arms.base import Arms, BernoulliArms, GaussianArms, check_probabilities, sampled
from bandit_abm.world.arms.payout import Payout
from bandit_abm.world.payment.contexts import ContextPayment


class ContextualArms(Arms, abstract=True):
    """The base class of contextual bandits, in which each agent gets a context of its own in each step.

    Subclass it beside `GaussianArms` or `BernoulliArms`, which pays the rewards, and define `draw_context` and
    `means_given`. Rules read the context as `self.context`. To let a drift move the arms, keep their numbers in a
    field `theta: State[np.ndarray]`, with a row for each arm.

    Attributes:
        means: While a pull is paid, each arm's mean for that pull's context.
        feature_names: The names of the features, which a class may set. By default they are "1", "2" and so on.
    """

    means: State[PerArm]
    feature_names: State[tuple[str, ...]] = ()

    def draw_context(self, rng: Generator) -> np.ndarray:
        """Return the features of a new context, as an array. The model puts a 1 in front, for an intercept."""
        raise NotImplementedError

    def means_given(self, context: np.ndarray) -> np.ndarray:
        """Return each arm's mean for the `context` that has just been drawn, which is 1 and then the features."""
        raise NotImplementedError

    def draw(self, rng: Generator) -> None:
        """Set whatever differs from run to run, such as `theta`. By default it does nothing."""

    def drifting_numbers(self) -> np.ndarray:
        """Return `theta` as a flat view, for the built-in drifts to move."""
        return self.theta.ravel()  # type: ignore[attr-defined]

    def set_means_of_a_pull(self, rng: Generator) -> None:
        self.means[:] = self.means_given(np.append(1.0, self.draw_context(rng)))

    @classmethod
    def plan(cls, spec: Spec, num_arms: int | None, mean_reward: float, std_dev: float) -> tuple[Part, Payout]:
        part, payout = super().plan(spec, num_arms, mean_reward, std_dev)
        name, (num_features, num_means) = cls.__name__, sizes_of(part)
        if num_means != payout.num_arms:
            if num_arms is not None or cls.names:
                raise InputError(f"{name}.means_given gives {num_means} means, and there are {payout.num_arms} arms.")
            return cls.plan(spec, num_means, mean_reward, std_dev)
        features = part.values["feature_names"] or tuple(map(str, range(1, num_features + 1)))
        if len(features) != num_features:
            given = counted(num_features, "feature")
            raise InputError(f"{name}.draw_context gives {given}, and feature_names has {len(features)}.")
        part.values["feature_names"] = features
        # To a rule that is blind to the context, what the context adds to a reward is noise.
        noise = np.hypot(payout.noise, cls.spread(part)) if payout.family == "gaussian" else payout.noise
        scales = None if is_builtin(cls.draw_context) else partial(scales_of, part)
        return part, replace(payout, features=features, feature_scales=scales, noise=noise)

    @classmethod
    def starting_values(cls, spec: Spec) -> dict[str, Any]:
        return spec.parameters | {"family": cls.family, "draws_means": True, "means": None}

    @classmethod
    def plan_payment(cls, arms: Part, payout: Payout, collisions: str | None) -> Part:
        if collisions:
            raise InputError("collisions cannot be used with contexts, since each agent has a visitor of its own.")
        return ContextPayment.plan(payout)

    @classmethod
    def spread(cls, arms: Part) -> float:
        """Return the standard deviation of an arm's mean from context to context."""
        return float(np.sqrt(sampled(arms)[0].var(1, ddof=1).mean()))


def sizes_of(part: Part) -> tuple[int, int]:
    """The numbers of features and of means that these arms give."""
    arms, rng, name = part.build(Commons()), np.random.default_rng(0), part.cls.__name__
    arms.draw(rng)
    if np.ndim(features := arms.draw_context(rng)) != 1 or len(features) == 0:
        raise InputError(f"{name}.draw_context must return an array of numbers, not {features!r:.60}.")
    limits.at_most("the number of features", len(features), MOST_FEATURES)
    if np.ndim(means := arms.means_given(np.append(1.0, features))) != 1:
        raise InputError(f"{name}.means_given must return a mean for each arm, not {means!r:.60}.")
    return len(features), len(means)


def scales_of(part: Part, runs: int = 20, visitors: int = 100) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's mean and sd, in a sample of contexts. One that never varies gets an sd of 1."""
    rng, contexts = np.random.default_rng(0), []
    for _ in range(runs):
        arms = part.build(Commons())
        arms.draw(rng)
        contexts += [np.array(arms.draw_context(rng), float) for _ in range(visitors)]
    return np.mean(contexts, 0), np.where(np.ptp(contexts, 0) > 0, np.std(contexts, 0), 1.0)


class NormalContextArms(ContextualArms, abstract=True):
    """Arms whose means follow from θ·x, for contexts x of standard normal features."""

    dims: Count = 5
    theta: State[np.ndarray]  # a row for each arm

    def draw(self, rng: Generator) -> None:
        """Draw each number of `theta` from Normal(0, 1 / (`dims` + 1))."""
        self.theta[:] = rng.standard_normal(self.theta.shape) / np.sqrt(self.dims + 1)

    def draw_context(self, rng: Generator) -> np.ndarray:
        return rng.standard_normal(self.dims)

    @classmethod
    def shaped_values(cls, spec: Spec, num_arms: int) -> dict[str, Any]:
        return {"theta": zeros((num_arms, 1 + limits.at_most("dims", spec.parameters["dims"], MOST_FEATURES)))}


class LinearArms(NormalContextArms, GaussianArms):
    """A linear contextual bandit: rewards are Normal around θ·x, where the context x is 1 and `dims` standard normals.

    Each run draws each arm's θ from Normal(0, 1 / (`dims` + 1)).

    Attributes:
        dims: The number of features.
        sd: The standard deviation of a reward, as one number or a list. By default it is the model's `std_dev`.
        theta: The run's true weights, with a row for each arm.
    """

    def means_given(self, context: np.ndarray) -> np.ndarray:
        return (self.theta * context).sum(-1)

    @classmethod
    def spread(cls, arms: Part) -> float:
        return float(np.sqrt(arms.values["dims"] / (arms.values["dims"] + 1)))


class LogisticArms(NormalContextArms, BernoulliArms):
    """A logistic contextual bandit: a pull pays 1 with probability 1 / (1 + exp(-θ·x)), and otherwise 0.

    The context and θ are drawn as for `linear`.

    Attributes:
        dims: The number of features.
        theta: The run's true weights, with a row for each arm.
    """

    def means_given(self, context: np.ndarray) -> np.ndarray:
        return special.expit((self.theta * context).sum(-1))


class SegmentsArms(ContextualArms, BernoulliArms):
    """Each kind of visitor has its own `rates` of success, such as {'phone': [0.02, 0.03], 'desk': [0.05, 0.04]}.

    They come in these `shares`, or else equally often. The context has a 0 or 1 for each kind.

    Attributes:
        rates: For each segment, each arm's probability of paying 1, as a list or as a dict by the arms' names.
        shares: The probability of each segment, in the order of `rates`.
        theta: The current rates, with a row for each arm and a column for each segment.
        chances: The `shares` as an array that adds up to 1.
    """

    rates: dict[Any, Any]
    shares: list[Any] | None = None
    chances: State[np.ndarray]
    theta: State[np.ndarray]

    def draw_context(self, rng: Generator) -> np.ndarray:
        return 1.0 * (np.arange(len(self.chances)) == rng.choice(len(self.chances), p=self.chances))

    def means_given(self, context: np.ndarray) -> np.ndarray:
        return self.theta[:, context[1:].argmax()]

    @classmethod
    def starting_values(cls, spec: Spec) -> dict[str, Any]:
        rates = spec.parameters["rates"]
        names, theta = table_of_rates(rates)
        chances = chances_of(spec.parameters["shares"], len(rates))
        own = {"theta": theta, "chances": shared(chances, float), "names": names, "feature_names": tuple(rates)}
        return super().starting_values(spec) | own | {"means": theta @ chances, "draws_means": False}


def table_of_rates(rates: dict[Any, Any]) -> tuple[tuple[str, ...], np.ndarray]:
    """The arms' names, if each segment's rates are a dict, and the rates by arm and segment."""
    example = "such as {'phone': [0.02, 0.03], 'desk': [0.05, 0.04]}"
    if not rates or not all(isinstance(k, str) and isinstance(v, list | tuple | dict) for k, v in rates.items()):
        raise InputError(f"segments needs a name and a list of rates for each segment, {example}.")
    limits.at_most("the number of segments", len(rates), MOST_FEATURES)
    (first, model), *_ = rates.items()
    names = tuple(model) if isinstance(model, dict) else ()
    for segment, own in rates.items():
        if len(own) != len(model) or set(names) != set(own if isinstance(own, dict) else ()):
            raise InputError(f"the segments {first!r} and {segment!r} have different arms. Give each the same ones.")
    rows = [[own[name] for name in names] if names else own for own in rates.values()]
    theta = np.array([[limits.number("a rate", rate) for rate in row] for row in rows])
    check_probabilities(theta.ravel())
    return tuple(map(str, names)), np.ascontiguousarray(theta.T)


def chances_of(shares: list[Any] | None, count: int) -> np.ndarray:
    chances = np.array(
        [limits.number("a share", share, 0) for share in ([1 / count] * count if shares is None else shares)]
    )
    if len(chances) != count or not limits.is_all(chances.sum()):
        raise InputError(f"shares must have a number for each of the {count} segments, and add up to 1, not {shares}.")
    return chances / chances.sum()
