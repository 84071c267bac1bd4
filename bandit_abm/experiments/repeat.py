"""What is needed to repeat a job: its command, and the versions that ran it."""

import platform
import shlex
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from typing import Any

from bandit_abm import __version__


def command(verb: str, arguments: Iterable[Any], options: Mapping[str, Any]) -> str:
    """A shell command. An option of None or False is left out, and one with a list is repeated."""
    words = ["bandit-abm", verb, *map(str, arguments)]
    for name, value in options.items():
        for each in value if isinstance(value, list) else [value]:
            if each is not None and each is not False:
                words += [f"--{name.replace('_', '-')}", *([] if each is True else [str(each)])]
    return " ".join(map(quoted, words))


def quoted(word: str) -> str:
    """Double quotes where they are safe, since the notation is full of single ones."""
    return f'"{word}"' if "'" in word and not set(word) & set('"$`\\!') else shlex.quote(word)


def versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("mesa", "numpy", "scipy", "numba", "networkx")}
    return {"bandit_abm": __version__, "python": platform.python_version()} | libraries
