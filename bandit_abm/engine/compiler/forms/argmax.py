"""The compiled form of `BanditAgent.best`."""

from typing import Any

import numpy as np

from bandit_abm.engine.compiler.forms.arrays import floats
from bandit_abm.engine.compiler.forms.vectors import count_bits, cut, larger, largest, load, lowest_bit, nans, not_below
from bandit_abm.engine.compiler.functions import by_types, refusal
from bandit_abm.engine.compiler.operations import dimensions
from bandit_abm.engine.scratch import WIDTH


@by_types
def best(self: Any, scores: Any, rng: Any) -> Any:
    if dimensions(scores) != 1:
        raise refusal("gives best something other than one score for each arm")
    return any_highest


def any_highest(self: Any, scores: Any, rng: Any) -> int:
    # Two passes with no branch beat one with a branch that cannot be predicted.
    row = floats(scores)
    n, top = len(row), highest(row)
    ties = bits = first = 0
    for i in range(vectors_in(row)):
        found = not_below(load(row, i * WIDTH), top, n - i * WIDTH)
        if n <= 2 * WIDTH:
            bits |= found << i * WIDTH
            ties = count_bits(bits)
        else:
            ties, bits, first = ties + count_bits(found), bits | found, i * WIDTH if found else first
    if ties == 1 and (n > 1 or row[0] == row[0]):  # among several scores, a NaN always counts as a tie
        return first + lowest_bit(bits)
    return nth_tied(row, top, int(rng.random() * ties))


def vectors_in(row: np.ndarray) -> int:
    return (len(row) + WIDTH - 1) >> 3


def highest(row: np.ndarray) -> float:
    """It may overlook a NaN."""
    n = len(row)
    top = cut(load(row, 0), n, -np.inf)
    for i in range(1, vectors_in(row)):
        top = larger(top, cut(load(row, i * WIDTH), n - i * WIDTH, -np.inf))
    return largest(top)


def nth_tied(row: np.ndarray, top: float, n: int) -> int:
    first = bits = skip = start = 0
    while start < len(row):
        items = cut(load(row, start), len(row) - start, 0.0)
        if nans(items):
            raise ValueError("a score is NaN, so no arm is best")
        found = not_below(items, top, len(row) - start)
        if n >= 0:
            first, bits, skip = start, found, n
        n -= count_bits(found)
        start += WIDTH
    for _ in range(skip):
        bits &= bits - 1
    return first + lowest_bit(bits)
