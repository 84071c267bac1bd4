import os
import shutil
import sys
from pathlib import Path

import pytest

from bandit_abm.studies import keys
from bandit_abm.studies.run import Study

BASE = {"populations": ["3*ucb"], "runs": 5, "steps": 10}
FILES = {
    "mine.toml": """
        populations = ["3*keyed"]
        agents = ["own.py"]
        arms = "table('log.csv')"
        network = "edges('pairs.csv')"
    """,
    "own.py": """
from bandit_abm import BanditAgent, Probability
FAVOURITES = {"first", "second", "third"}
def favourite():
    return len(FAVOURITES) - 3
class KeyedAgent(BanditAgent):
    loyalty: Probability = 0.5
    def choose(self, rng):
        return favourite() if rng.random() < self.loyalty else 1
""",
    "log.csv": "drug,cured\nold,0\nnew,1\nold,1\nnew,1\n",
    "pairs.csv": "a,b\nb,c\n",
}


def key_of(study):
    return Study(study).grid.settings[0].part


@pytest.fixture
def project():
    Path("project").mkdir()
    for name, text in FILES.items():
        Path("project", name).write_text(text)
    return "project/mine.toml"


def test_all_that_decides_a_part_changes_its_key():
    changes = [
        *({name: 2} for name in ("runs", "steps", "seed", "measure_from", "num_arms", "num_agents")),
        *({name: 2} for name in ("mean_reward", "std_dev", "delay", "batch", "horizon")),
        *({"populations": [text]} for text in ("3*ucb(c=1, label='ucb')", "3*moss(label='ucb')", "3*ucb(label='x')")),
        *({"network": text} for text in ("cycle", "erdos_renyi(p=0.1)", "erdos_renyi(p=0.2)")),
        *({"drift": text} for text in ("random_walk", "random_walk(sd=1)")),
        *({"arms": text} for text in ("bernoulli", "bernoulli({'a': 0, 'b': 1})", "bernoulli({'b': 1, 'a': 0})")),
        {"collisions": "zero"},
        {},
    ]
    assert len({key_of(BASE | change) for change in changes}) == len(changes)


def test_words_and_figures_leave_the_key_alone():
    assert key_of(BASE | {"title": "New", "metric": "reward", "logx": True}) == key_of(BASE)


def test_other_software_changes_the_key(monkeypatch):
    before, found = key_of(BASE), keys.software()
    assert list(found) == ["Python", "bandit_abm's code", "numpy", "scipy", "numba", "networkx"]
    monkeypatch.setattr(keys, "software", lambda: found | {"numpy": "1.0"})
    assert key_of(BASE) != before


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("own.py", "else 1", "else 0"),
        ("own.py", "- 3", "- 2"),
        ("own.py", ', "third"', ""),
        ("own.py", "0.5", "0.6"),
        ("log.csv", "old,1", "old,0"),
        ("pairs.csv", "b,c", "a,c"),
    ],
)
def test_an_edited_file_changes_the_key(project, name, old, new):
    before = key_of(project)
    Path("project", name).write_text(FILES[name].replace(old, new))
    assert key_of(project) != before


def test_the_key_is_the_same_in_another_process_and_folder(project, python):
    shutil.copytree("project", "moved")
    code = "from bandit_abm.studies.run import Study; print(Study('moved/mine.toml').grid.settings[0].part)"
    assert python("-c", code, env=os.environ | {"PYTHONHASHSEED": "7"}).stdout.strip() == key_of(project)


@pytest.mark.parametrize(
    "lines",
    [
        "import tastes.sweet; return tastes.sweet.pick()",
        "import tastes.sweet as sweet; return sweet.pick()",
        "from tastes import sweet; return sweet.pick()",
        "from tastes.sweet import pick; return pick()",
        "import importlib; return importlib.import_module('tastes.sweet').pick()",
    ],
)
def test_an_edit_to_a_module_that_is_imported_inside_a_function_changes_the_key(project, monkeypatch, lines):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    Path("project/own.py").write_text(FILES["own.py"].replace("return len(FAVOURITES) - 3", lines))
    Path("project/tastes").mkdir()
    found = []
    for arm in (0, 1, 0):
        Path("project/tastes/sweet.py").write_text(f"def pick():\n    return {arm}\n")
        found.append(key_of(project))
        for name in ("tastes", "tastes.sweet"):  # as a new process would find them
            sys.modules.pop(name, None)
    assert found[0] == found[2] != found[1]
