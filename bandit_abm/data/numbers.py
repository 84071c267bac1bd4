"""Cells of text as numbers, however their decimals and thousands are written."""

import re

import numpy as np

from bandit_abm.data.cells import Grid
from bandit_abm.errors import InputError

BLANKS = ("", "na", "n/a", "null")
TRUE = ("true", "yes", "y", "t")
FALSE = ("false", "no", "n", "f")
LARGEST = 1e150  # Beyond this, a variance overflows.

_SPACES = " '\u2019\u00a0\u202f\u2009"
_MINUS = "\u2212"


def _pattern(decimal: str, thousands: str) -> str:
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:[{thousands}{_SPACES}][0-9]{{3}})+"
    return rf"[-+{_MINUS}]?(?:(?:{whole})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][-+]?[0-9]+)?"


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}  # By decimal mark


def is_blank(cell: str) -> bool:
    return cell.lower() in BLANKS


def is_number(cell: str) -> bool:
    # On its own, a T is as likely to be the treatment arm as to be true.
    return (len(cell) > 1 and cell.lower() in TRUE + FALSE) or has_digits_only(cell)


def has_digits_only(cell: str) -> bool:
    """Whether the cell is a number in figures, with whatever sign and marks."""
    return any(re.fullmatch(pattern, cell) for pattern in _PATTERNS.values())


def read_numbers(grid: Grid, columns: dict[int, str], counts: bool = False) -> np.ndarray:
    """The given columns (index and name) of the table `body`, a row for each of its rows. Blank is NaN."""
    cells = ", ".join(f"c{index}" for index in columns)
    grid.db.execute(f"""
        CREATE VIEW cells AS
        SELECT row, unnest({list(range(len(columns)))}) AS place, unnest([{cells}]) AS cell FROM body""")
    # Most cells mean the same under either decimal mark. Only the others need a closer look.
    grid.db.execute(f"""
        CREATE VIEW marked AS FROM cells
        WHERE CASE WHEN lower(cell) IN {BLANKS + TRUE + FALSE} THEN false
            ELSE NOT regexp_full_match(cell, '-?[0-9]+') END""")
    names = list(columns.values())
    decimal = _decimal_mark(grid, names, counts)
    values = grid.db.execute(
        f"""SELECT CASE
            WHEN lower(cell) IN {FALSE} THEN 0 WHEN lower(cell) IN {TRUE} THEN 1
            WHEN NOT contains(cell, $thousands) AND TRY_CAST(cell AS DOUBLE) IS NOT NULL THEN cell::DOUBLE
            WHEN lower(cell) IN {BLANKS} THEN 'nan'::DOUBLE
            ELSE coalesce(TRY_CAST(translate(cell, $old, '.-') AS DOUBLE), 'inf'::DOUBLE) END AS value
        FROM cells""",
        {"thousands": _other(decimal), "old": decimal + _MINUS + _other(decimal) + _SPACES},
    ).fetchnumpy()["value"]
    numbers = np.asarray(values, dtype=np.float64).reshape(-1, len(columns))
    refuse_cells(grid, columns, np.abs(numbers) > LARGEST, "which is too large")
    return numbers


def refuse_cells(grid: Grid, columns: dict[int, str], wrong: np.ndarray, why: str) -> None:
    """Raises an error that names the first cell marked in `wrong`, which has the shape of the numbers."""
    if wrong.any():
        position, place = divmod(int(wrong.argmax()), len(columns))
        index, name = list(columns.items())[place]
        [(row, cell)] = grid.db.execute(f"SELECT row, c{index} FROM body LIMIT 1 OFFSET {position}").fetchall()
        raise InputError(f"{_describe(row, name, cell)}, {why}.")


def _other(mark: str) -> str:
    return "," if mark == "." else "."


def _describe(row: int, column: str, cell: str) -> str:
    return f"row {row} has {cell[:60]!r} in column {column!r}"


def _decimal_mark(grid: Grid, names: list[str], counts: bool) -> str:
    """The one mark under which every cell is a number."""

    def first(condition: str, *values: str) -> str | None:
        query = f"SELECT row, place, cell FROM marked WHERE {condition} LIMIT 1"
        found = grid.db.execute(query, list(values)).fetchone()
        return _describe(found[0], names[found[1]], found[2]) if found else None

    if not first("true"):
        return "."
    misfit = "NOT regexp_full_match(cell, ?)"
    not_point, not_comma = (first(misfit, _PATTERNS[mark]) for mark in ".,")
    # A sheet's own numbers reach us with a point, so a text cell such as 1,5 can't decide for them.
    if not_point and (not_comma or grid.sheet):
        if neither := first(f"{misfit} AND {misfit}", *_PATTERNS.values()):
            raise InputError(f"{neither}, which is not a finite number. Correct it, or leave the cell empty.")
        other = not_comma or "a workbook's numbers have a decimal point"
        raise InputError(f"{not_point}, but {other}. Use one decimal mark throughout.")
    if not_point or not_comma:
        return "," if not_point else "."

    # Every mark left is followed by exactly three digits, as in 1.234 or 1,234.
    point, comma = (first("contains(cell, ?)", mark) for mark in ".,")
    if not comma and (not point or grid.sheet or (grid.separator == "," and not counts)):
        return "."
    if counts and not point:
        return "."
    if counts and not comma and grid.separator != ",":
        return ","
    raise InputError(
        f"{comma or point}, and no other value shows whether that mark is for decimals or thousands. "
        "Save the file without thousands separators, with one more decimal place, or as .xlsx."
    )
