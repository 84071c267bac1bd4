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
PLENTY = 30  # where every other arm has so many rows, a name in a single one is a slip


@dataclass
class Log:
    names: list[Any]  # Of the arms
    arms: np.ndarray  # Each row's, as its place in `names`
    rewards: np.ndarray  # NaN where a choice got no feedback
    contexts: np.ndarray = field(default_factory=lambda: np.ones((1, 1)))  # For each row, or one for all
    features: tuple[str, ...] = ()  # The names of a context's entries, after its 1
    columns: dict[str, Any] = field(default_factory=dict)  # By role: 'propensity', 'subject' and 'block'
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
        counts = np.bincount(self.arms, minlength=len(self.names))
        shown = abridged([f"{name} ({count:,})" for name, count in zip(self.names, counts, strict=True)], 12)
        arms = f"{counted(len(self.arms), 'row')} on {counted(len(self.names), 'arm')}, in this order: {shown}."
        return "\n".join(map(printable, [*self.notes[:1], arms, *self.notes[1:]]))


def read_log(
    data: Data, sheet: str | None, arms: Sequence[Any] | None, of_choices: bool = False, **given: Columns
) -> Log:
    """`given` names the columns of arm, reward, propensity, subject, block and context.

    A log `of_choices` keeps a choice that has no reward, and is stricter about what is an arm.
    """
    roles = {role: column_names(role, names) for role, names in given.items() if names is not None}
    with open_table(data, sheet, [name for names in roles.values() for name in names]) as table:
        roles = arm_and_reward(table, roles) | {role: list(map(table.spelt, names)) for role, names in roles.items()}
        (arm,), (reward,), propensity = roles["arm"], roles["reward"], roles.get("propensity", [])
        groups = [*roles.get("subject", []), *roles.get("block", [])]
        table.missing = "nan" if of_choices else ""  # as MATLAB writes a missed trial
        frame = table.read([arm, *groups], [reward, *propensity])
        limits.at_most(f"the number of arms in column {arm!r}", len(frame[arm].cat.categories), limits.ARMS)
        frame = without_summaries(table, frame, [reward], frame[arm])
        spelt_out = {fold(str(name)) for name in (() if arms is None else arms)}
        gaps = [name for name in frame[arm].cat.categories if fold(name) in set(BLANKS) - spelt_out]
        needed = [arm] if of_choices else [arm, reward]
        if (blank := frame[needed].isna().any(axis=1) | frame[arm].isin(gaps)).any():
            table.notes.append(
                f"Skipped {counted(len(frame[blank]), 'row')} with no {' or no '.join(map(repr, needed))}."
            )
            frame = frame[~blank]
        if frame[reward].isna().all():
            raise InputError(f"no row has both an arm in {arm!r} and a reward in {reward!r}.")
        if unpaid := int(frame[reward].isna().sum()):
            table.notes.append(f"Nothing is learnt from {counted(unpaid, 'choice')} with no {reward!r}.")
        table.refuse(frame[groups].isna(), "but every choice needs one")
        chances = frame[propensity]
        table.refuse(~((chances > 0) & (chances <= 1)), "but a propensity must be above 0 and at most 1")
        log = Log(*number_arms(table, frame[arm], arms, of_choices), frame[reward].to_numpy())
        log.rows, log.roles = frame.index, roles
        log.columns = {role: frame[roles[role]] for role in ("propensity", "subject", "block") if role in roles}
        named = ", ".join(f"{role}={names[0] if len(names) == 1 else names!r}" for role, names in roles.items())
        log.notes = [source_of(table, f"a log with {named}"), *table.notes]
        if "context" in roles:
            features = read_features(table, frame.index, roles["context"], [arm, reward, *propensity])
            log.contexts, log.features = features.matrix, features.names[1:]
            log.notes.append(features.sentence)
        return log


def column_names(role: str, given: Any) -> list[str]:
    names = list(given) if role in ("subject", "block", "context") and pd.api.types.is_list_like(given) else [given]
    if not names or not all(isinstance(name, str) for name in names):
        raise InputError(f"{role} must be the name of a column, not {given!r:.60}.")
    return names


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


def arm_names(given: Any) -> list[Any]:
    """What `arms=` lists."""
    names = [as_name(str(name)) for name in given] if pd.api.types.is_list_like(given) else []
    if not 1 < len(names) == len({fold(str(name)) for name in names}) <= limits.ARMS:
        raise InputError(f"arms must be two or more different names, such as ['left', 'right'], not {given!r:.60}.")
    return names


def number_arms(table: Table, cells: pd.Series, given: Any, of_choices: bool) -> tuple[list[Any], np.ndarray]:
    """The arms' names and each row's arm. Numbers are taken rising, and text in the order of its first row."""
    written = cells.cat.remove_unused_categories().cat
    found, codes = list(map(as_name, written.categories)), written.codes.to_numpy()
    if given is None:
        names = likely_arms(found, np.bincount(codes), of_choices)
        remedy = "Correct it, leave it empty, or list all the arms with arms="
    else:
        names = arm_names(given)
        remedy = "Correct it, or add it to arms="
    places = {fold(str(name)): place for place, name in enumerate(names)}
    arms = np.array([places.get(fold(str(name)), -1) for name in found])[codes]
    listed = abridged(list(map(str, names)), 12)
    table.refuse(pd.DataFrame({cells.name: arms < 0}, cells.index), f"which is none of the arms {listed}. {remedy}")
    if len(names) == 1:
        raise InputError(f"column {cells.name!r} holds only the arm {names[0]!r}. List all the arms with arms=.")
    return names, arms


def likely_arms(found: list[Any], counts: np.ndarray, of_choices: bool) -> list[Any]:
    """All that were found, but for a few rows' worth that stand out: a 'timeout' or a 99 among numbers, or a slip."""
    if of_choices and len(found) > 2 and counts.min() == 1 and np.sort(counts)[1] >= PLENTY:
        return likely_arms([name for name, n in zip(found, counts, strict=True) if n > 1], counts[counts > 1], True)
    numbers = sorted({name for name in found if isinstance(name, int)})
    start = 0 if 0 in numbers else 1
    in_a_row = [name for place, name in enumerate((n for n in numbers if n >= 0), start) if name == place]
    for names in ([in_a_row] if of_choices and len(in_a_row) > 1 else []) + [numbers]:
        usual = set(names)
        strays = counts[[name not in usual for name in found]] / counts.sum()
        if strays.sum() <= MOST_STRAYS and (strays * len(names) <= 0.5).all():  # each has under half an arm's share
            return names
    return list(dict.fromkeys(found))
