"""Array expressions as loops over vectors. A whole expression is one loop, with no array between its steps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import zip_longest
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.np.numpy_support import as_dtype

from bandit_abm.engine.compiled import symbols
from bandit_abm.engine.compiler.codegen import allocation, emit
from bandit_abm.engine.compiler.codegen.emit import BIT, BYTE, BYTES, WORD
from bandit_abm.engine.compiler.codegen.operations import (
    BOOL,
    FLOAT,
    IN_LINE,
    INT,
    IS_OLD_NUMPY,
    Operation,
    converted,
    dimensions,
    item_of,
)
from bandit_abm.engine.compiler.functions import Value

STATUS = ir.IntType(32)
LOOP = ir.FunctionType(STATUS, [BYTES] * 5)
POWERS = {2: np.square, 0.5: np.sqrt, -1: np.reciprocal}  # as NumPy itself takes them


@dataclass
class Step:
    """An operation on arrays that has yet to be carried out."""

    type: Any
    ufunc: Any
    loop_types: list[Any]
    operands: list["Step | Value"]

    def leaves(self) -> Iterator[Value]:
        for each in self.operands:
            yield from each.leaves() if isinstance(each, Step) else [each]


class Rows:
    """An array's rows, as they stretch to fit a shape."""

    def __init__(self, context: Any, builder: Any, array: Value) -> None:
        fields = context.make_array(array.type)(context, builder, array.value)
        self.builder, self.data = builder, fields.data
        self.shape, self.strides = (cgutils.unpack_tuple(builder, each) for each in (fields.shape, fields.strides))

    def extent(self) -> tuple[Any, Any]:
        """The addresses of the start and the end of a contiguous array."""
        start = self.builder.ptrtoint(self.data, WORD)
        return start, self.builder.add(start, self.builder.mul(self.shape[0], self.strides[0]))

    def is_column(self) -> Any:
        """Whether LLVM can tell that each row is one item, as it can of `x[:, None]`."""
        is_known = emit.call_named(self.builder, "llvm.is.constant.i64", BIT, self.shape[-1])
        return self.builder.and_(is_known, self.builder.icmp_signed("==", self.shape[-1], WORD(1)))

    def stride(self, axis: int, shape: list[Any]) -> Any:
        fits = self.builder.icmp_signed("==", self.shape[axis], shape[axis])
        return self.builder.select(fits, self.strides[axis], WORD(0))

    def at(self, indexes: Sequence[Any], shape: list[Any]) -> Any:
        """The address of the first item that has these leading indexes of `shape`."""
        builder, place = self.builder, self.builder.bitcast(self.data, BYTES)
        for axis, index in enumerate(indexes, -len(shape)):
            if -axis <= len(self.shape):
                place = builder.gep(place, [builder.mul(index, self.stride(axis, shape))])
        return builder.bitcast(place, self.data.type)


