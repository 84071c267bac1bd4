"""Compiles each unit once. Those of our own classes are kept on disk, and then numba is not even imported."""

import hashlib
import os
import pkgutil
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import platformdirs

from bandit_abm.engine.compiled import kernels, machine
from bandit_abm.engine.compiled.layout import Layout
from bandit_abm.spec.fingerprint import package_digest

Unit = tuple[tuple[Any, ...], Layout]
announce: Callable[[], None] | None = None  # a command sets it, to say why it waits
LIBRARIES = ("numpy", "scipy", "numba", "llvmlite")
LOADED: dict[tuple[Any, ...], list[int]] = {}


def addresses(functions: tuple[Any, ...], layout: Layout) -> list[int]:
    """These functions of the kernels, compiled for records of `layout`."""
    if (key := (functions, layout.key)) not in LOADED:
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


def missing(units: Iterable[Unit]) -> list[Unit]:
    """Those of our own that have yet to be compiled, each once."""
    by_key = {(names, layout.key): (names, layout) for names, layout in units if layout.is_ours}
    return [unit for key, unit in by_key.items() if key not in LOADED and not file_of(key).exists()]


def file_of(key: tuple[Any, ...]) -> Path:
    return folder() / f"{hashlib.sha256((software() + repr(key)).encode()).hexdigest()[:32]}.zip"


@cache
def software() -> str:
    """All that machine code depends on, besides the classes."""
    return repr((package_digest(), sys.version, list(map(version, LIBRARIES)), machine.processor()))


def folder() -> Path:
    moved = os.environ.get("NUMBA_CACHE_DIR")
    return Path(moved, "bandit_abm") if moved else platformdirs.user_cache_path("bandit_abm")


def read(file: Path) -> machine.Code | None:
    """None if the file is absent or damaged. A zip file has a checksum."""
    try:
        with zipfile.ZipFile(file) as archive:
            return machine.Code(archive.read("code.o"), archive.read("needs").decode().splitlines())
    except Exception:  # zipfile has many kinds for damage
        return None


def write(file: Path, code: machine.Code) -> None:
    with suppress(OSError):  # the next process compiles again
        file.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=file.parent) as staging:
            with zipfile.ZipFile(whole := Path(staging, "whole"), "w") as archive:
                archive.writestr("code.o", code.object_file)
                archive.writestr("needs", "\n".join(code.needs))
            whole.replace(file)
