"""Random numbers. Each use has its own stream, and run i's numbers depend on the seed and i alone."""

import numpy as np
from numpy.random import PCG64, SFC64, Generator, SeedSequence

PLAY, PARAMETERS, PLACES, GRAPHS = range(4)
GENERATORS = ("arms_rng", "rewards_rng", "choices_rng")
STATE_WORDS = 4
ANY_SEED = SeedSequence(0)  # for a generator whose state is set at once


def stream(seed: int, use: tuple[int, ...], runs: range, words_per_run: int) -> PCG64:
    """The stream of one use, at the point where `runs` begin."""
    return PCG64(SeedSequence(seed, spawn_key=use)).advance(runs.start * words_per_run)  # type: ignore[return-value]


def uniforms(seed: int, use: tuple[int, ...], runs: range, shape: tuple[int, ...]) -> np.ndarray:
    """Numbers in [0, 1), of `shape` for each run."""
    return Generator(stream(seed, use, runs, int(np.prod(shape)))).random((len(runs), *shape))


def states(seed: int, runs: range) -> np.ndarray:
    """For each run, the starting state of each of `GENERATORS`."""
    shape = (len(runs), len(GENERATORS), STATE_WORDS)
    return stream(seed, (PLAY,), runs, len(GENERATORS) * STATE_WORDS).random_raw(shape)


def generators(seed: int, run: int) -> dict[str, Generator]:
    made = {}
    for name, state in zip(GENERATORS, states(seed, range(run, run + 1))[0], strict=True):
        bits = SFC64(ANY_SEED)
        bits.state = {"bit_generator": "SFC64", "state": {"state": state}, "has_uint32": 0, "uinteger": 0}
        made[name] = Generator(bits)
    return made


class Batched:
    """Stands in for a generator that is only ever asked for one kind of number, and draws many at a time."""

    def __init__(self, rng: Generator) -> None:
        self.rng = rng
        self.drawn: list[float] = []

    def random(self) -> float:
        self.drawn = self.drawn or self.rng.random(256)[::-1].tolist()
        return self.drawn.pop()

    def standard_normal(self) -> float:
        self.drawn = self.drawn or self.rng.standard_normal(256)[::-1].tolist()
        return self.drawn.pop()