class Loops:
    def __init__(self, context: Any, builder: Any) -> None:
        self.context, self.builder = context, builder

    def step(self, operation: Operation, operands: list[Step | Value], exponent: Any = None) -> Step | Value:
        """The operation as a step of a larger loop if it can be one, and otherwise its result."""
        *wanted, result = operation.loop_types([each.type for each in operands])
        ufunc, kind = operation.ufunc, types.Array(result, max(dimensions(each.type) for each in operands), "C")
        is_operator = ufunc is np.power and operation.python and item_of(operands[0].type) == FLOAT
        if ufunc is np.power and exponent in POWERS and (is_operator or exponent == 2):
            ufunc, wanted, operands = POWERS[exponent], wanted[:1], operands[:1]
        elif is_operator and IS_OLD_NUMPY and not dimensions(operands[1].type):
            self.refuse_shortcuts(self.done(self.as_type(operands[1], FLOAT)))
        if ufunc in IN_LINE[wanted[-1]]:
            return Step(kind, ufunc, wanted, operands)
        return self.by_numpy(
            ufunc, kind, [self.done(self.as_type(*pair)) for pair in zip(operands, wanted, strict=True)]
        )

    def as_type(self, operand: Step | Value, item: Any) -> Step | Value:
        if item_of(operand.type) == item:
            return operand
        if dimensions(operand.type):
            return Step(types.Array(item, operand.type.ndim, "C"), np.copy, [item], [operand])
        assert isinstance(operand, Value)
        return Value(item, converted(self.builder, operand.value, operand.type, item))

    def done(self, step: Step | Value) -> Value:
        if isinstance(step, Value):
            return step
        arrays = self.arrays_in(step)
        return self.new_with(step, arrays, self.joint_shape(list(arrays.values())))

    def new_with(self, step: Step, arrays: dict[int, Rows], shape: list[Any]) -> Value:
        result = self.new(step.type, shape)
        for items, place, _ in self.each_vector(step, arrays, self.rows(result)):
            emit.write(self.builder, items, place, "items", 1)
        return result

    def arrays_in(self, step: Step, target: Rows | None = None) -> dict[int, Rows]:
        arrays = [leaf for leaf in step.leaves() if dimensions(leaf.type)]
        return {id(each): self.rows(self.apart_from(target, each) if target else self.dense(each)) for each in arrays}

    def as_written(self, arrays: dict[int, Rows], length: Any) -> tuple[dict[int, Any], Any]:
        """Whether each array's rows fit, if only columns are stretched, and whether that is so."""
        fits, is_so = {key: self.builder.not_(each.is_column()) for key, each in arrays.items()}, BIT(1)
        for key, each in arrays.items():
            is_whole = self.builder.icmp_signed("==", each.shape[-1], length)
            is_so = self.builder.and_(is_so, self.builder.select(fits[key], is_whole, BIT(1)))
        return fits, is_so

    def each_vector(self, step: Step | Value, arrays: dict[int, Rows], out: Rows) -> Iterator[tuple[Any, Any, Any]]:
        """The body of the loop: a vector of the result, its place in `out`, and its start within the row."""
        fits = {key: self.builder.icmp_signed("==", each.shape[-1], out.shape[-1]) for key, each in arrays.items()}
        if len(out.shape) == 1:
            yield from self.loop(step, arrays, out, fits)
            return
        known, is_usual = self.as_written(arrays, out.shape[-1])  # so that a matrix's usual loop has no branch in it
        with self.builder.if_else(is_usual, likely=True) as cases:
            for case, own in zip(cases, (known, fits), strict=True):
                with case:
                    yield from self.loop(step, arrays, out, own)

    def loop(self, step: Step | Value, arrays: dict[int, Rows], out: Rows, fits: dict[int, Any]) -> Iterator[Any]:
        builder, shape = self.builder, out.shape
        with cgutils.loop_nest(builder, shape[:-1], WORD) as indexes:
            rows = {key: (each.at(indexes, shape), fits[key]) for key, each in arrays.items()}
            row = out.at(indexes, shape)
            with emit.each_vector(builder, shape[-1]) as start:
                yield as_data(builder, self.vector(step, rows, start)), emit.vector_place(builder, row, start), start

    def vector(self, step: Step | Value, rows: dict[int, Any], start: Any) -> Any:
        builder = self.builder
        if isinstance(step, Step):
            pairs = zip(step.operands, step.loop_types, strict=True)
            values = [converted(builder, self.vector(each, rows, start), item_of(each.type), to) for each, to in pairs]
            return IN_LINE[step.loop_types[-1]][step.ufunc](builder, *values)
        if id(step) not in rows:
            return emit.splat(builder, step.value)
        row, fits = rows[id(step)]
        items = emit.read(builder, emit.vector_place(builder, row, builder.select(fits, start, WORD(0))), "items", 1)
        items = builder.select(fits, items, emit.shuffled(builder, items, [0] * items.type.count))
        return builder.trunc(items, emit.like(items, BIT)) if step.type.dtype == BOOL else items

    def by_numpy(self, ufunc: Any, kind: Any, operands: list[Value]) -> Value:
        context, builder = self.context, self.builder
        if ufunc is np.power and kind.dtype == INT:  # NumPy's loop would raise, without Python's lock
            self.refuse_negative(operands[1])
        arrays = {id(each): self.rows(each) for each in operands if dimensions(each.type)}
        shape = self.joint_shape(list(arrays.values()))
        result = self.new(kind, shape)
        arrays[id(result)] = self.rows(result)
        with cgutils.loop_nest(builder, shape[:-1], WORD) as indexes:
            places, strides = [], []
            for each in (*operands, result):
                rows = arrays.get(id(each))
                if rows:
                    places.append(rows.at(indexes, shape))
                else:
                    places.append(cgutils.alloca_once_value(builder, as_data(builder, each.value)))
                strides.append(rows.stride(-1, shape) if rows else WORD(0))
            call_loop(context, builder, ufunc, [item_of(each.type) for each in operands], places, shape[-1:], strides)
        return result

    def refuse_shortcuts(self, exponent: Value) -> None:
        for special in (0.5, -1.0):
            is_special = self.builder.fcmp_ordered("==", exponent.value, exponent.value.type(special))
            self.fail_if(is_special, "raises an array to a variable that is 0.5 or -1, which needs NumPy 2.3")

    def refuse_negative(self, exponents: Value) -> None:
        rows = self.rows(exponents) if dimensions(exponents.type) else None
        with cgutils.loop_nest(self.builder, rows.shape if rows else [], WORD) as indexes:
            value = self.builder.load(rows.at(indexes, rows.shape)) if rows else exponents.value
            self.fail_if(self.builder.icmp_signed("<", value, WORD(0)), "raises integers to a negative power")

    def assign(self, target: Value, source: Step | Value) -> None:
        """`target[...] = source`, where the source may overlap the target."""
        builder, into, item = self.builder, self.rows(target), target.type.dtype
        step: Any = Step(types.Array(item, target.type.ndim, "C"), np.copy, [item], [source])
        if target.type.layout != "C":
            whole = self.new(step.type, into.shape)
            self.assign(whole, source)
            self.copy_items(self.rows(whole), into)
            return
        is_matrix = target.type.ndim > 1
        arrays = self.arrays_in(step, None if is_matrix else into)
        joint = self.joint_shape([into, *arrays.values()])
        for given, wanted in zip_longest(joint[::-1], into.shape[::-1], fillvalue=WORD(1)):
            self.fail_if(builder.icmp_signed("!=", given, wanted), "assigns an array that does not fit")
        if is_matrix:  # a row's last vector reaches into the next, whose load would then wait for that store
            step, target = self.flat(self.new_with(step, arrays, into.shape)), self.flat(target)
            into, arrays = self.rows(target), {id(step): self.rows(step)}
        for items, place, start in self.each_vector(step, arrays, into):
            kept = emit.read(builder, place, "items", 1)
            if item == FLOAT:  # or LLVM would make a masked store, which the next load must wait for
                kept = emit.llvm_math(builder, "arithmetic.fence", kept)
            emit.write(
                builder, builder.select(emit.inside(builder, start, into.shape[-1]), items, kept), place, "items", 1
            )

    def flat(self, array: Value) -> Value:
        rows, kind = self.rows(array), array.type.copy(ndim=1)
        size = reduce(self.builder.mul, rows.shape)
        return Value(kind, allocation.array_at(self.context, self.builder, kind, rows.data, [size]))

    def dense(self, array: Value) -> Value:
        """The array, or a copy of it if the items of its rows are not side by side."""
        if array.type.layout == "C":
            return array
        builder, given = self.builder, self.rows(array)
        apart = builder.icmp_signed("!=", given.strides[-1], allocation.item_size(self.context, array.type))
        return self.copied_if(builder.and_(apart, builder.icmp_signed(">", given.shape[-1], WORD(1))), array)

    def apart_from(self, target: Rows, array: Value) -> Value:
        """The array, or a copy of it if writing to the target could change an item before it is read."""
        builder, given = self.builder, self.rows(array)
        if array.type.layout != "C":
            return self.copied_if(BIT(1), array)
        (start, end), (first, last) = given.extent(), target.extent()
        overlaps = builder.and_(builder.icmp_unsigned("<", start, last), builder.icmp_unsigned("<", first, end))
        differs = builder.or_(builder.icmp_unsigned("!=", start, first), builder.icmp_unsigned("!=", end, last))
        return self.copied_if(builder.and_(overlaps, differs), array)

    def copied_if(self, condition: Any, array: Value) -> Value:
        result, given = cgutils.alloca_once_value(self.builder, array.value), self.rows(array)
        with self.builder.if_then(condition, likely=False):
            copy = self.new(array.type, given.shape)
            self.copy_items(given, self.rows(copy))
            self.builder.store(copy.value, result)
        return Value(array.type, self.builder.load(result))

    def copy_items(self, source: Rows, target: Rows) -> None:
        with cgutils.loop_nest(self.builder, target.shape, WORD) as indexes:
            self.builder.store(self.builder.load(source.at(indexes, target.shape)), target.at(indexes, target.shape))

    def joint_shape(self, arrays: list[Rows]) -> list[Any]:
        builder, shape = self.builder, list(max((each.shape for each in arrays), key=len))
        for each in arrays:
            for axis, length in enumerate(each.shape, -len(each.shape)):
                shape[axis] = builder.select(builder.icmp_signed("==", shape[axis], WORD(1)), length, shape[axis])
                differs = [builder.icmp_signed("!=", length, other) for other in (shape[axis], WORD(1))]
                self.fail_if(builder.and_(*differs), "combines arrays whose shapes do not fit")
        return shape

    def new(self, kind: Any, shape: list[Any]) -> Value:
        return Value(kind, allocation.new_array(self.context, self.builder, kind, shape))

    def rows(self, array: Value) -> Rows:
        return Rows(self.context, self.builder, array)

    def fail_if(self, condition: Any, reason: str) -> None:
        emit.fail_if(self.context, self.builder, condition, reason)


