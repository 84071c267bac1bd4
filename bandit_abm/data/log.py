"""A recorded history of pulls, in the file's order."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bandit_abm.data.cells import Data, printable
from bandit_abm.data.features import read_features
from bandit_abm.data.numbers import BLANKS
from bandit_abm.data.reader import Table, abridged, fold, open_table
from bandit_abm.data.rewards import ArmData, source_of, without_summaries
from bandit_abm.data.shapes import find_roles
from bandit_abm.errors import InputError, counted
from bandit_abm.spec import limits

type Columns = str | Sequence[str] | None
WHOLE = re.compile(r"-?(0|[1-9][0-9]{0,17})(?=([.,]0+)?$)")
MOST_STRAYS = 0.2  # the share of the rows up to which odd ones out are taken for mistakes


@dataclass
class Log:
    names: list[Any]  # Of the arms
    arms: np.ndarray  # Each row's, as its place in `names`
    rewards: np.ndarray  # NaN where a choice got no feedback
    contexts: np.ndarray = field(default_factory=lambda: np.ones((1, 1)))  # For each row, or one for all
    features: tuple[str, ...] = ()  # The names of a context's entries, after its 1
    columns: dict[str, Any] = field(default_factory=dict)  # By role, for 'propensity'
    notes: list[str] = field(default_factory=list)  # What was read, for the user to check
    rows: Any = None  # Each row's number in the file
    roles: dict[str, list[str]] = field(default_factory=dict)  # The columns that were read

    @cached_property
    def totals(self) -> ArmData:
        """As `table` would see it, except that an arm may have one row, or none."""
        paid, k = ~np.isnan(self.rewards), len(self.names)
        arms, rewards = self.arms[paid], self.rewards[paid]
        counts = np.bincount(arms, minlength=k)
        means = np.bincount(arms, rewards, k) / np.maximum(counts, 1)
        sds = np.sqrt(np.bincount(arms, (rewards - means[arms]) ** 2, k) / np.maximum(counts - 1, 1))
        binary = bool(((rewards == 0) | (rewards == 1)).all())
        rows = np.empty(0) if binary else rewards[arms.argsort(kind="stable")]
        return ArmData(tuple(map(str, self.names)), counts.astype(float), means, sds, rows, binary)

    def describe(self) -> str:
        counts = np.bincount(self.arms[self.arms >= 0], minlength=len(self.names))
        shown = abridged([f"{name} ({count:,})" for name, count in zip(self.names, counts, strict=True)], 12)
        arms = f"{counted(len(self.arms), 'row')} on {counted(len(self.names), 'arm')}, in this order: {shown}."
        return "\n".join(map(printable, [*self.notes[:1], arms, *self.notes[1:]]))

    def source(self, table: Table) -> str:
        named = (f"{role}={names[0] if len(names) == 1 else names!r}" for role, names in self.roles.items())
        return source_of(table, f"a log with {', '.join(named)}")


def read_log(data: Data, sheet: str | None, arms: Sequence[Any] | None, **given: Columns) -> Log:
    """`given` names the columns of arm, reward, propensity and context."""
    roles, listed = name_roles(given, several=("context",)), [] if arms is None else arm_names(arms)
    with open_table(data, sheet, [name for names in roles.values() for name in names]) as table:
        roles = spelt_roles(table, roles)
        (arm,), (reward,), propensity = roles["arm"], roles["reward"], roles.get("propensity", [])
        frame = table.read([arm], [reward, *propensity])
        limits.at_most(f"the number of arms in column {arm!r}", len(frame[arm].cat.categories), limits.ARMS)
        frame = without_summaries(table, frame, [reward], frame[arm])
        gaps = [name for name in frame[arm].cat.categories if fold(name) in set(BLANKS) - set(map(key_of, listed))]
        if (blank := frame[[arm, reward]].isna().any(axis=1) | frame[arm].isin(gaps)).any():
            table.notes.append(f"Skipped {counted(len(frame[blank]), 'row')} with no {arm!r} or no {reward!r}.")
            frame = frame[~blank]
        if frame.empty:
            raise InputError(f"no row has both an arm in {arm!r} and a reward in {reward!r}.")
        chances = frame[propensity]
        table.refuse(~((chances > 0) & (chances <= 1)), "but a propensity must be above 0 and at most 1")
        names = listed or likely_arms(frame[arm].value_counts(sort=False).loc[lambda n: n > 0].rename(as_name))
        log = Log(*number_arms(table, frame[arm], names, bool(listed)), frame[reward].to_numpy())
        log.rows, log.roles = frame.index, roles
        log.columns = {"propensity": chances} if propensity else {}
        log.notes = [log.source(table), *table.notes]
        if "context" in roles:
            features = read_features(table, frame.index, roles["context"], [arm, reward, *propensity])
            log.contexts, log.features = features.matrix, features.names[1:]
            log.notes.append(features.sentence)
        return log


def name_roles(given: dict[str, Any], several: Sequence[str]) -> dict[str, list[str]]:
    """The columns of each role that was given. Some roles may have `several`."""
    roles = {}
    for role, value in given.items():
        if value is not None:
            roles[role] = names = list(value) if role in several and pd.api.types.is_list_like(value) else [value]
            if not names or not all(isinstance(name, str) for name in names) or isinstance(value, dict | set):
                raise InputError(
                    f"{role} must be the name of a column{', or a list' * (role in several)}, not {value!r:.60}."
                )
    return roles


def spelt_roles(table: Table, roles: dict[str, list[str]]) -> dict[str, list[str]]:
    """As the header spells them, and with the arm and the reward."""
    return arm_and_reward(table, roles) | {role: list(map(table.spelt, names)) for role, names in roles.items()}


def arm_and_reward(table: Table, roles: dict[str, list[str]]) -> dict[str, list[str]]:
    """One that was not named is the column of that very name, or else is found as `table` finds it."""
    known: dict[str, str] = {
        role: table.spelt(roles.get(role, [role])[0]) for role in ("arm", "reward") if role in {*roles, *table.places}
    }
    try:
        return {role: [name] for role, name in find_roles(table, known).items()}
    except InputError:
        raise InputError(
            f"say which columns hold the arm and the reward. The columns are {abridged([*map(repr, table.names)], 40)}."
            " Only allocate also takes totals, with successes= and trials=, or a column per arm, with columns=."
        ) from None


def as_name(text: str) -> int | str:
    return int(whole[0]) if (whole := WHOLE.match(text)) else text


def key_of(name: Any) -> str:
    """What all spellings of an arm's name share."""
    return fold(str(as_name(str(name))))


