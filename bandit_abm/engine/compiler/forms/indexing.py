"""Picking an array's items by a mask or by their numbers, and finding and ordering them."""

from typing import Any

import numpy as np
from numba import types

from bandit_abm.engine.compiled.layout import Uncompilable
from bandit_abm.engine.compiled.scratch import WIDTH
from bandit_abm.engine.compiler.codegen.operations import BOOL, dimensions, item_of
from bandit_abm.engine.compiler.forms.arrays import dense, flat, full, new, view
from bandit_abm.engine.compiler.forms.vectors import lowest_bit, truths, vectors_in
from bandit_abm.engine.compiler.functions import by_types, refusal, writes

SHORT = 16  # items, up to which sorting by insertion is quickest


def picks_items(index: Any) -> bool:
    parts = list(index) if isinstance(index, types.BaseTuple) else [index]
    return any(isinstance(part, types.Array | types.List) for part in parts)


def check_index(index: Any) -> None:
    if isinstance(index, types.BaseTuple) or dimensions(index) != 1:
        raise refusal("picks items by arrays along several axes")


@by_types
def gather(array: Any, index: Any) -> Any:
    if isinstance(index, types.BaseTuple) and len(index) == 1:  # what np.where and nonzero return
        return lambda array, index: gather(array, index[0])
    if is_whole_mask(array, index) and array.ndim > 1:
        return lambda array, index: flat(array)[flat(fitted(index, array))]
    check_index(index)

    def form(array: Any, index: Any) -> Any:
        rows = positions(index, len(array))
        picked = new((len(rows),) + array.shape[1:], array)  # noqa: RUF005
        for i in range(len(rows)):
            picked[i] = array[rows[i]]
        return picked

    return form


@by_types
def scatter(array: Any, index: Any, values: Any) -> Any:
    if isinstance(index, types.BaseTuple) and len(index) == 1:
        return lambda array, index, values: scatter(array, index[0], values)
    if is_whole_mask(array, index) and not dimensions(values):
        return by_mask
    check_index(index)

    @writes
    def form(array: Any, index: Any, values: Any) -> None:
        rows = positions(index, len(array))
        given = full((len(rows),) + array.shape[1:], values, array.dtype)  # noqa: RUF005
        for i in range(len(rows)):
            array[rows[i]] = given[i]

    return form


def is_whole_mask(array: Any, index: Any) -> bool:
    return isinstance(index, types.Array) and index.dtype == BOOL and index.ndim == array.ndim


def fitted(mask: Any, array: Any) -> Any:
    if mask.shape != array.shape:
        raise IndexError("the mask does not fit")
    return mask


@writes
def by_mask(array: Any, index: Any, values: Any) -> None:
    array[:] = np.where(fitted(index, array), values, array)


@by_types
def positions(index: Any, length: int) -> Any:
    def of_mask(index: Any, length: int) -> Any:
        if len(index) != length:
            raise IndexError("the mask does not fit")
        return flatnonzero(index)

    def of_numbers(index: Any, length: int) -> Any:
        rows = new(len(index), 0)
        for i in range(len(index)):
            if not -length <= index[i] < length:
                raise IndexError("an index is out of bounds")
            rows[i] = index[i] + length if index[i] < 0 else index[i]
        return rows

    return of_mask if item_of(index) == BOOL else of_numbers


@by_types
def as_truths(a: Any) -> Any:
    return flat if item_of(a) == BOOL else lambda a: flat(a) != 0


def flatnonzero(a: Any) -> Any:
    items = as_truths(a)
    found, count, bits = new(len(items), 0), 0, 0
    for i in range(vectors_in(items)):
        bits |= truths(items, i * WIDTH) << (i % 8 * WIDTH)
        if i % 8 == 7 or i == vectors_in(items) - 1:  # a word at a time, for fewer branches
            while bits:
                found[count] = i // 8 * 64 + lowest_bit(bits)
                count, bits = count + 1, bits & (bits - 1)
    return view(found, count)


@by_types
def nonzero(a: Any) -> Any:
    return (lambda a: (flatnonzero(a),)) if dimensions(a) == 1 else None


def comes_before(a: Any, b: Any) -> bool:
    return a < b or (b != b and a == a)  # NaN goes last


def stable_order(items: Any) -> Any:
    """Sorts short stretches by insertion, and then merges them."""
    n = len(items)
    order, spare = new(n, 0), new(n, 0)
    for i in range(n):
        j = i
        while j % SHORT and comes_before(items[i], items[order[j - 1]]):
            order[j] = order[j - 1]
            j -= 1
        order[j] = i
    width = SHORT
    while width < n:
        for first in range(0, n, 2 * width):
            middle, end = min(first + width, n), min(first + 2 * width, n)
            left, right = first, middle
            for i in range(first, end):
                if left == middle or (right < end and comes_before(items[order[right]], items[order[left]])):
                    spare[i], right = order[right], right + 1
                else:
                    spare[i], left = order[left], left + 1
        order, spare, width = spare, order, 2 * width
    return order


@by_types
def sort(a: Any) -> Any:
    return (lambda a: dense(a)[stable_order(dense(a))]) if dimensions(a) == 1 else None


@by_types
def argsort(a: Any, kind: Any = None, stable: Any = None) -> Any:
    def without_ties(a: Any, kind: Any, stable: Any) -> Any:
        items = dense(a)
        order = stable_order(items)
        for i in range(1, len(order)):
            if not comes_before(items[order[i - 1]], items[order[i]]):
                raise Uncompilable("uses argsort on equal values, whose order NumPy leaves open: add kind='stable'")
        return order

    if dimensions(a) != 1:
        return None
    if getattr(kind, "literal_value", None) in ("stable", "mergesort") or getattr(stable, "literal_value", False):
        return lambda a, kind, stable: stable_order(dense(a))
    return without_ties
