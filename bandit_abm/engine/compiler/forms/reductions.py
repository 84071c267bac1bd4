"""Sums, means and extremes. A sum in another order than NumPy's could break a tie that Python keeps."""

from typing import Any

import numpy as np
from numba import types

from bandit_abm.engine.compiled.scratch import WIDTH
from bandit_abm.engine.compiler.codegen.operations import BOOL, FLOAT, dimensions, item_of, plain
from bandit_abm.engine.compiler.forms import vectors
from bandit_abm.engine.compiler.forms.algebra import numpys_sum
from bandit_abm.engine.compiler.forms.argmax import extreme, first_extreme
from bandit_abm.engine.compiler.forms.arrays import asarray, dense, flat, floats, new, view
from bandit_abm.engine.compiler.forms.indexing import as_truths, sort
from bandit_abm.engine.compiler.functions import by_types, rare, refusal

ONE_BLOCK = 128  # floats, past which NumPy sums each half by itself


def reduction(of_row: Any, of_column: Any = None) -> Any:
    """A function with `axis` and `keepdims`, from one of a row. `of_column` serves the other axes."""
    of_column = of_column or of_row

    def along(a: Any, axis: int) -> Any:
        items = dense(a)
        if not -items.ndim <= axis < items.ndim:
            raise ValueError("there is no such axis")
        axis = axis + items.ndim if axis < 0 else axis
        block = around(items, axis)
        outer, _, inner = block.shape
        results = new((outer, inner), of_row(flat(items)[:1]))
        for i in range(outer):
            for j in range(inner):
                results[i, j] = of_row(flat(block[i])) if inner == 1 else of_column(dense(block[i, :, j]))
        return view(results, without(items.shape, axis))

    def along_keeping(a: Any, axis: int, keepdims: bool) -> Any:
        return view(along(a, axis), with_one(asarray(a).shape, axis))

    @by_types
    def reduce(a: Any, axis: Any = None, keepdims: Any = False) -> Any:
        ndim = dimensions(a)
        if ndim > 1 and getattr(a, "layout", "C") != "C" and of_column is not of_row:
            raise refusal("sums a slice or a transpose of a matrix, which NumPy does in another order: copy it first")
        if ndim == 0 or not isinstance(keepdims, types.BooleanLiteral):
            return None
        if keepdims.literal_value and ndim == 1:
            return lambda a, axis, keepdims: asarray((reduce(a, axis),))
        if keepdims.literal_value:
            return None if axis == types.none else along_keeping
        if axis == types.none or (ndim == 1 and getattr(axis, "literal_value", None) in (0, -1)):
            return lambda a, axis, keepdims: of_row(flat(a))
        return (lambda a, axis, keepdims: along(a, axis)) if ndim > 1 else None

    reduce.__name__ = "a reduction"
    return reduce


@by_types
def without(shape: Any, axis: int) -> Any:
    if len(shape) == 2:
        return lambda shape, axis: (shape[1 - axis],)
    return lambda shape, axis: (shape[1 if axis == 0 else 0], shape[1 if axis == 2 else 2])


@by_types
def with_one(shape: Any, axis: int) -> Any:
    def length(shape: Any, axis: int, i: int) -> int:
        return 1 if axis % len(shape) == i else shape[i]

    if len(shape) == 2:
        return lambda shape, axis: (length(shape, axis, 0), length(shape, axis, 1))
    return lambda shape, axis: (length(shape, axis, 0), length(shape, axis, 1), length(shape, axis, 2))


