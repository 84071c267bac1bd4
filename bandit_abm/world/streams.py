"""Random numbers. Each use has its own stream, and run i's numbers depend on the seed and i alone."""

import secrets
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
from numpy.random import PCG64, SFC64, Generator, SeedSequence

from bandit_abm.errors import InputError
from bandit_abm.spec import limits

PLAY, PARAMETERS, PLACES, GRAPHS, CHOICES, NEWCOMERS, BIRTHS, CONTEXTS = range(8)
WORLDS = ("arms_rng", "rewards_rng")
STATE_WORDS = 4
ANY_SEED = SeedSequence(0)  # for a generator whose state is set at once


def stream(seed: int, use: tuple[int, ...], runs: range, words_per_run: int) -> PCG64:
    """The stream of one use, at the point where `runs` begin."""
    return PCG64(SeedSequence(seed, spawn_key=use)).advance(runs.start * words_per_run)  # type: ignore[return-value]


def uniforms(seed: int, use: tuple[int, ...], runs: range, shape: tuple[int, ...]) -> np.ndarray:
    """Numbers in [0, 1), of `shape` for each run."""
    return Generator(stream(seed, use, runs, int(np.prod(shape)))).random((len(runs), *shape))


def states(seed: int, use: int, runs: range, count: int) -> np.ndarray:
    """For each run, the starting states of `count` generators."""
    return stream(seed, (use,), runs, count * STATE_WORDS).random_raw((len(runs), count, STATE_WORDS))


def generator(state: np.ndarray) -> Generator:
    bits = SFC64(ANY_SEED)
    bits.state = {"bit_generator": "SFC64", "state": {"state": state}, "has_uint32": 0, "uinteger": 0}
    return Generator(bits)


class RunStreams:
    """The generators of one run of a Mesa model."""

    def __init__(self, rng: Any, run: int, num_agents: int) -> None:
        self.seed, self.run = seed_of(rng), limits.whole("run", run, 0, limits.SEED)
        self.runs = range(self.run, self.run + 1)
        self.for_mesa = self.seed + self.run * (limits.SEED + 1)
        self.agents = states(self.seed, CHOICES, self.runs, num_agents)[0]

    def for_world(self) -> dict[str, Generator]:
        return dict(zip(WORLDS, map(generator, states(self.seed, PLAY, self.runs, len(WORLDS))[0]), strict=True))

    def for_evolution(self) -> Generator:
        return generator(states(self.seed, BIRTHS, self.runs, 1)[0, 0])

    def give_generators(self, seat: Any) -> None:
        """Those of its place: one for its agent, and one for its visitors."""
        seat.rng = self.for_place(seat.place, self.agents)
        if seat.visitor:
            seat.visitor.rng = self.for_place(seat.place, self.visitors, CONTEXTS)

    def for_place(self, place: int, founders: np.ndarray, *use: int) -> Generator:
        if place < len(founders):
            return generator(founders[place])
        return Generator(SFC64(SeedSequence(self.seed, spawn_key=(NEWCOMERS, self.run, place + 1, *use))))

    @cached_property
    def visitors(self) -> np.ndarray:
        return states(self.seed, CONTEXTS, self.runs, len(self.agents))[0]


def seed_of(rng: Any) -> int:
    """An integer seed from anything that Mesa takes as `rng`."""
    if rng is None:
        return secrets.randbits(48)
    if isinstance(rng, Real):
        return limits.whole("rng", rng, 0, limits.SEED)
    try:
        return int(np.random.default_rng(rng).integers(2**48))
    except (TypeError, ValueError):
        raise InputError(f"rng must be a whole number, or a NumPy generator or seed, not {rng!r:.60}.") from None
