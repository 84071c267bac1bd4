"""Confidence intervals for weighted means of a log's rewards, and for their differences."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from bandit_abm.data.log import Log
from bandit_abm.experiments.statistics import ALPHA, critical_value

SPLITS = 16  # of the log into two random halves
LEAST_RESULTS = 30
LEAST_SUCCESSES, LEAST_EFFECTIVE_SUCCESSES = 10, 5
SLACK = 1.1  # by which Wilson's variance may fall short, and its interval still hold 94% of the time


@dataclass(eq=False)
class Estimate:
    """A rule's mean reward on a log."""

    log: Log
    top_ups: np.ndarray  # see `top_ups`
    weights: np.ndarray  # of the rows
    matched: float
    learns: bool
    gaps: np.ndarray  # for each split, the estimate on one half less that on the other
    luck: float = 0.0  # the variance that more replays would remove, where the gaps do not hold it

    @property
    def has_results(self) -> bool:
        return self.matched >= LEAST_RESULTS if self.learns else bool(self.weights.any())

    @property
    def has_number(self) -> bool:
        return self.has_results and not self.is_biased

    @cached_property
    def weighted_mean(self) -> float:
        return float(np.average(self.log.rewards, weights=self.weights))

    @property
    def mean(self) -> float:
        return self.weighted_mean if self.has_number else np.nan

    @cached_property
    def effective(self) -> float:
        return effective_rows(self.weights)

    @cached_property
    def errors(self) -> np.ndarray:
        """What each row adds to the mean's error."""
        return (self.log.rewards - self.weighted_mean) * (self.weights / self.weights.sum())

    @cached_property
    def lack(self) -> str:
        """Why it has no interval, if so."""
        if self.effective < LEAST_RESULTS or not self.has_number:
            return f"under {LEAST_RESULTS} effective rows"
        found = successes(self.log)
        if found.sum() < LEAST_SUCCESSES:
            return "so few successes"
        # Wilson's interval bears heavy weights on few successes. One whose width is estimated from them does not.
        shares = [found.mean()] * self.learns + [np.average(found, weights=self.weights)] * (not self.log.totals.binary)
        if any(share * self.effective < LEAST_EFFECTIVE_SUCCESSES for share in shares):
            return "so few successes among its effective rows"
        return ""

    @cached_property
    def is_biased(self) -> bool:
        """Whether the mean would clearly move if every arm had its due weight."""
        topped_up = float(np.average(self.log.rewards, weights=self.weights * self.top_ups[self.log.arms]))
        return self.top_ups.max() > 1 and (topped_up - self.weighted_mean) ** 2 > self.errors @ self.errors / 4

    def interval(self) -> tuple[float, float]:
        if self.lack:
            return np.nan, np.nan
        variance = self.errors @ self.errors / SLACK + self.luck
        if self.learns:
            variance = max(variance, np.mean(self.gaps**2) / 4 * (critical_value(SPLITS + 1) / normal()) ** 2)
        low, high = score_interval(self.log.rewards, self.weights, self.log.totals.binary, variance)
        return (max(low, 0), min(high, 1)) if self.log.totals.binary else (low, high)


def top_ups(arms: np.ndarray, weights: np.ndarray, least: float) -> np.ndarray:
    """For each arm, the factor by which its weights clearly fall short, or 1.

    An arm's 1 / propensity should add up to the number of rows. Under a rule with no floor it seldom does, since the
    rare rows that would make up the sum never come, and no variance that is worked out from the log shows that.
    """
    due, totals = len(arms) * least, np.bincount(arms, weights)
    return np.where(due - totals > 3 * np.sqrt(np.bincount(arms, weights**2)), due / np.maximum(totals, 1e-300), 1.0)


def successes(log: Log) -> np.ndarray:
    """The rows whose reward is not the usual one, such as clicks or purchases."""
    return log.rewards != np.quantile(log.rewards, 0.5, method="lower")


def normal(alpha: float = ALPHA) -> float:
    return float(special.ndtri(1 - alpha / 2))


def effective_rows(weights: np.ndarray) -> float:
    """The number of equal rows that the weighted ones are worth."""
    if not weights.any():
        return 0.0
    weights = weights / weights.max()
    return float(weights.sum() ** 2 / (weights @ weights))


def score_interval(rewards: np.ndarray, weights: np.ndarray, is_binary: bool, least: float = 0) -> tuple[float, float]:
    """It is on fewer rows than the effective ones, if the mean's variance would otherwise be under `least`."""
    weights = weights / weights.max()
    mean, n = float(np.average(rewards, weights=weights)), effective_rows(weights)
    # Wilson's interval holds each true mean that is within z standard errors, by the variance that it would bring.
    # At a distance d from the estimate, that variance is variance + slope d - curve d^2.
    if is_binary:
        z, variance, slope, curve = normal(), mean * (1 - mean), 1 - 2 * mean, 1
    else:  # the skew sets the slope, so that rare large rewards widen the upper side as rare clicks do
        variance, third = (np.average((rewards - mean) ** power, weights=weights**2) for power in (2, 3))
        z, slope, curve = critical_value(int(n)), third / variance if variance else 0, 0
    if variance and least:
        n = min(n, variance / least)
    a = n / z**2 + curve
    reach = np.sqrt(slope**2 + 4 * a * variance)
    return mean + (slope - reach) / (2 * a), mean + (slope + reach) / (2 * a)


def difference(a: Estimate, b: Estimate, pairs: int) -> tuple[float, float, float]:
    """Paired on the log's rows and halves. The intervals of `pairs` hold together, by Bonferroni's rule."""
    gap, alpha = a.mean - b.mean, ALPHA / pairs
    if a.lack or b.lack:
        return gap, np.nan, np.nan
    errors = a.errors - b.errors
    reach = critical_value(int(min(a.effective, b.effective)), alpha) * np.sqrt(errors @ errors + a.luck + b.luck)
    if a.learns or b.learns:
        variance = np.mean((a.gaps - b.gaps) ** 2) / 4 + a.luck + b.luck
        reach = max(reach, critical_value(SPLITS + 1, alpha) * np.sqrt(variance))
    return gap, gap - reach, gap + reach
