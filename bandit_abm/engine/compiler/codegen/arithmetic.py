"""Operations on single numbers. Wherever Python's own numbers would raise or outgrow 64 bits, these fail."""

import platform
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
from numba.core import cgutils, typing

from bandit_abm.engine.compiled import scratch
from bandit_abm.engine.compiled.layout import Uncompilable
from bandit_abm.engine.compiler.codegen.emit import BIT, DOUBLE, WORD, call_named, fail_if, read, scratch_word, write
from bandit_abm.engine.compiler.codegen.loops import as_data, call_loop
from bandit_abm.engine.compiler.codegen.operations import (
    BOOL,
    FLOAT,
    IN_LINE,
    INT,
    Operation,
    converted,
    plain,
    size_is,
)
from bandit_abm.engine.compiler.functions import Function, Value

OVERFLOWING = {np.add: "sadd", np.subtract: "ssub", np.multiply: "smul"}
TOO_LARGE = "has an integer past 64 bits"
IS_GLIBC = platform.libc_ver()[0] == "glibc"  # whose pow is never out by more than 0.54 of the last place


def of_numbers(context: Any, builder: Any, operation: Operation, operands: Sequence[Value], is_numpys: bool) -> Value:
    """`is_numpys` says that an operand is sure to be one of NumPy's numbers, which give infinity and never raise."""
    *wanted, result = operation.loop_types([each.type for each in operands])
    values = []
    for each, kind in zip(operands, wanted, strict=True):
        given = plain(each.type)
        value = context.cast(builder, each.value, each.type, given)
        values.append(
            converted(builder, value, given, kind) if kind == BOOL else context.cast(builder, value, given, kind)
        )
    ufunc, kind = operation.ufunc, wanted[-1]
    if operation.python:
        if ufunc is np.power and is_numpys and kind == FLOAT and {plain(each.type) for each in operands} == {INT}:
            raise Uncompilable("raises one of NumPy's integers to a negative power")
        if (value := as_python(context, builder, operation, kind, values, is_numpys)) is not None:
            return Value(result, value)
    if ufunc in IN_LINE[kind]:
        return Value(result, IN_LINE[kind][ufunc](builder, *values))

    def by_numpy() -> Any:
        places = [cgutils.alloca_once_value(builder, as_data(builder, value)) for value in values]
        places.append(cgutils.alloca_once(builder, context.get_data_type(result)))
        call_loop(context, builder, ufunc, wanted, places, [WORD(1)], [WORD(0)] * len(places))
        return context.unpack_value(builder, result, places[-1])

    return Value(result, remembered(builder, 0, values[0], by_numpy) if ufunc is np.log else by_numpy())


def as_python(context: Any, builder: Any, operation: Operation, kind: Any, values: list[Any], is_numpys: bool) -> Any:
    """An operator's result, or None where it is simply the ufunc's."""
    ufunc, is_checked = operation.ufunc, builder.is_checked
    if kind == INT and ufunc in OVERFLOWING and is_checked:
        pair = getattr(builder, f"{OVERFLOWING[ufunc]}_with_overflow")(*values)
        fail_if(context, builder, builder.extract_value(pair, 1), TOO_LARGE)
        return builder.extract_value(pair, 0)
    if kind == INT and ufunc in (np.negative, np.absolute, np.floor_divide) and is_checked:
        fail_if(context, builder, builder.icmp_signed("==", values[0], WORD(-(2**63))), TOO_LARGE)
    if ufunc is np.divide and is_checked and not is_numpys:
        fail_if(context, builder, builder.fcmp_ordered("==", values[1], DOUBLE(0)), "divides by zero")
    if ufunc is np.invert and kind == BOOL and not is_numpys:
        raise Uncompilable("uses ~ on a truth value, which Python and NumPy do differently: write not")
    if ufunc is np.power and kind == FLOAT:
        return float_power(context, builder, values, is_checked and not is_numpys)
    if kind == INT and ufunc in CHECKED and (is_checked or ufunc is np.power):
        return Function(CHECKED[ufunc]).call(context, builder, *(Value(INT, value) for value in values)).value
    if ufunc in (np.floor_divide, np.remainder, np.left_shift, np.right_shift):
        return context.get_function(operation.python, typing.signature(kind, kind, kind))(builder, values)
    return None


def float_power(context: Any, builder: Any, values: list[Any], may_raise: bool) -> Any:
    square, is_answer = as_square(builder, *values)
    result = cgutils.alloca_once_value(builder, square)
    with builder.if_then(builder.not_(is_answer)):
        builder.store(power := call_named(builder, "c.pow", DOUBLE, *values), result)
        if may_raise:
            a, b, c = (size_is("<")(builder, value) for value in (*values, power))
            is_lost = builder.and_(builder.and_(a, b), builder.not_(c))
            fail_if(context, builder, is_lost, "has a power that is no finite float")
    return builder.load(result)


def as_square(builder: Any, x: Any, exponent: Any) -> tuple[Any, Any]:
    """x * x, and whether C's `pow` is sure to give the same. It may not, where the exact square is near a tie."""
    square = builder.fmul(x, x)
    error = call_named(builder, "llvm.fma.f64", DOUBLE, x, x, builder.fneg(square))
    conditions = (
        builder.fcmp_ordered("==", exponent, DOUBLE(2)),
        builder.fcmp_ordered("==", builder.fadd(square, builder.fmul(error, DOUBLE(1.1))), square),
        builder.fcmp_ordered(">", square, DOUBLE(1e-280)),  # or the error may have underflowed
    )
    return square, reduce(builder.and_, conditions, BIT(IS_GLIBC))


def whole_power(base: int, exponent: int) -> int:
    if exponent < 0:
        raise Uncompilable("raises an integer to a negative power, which gives a float: make the base a float")
    if abs(float(base)) ** float(exponent) > 9.2e18:
        raise Uncompilable(TOO_LARGE)
    result = 1
    while exponent > 0:
        result *= base if exponent & 1 else 1
        base, exponent = base * base, exponent >> 1
    return result


def shifted_left(number: int, places: int) -> int:
    if not 0 <= places < 63 or (number << places) >> places != number:
        raise Uncompilable(TOO_LARGE)
    return number << places


def shifted_right(number: int, places: int) -> int:
    if places < 0:
        raise ValueError("negative shift count")
    return number >> (places if places < 63 else 63)


CHECKED: dict[Any, Any] = {np.power: whole_power, np.left_shift: shifted_left, np.right_shift: shifted_right}


def remembered(builder: Any, table: int, x: Any, work_out: Any) -> Any:
    """A function of one float, through a table of recent results. Every run takes the logarithm of the same counts."""
    bits, latest = builder.bitcast(x, WORD), scratch_word(builder, scratch.MEMO + table * scratch.MEMO_WORDS)

    def renew(entry: Any, find: Any) -> Any:
        result = builder.bitcast(builder.gep(entry, [WORD(1)]), DOUBLE.as_pointer())
        with builder.if_then(builder.icmp_unsigned("!=", read(builder, entry, "scratch"), bits), likely=False):
            write(builder, find(), result, "scratch")
            write(builder, bits, entry, "scratch")
        return read(builder, result, "scratch")

    def from_table() -> Any:
        row = builder.lshr(builder.mul(bits, WORD(0x61C8864680B583EB)), WORD(64 - scratch.MEMO_BITS))
        return renew(builder.gep(latest, [builder.add(builder.add(row, row), WORD(2))]), work_out)

    # The processor guesses that the latest result serves, and goes on before it knows x.
    return renew(latest, from_table)
