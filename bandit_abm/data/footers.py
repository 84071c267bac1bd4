"""Keeps a spreadsheet's totals and averages from being counted as data."""

import re

import numpy as np
import pandas as pd

from bandit_abm.data.reader import Table
from bandit_abm.errors import InputError

TOTAL = r"(?:grand |sub ?-?)?totals?:?"
SUMMARY = rf"{TOTAL}|sum|overall|mean|average|avg|.* total"


def summary_rows(table: Table, values: pd.DataFrame, arms: pd.Series | None = None) -> list[int]:
    """The numbers of the rows that only sum up the others. `arms` is None where each arm has a column."""
    unused = [name for name in table.names if name not in values and (arms is None or name != arms.name)]
    found = _below_numbered_rows(table, unused) if arms is None else _subtotals(values, arms)
    # Looking for labels takes a pass over the file, which a log of 0s and 1s has no need of.
    looks = unused and (arms is None or ((values != 0) & (values != 1)).any(axis=None))
    labelled = table.rows_with(SUMMARY if arms is None else TOTAL, unused).tolist() if looks else []
    if arms is not None:
        sizes = arms.value_counts()
        if len(labelled) > (len(values) if values.shape[1] > 1 else len(sizes) + 1):
            labelled = []  # So many rows of a log have that label that it is a category.
        # In a log, many rows under such a name are the pulls of a real arm.
        named = [name for name, n in sizes.items() if re.fullmatch(SUMMARY, name, re.I) and n <= values.shape[1]]
        labelled += arms.index[arms.isin(named)].tolist()
    data = values.drop(list({*found, *labelled})) if found or labelled else values
    if len(data) > 2 and _is_sum_of_rest(data, arms):
        found, data = [*found, data.index[-1]], data.iloc[:-1]
    for row in sorted({*labelled} - {*found}):
        own = values.loc[row].dropna()
        sums, means = data[own.index].sum(), data[own.index].mean()
        if len(data) < 2 or not (np.allclose(own, sums, 1e-9) or np.allclose(own, means, 0.02)):
            raise InputError(
                f"row {row} is labelled as a summary, but is not the sum or the mean of the others. "
                "Remove it, or rename it if it is data."
            )
    return sorted({*found, *labelled})


def _below_numbered_rows(table: Table, unused: list[str]) -> list[int]:
    """The last few rows, if the first column has a word in each of them, and a number or a date in all others."""
    if table.names[0] not in unused or not re.search(r"\d", "".join(table.sample(table.names[0])[:1])):
        return []
    words, numbered = (table.rows_with(pattern, table.names[:1]) for pattern in (r"\D*\pL\D*", r".*\d.*"))
    return words.tolist() if (words > numbered.max()).all() else []


def _subtotals(values: pd.DataFrame, arms: pd.Series) -> list[int]:
    """The last row of each arm's totals, if in every arm that has several rows it is the sum of the others."""
    if values.shape[1] < 2 or arms.isna().all():
        return []
    groups = values.groupby(arms, observed=True)
    lasts = values.index[(groups.cumcount(ascending=False) == 0) & (groups.cumcount() >= 2)]
    adds_up = (2 * values.loc[lasts] == groups.transform("sum").loc[lasts]).all(axis=None)
    return lasts.tolist() if len(lasts) > 1 and adds_up else []


def _is_sum_of_rest(values: pd.DataFrame, arms: pd.Series | None) -> bool:
    """Whether the last row is a total, in whatever language. A row of 0s and 1s could be one by chance."""
    last = values.iloc[-1].dropna()
    if not (last.abs().max() > 1 and np.allclose(last, values.iloc[:-1][last.index].sum(), 1e-9)):
        return False
    return len(values) > 3 and len(last) > 1 if arms is None else arms.eq(arms[values.index[-1]]).sum() <= 1
