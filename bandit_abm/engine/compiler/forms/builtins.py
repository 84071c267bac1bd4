"""Python's own functions, and its `math`. They raise wherever Python would."""

import math
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from bandit_abm.engine.compiled.layout import Uncompilable
from bandit_abm.engine.compiler.codegen.arithmetic import remembered
from bandit_abm.engine.compiler.codegen.emit import DOUBLE, WORD, call_named, of_values
from bandit_abm.engine.compiler.codegen.operations import FLOAT, INT, NUMBERS, dimensions, plain
from bandit_abm.engine.compiler.forms.backward import backward
from bandit_abm.engine.compiler.forms.indexing import stable_order
from bandit_abm.engine.compiler.functions import by_types

IN_C = "exp expm1 log1p log2 log10 sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh erf erfc cbrt exp2"


@intrinsic
def toward_zero(typing: Any, x: Any) -> Any:
    return of_values(INT, FLOAT, work=lambda builder, x: builder.fptosi(x, WORD))


@by_types
def int_(x: Any) -> Any:
    def of_float(x: float) -> int:
        if not abs(x) < 9.2e18:
            raise Uncompilable("makes an integer of a number that is huge, or is not finite")
        return toward_zero(x)

    return None if plain(x) not in NUMBERS else of_float if x == FLOAT else lambda x: x + 0


@by_types
def float_(x: Any) -> Any:
    if isinstance(x, types.StringLiteral):
        number = float(x.literal_value)
        return lambda x: number
    return (lambda x: x * 1.0) if plain(x) in NUMBERS else None


def int64(x: Any) -> int:
    return int(x)


def float64(x: Any) -> float:
    return float(x)


for each, item in ((int_, INT), (int64, INT), (float_, FLOAT), (float64, FLOAT)):
    vars(each)["item"] = item  # for use as a dtype


@by_types
def is_integer(value: Any) -> Any:
    answer = plain(value) == INT
    return lambda value: answer


@by_types
def round_(number: Any) -> Any:
    return (lambda number: int(np.rint(number))) if number == FLOAT else lambda number: int(number)


def require_set(is_set: bool) -> None:
    if not is_set:
        raise UnboundLocalError("a variable is read before it is set")


@by_types
def listed(items: Any) -> Any:
    if isinstance(items, types.Tuple):
        return lambda items: np.array(items)
    if isinstance(items, types.Array | types.List | types.UniTuple):
        return lambda items: items
    return lambda items: list(items)


def extreme(beats: Any) -> tuple[Any, Any]:
    """`max` or `min`, and the same with a key. The first wins a tie, and a comparison with NaN."""

    def position(items: Any) -> int:
        if len(items) == 0:
            raise ValueError("there are no items")
        top = 0
        for i in range(1, len(items)):
            top = i if beats(items[i], items[top]) else top
        return top

    def of_items(first: Any, second: Any, third: Any, fourth: Any) -> Any:
        items = listed(first)
        return items[position(items)]

    @by_types
    def form(first: Any, second: Any = None, third: Any = None, fourth: Any = None) -> Any:
        if third != types.none:
            return lambda first, second, third, fourth: form(form(first, second), third, fourth)
        if second != types.none:
            return lambda first, second, third, fourth: second if beats(second, first) else first
        return of_items

    return form, position


(max_, position_of_max), (min_, position_of_min) = extreme(lambda a, b: a > b), extreme(lambda a, b: a < b)


def sorted_(items: Any, reverse: bool = False) -> Any:
    values = [item for item in items]  # noqa: C416
    return in_order_of(values, values, reverse)


def in_order_of(values: Any, keys: Any, reverse: bool) -> Any:
    if len(values) == 0:
        return [value for value in values]  # noqa: C416
    numbers = np.asarray(keys)
    if np.isnan(numbers * 1.0).any():
        raise Uncompilable("sorts a NaN, whose place Python leaves open")
    return [values[i] for i in stable_order(-numbers if reverse else numbers)]


def max_by(items: Any, key: Any) -> Any:
    values = listed(items)
    return values[position_of_max([key(value) for value in values])]


