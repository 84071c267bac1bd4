import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import distributed
import pytest

from bandit_abm import BanditAgent, InputError, load_study
from bandit_abm.engine.scheduling import serializing
from bandit_abm.studies import cluster, work
from bandit_abm.studies.keys import software
from bandit_abm.studies.run import Study

LOCAL = {
    "host": "127.0.0.1",
    "n_workers": 0,
    "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
}
FILES = {
    "mine.toml": """
        populations = ["3*loyal(loyalty=$loyalty)", "3*gated", "3*greedy"]
        arms = "table('log.csv')"
        network = "edges('pairs.csv')"
        agents = ["gated.py"]
        runs = 10
        steps = 20
        curve = "regret"
        sweep.loyalty = [0.2, 0.9]
    """,
    "own.py": """
from __future__ import annotations
import loyal_helpers
from bandit_abm import BanditAgent, Probability
class Faithful(BanditAgent, name="loyal"):
    loyalty: Probability = 0.5
    def choose(self, rng):
        return loyal_helpers.favourite() if rng.random() < self.loyalty else self.any_arm(rng)
""",
    "loyal_helpers.py": "def favourite():\n    return 1\n",
    "log.csv": "drug,cured\nold,0\nnew,1\nold,1\nnew,1\n",
    "pairs.csv": "a,b\nb,c\n",
}


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    """A client, and its two workers by process id. They start in an empty folder, so they see no test's files."""
    with distributed.LocalCluster(**LOCAL) as local, distributed.Client(local, set_as_default=False) as client:
        words = [sys.executable, "-m", "distributed.cli.dask_worker", local.scheduler_address, "--host", "127.0.0.1"]
        words += ["--nthreads", "1", "--no-nanny", "--no-dashboard"]
        workers = [subprocess.Popen(words, cwd=tmp_path_factory.mktemp("worker")) for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=120)
            yield client, {worker.pid: worker for worker in workers}
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_a_cluster_that_loses_a_worker_gives_the_tables_of_a_plain_run(dask, command, gate, until, assert_same_tables):
    client, workers = dask
    for name, text in FILES.items():
        Path(name).write_text(text)
    process = command("mine.toml", "--agents", "own.py", "--scheduler", client.scheduler.address)
    (pid,) = until(gate.held, process)
    workers[pid].kill()
    workers[pid].wait()
    gate.open()
    errors = process.communicate()[1]
    assert process.returncode == 0, errors
    assert "note: GatedAgent runs in the Mesa model" in errors
    plain = Study("mine.toml", "plain", agents=["own.py"]).simulate().result
    assert_same_tables(load_study("results/mine"), plain)


def test_a_class_of_the_calling_program_reaches_the_workers_and_its_error_comes_back(dask, simulated):
    class FaultyAgent(BanditAgent):
        def choose(self, rng):
            return 1 // 0

    connected = cluster.dask_executor(dask[0].scheduler.address, print)
    with pytest.raises(InputError, match=r"your choose\(\), line \d+: ZeroDivisionError"), connected as executor:
        simulated(populations=["faulty"], executor=executor)


def test_any_executor_gives_the_same_tables(assert_same_tables):
    keys = {"populations": ["ucb(c=$c)"], "sweep": {"c": [1, 2, 3]}, "runs": 20, "steps": 30}
    with ThreadPoolExecutor(3) as pool:
        assert_same_tables(Study(keys, "pool").simulate(pool).result, Study(keys, workers=9).simulate().result)


def test_a_worker_with_other_software_refuses():
    job = Study({"populations": ["ucb"], "runs": 7}).grid.settings[0].job
    parcel = serializing.dumps(job, job)
    assert len(work.play_parcel(parcel, software(), 1).runs["regret"]) == 7
    with pytest.raises(InputError, match=r"numpy is .* on a worker, and 1\.0 here"):
        work.play_parcel(parcel, software() | {"numpy": "1.0"}, 1)
    with pytest.raises(InputError, match=r"Python is 3\.\d+ on a worker, and 3\.99 here"):
        work.play_parcel(b"code that this Python cannot load", software() | {"Python": "3.99"}, 1)


def test_a_cluster_with_another_python_is_refused_before_any_work(dask, monkeypatch):
    monkeypatch.setattr(cluster, "sys", SimpleNamespace(version_info=(3, 99)))
    with pytest.raises(InputError, match=r"Python is 3\.\d+ on the worker at tcp://\S+, and 3\.99 here"):
        cluster.dask_executor(dask[0].scheduler.address, print).__enter__()


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(InputError, match=f"no Dask scheduler answers at '{address}'"):
            cluster.dask_executor(address, print).__enter__()


@pytest.mark.parametrize("address", ["", "127.0.0.1", "htp://127.0.0.1:1"])
def test_what_is_no_address_is_refused(address):
    with pytest.raises(InputError, match="Write it as tcp://HOST:PORT"):
        cluster.dask_executor(address, print).__enter__()


def test_without_dask_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"pip install .\.\[cluster\]"):
        cluster.dask_executor("unused", print).__enter__()
