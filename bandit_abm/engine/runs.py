"""Plays jobs: cuts their runs into blocks, for either back end."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bandit_abm.engine import python_backend
from bandit_abm.engine.compiled import readout
from bandit_abm.engine.compiled.block import Block
from bandit_abm.engine.compiled.cache import Unit
from bandit_abm.engine.compiled.kernels.state import LANES
from bandit_abm.engine.compiled.program import Program
from bandit_abm.engine.job import Job, Progress, Report
from bandit_abm.engine.results.merging import Totals
from bandit_abm.engine.results.outcome import Outcome
from bandit_abm.engine.scheduling import scheduler
from bandit_abm.engine.scheduling.work import Work
from bandit_abm.engine.verify.agreement import Verdict
from bandit_abm.engine.verify.runs import RunCheck

BLOCK_WORK = 20_000_000  # enough that a block's set-up in Python does not show
BLOCK_BYTES = 8_000_000
MESA_BLOCK_PULLS = 20_000


def run_jobs(
    jobs: Sequence[Job], workers: int | None = None, progress: Progress | None = None, told: set[str] | None = None
) -> list[Outcome]:
    """It prints each note, such as why a job must run in the Mesa model, unless that is in `told`, which it joins."""
    works = list(map(Runs, jobs))
    gathered = play(works, Totals, workers, progress, told)
    return [replace(totals.outcome(), note=work.note) for totals, work in zip(gathered, works, strict=True)]


def play[T](
    works: Sequence[Work],
    gatherer: Callable[[Job], T],
    workers: int | None,
    progress: Progress | None,
    told: set[str] | None = None,
) -> list[T]:
    told = set() if told is None else told

    def tell(note: str) -> None:
        if note not in told:
            told.add(note)
            scheduler.to_stderr(note)

    for note in (note for work in works for note in work.job.notes):
        tell(f"note: {note}")
    return scheduler.run(works, gatherer, workers, progress, tell)


class Runs(Work):
    """The blocks, and the order of merging them, do not depend on the number of workers."""

    slow_place = "the Mesa model"

    def __init__(self, job: Job) -> None:
        super().__init__(job, job.pulls)

    def verify(self) -> Verdict:
        return RunCheck(self.job).verdict()

    def units(self) -> list[Unit]:
        self.compiled = self.compiled or Program(self.job, self.verdict.findings)
        return self.compiled.units()

    def load(self) -> None:
        self.units()
        self.compiled.load()

    def pieces(self) -> Iterator[range]:
        job, runs = self.job, self.job.played_runs
        if self.in_python:
            return cut(runs, min(MESA_BLOCK_PULLS // job.pulls_per_run, len(runs) // 32))
        size = BLOCK_WORK // (job.steps * job.work_per_step)
        size = -(-size // LANES) * LANES if size >= LANES else max(size, min(LANES, -(-len(runs) // 8)))
        run_bytes = job.config.run_bytes + self.verdict.agent_bytes * job.config.num_agents
        return cut(runs, min(size, BLOCK_BYTES // run_bytes))

    def play(self, runs: range, report: Report) -> Any:
        if self.in_python:
            return (python_backend.trace if self.job.detail else python_backend.tally)(self.job, runs, report)
        return (readout.trace if self.job.detail else readout.tally)(Block(self.compiled, runs), report)


def cut(runs: Sequence[int], size: int) -> Iterator[range]:
    """Into stretches of consecutive runs, none longer than `size`."""
    size = max(size, 1)
    if isinstance(runs, range) and runs.step == 1:
        return (runs[first : first + size] for first in range(0, len(runs), size))
    stretches = np.split(runs, np.flatnonzero(np.diff(runs) != 1) + 1)
    return (block for each in stretches for block in cut(range(each[0], each[-1] + 1), size))
