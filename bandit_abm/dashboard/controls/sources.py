"""The only files that the page reads: uploads, and those named on the server's command line."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from bandit_abm.dashboard import limits
from bandit_abm.dashboard.advice import explained
from bandit_abm.data.cells import open_grid
from bandit_abm.data.paths import digest, is_parquet, is_text, is_workbook
from bandit_abm.data.reader import open_table
from bandit_abm.errors import InputError
from bandit_abm.experiments.repeat import describe
from bandit_abm.spec.notation import Spec
from bandit_abm.world import LabelledArms


class Source:
    """A file that the server was started with."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.summary = self.digest = ""  # of what was last read
        self._loaded: tuple[str, Any] | None = None
        self._columns: dict[str | None, list[str]] = {}

    def read(self, reader: Callable[[str], Any]) -> Any:
        return reader(self.name)

    @property
    def data(self) -> Any:
        return self._loaded[1] if self._loaded else None

    @cached_property
    def sheets(self) -> list[str]:
        def names(path: str) -> list[str]:
            with open_grid(path) as grid:
                return [grid.sheet, *grid.other_sheets]

        with suppress(InputError):  # reading the arms reports it
            return self.read(names) if is_workbook(self.name) else []
        return []

    def columns(self, sheet: str | None) -> list[str]:
        def names(path: str) -> list[str]:
            with open_table(path, sheet) as table:
                return table.names

        if sheet not in self._columns:
            self._columns[sheet] = []
            with suppress(InputError):
                self._columns[sheet] = self.read(names)
        return self._columns[sheet]

    def forget(self) -> None:
        self._loaded, self.summary = None, ""

    def fill(self, spec: Spec) -> None:
        """Give `spec` its data, so that it never opens its path, which for an upload is only a name."""

        def load(path: str) -> tuple[Any, str, str]:
            bounded = {"most_numbers": limits.TABLE_NUMBERS} if spec.cls is LabelledArms else {}
            data = spec.cls.load(spec.parameters | {"path": path} | bounded)
            return data, describe(data).replace(path, self.name), digest(path)

        if self._loaded is None or self._loaded[0] != spec.text:
            self.forget()
            data, self.summary, self.digest = self.read(load)
            self._loaded = spec.text, data
        spec.data = self.data


class Upload(Source):
    """It is kept in memory, and is on disk only while it is being read."""

    def __init__(self, name: str, size: int) -> None:
        super().__init__(re.split(r"[/\\]", name)[-1][-200:] or "upload")
        if size > limits.UPLOAD_BYTES:
            raise InputError(
                f"{self.name} has {size / 1e6:,.0f} MB, and the page takes {limits.UPLOAD_BYTES / 1e6:,.0f} MB."
                " Name a larger file on the command line."
            )
        self.size, self.content = size, bytearray()

    def add(self, chunk: bytes) -> bool:
        """Whether that was the last chunk."""
        self.content += chunk[: self.size - len(self.content)]
        return len(self.content) >= self.size

    def check_format(self) -> None:
        """At once, so that the file before it is kept."""
        is_packed = is_workbook(self.name) or is_parquet(self.name) or self.name.lower().endswith(".gz")
        if not is_packed and not is_text(self.content):
            raise InputError(f"{self.name} is not text, a workbook or Parquet. Choose a file such as a CSV.")

    def read(self, reader: Callable[[str], Any]) -> Any:
        suffix = re.search(r"(\.[A-Za-z]{1,8}){0,2}$", self.name)  # it tells the format
        with TemporaryDirectory() as folder:
            path = Path(folder, "upload" + (suffix[0] if suffix else ""))
            path.write_bytes(self.content)
            try:
                return reader(str(path))
            except InputError as error:
                message = explained(error).replace(repr(str(path)), repr(self.name))
                raise InputError(message.replace(str(path), self.name)) from None
