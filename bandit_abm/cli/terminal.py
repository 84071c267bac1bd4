"""Printing, progress and Ctrl-C."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, NoReturn

from bandit_abm.errors import printable

QUIET_SECONDS = 1.0  # a job that ends sooner needs no bar


def say(text: str = "", file: Any = None) -> None:
    """Print users' text with no control character, and in whatever the terminal can encode."""
    file = file or sys.stdout
    text = "\n".join(map(printable, text.split("\n")))
    try:
        print(text.encode(file.encoding or "utf-8", "replace").decode(file.encoding or "utf-8"), file=file, flush=True)
    except BrokenPipeError:  # as under `head`: the reader has gone, and the results must still be saved
        os.dup2(os.open(os.devnull, os.O_WRONLY), file.fileno())


def fail(message: str, status: int) -> NoReturn:
    say(f"error: {message}", sys.stderr)
    sys.exit(status)


def exit_on_ctrl_c(message: str = "Stopped.") -> None:
    """Exit at once. An exception could be swallowed inside the compiler, or wait on a thread."""

    def stop(*_: Any) -> None:
        show_cursor = "\x1b[?25h\n" if os.isatty(2) else ""
        os.write(2, f"{show_cursor}{message}\n".encode())
        os._exit(130)

    signal.signal(signal.SIGINT, stop)


@contextmanager
def tidy_on_ctrl_c() -> Iterator[None]:
    """While files are written, Ctrl-C raises as usual, so that half-written ones are removed."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[float], None]]:
    """Gives a function that takes the share done."""
    from bandit_abm.engine.compiled import cache as units

    units.announce = announce_compiling
    if not sys.stderr.isatty():
        yield lambda share: None
        return
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True)
    task = bar.add_task("Getting ready", total=None)
    (timer := threading.Timer(QUIET_SECONDS, bar.start)).start()
    try:
        yield lambda share: bar.update(task, description=description, completed=share, total=1)
    finally:
        timer.cancel()
        timer.join()
        bar.stop()


@cache
def announce_compiling() -> None:
    say("Compiling for this computer. That takes a few seconds, the first time only.", sys.stderr)


def print_table(table: Any) -> None:
    from bandit_abm.experiments.verdict import aligned

    say(aligned(table, os.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize) + "\n")


def save(folder: Any, files: dict[str, bytes], record: dict[str, Any]) -> None:
    with tidy_on_ctrl_c():
        if moved := folder.write(files, record):
            say(f"\nThe results that were there are now in {moved}")
    say(f"\nSaved the tables and the figure in {folder.path}")
