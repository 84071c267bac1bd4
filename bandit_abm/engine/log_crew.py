"""Shares the work on a log among the cores: threads for compiled code, and processes for long work in Python."""

import multiprocessing
import signal
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any

from bandit_abm.data.log import Log
from bandit_abm.engine import inspection, parcels
from bandit_abm.engine.crew import WORTH_PROCESSES
from bandit_abm.engine.log_replay import Replay
from bandit_abm.errors import InputError

type Work = Callable[[Replay, Any], Any]


def spread(work: Work, replay: Replay, items: Sequence[Any], workers: int) -> Iterator[Any]:
    """`work(replay, item)` for each item, in order, with few enough under way to bound memory."""
    if replay.is_compiled:
        with ThreadPoolExecutor(workers) as pool:
            yield from in_order(lambda item: pool.submit(work, replay, item), items, workers)
        return
    start, parcel = time.perf_counter(), None
    with inspection.leaving_no_trace(replay.job):
        yield work(replay, items[0])
        is_long = (time.perf_counter() - start) * (len(items) - 1) > 2 * WORTH_PROCESSES
        if is_long and workers > 1 and not multiprocessing.current_process().daemon:  # which may have no children
            with suppress(InputError):  # a class that cannot be sent is played here
                parcel = parcels.pack(replay.job)
        if parcel is None:
            yield from (work(replay, item) for item in items[1:])
            return
    import loky

    away = loky.get_reusable_executor(workers, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_DFL))
    yield from in_order(partial(away.submit, work_away, work, parcel, replay.log, replay.way), items[1:], workers)


def work_away(work: Work, parcel: bytes, log: Log, way: str, item: Any) -> Any:
    with parcels.unpacked(parcel) as job:
        return work(Replay(job, log, way, compiled=False), item)


def in_order(submit: Callable[[Any], Any], items: Sequence[Any], workers: int) -> Iterator[Any]:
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
