"""Arms from a table: a log, totals, or a column per arm."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from bandit_abm.data.body import load_body, read_names, summary_rows
from bandit_abm.data.cells import Grid, open_grid, printable
from bandit_abm.data.files import fingerprint
from bandit_abm.data.header import Header, find_header
from bandit_abm.data.layout import Layout, choose_layout
from bandit_abm.data.numbers import read_numbers, refuse_cells
from bandit_abm.data.summaries import is_summary, refuse_subtotals, refuse_sum_row, summary_arms
from bandit_abm.errors import InputError, counted
from bandit_abm.spec import limits


@dataclass(frozen=True)
class ArmData:
    """What a table says about its arms. The arrays are read-only, since all readers share them."""

    names: tuple[str, ...]  # In order of first appearance
    counts: np.ndarray  # Rows or trials
    means: np.ndarray
    sds: np.ndarray  # Of one pull, with ddof=1; 0 for a single trial
    rows: np.ndarray  # Every reward, arm after arm, in the file's order; empty when binary
    binary: bool
    skipped: int  # Rows left out for a blank value
    source: str = ""  # The file and the columns that were read
    notes: tuple[str, ...] = ()  # What was left out or merged, and why

    def __post_init__(self) -> None:
        for array in (self.counts, self.means, self.sds, self.rows):
            array.setflags(write=False)

    def describe(self) -> str:
        """What was read, for the user to check before a run."""
        table = [("arm", "count", "mean")] + [
            (printable(name), f"{count:,.0f}", f"{mean:#.4g} ({100 * mean:#.4g}%)" if self.binary else f"{mean:.6g}")
            for name, count, mean in zip(self.names, self.counts, self.means, strict=True)
        ]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = [f"  {name:{widths[0]}}  {count:>{widths[1]}}  {mean}" for name, count, mean in table]
        step = "One step is one visitor: a single pull of one arm."
        return "\n".join(map(printable, [self.source, *lines, *self.notes, step]))


def read_arms(
    path: str,
    arm: str | None = None,
    reward: str | None = None,
    successes: str | None = None,
    trials: str | None = None,
    sheet: str | None = None,
) -> ArmData:
    """Reads a log (`arm`, `reward`), totals (`arm`, `successes`, `trials`) or a column per arm (no names)."""
    if reward and (successes or trials):
        raise InputError("give reward= for a log, or successes= and trials= for totals, but not both.")
    if bool(successes) != bool(trials):
        raise InputError("totals need both successes= and trials=. For a row per pull, give reward=.")
    return _read_arms(fingerprint(path), path, sheet, (arm, reward, successes, trials))


def read_columns(path: str, sheet: str | None = None) -> list[str]:
    """The names in the table's header."""
    fingerprint(path)
    with open_grid(path, sheet) as grid:
        return [name for name in find_header(grid).names if name]


@lru_cache(maxsize=8)
def _read_arms(content: str, path: str, sheet: str | None, columns: tuple[str | None, ...]) -> ArmData:
    """`content` is there for the cache, so that an edited file is read again."""
    with open_grid(path, sheet) as grid:
        header = find_header(grid, [name for name in columns if name])
        layout = choose_layout(header, *columns)
        load_body(grid, header, layout)
        if layout.arm is None:
            data = _from_columns(grid, layout)
        else:
            data = _from_rows(grid, layout, layout.arm, header.names[layout.arm])
        return replace(data, source=_source(path, grid, header, layout))


def _source(path: str, grid: Grid, header: Header, layout: Layout) -> str:
    place = f"Read {path}" + (f", sheet {grid.sheet!r}" if grid.sheet else "")
    place += f", from row {header.row}" if header.row > 1 else ""
    if layout.arm is None:
        return f"{place}: a column per arm."
    roles = ["arm", "reward"] if layout.shape == "log" else ["arm", "successes", "trials"]
    names = [header.names[layout.arm], *layout.values.values()]
    used = ", ".join(f"{role}={name!r}" for role, name in zip(roles, names, strict=True))
    return f"{place}: {'a log' if layout.shape == 'log' else 'totals'} with {used}."


