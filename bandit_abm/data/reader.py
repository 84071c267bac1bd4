"""A file or a DataFrame as a clean table: named columns of text or numbers, with the file's row numbers."""

import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from statistics import median_low
from typing import Any

import numpy as np
import pandas as pd

from bandit_abm.data.cells import Data, Grid, open_grid
from bandit_abm.data.numbers import BLANKS, FALSE, FIGURE, TRUE, is_figure, read_numbers
from bandit_abm.errors import InputError, suggestion

TOP_ROWS = 50  # The header is looked for this far down.
SAMPLE_CELLS = 50_000
MOST_NAMES = 100_000  # Different values in a column of text
LARGEST = 1e150  # Beyond this, a variance overflows.
SHEET_ERROR = "#[A-Z/0]+[!?]|#N/A"  # It stands where a number should, as NaN does, and is refused like that.
TRUTH_WORDS = {word for word in TRUE + FALSE if len(word) > 1}
# The cells that may share a column of numbers, with 0 for any figure. Beside others, a T is more likely a treatment.
NOT_TEXT = [TRUTH_WORDS | kind for kind in ({"0"}, {"t", "f"}, {"y", "n"})]


@contextmanager
def open_table(data: Data, sheet: str | None = None, wanted: Sequence[str] = ()) -> Iterator["Table"]:
    """Opens a table, whose header is the first row that has the `wanted` names.

        with open_table("trial.csv", wanted=["drug", "cured"]) as table:
            frame = table.read(text=["drug"], numbers=["cured"])

    An `InputError` raised inside the block is given the file's name.
    """
    with open_grid(data, sheet) as grid:
        yield Table(grid, wanted)


