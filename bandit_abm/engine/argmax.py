"""The compiled forms of `best` and `best_bound`: one for any sequence, and one four arms at a time."""

from typing import Any

import numpy as np
from numpy.random import Generator

from bandit_abm.engine.vectors import WIDTH, count_bits, has_nan, larger, largest, load, lowest_bit, not_below
from bandit_abm.primitives import aside


def best(scores: Any, rng: Generator) -> int:
    # Two passes with no branch beat one with a branch that cannot be predicted.
    top = scores[0]
    for i in range(1, len(scores)):
        top = scores[i] if scores[i] > top else top
    ties = arm = 0
    for i in range(len(scores)):
        tied = not scores[i] < top  # true of NaN too
        ties += tied
        arm += i * tied
    return arm if ties == 1 and top == top else any_tied(scores, top, ties, rng)


@aside
def any_tied(scores: Any, top: float, ties: int, rng: Generator) -> int:
    arm, skip = 0, int(rng.random() * ties)
    for i in range(len(scores)):
        if scores[i] != scores[i]:
            raise ValueError("a score is NaN, so no arm is best")
        arm = i if skip == 0 and scores[i] == top else arm
        skip -= scores[i] == top
    return arm


def best_bound(centers: np.ndarray, width: float, spreads: np.ndarray, out: np.ndarray, rng: Generator) -> int:
    for i in range(len(out)):
        out[i] = centers[i] + width * spreads[i]
    return best(out, rng)


def vector_best(scores: np.ndarray, rng: Generator) -> int:
    return best(scores, rng) if len(scores) < WIDTH else best_sum(scores, 0.0, None, rng)


def vector_best_bound(centers: np.ndarray, width: float, spreads: np.ndarray, out: np.ndarray, rng: Generator) -> int:
    if len(centers) < WIDTH:
        return best_bound(centers, width, spreads, out, rng)
    return best_sum(centers, width, spreads, rng)


def best_sum(base: np.ndarray, scale: float, spread: Any, rng: Generator) -> int:
    """The argmax of `base + scale * spread`, which is never stored: reading it back would stall."""
    tail = len(base) - WIDTH  # the last four overlap those before them
    last = top = load(base, scale, spread, tail)
    i = 0
    while i < tail:
        top = larger(top, load(base, scale, spread, i))
        i += WIDTH
    top = largest(top)
    found, start = not_below(last, top) >> (i - tail), i
    ties = count_bits(found)
    while i > 0:
        i -= WIDTH
        bits = not_below(load(base, scale, spread, i), top)
        ties += count_bits(bits)
        found |= bits
        start = i if bits else start
    if ties == 1:
        return start + lowest_bit(found)
    return nth_tied(base, scale, spread, top, int(rng.random() * ties))


def nth_tied(base: np.ndarray, scale: float, spread: Any, top: Any, n: int) -> int:
    start = found = skip = i = 0
    while i < len(base):
        at = min(i, len(base) - WIDTH)
        items = load(base, scale, spread, at)
        if has_nan(items):
            raise ValueError("a score is NaN, so no arm is best")
        bits = not_below(items, top) >> (i - at)
        if n >= 0:
            start, found, skip = i, bits, n
        n -= count_bits(bits)
        i += WIDTH
    for _ in range(skip):
        found &= found - 1
    return start + lowest_bit(found)
