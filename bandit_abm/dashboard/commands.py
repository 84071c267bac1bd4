"""The commands that repeat what is on the page."""

from collections.abc import Iterable, Mapping
from typing import Any

from bandit_abm.config import is_none
from bandit_abm.experiments import repeat


def command(verb: str, populations: Iterable[Any], arguments: Mapping[str, Any], agents: list[str]) -> str:
    """`agents` are the files of the user's own classes."""
    options = {name: value for name, value in arguments.items() if not is_none(value)}
    if str(options.get("arms")) == "gaussian":
        del options["arms"]
    if not options.get("run"):
        options.pop("run", None)
    return repeat.command(verb, populations, options | {"agents": agents})