def as_data(builder: Any, value: Any) -> Any:
    """In memory, a truth value takes a byte."""
    return builder.zext(value, emit.like(value, BYTE)) if value.type == emit.like(value, BIT) else value


def call_loop(context: Any, builder: Any, ufunc: Any, items: list[Any], *arrays: list[Any]) -> None:
    """Call NumPy's own loop for a ufunc, with the addresses of its operands, their lengths and their strides."""
    name = symbols.name_of_loop(ufunc, "".join(as_dtype(item).char for item in items))
    info = builder.module.globals.get(name) or ir.GlobalVariable(builder.module, ir.ArrayType(BYTES, 3), name)
    loop, method, data = (builder.load(cgutils.gep_inbounds(builder, info, 0, i)) for i in range(3))
    addresses = [each if each.type == WORD else builder.bitcast(each, BYTES) for each in arrays[0]]
    tables = [cgutils.pack_array(builder, each) for each in (addresses, *arrays[1:])]
    places = [builder.bitcast(cgutils.alloca_once_value(builder, each), BYTES) for each in tables]
    status = builder.call(builder.bitcast(loop, LOOP.as_pointer()), [method, *places, data])
    emit.fail_if(context, builder, builder.icmp_signed("!=", status, STATUS(0)), f"met an error in {ufunc.__name__}")
