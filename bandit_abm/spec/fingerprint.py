"""Digests of code and of all that it reads, so that nothing compiled or stored is reused once stale."""

import dis
import hashlib
import importlib.util
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from importlib.metadata import distributions
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

LIBRARIES = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
NEEDED = ("numpy", "scipy", "pandas", "mesa", "networkx", "numba")  # never the user's, even in a checkout
PLAIN = (type(None), bool, int, float, complex, str, bytes, range, slice, np.generic)


@cache
def package_digest() -> str:
    """A digest of all our own source."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def fingerprint(value: Any) -> str:
    """A digest of a class, function or value, which follows globals, closures, imports and module attributes.

    It is the same in every process. Classes and functions of installed libraries count by name alone,
    except `value` itself.
    """
    digest = hashlib.sha256()
    for piece in Walk(getattr(value, "__module__", "")).pieces(value):
        digest.update(b"%d:" % len(piece) + piece)
    return digest.hexdigest()[:32]


def names_in(code: CodeType) -> Iterator[str]:
    """The globals and attributes that `code` mentions, in nested functions too."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from names_in(constant)


def imports_in(code: CodeType) -> Iterator[tuple[str, tuple[str, ...], int]]:
    """The name, the members and the level of each import in `code`, in nested functions too."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            yield step.argval, members.argval or (), level.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from imports_in(constant)
        elif isinstance(constant, str) and {"import_module", "__import__"} & set(code.co_names):
            yield constant, ("__name__",), 0


def imported_by(function: FunctionType) -> Iterator[ModuleType]:
    """The user's own modules that a function imports in its body. Libraries are left unloaded."""
    for name, members, level in imports_in(function.__code__):
        with suppress(Exception):  # the function meets the same error if it ever gets there
            if level or is_users_package(name.partition(".")[0]):
                yield __import__(name, function.__globals__, None, members, level)


def is_users_package(name: str) -> bool:
    found = name not in ("bandit_abm", *sys.stdlib_module_names) and importlib.util.find_spec(name)
    return bool(found and not is_installed(name, found.origin or ""))


@cache
def is_installed(package: str, file: str) -> bool:
    """Whether a top-level package, whose first file this is, came from an installer, wherever that put it."""
    path = Path(file).resolve()
    if file.startswith(LIBRARIES) or package in NEEDED or {"site-packages", "dist-packages"} & set(path.parts):
        return True
    folder = path.parents[1] if path.stem == "__init__" else path.parent
    listed = (each.read_text("RECORD") or "" for each in distributions(path=[str(folder)]))
    return bool(file) and any(f"\n{path.relative_to(folder).as_posix()}," in f"\n{files}" for files in listed)


class Walk:
    def __init__(self, home: str) -> None:
        self.home = home.partition(".")[0]
        self.seen: dict[Any, Any] = {}  # a name for each, and the object, so that its id stays unique

    def pieces(self, value: Any, names: tuple[str, ...] = ()) -> Iterator[bytes]:
        """`names` are those that the code reading `value` mentions: they pick a module's attributes."""
        yield type(value).__qualname__.encode()
        if isinstance(value, PLAIN):
            yield repr(value).encode()
        elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
            yield from (repr((value.dtype, value.shape)).encode(), value.tobytes())
        else:
            for part in self.parts(value, names):
                yield from self.pieces(part, names_of(value) or names)
            yield b")"

    def parts(self, value: Any, names: tuple[str, ...]) -> list[Any]:
        if isinstance(value, tuple):
            return list(value)
        key = (id(value), names if isinstance(value, ModuleType | type) else ())
        if key in self.seen:
            return [self.seen[key][0]]
        self.seen[key] = str(getattr(value, "__name__", len(self.seen))), value
        match value:
            case list() | np.ndarray():
                return list(value)
            case set() | frozenset():
                return sorted(map(fingerprint, value))
            case dict():
                return list(value.items())
            case CodeType():
                return [value.co_code, value.co_consts, value.co_names, value.co_varnames]
            case ModuleType():
                found = vars(value)
                return [value.__name__, *((name, found[name]) for name in names if name in found)]
            case type() | FunctionType() if self.is_library(value):
                return [value.__module__, value.__qualname__]
            case FunctionType():
                cells = [cell.cell_contents for cell in value.__closure__ or ()]
                read = [(name, value.__globals__[name]) for name in names_of(value) if name in value.__globals__]
                return [value.__code__, value.__defaults__, value.__kwdefaults__, *cells, *read, *imported_by(value)]
            case type():
                members = {name: v for name, v in vars(value).items() if not is_bookkeeping(name, v)}
                hints = repr(getattr(value, "__annotations__", {}))
                return [value.__name__, hints, *value.__bases__, *sorted(members.items())]
            case staticmethod() | classmethod() | MethodType():
                return [value.__func__, getattr(value, "__self__", None)]
            case property():
                return [value.fget, value.fset]
            case partial():
                return [value.func, value.args, value.keywords]
        return self.contents(value)

    def contents(self, value: Any) -> list[Any]:
        """What any other object holds."""
        if hasattr(value, "__wrapped__"):  # a cached or compiled function
            return [value.__wrapped__]
        try:
            reduced = value.__reduce_ex__(4)
        except TypeError:  # an open file, a lock
            return [getattr(value, "__name__", "")]
        if isinstance(reduced, str):
            return [reduced]
        return [list(part) if isinstance(part, Iterator) else part for part in reduced]

    def is_library(self, value: Any) -> bool:
        package = (value.__module__ or "").partition(".")[0]
        if package in ("bandit_abm", *sys.stdlib_module_names):
            return True
        file = getattr(sys.modules.get(package), "__file__", None) or ""
        return package not in (self.home, "__main__") and is_installed(package, file)


def names_of(value: Any) -> tuple[str, ...]:
    names = names_in(value.__code__) if isinstance(value, FunctionType) else ()
    return tuple(dict.fromkeys(part for name in names for part in name.split(".")))  # as in `import a.b as c`


def is_bookkeeping(name: str, value: Any) -> bool:
    """Whether a class's member is Python's or Mesa's, and not the user's."""
    return name in ("_datasets", "__annotate_func__") or (name.startswith("__") and not isinstance(value, FunctionType))
