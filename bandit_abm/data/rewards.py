"""What a table says about each arm's rewards."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from bandit_abm.data.cells import Data
from bandit_abm.data.footers import summary_rows
from bandit_abm.data.paths import digest
from bandit_abm.data.reader import Table, open_table
from bandit_abm.data.shapes import find_arms, find_roles, shape_of
from bandit_abm.errors import InputError, caused, counted, printable
from bandit_abm.spec import limits


@dataclass(frozen=True)
class ArmData:
    """The arrays are read-only, since all readers share them."""

    names: tuple[str, ...]  # In order of first appearance
    counts: np.ndarray  # Rows or trials
    means: np.ndarray
    sds: np.ndarray  # Of one pull, with ddof=1; 0 for a single trial
    rows: np.ndarray  # Every reward, arm after arm, in the file's order; empty when binary
    binary: bool
    source: str = ""  # The file and the columns that were read
    notes: tuple[str, ...] = ()  # What was left out or merged, and why

    def __post_init__(self) -> None:
        for array in (self.counts, self.means, self.sds, self.rows):
            array.setflags(write=False)

    @property
    def mean(self) -> float:
        """Of all arms together."""
        return float(self.means @ self.counts / max(self.counts.sum(), 1))

    @property
    def reach(self) -> float:
        """The greatest distance of a reward from its arm's mean."""
        return 1.0 if self.binary else float(np.abs(self.rows - self.means.repeat(self.counts.astype(int))).max())

    def describe(self) -> str:
        """What was read, for the user to check."""
        table = [("arm", "count", "mean")] + [
            (printable(name), f"{count:,.0f}", f"{mean:#.4g} ({100 * mean:#.4g}%)" if self.binary else f"{mean:.6g}")
            for name, count, mean in zip(self.names, self.counts, self.means, strict=True)
        ]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = [f"  {name:{widths[0]}}  {count:>{widths[1]}}  {mean}" for name, count, mean in table]
        step = "One step is one visitor: a single pull of one arm."
        return "\n".join(map(printable, [self.source, *lines, *self.notes, step]))


def read_arms(data: Data, sheet: str | None = None, takes_new: bool = False, **roles: Any) -> ArmData:
    """`roles` name the columns of one of the `SHAPES`, as in arm='drug', reward='cured'.

    With `takes_new`, an arm may have no data.
    """
    named = {role: v if isinstance(v, str) else tuple(v) for role, v in roles.items() if v is not None}
    given = tuple((role, names) for role, names in named.items() if names != "")
    if isinstance(data, pd.DataFrame):
        return _read_arms.__wrapped__("", data, sheet, given, takes_new)
    return _read_arms(digest(str(data)), data, sheet, given, takes_new)


@lru_cache(maxsize=8)
def _read_arms(
    content: str, data: Data, sheet: str | None, given: tuple[tuple[str, Any], ...], takes_new: bool
) -> ArmData:
    """`content` is there for the cache, so that an edited file is read again."""
    roles = dict(given)
    shape, columns = shape_of(roles), roles.get("columns")
    if columns == () or (isinstance(columns, str) and columns != "all"):
        raise InputError(f"columns must be 'all' or a list of names such as ['A', 'B'], not {columns or []!r}.")
    with open_table(data, sheet, [] if columns == "all" else columns or list(roles.values())) as table:
        if columns:
            found, how = _from_columns(table, find_arms(table, columns), columns == "all"), shape
        else:
            roles = find_roles(table, roles)
            found = _from_rows(table, roles)
            how = f"{shape} with {', '.join(f'{role}={name!r}' for role, name in roles.items())}"
        if not (takes_new or found.counts.all()):
            raise InputError(
                f"arm {found.names[found.counts.argmin()]!r} has no data. Fill in its values, or remove it."
            )
        return replace(found, source=source_of(table, how), notes=tuple(table.notes))


def source_of(table: Table, how: str) -> str:
    start = f", from row {table.header_row}" if table.header_row > 1 else ""
    return f"Read {table.grid.place}{start}: {how}."


