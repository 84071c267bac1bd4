"""What another rule would have earned on a log."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import special

from bandit_abm.data.cells import Data
from bandit_abm.data.log import Columns, Log, read_log
from bandit_abm.engine.replay.replay import Passes, Replay
from bandit_abm.engine.scheduling import scheduler
from bandit_abm.engine.scheduling.scheduler import Progress
from bandit_abm.errors import InputError
from bandit_abm.experiments.statistics import ALPHA, critical_value
from bandit_abm.experiments.verdict import aligned, estimate
from bandit_abm.logs.rules import job_of, needs_bounds, payout_of, rules_of, share_of, workers_of
from bandit_abm.spec import limits

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LEAST_EFFECTIVE = 30
ROWS_AT_ONCE = 2_000_000  # of replays that make one piece of work
FALSE_ALARMS = 1e-3  # the most steady logs that are taken for changing ones
UNEVEN = 3  # the ratio of two propensities that calls for a warning
CLUMPING = 2  # a real log varies more than independent draws, as when a page is shown again


def evaluate(
    rules: Any,
    data: Data,
    *,
    arm: str | None = None,
    reward: str | None = None,
    propensity: str | None = None,
    context: Columns = None,
    arms: Sequence[Any] | None = None,
    sheet: str | None = None,
    replays: int = 100,
    seed: int = 0,
    workers: int | None = None,
    progress: Progress | None = None,
) -> "Evaluation":
    """Replay the log to each rule. A row counts, and teaches the rule, where the rule chooses the logged arm.

    Args:
        rules: a rule, a list of rules, or a dict from names to rules.
        data: a file or a DataFrame with a row for each pull, in the order in which they were made.
        propensity: the column with the chance that the logged arm had. By default, the arm's share of the log.
        context: the columns that were known before the arm was chosen, for rules that read `context`.
        arms: all the arms' names, in the order that the rule numbers them. By default, those in the log.
    """
    specs, workers = rules_of(rules), workers_of(workers)
    replays = limits.whole("replays", replays, 1, limits.RUNS)
    log = read_log(data, sheet, arms, arm=arm, reward=reward, propensity=propensity, context=context)
    chances, rows = propensities(log), len(log.arms)
    weights = chances.min() / chances  # only their ratios count, and 1 / chances could overflow
    if not log.totals.counts.all():
        raise InputError(f"the log never shows arm {log.names[log.totals.counts.argmin()]!r}. Take it out of arms=.")
    limits.at_most("the number of rows to replay (rules x replays x rows)", len(specs) * replays * rows, limits.PULLS)
    payouts = {label: payout_of(log.totals, log.features, needs_bounds(rule)) for label, rule in specs.items()}
    jobs = {label: job_of(rule, payouts[label], rows, seed, replays) for label, rule in specs.items()}
    found, workers = [], min(workers, 1 + limits.RUN_BYTES // (16 * rows))  # each holds two counts for every row
    at_once = min(ROWS_AT_ONCE // rows, replays // (4 * workers))
    for done, (label, job) in enumerate(jobs.items()):
        replay = Replay(job, log, "match", count_matches, range(replays), at_once)
        matches = scheduler.run([replay], Matches, workers, share_of(progress, done, len(jobs)))[0].counts
        mean, low, high, effective = weighted_mean(log.rewards, weights * matches / replays, log.totals.binary)
        found.append((label, mean, low, high, matches.sum() / replays, effective))
    summary = pd.DataFrame(found, columns=["rule", "reward", "low", "high", "matched", "effective"])
    if weights.max() > UNEVEN * weights.min():
        log.notes.append(
            "The log's chances are uneven. A rule that insists on a rarely shown arm waits many rows for it, and those"
            " rows count, so it may look worse here than it would be."
        )
    return Evaluation(summary, float(log.rewards.mean()), log.describe())


class Matches:
    """For each row, the replays that matched it."""

    def __init__(self, job: Any) -> None:
        self.counts = np.zeros(job.steps, int)

    def add(self, more: np.ndarray) -> None:
        self.counts += more


def count_matches(replay: Replay, runs: range) -> np.ndarray:
    matches = np.zeros(len(replay.log.arms), int)
    replay.read(Passes.of(replay.job, runs, len(matches)), matches)
    return matches


def propensities(log: Log) -> np.ndarray:
    if "propensity" in log.columns:
        return log.columns["propensity"].to_numpy()[:, 0]
    if shares_change(log.arms, 2) or shares_change(log.arms, 10):  # halves suit a short log
        raise InputError(
            "the arms' shares change from one part of the log to another, so an arm's share of the whole is not the"
            " chance that it had. If a rule chose the arms, name the column of its chances with propensity=. If the"
            " rows were sorted, put them back in the order of time."
        )
    log.notes.append("No propensity was named, so each arm's share of the log serves.")
    return log.totals.counts[log.arms] / len(log.arms)


def shares_change(arms: np.ndarray, parts: int) -> bool:
    """By Pearson's test, on the arms that have rows enough for it."""
    seen = np.array([np.bincount(part, minlength=arms.max() + 1) for part in np.array_split(arms, parts)])
    seen = seen[:, seen.sum(axis=0) >= 2 * parts]
    expected = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / max(seen.sum(), 1)
    statistic = np.sum((seen - expected)[expected > 0] ** 2 / expected[expected > 0])
    return seen.shape[1] > 1 and special.chdtrc((parts - 1) * (seen.shape[1] - 1), statistic / CLUMPING) < FALSE_ALARMS