def min_by(items: Any, key: Any) -> Any:
    values = listed(items)
    return values[position_of_min([key(value) for value in values])]


def sorted_by(items: Any, key: Any, reverse: bool = False) -> Any:
    values = listed(items)
    return in_order_of(values, [key(value) for value in values], reverse)


KEYED = {max_: max_by, min_: min_by, sorted_: sorted_by}


def reversed_(items: Any) -> Any:
    return backward(listed(items))


def sum_of_numpys(items: Any) -> Any:
    total = 0
    for item in listed(items):
        total += item
    return total


def sum_of_pythons(items: Any) -> float:
    """Python makes up for the rounding of its own floats, by Neumaier's method, and not for that of NumPy's."""
    total = lost = 0.0
    for item in listed(items):
        rounded = total + item
        lost += (total - rounded) + item if abs(total) >= abs(item) else (item - rounded) + total
        total = rounded
    return total + lost if np.isfinite(lost) else total


@by_types
def sum_(items: Any) -> Any:
    def of_either(items: Any) -> float:
        numbers = listed(items)  # an iterator can be read only once
        total = sum_of_numpys(numbers)
        if total != sum_of_pythons(numbers):
            raise Uncompilable(
                "uses sum on floats that may be Python's or NumPy's, which it rounds differently: write np.sum"
            )
        return total

    return of_either if getattr(items, "dtype", None) == FLOAT else sum_of_numpys


def any_(items: Any) -> bool:
    for item in items:  # noqa: SIM110
        if item:
            return True
    return False


def all_(items: Any) -> bool:
    for item in items:  # noqa: SIM110
        if not item:
            return False
    return True


@by_types
def contains(items: Any, wanted: Any) -> Any:
    def form(items: Any, wanted: Any) -> bool:
        for item in items:  # noqa: SIM110
            if item == wanted:
                return True
        return False

    return form if plain(wanted) in NUMBERS and dimensions(items) <= 1 else None


def same_length(first: Any, other: Any, strict: bool) -> None:
    if strict and len(first) != len(other):
        raise ValueError("zip was given different lengths")


def within_range(function: Any) -> Any:
    def form(x: float) -> float:
        y = function(x * 1.0)
        if not np.isfinite(y) and (np.isfinite(x * 1.0) or (y != y and x == x)):
            raise ValueError("a function of math was given a number outside its range")
        return y

    return form


def of_c(name: str, is_checked: bool = True) -> Any:
    @intrinsic
    def call(typing: Any, x: Any) -> Any:
        def work(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            def by_c() -> Any:
                return call_named(builder, f"c.{name}", DOUBLE, *values)

            return remembered(builder, 1, values[0], by_c) if name == "log" and is_checked else by_c()

        return FLOAT(FLOAT), work

    return within_range(call) if is_checked else call


natural_log = of_c("log")


@by_types
def log(x: Any, base: Any = None) -> Any:
    def to_base(x: float, base: float) -> float:
        if base == 1:
            raise ZeroDivisionError("there is no logarithm to the base 1")
        return natural_log(x) / natural_log(base)

    return (lambda x, base: natural_log(x)) if base == types.none else to_base


def pow_(x: float, y: float) -> float:
    result = float(x) ** float(y)
    if not np.isfinite(result):
        raise ValueError("a power is not finite")
    return result


def isclose(a: float, b: float, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    return a == b or (np.isfinite(a - b * 1.0) and abs(a - b) <= max(rel_tol * max(abs(a), abs(b)), abs_tol))


MATH = {getattr(math, name): of_c(name) for name in IN_C.split()} | {
    math.log: log,
    math.pow: pow_,
    math.sqrt: within_range(np.sqrt),
    math.fabs: lambda x: abs(x * 1.0),
    math.floor: lambda x: int(x) - (int(x) > x),
    math.ceil: lambda x: int(x) + (int(x) < x),
    math.trunc: lambda x: int(x),
    math.isnan: lambda x: x != x,
    math.isinf: lambda x: np.isinf(x * 1.0),
    math.isfinite: lambda x: np.isfinite(x * 1.0),
    math.isclose: isclose,
}
