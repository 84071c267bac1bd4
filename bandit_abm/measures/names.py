"""The columns that measures get, and the names that they may not have."""

from collections import Counter
from collections.abc import Collection, Iterable

from bandit_abm.errors import InputError
from bandit_abm.measures.base import Measure, declared_by
from bandit_abm.measures.builtin import MEASURES, SHARE

ALL = "all"  # the group of all agents
# The other columns of the collector and of the tables, and what else a figure can show.
TAKEN = """Step AgentID RunId iteration seed step group arm population run agent rank setting node degree born
    found_best pulls traits"""
ENDINGS = ("", "_low", "_high", "_se")


def column_of(name: str, group: str) -> str:
    """The collector's column for the mean of a measure or a trait."""
    return ("" if name == SHARE.name else "avg_") + name + ("" if group == ALL else f"[{group}]")


def distinct(measures: Iterable[Measure]) -> dict[str, Measure]:
    """By name. Classes may share a measure, if they declare it alike."""
    found: dict[str, Measure] = {}
    for each in measures:
        if each.is_users and each.name not in MEASURES and found.get(each.name, each) != each:
            raise InputError(f"two classes declare the measure {each.name!r} in different ways. Rename one.")
        found[each.name] = each
    return found


def by_name(measures: Iterable[Measure], also_taken: Collection[str] = ()) -> dict[str, Measure]:
    """Refuses a user's measure that would share a column with anything else."""
    found = distinct(measures)
    for name in (name for name, each in found.items() if each.is_users):
        others = (found.keys() - {name}) | MEASURES.keys()
        columns = {other + end for other in others for end in ENDINGS} | {column_of(other, ALL) for other in others}
        if name in (*columns, *TAKEN.split(), *also_taken):
            raise InputError(f"a measure cannot be called {name!r}, which another column has. Rename the method.")
    return found


def measures_of_world(*classes: type) -> list[Measure]:
    """Those of the arms, the drift and the model."""
    found = [each for cls in classes for each in declared_by(cls, "world")]
    for name, times in Counter(each.name for each in found).items():
        if times > 1:
            raise InputError(f"two of the arms, the drift and the model have a measure called {name!r}. Rename one.")
    return found
