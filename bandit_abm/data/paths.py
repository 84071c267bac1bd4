"""A user's file: checks on its path, its text, and a digest that says whether it has changed."""

import gzip
import hashlib
import os
import re
import time
import zlib
from codecs import BOM_UTF16_BE, BOM_UTF16_LE, BOM_UTF32_BE
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path

from bandit_abm.errors import InputError

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
MAX_MB = 4_000
MAX_WORKBOOK_MB = 200  # A sheet is unpacked in memory, at many times its size on disk.
CLOCK_TICK = 2.0  # Seconds. The coarsest file systems give edits this close together the same time.


def expanded(path: str | Path) -> Path:
    """With ~ as the home folder. Unlike `Path.expanduser`, it leaves a name such as ~res.csv as it is."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def is_workbook(path: str) -> bool:
    return Path(path).suffix.lower() in WORKBOOKS


def is_parquet(path: str) -> bool:
    return Path(path).suffix.lower() in (".parquet", ".pq")


def is_text(content: bytes | bytearray) -> bool:
    """A picture, say, is not: its bytes would be shown as the names of columns."""
    start = b"" if content.startswith((BOM_UTF16_LE, BOM_UTF16_BE, BOM_UTF32_BE)) else content[:2000]
    return len(re.findall(rb"[\x01-\x08\x0e-\x19]", start)) <= len(start) / 50


def read_text(path: str) -> str:
    """The file's text, unpacked if it is a .gz, with plain line ends."""
    from bs4 import UnicodeDammit

    file = expanded(path)
    try:
        with gzip.open(file) if file.suffix.lower() == ".gz" else file.open("rb") as stream:
            content = b"".join(islice(iter(partial(stream.read, 10**6), b""), MAX_MB))
            if stream.read(1):
                raise InputError(f"it unpacks to more than the limit of {MAX_MB:,} MB.")
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"the file can't be read ({error}).") from None
    if not is_text(content):
        raise InputError("it is not text, a workbook or Parquet. Give a file such as a CSV.")
    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")


def digest(path: str) -> str:
    """A digest of the file's content, free for a file that has been left alone. Refuses unusable paths."""
    file = expanded(path)
    try:
        if file.is_dir():
            raise InputError(f"'{path}' is a folder. Give the path of a file.")
        if not file.is_file():
            raise InputError(f"there is no file '{path}'. Give the path of a file on this computer.")
        stat, limit = file.stat(), MAX_WORKBOOK_MB if is_workbook(path) else MAX_MB
        if stat.st_size > limit * 1e6:
            raise InputError(
                f"'{path}' has {stat.st_size / 1e6:,.0f} MB, and the limit for such a file is {limit:,} MB. "
                "Keep only the columns that you need, or give totals."
            )
        if stat.st_size == 0:
            raise InputError(f"'{path}' is empty.")
        settled = abs(time.time() - max(stat.st_mtime, stat.st_ctime)) >= CLOCK_TICK
        stamp = (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
        return (_digest if settled else _digest.__wrapped__)(file.resolve(), stamp)
    except OSError as error:
        raise InputError(f"can't read '{path}': {error.strerror}.") from error


@lru_cache(maxsize=64)
def _digest(file: Path, stamp: tuple[int, ...]) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
