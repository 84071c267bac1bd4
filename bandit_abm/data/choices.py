"""An experiment's record: what each subject was offered, saw, chose and earned, trial by trial."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from bandit_abm.data.cells import Data
from bandit_abm.data.log import (
    Columns,
    Log,
    arm_names,
    as_name,
    key_of,
    likely_arms,
    name_roles,
    number_arms,
    spelt_roles,
)
from bandit_abm.data.numbers import BLANKS, FALSE, TRUE, is_figure
from bandit_abm.data.reader import Table, abridged, open_table
from bandit_abm.data.rewards import without_summaries
from bandit_abm.errors import InputError, counted
from bandit_abm.spec import limits

NOTHING = ("nan", "none")  # as MATLAB and PsychoPy write a missed trial
TRUTHS = dict.fromkeys((*TRUE, "1"), 1.0) | dict.fromkeys((*FALSE, "0"), 0.0)
SEVERAL = 5  # an arm with fewer rows may well have gone unrewarded by chance
PLENTY = 30  # where every other arm has so many rows, a name in a single one is a slip


@dataclass
class Choices(Log):
    """Its `arms` are -1 where there was no choice."""

    scored: Any = None  # whether each row counts in the likelihood
    offered: np.ndarray | None = None  # by row and arm
    others: np.ndarray | None = None  # the same
    groups: dict[str, pd.DataFrame] = field(default_factory=dict)  # the columns of 'subject' and of 'block'


def read_choices(data: Data, sheet: str | None, arms: Any, missing: Any, **given: Columns) -> Choices:
    """`given` names the columns of arm, reward, subject, block, offered, forced, others and context."""
    listed, codes = [] if arms is None else arm_names(arms), codes_of(missing)
    for name in [name for name in listed if key_of(name) in codes]:
        raise InputError(f"{name!r} is given both as an arm and as missing. Keep one.")
    gaps = {*BLANKS, *NOTHING, *codes} - set(map(key_of, listed))
    roles = name_roles(given, several=("reward", "subject", "block", "offered", "others", "context"))
    with open_table(data, sheet, [name for names in roles.values() for name in names]) as table:
        roles = spelt_roles(table, roles)
        table.missing = [*NOTHING, *(code for code in codes if not is_figure(code))]
        frame, rewards = read_trials(table, roles, gaps, codes)
        cells = frame[roles["arm"][0]]
        if "offered" in roles:
            names, chosen = arms_on_offer(table, frame, roles, listed)
        else:
            names = listed or chosen_arms(cells, rewards)
            names, chosen = number_arms(table, cells, names, bool(listed), "give it as missing=")
            table.notes.append("Every arm was taken to be on offer in every row. If not, name the offered columns.")
        log = Choices(names, chosen, rewards, rows=frame.index, roles=roles, scored=chosen >= 0)
        log.groups = {role: frame[roles[role]] for role in ("subject", "block") if role in roles}
        if "forced" in roles:
            log.scored &= ~read_forced(table, frame[roles["forced"]], chosen >= 0)
        if "offered" in roles:
            log.offered = read_offers(table, frame, log)
        if "others" in roles:
            log.others = read_others(table, log, is_ordered=bool(listed))
        if "context" in roles:
            log.contexts, log.features = read_contexts(table, log), tuple(roles["context"])
        log.notes = [log.source(table), *dict.fromkeys(table.notes)]
        return log


def codes_of(missing: Any) -> dict[str, Any]:
    """What `missing=` lists, each under the spelling by which it is looked up."""
    codes = [] if missing is None else list(missing) if pd.api.types.is_list_like(missing) else [missing]
    return {key_of(code): code for code in codes}


def read_trials(
    table: Table, roles: dict[str, list[str]], gaps: set[str], codes: dict[str, Any]
) -> tuple[pd.DataFrame, np.ndarray]:
    """The rows that are trials, with NaN for a gap among the arms, and each one's reward."""
    (arm,), paid, groups = roles["arm"], roles["reward"], [*roles.get("subject", []), *roles.get("block", [])]
    of_arms = [arm, *roles.get("offered", [])]
    # A condition may tell subjects or blocks apart, and also say what was on offer or forced.
    task = [name for name in [*of_arms[1:], *roles.get("forced", [])] if name not in groups]
    frame, found = table.read([arm, *groups, *task], paid), set[str]()
    for name in of_arms:
        limits.at_most(f"the number of arms in column {name!r}", len(frame[name].cat.categories), limits.ARMS)
        words = [word for word in frame[name].cat.categories if key_of(word) in gaps]
        frame[name] = frame[name].cat.set_categories(frame[name].cat.categories.drop(words))
        found.update(map(key_of, words))
        if words and name == arm:
            table.notes.append(f"Took {abridged(list(map(repr, words)), 5)} in {arm!r} for no choice.")
    table.notes += [
        f"{code!r} was given as missing, and never occurs." for key, code in codes.items() if key not in found
    ]
    frame[paid[0]] = frame[paid].sum(axis=1, min_count=1)
    frame = without_summaries(table, frame, paid[:1], frame[arm])
    if (stray := frame[arm].isna() & frame[groups].isna().any(axis=1)).any():
        table.notes.append(f"Skipped {counted(int(stray.sum()), 'row')} with no choice, and no subject or block.")
        frame = frame[~stray]
    table.refuse(frame[groups].isna(), "but every choice needs one")
    has_choice = frame[arm].notna()
    rewards = frame[paid[0]].where(has_choice)
    if rewards.isna().all():
        raise InputError(f"no row has both an arm in {arm!r} and a reward in {paid[0]!r}.")
    if missed := int((~has_choice).sum()):
        table.notes.append(f"In {counted(missed, 'row')} with no choice, time passes and nothing is scored or learnt.")
    if unpaid := int((has_choice & rewards.isna()).sum()):
        table.notes.append(f"Nothing is learnt from {counted(unpaid, 'choice')} with no {paid[0]!r}.")
    if len(paid) > 1:
        table.notes.append(f"The reward is {' + '.join(map(repr, paid))}. A loss must be negative, and a blank is 0.")
    return frame, rewards.to_numpy()


