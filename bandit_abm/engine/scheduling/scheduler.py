"""Cuts jobs into blocks of runs, and plays them on every core."""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from typing import Any

import numpy as np

from bandit_abm.engine.compiled import cache, precompile
from bandit_abm.engine.compiled.kernels.state import LANES
from bandit_abm.engine.compiled.layout import Uncompilable
from bandit_abm.engine.compiled.program import Program
from bandit_abm.engine.job import Job
from bandit_abm.engine.python_backend import play_compiled
from bandit_abm.engine.results.merging import Totals
from bandit_abm.engine.results.outcome import Outcome
from bandit_abm.engine.results.traces import replay_compiled
from bandit_abm.engine.scheduling import processes
from bandit_abm.engine.verify import agreement
from bandit_abm.spec import limits

Progress = Callable[[float], None]
BLOCK_WORK = 20_000_000  # enough that a block's set-up in Python does not show
BLOCK_BYTES = 8_000_000
LOOK_AHEAD = 50  # jobs, whose units are compiled together
MESA_BLOCK_PULLS = 20_000
WORTH_PROCESSES = 2.0  # seconds of work left, since a process takes about one to start
PREPARING = threading.Lock()  # the page compiles from several threads
IN_MESA = threading.Lock()  # threads would only fight over Python's lock


def run_jobs(
    jobs: Sequence[Job], workers: int | None = None, progress: Progress | None = None, told: set[str] | None = None
) -> list[Outcome]:
    """`progress` is called in this thread with the share done, several times a second. It may raise to stop.

    A job that must run in the Mesa model prints why, unless that line is in `told`, which it then joins.
    """
    told = set() if told is None else told

    def tell(note: str) -> None:
        if note not in told:
            told.add(note)
            print(note, file=sys.stderr)

    return [replace(totals.outcome(), note=note) for totals, note in play_jobs(jobs, Totals, workers, progress, tell)]


def play_jobs[T](
    jobs: Sequence[Job],
    gatherer: Callable[[Job], T],
    workers: int | None,
    progress: Progress | None,
    tell: Callable[[str], None],
) -> list[tuple[T, str]]:
    """For each job, a gatherer that all its blocks have been added to, and why it ran in the Mesa model, if it did."""
    with PREPARING:
        verdicts = list(map(agreement.verdict_on, jobs))
    while True:
        notes = [fallback_note(job, verdict.objection) for job, verdict in zip(jobs, verdicts, strict=True)]
        for note in filter(None, notes):
            tell(note)
        gathered = list(map(gatherer, jobs))
        try:
            Crew(jobs, verdicts, workers or cores(), progress).play(gathered)
        except CompiledFailure as failure:
            # Python then gives the right numbers, or its own error with a traceback.
            verdicts[failure.index] = agreement.Verdict(failure.objection)
        else:
            return list(zip(gathered, notes, strict=True))


class CompiledFailure(Exception):
    def __init__(self, index: int, objection: Uncompilable) -> None:
        self.index, self.objection = index, objection


