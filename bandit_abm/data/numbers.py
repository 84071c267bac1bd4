"""Cells of text as numbers, however their decimals, thousands and units are written."""

import re

import numpy as np

from bandit_abm.data.cells import Grid
from bandit_abm.errors import InputError

BLANKS = ("", "na", "n/a", "null")
TRUE = ("true", "yes", "y", "t")
FALSE = ("false", "no", "n", "f")

_SPACES = " '\u2019\u00a0\u202f\u2009"
_MINUS = "\u2212"
_SIGNS = "$\u00a2-\u00a5\u058f\u060b\u09f3\u0e3f\u17db\u20a0-\u20c1\ufdfc\uff04\uffe0\uffe1\uffe5\uffe6\u5143\u5186"
_UNIT = rf"%|[A-Z]{{0,3}}[{_SIGNS}]|CHF|EUR|GBP|USD|kr\.?|zł|Kč|Ft"
_PADDED_UNIT = rf"[{_SPACES}]?(?:{_UNIT})[{_SPACES}]?"


def _pattern(decimal: str, thousands: str) -> str:
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:[{thousands}{_SPACES}][0-9]{{3}})+"
    figures = rf"(?:(?:{whole})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)"
    sign = f"[-+{_MINUS}]?"
    leading = f"{sign}{_PADDED_UNIT}|{_PADDED_UNIT}{sign}"
    return f"{sign}{figures}(?:[eE][-+]?[0-9]+|{_PADDED_UNIT})?|(?:{leading}){figures}"


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}  # By decimal mark
FIGURE = "|".join(_PATTERNS.values())


def is_figure(cell: str) -> bool:
    """Whether the cell is a number in figures, with whatever sign, marks and unit."""
    return bool(re.fullmatch(FIGURE, cell))


def read_numbers(grid: Grid, columns: dict[int, str], counts: list[int]) -> dict[str, np.ndarray]:
    """The given columns (index and name) of the table `body`, with NaN where blank. `counts` are whole."""
    cells = ", ".join(f"c{index}" for index in columns)
    # Most cells mean the same under either decimal mark. Only the others, `marked`, need a closer look.
    grid.db.execute(f"""
        CREATE OR REPLACE VIEW cells AS
        SELECT row, unnest({list(columns)}) AS place, unnest([{cells}]) AS cell FROM body;
        CREATE OR REPLACE VIEW marked AS FROM cells
        WHERE CASE WHEN lower(cell) IN {BLANKS + TRUE + FALSE} THEN false
            ELSE NOT regexp_full_match(cell, '-?[0-9]+') END""")
    decimal = _decimal_mark(grid, columns, counts)
    thousands = "," if decimal == "." else "."
    found = grid.db.execute(
        f"""SELECT CASE
            WHEN lower(cell) IN {FALSE} THEN 0 WHEN lower(cell) IN {TRUE} THEN 1
            WHEN NOT contains(cell, $thousands) AND TRY_CAST(cell AS DOUBLE) IS NOT NULL THEN cell::DOUBLE
            WHEN lower(cell) IN {BLANKS} THEN 'nan'::DOUBLE
            ELSE (translate(regexp_replace(cell, $unit, ''), $old, '.-') || if(contains(cell, '%'), 'e-2', ''))::DOUBLE
            END AS value FROM cells""",
        {"thousands": thousands, "unit": _UNIT, "old": decimal + _MINUS + thousands + _SPACES},
    ).fetchnumpy()["value"]
    return dict(zip(columns.values(), np.asarray(found, np.float64).reshape(-1, len(columns)).T, strict=True))


def _decimal_mark(grid: Grid, names: dict[int, str], counts: list[int]) -> str:
    """The one mark under which every cell is a number. It refuses a column that mixes units too."""

    def first(condition: str, *values: object, among: str = "marked") -> str | None:
        found = grid.db.execute(f"FROM {among} WHERE {condition} LIMIT 1", list(values)).fetchone()
        return found and f"row {found[0]} has {found[2][:60]!r} in column {names[found[1]]!r}"

    if not first("true"):
        return "."
    misfit = "NOT regexp_full_match(cell, ?)"
    not_point, not_comma = (first(misfit, _PATTERNS[mark]) for mark in ".,")
    # A sheet's own numbers reach us with a point, so a text cell such as 1,5 can't decide for them.
    if not_point and (not_comma or not grid.separator):
        if neither := first(f"{misfit} AND {misfit}", *_PATTERNS.values()):
            raise InputError(f"{neither}, which is not a finite number. Correct it, or leave the cell empty.")
        other = not_comma or "the numbers of such a table have a decimal point"
        raise InputError(f"{not_point}, but {other}. Use one decimal mark throughout.")
    with_units = """SELECT place, min(regexp_extract(cell, $1)) FROM cells
        WHERE CASE WHEN TRY_CAST(cell AS DOUBLE) IS NULL THEN regexp_matches(cell, $1) END GROUP BY 1"""
    for place, unit in sorted(grid.db.execute(with_units, [_UNIT]).fetchall()):
        # Beside $5, a bare 7 is $7. Beside 5%, it may be 7% or 700%.
        unlike = "place = ? AND regexp_matches(cell, '[1-9]') AND regexp_extract(cell, ?) NOT IN (?, ?)"
        if odd := first(unlike, place, _UNIT, unit, "%" if unit == "%" else "", among="cells"):
            raise InputError(f"{odd}, but others there are in {unit}. Use one unit throughout.")
    if not_point or not_comma:
        return "," if not_point else "."

    # Every mark left is followed by exactly three digits, as in 1.234 or 1,234.
    point, comma = (first("contains(cell, ?)", mark) for mark in ".,")
    point_in_count, comma_in_count = (first(f"contains(cell, ?) AND place IN {counts}", mark) for mark in ".,")
    if comma_in_count or first("regexp_matches(cell, '^-?[$£¥₹]-?[0-9]+,')"):
        return "."
    if not comma and (not point or not grid.separator or (grid.separator == "," and not point_in_count)):
        return "."
    if point_in_count and grid.separator not in ("", ","):
        return ","
    raise InputError(
        f"{comma or point}, and no other value shows whether that mark is for decimals or thousands. "
        "Save the file without thousands separators, with one more decimal place, or as .xlsx."
    )
