"""Small pieces of LLVM's IR that the other files share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir
from numba.core import cgutils

from bandit_abm.engine.compiled.layout import NUM_ARMS, Uncompilable
from bandit_abm.engine.compiled.scratch import STOP, WIDTH
from bandit_abm.spec.limits import ARMS

WORD, DOUBLE, BIT, BYTE = ir.IntType(64), ir.DoubleType(), ir.IntType(1), ir.IntType(8)
BYTES = BYTE.as_pointer()


def of_values(result: Any, *kinds: Any, work: Any) -> Any:
    """What an intrinsic returns, where its `work` needs only the builder and the arguments' values."""
    return result(*kinds), lambda context, builder, signature, values: work(builder, *values)


def scratch_word(builder: Any, index: int) -> Any:
    return builder.gep(builder.function.args[1], [WORD(index)])


@contextmanager
def touching(builder: Any, region: str) -> Iterator[None]:
    """Tell LLVM that the loads and stores within are in one region, which overlaps no other.

    The regions are the words of the "scratch", the "field" at each offset, a "generator", and arrays' "items".
    """
    block, first, module = builder.block, len(builder.block.instructions), builder.module
    yield
    kind = module.add_metadata([region, module.add_metadata(["memory"]), WORD(0)])
    for instruction in block.instructions[first:]:
        if instruction.opname in ("load", "store"):
            instruction.set_metadata("tbaa", module.add_metadata([kind, kind, WORD(0)]))


def read(builder: Any, place: Any, region: str, align: int | None = None) -> Any:
    with touching(builder, region):
        return builder.load(place, align=align)


def write(builder: Any, value: Any, place: Any, region: str, align: int | None = None) -> None:
    with touching(builder, region):
        builder.store(value, place, align=align)


def fail_if(context: Any, builder: Any, condition: Any, reason: str) -> None:
    """Leave the job to Python. `reason` ends the sentence "..., because it"."""
    with builder.if_then(condition, likely=False):
        context.call_conv.return_user_exc(builder, Uncompilable, (reason,))


class VolatileLoad(ir.LoadInstr):
    """LLVM never moves or drops it. Unlike an atomic load, it still lets other loads leave the loop."""

    def descr(self, text: list[str]) -> None:
        super().descr(text)
        text[-1] = text[-1].replace("load", "load volatile", 1)


def fail_if_interrupted(context: Any, builder: Any) -> None:
    """Another thread sets the word."""
    word = VolatileLoad(builder.block, scratch_word(builder, STOP))
    builder._insert(word)
    fail_if(context, builder, cgutils.is_not_null(builder, word), "was interrupted")


def call_named(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def llvm_math(builder: Any, name: str, value: Any) -> Any:
    """One of LLVM's functions of a float, or of a vector of them."""
    shape = f"v{WIDTH}" if isinstance(value.type, ir.VectorType) else ""
    return call_named(builder, f"llvm.{name}.{shape}f64", value.type, value)


def like(value: Any, element: Any) -> Any:
    """The type that holds as many of `element` as `value` holds numbers."""
    return ir.VectorType(element, WIDTH) if isinstance(value.type, ir.VectorType) else element


def filled(value: Any, number: float) -> Any:
    """A constant of `value`'s type."""
    return value.type([number] * WIDTH if isinstance(value.type, ir.VectorType) else number)


def shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), WIDTH)(order))


def splat(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, WIDTH)(ir.Undefined), value, WORD(0))
    return shuffled(builder, first, [0] * WIDTH)


def vector_place(builder: Any, data: Any, index: Any) -> Any:
    return builder.bitcast(builder.gep(data, [index]), ir.VectorType(data.type.pointee, WIDTH).as_pointer())


def inside(builder: Any, index: Any, length: Any) -> Any:
    """Which of the items from `index` on come before `length`."""
    left = splat(builder, builder.sub(length, index))
    return builder.icmp_signed("<", left.type(list(range(WIDTH))), left)


@contextmanager
def each_vector(builder: Any, length: Any) -> Iterator[Any]:
    """A loop over the start of each vector of a row. The last may reach past its end, where memory is padded."""
    count = builder.lshr(builder.add(length, WORD(WIDTH - 1)), WORD(WIDTH.bit_length() - 1))
    before, body = builder.block, builder.append_basic_block()
    builder.branch(body)
    builder.position_at_end(body)
    number = builder.phi(WORD)
    yield builder.mul(number, WORD(WIDTH), flags=["nsw"])
    following, after = builder.add(number, WORD(1), flags=["nsw"]), builder.append_basic_block()
    number.add_incoming(WORD(0), before)
    number.add_incoming(following, builder.block)
    builder.cbranch(builder.icmp_signed("<", following, count), body, after)
    builder.position_at_end(after)


def unroll_only_in_full(function: Any) -> None:
    """Most loops go round once or twice, so one of unknown length gains nothing from being unrolled."""
    hint = function.module.add_metadata([function.module.add_metadata(["llvm.loop.unroll.runtime.disable"])])
    hint.operands = (hint, *hint.operands)  # as LLVM asks of a loop's hints
    for block in function.blocks:
        if block.is_terminated and block.terminator.opname == "br":
            block.terminator.set_metadata("llvm.loop", hint)


def num_arms(builder: Any, record: Any) -> Any:
    """Compiled code never writes it, which lets LLVM load it once."""
    value = builder.load(builder.gep(builder.bitcast(record, WORD.as_pointer()), [WORD(NUM_ARMS)]))
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    value.set_metadata("range", builder.module.add_metadata([WORD(1), WORD(ARMS + 1)]))
    return value
