"""A payoff matrix as a grid of controls. Its text is the cells' texts in JSON, so that a wrong one is kept too."""

import json
from typing import Any

import numpy as np

from bandit_abm.dashboard.controls import typed
from bandit_abm.errors import InputError


def read(text: str) -> list[list[float]]:
    return [[payoff(cell, r, c) for c, cell in enumerate(row, 1)] for r, row in enumerate(json.loads(text), 1)]


def payoff(cell: str, row: int, column: int) -> float:
    if not (digits := typed.number(cell)):
        raise InputError(f"payoffs needs one number in row {row}, column {column}, and has “{cell:.60}”.")
    return int(digits) if digits.lstrip("-").isdecimal() else float(digits)


def written(payoffs: Any) -> str:
    return json.dumps([list(map(str, row)) for row in np.atleast_2d(np.array(payoffs, object))])
