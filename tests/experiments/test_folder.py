import errno
import io
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from bandit_abm import InputError
from bandit_abm.experiments.export import LOCK, OutputFolder, csv_bytes


def save(path, content):
    return OutputFolder(path, ["summary.csv"]).write({"summary.csv": content}, {"seed": 0})


def test_an_earlier_job_is_moved_aside_and_a_repeat_is_not(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert save(tmp_path, b"first") is save(tmp_path, b"first") is None
    assert save(tmp_path, b"second") == tmp_path / "earlier-1"
    files = ("summary.csv", "earlier-1/summary.csv", "notes.txt")
    assert [(tmp_path / name).read_text() for name in files] == ["second", "first", "mine"]


@pytest.mark.parametrize("name", ["summary.csv", "job.json"])
@pytest.mark.parametrize("after_a_job", [False, True])
def test_a_file_that_it_did_not_write_stops_the_job(tmp_path, name, after_a_job):
    if after_a_job:
        save(tmp_path, b"first")
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="was not written by bandit-abm"):
        OutputFolder(tmp_path, ["summary.csv"])
    assert (tmp_path / name).read_text() == "mine"


def test_a_full_disk_leaves_the_folder_as_it_was(tmp_path, monkeypatch):
    save(tmp_path, b"first")

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        save(tmp_path, b"second")
    assert sorted(path.name for path in tmp_path.iterdir()) == [LOCK, "job.json", "summary.csv"]
    assert (tmp_path / "summary.csv").read_text() == "first"


def test_text_stays_text_in_a_spreadsheet():
    table = pd.DataFrame({"arm": ["=1+1", "@x", "plain"], "share": [-1.5, 0, 1]})
    assert csv_bytes(table) == b"arm,share\n'=1+1,-1.5\n'@x,0.0\nplain,1.0\n"


def test_a_table_reads_back_as_from_pandas_own_file(monkeypatch):
    monkeypatch.setattr("bandit_abm.experiments.export.ROWS_AT_ONCE", 2)
    table = pd.DataFrame({"a, b": ['a, "b"', "two\nlines", None], "gaps": [0.5, np.nan, -np.inf], "none": np.nan})
    table = table.assign(step=[1, -2, 3], number=[1 / 3, -1e-7, 1e22], flag=[True, False, True])
    for rows in (table, table[:0]):
        ours, theirs = (pd.read_csv(io.BytesIO(csv)) for csv in (csv_bytes(rows), rows.to_csv(index=False).encode()))
        pd.testing.assert_frame_equal(ours, theirs, check_exact=True)


def test_excel_is_told_that_accents_are_utf_8():
    table = pd.DataFrame({"arm": ["Café", "B"], "año": [1.5, 2.0]})
    assert csv_bytes(table) == "arm,año\nCafé,1.5\nB,2.0\n".encode("utf-8-sig")


@pytest.mark.parametrize("new", ["compare", ""])
def test_jobs_that_save_at_once_each_keep_all_their_files(tmp_path, new):
    names = ["a.csv", "b.csv", "c.csv"]
    folders = [OutputFolder(tmp_path, names, new) for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda job: folders[job].write(dict.fromkeys(names, b"%d" % job), {}), range(8)))
    saved = ["".join((record.parent / name).read_text() for name in names) for record in tmp_path.rglob("job.json")]
    assert sorted(saved) == [str(job) * 3 for job in range(8)]
    assert len({folder.path for folder in folders}) == (8 if new else 1)
