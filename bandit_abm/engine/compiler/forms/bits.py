"""NumPy's `Generator(SFC64)` as five words of a record.

A block of runs then needs no Python object for each, and a draw is a few instructions in line.
numba's own distributions run on top of it, and give NumPy's numbers.
"""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numba.np.random import generator_core

from bandit_abm.engine.compiled.layout import GENERATOR_WORDS
from bandit_abm.engine.compiler.codegen.emit import BYTES, DOUBLE, WORD, of_values, read, write


class Rng(types.Type):
    pass


rng_type = Rng("Rng")
register_model(Rng)(models.OpaqueModel)


def places(builder: Any, rng: Any) -> list[Any]:
    state = builder.bitcast(rng, WORD.as_pointer())
    return [builder.gep(state, [WORD(i)]) for i in range(GENERATOR_WORDS)]


def step(builder: Any, rng: Any) -> Any:
    """One step of SFC64."""
    state = places(builder, rng)[:4]
    a, b, c, counter = (read(builder, place, "generator") for place in state)
    drawn = builder.add(builder.add(a, b), counter)
    rotated = builder.or_(builder.shl(c, WORD(24)), builder.lshr(c, WORD(40)))
    new = [
        builder.xor(b, builder.lshr(b, WORD(11))),
        builder.add(c, builder.shl(c, WORD(3))),
        builder.add(rotated, drawn),
        builder.add(counter, WORD(1)),
    ]
    for value, place in zip(new, state, strict=True):
        write(builder, value, place, "generator")
    return drawn


@intrinsic
def next_word(typing: Any, rng: Any) -> Any:
    return of_values(types.int64, rng, work=step)


@intrinsic
def uniform(typing: Any, rng: Any) -> Any:
    def work(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.fmul(builder.sitofp(builder.lshr(step(builder, values[0]), WORD(11)), DOUBLE), DOUBLE(2.0**-53))

    return types.float64(rng), work


@intrinsic
def words_of(typing: Any, rng: Any) -> Any:
    return of_values(types.CPointer(types.int64), rng, work=lambda builder, state: places(builder, state)[0])


@intrinsic
def on_stack(typing: Any, rng: Any) -> Any:
    """A copy, which LLVM can keep in registers."""

    def work(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        copy = builder.bitcast(cgutils.alloca_once(builder, WORD, GENERATOR_WORDS), BYTES)
        copy_words(builder, values[0], copy)
        return copy

    return rng(rng), work


@intrinsic
def put_back(typing: Any, copy: Any, rng: Any) -> Any:
    return of_values(types.none, copy, rng, work=copy_words)


def copy_words(builder: Any, source: Any, target: Any) -> None:
    for word, place in zip(places(builder, source), places(builder, target), strict=True):
        builder.store(builder.load(word), place)


def next_half(rng: Any) -> int:
    """32 bits. The other half of a draw waits for the next call."""
    words = words_of(rng)
    drawn = words[4]
    if drawn:
        words[4] = 0
    else:
        drawn = next_word(rng)
        words[4] = (drawn >> 32) | 2**32
    return drawn & 0xFFFFFFFF


SOURCES = {"next_double": lambda bitgen: uniform(bitgen), "next_uint64": lambda bitgen: np.uint64(next_word(bitgen))}
for name, source in SOURCES.items():
    overload(getattr(generator_core, name), strict=False)(
        lambda bitgen, source=source: source if bitgen == rng_type else None
    )
