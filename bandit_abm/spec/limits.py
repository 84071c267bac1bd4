"""The largest jobs that we take on. Anything larger is refused before work starts."""

from numbers import Integral, Real
from typing import Any

import numpy as np

from bandit_abm.errors import InputError, caused

ARMS = 10_000
AGENTS = 100_000
GROUPS = 100
POPULATIONS = 1_000
STEPS = 100_000_000
RUNS = 10_000_000
PULLS = 10**12
EDGES = 10_000_000
ROWS = 50_000_000  # in one table of results
RUN_BYTES = 2 * 10**9  # the state of one run
WORKERS = 1_024
SEED = 2**128 - 1
MAGNITUDE = 1e100  # of any number given, so that its square is finite
INTEGERS = (int, np.integer)


def whole(name: str, value: Any, low: int, high: int) -> int:
    """`value` as an int, if it is a whole number from `low` to `high`."""
    is_whole = isinstance(value, Integral) or (isinstance(value, Real) and float(value).is_integer())
    if isinstance(value, bool) or not is_whole:
        raise InputError(f"{name} must be a whole number, not {value!r}.")
    if value < low:
        raise InputError(f"{name} must be at least {low}, not {value}.")
    return at_most(name, int(value), high)


def is_integer(value: Any) -> bool:
    return isinstance(value, INTEGERS)


def at_most(name: str, value: int, limit: int) -> int:
    if value > limit:
        raise caused(name, f"{name} is {value:,}, past the limit of {limit:,}.")
    return value


def number(name: str, value: Any, low: float = -MAGNITUDE) -> float:
    """`value` as a float, if it is a finite number of at least `low`."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) <= MAGNITUDE:
        raise InputError(f"{name} must be a finite number, of size {MAGNITUDE:g} at most, not {value!r:.60}.")
    if value < low:
        raise InputError(f"{name} must be at least {low:g}, not {value}.")
    return float(value)


def is_all(total: float) -> bool:
    """Whether shares with this total add up to 1, or as nearly as when thirds are written 0.33."""
    return abs(total - 1) <= 0.011
