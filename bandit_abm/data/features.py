"""Columns of a table as contexts: a row of numbers for each of its rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bandit_abm.data.numbers import is_figure
from bandit_abm.data.reader import Table, abridged
from bandit_abm.errors import InputError, counted, printable
from bandit_abm.spec import limits

MOST_FEATURES = 500  # besides the leading 1
FEW_VALUES = 20
MOST_NUMBERS = limits.RUN_BYTES // 8


@dataclass(frozen=True)
class Features:
    matrix: np.ndarray  # A context for each row. It starts with 1.
    names: tuple[str, ...]  # Of the matrix's columns: '1', 'age', 'device=phone', ...
    sentence: str  # What was read, for the user to check


def read_features(
    table: Table,
    rows: pd.Index,
    columns: Sequence[str] | None,
    besides: Sequence[str] = (),
    most_numbers: int = MOST_NUMBERS,
) -> Features:
    """The contexts of `rows`, which are numbered as `table.read` numbers them.

    Numbers are standardised, and a blank one counts as the mean. Text gives a 0 or 1 for each value, and a blank
    gives only zeros. Without `columns`, all are taken but ids and those in `besides`, which have other roles.
    """
    taken = list(map(table.spelt, besides))
    names = [name for name in table.names if name not in taken] if columns is None else list(map(table.spelt, columns))
    if again := [name for at, name in enumerate(names) if name in taken + names[:at]]:
        raise InputError(f"column {again[0]!r} is named twice, or has another role, so it can't be a feature.")
    # A file may have thousands of columns, and a column millions of values, so both are counted before they are read.
    limits.at_most("the number of feature columns", len(names), 2 * MOST_FEATURES)
    words = table.first_words(names, rows)
    sizes = count_values(table, [name for name in names if name in words])
    ids = [name for name, size in sizes.items() if size > min(MOST_FEATURES, max(len(rows) / 2, 3))]
    # Many numbers that hardly repeat are no categories, so a word among them is a slip, which `read` refuses.
    figures = list(filter(table.is_numeric, ids))
    numeric = [name for name in names if name not in words or (name in figures and sizes[name] > FEW_VALUES)]
    ids = [name for name in ids if name not in figures]
    text = [name for name in sizes if name not in numeric and (columns is not None or name not in ids)]
    check_size(len(rows), {name: sizes[name] for name in text}, len(numeric) - (columns is None), most_numbers)
    frame = table.read(text, numeric).loc[rows] if text or numeric else pd.DataFrame(index=rows)
    ids = [] if columns is not None else ids + [name for name in numeric if is_running(frame[name])]
    numeric = [name for name in numeric if name not in ids]
    values = {name: frame[name].cat.remove_unused_categories().cat for name in text}
    check_size(len(rows), {name: len(each.categories) for name, each in values.items()}, len(numeric), most_numbers)
    found = ["1", *numeric, *(f"{name}={value}" for name, each in values.items() for value in each.categories)]
    if len(found) == 1:
        raise InputError("no column is left to serve as a feature. Name the columns that describe each row.")
    matrix = np.ones((len(rows), len(found)))
    for at, name in enumerate(numeric, 1):
        matrix[:, at] = standardised(frame[name])
    at = 1 + len(numeric)
    for each in values.values():
        matrix[:, at : at + len(each.categories)] = each.codes.to_numpy()[:, None] == np.arange(len(each.categories))
        at += len(each.categories)
    sentence = describe(frame, numeric, text, ids, len(found) - 1)
    for name in [name for name in text if any(map(is_figure, values[name].categories))][:5]:
        sentence += printable(f" {name!r} is text, since row {words[name][0]} has {words[name][1][:60]!r}.")
    return Features(matrix, tuple(found), sentence)


def count_values(table: Table, names: list[str]) -> dict[str, int]:
    if not names:
        return {}
    counts = ", ".join(f"count(DISTINCT nullif(lower(trim(c{table.index(name)})), ''))" for name in names)
    found = table.grid.db.execute(f"SELECT {counts} FROM grid WHERE row > {table.header_row}").fetchone()
    return dict(zip(names, found, strict=True))


def check_size(rows: int, sizes: dict[str, int], numbers: int, most_numbers: int) -> None:
    if (total := numbers + sum(sizes.values())) > MOST_FEATURES:
        widest = max(sizes, key=sizes.__getitem__, default="")
        cause = f" Column {widest!r} has {counted(sizes[widest], 'value')}, and each is a feature." if sizes else ""
        raise InputError(f"there are more features than the limit of {MOST_FEATURES}.{cause} Name fewer columns.")
    limits.at_most("the number of rows times features", rows * total, most_numbers)


def is_running(numbers: pd.Series) -> bool:
    """Whether they are whole and all differ, and either leave no gap or rise through a long table."""
    if len(numbers) < 4 or not numbers.is_unique or (numbers % 1 != 0).any():
        return False
    return np.ptp(numbers) == len(numbers) - 1 or (len(numbers) >= 30 and numbers.is_monotonic_increasing)


def standardised(numbers: pd.Series) -> np.ndarray:
    if not numbers.max() > numbers.min():  # the sd of a constant may be a rounding error, and not 0
        return np.zeros(len(numbers))
    return ((numbers - numbers.mean()) / numbers.std(ddof=0)).fillna(0).to_numpy()


def describe(frame: pd.DataFrame, numeric: list[str], text: list[str], ids: list[str], count: int) -> str:
    kinds = {"standardised": numeric, "as a 0 or 1 for each value": text}
    ways = [f"{abridged(list(map(repr, names)), 5)} {way}" for way, names in kinds.items() if names]
    sentence = f"The context has {counted(count, 'feature')}: {', and '.join(ways)}."
    if ids:
        sentence += f" Left out as ids: {abridged(list(map(repr, ids)), 5)}."
    if blanks := int(frame[numeric + text].isna().sum().sum()):
        sentence += f" {counted(blanks, 'blank cell')} counted as the column's mean, or as none of its values."
    return printable(sentence)
