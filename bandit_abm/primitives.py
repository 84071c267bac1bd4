"""Small operations on all arms at once, as array code.

Python is fast on whole arrays and slow in loops, and compiled code is the opposite. So each function
here has a loop form in `engine/primitives.py`, and a test holds the two equal. Rules are built from
them, and are written once.
"""

import math
from typing import Any

import numpy as np
from numpy.random import Generator

ALL_AT_ONCE = (slice(None),)
WHOLE = (int, np.integer)
FEW = 20  # arms, below which a list beats the fixed cost of a NumPy call


def aside[F](function: F) -> F:
    """Marks what the commonest runs seldom call. Compiled, it stays out of line, and their loops stay tight."""
    function.aside = True  # type: ignore[attr-defined]
    return function


def each_arm(values: np.ndarray) -> Any:
    """Indexes that cover `values`: one slice here, and each arm in turn when compiled.

    The body of such a loop must be arithmetic with no branch.
    """
    return ALL_AT_ONCE


def best(scores: Any, rng: Generator) -> int:
    """The index of the highest score, ties broken at random."""
    if type(scores) is not np.ndarray:
        scores = np.asarray(scores)
    first = scores.argmax()  # of a NaN, if there is one
    if len(scores) < FEW:
        listed = scores.tolist()
        top = listed[first]
        if listed.count(top) == 1 and top == top:
            return int(first)
    ties = (scores == scores[first]).nonzero()[0]
    if len(ties) == 0:
        raise ValueError(f"a score is NaN, so no arm is best: {scores}")
    return int(ties[0 if len(ties) == 1 else int(rng.random() * len(ties))])


def best_bound(centers: np.ndarray, width: float, spreads: np.ndarray, out: np.ndarray, rng: Generator) -> int:
    """`best` of `centers + width * spreads`, with `out` as room for them."""
    return best(np.add(centers, width * spreads, out), rng)


def pick(probabilities: np.ndarray, rng: Generator) -> int:
    """An index, drawn with these probabilities."""
    passed = probabilities.cumsum()
    return int(passed[:-1].searchsorted(rng.random(), "right"))


def softmax(scores: np.ndarray, temperature: float, out: np.ndarray) -> None:
    """Fill `out` with probabilities in proportion to exp(score / temperature)."""
    np.exp((scores - scores[scores.argmax()]) / temperature, out=out)
    out /= out.cumsum()[-1]  # the sum in the loop form's order


def normal(rng: Generator) -> float:
    """The same as `rng.standard_normal()`, and faster when compiled."""
    return rng.standard_normal()


def draw_normals(means: np.ndarray, sds: np.ndarray, rng: Generator, out: np.ndarray) -> None:
    rng.standard_normal(out=out)
    out *= sds
    out += means


def draw_betas(alphas: np.ndarray, betas: np.ndarray, rng: Generator, out: np.ndarray) -> None:
    out[:] = list(map(rng.beta, alphas.tolist(), betas.tolist())) if len(out) < FEW else rng.beta(alphas, betas)


def root_log(n: float) -> float:
    return math.sqrt(math.log(n))


def copy_and_max(values: np.ndarray, out: list[float]) -> float:
    out[:] = np.asarray(values, float).tolist()
    return max(out)


def sort_descending(values: list[float], out: list[float]) -> None:
    out[:] = sorted(values, reverse=True)


def chosen_arm(agent: Any, arm: Any) -> int:
    """What `agent.choose` returned, if it is an arm."""
    if isinstance(arm, WHOLE) and 0 <= arm < len(agent.counts):
        return int(arm)
    wrong = IndexError if isinstance(arm, WHOLE) else TypeError
    last = len(agent.counts) - 1
    raise wrong(f"{type(agent).__name__}.choose returned {arm!r}, which is not an arm from 0 to {last}.")
