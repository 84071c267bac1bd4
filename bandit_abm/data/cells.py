"""A text file, a sheet, a Parquet file or a DataFrame as a grid of text, which DuckDB can query."""

import csv
import io
import re
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from bandit_abm.data.paths import digest, expanded, is_parquet, is_workbook, read_text
from bandit_abm.errors import InputError, caused, printable, suggestion

type Data = str | Path | pd.DataFrame
# DuckDB drops all that follows a quote left open, unless it meets another quote, as in this last line.
END = 'end"of"file'


@dataclass
class Grid:
    """The view `grid` of `db` has the columns `row` (from 1, as a spreadsheet counts), `c0`, `c1`, ..."""

    db: Any
    name: str  # Of the file, for messages
    width: int = 0
    separator: str = ""  # Only text has one. Elsewhere, numbers are known to have a decimal point.
    header: list[str] = field(default_factory=list)  # Where the format keeps it apart from the rows
    sheet: str = ""
    other_sheets: list[str] = field(default_factory=list)

    @property
    def place(self) -> str:
        return f"{self.name}, sheet {self.sheet!r}" if self.sheet else self.name

    def rows(self, limit: int | None = None) -> list[list[str]]:
        """The first rows, empty ones included, with their cells trimmed."""
        found = self.db.execute("SELECT * EXCLUDE (row) FROM grid LIMIT ?", [limit]).fetchall()
        return [[(cell or "").strip() for cell in row] for row in found]


@contextmanager
def open_grid(data: Data, sheet: str | None = None) -> Iterator[Grid]:
    """An error raised while it is open is given the file's name, and a workbook's other sheets."""
    import duckdb

    name = "DataFrame" if isinstance(data, pd.DataFrame) else str(data)
    if not isinstance(data, pd.DataFrame):
        digest(name)
    settings: dict[str, Any] = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    # DuckDB sees only a copy in a folder of ours, so it can't take the user's path for a glob or a URL.
    with TemporaryDirectory() as folder, duckdb.connect(config=settings | {"temp_directory": folder}) as db:
        db.execute("SET allowed_directories = ?", [[folder]])
        db.execute("SET enable_progress_bar = false; SET enable_external_access = false")
        grid, copy = Grid(db, name), Path(folder, "cells")
        try:
            if is_workbook(name):
                _load_text(grid, _sheet_as_text(grid, sheet), copy)
            elif sheet is not None:
                raise caused("needless sheet", "only a workbook has sheets.", "Leave out sheet=.")
            elif isinstance(data, pd.DataFrame):
                _load_frame(grid, data)
            elif is_parquet(name):
                columns = db.read_parquet(str(shutil.copyfile(expanded(name), copy)))
                _load_columns(grid, columns, columns.columns)
            else:
                _load_text(grid, read_text(name), copy)
            yield grid
        except InputError as error:
            problem, others = printable(f"{grid.place}: {error}"), " or ".join(map(repr, grid.other_sheets))
            if others:
                raise caused("other sheets", problem, f"For another sheet, give sheet={others}.") from None
            raise InputError(problem) from None
        except (duckdb.DataError, duckdb.ProgrammingError, duckdb.NotSupportedError, duckdb.IOException) as error:
            cause = re.split(r"Possible (?:fixes|Solution)|The search space", str(error))[0]
            cause = " ".join(cause.replace(str(copy), name).replace(END, "").split())[:300]
            advice = " Check its quotes and separators." if grid.separator else ""
            raise InputError(printable(f"{name} can't be read as a table.{advice} {cause}")) from None


def separator_of(lines: list[str]) -> str:
    """The mark that cuts the most lines into the same number of cells, or nothing if there is none."""
    lines = [re.sub(r'"[^"]*"', "", line) for line in lines]

    def support(mark: str) -> int:
        return max(Counter(line.count(mark) for line in lines if mark in line).values(), default=0)

    # The commas of '1,5;2,5' are for decimals.
    lines = [re.sub(r"(?<=\d),(?=\d)", "", line) if re.search(r"[;\t]", line) else line for line in lines]
    return max(filter(support, "\t;,|"), key=support, default="")


