"""Four floats at a time. LLVM does not vectorise an argmax by itself, least of all over ten arms."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

WIDTH = 4
VECTOR, WORD = ir.VectorType(ir.DoubleType(), WIDTH), ir.IntType(64)


class Vector(types.Type):
    pass


@register_model(Vector)
class VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(manager, kind, VECTOR)


vector = Vector("Vector")


@intrinsic
def load(typing: Any, base: Any, scale: Any, spread: Any, i: Any) -> Any:
    """`base + scale * spread` for four items from `i`, or `base` alone where `spread` is None."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def items(position: int) -> Any:
            data = context.make_array(signature.args[position])(context, builder, arguments[position]).data
            return builder.load(builder.bitcast(builder.gep(data, [arguments[3]]), VECTOR.as_pointer()), align=8)

        if spread == types.none:
            return items(0)
        scales = shuffled(builder, builder.insert_element(VECTOR(None), arguments[1], WORD(0)), [0] * WIDTH)
        return builder.fadd(items(0), builder.fmul(scales, items(2)))

    return vector(types.float64[::1], types.float64, spread, types.int64), emit


@intrinsic
def larger(typing: Any, a: Any, b: Any) -> Any:
    return vector(a, b), lambda context, builder, signature, arguments: maximum(builder, *arguments)


@intrinsic
def largest(typing: Any, items: Any) -> Any:
    """The largest of the four, in all four places."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        halves = maximum(builder, arguments[0], shuffled(builder, arguments[0], [2, 3, 0, 1]))
        return maximum(builder, halves, shuffled(builder, halves, [1, 0, 3, 2]))

    return vector(items), emit


@intrinsic
def not_below(typing: Any, items: Any, top: Any) -> Any:
    """A bit for each item that is at least `top`, or is NaN."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.zext(builder.bitcast(builder.fcmp_unordered(">=", *arguments), ir.IntType(WIDTH)), WORD)

    return types.int64(items, top), emit


@intrinsic
def has_nan(typing: Any, items: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_unordered("!=", *arguments, *arguments), ir.IntType(WIDTH))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(items), emit


@intrinsic
def count_bits(typing: Any, bits: Any) -> Any:
    return types.int64(bits), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(bits), emit


def maximum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def shuffled(builder: Any, items: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(items, items, ir.Constant(ir.VectorType(ir.IntType(32), WIDTH), order))
