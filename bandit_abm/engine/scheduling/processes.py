"""Plays pieces of work in other processes, since Python's threads share one core."""

import multiprocessing
import os
import pickle
import signal
from concurrent.futures import CancelledError, wait
from functools import cached_property
from typing import Any

from bandit_abm.engine.job import Report
from bandit_abm.engine.scheduling import serializing
from bandit_abm.engine.scheduling.work import Work
from bandit_abm.engine.verify import users_code


class Away:
    """One work's way to other processes. A daemon may have no children, and a patch would not reach them."""

    def __init__(self, work: Work, processes: int) -> None:
        self.work, self.processes = work, processes
        self.is_open = processes > 0 and not multiprocessing.current_process().daemon and not work.job.patch

    @cached_property
    def serialized(self) -> bytes:
        return serializing.dumps(self.work, self.work.job)

    def play(self, piece: Any, report: Report) -> Any:
        """None if it could not be done there. Played here, the piece then works, or raises Python's own error."""
        if not self.is_open:
            return None
        import loky  # unlike multiprocessing, it does not run the user's script again

        pool = loky.get_reusable_executor(
            self.processes, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN)
        )
        try:
            future = pool.submit(play_there, self.serialized, piece, os.getpid())
            while not wait([future], timeout=0.1).done:
                report(0)
            result, done = future.result()
        except CancelledError:
            pool.shutdown(wait=False, kill_workers=True)
            raise
        except Exception:
            self.is_open = False
            return None
        report(done)
        return result


def play_there(serialized: bytes, piece: Any, parent: int) -> tuple[Any, int]:
    work, done = pickle.loads(serialized), 0

    def report(more: int) -> None:
        nonlocal done
        done += more
        if os.name == "posix" and os.getppid() != parent:
            os._exit(1)

    if not work.in_python:
        work.load()
    return play_here(work, piece, report), done


def play_here(work: Work, piece: Any, report: Report) -> Any:
    with users_code.leaving_no_trace(work.job):
        return work.play(piece, report)
