"""Loads the file that `--agents` names, whose classes register by being defined."""

import sys
import traceback
from pathlib import Path
from types import ModuleType

from bandit_abm.errors import InputError

LOADED: dict[str, ModuleType] = {}  # by the file's full path


def load(path: str | Path) -> ModuleType:
    """Run a user's Python file as a module. Its folder becomes importable, as for a script."""
    file = Path(path).resolve()
    try:
        source = file.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read the agents' file {str(path)!r}: {error.strerror}.") from None
    # Its own name might be that of a module that is in use.
    module = ModuleType(f"agents_from_{file.stem.replace('.', '_')}")
    module.__file__ = str(file)
    sys.modules[module.__name__] = LOADED[str(file)] = module
    if str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))
    try:
        exec(compile(source, file, "exec"), vars(module))
    except InputError:
        raise
    except Exception as error:
        raise InputError(blame(error) or f"cannot load {str(path)!r}: {error}") from None
    return module


def blame(error: BaseException) -> str:
    """One line on an error that passed through a loaded file, or nothing if it did not."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in LOADED]
    if not frames:
        return ""
    return f"{Path(frames[-1].filename).name}, line {frames[-1].lineno}: {type(error).__name__}: {error}"
