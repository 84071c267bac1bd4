"""Decides which columns hold the arms and their results."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from bandit_abm.data.header import Header, fold
from bandit_abm.data.numbers import FALSE, TRUE, has_digits_only, is_number
from bandit_abm.errors import InputError

Kind = Literal["text", "number", "index", "unclear"]

_ID = re.compile(r"(.*[\W_]|user|visitor|customer|session|player|row|uu|gu)?id|unnamed: \d+|row ?names?")
_TIME = re.compile(r"(.*[\W_])?(date|datum|datetime|timestamp)")
# These often number the rows, but an arm may be called Day too.
_COUNTER = re.compile(
    r"(#|n|no|nr|index|row|obs|user|visitor|customer|subject|participant|round|step|trial|run|t|time|hour"
    r"|day|week|month|year)([\W_]*(no|nr|number))?\.?"
)
# These head the columns of a log or of totals, not a column for an arm.
_ROLE = re.compile(
    r"(arm|variant|variation|group|version|condition|bucket|action|choice|reward|outcome|result|click"
    r"|conversion|impression|view|visit|trial|revenue)s?|clicked|converted|success(es)?|visitors|users"
)
_ZERO_OR_ONE = re.compile(r"[01]([.,]0*)?([eE][-+]?0+)?")
_DATE = re.compile(
    r"\d{1,4}([-/.])\d{1,2}\1\d{2,4}([ T].*)?|\d{1,2}[ -][A-Za-z]{3,9}[ -]\d{2,4}|\d\d?:\d\d.*"
    r"|20\d\d(0[1-9]|1[0-2])[0-3]\d"
)


@dataclass(frozen=True)
class Layout:
    shape: Literal["log", "totals", "columns"]
    arm: int | None  # None where each arm has a column
    values: dict[int, str]  # Index and name of the reward, of successes and trials, or of each arm
    unused: tuple[str, ...] = ()  # Columns that might have been taken for arms


def choose_layout(
    header: Header, arm: str | None, reward: str | None, successes: str | None, trials: str | None
) -> Layout:
    """The named columns, and the others wherever only one choice is possible."""
    named = [header.find(name) for name in (arm, reward, successes, trials) if name]
    if len(set(named)) < len(named):
        raise InputError("one column is named for two roles. Give each its own.")
    if not header.sample:
        raise InputError(f"there are no rows of data below the header in row {header.row}.")
    free = [at for at, name in enumerate(header.names) if at not in named and (name or header.cells(at))]
    kinds = {index: column_kind(header.names[index], header.cells(index)) for index in free}

    def of_kind(*wanted: Kind) -> list[int]:
        return [index for index in free if kinds[index] in wanted]

    if not named and not of_kind("text"):
        return _column_per_arm(header, kinds)
    arms = [header.find(arm)] if arm else of_kind("text")
    if successes and trials:
        values = [header.find(successes), header.find(trials)]
    else:
        values = [header.find(reward)] if reward else of_kind("number", "unclear")
    if len(arms) != 1:
        raise _ambiguous(header, "it is not clear which column names the arms")
    if len(values) != 1 and not trials:
        raise _ambiguous(header, "it is not clear which column holds the rewards")
    if not named and has_digits_only(header.names[values[0]]):
        raise _no_header(header)
    return Layout("totals" if trials else "log", arms[0], {index: header.names[index] for index in values})


def column_kind(name: str, cells: list[str]) -> Kind:
    """What a column holds. An index is an id, a row number or a date; unclear is an index or a result."""
    name = fold(re.sub(r"(?<=[a-z])(?=I[Dd]$)", " ", name))
    if _TIME.fullmatch(name) or 2 * sum(bool(_DATE.fullmatch(cell)) for cell in cells) > len(cells):
        return "index"
    repeats = 2 * len(set(cells)) <= len(cells)
    numeric = 2 * sum(map(has_digits_only, cells)) >= len(cells) or _mostly_true_or_false(cells)
    if _ID.fullmatch(name):
        return "index" if not repeats else "unclear" if numeric else "text"
    if not numeric:
        return "text"
    whole = [int(cell) for cell in cells if re.fullmatch(r"\d{1,30}", cell)]
    if len(whole) < len(cells) - 1 or set(whole) <= {0, 1}:
        return "unclear" if name == "time" else "number"
    steps = {after - before for before, after in pairwise(whole)}
    rising = len(whole) > 1 and min(steps) > 0
    if not name or _COUNTER.fullmatch(name):
        return "index" if rising else "unclear"
    counts_up = steps == {1} and len(whole) >= (3 if whole[0] <= 1 else 4)
    return "unclear" if counts_up or (rising and len(whole) >= 8) else "number"


def _mostly_true_or_false(cells: list[str]) -> bool:
    words = [cell.lower() for cell in cells]
    return set(words) <= {*TRUE, *FALSE} or 2 * sum(map(is_number, cells)) > len(cells)


def _column_per_arm(header: Header, kinds: dict[int, Kind]) -> Layout:
    if all(map(is_number, filter(None, header.names))):
        raise _no_header(header)
    values = {index: header.names[index] for index, kind in kinds.items() if kind != "index"}
    if len(values) < 2:
        raise _ambiguous(header, "there is no column of arms' names, nor a column for each of several arms")
    for index, name in values.items():
        if not name:
            raise InputError(f"column {index + 1} has values but no name in row {header.row}. Give it one.")
        header.find(name)  # Refuses two columns of one name.
        if _ROLE.fullmatch(fold(name)):
            raise _ambiguous(header, f"column {name!r} does not look like an arm")
        if kinds[index] == "unclear" or _stands_out(header, index, list(values)):
            raise _ambiguous(
                header, f"column {name!r} may be an id or a row number, or hold arms' numbers, rather than rewards"
            )
    unused = tuple(header.names[index] or f"column {index + 1}" for index in kinds if index not in values)
    return Layout("columns", None, values, unused)


def _stands_out(header: Header, index: int, columns: list[int]) -> bool:
    """Whether the column alone is unlike the others, as ids are, or the numbered arms of a log."""

    def like_ids(cells: list[str]) -> bool:
        return len(set(cells)) == len(cells) >= 3 and all(re.fullmatch(r"\d{6,}", cell) for cell in cells)

    def like_clicks(cells: list[str]) -> bool:
        return len(cells) >= 8 and all(_ZERO_OR_ONE.fullmatch(cell) or cell.lower() in TRUE + FALSE for cell in cells)

    own = header.cells(index)
    others = (header.cells(other) for other in columns if other != index)
    if like_ids(own):
        return not any(map(like_ids, others))
    codes = len(set(own)) > 1 and all(re.fullmatch(r"\d\d?", cell) for cell in own)
    mostly_larger = 3 * sum(has_digits_only(cell) and not _ZERO_OR_ONE.fullmatch(cell) for cell in own) > len(own)
    return all(
        (mostly_larger and like_clicks(cells)) or (codes and len(set(cells)) > 3 * len(set(own))) for cells in others
    )


def _no_header(header: Header) -> InputError:
    return InputError(
        f"row {header.row} holds values where the header should be. Add a row of names that are not numbers."
    )


def _ambiguous(header: Header, cause: str) -> InputError:
    names = [repr(name) for name in header.names if name]
    return InputError(
        f"{cause}. For a log, name arm= and reward=. For totals, name arm=, successes= and trials=. "
        "For a column per arm, remove or rename the other columns. "
        f"The columns are {', '.join(names[:40])}{', ...' if len(names) > 40 else ''}."
    )
