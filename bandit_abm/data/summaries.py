"""Keeps a spreadsheet's Total rows and columns from being counted as data."""

import re

import numpy as np

from bandit_abm.data.body import TOTAL, row_number, summary_rows
from bandit_abm.data.cells import Grid
from bandit_abm.data.header import fold
from bandit_abm.errors import InputError

_AGGREGATE = re.compile(r"sum|all|overall|mean|average|avg|totals?\b.*|.* total")


def summary_arms(names: list[str], arms: np.ndarray, values: np.ndarray) -> list[int]:
    """The arms that only add up the others. One that is merely named like a summary is refused."""
    is_log = values.shape[1] == 1
    # In a log, many rows under a name such as 'all' are pulls of a real arm.
    sizes = np.bincount(arms[arms >= 0], minlength=len(names))
    found = [arm for arm, name in enumerate(names) if is_summary(name, strict=is_log and sizes[arm] > 1)]
    if not found:
        return []
    real = np.nansum(values[(arms >= 0) & ~np.isin(arms, found)], axis=0)
    for arm in found:
        own = values[arms == arm]
        adds_up = np.allclose(np.nansum(own, axis=0), real, rtol=1e-9) and len(names) > len(found) + 1
        if not np.isnan(own).all() and not (adds_up and (len(own) == 1 or not is_log)):
            raise InputError(
                f"{names[arm]!r} looks like a summary, but is not the sum of two or more other arms. "
                "Remove its rows, or rename it if it is an arm."
            )
    return found


def is_summary(name: str, strict: bool) -> bool:
    return bool(re.fullmatch(TOTAL, fold(name)) or (not strict and _AGGREGATE.fullmatch(fold(name))))


def refuse_subtotals(grid: Grid, counted: np.ndarray, most: int) -> None:
    """Refuses counted rows with Total in another column, unless so many have it that it is a category."""
    marked = summary_rows(grid)
    marked = marked[counted[marked]]
    if 0 < len(marked) <= most:
        raise InputError(f"row {row_number(grid, marked[0])} is a total, and would be counted twice. Remove it.")


def refuse_sum_row(grid: Grid, values: np.ndarray) -> None:
    """Refuses a last row that has no label, but holds the sum of every column."""
    last, above = values[-1], values[:-1]
    if len(above) >= 3 and np.abs(last).max() > 1 and np.allclose(last, np.nansum(above, axis=0), rtol=1e-9):
        raise InputError(f"row {row_number(grid, len(above))} is the total of the rows above it. Remove it.")
