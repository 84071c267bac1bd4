"""Eight floats at a time. LLVM does not vectorise a maximum or a sum in NumPy's order by itself."""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from bandit_abm.engine.compiled.scratch import WIDTH
from bandit_abm.engine.compiler.codegen import emit
from bandit_abm.engine.compiler.codegen.emit import BIT, DOUBLE, WORD, of_values

VECTOR = ir.VectorType(DOUBLE, WIDTH)


class Vector(types.Type):
    pass


vector = Vector("Vector")
register_model(Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, VECTOR))


def define(python: Any, instruction: str) -> None:
    """Let an operator work on two vectors, item by item."""
    type_callable(python)(lambda context: lambda a, b: vector if a == b == vector else None)
    lower_builtin(python, Vector, Vector)(lambda context, builder, _, values: getattr(builder, instruction)(*values))


define(operator.add, "fadd")
define(operator.sub, "fsub")
define(operator.mul, "fmul")
define(operator.truediv, "fdiv")


def vectors_in(row: Any) -> int:
    return (len(row) + WIDTH - 1) >> 3


def place(context: Any, builder: Any, kind: Any, array: Any, start: Any) -> Any:
    return emit.vector_place(builder, context.make_array(kind)(context, builder, array).data, start)


@intrinsic
def load(typing: Any, array: Any, start: Any) -> Any:
    """Items past the array's end are whatever lies there."""

    def work(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit.read(builder, place(context, builder, array, *values), "items", 8)

    return vector(array, types.int64), work


@intrinsic
def store(typing: Any, array: Any, start: Any, items: Any) -> Any:
    def work(context: Any, builder: Any, signature: Any, values: Any) -> None:
        emit.write(builder, values[2], place(context, builder, array, *values[:2]), "items", 8)

    return types.none(array, types.int64, items), work


@intrinsic
def truths(typing: Any, array: Any, start: Any) -> Any:
    """A bit for each true item of the array, from `start` on."""

    def work(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        items = builder.load(place(context, builder, array, *values), align=1)
        length = context.make_array(array)(context, builder, values[0]).nitems
        is_true = builder.trunc(items, emit.like(items, BIT))
        return as_bits(builder, builder.and_(is_true, emit.inside(builder, values[1], length)))

    return types.int64(array, types.int64), work


@intrinsic
def cut(typing: Any, items: Any, count: Any, other: Any) -> Any:
    """The first `count` items, and then `other`."""

    def work(builder: Any, x: Any, n: Any, y: Any) -> Any:
        return builder.select(emit.inside(builder, WORD(0), n), x, emit.splat(builder, y))

    return of_values(vector, items, types.int64, types.float64, work=work)


@intrinsic
def filled(typing: Any, value: Any) -> Any:
    return of_values(vector, types.float64, work=emit.splat)


@intrinsic
def unless_nan(typing: Any, test: Any, a: Any, b: Any) -> Any:
    """The items of `a`, but those of `b` where `test` has a NaN."""
    return of_values(vector, test, a, b, work=lambda b, t, x, y: b.select(b.fcmp_ordered("ord", t, t), x, y))


@intrinsic
def with_item(typing: Any, items: Any, index: Any, value: Any) -> Any:
    return of_values(vector, items, types.int64, types.float64, work=lambda b, x, i, y: b.insert_element(x, y, i))


@intrinsic
def larger(typing: Any, a: Any, b: Any) -> Any:
    """It may drop a NaN."""
    return of_values(vector, a, b, work=maximum)


@intrinsic
def largest(typing: Any, items: Any) -> Any:
    """The largest of the items, in every place."""
    return of_values(vector, items, work=lambda builder, x: across(builder, x, maximum))


@intrinsic
def first_of(typing: Any, items: Any) -> Any:
    return of_values(types.float64, items, work=lambda builder, x: builder.extract_element(x, WORD(0)))


@intrinsic
def total(typing: Any, items: Any) -> Any:
    return of_values(vector, items, work=lambda builder, x: across(builder, x, lambda b, y, z: b.fadd(y, z)))


@intrinsic
def not_below(typing: Any, items: Any, top: Any, count: Any) -> Any:
    """A bit for each of the first `count` items that is at least `top`, or is NaN."""

    def work(builder: Any, x: Any, y: Any, n: Any) -> Any:
        return as_bits(builder, builder.and_(builder.fcmp_unordered(">=", x, y), emit.inside(builder, WORD(0), n)))

    return of_values(types.int64, items, top, types.int64, work=work)


@intrinsic
def nans(typing: Any, items: Any) -> Any:
    return of_values(types.int64, items, work=lambda builder, x: as_bits(builder, builder.fcmp_unordered("!=", x, x)))


@intrinsic
def count_bits(typing: Any, bits: Any) -> Any:
    return of_values(types.int64, types.int64, work=lambda builder, x: builder.ctpop(x))


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    """There must be one."""
    return of_values(types.int64, types.int64, work=lambda builder, x: builder.cttz(x, cgutils.true_bit))


def as_bits(builder: Any, truths: Any) -> Any:
    return builder.zext(builder.bitcast(truths, ir.IntType(WIDTH)), WORD)


def maximum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def across(builder: Any, items: Any, combine: Any) -> Any:
    """Neighbours first, then pairs, then fours: the order of NumPy's sum."""
    for distance in (1, 2, 4):
        items = combine(builder, items, emit.shuffled(builder, items, [i ^ distance for i in range(WIDTH)]))
    return items
