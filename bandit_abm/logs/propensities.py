"""The chance that each row's arm had, and checks that the log bears those chances out."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import special

from bandit_abm.data.log import Log
from bandit_abm.errors import InputError, printable

FALSE_ALARMS = 1e-3  # the share of sound logs that each check refuses, at most
PARTS = 10
BINS = 5  # into which a feature's numbers are sorted
CLUMPING = 2  # a real log varies more than independent draws, as when a page is shown again
FEWEST_ROWS = 100  # in which the check has some power, and so that are worth naming


def propensities(log: Log) -> np.ndarray:
    if not log.totals.counts.all():
        raise InputError(f"the log never shows arm {log.names[log.totals.counts.argmin()]!r}. Take it out of arms=.")
    if "propensity" not in log.columns:
        refuse_changing_shares(log)
        log.notes.append("No propensity was named, so each arm's share of the log serves.")
        return log.totals.counts[log.arms] / len(log.arms)
    chances = log.columns["propensity"].to_numpy()[:, 0]
    if misfit := misfit_in_time(log.arms, chances):
        (at,) = np.nonzero(parts_of(len(chances), misfit[0]) == misfit[1])
        raise InputError(
            f"in rows {log.rows[at[0]]:,} to {log.rows[at[-1]]:,}, {complaint(log, chances, at, misfit[2])} Either the"
            " propensities are wrong, or an arm was not on offer throughout: it was launched, retired, or dropped by a"
            f" rule with no floor. {remedy(log, chances)}"
        )
    for name, groups in context_groups(log):
        if found := worst_misfit(log.arms, chances, groups, PARTS * (len(log.features) + 1)):
            raise InputError(
                f"in rows that are alike in {name}, {complaint(log, chances, groups == found[0], found[1])} A"
                " propensity must be the chance that the row's arm had in its context, and every arm must have some."
            )
    return chances


def parts_of(rows: int, parts: int) -> np.ndarray:
    return np.arange(rows) * parts // rows


def table_of(groups: np.ndarray, arms: np.ndarray) -> np.ndarray:
    """The count of each arm in each group."""
    k = int(arms.max()) + 1
    return np.bincount(groups * k + arms, minlength=(groups.max() + 1) * k).reshape(-1, k)


def misfit_in_time(arms: np.ndarray, chances: np.ndarray) -> tuple[int, int, int] | None:
    """The number of parts, and the part and arm that fit worst. The whole log shows an error that tenths miss."""
    for parts in (PARTS, 1):
        if found := worst_misfit(arms, chances, parts_of(len(arms), parts), PARTS // parts):
            return parts, *found
    return None


def worst_misfit(arms: np.ndarray, chances: np.ndarray, groups: np.ndarray, tests: int) -> tuple[int, int] | None:
    """A group, and an arm whose count there suits no chance between its least and its greatest, by a binomial test."""
    counts = table_of(groups, arms)
    rows, least, most = counts.sum(1, keepdims=True), np.ones(counts.shape[1]), np.zeros(counts.shape[1])
    np.minimum.at(least, arms, chances)
    np.maximum.at(most, arms, chances)
    tails = np.minimum(special.bdtr(counts, rows, least), special.bdtrc(counts - 1, rows, most))
    tails[:, most == 0] = 1  # such an arm is no part of these rows
    # Too few rows of an arm are the cause where, as a result, another has too many.
    wrong = tails < FALSE_ALARMS / (2 * tails.size * tests)
    group, arm = np.unravel_index(
        np.where(wrong, counts / np.maximum(rows * least, 1e-300), np.inf).argmin(), wrong.shape
    )
    return (int(group), int(arm)) if wrong.any() else None


def complaint(log: Log, chances: np.ndarray, rows: np.ndarray, arm: int) -> str:
    own, shown = chances[log.arms == arm], log.arms[rows] == arm
    span = " to ".join(dict.fromkeys(f"{each:.3g}" for each in (own.min(), own.max())))
    return f"arm {log.names[arm]!r} is shown {shown.sum():,} times in {len(shown):,}, but its propensity is {span}."


def remedy(log: Log, chances: np.ndarray) -> str:
    """Cut the log wherever an arm begins or ends a long absence, and name the pieces that pass the check."""
    n, cuts = len(chances), {0, len(chances)}
    for at in pd.Series(log.arms).groupby(log.arms).indices.values():
        ends = np.concatenate([[-1], at, [n]])
        (gaps,) = np.nonzero((1 - chances[at].min()) ** (np.diff(ends) - 1) < FALSE_ALARMS / len(ends))
        cuts |= {*(ends[gaps] + 1).tolist(), *ends[gaps + 1].tolist()}
    usable = [
        f"{log.rows[start]:,} to {log.rows[end - 1]:,}"
        for start, end in pairwise(sorted(cuts))
        if end - start >= max(FEWEST_ROWS, n / PARTS / 2) and np.ptp(log.arms[start:end])
        if not misfit_in_time(log.arms[start:end], chances[start:end])
    ]
    if not usable:
        return "No stretch of rows could be evaluated instead. Log the chance of the arm that was shown."
    return f"These rows could be evaluated on their own: {', or '.join(usable)}."


def refuse_changing_shares(log: Log) -> None:
    if any(shares_differ(log.arms, parts_of(len(log.arms), parts), 1) for parts in (2, PARTS)):  # 2 suit a short log
        raise InputError(
            "the arms' shares change from one part of the log to another, so an arm's share of the whole is not the"
            " chance that it had. If a rule chose the arms, name the column of its chances with propensity=. If an arm"
            " was launched or retired, keep the rows in which all were on offer. If the rows were sorted, put them back"
            " in the order of time."
        )
    for name, groups in context_groups(log):
        if shares_differ(log.arms, groups, len(log.features) + 1):
            raise InputError(
                f"the arms' shares depend on {name}, so an arm's share of the whole log is not the chance that it had."
                " Name the column of those chances with propensity=."
            )


def shares_differ(arms: np.ndarray, groups: np.ndarray, tests: int) -> bool:
    """By the G-test, of all arms together and of each against the rest, which finds one odd arm among many."""
    seen = table_of(groups, arms)
    seen = seen[seen.any(axis=1)]
    rows, k, freedom = seen.sum(1, keepdims=True), seen.shape[1], len(seen) - 1
    expected = rows * seen.sum(0) / len(arms)
    own, rest = (2 * special.rel_entr(*each).sum(0) for each in ((seen, expected), (rows - seen, rows - expected)))
    together = special.chdtrc(freedom * (k - 1), own.sum() / CLUMPING)
    alone = k * special.chdtrc(freedom, (own + rest).max() / CLUMPING)
    return freedom > 0 and min(together, alone) < FALSE_ALARMS / tests


def context_groups(log: Log) -> Iterator[tuple[str, np.ndarray]]:
    """The rows in groups by each feature, and then by as many features together as leave the groups large."""
    joint = np.zeros(len(log.arms) if log.features else 0, int)
    for name, column in zip(log.features, log.contexts.T[1:], strict=True):
        edges = np.union1d(
            np.quantile(column, np.arange(BINS) / BINS, method="lower"), np.nextafter(column.max(), -np.inf)
        )
        groups = np.searchsorted(edges, column)
        yield printable(repr(name)), groups
        if (finer := pd.factorize(joint * (BINS + 2) + groups)[0]).max() < len(joint) / (10 * len(log.names)):
            joint = finer
    if len(log.features) > 1:
        yield "the context", joint
