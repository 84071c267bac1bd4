"""Cuts jobs into blocks of runs, and plays them on every core."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from dataclasses import replace

from bandit_abm.engine import trust
from bandit_abm.engine.job import Job
from bandit_abm.engine.kernel import LANES
from bandit_abm.engine.outcome import Outcome
from bandit_abm.engine.players import CompiledPlayer, MesaPlayer, work_per_step
from bandit_abm.engine.tallies import Tallies
from bandit_abm.engine.totals import Totals
from bandit_abm.spec import limits

Progress = Callable[[float], None]
BLOCK_WORK = 10_000_000  # enough that a block's set-up in Python does not show
BLOCK_BYTES = 8_000_000
PREPARING = threading.Lock()  # the page compiles from several threads


def run_jobs(
    jobs: Sequence[Job], workers: int | None = None, progress: Progress | None = None, told: set[str] | None = None
) -> list[Outcome]:
    """`progress` is called in this thread with the share done, several times a second. It may raise to stop.

    A job that must run in the Mesa model prints why, unless that line is in `told`, which it then joins.
    """
    told = set() if told is None else told
    with PREPARING:
        reasons = [trust.objection(job) if job.config.users_classes else "" for job in jobs]
    while True:
        notes = [reason and fallback_note(job, reason) for job, reason in zip(jobs, reasons, strict=True)]
        for note in notes:
            if note and note not in told:
                told.add(note)
                print(note, file=sys.stderr)
        try:
            outcomes = Crew(jobs, workers or cores(), progress).play([bool(note) for note in notes])
        except CompiledFailure as failure:
            # Python then gives the right numbers, or its own error with a traceback.
            reasons[failure.index] = f"it {trust.failure(failure.error)}"
        else:
            return [replace(outcome, note=note) for outcome, note in zip(outcomes, notes, strict=True)]


class CompiledFailure(Exception):
    def __init__(self, index: int, error: Exception) -> None:
        self.index, self.error = index, error


class Crew:
    """Threads that play blocks. The blocks, and the order of merging them, do not depend on `workers`."""

    def __init__(self, jobs: Sequence[Job], workers: int, progress: Progress | None) -> None:
        self.jobs, self.progress = jobs, progress
        # Each thread holds the state of at least one run.
        self.workers = min([workers, *(2 * limits.RUN_BYTES // job.config.run_bytes for job in jobs)])
        # In the Mesa model, threads would only fight over Python's lock, and over whatever a user's code shares.
        self.one_at_a_time = threading.Lock()
        self.pulls = sum(job.pulls for job in jobs)
        self.done: dict[int, int] = {}  # by thread
        self.stopped = False

    def play(self, in_mesa: list[bool]) -> list[Outcome]:
        totals = [Totals(job) for job in self.jobs]
        with ThreadPoolExecutor(self.workers) as pool:
            try:
                for index, tallies in self._in_order(self._submit(pool, in_mesa)):
                    totals[index].add(tallies)
            finally:
                self.stopped = True
        return [total.outcome() for total in totals]

    def _submit(self, pool: ThreadPoolExecutor, in_mesa: list[bool]) -> Iterator[tuple[int, Future[Tallies]]]:
        for index, job in enumerate(self.jobs):
            with PREPARING:
                player = MesaPlayer(job) if in_mesa[index] else CompiledPlayer(job)
            for runs in blocks(job):
                yield index, pool.submit(self._play_block, index, player, runs)

    def _play_block(self, index: int, player: MesaPlayer | CompiledPlayer, runs: range) -> Tallies:
        self._report(0)
        if isinstance(player, MesaPlayer):
            with self.one_at_a_time:
                return player.play(runs, self._report)
        try:
            return player.play(runs, self._report)
        except Exception as error:
            if player.job.config.users_classes and not self.stopped:
                raise CompiledFailure(index, error) from None
            raise

    def _report(self, pulls: int) -> None:
        if self.stopped:
            raise CancelledError
        thread = threading.get_ident()
        self.done[thread] = self.done.get(thread, 0) + pulls

    def _in_order(self, submitted: Iterable[tuple[int, Future[Tallies]]]) -> Iterator[tuple[int, Tallies]]:
        """Results in the order of submission, with few enough under way to bound memory."""
        waiting: deque[tuple[int, Future[Tallies]]] = deque()
        for item in submitted:
            waiting.append(item)
            if len(waiting) > 2 * self.workers:
                yield self._await(*waiting.popleft())
        while waiting:
            yield self._await(*waiting.popleft())

    def _await(self, index: int, block: Future[Tallies]) -> tuple[int, Tallies]:
        while True:
            finished = wait([block], timeout=0.1).done
            if self.progress:
                self.progress(sum(list(self.done.values())) / self.pulls)
            if finished:
                return index, block.result()


def blocks(job: Job) -> Iterator[range]:
    size = BLOCK_WORK // (job.steps * work_per_step(job))
    size = -(-size // LANES) * LANES if size >= LANES else max(size, min(LANES, -(-job.runs // 8)))
    size = max(1, min(size, BLOCK_BYTES // job.config.run_bytes))
    return (range(first, min(first + size, job.runs)) for first in range(0, job.runs, size))


def fallback_note(job: Job, reason: str) -> str:
    names = " or ".join(cls.__name__ for cls in job.config.users_classes)
    return f"note: {names} runs in the Mesa model, which is far slower, because {reason}".rstrip(": ")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
