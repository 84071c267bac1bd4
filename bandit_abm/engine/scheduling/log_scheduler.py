"""Shares the work on a log among the cores: threads for compiled code, and processes for long work in Python."""

import multiprocessing
import signal
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import batched
from typing import Any

from bandit_abm.data.log import Log
from bandit_abm.engine.replay.replay import Replay
from bandit_abm.engine.scheduling import serializing
from bandit_abm.engine.scheduling.scheduler import WORTH_PROCESSES
from bandit_abm.engine.verify import users_code
from bandit_abm.errors import InputError

type Work = Callable[[Replay, Any], Any]
BATCHES = 25  # for each process. Each carries a copy of the log.


def spread(work: Work, replay: Replay, items: Sequence[Any], workers: int, holds_lock: bool = False) -> Iterator[Any]:
    """`work(replay, item)` for each item, in order. Work `holds_lock` if much of it is Python, whatever the rule."""
    start, left, parcel = time.perf_counter(), list(items), None
    with users_code.leaving_no_trace(replay.job):
        while left and (holds_lock or not replay.is_compiled):  # for long enough to tell how long the rest will take
            yield work(replay, left.pop(0))
            if (seconds := time.perf_counter() - start) > WORTH_PROCESSES / 10:
                is_long = seconds * len(left) / (len(items) - len(left)) > 3 * WORTH_PROCESSES
                if is_long and workers > 1 and not multiprocessing.current_process().daemon:  # which has no children
                    with suppress(InputError):  # a class that cannot be sent is played here
                        parcel = serializing.pack(replay.job)
                break
        if parcel is None:
            with ThreadPoolExecutor(workers if replay.is_compiled else 1) as pool:
                yield from in_order(lambda item: pool.submit(work, replay, item), left, workers)
            return
    import loky

    away = loky.get_reusable_executor(workers, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_DFL))
    submit = partial(away.submit, work_away, work, parcel, replay.log, replay.way, replay.is_compiled)
    for found in in_order(submit, list(batched(left, 1 + len(left) // (BATCHES * workers))), workers):
        yield from found


def work_away(work: Work, parcel: bytes, log: Log, way: str, compiled: bool, items: Sequence[Any]) -> list[Any]:
    with serializing.unpacked(parcel) as job:
        return list(map(partial(work, Replay(job, log, way, compiled)), items))


def in_order(submit: Callable[[Any], Any], items: Sequence[Any], workers: int) -> Iterator[Any]:
    """With few enough under way to bound memory."""
    waiting = deque(map(submit, items[: 2 * workers]))
    try:
        for item in items[2 * workers :]:
            waiting.append(submit(item))
            yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:  # as after an error, or Ctrl-C
        for future in waiting:
            future.cancel()