def arm_names(given: Any) -> list[Any]:
    """What `arms=` lists."""
    names = [as_name(str(name)) for name in given] if pd.api.types.is_list_like(given) else []
    if not 1 < len(names) == len(set(map(key_of, names))) <= limits.ARMS:
        raise InputError(f"arms must be two or more different names, such as ['left', 'right'], not {given!r:.60}.")
    return names


def number_arms(
    table: Table, cells: pd.Series, names: list[Any], are_listed: bool, if_none: str = "leave it empty"
) -> tuple[list[Any], np.ndarray]:
    """The arms' names, and each row's place among them, or -1 where it is blank."""
    places = {key_of(name): place for place, name in enumerate(names)}
    arms = np.array([*(places.get(key_of(name), -1) for name in cells.cat.categories), -1])[cells.cat.codes]
    remedy = f"Correct it, {if_none}, or {'add it to' if are_listed else 'list all the arms with'} arms="
    listed = abridged(list(map(str, names)), 12)
    table.refuse((cells.notna() & (arms < 0)).to_frame(), f"which is none of the arms {listed}. {remedy}")
    if len(names) == 1:
        raise InputError(f"column {cells.name!r} holds only the arm {names[0]!r}. List all the arms with arms=.")
    return names, arms


def likely_arms(counts: pd.Series, *guesses: list[Any]) -> list[Any]:
    """The first of the `guesses`, or else the numbers in rising order, that leaves out only a few odd rows.

    Failing that, all the names that `counts` has.
    """
    for names in [*guesses, sorted({name for name in counts.index if isinstance(name, int)})]:
        strays = counts[~counts.index.isin(names)] / counts.sum()
        if strays.sum() <= MOST_STRAYS and (strays * len(names) <= 0.5).all():  # each has under half an arm's share
            return names
    return list(dict.fromkeys(counts.index))
