"""Intervals. The run is the unit of each, and one run gives none."""

import math
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy import special

ALPHA = 0.05
UNSEEN = 3  # What never came up in n runs has a chance below 3 / n, with 95% confidence.
GAPS_AT_ONCE = 2**17  # few enough to stay in the processor's cache


def critical_value(runs: int, alpha: float = ALPHA) -> float:
    """How many standard errors a two-sided interval reaches, by Student's t."""
    return float(special.stdtrit(runs - 1, 1 - alpha / 2)) if runs > 1 else math.nan


def known(values: np.ndarray) -> np.ndarray:
    return values[~np.isnan(values)]


def mean_interval(values: np.ndarray, alpha: float = ALPHA) -> tuple[float, float, float]:
    n = len(values)
    mean = float(values.mean()) if n else math.nan
    reach = critical_value(n, alpha) * float(values.std(ddof=1)) / math.sqrt(n) if n > 1 else math.nan
    return mean, mean - reach, mean + reach


def share_interval(flags: np.ndarray) -> tuple[float, float, float]:
    """Clopper and Pearson's interval, which stays honest at shares of 0 and 1."""
    hits, n = int(flags.sum()), len(flags)
    if n < 2:
        return mean_interval(flags)
    low = special.betaincinv(hits, n - hits + 1, ALPHA / 2) if hits > 0 else 0.0
    high = special.betaincinv(hits + 1, n - hits, 1 - ALPHA / 2) if hits < n else 1.0
    return hits / n, float(low), float(high)


def paired(
    values: np.ndarray, a: np.ndarray, b: np.ndarray, pairs: int = 1, workers: int | None = None
) -> dict[str, np.ndarray]:
    """Rows `a` minus rows `b` of `values`, run by run. The intervals of `pairs` hold together, by Bonferroni's rule."""
    if len(a) and np.isnan(values[np.union1d(a, b)]).any():
        each = [paired_where_known(values[[i, j]], pairs) for i, j in zip(a, b, strict=True)]
        return {name: np.concatenate([own[name] for own in each]) for name in each[0]}
    values = np.nan_to_num(values)  # of rows that are in no pair
    values, n, alpha = with_exact_ties(values), values.shape[1], ALPHA / pairs
    places = (n - 1) * np.array([ALPHA / 2, 1 - ALPHA / 2])
    below, above = np.floor(places).astype(int), np.ceil(places).astype(int)
    mean, size = values.mean(1)[a] - values.mean(1)[b], max(1, GAPS_AT_ONCE // n)
    (squares, spread, wins), ranges = np.empty((3, len(a))), np.empty((len(a), 2))

    def fill(rows: slice) -> None:
        gaps = values[a[rows]]
        gaps -= values[b[rows]]
        gaps.sort()
        wins[rows] = 1 - np.bitwise_count(np.packbits([gaps > 0, gaps >= 0], -1)).sum((0, 2)) / (2 * n)
        ranges[rows] = gaps[:, below] + (places - below) * (gaps[:, above] - gaps[:, below])
        gaps -= mean[rows, None]
        squares[rows], spread[rows] = np.einsum("ij,ij->i", gaps, gaps), gaps[:, -1] - gaps[:, 0]

    with ThreadPoolExecutor(workers or os.cpu_count()) as pool:
        list(pool.map(fill, (slice(start, start + size) for start in range(0, len(a), size))))
    reach = critical_value(n, alpha) * np.sqrt(squares / max(n - 1, 1) / n)
    if n == 1:
        ranges[:] = math.nan
    elif 2 * 0.5**n > alpha:  # so few runs can agree exactly by chance
        reach[(mean != 0) & (spread <= 1e-10 * np.abs(mean))] = math.inf
    interval = {"difference": mean, "low": mean - reach, "high": mean + reach}
    return interval | {"p_a_wins": wins, "range_low": ranges[:, 0], "range_high": ranges[:, 1]}


def paired_where_known(two: np.ndarray, pairs: int) -> dict[str, np.ndarray]:
    """Over the runs in which both have a value."""
    both = ~np.isnan(two).any(0)
    found = paired(two[:, both] if both.any() else np.zeros((2, 1)), np.array([0]), np.array([1]), pairs, 1)
    return found if both.any() else dict.fromkeys(found, np.array([math.nan]))


def with_exact_ties(values: np.ndarray) -> np.ndarray:
    """Equal regrets that were summed in another order differ in their last bits. Each run's are made the same."""
    ranked = np.sort(values, axis=0)
    is_new = ~(np.diff(ranked, axis=0, prepend=-np.inf) <= 1e-10 * np.abs(ranked))
    least_of_ties = np.maximum.accumulate(np.where(is_new, ranked, -np.inf))
    return np.take_along_axis(least_of_ties, values.argsort(0).argsort(0), 0)


def runs_to_settle(lead: float, low: float, margin: float, runs: int) -> int:
    """How many runs would lift the interval's `low` end above `margin`, if the lead held. Rounded up to two digits.

    With k times the runs, the interval reaches 1 / sqrt(k) as far, and the margin is 1 / k of what it is.
    """
    reach = lead - low if math.isfinite(low) else 0.0
    needed = max(runs + 1, runs * ((reach + math.sqrt(reach**2 + 4 * lead * margin)) / (2 * lead)) ** 2 + 1)
    unit = 10 ** max(0, math.floor(math.log10(needed)) - 1)
    return math.ceil(needed / unit) * unit