@rare
def sum_into(items: Any, axis: int, sums: Any) -> None:
    """For the cases that `codegen/sums.py` leaves out."""
    block, totals = around(items, axis), flat(sums)
    for i in range(len(totals)):
        column = block[i // block.shape[2], :, i % block.shape[2]]
        totals[i] = numpys_sum(column) if block.shape[2] == 1 else in_order(column)


def around(items: Any, axis: int) -> Any:
    """With three axes: all those before this one, this one, and all those after it."""
    outer = inner = 1
    for i in range(items.ndim):
        outer *= items.shape[i] if i < axis else 1
        inner *= items.shape[i] if i > axis else 1
    return view(items, (outer, items.shape[axis], inner))


def in_strands(row: np.ndarray) -> float:
    n, total, start = len(row), 0.0, 0
    if n > ONE_BLOCK:
        return numpys_sum(row)
    if n >= WIDTH:
        strands, start = vectors.load(row, 0), WIDTH
        while start + WIDTH <= n:
            strands, start = strands + vectors.load(row, start), start + WIDTH
        total = vectors.first_of(vectors.total(strands))
    while start < n:
        total, start = total + row[start], start + 1
    return total


@by_types
def in_order(row: Any) -> Any:
    zero = 0.0 if row.dtype == FLOAT else 0

    def form(row: Any) -> Any:
        total = zero
        for item in row:
            total += item
        return total

    return form


def count_true(row: Any) -> int:
    items, count = as_truths(row), 0
    for i in range(vectors.vectors_in(items)):
        count += vectors.count_bits(vectors.truths(items, i * WIDTH))
    return count


@by_types
def row_sum(row: Any) -> Any:
    return {FLOAT: in_strands, BOOL: count_true}.get(row.dtype, in_order)


def row_product(row: Any) -> Any:
    product = in_order(row[:0]) + 1
    for item in row:
        product *= item
    return product


@by_types
def row_max(row: Any) -> Any:
    return (lambda row: extreme(row, 1.0)) if row.dtype == FLOAT else lambda row: row[row_argmax(row)]


@by_types
def row_min(row: Any) -> Any:
    return (lambda row: extreme(row, -1.0)) if row.dtype == FLOAT else lambda row: row[row_argmin(row)]


def row_argmax(row: Any) -> int:
    return first_extreme(floats(row), 1.0)


def row_argmin(row: Any) -> int:
    return first_extreme(floats(row), -1.0)


sum_, prod = reduction(row_sum, in_order), reduction(row_product, lambda row: row_product(row))
max_, min_, argmax, argmin = map(reduction, (row_max, row_min, row_argmax, row_argmin))
count_nonzero = reduction(count_true)
any_, all_ = reduction(lambda row: count_true(row) > 0), reduction(lambda row: count_true(row) == len(row))


@by_types
def count_along(a: Any, axis: Any) -> Any:
    if axis == types.none:
        return lambda a, axis: asarray(a).size
    return lambda a, axis: asarray(a).shape[axis % asarray(a).ndim]


@by_types
def mean(a: Any, axis: Any = None, keepdims: Any = False) -> Any:
    if getattr(keepdims, "literal_value", True):
        return lambda a, axis, keepdims: sum_(a, axis, True) / count_along(a, axis)
    if dimensions(a) == 1 and plain(axis) != types.none:
        return None
    return lambda a, axis, keepdims: sum_(a, axis) / count_along(a, axis)


@by_types
def var(a: Any, axis: Any = None, ddof: int = 0) -> Any:
    if axis == types.none:
        return lambda a, axis, ddof: sum_(np.square(asarray(a) - mean(a))) / max(count_along(a, axis) - ddof, 0)
    return lambda a, axis, ddof: (
        sum_(np.square(asarray(a) - mean(a, axis, True)), axis) / max(count_along(a, axis) - ddof, 0)
    )


def std(a: Any, axis: Any = None, ddof: int = 0) -> Any:
    return np.sqrt(var(a, axis, ddof))


def ptp(a: Any, axis: Any = None) -> Any:
    return max_(a, axis) - min_(a, axis)


@by_types
def average(a: Any, *, weights: Any = None) -> Any:
    def weighted(a: Any, weights: Any) -> float:
        if sum_(weights) == 0 or len(a) != len(weights):
            raise ValueError("the weights sum to zero, or do not fit")
        return sum_(floats(a) * floats(weights)) / sum_(floats(weights))

    return (lambda a, weights: mean(a)) if weights == types.none else weighted if dimensions(a) == 1 else None


@by_types
def cumsum(a: Any) -> Any:
    zero = 0.0 if item_of(a) == FLOAT else 0

    def form(a: Any) -> Any:
        items, total = flat(a), zero
        sums = new(len(items), zero)
        for i in range(len(items)):
            total += items[i]
            sums[i] = total
        return sums

    return form


@by_types
def median(a: Any) -> Any:
    def form(a: Any) -> float:
        ranked, n = sort(floats(a)), len(a)
        return np.nan if n == 0 or np.isnan(ranked[n - 1]) else mean(ranked[(n - 1) // 2 : n // 2 + 1])

    return form if dimensions(a) == 1 else None


def nanargmax(a: Any) -> int:
    if all_(np.isnan(a)):
        raise ValueError("every item is NaN")
    return argmax(np.where(np.isnan(a), -np.inf, a))


def trace(a: Any) -> Any:
    return sum_(np.diag(a))


def softmax(x: Any) -> Any:
    weights = np.exp(asarray(x) - max_(x))
    return weights / sum_(weights)


def log_softmax(x: Any) -> Any:
    top = max_(x)
    shifted = asarray(x) - (top if np.isfinite(top) else 0)
    return shifted - np.log(sum_(np.exp(shifted)))


def logsumexp(a: Any) -> float:
    items = floats(a)
    top = max_(items)
    if not np.isfinite(top):
        return top
    ties = count_nonzero(items == top)
    return np.log1p(sum_(np.exp(np.where(items == top, -np.inf, items) - top)) / ties) + np.log(ties) + top
