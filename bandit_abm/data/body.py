"""Loads the rows below a header, and sorts out their arms' names."""

import numpy as np

from bandit_abm.data.cells import Grid
from bandit_abm.data.header import Header, fold
from bandit_abm.data.layout import Layout
from bandit_abm.errors import InputError
from bandit_abm.spec import limits

TOTAL = r"(?:grand |sub ?-?)?totals?:?|gesamt|summe"


def load_body(grid: Grid, header: Header, layout: Layout) -> None:
    """Makes the table `body`: the rows that aren't empty, with only the columns in use, trimmed.

    `summary` marks a row with a label such as Total in a column that is not in use.
    """
    used = [*layout.values] if layout.arm is None else [layout.arm, *layout.values]
    named = max(index for index, name in enumerate(header.names) if name) + 1
    others = [index for index in range(named) if index not in used]

    def joined(columns: range | list[int]) -> str:
        return "concat_ws(chr(9), ''" + "".join(f", c{index}" for index in columns) + ")"

    def has_text(columns: range) -> str:
        return rf"regexp_matches({joined(columns)}, '[^\s\pZ]')"

    cells = ", ".join(f"coalesce(trim(c{index}), '') AS c{index}" for index in used)
    spare = range(named, grid.width)
    # Each CASE settles an ordinary row without a regular expression, which halves the time.
    grid.db.execute(rf"""
        CREATE TABLE body AS
        SELECT row::INTEGER AS row, {cells},
            CASE WHEN coalesce({", ".join(f"c{index}" for index in spare)}) IS NULL THEN false
                ELSE {has_text(spare)} END AS too_long,
            regexp_matches(lower({joined(others)}), '\t *(?:{TOTAL}) *(?:\t|$)') AS summary
        FROM grid WHERE row > {header.row}
            AND CASE WHEN ascii(c{used[0]}) BETWEEN 33 AND 126 THEN true
                ELSE {has_text(range(grid.width))} END""")
    # In a sheet such a cell is a note in the margin. In text, it means that the row's cells have shifted.
    if not grid.sheet and (found := grid.db.execute("SELECT row FROM body WHERE too_long LIMIT 1").fetchone()):
        raise InputError(
            f"row {found[0]} has more cells than the header in row {header.row} has names. "
            f"Name every column, and put quotes around a value that holds {grid.separator!r}."
        )


def summary_rows(grid: Grid) -> np.ndarray:
    """The positions in `body` of the rows marked as a summary."""
    return np.flatnonzero(grid.db.execute("SELECT summary FROM body").fetchnumpy()["summary"])


def row_number(grid: Grid, position: int) -> int:
    return grid.db.execute("SELECT row FROM body LIMIT 1 OFFSET ?", [int(position)]).fetchall()[0][0]


def read_names(grid: Grid, index: int, column: str) -> tuple[list[list[str]], np.ndarray]:
    """Each arm's spellings, in order of first appearance, and each row's arm, which is -1 where blank."""
    grid.db.execute(f"CREATE TABLE names AS SELECT c{index} AS name, min(row) AS first FROM body GROUP BY 1")
    written = grid.db.execute(f"SELECT name FROM names ORDER BY first LIMIT {10 * limits.ARMS}").fetchall()
    arms: dict[str, list[str]] = {}
    for (name,) in written:
        if fold(name) and name.strip() not in arms.setdefault(fold(name), []):
            arms[fold(name)].append(name.strip())
    if len(arms) > limits.ARMS or len(written) == 10 * limits.ARMS:
        raise InputError(
            f"column {column!r} has more than {limits.ARMS:,} different values, so it is probably an id. "
            "Name the column of arms with arm=."
        )
    place = {key: arm for arm, key in enumerate(arms)}
    arm_of = np.array([place.get(fold(name), -1) for (name,) in written], dtype=np.int16)
    grid.db.execute("CREATE TYPE spelling AS ENUM (SELECT name FROM names ORDER BY first)")
    codes = grid.db.execute(f"SELECT enum_code(c{index}::spelling) AS code FROM body").fetchnumpy()["code"]
    return list(arms.values()), arm_of[np.asarray(codes)]