def fold(name: str) -> str:
    """What two spellings of one name share, whatever their letter case, spaces and form of accents."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


class Table:
    """Columns are asked for by name, in any spelling. One that has values and no name is 'column 3'."""

    def __init__(self, grid: Grid, wanted: Sequence[str]) -> None:
        rows = grid.rows(max(2 * TOP_ROWS, SAMPLE_CELLS // grid.width))
        if not any(map(any, rows)):
            raise InputError("the table is empty.")
        self.grid, self.header_row = grid, 0 if grid.header else header_index(rows, wanted) + 1
        self.header = [" ".join(name.split()) for name in grid.header or rows[self.header_row - 1]]
        self.top = [row for row in rows[self.header_row :] if any(row)]
        if not self.top:
            raise InputError(f"there are no rows of data below the header in row {self.header_row}.")
        self.width = max((at + 1 for at, name in enumerate(self.header) if name), default=0)
        used = [at for at in range(self.width) if self.header[at] or any(row[at] for row in self.top)]
        self.names = [self.header[at] or f"column {at + 1}" for at in used]
        self.places: dict[str, list[int]] = {}
        for at, name in zip(used, self.names, strict=True):
            self.places.setdefault(fold(name), []).append(at)
        self.notes: list[str] = []  # What `read` merged
        self.missing: list[str] = []  # More ways to write a blank among numbers, in lower case

    def index(self, name: str) -> int:
        found = self.places.get(fold(name), [])
        if not found:
            raise InputError(f"there is no column {name!r}.{suggestion(name, self.names)}")
        if len(found) > 1:
            raise InputError(f"{len(found)} columns are named {name!r}. Give each its own name.")
        return found[0]

    def spelt(self, name: str) -> str:
        """The name as the header has it."""
        return self.header[self.index(name)] or fold(name)

    def sample(self, name: str) -> list[str]:
        """The column's first cells that aren't blank."""
        at = self.index(name)
        return [row[at] for row in self.top if row[at].lower() not in BLANKS]

    def is_numeric(self, name: str) -> bool:
        """Whether the column holds truth values, or mostly numbers, so that a slip among them is refused by its row."""
        cells = [cell.lower() if cell.isalpha() else cell for cell in self.sample(name)]
        if set(cells) <= {*TRUE, *FALSE}:  # a sorted table may show its other words much further down
            return not self.first_words([name])
        return 2 * sum(is_figure(cell) or cell in TRUTH_WORDS for cell in cells) > len(cells)

    def first_words(self, names: Sequence[str], rows: pd.Index | None = None) -> dict[str, tuple[int, str]]:
        """For each of these columns that is text, the row and cell that first show it. All rows count, or `rows`."""
        places = {self.index(name): name for name in names}
        if not places:
            return {}
        if rows is not None:
            self.grid.db.register("in_use", pd.DataFrame({"row": rows}))
        cells = ", ".join(f"c{at}" for at in places)
        found = self.grid.db.execute(
            f"""SELECT place, CASE WHEN TRY_CAST(cell AS DOUBLE) IS NOT NULL THEN '0'
                    WHEN regexp_full_match(cell, ?) THEN '0' ELSE lower(cell) END AS word,
                min(row) AS first, arg_min(cell, row)
            FROM (SELECT row, unnest({list(places)}) AS place, trim(unnest([{cells}])) AS cell
                FROM grid WHERE {f"row > {self.header_row}" if rows is None else "row IN (FROM in_use)"})
            WHERE lower(cell) NOT IN {BLANKS} GROUP BY 1, 2
            QUALIFY row_number() OVER (PARTITION BY place ORDER BY first) <= {len(TRUE + FALSE) + 1} ORDER BY first""",
            [f"{FIGURE}|{SHEET_ERROR}"],
        ).fetchall()
        seen: dict[int, set[str]] = {at: set() for at in places}
        words: dict[str, tuple[int, str]] = {}
        for at, word, row, cell in found:
            seen[at].add(word)
            if not any(seen[at] <= kind for kind in NOT_TEXT):
                words.setdefault(places[at], (row, cell))
        return words

    def read(self, text: Sequence[str] = (), numbers: Sequence[str] = (), counts: Sequence[str] = ()) -> pd.DataFrame:
        """Those columns of the rows that aren't empty, indexed by row number, with NaN where a cell is blank.

        Text is categorical, in order of first appearance, with each name under its first spelling.
        Numbers are floats. Counts are numbers that must be whole and not negative.
        """
        if len(set(map(self.index, names := [*text, *numbers, *counts]))) < len(names):
            raise InputError("one column is named for two roles. Give each its own.")
        columns: dict[str, Any] = {}
        rows = self._load_body(list(map(self.index, names)))
        if figures := {self.index(name): name for name in [*numbers, *counts]}:
            for at in figures if self.missing else ():
                self.grid.db.execute(f"UPDATE body SET c{at} = '' WHERE list_contains(?, lower(c{at}))", [self.missing])
            columns = read_numbers(self.grid, figures, list(map(self.index, counts)))
        frame = pd.DataFrame({name: self._read_text(name) for name in text} | columns, rows, copy=False)
        self.refuse(frame[list(columns)].abs() > LARGEST, "which is too large")
        self.refuse(frame[list(counts)] < 0, "but a count can't be negative")
        self.refuse(frame[list(counts)] % 1 > 0, "but a count must be a whole number, not a rate")
        return frame

    def refuse(self, wrong: pd.DataFrame, why: str) -> None:
        """Raises an error that names the first cell that is true in `wrong`, which is shaped like what was read."""
        if (marks := wrong.to_numpy()).any():
            position, column = divmod(int(marks.argmax()), marks.shape[1])
            row, name = wrong.index[position], wrong.columns[column]
            (cell,) = self.grid.db.execute(f"SELECT c{self.index(name)} FROM body WHERE row = {row}").fetchone()
            raise InputError(f"row {row} has {cell[:60]!r} in column {self.spelt(name)!r}, {why}.")

    def rows_with(self, pattern: str, names: Sequence[str]) -> np.ndarray:
        """The numbers of the rows in which a cell of those columns matches `pattern` from end to end."""
        matches = " OR ".join(f"regexp_full_match(c{at}, $1)" for name in names for at in self.places[fold(name)])
        query = f"SELECT row FROM grid WHERE row > {self.header_row} AND ({matches})"
        return self.grid.db.execute(query, [rf"(?i)\s*(?:{pattern})\s*"]).fetchnumpy()["row"]

    def _load_body(self, used: list[int]) -> pd.Index:
        """Makes the table `body`, of the columns in use, and returns its row numbers."""

        def has_text(columns: range) -> str:
            return rf"regexp_matches(concat(''{''.join(f', c{at}' for at in columns)}), '[^\s\pZ]')"

        # In a sheet, a cell past the header is a note in the margin. In text, the row's cells have shifted.
        db, spare = self.grid.db, range(self.width, self.grid.width if self.grid.separator else 0)
        # Each CASE settles an ordinary row without a regular expression, which halves the time.
        db.execute(f"""
            CREATE OR REPLACE TABLE body AS
            SELECT row::INTEGER AS row, {", ".join(f"coalesce(trim(c{at}), '') AS c{at}" for at in used)},
                CASE WHEN coalesce(NULL{"".join(f", c{at}" for at in spare)}) IS NULL THEN false
                    ELSE {has_text(spare)} END AS too_long
            FROM grid WHERE row > {self.header_row}
                AND CASE WHEN ascii(c{used[0]}) BETWEEN 33 AND 126 THEN true
                    ELSE {has_text(range(self.grid.width))} END""")
        if found := db.execute("SELECT row FROM body WHERE too_long LIMIT 1").fetchone():
            raise InputError(
                f"row {found[0]} has more cells than the header in row {self.header_row} has names. "
                f"Name every column, and put quotes around a value that holds {self.grid.separator!r}."
            )
        return pd.Index(db.execute("SELECT row FROM body").fetchnumpy()["row"], name="row")

    def _read_text(self, name: str) -> pd.Categorical:
        db, at = self.grid.db, self.index(name)
        db.execute(f"CREATE OR REPLACE TABLE names AS SELECT c{at} AS name, min(row) AS first FROM body GROUP BY 1")
        written = [
            cell for (cell,) in db.execute(f"SELECT name FROM names ORDER BY first LIMIT {MOST_NAMES + 1}").fetchall()
        ]
        if len(written) > MOST_NAMES:
            raise InputError(f"column {name!r} has more than {MOST_NAMES:,} different values, so it is probably an id.")
        spellings: dict[str, dict[str, None]] = {}
        for cell in filter(fold, written):
            spellings.setdefault(fold(cell), {})[cell.strip()] = None
        self.notes += [f"Read {' and '.join(map(repr, each))} as one." for each in spellings.values() if len(each) > 1]
        place = {key: code for code, key in enumerate(spellings)}
        code_of = np.array([place.get(fold(cell), -1) for cell in written], np.int32)
        db.execute("CREATE OR REPLACE TYPE spelling AS ENUM (SELECT name FROM names ORDER BY first)")
        codes = db.execute(f"SELECT enum_code(c{at}::spelling) AS code FROM body").fetchnumpy()["code"]
        return pd.Categorical.from_codes(code_of[np.asarray(codes)], [next(iter(each)) for each in spellings.values()])


def header_index(rows: list[list[str]], wanted: Sequence[str]) -> int:
    """The first row as full as the data that has the wanted names, unless an empty row closes it off as a preamble."""
    used = [at for at, row in enumerate(rows) if any(row)][:TOP_ROWS]
    filled = [sum(map(bool, row)) for row in rows] + [0]
    usual = max(2, median_low(filled[at] for at in used))

    def is_data(at: int) -> bool:
        return any(is_figure(cell) or cell.lower() in TRUE + FALSE + BLANKS[1:] for cell in rows[at])

    def fits(at: int) -> bool:
        # A header may leave columns unnamed, as above row numbers.
        return filled[at] >= usual or (filled[at] >= 2 and filled[at + 1] >= usual and is_data(at + 1))

    first = next(filter(fits, used), used[0])
    for at in used[used.index(first) + 1 :]:
        above = [each for each in used if first < each < at]
        if above and all(map(is_data, above)) and filled[first] >= filled[at]:
            break
        if not filled[at - 1] and fits(at) and not is_data(at):
            first = at
            break
    return next((at for at in [first, *used] if set(map(fold, wanted)) <= set(map(fold, rows[at]))), first)


def abridged(items: Sequence[str], most: int) -> str:
    """Such as "a, b and 3 more"."""
    return ", ".join(items[:most]) + (f" and {len(items) - most:,} more" if len(items) > most else "")
