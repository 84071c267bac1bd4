import resource
import signal
from pathlib import Path

import pytest

from bandit_abm import run_study
from bandit_abm.studies.run import Study

GATED = """
populations = ["ucb(c=$c)", "gated", "greedy"]
agents = ["gated.py"]
runs = 10
steps = 20
curve = "regret"
sweep.c = [1, 2]
"""
KEPT = "The finished parts are kept: the same command goes on from them."


def parts():
    return {file.name: file.stat().st_mtime_ns for file in Path("results/mine/parts").glob("*.npz")}


def files(folder):
    return {file.name: file.read_bytes() for file in Path(folder).iterdir() if file.is_file()}


def test_a_study_that_is_interrupted_and_then_killed_ends_as_an_unbroken_one(command, gate, until):
    Path("mine.toml").write_text(GATED)
    process = command("mine.toml")
    until(lambda: process.pid in gate.held() and len(parts()) == 2, process)
    finished = parts()
    process.send_signal(signal.SIGINT)
    assert process.communicate()[1].splitlines()[-1] == f"Stopped. {KEPT}"
    assert process.returncode == 130

    process = command("mine.toml")
    until(lambda: process.pid in gate.held(), process)
    process.kill()
    process.wait()

    gate.open()
    process = command("mine.toml")
    assert "Found 2 of 4 settings finished" in process.communicate()[0]
    assert process.returncode == 0
    assert finished.items() < parts().items()
    run_study("mine.toml", out="unbroken")
    assert files("results/mine") == files("unbroken")


def test_a_full_disk_is_one_line_and_loses_nothing(command, simulated, assert_same_tables):
    keys = {"populations": ["ucb", "ucb + greedy + random"], "runs": 10, "steps": 200}
    Path("mine.toml").write_text("\n".join(f"{key} = {value}" for key, value in keys.items()))
    unbroken = simulated(keys)
    process = command("mine.toml", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000)))
    assert process.communicate()[1] == f"error: cannot write to 'results/mine': File too large. {KEPT}\n"
    assert process.returncode == 1
    assert [file.suffix for file in Path("results/mine/parts").iterdir()] == [".npz"]
    finished = parts()
    assert_same_tables(simulated("mine.toml"), unbroken)
    assert finished.items() < parts().items()


def test_an_interrupt_in_python_stops_the_work_under_way():
    def interrupt(share):
        if share:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Study({"populations": ["ucb"], "runs": 10_000, "steps": 10_000_000}).simulate(progress=interrupt)
    assert not Path("results").exists()


def test_running_a_finished_study_again_changes_nothing():
    run_study("figure-2.3", runs=3, steps=5)
    before = files("results/figure-2.3")
    run_study("figure-2.3", runs=3, steps=5, workers=1)
    assert files("results/figure-2.3") == before
    assert not Path("results/figure-2.3/earlier-1").exists()