def chosen_arms(cells: pd.Series, rewards: np.ndarray) -> list[Any]:
    """All that were chosen, but for a few rows' worth that stand out: a 99 among 1 and 2, or a slip of the pen."""
    check_paid(cells, rewards)
    counts = cells.value_counts(sort=False).loc[lambda each: each > 0].rename(as_name)
    if len(counts) > 2 and counts.min() == 1 and np.sort(counts)[1] >= PLENTY:
        counts = counts[counts > 1]
    numbers = sorted({name for name in counts.index if isinstance(name, int)})
    in_a_row = [n for place, n in enumerate((n for n in numbers if n >= 0), int(0 not in numbers)) if n == place]
    return likely_arms(counts, *[in_a_row] * (len(in_a_row) > 1))


def check_paid(cells: pd.Series, rewards: np.ndarray) -> None:
    """A code for a missed trial has no rewards, or else it alone earns nothing, and is no arm's number from 1 up."""
    sizes = pd.Series(abs(rewards), cells.index).groupby(cells, observed=True).agg(["max", "size"]).rename(as_name)
    unpaid = sizes[~(sizes["max"] > 0)]
    for name, (most, rows) in unpaid.iterrows() if len(sizes) > 2 else ():
        if rows >= SEVERAL and (np.isnan(most) or (len(unpaid) == 1 and name not in range(1, len(sizes) + 1))):
            raise InputError(
                f"{name!r} in {cells.name!r} is never rewarded, in {counted(int(rows), 'row')}. If it stands for no"
                " choice, give it as missing=. If it is an arm, list all the arms with arms=."
            )


def arms_on_offer(
    table: Table, frame: pd.DataFrame, roles: dict[str, list[str]], listed: list[Any]
) -> tuple[list[Any], np.ndarray]:
    """The arms' names, and each row's choice. An arm that was offered counts, even if nobody chose it."""
    if len(roles["offered"]) < 2:
        raise InputError("offered needs two or more columns, each of which names one of the arms on offer.")
    cells = frame[roles["arm"][0]]
    written = pd.Series(frame[roles["offered"]].to_numpy(object).ravel()).dropna().unique()
    names = listed or list({key_of(name): as_name(name) for name in written}.values())
    if not listed and all(isinstance(name, int) for name in names):
        names.sort()
    if not names:
        raise InputError(f"no arm is on offer in any row of {roles['offered']}.")
    return number_arms(table, cells, names, bool(listed), "give it as missing=")


