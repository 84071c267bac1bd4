"""What the benchmarks share."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable

from bandit_abm import compare

PEAK = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]))\n"


def fastest(*tasks: Callable[[], object], repeats: int = 5) -> list[float]:
    """The least seconds that each task takes. They take turns, so that a busy moment hits all alike."""
    seconds = [[] for _ in tasks]
    for _ in range(repeats):
        for task, own in zip(tasks, seconds, strict=True):
            start = time.perf_counter()
            task()
            own.append(time.perf_counter() - start)
    return [min(own) for own in seconds]


def job(*arguments: object, **options: object) -> Callable[[], object]:
    """A call of `compare`, up to its table of curves. Its classes are compiled before it is timed."""
    compare(arguments[0], 1, 2, **options)
    return lambda: compare(*arguments, **options).curves


def process(*arguments: str, env: dict[str, str] | None = None) -> tuple[float, str]:
    """The seconds that a whole Python process takes in an empty folder, and its output."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        done = subprocess.run([sys.executable, *arguments], cwd=folder, env=env, capture_output=True, check=True)
        return time.perf_counter() - start, done.stdout.decode()


def peak_megabytes(code: str) -> float:
    """The peak memory of a process that runs `code`. It needs Linux."""
    return int(process("-c", PEAK + code)[1].split()[-1]) / 1000


def print_table(headings: list[str], rows: Iterable[Iterable[object]]) -> None:
    for row in (headings, ["---"] * len(headings)):
        print(f"| {' | '.join(row)} |")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()
