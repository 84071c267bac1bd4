import os
import subprocess
import sys
from pathlib import Path

import pytest

from bandit_abm.data import paths
from bandit_abm.data.rewards import read_arms
from bandit_abm.errors import InputError

LOG = "arm,r\nA,1\nB,0\n"


def test_an_unchanged_file_is_read_once_and_its_arrays_are_protected(write):
    path = write(LOG)
    assert read_arms(path) is read_arms(path)
    with pytest.raises(ValueError, match="read-only"):
        read_arms(path).means[0] = 5


def test_an_edit_that_keeps_the_size_and_the_time_is_seen(write):
    path = write(LOG)
    before = Path(path).stat()
    assert read_arms(path).means.tolist() == [1, 0]
    write("arm,r\nA,0\nB,1\n")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert read_arms(path).means.tolist() == [0, 1]


def test_an_edit_to_a_long_unchanged_file_is_seen(write, monkeypatch):
    monkeypatch.setattr(paths, "CLOCK_TICK", 0)
    assert read_arms(write(LOG)).names == ("A", "B")
    assert read_arms(write(LOG + "C,1\n")).names == ("A", "B", "C")


@pytest.mark.parametrize("name", ["log[1].csv", "arm=Z/log.csv", "it's.csv"])
def test_a_path_means_only_itself(write, name):
    write("arm,r\nX,1\n", "log1.csv")
    assert read_arms(write(LOG, name)).names == ("A", "B")


def test_a_column_may_have_any_name(write):
    assert read_arms(write("it's; --,r) x\nA,1\nB,0\n"), arm="it's; --", reward="r) x").names == ("A", "B")


def test_unusable_files_are_refused(write, tmp_path):
    for path, message in [
        (str(tmp_path / "gone.csv"), "there is no file"),
        (str(tmp_path), "is a folder"),
        (write("", "empty.csv"), "is empty"),
        (write("\n , \n", "blank.csv"), "is empty"),
        (write(LOG, "text.csv.gz"), "can't be read"),
        (write(LOG, "text.parquet"), "can't be read as a table"),
        (write(LOG, "text.xlsx"), "can't be opened"),
    ]:
        with pytest.raises(InputError, match=message):
            read_arms(path)


def test_a_file_past_the_limit_is_refused(write, monkeypatch):
    monkeypatch.setattr(paths, "MAX_MB", 0)
    with pytest.raises(InputError, match="the limit"):
        read_arms(write(LOG))


def test_a_text_file_has_no_sheets(write):
    with pytest.raises(InputError, match="only a workbook has sheets"):
        read_arms(write(LOG), sheet="Log")


def test_importing_the_readers_loads_neither_duckdb_nor_calamine():
    code = "import sys, bandit_abm.data.rewards, bandit_abm.data.graphs; "
    code += "sys.exit('duckdb' in sys.modules or 'python_calamine' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
