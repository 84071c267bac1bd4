"""What is needed to repeat a job: its command, and the versions that ran it."""

import platform
import re
import shlex
from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from bandit_abm import __version__

# PowerShell takes typographic quotes for plain ones.
SINGLE_QUOTES, DOUBLE_QUOTES = "'\u2018\u2019\u201a\u201b", '"\u201c\u201d\u201e'


def command(verb: str, arguments: Iterable[Any], options: Mapping[str, Any]) -> str:
    """A command for sh, bash and zsh or, on Windows, for PowerShell.

    An option of None or False is left out, and one with a list is repeated.
    """
    words = ["bandit-abm", verb, *map(str, arguments)]
    for name, value in options.items():
        for each in value if isinstance(value, list) else [value]:
            if each is not None and each is not False:
                words += [f"--{name.replace('_', '-')}", *([] if each is True else [str(each)])]
    return " ".join(map(quoted, words))


def quoted(word: str) -> str:
    """Double quotes where they are safe, since the notation is full of single ones."""
    if "'" in word and not set(word) & set("$`\\!" + DOUBLE_QUOTES):
        return f'"{word}"'
    if platform.system() != "Windows":
        return shlex.quote(word)
    is_bare = re.fullmatch(r"-*[A-Za-z][\w-]*|\d+", word)
    return word if is_bare else "'" + re.sub(f"[{SINGLE_QUOTES}]", r"\g<0>\g<0>", word) + "'"


def versions() -> dict[str, str]:
    libraries = dict.fromkeys(("mesa", "numpy", "scipy", "numba", "networkx"), "absent")
    for name in libraries:
        with suppress(PackageNotFoundError):
            libraries[name] = version(name)
    return {"bandit_abm": __version__, "python": platform.python_version()} | libraries