class Crew:
    """Threads that play blocks. The blocks, and the order of merging them, do not depend on `workers`."""

    def __init__(
        self, jobs: Sequence[Job], verdicts: list[agreement.Verdict], workers: int, progress: Progress | None
    ) -> None:
        self.jobs, self.verdicts, self.progress = jobs, verdicts, progress
        # Each thread holds the state of at least one run.
        self.workers = min([workers, *(2 * limits.RUN_BYTES // job.config.run_bytes for job in jobs)])
        self.in_mesa = [bool(job.model or verdict.objection) for job, verdict in zip(jobs, verdicts, strict=True)]
        self.pulls = sum(job.pulls for job in jobs)
        self.done: dict[int, int] = {}  # by thread
        self.mesa_pulls = sum(job.pulls for job, in_mesa in zip(jobs, self.in_mesa, strict=True) if in_mesa)
        self.mesa_done, self.mesa_since = 0, 0.0
        self.stopped = False

    def play(self, gatherers: list[Any]) -> None:
        with ThreadPoolExecutor(self.workers) as pool:
            try:
                for index, block in self._in_order(self._submit(pool)):
                    gatherers[index].add(block)
            finally:
                self.stopped = True

    def _submit(self, pool: ThreadPoolExecutor) -> Iterator[tuple[int, Future[Any]]]:
        for index, (job, verdict) in enumerate(zip(self.jobs, self.verdicts, strict=True)):
            if self.in_mesa[index]:
                away = processes.Away(job, self.workers - 1)
                yield from ((index, pool.submit(self._play_in_mesa, job, away, runs)) for runs in mesa_blocks(job))
                continue
            with PREPARING:
                program = Program(job, verdict.arrays)
                if self.workers > 1 and precompile.is_possible() and cache.missing(program.all_units()):
                    self._compile_ahead(index)
                program.load()
            yield from (
                (index, pool.submit(self._play_compiled, index, program, runs)) for runs in blocks(job, verdict)
            )

    def _compile_ahead(self, first: int) -> None:
        coming = [i for i in range(first, len(self.jobs))[:LOOK_AHEAD] if not self.in_mesa[i]]
        programs = (Program(self.jobs[i], self.verdicts[i].arrays) for i in coming)
        if units := cache.missing(unit for program in programs for unit in program.all_units()):
            precompile.compile_all(units, self.workers)

    def _play_compiled(self, index: int, program: Program, runs: range) -> Any:
        self._report(0)
        try:
            return (replay_compiled if program.job.detail else play_compiled)(program, runs, self._report)
        except Uncompilable as objection:
            raise CompiledFailure(index, objection) from None

    def _play_in_mesa(self, job: Job, away: processes.Away, runs: range) -> Any:
        """One thread plays here. Once the job proves long, the others hand their blocks to processes."""
        while not IN_MESA.acquire(timeout=0.05):
            self._report(0)
            if self._is_long() and (tallies := away.play(runs, self._report)):
                return tallies
        try:
            self.mesa_since = self.mesa_since or time.perf_counter()
            return processes.play_here(job, runs, self._report_mesa)
        finally:
            IN_MESA.release()

    def _is_long(self) -> bool:
        seconds = time.perf_counter() - self.mesa_since
        return (
            self.mesa_done > 0
            and seconds > 0.2
            and seconds * self.mesa_pulls / self.mesa_done - seconds > WORTH_PROCESSES
        )

    def _report_mesa(self, pulls: int) -> None:
        self.mesa_done += pulls
        self._report(pulls)

    def _report(self, pulls: int) -> None:
        if self.stopped:
            raise CancelledError
        thread = threading.get_ident()
        self.done[thread] = self.done.get(thread, 0) + pulls

    def _in_order(self, submitted: Iterable[tuple[int, Future[Any]]]) -> Iterator[tuple[int, Any]]:
        """Results in the order of submission, with few enough under way to bound memory."""
        waiting: deque[tuple[int, Future[Any]]] = deque()
        for item in submitted:
            waiting.append(item)
            if len(waiting) > 4 * self.workers:
                yield self._await(*waiting.popleft())
        while waiting:
            yield self._await(*waiting.popleft())

    def _await(self, index: int, block: Future[Any]) -> tuple[int, Any]:
        while True:
            finished = wait([block], timeout=0.1).done
            if self.progress:
                self.progress(sum(list(self.done.values())) / self.pulls)
            if finished:
                return index, block.result()


def blocks(job: Job, verdict: agreement.Verdict) -> Iterator[range]:
    size = BLOCK_WORK // (job.steps * job.work_per_step)
    size = -(-size // LANES) * LANES if size >= LANES else max(size, min(LANES, -(-len(job.played_runs) // 8)))
    run_bytes = job.config.run_bytes + verdict.agent_bytes * job.config.num_agents
    return cut(job.played_runs, min(size, BLOCK_BYTES // run_bytes))


def mesa_blocks(job: Job) -> Iterator[range]:
    return cut(job.played_runs, min(MESA_BLOCK_PULLS // job.pulls_per_run, len(job.played_runs) // 32))


def cut(runs: Sequence[int], size: int) -> Iterator[range]:
    """Into stretches of consecutive runs, none longer than `size`."""
    size = max(size, 1)
    if isinstance(runs, range) and runs.step == 1:
        return (runs[first : first + size] for first in range(0, len(runs), size))
    stretches = np.split(runs, np.flatnonzero(np.diff(runs) != 1) + 1)
    return (block for each in stretches for block in cut(range(each[0], each[-1] + 1), size))


def fallback_note(job: Job, objection: Uncompilable | None) -> str:
    if objection is None:
        return ""
    names = " or ".join(cls.__name__ for cls in job.config.users_classes) or "the job"
    return f"note: {names} runs in the Mesa model, which is far slower, because {objection.explain()}"


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
