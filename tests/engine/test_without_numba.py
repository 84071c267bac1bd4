import tomllib
from pathlib import Path

import pytest

from bandit_abm import compare
from bandit_abm.engine.compiled import cache
from bandit_abm.engine.verify import runs

SCRIPT = """
import os, sys
os.environ["NUMBA_CACHE_DIR"] = "cache"
{}
from bandit_abm import GreedyAgent, compare, run_study
class MineAgent(GreedyAgent): pass
print(compare(["ucb", "mine", "greedy"], 3, 20).runs.query("population == 'ucb'").regret.sum())
run_study({{"populations": ["ucb"], "runs": 2, "steps": 5}})
"""
UNINSTALLED = """
import importlib.metadata as metadata
sys.modules["numba"] = sys.modules["llvmlite"] = None
version = metadata.version
metadata.version = lambda name: version(name.replace("numba", "absent"))
"""


@pytest.mark.parametrize("damage", [UNINSTALLED, "sys.modules['numba.core'] = None"], ids=["absent", "broken"])
def test_each_job_runs_in_python_with_one_note(python, damage):
    done = python("-c", SCRIPT.format(damage))
    assert float(done.stdout) == pytest.approx(compare("ucb", 3, 20).runs.regret.sum()), done.stderr
    assert done.stderr.count("note:") == done.stderr.count("needs numba, which is absent or failed") == 2


@pytest.mark.parametrize(("is_tested", "falls_back"), [(True, False), (False, True)])
def test_on_an_untested_numba_our_own_rules_are_checked_too(monkeypatch, is_tested, falls_back):
    monkeypatch.setattr(cache, "is_tested", lambda: is_tested)
    monkeypatch.setattr(runs, "VERDICTS", {})
    monkeypatch.setattr(runs.snapshots, "value_of", lambda slot, words: None)  # as if it had compiled wrongly
    assert ("gave other numbers" in compare("ucb", 2, 5).outcomes["ucb"].note) == falls_back


def test_the_tested_releases_are_those_that_the_package_allows():
    needs = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]["dependencies"]
    (_, first), (_, last) = cache.TESTED
    assert f"numba>=0.{first},<0.{last + 1}" in needs and cache.is_tested()
