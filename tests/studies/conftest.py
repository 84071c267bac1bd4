import subprocess
import sys
import time
from unittest.mock import patch

import pandas as pd
import pytest

from bandit_abm import BanditAgent
from bandit_abm.spec import plugins
from bandit_abm.studies.run import Study

# It stops at a gate, so that a test can interrupt a study at a known point. Its __init__ keeps it in Python.
GATED_AGENT = """
import os, pathlib, time
from bandit_abm import RandomAgent

class GatedAgent(RandomAgent):
    def __init__(self, model):
        super().__init__(model)
        if os.path.exists({gate!r}):
            pathlib.Path({waiting!r}, str(os.getpid())).touch()
        while os.path.exists({gate!r}):
            time.sleep(0.02)
"""


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """A fresh folder, and no agent left behind."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    with patch.dict(BanditAgent.registry), patch.dict(plugins.LOADED):
        yield


@pytest.fixture
def simulated():
    """Runs a small study, or what is left of it, and draws nothing."""

    def simulate(study=None, executor=None, **keys):
        return Study(study or {"runs": 20, "steps": 30} | keys).simulate(executor).result

    return simulate


@pytest.fixture(scope="session")
def assert_same_tables():
    def check(got, expected):
        for name in ("summary", "best", "curves", "runs", "pulls"):
            pd.testing.assert_frame_equal(getattr(got, name), getattr(expected, name), check_exact=True)

    return check


@pytest.fixture
def command():
    """Starts `bandit-abm study`."""
    started = []

    def start(*arguments, **options):
        words = [sys.executable, "-m", "bandit_abm", "study", *arguments]
        started.append(subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture(scope="session")
def until():
    """Waits for a function to give something, while a process lives."""

    def wait(condition, process):
        deadline = time.monotonic() + 300
        while not (found := condition()):
            assert process.poll() is None, process.communicate()
            assert time.monotonic() < deadline
            time.sleep(0.02)
        return found

    return wait


class Gate:
    """Writes gated.py. While the gate is shut, a process that makes that agent waits."""

    def __init__(self, folder):
        self.file, self.waiting = folder / "gate", folder / "waiting"
        (folder / "gated.py").write_text(GATED_AGENT.format(gate=str(self.file), waiting=str(self.waiting)))
        self.waiting.mkdir()
        self.file.touch()

    def held(self):
        return [int(file.name) for file in self.waiting.iterdir()]

    def open(self):
        self.file.unlink(missing_ok=True)


@pytest.fixture
def gate(tmp_path):
    made = Gate(tmp_path)
    yield made
    made.open()
