"""The highest of a row of floats and its place, for `BanditAgent.best` and for NumPy's own extremes.

Two passes with no branch beat one with a branch that cannot be predicted. A `sign` of -1 finds the lowest.
"""

from typing import Any

import numpy as np

from bandit_abm.engine.compiled.scratch import WIDTH
from bandit_abm.engine.compiler.codegen.operations import dimensions
from bandit_abm.engine.compiler.forms.arrays import floats
from bandit_abm.engine.compiler.forms.vectors import (
    count_bits,
    cut,
    filled,
    first_of,
    larger,
    largest,
    load,
    lowest_bit,
    nans,
    not_below,
    vectors_in,
)
from bandit_abm.engine.compiler.functions import by_types, refusal


@by_types
def best(self: Any, scores: Any, rng: Any) -> Any:
    if dimensions(scores) != 1:
        raise refusal("gives best something other than one score for each arm")
    return any_highest


def any_highest(self: Any, scores: Any, rng: Any) -> int:
    row = floats(scores)
    top = highest(row, 1.0)
    ties, arm = leaders(row, top, 1.0)
    if ties == 1 and (len(row) > 1 or row[0] == row[0]):
        return arm
    if first_nan(row) >= 0:
        raise ValueError("a score is NaN, so no arm is best")
    return nth_leader(row, top, int(rng.random() * ties))


def extreme(row: np.ndarray, sign: float) -> float:
    top = highest(row, sign)
    return np.nan if first_nan(row) >= 0 else sign * first_of(top)


def first_extreme(row: np.ndarray, sign: float) -> int:
    """Or the first NaN."""
    ties, first = leaders(row, highest(row, sign), sign)
    return first if ties == 1 or first_nan(row) < 0 else first_nan(row)


def highest(row: np.ndarray, sign: float) -> Any:
    """A vector of it. It may overlook a NaN."""
    n = len(row)
    if n == 0:
        raise ValueError("there are no items")
    top = cut(load(row, 0) * filled(sign), n, -np.inf)
    for i in range(1, vectors_in(row)):
        top = larger(top, cut(load(row, i * WIDTH) * filled(sign), n - i * WIDTH, -np.inf))
    return largest(top)


def leaders(row: np.ndarray, top: Any, sign: float) -> tuple[int, int]:
    """How many items reach `top`, and the first. Among several items, a NaN always makes a tie."""
    n, count, bits, start = len(row), 0, 0, 0
    for i in range(vectors_in(row)):
        found = not_below(load(row, i * WIDTH) * filled(sign), top, n - i * WIDTH)
        if n <= 2 * WIDTH:
            bits |= found << i * WIDTH
            count = count_bits(bits)
        else:
            count, bits, start = count + count_bits(found), bits if bits else found, start if bits else i * WIDTH
    return count, start + lowest_bit(bits)


def nth_leader(row: np.ndarray, top: Any, n: int) -> int:
    start = bits = skip = 0
    for i in range(vectors_in(row)):
        found = not_below(load(row, i * WIDTH), top, len(row) - i * WIDTH)
        if n >= 0:
            start, bits, skip = i * WIDTH, found, n
        n -= count_bits(found)
    for half in (4, 2, 1):  # a search with no branch, since `n` is random
        below = count_bits(bits & ((1 << half) - 1))
        is_above = (below - skip - 1) >> 63  # all ones, or all zeros
        start, bits, skip = start + (half & is_above), bits >> (half & is_above), skip - (below & is_above)
    return start


def first_nan(row: np.ndarray) -> int:
    """Or -1."""
    for i in range(vectors_in(row)):
        found = nans(cut(load(row, i * WIDTH), len(row) - i * WIDTH, 0.0))
        if found:
            return i * WIDTH + lowest_bit(found)
    return -1
