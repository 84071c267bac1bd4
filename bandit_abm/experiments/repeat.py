"""What is needed to repeat a job: its command, the versions that ran it, and what it read from files."""

import platform
import re
import shlex
from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from typing import Any

import networkx as nx

from bandit_abm import __version__
from bandit_abm.config import Config
from bandit_abm.data.graphs import describe_graph
from bandit_abm.data.labels import Labelled
from bandit_abm.data.rewards import ArmData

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


def describe(data: Any) -> str:
    if isinstance(data, nx.Graph):
        return describe_graph(data)
    return data.describe() if isinstance(data, ArmData | Labelled) else ""


def what_was_read(plans: Iterable[Config]) -> list[str]:
    """A paragraph for each table and network."""
    specs = dict.fromkeys(spec for plan in plans for spec in (plan.arms_spec, plan.network_spec) if spec)
    return list(dict.fromkeys(filter(None, (describe(spec.data) for spec in specs))))
