"""NumPy's `Generator(SFC64)` as five words of a record.

A block of runs then needs no Python object for each, and a draw is a few instructions in line.
numba's own distributions run on top of it, and give NumPy's numbers.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, overload_attribute, register_model
from numba.np.random import generator_core

WORDS = 5  # SFC64's four, and the unused half of a 64-bit draw
INLINE = {"forceinline": True, "_nrt": False}


class Rng(types.NumPyRandomGeneratorType):
    def __init__(self) -> None:
        types.Type.__init__(self, "Rng")


rng_type = Rng()
register_model(Rng)(models.OpaqueModel)


@intrinsic
def words_of(typing: Any, rng: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], cgutils.intp_t.as_pointer())

    return types.CPointer(types.uint64)(rng), emit


@intrinsic
def advance(typing: Any, rng: Any) -> Any:
    """One step of SFC64."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word = ir.IntType(64)
        state = builder.bitcast(arguments[0], word.as_pointer())
        places = [builder.gep(state, [word(i)]) for i in range(4)]
        a, b, c, counter = map(builder.load, places)
        drawn = builder.add(builder.add(a, b), counter)
        rotated = builder.or_(builder.shl(c, word(24)), builder.lshr(c, word(40)))
        new = [
            builder.xor(b, builder.lshr(b, word(11))),
            builder.add(c, builder.shl(c, word(3))),
            builder.add(rotated, drawn),
            builder.add(counter, word(1)),
        ]
        for value, place in zip(new, places, strict=True):
            builder.store(value, place)
        return drawn

    return types.uint64(rng), emit


@overload_attribute(Rng, "bit_generator", jit_options=INLINE)
def bit_generator(rng):  # type: ignore[no-untyped-def]
    return lambda rng: rng


def next_double(bitgen: Any) -> float:
    return np.int64(advance(bitgen) >> np.uint64(11)) * 2.0**-53


def next_uint64(bitgen: Any) -> int:
    return advance(bitgen)


def next_uint32(bitgen: Any) -> Any:
    words = words_of(bitgen)
    spare = words[4]
    if spare:
        words[4] = 0
        return np.uint32(spare)
    drawn = advance(bitgen)
    words[4] = (drawn >> np.uint64(32)) | np.uint64(2**32)
    return np.uint32(drawn)


for source in (next_double, next_uint64, next_uint32):
    overload(getattr(generator_core, source.__name__), jit_options=INLINE, strict=False)(
        lambda bitgen, source=source: source if bitgen == rng_type else None
    )
