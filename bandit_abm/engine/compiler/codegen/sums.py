"""The sum of an array expression along an axis, as one loop with no array between. It adds in NumPy's order."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from bandit_abm.engine.compiled.scratch import WIDTH
from bandit_abm.engine.compiler.codegen import emit
from bandit_abm.engine.compiler.codegen.emit import WORD
from bandit_abm.engine.compiler.codegen.loops import Loops, Step
from bandit_abm.engine.compiler.codegen.operations import FLOAT, INT
from bandit_abm.engine.compiler.forms import reductions
from bandit_abm.engine.compiler.forms.vectors import VECTOR
from bandit_abm.engine.compiler.functions import Function, Value

ORDER = ir.VectorType(ir.IntType(32), WIDTH)
ZEROS = VECTOR([0.0] * WIDTH)


class Sum:
    """NumPy adds a row's items in eight strands, and whole rows one after another."""

    def __init__(self, loops: Loops, step: Step, axis: int) -> None:
        self.loops, self.builder, self.step, self.axis = loops, loops.builder, step, axis
        self.arrays = loops.arrays_in(step)
        self.shape = loops.joint_shape(list(self.arrays.values()))
        kept = self.shape[:axis] + self.shape[axis + 1 :] or [WORD(1)]
        self.result = loops.new(types.Array(FLOAT, len(kept), "C"), kept)
        self.out = loops.rows(self.result)
        self.fits, self.is_as_written = loops.as_written(self.arrays, self.shape[-1])

    def done(self) -> Value:
        builder, axis = self.builder, self.axis
        with builder.if_else(self.is_usual(), likely=True) as (usual, unusual):
            with usual:
                self.add_rows() if axis == len(self.shape) - 1 else self.add_columns()
            with unusual:
                given = self.loops.done(self.step), Value(INT, WORD(axis)), self.result
                Function(reductions.sum_into).call(self.loops.context, builder, *given)
        return self.result if len(self.shape) > 1 else Value(FLOAT, emit.read(builder, self.out.data, "items"))

    def is_usual(self) -> Any:
        builder, length = self.builder, self.shape[-1]
        if self.axis == len(self.shape) - 1:
            is_usual = builder.icmp_signed("<=", length, WORD(reductions.ONE_BLOCK))
        else:  # where a row is one item, NumPy may take the axis for a row
            is_usual = builder.or_(
                builder.icmp_signed(">", length, WORD(1)), builder.icmp_signed("<", self.shape[self.axis], WORD(WIDTH))
            )
        for each_length in self.shape:
            is_usual = builder.and_(is_usual, builder.icmp_signed(">", each_length, WORD(0)))
        return builder.and_(is_usual, self.is_as_written)

    def vector(self, indexes: Sequence[Any], start: Any) -> Any:
        rows = {key: (each.at(indexes, self.shape), self.fits[key]) for key, each in self.arrays.items()}
        return self.loops.vector(self.step, rows, start)

    def add_rows(self) -> None:
        """Eight at a time, and then two at a time if so few are left."""
        builder = self.builder
        if len(self.shape) == 1:
            self.write(self.sums_of([()]), (), WORD(0))
            return
        with (
            cgutils.loop_nest(builder, self.shape[:-2], WORD) as indexes,
            in_groups(builder, self.shape[-2], 1, WIDTH) as group,
            builder.if_else(builder.icmp_signed("==", group[1], group[2])) as cases,
        ):
            for case, rows in zip(cases, (group[:2], group), strict=True):
                with case:
                    self.write(self.sums_of([(*indexes, row) for row in rows]), indexes, group[0])

    def sums_of(self, rows: list[Sequence[Any]]) -> Any:
        """A vector with the sum of each row: of its whole vectors' strands in pairs, and then of the rest in order."""
        builder, length = self.builder, self.shape[-1]
        whole, total = builder.and_(length, WORD(-WIDTH)), cgutils.alloca_once_value(builder, ZEROS)
        with builder.if_then(builder.icmp_signed(">", whole, WORD(0))):
            strands = [cgutils.alloca_once_value(builder, ZEROS) for _ in rows]
            with emit.each_vector(builder, whole) as start:
                for own, row in zip(strands, rows, strict=True):
                    self.add_to(own, self.vector(row, start))
            parts = transposed(builder, list(map(builder.load, strands)))
            while len(parts) > 1:
                parts = list(map(builder.fadd, parts[::2], parts[1::2]))
            builder.store(parts[0], total)
        is_inside = emit.inside(builder, whole, length)
        rests = [builder.select(is_inside, self.vector(row, whole), ZEROS) for row in rows]
        for part in transposed(builder, rests)[:-1]:
            self.add_to(total, part)
        return builder.load(total)

    def add_columns(self) -> None:
        """Several vectors of the result at a time, since each addition waits for the last."""
        builder, (*rows, length) = self.builder, self.out.shape
        with builder.if_else(builder.icmp_signed("<=", length, WORD(WIDTH))) as (narrow, wide):
            with narrow:
                if not rows:
                    self.add_vectors([((), WORD(0))])
                else:
                    with in_groups(builder, rows[0], 1) as group:
                        self.add_vectors([((row,), WORD(0)) for row in group])
            with wide, cgutils.loop_nest(builder, rows, WORD) as indexes, in_groups(builder, length, WIDTH) as group:
                self.add_vectors([(indexes, start) for start in group])

    def add_vectors(self, places: list[tuple[Sequence[Any], Any]]) -> None:
        builder, axis = self.builder, self.axis
        totals = [cgutils.alloca_once_value(builder, ZEROS) for _ in places]
        with cgutils.for_range(builder, self.shape[axis]) as loop:
            for total, (indexes, start) in zip(totals, places, strict=True):
                self.add_to(total, self.vector((*indexes[:axis], loop.index, *indexes[axis:]), start))
        for total, (indexes, start) in zip(totals, places, strict=True):
            self.write(builder.load(total), indexes, start)

    def write(self, sums: Any, indexes: Sequence[Any], start: Any) -> None:
        place = emit.vector_place(self.builder, self.out.at(indexes, self.out.shape), start)
        emit.write(self.builder, sums, place, "items", 1)

    def add_to(self, total: Any, value: Any) -> None:
        self.builder.store(self.builder.fadd(self.builder.load(total), value), total)


@contextmanager
def in_groups(builder: Any, stop: Any, stride: int, size: int = 3) -> Iterator[list[Any]]:
    """A loop over `range(0, stop, stride)`, a group at a time. The last number repeats to fill the last group."""
    last = builder.and_(builder.sub(stop, WORD(1)), WORD(-stride))
    with cgutils.for_range_slice(builder, WORD(0), stop, WORD(size * stride)) as (first, _):
        rest = [builder.add(first, WORD(i * stride)) for i in range(1, size)]
        yield [first, *(builder.select(builder.icmp_signed("<", each, last), each, last) for each in rest)]


def transposed(builder: Any, rows: list[Any]) -> list[Any]:
    """The columns of eight vectors, or of one or two, whose items then come first in theirs."""
    if len(rows) <= 2:
        return [builder.shuffle_vector(rows[0], rows[-1], ORDER([i, WIDTH + i] * 4)) for i in range(WIDTH)]
    for bit in (1, 2, 4):  # each round swaps this bit of a row's number with that of a column's
        orders = [ORDER([(j & ~bit | own) + WIDTH * bool(j & bit) for j in range(WIDTH)]) for own in (0, bit)]
        rows = [builder.shuffle_vector(rows[i & ~bit], rows[i | bit], orders[bool(i & bit)]) for i in range(WIDTH)]
    return rows