def _from_rows(grid: Grid, layout: Layout, index: int, column: str) -> ArmData:
    """A log or totals, in which each row names its arm."""
    totals = layout.shape == "totals"
    spellings, arms = read_names(grid, index, column)
    names = [each[0] for each in spellings]
    values = read_numbers(grid, layout.values, counts=totals)
    if totals:
        _check_totals(grid, layout.values, values)

    summaries = summary_arms(names, arms, values)
    real = [arm for arm in range(len(names)) if arm not in summaries]
    if not real:
        raise InputError(f"column {column!r} names no arms.")
    blank = (arms < 0) | np.isnan(values).any(axis=1)
    is_data = ~np.isin(arms, summaries)
    usable = is_data & ~blank
    refuse_subtotals(grid, usable, most=len(arms) if totals else len(names) + 1)
    skipped = int((is_data & blank).sum())

    arms, values = arms[usable], values[usable]
    kept = [names[arm] for arm in real]
    if totals:
        successes, trials = (np.bincount(arms, each, minlength=len(names))[real] for each in values.T)
        data = _from_totals(kept, successes, trials)
    else:
        rewards = values[np.argsort(arms, kind="stable"), 0]
        data = _from_rewards(kept, np.bincount(arms, minlength=len(names))[real], rewards)

    notes = [f"Read {' and '.join(map(repr, each))} as one arm." for each in spellings if len(each) > 1]
    notes += [f"Left out {names[arm]!r}, a summary of the other rows." for arm in summaries]
    if skipped:
        used = " or ".join(map(repr, [column, *layout.values.values()]))
        notes.append(f"Skipped {counted(skipped, 'row')} with a blank value in {used}.")
    return replace(data, skipped=skipped, notes=tuple(notes))


def _from_columns(grid: Grid, layout: Layout) -> ArmData:
    names = list(layout.values.values())
    if len(names) > limits.ARMS:
        raise InputError(f"there are {len(names):,} columns, and the limit is {limits.ARMS:,} arms.")
    for name in names:
        if is_summary(name, strict=False):
            raise InputError(f"column {name!r} looks like a summary. Remove it, or rename it if it is an arm.")
    values = read_numbers(grid, layout.values)
    summaries = summary_rows(grid)
    if not len(summaries):
        refuse_sum_row(grid, values)
    values = np.delete(values, summaries, axis=0)
    filled = ~np.isnan(values)
    data = _from_rewards(names, filled.sum(axis=0), values.T[filled.T])

    skipped = int((~filled.any(axis=1)).sum())
    notes = [f"Left out {name!r}, which holds ids, row numbers or dates." for name in layout.unused]
    if len(summaries):
        notes.append(f"Left out {counted(len(summaries), 'row')} labelled as a total.")
    if skipped:
        notes.append(f"Skipped {counted(skipped, 'row')} with a blank value for every arm.")
    if blanks := int((~filled).sum()) - skipped * len(names):
        notes.append(f"Left out {counted(blanks, 'blank cell')}, so the arms' counts may differ.")
    return replace(data, skipped=skipped, notes=tuple(notes))


def _check_totals(grid: Grid, columns: dict[int, str], values: np.ndarray) -> None:
    refuse_cells(grid, columns, values < 0, "but a count can't be negative")
    refuse_cells(grid, columns, values % 1 > 0, "but a count must be a whole number, not a rate")
    why = f"which is more than its trials in {list(columns.values())[1]!r}. Successes can't exceed trials"
    refuse_cells(grid, columns, values > values[:, 1:], why)


def _from_totals(names: list[str], successes: np.ndarray, trials: np.ndarray) -> ArmData:
    _refuse_empty(names, trials)
    means = successes / trials
    sds = np.sqrt(means * (1 - means) * trials / np.maximum(trials - 1, 1))
    return ArmData(tuple(names), trials.astype(np.float64), means, sds, np.empty(0), binary=True, skipped=0)


def _from_rewards(names: list[str], counts: np.ndarray, rewards: np.ndarray) -> ArmData:
    """`rewards` holds the first arm's, then the second's, and so on."""
    _refuse_empty(names, counts)
    groups = np.split(rewards, np.cumsum(counts)[:-1])
    if ((rewards == 0) | (rewards == 1)).all():
        return _from_totals(names, np.array([group.sum() for group in groups]), counts)
    if counts.min() == 1:
        raise InputError(
            f"arm {names[counts.argmin()]!r} has a single row, so its noise can't be estimated. Give it two "
            "or more, or remove it. If the rows are totals, name successes= and trials=."
        )
    means = np.array([group.mean() for group in groups])
    sds = np.array([group.std(ddof=1) for group in groups])
    return ArmData(tuple(names), counts.astype(np.float64), means, sds, rewards, binary=False, skipped=0)


def _refuse_empty(names: list[str], counts: np.ndarray) -> None:
    if counts.min() == 0:
        raise InputError(f"arm {names[counts.argmin()]!r} has no data. Fill in its values, or remove it.")
