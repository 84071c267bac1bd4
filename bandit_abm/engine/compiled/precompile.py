"""Compiles the units that jobs will need on several cores. Compiling holds Python's lock, so that takes processes."""

import multiprocessing
import os
import signal
import sys
import threading
import warnings
from contextlib import suppress

from bandit_abm.engine.compiled import cache

MOST = 256  # units, since a byte numbers each
PATIENCE = 30  # seconds for a helper's last unit


def is_possible() -> bool:
    """Only a fork starts soon enough to help. It is safe on Linux, in a program that is not a server or a worker."""
    is_main = threading.current_thread() is threading.main_thread() and not multiprocessing.parent_process()
    return sys.platform == "linux" and is_main


def compile_all(units: list[cache.Unit], workers: int) -> None:
    """The helpers leave their units in the cache on disk. Any that they fail to is compiled when it is needed."""
    first, *rest = units[:MOST]
    cache.addresses(*first)  # which readies numba, for all
    turns, inlet = os.pipe()
    os.write(inlet, bytes(reversed(range(len(rest)))))
    os.close(inlet)

    def work() -> None:
        while turn := os.read(turns, 1):
            cache.addresses(*rest[turn[0]])

    def help_out() -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        with suppress(Exception):
            work()
        os._exit(0)

    fork = multiprocessing.get_context("fork")
    helpers = []
    try:
        with suppress(OSError), warnings.catch_warnings(action="ignore"):  # of threads, whose locks they never take
            for _ in range(min(workers, len(rest)) - 1):
                (helper := fork.Process(target=help_out, daemon=True)).start()
                helpers.append(helper)
        work()
        for helper in helpers:
            helper.join(PATIENCE)
    finally:
        os.close(turns)
        for helper in helpers:
            helper.kill()
