"""What a study costs beyond its bare `compare` calls, for figure 2.6.

Run it with: python benchmarks/study.py
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

from bandit_abm import compare, run_study
from bandit_abm.studies.run import Study

NAME = "figure-2.6"
REPEATS = 5


def seconds(work: Callable[[Path], Any]) -> float:
    """Each repeat gets an empty folder, so that nothing is resumed."""
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        work(Path(folder))
        return time.perf_counter() - started


def python(*arguments: Any) -> None:
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:  # which also warms the compile cache
        write_up = Study(NAME, folder).simulate()
    # The same work: the 26 settings, and the fresh runs of each rule's best.
    jobs = [setting.job for setting in write_up.grid.settings + write_up.best]
    calls = [(job.blueprint.population.text, job.runs, job.steps, job.seed) for job in jobs]
    script = f"from bandit_abm import compare\nfor call in {calls}: compare(*call).summary"
    works: dict[str, Callable[[Path], Any]] = {
        "bare": lambda out: [compare(*call).summary for call in calls],
        "parts": lambda out: Study(NAME, out).simulate(),
        "whole": lambda out: run_study(NAME, out),
        "bare process": lambda out: python("-c", script),
        "whole process": lambda out: python("-m", "bandit_abm", "study", NAME, "--out", out),
    }
    # In turns, so that a busy moment does not fall on one side.
    rounds = [{name: seconds(work) for name, work in works.items()} for _ in range(REPEATS)]
    times = {name: median(each[name] for each in rounds) for name in works}

    print(f"| {NAME}, median of {REPEATS} | study | its {len(calls)} bare `compare` calls | extra |")
    print("| --- | --- | --- | --- |")
    for title, study, bare in (
        ("planned, simulated and stored", times["parts"], times["bare"]),
        ("with tables, figures and report", times["whole"], times["bare"]),
        ("as a whole process", times["whole process"], times["bare process"]),
    ):
        print(f"| {title} | {study:.2f} s | {bare:.2f} s | {study - bare:+.2f} s ({study / bare - 1:+.0%}) |")


if __name__ == "__main__":
    main()
