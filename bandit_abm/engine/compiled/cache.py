"""Compiles each unit once. Those of our own classes are kept on disk, and then numba is not even imported."""

import hashlib
import os
import pkgutil
import re
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import platformdirs

from bandit_abm.engine.compiled import kernels
from bandit_abm.engine.compiled.layout import Layout, Uncompilable
from bandit_abm.spec.fingerprint import package_digest

if TYPE_CHECKING:
    from bandit_abm.engine.compiled.machine import Code

TESTED = (0, 61), (0, 68)  # the first and the last release of numba
Unit = tuple[tuple[Any, ...], Layout]
announce: Callable[[], None] | None = None  # a command sets it, to say why it waits
LIBRARIES = ("numpy", "scipy", "numba", "llvmlite")
LOADED: dict[tuple[Any, ...], list[int]] = {}


class NumbaFailure(Uncompilable):
    """No class is at fault."""


@contextmanager
def needing_numba() -> Iterator[None]:
    try:
        yield
    except (Uncompilable, MemoryError):
        raise
    except Exception as error:
        reason = f"{type(error).__name__}: {error}".partition("\n")[0].rstrip(".")
        raise NumbaFailure(f"needs numba, which is absent or failed ({reason:.200})") from error


@cache
def is_tested() -> bool:
    """Whether our own rules are known to compile right with this numba. If it is absent, nothing will compile."""
    with suppress(PackageNotFoundError):
        return TESTED[0] <= tuple(map(int, re.findall(r"\d+", version("numba"))[:2])) <= TESTED[1]
    return True


@needing_numba()
def addresses(functions: tuple[Any, ...], layout: Layout) -> list[int]:
    """These functions of the kernels, compiled for records of `layout`."""
    if (key := (functions, layout.key)) not in LOADED:
        from bandit_abm.engine.compiled import machine

        code, names = read(file_of(key)) if layout.is_ours else None, [f"entry{i}" for i in range(len(functions))]
        if code is None:
            if layout.is_ours and announce:
                announce()
            from bandit_abm.engine.compiler import units

            code = units.build({n: kernel(f, layout) for n, f in zip(names, functions, strict=True)}, layout)
            if layout.is_ours:
                write(file_of(key), code)
        LOADED[key] = machine.load(code, names)
    return LOADED[key]


def kernel(function: Any, layout: Layout) -> Any:
    """It is named, as in "step.choose". With arguments after it, the name is of something that makes the function."""
    name, *arguments = (function,) if isinstance(function, str) else function
    found = pkgutil.resolve_name(f"{kernels.__name__}.{name}")
    return found(layout, *arguments) if arguments else found


@needing_numba()
def missing(units: Iterable[Unit]) -> list[Unit]:
    """Those of our own that have yet to be compiled, each once."""
    by_key = {(names, layout.key): (names, layout) for names, layout in units if layout.is_ours}
    return [unit for key, unit in by_key.items() if key not in LOADED and not file_of(key).exists()]


def file_of(key: tuple[Any, ...]) -> Path:
    return folder() / f"{hashlib.sha256((software() + repr(key)).encode()).hexdigest()[:32]}.zip"


@cache
def software() -> str:
    """All that machine code depends on, besides the classes."""
    from bandit_abm.engine.compiled import machine

    return repr((package_digest(), sys.version, list(map(version, LIBRARIES)), machine.processor()))


def folder() -> Path:
    moved = os.environ.get("NUMBA_CACHE_DIR")
    return Path(moved, "bandit_abm") if moved else platformdirs.user_cache_path("bandit_abm")


def read(file: Path) -> "Code | None":
    """None if the file is absent or damaged. A zip file has a checksum."""
    from bandit_abm.engine.compiled.machine import Code

    try:
        with zipfile.ZipFile(file) as archive:
            return Code(archive.read("code.o"), archive.read("needs").decode().splitlines())
    except Exception:  # zipfile has many kinds for damage
        return None


def write(file: Path, code: "Code") -> None:
    with suppress(OSError):  # the next process compiles again
        file.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=file.parent) as staging:
            with zipfile.ZipFile(whole := Path(staging, "whole"), "w") as archive:
                archive.writestr("code.o", code.object_file)
                archive.writestr("needs", "\n".join(code.needs))
            whole.replace(file)
