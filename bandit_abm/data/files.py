"""Checks on a path, and a fingerprint that says whether its file has changed."""

import hashlib
import time
from functools import lru_cache
from pathlib import Path

from bandit_abm.errors import InputError

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
MAX_TEXT_BYTES = 4_000_000_000
MAX_WORKBOOK_BYTES = 200_000_000  # A sheet is unpacked in memory, at many times its size on disk.
CLOCK_TICK = 2.0  # Seconds. The coarsest file systems give edits this close together the same time.


def is_workbook(path: str) -> bool:
    return Path(path).suffix.lower() in WORKBOOKS


def fingerprint(path: str) -> str:
    """A digest of the file's content, free for a file that has been left alone. Refuses unusable paths."""
    file = Path(path).expanduser()
    try:
        if file.is_dir():
            raise InputError(f"{path!r} is a folder. Give the path of a file.")
        if not file.is_file():
            raise InputError(f"there is no file {path!r}. Give the path of a file on this computer.")
        stat = file.stat()
        limit = MAX_WORKBOOK_BYTES if is_workbook(path) else MAX_TEXT_BYTES
        if stat.st_size > limit:
            raise InputError(
                f"{path!r} has {stat.st_size / 1e6:,.0f} MB, and the limit for such a file is "
                f"{limit / 1e6:,.0f} MB. Keep only the columns that you need, or give totals."
            )
        if stat.st_size == 0:
            raise InputError(f"{path!r} is empty.")
        if abs(time.time() - max(stat.st_mtime, stat.st_ctime)) < CLOCK_TICK:
            return _digest(file)
        return _settled_digest(file.resolve(), stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
    except OSError as error:
        raise InputError(f"can't read {path!r}: {error.strerror}.") from error


def _digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


@lru_cache(maxsize=64)
def _settled_digest(file: Path, *stamp: int) -> str:
    return _digest(file)
