"""Replays of a log in which the rule chooses for itself."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from bandit_abm.data.log import Log
from bandit_abm.engine.compiled.layout import Layout
from bandit_abm.engine.job import Job
from bandit_abm.engine.replay import undo
from bandit_abm.engine.replay.replay import Passes, Replay
from bandit_abm.engine.replay.sampler import Sampler
from bandit_abm.spec.parts import shared

ROWS_AT_ONCE = 2_000_000  # of replays that make one piece of work
FEW = 10  # replays in a piece at most, so that there are pieces for every core


class Sampling(Replay):
    """`way` is one of the sampler's methods. Each piece gives its passes' `outputs`, and the matches of each row."""

    seat = Sampler
    outputs = ("earned", "weight", "matched")

    def __init__(
        self, job: Job, log: Log, way: str, passes: Passes, weights: np.ndarray, coins: np.ndarray, stretch: int
    ) -> None:
        # The pieces never depend on the workers, since sums of floats depend on their order.
        super().__init__(job, log, way, sample, range(len(passes.spans)), min(ROWS_AT_ONCE // len(log.arms), FEW))
        self.passes, self.weights, self.coins, self.stretch = passes, weights, coins, stretch

    @cached_property
    def values(self) -> dict[str, Any]:
        rows = {"weights": shared(self.weights, float), "coins": shared(self.coins, np.int64)}
        return super().values | rows | {"order": np.zeros(self.stretch, int)}

    def walk(self, reader: Any) -> None:
        if self.way != "match":
            super().walk(reader)
            return
        undo.refuse_iterators(reader.agent)
        before = undo.Snapshot(reader.agent)
        for start in range(reader.first, reader.last, self.stretch):
            for row in reader.order[: reader.shuffle(start)].tolist():
                if reader.match(row):
                    before = undo.Snapshot(reader.agent)
                else:
                    before.restore()

    def compiled_values(self, agent: Layout) -> dict[str, Any]:
        names = undo.fields_to_restore(agent.cls)
        slots = [
            slot
            for name, slot in agent.slots.items()
            if name in names and slot.kind in ("number", "optional", "per_arm", "array")
        ]
        words = [slot.offset + i for slot in slots for i in range(slot.words)]
        arrays = [(slot.offset, slot.ndim, np.dtype(slot.dtype).itemsize) for slot in slots if slot.ndim]
        tables = {"words": shared(words, np.int64), "arrays": shared(np.reshape(arrays, (-1, 3)), np.int64)}
        return self.values | tables | {"kept": np.array(words, np.int64)}


def sample(replay: Sampling, some: Sequence[int]) -> tuple[np.ndarray, np.ndarray | float]:
    passes, matches = replay.passes[some[0] : some[-1] + 1], np.zeros(len(replay.log.arms))
    return replay.read(passes, matches), 0.0 if passes.settings["split"].all() else matches


class Tally:
    """Gathers the pieces."""

    def __init__(self, job: Job) -> None:
        self.outputs: list[np.ndarray] = []
        self.matches = np.zeros(job.steps)

    def add(self, piece: tuple[np.ndarray, np.ndarray | float]) -> None:
        self.outputs.append(piece[0])
        self.matches += piece[1]
