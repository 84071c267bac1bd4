"""Plays the pieces of some work on every core."""

import ctypes
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from itertools import count
from typing import Any

from bandit_abm.engine.compiled import cache, precompile, scratch
from bandit_abm.engine.compiled.layout import Uncompilable
from bandit_abm.engine.job import Progress
from bandit_abm.engine.scheduling import processes
from bandit_abm.engine.scheduling.work import Work
from bandit_abm.engine.verify.agreement import Verdict
from bandit_abm.spec import limits

LOOK_AHEAD = 50  # jobs, whose units are compiled together
WORTH_PROCESSES = 2.0  # seconds of work left, since a process takes about one to start
PREPARING = threading.Lock()  # the page compiles from several threads
IN_PYTHON = threading.Lock()  # threads would only fight over Python's lock


def to_stderr(note: str) -> None:
    print(note, file=sys.stderr)


def run[T](
    works: Sequence[Work],
    gatherer: Callable[[Any], T],
    workers: int | None = None,
    progress: Progress | None = None,
    tell: Callable[[str], None] = to_stderr,
) -> list[T]:
    """For each work, a gatherer of its job, to which all its pieces' results have been added in order.

    `progress` is called in this thread with the share done, several times a second. It may raise to stop.
    """
    is_verified = False
    while True:
        try:
            with Scheduler(works, workers or cores(), progress) as scheduler:
                if not is_verified:
                    scheduler.verify(tell)
                is_verified, gathered = True, [gatherer(work.job) for work in works]
                for index, result in scheduler.results():
                    gathered[index].add(result)  # type: ignore[attr-defined]
                return gathered
        except CompiledFailure as failure:
            # Python then gives the right numbers, or its own error with a traceback.
            for work in works if isinstance(failure.objection, cache.NumbaFailure) else [failure.work]:
                work.verdict = Verdict(failure.objection)
            tell(failure.work.note)


class Pile:
    """The gatherer that only keeps the results."""

    def __init__(self, job: Any) -> None:
        self.results: list[Any] = []

    def add(self, result: Any) -> None:
        self.results.append(result)


class CompiledFailure(Exception):
    def __init__(self, work: Work, objection: Uncompilable) -> None:
        self.work, self.objection = work, objection


@contextmanager
def blaming(work: Work) -> Iterator[None]:
    try:
        yield
    except Uncompilable as objection:
        raise CompiledFailure(work, objection) from None


class Scheduler:
    """Users' code runs only in its threads, so that this one is free to notice Ctrl-C."""

    def __init__(self, works: Sequence[Work], workers: int, progress: Progress | None) -> None:
        self.works, self.progress = works, progress
        # Each thread holds the state of at least one run.
        self.workers = min([workers, *(2 * limits.RUN_BYTES // work.job.config.run_bytes for work in works)])
        self.pool = ThreadPoolExecutor(self.workers)
        self.size = sum(work.size for work in works)
        self.done: dict[int, int] = {}  # by thread
        self.busy: set[int] = set()  # threads
        self.slow_size, self.slow_done, self.slow_since = 0, 0, 0.0
        self.stopped = False

    def __enter__(self) -> "Scheduler":
        return self

    def __exit__(self, kind: type | None, *_: Any) -> None:
        """A piece stops when it next reports. One that is in an endless loop never does."""
        self.stopped = True
        for waits in count():
            if not (busy := list(self.busy)):
                break
            for thread in busy:
                scratch.interrupt(thread)
                if kind is KeyboardInterrupt and waits == 25:
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(kind))
            time.sleep(0.02)
        self.pool.shutdown()

    def verify(self, tell: Callable[[str], None]) -> None:
        for work in self.works:
            with PREPARING:
                work.verdict = (
                    self._await(self._submit(work.verify)) if work.job.config.users_classes else work.verify()
                )
            if work.note:
                tell(work.note)

    def results(self) -> Iterator[tuple[int, Any]]:
        """In the order of the pieces, with few enough under way to bound memory."""
        self.slow_size = sum(work.size for work in self.works if work.holds_lock)
        waiting: deque[tuple[int, Future[Any]]] = deque()
        for item in self._submit_all():
            waiting.append(item)
            if len(waiting) > 4 * self.workers:
                yield waiting[0][0], self._await(waiting.popleft()[1])
        yield from ((index, self._await(piece)) for index, piece in waiting)

    def _submit_all(self) -> Iterable[tuple[int, Future[Any]]]:
        for index, work in enumerate(self.works):
            if not work.in_python:
                self._load(work, self.works[index : index + LOOK_AHEAD])
            away = processes.Away(work, self.workers - 1) if work.holds_lock else None
            yield from ((index, self._submit(self._play, work, piece, away)) for piece in work.pieces())

    def _load(self, work: Work, coming: Sequence[Work]) -> None:
        with PREPARING, blaming(work):
            if self.workers > 1 and precompile.is_possible() and cache.missing(work.units()):
                units = cache.missing(unit for each in coming if not each.in_python for unit in each.units())
                precompile.compile_all(units, self.workers)
            work.load()

    def _submit(self, task: Callable[..., Any], *arguments: Any) -> Future[Any]:
        def while_busy() -> Any:
            self.busy.add(threading.get_ident())
            try:
                self._report(0)
                return task(*arguments)
            finally:
                self.busy.discard(threading.get_ident())

        return self.pool.submit(while_busy)

    def _play(self, work: Work, piece: Any, away: processes.Away | None) -> Any:
        with blaming(work):
            return self._play_slowly(work, piece, away) if away else work.play(piece, self._report)

    def _play_slowly(self, work: Work, piece: Any, away: processes.Away) -> Any:
        """One thread plays here. Once the work proves long, the others hand their pieces to processes."""
        while not IN_PYTHON.acquire(timeout=0.05):
            self._report(0)
            if self._is_long() and (result := away.play(piece, self._report)) is not None:
                return result
        try:
            self.slow_since = self.slow_since or time.perf_counter()
            return processes.play_here(work, piece, self._report_slow)
        finally:
            IN_PYTHON.release()

    def _is_long(self) -> bool:
        seconds = time.perf_counter() - self.slow_since
        return (
            self.slow_done > 0 and seconds > 0.2 and seconds * (self.slow_size / self.slow_done - 1) > WORTH_PROCESSES
        )

    def _report_slow(self, done: int) -> None:
        self.slow_done += done
        self._report(done)

    def _report(self, done: int) -> None:
        if self.stopped:
            raise CancelledError
        thread = threading.get_ident()
        self.done[thread] = self.done.get(thread, 0) + done

    def _await(self, future: Future[Any]) -> Any:
        while True:
            finished = wait([future], timeout=0.1).done
            if self.progress:
                self.progress(sum(list(self.done.values())) / self.size)
            if finished:
                return future.result()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
