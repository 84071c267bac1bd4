"""Making arrays, and giving them other shapes and types."""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from bandit_abm.engine.compiled.layout import Uncompilable
from bandit_abm.engine.compiler.codegen import allocation
from bandit_abm.engine.compiler.codegen.emit import WORD, fail_if
from bandit_abm.engine.compiler.codegen.operations import BOOL, FLOAT, INT, NUMBERS, dimensions, item_of, plain
from bandit_abm.engine.compiler.functions import by_types, refusal, writes

LONGEST = 2**20  # of an axis of a matrix, so that its size cannot overflow


def lengths(builder: Any, kind: Any, shape: Any) -> list[Any]:
    return cgutils.unpack_tuple(builder, shape) if isinstance(kind, types.BaseTuple) else [shape]


def shaped(item: Any, shape: Any) -> Any:
    axes = list(shape) if isinstance(shape, types.BaseTuple) else [shape]
    if not 0 < len(axes) <= 3 or any(plain(axis) != INT for axis in axes):
        raise refusal("has a shape that is not one to three whole numbers")
    return types.Array(item, len(axes), "C")


@intrinsic
def new(typing: Any, shape: Any, like: Any) -> Any:
    """An array with items of the type of `like`, or of its items."""
    kind = shaped(item_of(like), shape)

    def work(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        axes = lengths(builder, shape, values[0])
        for length in axes:
            is_too_long = builder.icmp_unsigned(">=", length, WORD(LONGEST if len(axes) > 2 else LONGEST << 10))
            fail_if(context, builder, is_too_long, "makes an array of a negative or huge size")
        return allocation.new_array(context, builder, kind, axes)

    return kind(shape, like), work


@intrinsic
def view(typing: Any, array: Any, shape: Any) -> Any:
    """The items of a contiguous array, in another shape."""
    kind = shaped(array.dtype, shape).copy(readonly=not array.mutable)

    def work(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        return allocation.array_at(context, builder, kind, data, lengths(builder, shape, values[1]))

    return kind(array, shape), work


def zero_of(dtype: Any, otherwise: Any) -> Any:
    """A zero of the type that a `dtype=` argument names."""
    named = getattr(
        getattr(dtype, "python", None), "item", BOOL if getattr(dtype, "typing_key", None) is bool else None
    )
    item = item_of(otherwise) if dtype == types.none else named or getattr(dtype, "dtype", None)
    if item not in NUMBERS:
        raise refusal("has a dtype other than float, int or bool")
    return {BOOL: False, INT: 0, FLOAT: 0.0}[item]


@by_types
def full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    zero = zero_of(dtype, fill_value)

    def form(shape: Any, fill_value: Any, dtype: Any) -> Any:
        array = new(shape, zero)
        array[:] = fill_value
        return array

    return form


def zeros(shape: Any, dtype: Any = None) -> Any:
    return full(shape, 0.0, dtype)


def ones(shape: Any, dtype: Any = None) -> Any:
    return full(shape, 1.0, dtype)


@by_types
def full_like(a: Any, fill_value: Any, dtype: Any = None) -> Any:
    if dtype == types.none:
        return lambda a, fill_value, dtype: full(asarray(a).shape, fill_value, asarray(a).dtype)
    return lambda a, fill_value, dtype: full(asarray(a).shape, fill_value, dtype)


def zeros_like(a: Any, dtype: Any = None) -> Any:
    return full_like(a, 0, dtype)


def ones_like(a: Any, dtype: Any = None) -> Any:
    return full_like(a, 1, dtype)


@by_types
def asarray(a: Any, dtype: Any = None) -> Any:
    if isinstance(a, types.Array):
        same = type(zero_of(dtype, a)) is type(zero_of(types.none, a))
        return (lambda a, dtype: a) if same else lambda a, dtype: astype(a, dtype)
    if isinstance(a, types.RangeType):
        return lambda a, dtype: asarray(list(a), dtype)
    if isinstance(a, types.Tuple) and all(plain(each) in NUMBERS for each in a):
        return lambda a, dtype: asarray(from_tuple(a), dtype)
    if not isinstance(a, types.List | types.UniTuple):
        raise refusal(f"makes an array of {'one number' if plain(a) in NUMBERS else 'something other than numbers'}")
    zero, needs_items = zero_of(dtype, a), dtype == types.none and item_of(a) != FLOAT

    def of_numbers(a: Any, dtype: Any) -> Any:
        if needs_items and len(a) == 0:
            raise Uncompilable("gives NumPy an empty list, which it takes for floats: write np.array(..., dtype=int)")
        array = new(len(a), zero)
        for i in range(len(a)):
            array[i] = a[i]
        return array

    def of_rows(a: Any, dtype: Any) -> Any:
        array = new((len(a),) + asarray(a[0]).shape, zero)  # noqa: RUF005
        for i in range(len(a)):
            if asarray(a[i]).shape != array[0].shape:
                raise ValueError("the rows are of different lengths")
            array[i] = asarray(a[i])
        return array

    return of_numbers if dimensions(a) == 1 else of_rows


@intrinsic
def from_tuple(typing: Any, numbers: Any) -> Any:
    """A tuple of mixed numbers as one of the widest type."""
    kind = types.UniTuple(max(map(plain, numbers), key=NUMBERS.index), len(numbers))
    return kind(numbers), lambda context, builder, signature, values: context.cast(builder, values[0], numbers, kind)


@by_types
def array(a: Any, dtype: Any = None) -> Any:
    return (lambda a, dtype: np.copy(asarray(a, dtype))) if isinstance(a, types.Array) else asarray


def astype(a: Any, dtype: Any) -> Any:
    return full(a.shape, a, dtype)


def copy(a: Any) -> Any:
    return full(a.shape, a)


@by_types
def dense(a: Any) -> Any:
    """An array, or a list, with its items side by side in order."""
    if not isinstance(a, types.Array):
        return lambda a: asarray(a)
    return (lambda a: a) if a.layout == "C" else copy


@by_types
def floats(a: Any) -> Any:
    return (lambda a: dense(a)) if item_of(a) == FLOAT else lambda a: asarray(a, float)


def flat(a: Any) -> Any:
    items = dense(a)
    return view(items, items.size)


def flatten(a: Any) -> Any:
    return np.copy(flat(a))


@by_types
def ravel(a: Any) -> Any:
    if getattr(a, "layout", "C") != "C":
        raise refusal("uses ravel or reshape on a slice or a transpose, which may or may not be a copy: copy it first")
    return flat


@by_types
def reshape(a: Any, shape: Any, second: Any = None, third: Any = None) -> Any:
    if third != types.none:
        return lambda a, shape, second, third: reshape(a, (shape, second, third))
    if second != types.none:
        return lambda a, shape, second, third: reshape(a, (shape, second))
    if not isinstance(shape, types.BaseTuple):
        return lambda a, shape, second, third: reshape(a, (shape,))

    def form(a: Any, shape: Any, second: Any, third: Any) -> Any:
        items, known = ravel(a), 1
        for length in shape:
            known *= 1 if length == -1 else length
        result = view(items, with_length(shape, len(items) // max(known, 1)))
        if known < 1 or result.size != len(items):
            raise ValueError("the shape does not fit")
        return result

    return form


@intrinsic
def with_length(typing: Any, shape: Any, length: Any) -> Any:
    """The shape, with `length` in place of -1."""

    def work(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        axes = lengths(builder, shape, values[0])
        return cgutils.pack_array(
            builder, [builder.select(builder.icmp_signed("==", n, WORD(-1)), values[1], n) for n in axes]
        )

    return types.UniTuple(INT, len(shape))(shape, length), work


@by_types
def truncated(a: Any) -> Any:
    """Floats as integers, as when they are put into an array of them."""

    def of_array(a: Any) -> Any:
        given, whole = flat(a), new(a.shape, 0)
        for i in range(len(given)):
            flat(whole)[i] = int(given[i])
        return whole

    return of_array if dimensions(a) else lambda a: int(a)


@by_types
def arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = None) -> Any:
    if stop == types.none:
        return lambda start, stop, step, dtype: arange(0, start, step, dtype)

    def form(start: Any, stop: Any, step: Any, dtype: Any) -> Any:
        values = new(max(0, int(np.ceil((stop - start) / step))), start + stop + step)
        for i in range(len(values)):
            values[i] = start + step if i == 1 else start + i * ((start + step) - start)
        return asarray(values, dtype)

    return form


def linspace(start: float, stop: float, num: int = 50) -> Any:
    values = arange(num) * ((stop - start) / max(num - 1, 1)) + start
    if num > 1:
        values[num - 1] = stop
    return values


@by_types
def concatenate(arrays: Any) -> Any:
    if not isinstance(arrays, types.BaseTuple) or len(arrays) < 2:
        raise refusal("gives concatenate something other than a tuple of arrays")

    def two(arrays: Any) -> Any:
        a, b = asarray(arrays[0]), asarray(arrays[1])
        if a.shape[1:] != b.shape[1:]:
            raise ValueError("the shapes do not fit")
        joined = new((len(a) + len(b),) + a.shape[1:], np.where(True, flat(a)[:0], flat(b)[:0]))  # noqa: RUF005
        joined[: len(a)], joined[len(a) :] = a, b
        return joined

    return two if len(arrays) == 2 else lambda arrays: concatenate((concatenate(arrays[:2]),) + arrays[2:])  # noqa: RUF005


@by_types
def append(arr: Any, values: Any) -> Any:
    if dimensions(values):
        return lambda arr, values: concatenate((flat(arr), flat(values)))
    return lambda arr, values: concatenate((flat(arr), (values,)))


@by_types
def tile(a: Any, reps: Any) -> Any:
    if not isinstance(reps, types.BaseTuple):
        return (lambda a, reps: flat(full((reps, len(a)), asarray(a)))) if dimensions(a) == 1 else None

    def stacked(a: Any, reps: Any) -> Any:
        for times in reps[1:]:
            if times != 1:
                raise NotImplementedError("tile repeats more than the first axis")
        return full(reps[:1] + asarray(a).shape, asarray(a))

    return stacked if len(reps) == dimensions(a) + 1 else None


@by_types
def clip(a: Any, a_min: Any = None, a_max: Any = None) -> Any:
    if a_min == types.none:
        return lambda a, a_min, a_max: np.minimum(a, a_max)
    if a_max == types.none:
        return lambda a, a_min, a_max: np.maximum(a, a_min)
    return lambda a, a_min, a_max: np.minimum(np.maximum(a, a_min), a_max)


@by_types
def round_(a: Any, decimals: int = 0) -> Any:
    def form(a: Any, decimals: int) -> Any:
        scale = 10.0 ** abs(decimals)
        return np.rint(a * scale) / scale if decimals >= 0 else np.rint(a / scale) * scale

    return form if item_of(a) == FLOAT else None


@writes
def fill(a: Any, value: Any) -> None:
    a[:] = value


@by_types
def out(values: Any, out: Any, where: Any = True) -> Any:
    """What a ufunc does with its values, given out= and where=."""

    @writes
    def form(values: Any, out: Any, where: Any) -> Any:
        out[:] = np.where(where, values, out)
        return out

    return form if item_of(values) == item_of(out) else None


@by_types
def stack(arrays: Any) -> Any:
    return (lambda arrays: array(arrays)) if dimensions(arrays) > 1 else None


@by_types
def tolist(a: Any) -> Any:
    if a.ndim > 1:
        return lambda a: [tolist(row) for row in a]
    return lambda a: [item for item in a]  # noqa: C416


@intrinsic
def diagonal(typing: Any, matrix: Any, length: Any) -> Any:
    """A read-only view, as NumPy gives."""
    kind = types.Array(matrix.dtype, 1, "A", readonly=True)

    def work(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        given = context.make_array(matrix)(context, builder, values[0])
        made = context.make_array(kind)(context, builder)
        stride = builder.add(*cgutils.unpack_tuple(builder, given.strides))
        return populate_array(made, given.data, [values[1]], [stride], given.itemsize, None)._getvalue()

    return kind(matrix, INT), work


@by_types
def diag(v: Any, k: int = 0) -> Any:
    def of_matrix(v: Any, k: int) -> Any:
        corner = v[max(-k, 0) :, max(k, 0) :]
        return diagonal(corner, min(corner.shape))

    def of_row(v: Any, k: int) -> Any:
        matrix = zeros((len(v) + abs(k), len(v) + abs(k)), v.dtype)
        for i in range(len(v)):
            matrix[i + max(-k, 0), i + max(k, 0)] = v[i]
        return matrix

    return {1: of_row, 2: of_matrix}.get(getattr(v, "ndim", 0))


def is_whole(number: Any) -> bool:
    return np.floor(number * 1.0) == number * 1.0 and np.isfinite(number * 1.0)


def is_truth(number: Any) -> bool:
    return number * 1.0 == 0 or number * 1.0 == 1


@by_types
def all_are(test: Any, numbers: Any) -> Any:
    def of_several(test: Any, numbers: Any) -> bool:
        for number in flat(numbers):  # noqa: SIM110
            if not test(number):
                return False
        return True

    if numbers == types.none:
        return lambda test, numbers: False
    return of_several if dimensions(numbers) else lambda test, numbers: test(numbers)


def require_wider(test: Any, array: Any, written: Any = None) -> None:
    """Give up if Python's array may be of the narrow type that `test` tells, unless what is written fits that too."""
    if not all_are(test, written) and all_are(test, array):
        raise Uncompilable(
            "relies on the type of an array that Python may have made of integers or truth values:"
            " where it is made, write 0.0 for 0, or dtype=float (or dtype=int)"
        )


def is_small(number: Any) -> bool:
    return abs(number * 1.0) < 2.0**53


def is_exact(number: Any) -> bool:
    return is_small(number) and is_whole(number)


@by_types
def require_exact(result: Any, first: Any, second: Any = None) -> Any:
    """Give up if the operands may be integers in Python, and the result is not one that floats hold exactly."""
    fits = is_exact if dimensions(result) else is_small  # Python's own 2 ** -1 is a float too

    def form(result: Any, first: Any, second: Any) -> None:
        if not all_are(fits, result) and all_are(is_exact, first) and all_are(is_exact, second):
            raise Uncompilable(
                "has a huge result, or divides by zero, with numbers that may be integers in Python: write 0.0 for 0"
            )

    return (lambda result, first, second: require_exact(result, first, first)) if second == types.none else form


def require_differences(n: int) -> None:
    if n == 0:
        raise Uncompilable("uses np.diff with n=0, which gives the array itself: leave that case out")
