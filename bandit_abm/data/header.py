"""Finds the header of a table, below any title."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_low

from bandit_abm.data.cells import Grid
from bandit_abm.data.numbers import FALSE, TRUE, has_digits_only, is_blank
from bandit_abm.errors import InputError, suggestion

TOP_ROWS = 50  # The header is looked for this far down.
SAMPLE_CELLS = 50_000


def fold(name: str) -> str:
    """What two spellings of one name share, whatever their letter case, spaces and form of accents."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


@dataclass(frozen=True)
class Header:
    row: int  # From 1
    names: list[str]  # One for each column of the grid, empty where it has none
    sample: list[list[str]]  # The first rows below it that aren't empty

    def find(self, name: str) -> int:
        found = [index for index, each in enumerate(self.names) if each and fold(each) == fold(name)]
        if not found:
            raise InputError(f"there is no column {name!r}.{suggestion(name, filter(None, self.names))}")
        if len(found) > 1:
            raise InputError(f"{len(found)} columns are named {name!r}. Give each its own name.")
        return found[0]

    def cells(self, index: int) -> list[str]:
        """The column's sampled cells that aren't blank."""
        return [row[index] for row in self.sample if not is_blank(row[index])]


def find_header(grid: Grid, wanted: Sequence[str] = ()) -> Header:
    """The first row that has all the wanted names, or else the one that looks like a header."""
    rows = grid.rows(max(2 * TOP_ROWS, SAMPLE_CELLS // grid.width))
    if not any(map(any, rows)):
        raise InputError("the file is empty.")
    index = _likely_header(rows)
    needed = set(map(fold, wanted))
    if not needed <= set(map(fold, rows[index])):
        named = (at for at, row in enumerate(rows[:TOP_ROWS]) if needed <= set(map(fold, row)))
        index = next(named, index)
    header = Header(index + 1, rows[index], [row for row in rows[index + 1 :] if any(row)])
    # Such a file would be read, but split in the wrong places.
    for mark in {";", "\t"} - {grid.separator}:
        if not grid.sheet and all(mark in "".join(row) for row in [header.names, *header.sample]):
            raise InputError(f"both {mark!r} and {grid.separator!r} could be the separator. Save it as .xlsx.")
    return header


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _is_data(row: list[str]) -> bool:
    return any(has_digits_only(cell) or cell.lower() in TRUE + FALSE for cell in row)


def _is_names(row: list[str]) -> bool:
    return not any(has_digits_only(cell) or (cell and is_blank(cell)) for cell in row)


def _likely_header(rows: list[list[str]]) -> int:
    """The first row as full as the data, unless it is part of a preamble that an empty row closes."""
    used = [index for index, row in enumerate(rows) if any(row)][:TOP_ROWS]
    usual = max(2, median_low(_filled(rows[index]) for index in used))

    def fits(index: int) -> bool:
        row, below = rows[index], rows[min(index + 1, len(rows) - 1)]
        # A header may leave columns unnamed, as above row numbers.
        heads_data = _filled(row) >= 2 and _is_names(row) and _filled(below) >= usual and _is_data(below)
        return _filled(row) >= usual or heads_data

    first = next(filter(fits, used), used[0])
    for index in used:
        above = [row for row in rows[first + 1 : index] if any(row)]
        if above and all(map(_is_data, above)) and _filled(rows[first]) >= _filled(rows[index]):
            break
        if index > first and not any(rows[index - 1]) and fits(index) and _is_names(rows[index]):
            return first if _is_data(rows[index]) else index
    return first
