"""Intervals. The run is the unit of each, and one run gives none."""

import math

import numpy as np
from scipy import special

ALPHA = 0.05
UNSEEN = 3  # What never came up in n runs has a chance below 3 / n, with 95% confidence.


def critical_value(runs: int, alpha: float = ALPHA) -> float:
    """How many standard errors a two-sided interval reaches, by Student's t."""
    return float(special.stdtrit(runs - 1, 1 - alpha / 2)) if runs > 1 else math.nan


def mean_interval(values: np.ndarray, alpha: float = ALPHA) -> tuple[float, float, float]:
    n = len(values)
    mean = float(values.mean()) if n else math.nan
    reach = critical_value(n, alpha) * float(values.std(ddof=1)) / math.sqrt(n) if n > 1 else math.nan
    return mean, mean - reach, mean + reach


def share_interval(flags: np.ndarray) -> tuple[float, float, float]:
    """Clopper and Pearson's interval, which stays honest at shares of 0 and 1."""
    hits, n = int(flags.sum()), len(flags)
    if n == 1:
        return float(hits), math.nan, math.nan
    low = special.betaincinv(hits, n - hits + 1, ALPHA / 2) if hits > 0 else 0.0
    high = special.betaincinv(hits + 1, n - hits, 1 - ALPHA / 2) if hits < n else 1.0
    return hits / n, float(low), float(high)


def paired(a: np.ndarray, b: np.ndarray, pairs: int = 1) -> dict[str, float]:
    """a minus b, run by run. The intervals of `pairs` such differences hold together, by Bonferroni's rule."""
    # Equal regrets that were summed in another order differ in their last bits.
    gaps = np.where(np.isclose(a, b, rtol=1e-10, atol=0), 0.0, a - b)
    alpha, n = ALPHA / pairs, len(gaps)
    mean, low, high = mean_interval(gaps, alpha)
    if mean and np.allclose(gaps, mean, rtol=1e-10, atol=0) and n > 1 and 2 * 0.5**n > alpha:
        low, high = -math.inf, math.inf  # so few runs can agree exactly by chance
    range_low, range_high = np.quantile(gaps, [ALPHA / 2, 1 - ALPHA / 2]) if n > 1 else (math.nan, math.nan)
    wins = float(np.mean(gaps < 0) + np.mean(gaps == 0) / 2)
    return {
        "difference": mean,
        "low": low,
        "high": high,
        "p_a_wins": wins,
        "range_low": float(range_low),
        "range_high": float(range_high),
    }


def runs_to_settle(lead: float, low: float, margin: float, runs: int) -> int:
    """How many runs would lift the interval's `low` end above `margin`, if the lead held. Rounded up to two digits.

    With k times the runs, the interval reaches 1 / sqrt(k) as far, and the margin is 1 / k of what it is.
    """
    reach = lead - low if math.isfinite(low) else 0.0
    needed = max(runs + 1, runs * ((reach + math.sqrt(reach**2 + 4 * lead * margin)) / (2 * lead)) ** 2 + 1)
    unit = 10 ** max(0, math.floor(math.log10(needed)) - 1)
    return math.ceil(needed / unit) * unit
