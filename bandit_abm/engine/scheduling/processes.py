"""Plays blocks of the Mesa model in other processes, since Python's threads share one core."""

import multiprocessing
import os
import signal
from concurrent.futures import CancelledError, wait
from functools import cached_property
from typing import Any

from bandit_abm.engine.job import Job
from bandit_abm.engine.python_backend import Report, play_in_mesa
from bandit_abm.engine.results.traces import replay_in_mesa
from bandit_abm.engine.scheduling import serializing
from bandit_abm.engine.verify import users_code


class Away:
    """One job's way to other processes."""

    def __init__(self, job: Job, processes: int) -> None:
        self.job, self.processes = job, processes
        self.is_open = processes > 0 and not multiprocessing.current_process().daemon  # which may have no children

    @cached_property
    def parcel(self) -> bytes:
        return serializing.pack(self.job)

    def play(self, runs: range, report: Report) -> Any:
        """None if it could not be done there. Played here, the block then works, or raises Python's own error."""
        if not self.is_open:
            return None
        import loky  # unlike multiprocessing, it does not run the user's script again

        pool = loky.get_reusable_executor(
            self.processes, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN)
        )
        try:
            block = pool.submit(play_parcel, self.parcel, runs, os.getpid())
            while not wait([block], timeout=0.1).done:
                report(0)
            tallies = block.result()
        except CancelledError:
            pool.shutdown(wait=False, kill_workers=True)
            raise
        except Exception:
            self.is_open = False
            return None
        report(self.job.pulls_per_run * len(runs))
        return tallies


def play_parcel(parcel: bytes, runs: range, parent: int) -> Any:
    def leave_with_parent(pulls: int) -> None:
        if os.name == "posix" and os.getppid() != parent:
            os._exit(1)

    with serializing.unpacked(parcel) as job:
        return play_here(job, runs, leave_with_parent)


def play_here(job: Job, runs: range, report: Report) -> Any:
    with users_code.leaving_no_trace(job):
        return (replay_in_mesa if job.detail else play_in_mesa)(job, runs, report)
