"""A text file or a sheet as a grid of text, which DuckDB can query."""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import mode
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from bandit_abm.data.files import is_workbook
from bandit_abm.errors import InputError, suggestion

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection
    from python_calamine import CalamineWorkbook

SAMPLE_LINES = 200
# DuckDB drops all that follows a quote left open, unless it meets another quote, as in this last line.
END = 'end"of"file'
COMMENT = re.compile(r"[#%]+(\s|$)|```")


@dataclass(frozen=True)
class Grid:
    """The view `grid` of `db` has the columns `row` (from 1, as a spreadsheet counts), `c0`, `c1`, ..."""

    db: "DuckDBPyConnection"
    width: int
    separator: str
    sheet: str | None  # None for a text file

    def rows(self, limit: int | None = None) -> list[list[str]]:
        """The first rows, empty ones included, with their cells trimmed."""
        found = self.db.execute("SELECT * EXCLUDE (row) FROM grid LIMIT ?", [limit]).fetchall()
        return [[(cell or "").strip() for cell in row] for row in found]


@contextmanager
def open_grid(path: str, sheet: str | None = None) -> Iterator[Grid]:
    """Opens a file. An error raised while it is open is given the file's name."""
    import duckdb

    # DuckDB sees only a copy in a folder of ours, so it can't take the user's path for a glob or a URL.
    with TemporaryDirectory() as folder, _connect(folder) as db:
        copy, opened = Path(folder, "cells.csv"), None
        try:
            if is_workbook(path):
                opened = _copy_sheet(Path(path).expanduser(), sheet, copy)
            elif sheet is not None:
                raise InputError("only a workbook has sheets. Leave out sheet=.")
            else:
                _copy_text(Path(path).expanduser(), copy)
            yield _load(db, copy, opened)
        except InputError as error:
            place = f"{path}, sheet {opened!r}" if opened else path
            raise InputError(printable(f"{place}: {error}")) from None
        except (duckdb.InvalidInputException, duckdb.ConversionException) as error:
            cause = re.split(r"Possible (?:fixes|Solution)|The search space", str(error))[0]
            cause = " ".join(cause.replace(str(copy), path).replace(END, "").split())[:300]
            advice = "Check its quotes and separators."
            raise InputError(printable(f"{path} can't be read as a table. {advice} {cause}")) from None


def printable(text: str) -> str:
    """The text with its control characters spelt out, so that a file can't drive the terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def _connect(folder: str) -> "DuckDBPyConnection":
    import duckdb

    db = duckdb.connect(config={"autoinstall_known_extensions": False, "autoload_known_extensions": False})
    db.execute("SET enable_progress_bar = false")
    db.execute("SET temp_directory = ?", [folder])
    db.execute("SET allowed_directories = ?", [[folder]])
    db.execute("SET enable_external_access = false")
    return db


def _copy_text(source: Path, copy: Path) -> None:
    ended = True
    try:
        with source.open(encoding="utf-8-sig") as text, copy.open("w", encoding="utf-8", newline="") as out:
            while lines := text.readlines(1 << 20):
                # DuckDB drops empty lines, which would shift the row numbers in messages.
                out.write("".join([" \n" if line == "\n" else line for line in lines]).replace("\0", ""))
                ended = lines[-1].endswith("\n")
            out.write(("" if ended else "\n") + END + "\n")
    except UnicodeDecodeError:
        raise InputError("the file is not UTF-8 text. Save it as 'CSV UTF-8' or as .xlsx.") from None


def _copy_sheet(source: Path, sheet: str | None, copy: Path) -> str:
    """Writes the named sheet, or else the first visible one with cells, and returns its name."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with CalamineWorkbook.from_path(source) as book:
            if sheet is None:
                names = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
            else:
                names = [name for name in book.sheet_names if name.strip().lower() == sheet.strip().lower()]
                if not names:
                    raise InputError(f"there is no sheet {sheet!r}.{suggestion(sheet, book.sheet_names)}")
            for name in names:
                if rows := _sheet_rows(book, name, has_merges=source.suffix.lower() != ".ods"):
                    with copy.open("w", encoding="utf-8", newline="") as out:
                        writer = csv.writer(out, lineterminator="\n", quoting=csv.QUOTE_ALL)
                        writer.writerows(map(_cell_text, row) for row in rows)
                    return name
    except (CalamineError, OSError) as error:
        raise InputError(f"the workbook can't be opened ({error}). Save it again as .xlsx or .csv.") from None
    raise InputError("the sheet is empty.")


def _sheet_rows(book: "CalamineWorkbook", name: str, has_merges: bool) -> list[list[Any]]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=has_merges)
    rows = sheet.to_python(skip_empty_area=False)
    # A name that is merged down over several rows is stored in the first only, but belongs to each.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges if has_merges else []:
        if left == right and top < len(rows) and left < len(rows[top]) and isinstance(rows[top][left], str):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return rows


def _cell_text(value: object) -> str:
    # A sheet stores the 7 that it shows as 7.0.
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _load(db: "DuckDBPyConnection", copy: Path, sheet: str | None) -> Grid:
    with copy.open(encoding="utf-8") as text:
        sample = list(islice((line for line in text if line.strip() not in ("", END)), SAMPLE_LINES))
    if not sample:
        raise InputError("the file is empty.")
    separator = "," if sheet else _separator(db, sample, copy.with_name("sample.csv"))
    # One column to spare, so that a row with a cell too many can be named.
    width = max(line.count(separator) for line in sample) + 2
    columns = ", ".join(f"c{index}: 'VARCHAR'" for index in range(width))
    # Short rows are padded, which DuckDB can't do in parallel where a cell holds a line break.
    db.execute(f"""
        CREATE VIEW grid AS SELECT row_number() OVER () AS row, * FROM read_csv(
            {_literal(str(copy))}, delim = {_literal(separator)}, quote = '"', escape = '"',
            columns = {{{columns}}}, header = false, auto_detect = false, hive_partitioning = false,
            null_padding = true, parallel = false)
        WHERE c0 IS DISTINCT FROM {_literal(END)}""")
    return Grid(db, width, separator, sheet)


def _separator(db: "DuckDBPyConnection", lines: list[str], sample: Path) -> str:
    """Asks DuckDB, showing it only typical lines, since one title or note can sway it."""
    lines = [re.sub(r'"[^"]*"', "x", line) for line in lines if not COMMENT.match(line)]
    # It would take the decimal commas of '1,5;2,5' for separators, as they give more cells.
    lines = [re.sub(r"(?<=\d),(?=\d)", "", line) if re.search(r"[;\t]", line) else line for line in lines]
    marks = [frozenset(line) & frozenset(",;|\t") for line in lines]
    if not any(marks):
        return ","
    usual = mode(filter(None, marks))
    typical = [line for line, own in zip(lines, marks, strict=True) if own and own <= usual]
    sample.write_text("".join(typical), encoding="utf-8", newline="")
    options = "header = false, all_varchar = true, quote = '', escape = '', comment = '', ignore_errors = true"
    return db.execute(f"SELECT Delimiter FROM sniff_csv(?, {options})", [str(sample)]).fetchall()[0][0]


def _literal(text: str) -> str:
    """The text as an SQL string, for a view, which can't take parameters."""
    return "'" + text.replace("'", "''") + "'"
