"""Hands the missing parts to an executor, and stores each as it comes back."""

import pickle
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

from bandit_abm.engine.job import Job, Progress
from bandit_abm.engine.results.outcome import Outcome
from bandit_abm.engine.scheduling import serializing
from bandit_abm.errors import InputError
from bandit_abm.experiments.estimates import estimate
from bandit_abm.experiments.tables import Columns
from bandit_abm.studies.keys import software
from bandit_abm.studies.settings import Setting
from bandit_abm.studies.store import Parts

Task = Callable[[Job, int, Progress | None], Outcome | Columns]
THREADS_PER_PART = 4  # a quick part has too few blocks of runs to keep more busy
PARTS_UNDER_WAY = 500
BYTES_UNDER_WAY = 500_000_000  # each parcel carries its own copy of the data


class Work:
    """The parts of one study: those found in `store`, and those made since."""

    def __init__(self, store: Parts) -> None:
        self.store = store
        self.parts: dict[str, Outcome] = {}
        self.shares: dict[str, float] = {}  # done, of each part under way in this process
        self.stopped = False
        self.told: set[str] = set()

    def missing(self, settings: Sequence[Setting]) -> dict[str, Job]:
        """Takes in what is stored, and returns the jobs that are left."""
        for key in {setting.part for setting in settings} - self.parts.keys():
            if part := self.store.read(key):
                self.parts[key] = part
        return {setting.part: setting.job for setting in settings if setting.part not in self.parts}

    def finish(
        self, settings: Sequence[Setting], executor: Executor | None, workers: int | None, tell: Progress
    ) -> None:
        """`tell` is given the share of these settings' work that is done, as pulls, several times a second."""
        jobs, pulls = self.missing(settings), sum(setting.job.pulls for setting in settings)
        wanted = {setting.part: setting.job for setting in settings if setting.has_estimates}
        bare = {key: job for key, job in wanted.items() if key in jobs or not self.parts[key].estimates}
        # Estimates take two more plays, which a stored part gets without being run again.
        work, stored = pulls + 2 * sum(job.pulls for job in bare.values()), pulls - sum(j.pulls for j in jobs.values())
        first = partial(play, told=self.told)
        self._do(first, jobs, executor, workers, lambda done: tell((stored + done) * pulls / work))
        self._do(estimate, bare, executor, workers, lambda done: tell((pulls + 2 * done) * pulls / work))

    def _do(
        self, task: Task, jobs: dict[str, Job], executor: Executor | None, workers: int | None, tell: Progress
    ) -> None:
        if not jobs:
            return
        with ExitStack() as stack:
            if executor is None or any(job.patch for job in jobs.values()):  # which no other process would have
                lanes, threads = shared_out(workers, list(jobs.values()))
                submit = partial(self._submit_here, stack.enter_context(ThreadPoolExecutor(lanes)), threads)
            else:
                submit = partial(self._submit_away, executor, workers or 1)
            queue, running = deque(jobs), dict[Future[Any], tuple[str, int]]()
            self.stopped, done = False, 0
            try:
                while queue or running:
                    room = BYTES_UNDER_WAY - sum(size for _, size in running.values())
                    while queue and room > 0 and len(running) < PARTS_UNDER_WAY:
                        future, size = submit(task, queue[0], jobs[queue[0]])
                        running[future], room = (queue.popleft(), size), room - size
                    finished = wait(running, 0.1, FIRST_COMPLETED).done
                    # A failure is raised only once the parts that finished with it are safe.
                    for future in sorted(finished, key=lambda f: f.cancelled() or f.exception() is not None):
                        key, _ = running.pop(future)
                        self._keep(key, future.result())
                        done += jobs[key].pulls
                    tell(done + sum(share * jobs[key].pulls for key, share in list(self.shares.items())))
            finally:
                self.stopped = True
                for future in running:
                    future.cancel()

    def _keep(self, key: str, found: Outcome | Columns) -> None:
        part = found if isinstance(found, Outcome) else replace(self.parts[key], estimates=found)
        self.store.write(key, part)
        self.parts[key] = part
        self.shares.pop(key, None)

    def _submit_here(self, pool: Executor, threads: int, task: Task, key: str, job: Job) -> tuple[Future[Any], int]:
        def report(share: float) -> None:
            if self.stopped:
                raise CancelledError
            self.shares[key] = share

        return pool.submit(task, job, threads, report), 0

    def _submit_away(self, executor: Executor, threads: int, task: Task, key: str, job: Job) -> tuple[Future[Any], int]:
        if isinstance(executor, ThreadPoolExecutor):
            return self._submit_here(executor, threads, task, key, job)
        parcel = serializing.dumps(job, job)
        return executor.submit(play_parcel, parcel, software(), threads, task), len(parcel)


def shared_out(workers: int | None, jobs: list[Job]) -> tuple[int, int]:
    """How many parts run at once on this machine, and the threads of each."""
    from bandit_abm.engine.scheduling.scheduler import cores

    workers = workers or cores()
    # A user's class may run in Python, and share its globals between threads.
    alone = any(job.config.users_classes for job in jobs)
    lanes = 1 if alone else max(1, min(len(jobs), workers // THREADS_PER_PART))
    return lanes, workers // lanes


def play(job: Job, threads: int, progress: Progress | None = None, told: set[str] | None = None) -> Outcome:
    from bandit_abm.engine.runs import run_jobs  # numba loads only where there is work

    return run_jobs([job], threads, progress, told)[0]


def play_parcel(parcel: bytes, expected: dict[str, str], threads: int, task: Task = play) -> Any:
    for name, version in expected.items():
        if software().get(name) != version:
            raise InputError(
                f"{name} is {software().get(name)} on a worker, and {version} here, so their numbers could differ."
                " Install the same on all."
            )
    return task(pickle.loads(parcel), threads, None)