def weighted_mean(rewards: np.ndarray, weights: np.ndarray, is_binary: bool) -> tuple[float, float, float, float]:
    """The mean, the ends of its interval, and the number of equal rows that the weighted ones are worth."""
    if not weights.any():
        return np.nan, np.nan, np.nan, 0.0
    weights = weights / weights.max()
    mean, n = float(np.average(rewards, weights=weights)), float(weights.sum() ** 2 / (weights**2).sum())
    if n < LEAST_EFFECTIVE:
        return mean, np.nan, np.nan, n
    # Wilson's interval holds each true mean that is within z standard errors, by the variance that it would bring.
    # At a distance d from the estimate, that variance is variance + slope d - curve d^2.
    if is_binary:
        z, variance, slope, curve = special.ndtri(1 - ALPHA / 2), mean * (1 - mean), 1 - 2 * mean, 1
    else:  # the skew sets the slope, so that rare large rewards widen the upper side as rare clicks do
        variance, third = (np.average((rewards - mean) ** power, weights=weights**2) for power in (2, 3))
        z, slope, curve = critical_value(int(n)), third / variance if variance else 0, 0
    a = n / z**2 + curve
    reach = np.sqrt(slope**2 + 4 * a * variance)
    return mean, mean + (slope - reach) / (2 * a), mean + (slope + reach) / (2 * a), n


@dataclass(repr=False, eq=False)
class Evaluation:
    summary: pd.DataFrame  # rule, reward, low, high, matched, effective
    logged: float  # the log's own mean reward
    read: str

    def plot(self) -> "Figure":
        """Each rule's reward with its interval, beside the log's own."""
        from bandit_abm.charts.logs import evaluation_figure

        return evaluation_figure(self.summary, self.logged)

    def __repr__(self) -> str:
        rows = self.summary.sort_values("reward", ascending=False, kind="stable")
        table = rows[["rule"]].assign(
            reward=list(map(estimate, rows.reward, rows.low, rows.high)),
            **{name: rows[name].map("{:,.0f}".format) for name in ("matched", "effective")},
        )
        notes = [
            f"The log itself earned {self.logged:.4g} a row.",
            "A rule's reward is what it earns while it learns from its matched rows, and not from the whole log.",
            "Brackets are 95% intervals. They hold the log's own noise, which more replays cannot shrink.",
            "A rule that learns would make other pulls on another log, so as a forecast its interval is narrow.",
        ]
        for rule in rows.rule[rows.effective < LEAST_EFFECTIVE]:
            notes.append(f"The log is too thin for {rule}: under {LEAST_EFFECTIVE} effective rows give no interval.")
        return "\n\n".join([self.read, aligned(table), "\n".join(notes)])