def _load_text(grid: Grid, text: str, copy: Path) -> None:
    sample = [line[0] for line in islice(re.finditer(r".+", text), 200)]
    separator = "," if grid.sheet else separator_of(sample) or ","
    grid.separator = "" if grid.sheet else separator
    # One column to spare, so that a row with a cell too many can be named.
    grid.width = max((line.count(separator) for line in sample), default=0) + 2
    with copy.open("w", encoding="utf-8", newline="") as out:
        # DuckDB drops empty lines, which would shift the row numbers in messages.
        out.writelines([" " * text.startswith("\n"), re.sub("\n(?=\n)", "\n ", text), "\n", END, "\n"])
    columns = ", ".join(f"c{index}: 'VARCHAR'" for index in range(grid.width))
    # Short rows are padded, which DuckDB can't do in parallel where a cell holds a line break.
    grid.db.execute(f"""
        CREATE VIEW grid AS SELECT row_number() OVER () AS row, * FROM read_csv(
            '{str(copy).replace("'", "''")}', delim = '{separator}', quote = '"', escape = '"',
            columns = {{{columns}}}, header = false, auto_detect = false, hive_partitioning = false,
            null_padding = true, parallel = false)
        WHERE c0 IS DISTINCT FROM '{END}'""")


def _load_frame(grid: Grid, frame: pd.DataFrame) -> None:
    if frame.empty:
        raise InputError("the table is empty.")
    # An index that has a name or holds text, as after groupby, is a column like the others.
    if any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index):
        frame = frame.reset_index(allow_duplicates=True)
    plain = frame.set_axis([f"c{index}" for index in range(frame.shape[1])], axis=1).copy()  # DuckDB trips on views
    # DuckDB knows only some of pandas's types, and a cell becomes text in any case.
    others = [name for name, kind in plain.dtypes.items() if kind.kind not in "biuf" or kind == "float16"]
    _load_columns(grid, grid.db.from_df(plain.astype(dict.fromkeys(others, "string"))), list(map(str, frame.columns)))


def _load_columns(grid: Grid, columns: Any, names: list[str]) -> None:
    grid.header, grid.width = names, len(names)
    cells = [
        # A column with gaps holds 7 as 7.0, and each gap as NaN.
        rf"regexp_replace(#{at}::VARCHAR, '\.0$|^-?nan$', '')" if kind.id in ("float", "double") else f"#{at}::VARCHAR"
        for at, kind in enumerate(columns.types, 1)
    ]
    named = ", ".join(f"{cell} AS c{index}" for index, cell in enumerate(cells))
    columns.project(f"row_number() OVER () AS row, {named}").create_view("grid")


def _sheet_as_text(grid: Grid, wanted: str | None) -> str:
    """The named sheet, or else the first visible one with cells."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with CalamineWorkbook.from_path(expanded(grid.name)) as book:
            names = visible = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
            if wanted is not None:
                names = [name for name in book.sheet_names if name.strip().lower() == wanted.strip().lower()]
                if not names:
                    raise InputError(f"there is no sheet {wanted!r}.{suggestion(wanted, book.sheet_names)}")
            has_merges, rows = not grid.name.lower().endswith(".ods"), []
            for name in names:
                grid.sheet, grid.other_sheets = name, [other for other in visible if other != name]
                sheet = book.get_sheet_by_name(name, load_merged_cells=has_merges)
                if rows := sheet.to_python(skip_empty_area=False):
                    break
            merges = sheet.merged_cell_ranges if rows and has_merges else []
    except (CalamineError, OSError) as error:
        raise InputError(f"the workbook can't be opened ({error}). Save it again as .xlsx or .csv.") from None
    # A name that is merged down over several rows is stored in the first only, but belongs to each.
    for (top, left), (bottom, right) in merges:
        if left == right and top < len(rows) and left < len(rows[top]) and isinstance(rows[top][left], str):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    # A sheet stores the 7 that it shows as 7.0.
    cells = ([str(cell).removesuffix(".0") if isinstance(cell, float) else cell for cell in row] for row in rows)
    csv.writer(text := io.StringIO(), lineterminator="\n", quoting=csv.QUOTE_ALL).writerows(cells)
    return text.getvalue()
