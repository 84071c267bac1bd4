"""The shapes of a table of rewards, and which columns a call of `table` means."""

import re
from collections.abc import Sequence
from typing import Any

from bandit_abm.data.numbers import is_figure
from bandit_abm.data.reader import Table, abridged
from bandit_abm.errors import InputError, caused

SHAPES = {
    "a log": {"arm", "reward"},
    "counted outcomes": {"arm", "reward", "count"},
    "totals": {"arm", "successes", "trials"},
    "a column per arm": {"columns"},
}


def shape_of(roles: dict[str, Any]) -> str:
    """The first shape that has all the given roles. `arm` and `reward` may be left to be found."""
    for shape, needed in SHAPES.items():
        if needed - {"arm", "reward"} <= roles.keys() <= needed:
            return shape
    raise caused(
        "columns of no shape",
        f"{' and '.join(f'{role}=' for role in roles)} fit no shape.",
        "Give arm= and reward= for a log, with count= if its rows are counted; both successes= and trials= for totals;"
        " or columns= alone for a column per arm.",
    )


def find_roles(table: Table, given: dict[str, Any]) -> dict[str, str]:
    """The column of each role. One that was not named must be the only text column, or the only numeric one."""
    roles = {role: table.spelt(name) for role, name in given.items()}
    for role in sorted(SHAPES[shape_of(given)] - roles.keys()):
        free = [name for name in table.names if name not in roles.values()]
        fitting = [name for name in free if table.is_numeric(name) == (role == "reward")]
        if len(fitting) > 1:
            fitting = [name for name in fitting if not numbers_rows(table, name)]
        if not given:
            refuse_values_as_header(table, [name for name in free if table.is_numeric(name)])
        if len(fitting) != 1:
            raise with_calls_to_paste("say which columns to read.", table, roles if given else {})
        roles[role] = fitting[0]
    return {role: roles[role] for role in ("arm", "reward", "count", "successes", "trials") if role in roles}


def find_arms(table: Table, columns: str | Sequence[str]) -> list[str]:
    """The columns that are arms. 'all' is all but row numbers."""
    if not isinstance(columns, str):
        return list(map(table.spelt, columns))
    refuse_values_as_header(table, table.names)
    names = [name for name in table.names if len(table.names) < 3 or not numbers_rows(table, name)]
    table.notes += [f"Left out {name!r}, which numbers the rows." for name in sorted({*table.names} - {*names})]
    if words := [name for name in names if not table.is_numeric(name)]:
        raise with_calls_to_paste(f"column {words[0]!r} holds text, so it can't be an arm.", table, {})
    return names


def numbers_rows(table: Table, name: str) -> bool:
    """Whether the column counts up from 0 or 1, above any footer, or is a first one without a name."""
    cells = [re.sub(r"[.,]0+$", "", cell) for cell in table.sample(name) if re.search(r"\d", cell)]
    counting = any(cells == [str(n) for n in range(start, start + len(cells))] for start in (0, 1))
    if table.index(name) > 0:
        return counting and len(cells) > 3
    return (counting and "2" in cells) or not table.header[0]


def refuse_values_as_header(table: Table, names: list[str]) -> None:
    if table.header_row and names and all(is_figure(name) and not re.search("[%$€£]", name) for name in names):
        raise InputError(
            f"row {table.header_row} holds values where the header should be. Add a row of names above it or, "
            "if these are names, give the columns by name."
        )


def with_calls_to_paste(problem: str, table: Table, roles: dict[str, str]) -> InputError:
    """An error that gives the columns, and a call for each shape that they could have. It is the user who chooses."""
    distinct = {name: len(set(table.sample(name))) for name in table.names if name not in roles.values()}
    free = [name for name in distinct if not numbers_rows(table, name)]
    numeric = [name for name in free if table.is_numeric(name)]
    likely = [name for name in free if name not in numeric] or numeric[:-1] or free
    arm = roles.get("arm") or min(likely, key=lambda name: (distinct[name] < 2, distinct[name]), default="...")
    values = [name for name in numeric if name != arm]
    calls: dict[str, dict[str, Any]] = {}
    if roles.keys() - {"arm"} or values:
        reward = min(reversed(values), key=lambda name: distinct[name] != 2, default="...")
        named = {"arm": arm} | ({} if "trials" in roles else {"reward": reward}) | roles
        calls[shape_of(named)] = named
    pair = sorted(values[-2:], key=lambda name: sum(map(len, table.sample(name))))
    if len(pair) == 2 and roles.keys() <= {"arm"} and all("1" <= cell[0] <= "9" for cell in table.sample(pair[1])):
        calls["totals"] = {"arm": arm, "successes": pair[0], "trials": pair[1]}
    if len(numeric) > 1 and not roles and len(free) - len(numeric) < 2:
        calls["a column per arm"] = {"columns": "all" if len(numeric) > 8 and numeric == free else numeric[:40]}
    start = f"table({table.grid.name!r}, " if table.header_row or "." in table.grid.name else "table(frame, "
    start += f"sheet={table.grid.sheet!r}, " if table.grid.other_sheets else ""
    written = [
        f"{start}{', '.join(f'{k}={v!r}' for k, v in call.items())}) for {shape}" for shape, call in calls.items()
    ]
    columns = f"The columns are {abridged(list(map(repr, table.names)), 40)}."
    if not calls:
        return InputError(f"{problem} {columns} None of them holds rewards as numbers.")
    return caused(
        "columns not named", problem, f"{columns} With the names that you mean, write {'; or '.join(written)}."
    )
