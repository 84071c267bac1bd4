"""A folder of results. Its files are whole or absent, and nothing that was in it is lost."""

import codecs
import hashlib
import json
import os
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import nullcontext, suppress
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from filelock import FileLock
from pydantic_core import to_json

from bandit_abm.errors import InputError

RECORD = "job.json"
RECORD_FORMAT = 1
LOCK = ".bandit-abm.lock"
ROWS_AT_ONCE = 50_000


class OutputFolder:
    """Made before the work starts, so that a folder that cannot take `names` is refused first.

    With `new`, the files go to a folder in `path` that no other job has: new-1, new-2, ...
    """

    def __init__(self, path: str | Path, names: Iterable[str], new: str = "") -> None:
        self.path, self.new = Path(path), new
        try:
            nearest = next(p for p in (self.path, *self.path.absolute().parents) if os.path.lexists(p))
            tempfile.TemporaryFile(dir=nearest).close()
            if not new:
                with FileLock(self.path / LOCK) if (self.path / LOCK).exists() else nullcontext():
                    self._check(names)
        except OSError as error:
            raise InputError(f"cannot write to the folder {str(path)!r}: {error.strerror}.") from None

    def write(self, files: Mapping[str, bytes], record: dict[str, Any]) -> Path | None:
        """Write `files`, and `record` beside them. Returns where an earlier, different job was moved to."""
        self.path.mkdir(parents=True, exist_ok=True)
        if self.new:
            self.path, self.new = claim(self.path, self.new), ""
        # Jobs with one folder take turns, and the system frees the lock of one that dies.
        with FileLock(self.path / LOCK):
            return self._write(files, record)

    def _write(self, files: Mapping[str, bytes], record: dict[str, Any]) -> Path | None:
        earlier = self._check(files)
        digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
        text = json.dumps({"bandit_abm_format": RECORD_FORMAT, **record, "files": digests}, indent=2) + "\n"
        # The record goes first: files that it does not vouch for would count as somebody else's.
        everything = {RECORD: text.encode(), **files}
        with tempfile.TemporaryDirectory(prefix=".writing-", dir=self.path) as staging:
            for name, content in everything.items():
                write_durably(Path(staging, name), content)
            differs = any(everything.get(file.name) != file.read_bytes() for file in earlier)
            moved = self._move_aside(earlier) if differs else None
            for name in everything:
                Path(staging, name).replace(self.path / name)
        return moved

    def _check(self, names: Iterable[str]) -> list[Path]:
        """The files that an earlier job wrote here, its record last."""
        ours = self._earlier_files()
        for name in (*names, RECORD):
            if os.path.lexists(self.path / name) and self.path / name not in ours:
                raise InputError(
                    f"{str(self.path / name)!r} was not written by bandit-abm, or was changed since."
                    " Move it, or choose another folder with --out."
                )
        return ours

    def _earlier_files(self) -> list[Path]:
        try:
            record = json.loads((self.path / RECORD).read_bytes())
            digests = dict(record["files"]) if "bandit_abm_format" in record else None
        except (OSError, ValueError, TypeError, KeyError):
            return []
        if digests is None:
            return []
        listed = [file for file in self.path.iterdir() if file.name in digests and file.is_file()]
        unchanged = [f for f in listed if hashlib.sha256(f.read_bytes()).hexdigest() == digests[f.name]]
        return [*unchanged, self.path / RECORD]

    def _move_aside(self, files: list[Path]) -> Path:
        aside = claim(self.path, "earlier")
        for file in files:
            file.replace(aside / file.name)
        return aside


def claim(parent: Path, stem: str) -> Path:
    """Makes the first of stem-1, stem-2, ... that is not in `parent`. Only one process can succeed with each."""
    numbers = count(1)
    while True:
        with suppress(FileExistsError):
            (path := parent / f"{stem}-{next(numbers)}").mkdir()
            return path


def write_durably(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def csv_bytes(table: pd.DataFrame) -> bytes:
    """Numbers keep every digit. pandas' own writer prints them at a pace that rivals the simulation."""
    pieces = [b",".join(map(cell, table))]
    for start in range(0, len(table), ROWS_AT_ONCE):
        columns = (cells(column) for _, column in table.iloc[start : start + ROWS_AT_ONCE].items())
        pieces.append(b"\n".join(map(b",".join, zip(*columns, strict=True))))
    csv = b"\n".join([*pieces, b""])
    # Excel reads UTF-8 only after a byte-order mark. Plain ASCII needs none, and suits more programs without.
    return csv if csv.isascii() else codecs.BOM_UTF8 + csv


def cells(column: pd.Series) -> list[bytes]:
    if column.dtype == float:
        return to_json(column.tolist())[1:-1].replace(b"NaN", b"").replace(b"Infinity", b"inf").split(b",")
    codes, values = pd.factorize(column)
    return np.array([*map(cell, values), b""], object)[codes].tolist()  # a gap's code, -1, finds the last


def cell(value: Any) -> bytes:
    """Text that a spreadsheet would take for a formula gets an apostrophe, so that it stays text."""
    text = f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else str(value)
    return (text if set(',"\r\n').isdisjoint(text) else '"' + text.replace('"', '""') + '"').encode()