def read_offers(table: Table, frame: pd.DataFrame, log: Choices) -> np.ndarray:
    limits.at_most("the number of rows times arms", len(frame) * len(log.names), limits.RUN_BYTES)
    rows, offered = np.arange(len(frame)), np.zeros((len(frame), len(log.names) + 1), bool)  # a gap's -1 is the last
    for column in log.roles["offered"]:
        offered[rows, number_arms(table, frame[column], log.names, True)[1]] = True
    offered[:, -1] = False
    offered[~log.scored & ~offered.any(axis=1)] = True  # a forced row need not say
    is_wrong = (log.arms >= 0) & ~offered[rows, log.arms]
    columns = " or ".join(map(repr, log.roles["offered"]))
    table.refuse(pd.DataFrame({log.roles["arm"][0]: is_wrong}, frame.index), f"which was not on offer in {columns}")
    if unchosen := [repr(log.names[arm]) for arm in np.setdiff1d(offered[log.scored].nonzero()[1], log.arms)]:
        table.notes.append(
            f"On offer, and never chosen: {abridged(unchosen, 5)}. If that means no arm, give it as missing=."
        )
    return offered[:, :-1]


def read_forced(table: Table, column: pd.DataFrame, has_choice: np.ndarray) -> np.ndarray:
    cells = column.iloc[:, 0].cat
    truths = np.array([*(TRUTHS.get(key_of(word), np.nan) for word in cells.categories), np.nan])[cells.codes]
    is_wrong = pd.DataFrame(np.isnan(truths) & has_choice, column.index, column.columns)
    table.refuse(is_wrong, "but forced must be true or false, or 1 or 0")
    table.notes.append(
        f"Learnt from, but not scored: {counted(int((truths[has_choice] == 1).sum()), 'forced choice')}."
    )
    return truths == 1


def read_others(table: Table, log: Choices, is_ordered: bool) -> np.ndarray:
    """A column for each arm: by their names if those tell, and otherwise in the order of the arms."""
    columns, arms = log.roles["others"], abridged(list(map(str, log.names)), 12)
    check_unused("others", log)
    if len(columns) != len(log.names):
        raise InputError(f"others needs a column for each of the arms {arms}, and has {len(columns)}.")
    if any(isinstance(name, str) for name in log.names):
        named = [[column for column in columns if is_named_after(column, name)] for name in log.names]
        by_name = [each[0] for each in named if len(each) == 1]
        if len(set(by_name)) == len(columns) and (not is_ordered or by_name != columns):
            if is_ordered:
                raise InputError(f"others must be in the order of the arms {arms}, and its names suggest {by_name}.")
            columns = by_name
        elif not is_ordered:
            raise InputError(f"say which of {columns} belongs to which arm: list {arms} in that order, with arms=.")
    counts = table.read(counts=columns).loc[log.rows]
    pairs = abridged([f"{column!r} on {name}" for column, name in zip(columns, log.names, strict=True)], 6)
    table.notes.append(f"The others are {pairs}.{' A blank is nobody.' * bool(counts.isna().any(axis=None))}")
    return counts.fillna(0).to_numpy()


def is_named_after(column: str, arm: Any) -> bool:
    return bool(re.search(rf"(?<![^\W_]){re.escape(key_of(arm))}(?![^\W_])", key_of(column)))


def read_contexts(table: Table, log: Choices) -> np.ndarray:
    """A 1, and then the numbers as they stand."""
    check_unused("context", log)
    numbers = table.read(numbers=log.roles["context"]).loc[log.rows]
    table.refuse(numbers[log.arms >= 0].isna(), "but every choice needs its context")
    return np.column_stack([np.ones(len(numbers)), numbers.fillna(0)])


def check_unused(role: str, log: Choices) -> None:
    for name in set(log.roles[role]) & {*log.roles["arm"], *log.roles["reward"]}:
        raise InputError(f"{role} is what was known before the choice, so it cannot be the column {name!r}.")
