"""Operators and ufuncs: the types that they give, which NumPy itself decides, and what they do to each item."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import from_dtype, types
from numba.core import typing
from numba.np.numpy_support import as_dtype

from bandit_abm.engine.compiler.codegen.emit import BIT, DOUBLE, WORD, filled, like, llvm_math
from bandit_abm.engine.compiler.functions import Callee, refusal

# Before 2.3, `**` has shortcuts that `np.power` lacks, and a long sum is taken a buffer at a time.
IS_OLD_NUMPY = np.lib.NumpyVersion(np.__version__) < "2.3.0"
BOOL, INT, FLOAT = NUMBERS = (types.boolean, types.int64, types.float64)
COMPARISONS = {
    np.less: "<",
    np.less_equal: "<=",
    np.equal: "==",
    np.not_equal: "!=",
    np.greater_equal: ">=",
    np.greater: ">",
}
OPERATORS: dict[Any, Any] = {
    operator.add: np.add, operator.sub: np.subtract, operator.mul: np.multiply, operator.truediv: np.divide,
    operator.floordiv: np.floor_divide, operator.mod: np.remainder, operator.pow: np.power, pow: np.power,
    operator.neg: np.negative, operator.pos: np.positive, abs: np.absolute, operator.invert: np.invert,
    operator.and_: np.bitwise_and, operator.or_: np.bitwise_or, operator.xor: np.bitwise_xor,
    operator.lshift: np.left_shift, operator.rshift: np.right_shift,
    operator.lt: np.less, operator.le: np.less_equal, operator.eq: np.equal, operator.ne: np.not_equal,
    operator.ge: np.greater_equal, operator.gt: np.greater,
}  # fmt: skip
OF_TRUTHS = (np.bitwise_and, np.bitwise_or, np.bitwise_xor, np.multiply, np.invert, *COMPARISONS)


def plain(kind: Any) -> Any:
    return types.unliteral(kind.type if isinstance(kind, types.Optional) else kind)


def item_of(kind: Any) -> Any:
    """The type of the numbers that an array, list or tuple holds."""
    kind = plain(kind)
    return item_of(kind.dtype) if isinstance(kind, types.Array | types.List | types.UniTuple) else kind


def dimensions(kind: Any) -> int:
    kind = plain(kind)
    return 1 + dimensions(kind.dtype) if isinstance(kind, types.List | types.UniTuple) else getattr(kind, "ndim", 0)


def check_writable(kind: Any) -> None:
    if isinstance(kind := plain(kind), types.Array) and not kind.mutable:
        raise refusal("writes to an array that is read-only, or shared with others: write to a .copy() of it")


class Operation(Callee):
    """A ufunc, or `np.where`, or `np.copy`. Where it was written as an operator, that is `python`."""

    def __init__(self, ufunc: Any, python: Any = None, in_place: Any = None) -> None:
        self.ufunc, self.python, self.in_place = ufunc, python, in_place
        super().__init__(f"{ufunc.__name__}@{id(ufunc)}, {python}, {in_place}")

    def is_ours(self, kinds: Any) -> bool:
        """False for `+` of two lists and the like, which numba does."""
        kinds = list(map(plain, kinds))
        if self.python and not any(isinstance(kind, types.Array) for kind in kinds):
            return all(kind in NUMBERS for kind in kinds)
        return True

    def get_call_type(self, context: Any, kinds: Any, named: dict[str, Any]) -> Any:
        if not self.is_ours(kinds):
            return context.resolve_function_type(context.resolve_value_type(self.numbas(kinds)), kinds, {})
        if named or len(kinds) != getattr(self.ufunc, "nin", len(kinds)):
            raise refusal(f"gives {self.ufunc.__name__} arguments other than its operands, out= and where=")
        *_, result = self.loop_types(kinds)
        first = plain(kinds[0])
        if self.in_place and isinstance(first, types.Array):
            check_writable(first)
            if result != first.dtype:
                raise refusal("changes an array in place that is of another type")
            return typing.signature(first, *kinds)
        ndim = max(map(dimensions, kinds))
        layouts = {getattr(plain(kind), "layout", "C") for kind in kinds if dimensions(kind) == ndim}
        if layouts == {"F"} and ndim > 1:
            raise refusal("does arithmetic on a transposed matrix, whose sums NumPy takes in another order")
        return typing.signature(types.Array(result, ndim, "C") if ndim else result, *kinds)

    def numbas(self, kinds: Any) -> Any:
        return self.in_place if self.in_place and kinds[0].mutable else self.python

    def loop_types(self, kinds: Any) -> list[Any]:
        """The type that each operand is converted to, and then that of the result."""
        items, name = list(map(item_of, kinds)), self.ufunc.__name__
        if not all(item in NUMBERS for item in items):
            raise refusal(f"gives {name} something other than floats, integers and truth values")
        if self.python and not any(map(dimensions, kinds)):
            if set(items) == {BOOL} and self.ufunc not in OF_TRUTHS:
                verb = "adds two truth values" if self.ufunc is np.add else "does arithmetic on truth values alone"
                raise refusal(f"{verb}, which Python and NumPy do differently: write int(...) around one")
            if self.ufunc is np.power and getattr(kinds[1], "literal_value", 0) < 0:
                return [FLOAT] * 3
        if self.ufunc is np.copy:
            return items * 2
        if self.ufunc is np.where:
            return [BOOL, *[max(items[1:], key=NUMBERS.index)] * 3]
        try:
            loop = list(map(from_dtype, self.ufunc.resolve_dtypes((*map(as_dtype, items), None))))
        except (TypeError, NotImplementedError):
            loop = [None]
        if not all(item in NUMBERS for item in loop):
            raise refusal(f"gives {name} numbers of a type that is not compiled: make them floats")
        return loop


def converted(builder: Any, value: Any, given: Any, wanted: Any) -> Any:
    """One number, or a vector of them, as a type that is no narrower, or as truth values."""
    if given == wanted:
        return value
    if wanted == BOOL:
        return compare(builder, given, "!=", value, filled(value, 0))
    if wanted == INT:
        return builder.zext(value, like(value, WORD))
    return (builder.uitofp if given == BOOL else builder.sitofp)(value, like(value, DOUBLE))


def compare(builder: Any, kind: Any, how: str, a: Any, b: Any) -> Any:
    if kind == FLOAT:
        return (builder.fcmp_unordered if how == "!=" else builder.fcmp_ordered)(how, a, b)
    return (builder.icmp_signed if kind == INT else builder.icmp_unsigned)(how, a, b)


def extreme(kind: Any, how: str) -> Callable[..., Any]:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        chosen = builder.select(compare(builder, kind, how, a, b), a, b)
        return builder.select(compare(builder, kind, "!=", a, a), a, chosen)  # a NaN wins

    return emit


def instruction(name: str) -> Callable[..., Any]:
    return lambda builder, *values: getattr(builder, name)(*values)


def size_is(how: str) -> Callable[..., Any]:
    return lambda builder, x: builder.fcmp_ordered(how, llvm_math(builder, "fabs", x), filled(x, np.inf))


def negated(builder: Any, x: Any) -> Any:
    return builder.xor(x, filled(x, -1 if x.type != like(x, BIT) else 1))


BITWISE = {
    np.bitwise_and: instruction("and_"),
    np.bitwise_or: instruction("or_"),
    np.bitwise_xor: instruction("xor"),
    np.invert: negated,
}
# These are exact, so they give NumPy's very numbers in any width. All else calls NumPy's own loops.
IN_LINE: dict[Any, dict[Any, Callable[..., Any]]] = {
    FLOAT: {
        np.add: instruction("fadd"),
        np.subtract: instruction("fsub"),
        np.multiply: instruction("fmul"),
        np.divide: instruction("fdiv"),
        np.negative: instruction("fneg"),
        np.square: lambda builder, x: builder.fmul(x, x),
        np.sqrt: lambda builder, x: llvm_math(builder, "sqrt", x),
        np.absolute: lambda builder, x: llvm_math(builder, "fabs", x),
        np.rint: lambda builder, x: llvm_math(builder, "rint", x),
        np.floor: lambda builder, x: llvm_math(builder, "floor", x),
        np.ceil: lambda builder, x: llvm_math(builder, "ceil", x),
        np.isnan: lambda builder, x: compare(builder, FLOAT, "!=", x, x),
        np.isinf: size_is("=="),
        np.isfinite: size_is("<"),
    },
    INT: BITWISE | {
        np.add: instruction("add"),
        np.subtract: instruction("sub"),
        np.multiply: instruction("mul"),
        np.square: lambda builder, x: builder.mul(x, x),
        np.negative: lambda builder, x: builder.sub(filled(x, 0), x),
        np.absolute: lambda builder, x: extreme(INT, ">")(builder, x, builder.sub(filled(x, 0), x)),
    },
    BOOL: BITWISE | {
        np.multiply: instruction("and_"),
        np.logical_and: instruction("and_"),
        np.logical_or: instruction("or_"),
        np.logical_not: negated,
    },
}  # fmt: skip
for each, table in IN_LINE.items():
    table[np.copy], table[np.where] = lambda _, x: x, instruction("select")
    table[np.maximum], table[np.minimum] = extreme(each, ">"), extreme(each, "<")
    for ufunc, sign in COMPARISONS.items():
        table[ufunc] = lambda builder, a, b, kind=each, how=sign: compare(builder, kind, how, a, b)
