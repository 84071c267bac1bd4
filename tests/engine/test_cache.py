import shutil
import sys
from pathlib import Path

import pytest

import bandit_abm
from bandit_abm import compare
from bandit_abm.engine.compiled import cache
from bandit_abm.engine.compiler import units
from bandit_abm.spec import fingerprint

UNITS = 6  # the loop, the world, two of the rule, and two of measures


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NUMBA_CACHE_DIR", str(folder := tmp_path_factory.mktemp("cache")))
        patch.setattr(cache, "LOADED", {})
        return folder, compare("random", 2, 5).runs.regret.sum()


@pytest.fixture
def builds(filled, tmp_path, monkeypatch):
    """Plays the job as a new process would, with a copy of the cache. Gives the number of units compiled."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(shutil.copytree(filled[0], tmp_path / "cache")))
    built, build = [], units.build
    monkeypatch.setattr(units, "build", lambda *arguments: built.append(1) or build(*arguments))

    def play():
        built.clear()
        monkeypatch.setattr(cache, "LOADED", {})
        assert compare("random", 2, 5, workers=1).runs.regret.sum() == filled[1]
        return len(built)

    return play


@pytest.mark.skipif(sys.platform != "linux", reason="only there do processes help to compile")
def test_other_processes_compile_some_of_a_first_jobs_units(filled, tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(cache, "LOADED", {})
    here, build = [], units.build
    monkeypatch.setattr(units, "build", lambda *arguments: here.append(1) or build(*arguments))
    runs = compare(["random", "greedy"], 2, 5, workers=3).runs
    assert runs.query("population == 'random'").regret.sum() == filled[1]
    assert len(here) < len(list(cache.folder().iterdir())) == UNITS + 2


def test_a_damaged_file_is_compiled_again_and_replaced(builds):
    assert builds() == 0
    empty, changed, folder, *_ = sorted(cache.folder().iterdir())
    empty.write_bytes(b"")
    content = changed.read_bytes()
    changed.write_bytes(content[:200] + bytes([content[200] ^ 1]) + content[201:])
    folder.unlink()
    folder.mkdir()
    assert (builds(), builds()) == (3, 1)


def test_another_version_of_numpy_compiles_anew(builds, monkeypatch):
    version = cache.version
    monkeypatch.setattr(cache, "version", lambda name: "1.0" if name == "numpy" else version(name))
    monkeypatch.setattr(cache, "software", cache.software.__wrapped__)
    assert builds() == UNITS


def test_a_warm_cache_needs_no_numba(filled, python, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(filled[0]))
    code = "import sys, bandit_abm; print(bandit_abm.compare('random', 2, 5).runs.regret.sum(), 'numba' in sys.modules)"
    assert python("-c", code).stdout == f"{filled[1]} False\n"


def test_the_digest_covers_every_file_of_the_package(tmp_path, monkeypatch):
    package = shutil.copytree(Path(bandit_abm.__file__).parent, tmp_path / "package")
    monkeypatch.setattr(fingerprint, "__file__", str(package / "spec" / "fingerprint.py"))
    digests = {fingerprint.package_digest.__wrapped__()}
    files = [next(folder.glob("*.py")) for folder in {file.parent for file in package.rglob("*.py")}]
    for file in files:
        file.write_text(file.read_text() + "#")
        digests.add(fingerprint.package_digest.__wrapped__())
    assert len(digests) == len(files) + 1 > 10


def test_compiling_is_announced_and_loading_is_not(builds, monkeypatch):
    lines = []
    monkeypatch.setattr(cache, "announce", lambda: lines.append("compiling"))
    assert builds() == 0 and not lines
    next(cache.folder().iterdir()).unlink()
    assert builds() == 1 and lines
