"""The `math` module for users' code. Where Python would raise, numba's own gives infinity or NaN."""

import math
from types import ModuleType
from typing import Any

import numba


def checked(function: Any) -> Any:
    def call(x: float) -> float:
        y = function(x)
        if math.isfinite(x) and not math.isfinite(y):
            raise ValueError("a function of math was given a number outside its range")
        return y

    return numba.njit(call)


checked_math = ModuleType("math")
vars(checked_math).update(vars(math))
STAND_INS: dict[int, Any] = {id(math): checked_math}
for name in ("exp", "expm1", "log", "log1p", "log2", "log10", "sqrt"):
    STAND_INS[id(getattr(math, name))] = vars(checked_math)[name] = checked(getattr(math, name))