def _from_rows(table: Table, roles: dict[str, str]) -> ArmData:
    """A log, counted outcomes or totals, in which each row names its arm."""
    arm, *columns = roles.values()
    rewards = [roles["reward"]] if "reward" in roles else []
    frame = table.read([arm], rewards, columns[len(rewards) :])
    if len(frame[arm].cat.categories) > limits.ARMS + 1:
        raise InputError(f"column {arm!r} has more than {limits.ARMS:,} different values, so it is probably an id.")
    # A rate times its count has no sum, so a total of counted outcomes is known by its count alone.
    frame = without_summaries(table, frame, columns[-1:] if "count" in roles else columns, frame[arm])
    arms = frame[arm].cat.set_categories(frame[arm].dropna().unique().tolist()).cat
    names, blank = list(arms.categories), frame.isna().any(axis=1).to_numpy()
    if not names:
        raise InputError(f"column {arm!r} names no arms.")
    if skipped := int(blank.sum()):
        used = " or ".join(map(repr, roles.values()))
        table.notes.append(f"Skipped {counted(skipped, 'row')} with a blank value in {used}.")
    codes, values = arms.codes.to_numpy()[~blank], [frame[name].to_numpy()[~blank] for name in columns]
    if rewards:
        return _from_rewards(names, codes, *values)
    why = f"which is more than its trials in {columns[1]!r}. Successes can't exceed trials"
    table.refuse(frame[columns[:1]].gt(frame[columns[1]], axis=0), why)
    return _from_totals(names, *(np.bincount(codes, each, len(names)) for each in values))


def _from_columns(table: Table, names: list[str], is_all: bool) -> ArmData:
    limits.at_most("the number of arms", len(names), limits.ARMS)
    values = without_summaries(table, table.read(numbers=names), names).to_numpy()
    if is_all and values[:, :-1].any(axis=0).sum() > 1 and np.allclose(values[:, -1], np.nansum(values[:, :-1], 1)):
        problem = f"column {names[-1]!r} is the sum of the others."
        raise caused("column of sums", problem, f"Name the arms, as in columns={names[:-1]}.")
    filled = ~np.isnan(values)
    if skipped := int((~filled.any(axis=1)).sum()):
        table.notes.append(f"Skipped {counted(skipped, 'row')} with a blank value for every arm.")
    if blanks := int((~filled).sum()) - skipped * len(names):
        table.notes.append(f"Left out {counted(blanks, 'blank cell')}, so the arms' counts may differ.")
    codes = np.repeat(np.arange(len(names), dtype=np.int16), filled.sum(axis=0))
    return _from_rewards(names, codes, values.T[filled.T])


def without_summaries(table: Table, frame: pd.DataFrame, values: list[str], arms: Any = None) -> pd.DataFrame:
    rows = summary_rows(table, frame[values], arms)
    for row in rows:
        label = "" if arms is None or pd.isna(arms[row]) else f" ({arms[row]!r})"
        table.notes.append(f"Left out row {row}{label}, a summary of the other rows.")
    return frame.drop(rows) if rows else frame


def _from_totals(names: list[str], successes: np.ndarray, trials: np.ndarray) -> ArmData:
    means = successes / np.maximum(trials, 1)
    sds = np.sqrt(means * (1 - means) * trials / np.maximum(trials - 1, 1))
    return ArmData(tuple(names), trials.astype(np.float64), means, sds, np.empty(0), binary=True)


def _from_rewards(names: list[str], arms: np.ndarray, rewards: np.ndarray, times: np.ndarray | None = None) -> ArmData:
    """Each of `rewards` was paid by its entry in `arms`: once, or as often as `times` says."""
    counts = np.bincount(arms, times, len(names))
    if ((rewards == 0) | (rewards == 1)).all():
        return _from_totals(names, np.bincount(arms, rewards if times is None else rewards * times, len(names)), counts)
    if 1 in counts:
        raise InputError(
            f"arm {names[(counts == 1).argmax()]!r} has a single row, so its noise can't be estimated. Give it two "
            "or more, or remove it. If the rows are totals, name successes= and trials=."
        )
    order = np.argsort(arms, kind="stable")
    if times is not None:
        limits.at_most("the sum of the counts", int(counts.sum()), limits.ROWS)
        order = order.repeat(times[order].astype(np.int64))
    groups = np.split(rewards := rewards[order], np.cumsum(counts, dtype=np.int64)[:-1])
    means, sds = np.array([(each.mean(), each.std(ddof=1)) if len(each) else (0, 0) for each in groups]).T.copy()
    return ArmData(tuple(names), counts.astype(np.float64), means, sds, rewards, binary=False)
