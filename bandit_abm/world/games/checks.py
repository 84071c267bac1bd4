"""Trying a game out before it is played, and refusing one that is unfit."""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from bandit_abm.errors import InputError, caused, counted
from bandit_abm.spec.fingerprint import fingerprint
from bandit_abm.spec.notation import Spec
from bandit_abm.spec.parts import Commons, Part
from bandit_abm.spec.registry import is_builtin, users_members
from bandit_abm.world.arms.payout import Payout

RUNS, SAMPLES, SAMPLED_WORK = 8, (40, 400), 2_000_000  # of random play, before a job
OURS = ("choices", "_crowd", "_player", "_is_personal")
MUST_NOT_CHANGE = "It must change nothing, since it is not called for every pull. Make changes in a Drift."


def check_drift(drift: Spec, game: Any, text: str) -> None:
    if is_builtin(drift.cls.move):
        raise caused(
            "drift in a game",
            f"{drift} cannot be used with a game.",
            "Write a Drift that changes the game's own fields.",
        )
    reads_means = game._reads_means or "means" in users_members(game)[1]
    if "means" in users_members(drift.cls)[1] and not reads_means:
        raise InputError(f"{drift} uses means, which {text} works out anew for each pull. Change its own fields.")


def random_play(part: Part, payout: Payout, met: np.ndarray) -> np.ndarray:
    """The means that agents face when all play at random, where each player meets `met` others.

    It also tries `means_given` with everyone on one arm, and refuses one that is unfit.
    """
    rng, k, n, found = np.random.default_rng(0), payout.num_arms, len(met), []
    samples = np.clip(SAMPLED_WORK // (n + k * k), *SAMPLES) // RUNS
    for run in range(RUNS):
        arms = part.build(Commons())
        arms.draw(rng)
        before = {name: copy.deepcopy(value) for name, value in vars(arms).items() if name not in OURS}
        for player, choices in zip(rng.integers(n, size=samples), rng.integers(k, size=(samples, n)), strict=True):
            found.append(tried(arms, payout, int(player), choices, met[player]))
        tried(arms, payout, 0, np.full(n, run % k), met[0])
        for name, value in vars(arms).items() if not is_builtin(part.cls) else ():
            if name not in OURS and (name not in before or fingerprint(value) != fingerprint(before[name])):
                raise InputError(f"{part.cls.__name__}.means_given changes {name}. {MUST_NOT_CHANGE}")
        if not is_builtin(arms.pay):
            check_pay(arms, partial(tried, arms, payout, 0, choices, met[0]), run % k, rng)
    return np.array(found)


def check_pay(arms: Any, means_given: Callable[[], np.ndarray], arm: int, rng: Generator) -> None:
    before, own = means_given(), arms.means[arm]
    arms.means[arm] = before[arm]
    arms.pay(arm, rng)
    after, arms.means[arm] = arms.means[arm], own
    if after != before[arm] or (means_given() != before).any():
        raise InputError(
            f"{type(arms).__name__}.pay changes the means, which would favour whoever is paid first. Change the game"
            " in a Drift, which may read arms.crowd."
        )


def tried(arms: Any, payout: Payout, player: int, choices: np.ndarray, met: int) -> np.ndarray:
    k, name = payout.num_arms, f"{type(arms).__name__}.means_given"
    others = np.bincount(np.roll(choices, -player)[1 : 1 + met], minlength=k).astype(float)
    arms._player, arms.choices[:], arms._crowd[:] = player, choices, np.bincount(choices, minlength=k)
    with np.errstate(all="ignore"):
        means = np.array(answer := arms.means_given(given := others.copy()))
    if means.ndim != 1 or means.dtype.kind not in "biuf":
        raise InputError(f"{name} must return a mean for each arm, not {answer!r:.60}.")
    if len(means) != k:
        remedy = "Give the class a name for each arm, as in names = ('buy', 'sell'), or give num_arms."
        raise InputError(f"{name} returns {counted(len(means), 'mean')}, and there are {k} arms. {remedy}")
    if not np.isfinite(means).all():
        raise InputError(f"{name} returns {means} for others={others}. Each mean must be finite, and not NaN.")
    if payout.family == "bernoulli" and not 0 <= means.min() <= means.max() <= 1:
        raise InputError(f"{name} returns {means} for others={others}. A Bernoulli mean must be between 0 and 1.")
    if (given != others).any() or (arms.choices != choices).any():
        raise InputError(f"{name} changes {'others' if (given != others).any() else 'choices'}. {MUST_NOT_CHANGE}")
    return means
