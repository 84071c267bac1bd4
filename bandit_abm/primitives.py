"""Small operations on all arms at once, as array code.

Python is fast on whole arrays and slow in loops, and compiled code is the opposite. So each function
here has a loop form in `engine/primitives.py`, and a test holds the two equal. Rules are built from
them, and are written once.
"""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.random import Generator

ALL_AT_ONCE = (slice(None),)


def each_arm(values: np.ndarray) -> Any:
    """Indexes that cover `values`: one slice here, and each arm in turn when compiled.

    The body of such a loop must be arithmetic with no branch.
    """
    return ALL_AT_ONCE


def best(scores: Any, rng: Generator) -> int:
    """The index of the highest score, ties broken at random."""
    scores = np.asarray(scores)
    first = int(scores.argmax())
    top = scores[first]
    if top != top:
        raise ValueError(f"a score is NaN, so no arm is best: {scores}")
    if first + scores[::-1].argmax() == len(scores) - 1:
        return first
    ties = (scores == top).nonzero()[0]
    return int(ties[int(rng.random() * len(ties))])


def pick(probabilities: np.ndarray, rng: Generator) -> int:
    """An index, drawn with these probabilities."""
    passed = probabilities.cumsum()
    return int(passed[:-1].searchsorted(rng.random(), "right"))


def softmax(scores: np.ndarray, temperature: float, out: np.ndarray) -> None:
    """Fill `out` with probabilities in proportion to exp(score / temperature)."""
    np.exp((scores - scores[scores.argmax()]) / temperature, out=out)
    out /= out.cumsum()[-1]  # the sum in the loop form's order


def draw_normals(rng: Generator, out: np.ndarray) -> None:
    rng.standard_normal(out=out)


def draw_betas(alphas: np.ndarray, betas: np.ndarray, rng: Generator, out: np.ndarray) -> None:
    # NumPy's checks of array arguments cost as much as 20 draws.
    few = len(out) < 20
    out[:] = list(map(rng.beta, alphas.tolist(), betas.tolist())) if few else rng.beta(alphas, betas)


def copy_and_max(values: np.ndarray, out: list[float]) -> float:
    out[:] = np.asarray(values, float).tolist()
    return max(out)


def sort_descending(values: list[float], out: list[float]) -> None:
    out[:] = sorted(values, reverse=True)


def chosen_arm(agent: Any, arm: Any) -> int:
    """What `agent.choose` returned, if it is an arm."""
    if (type(arm) is int or isinstance(arm, Integral)) and 0 <= arm < len(agent.counts):
        return int(arm)
    wrong = IndexError if isinstance(arm, Integral) else TypeError
    last = len(agent.counts) - 1
    raise wrong(f"{type(agent).__name__}.choose returned {arm!r}, which is not an arm from 0 to {last}.")
