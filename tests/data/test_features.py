from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bandit_abm import InputError, TestbedModel
from bandit_abm.data import reader
from bandit_abm.data.features import read_features
from bandit_abm.data.labels import read_labelled
from bandit_abm.data.reader import open_table
from bandit_abm.data.rewards import read_arms


def features(data, columns=None):
    with open_table(data, wanted=["y"]) as table:
        return read_features(table, table.read(["y"]).dropna().index, columns, ["y"])


def test_numbers_are_standardised_and_text_is_a_0_or_1_for_each_value(write):
    found = features(write("y;age;same;device\na;1;0,1;phone\nb;3;0,1;desk\n;99;0,1;tv\na;;0,1;Phone\nb;;0,1;\n"))
    assert found.names == ("1", "age", "same", "device=phone", "device=desk")
    assert found.matrix.tolist() == [[1, -1, 0, 1, 0], [1, 1, 0, 0, 1], [1, 0, 0, 1, 0], [1, 0, 0, 0, 0]]
    assert "4 features" in found.sentence and "3 blank cells" in found.sentence


def test_ids_are_left_out_unless_they_are_named():
    rng = np.random.default_rng(0)
    ids = {"user": [f"u{i}" for i in range(600)], "n": rng.permutation(600) + 7, "rising": np.arange(600) ** 2}
    frame = pd.DataFrame(ids | {"x": rng.random(600), "y": "a"})
    found = features(frame)
    assert found.names == ("1", "x")
    assert "Left out as ids: 'user', 'n', 'rising'." in found.sentence
    assert features(frame, ["N"]).names == ("1", "n")
    with pytest.raises(InputError, match=r"limit of 500\. Column 'user' has 600 values"):
        features(frame, ["x", "user"])
    with pytest.raises(InputError, match="'y' is named twice, or has another role"):
        features(frame, ["x", "y"])
    with pytest.raises(InputError, match="no column is left"):
        features(frame[["user", "y"]])


@pytest.mark.parametrize(("first", "last"), [("f", "m"), ("f", "n"), ("3", "4+"), ("3", "t"), ("", "red")])
def test_a_column_is_text_however_far_down_that_shows(write, monkeypatch, first, last):
    monkeypatch.setattr(reader, "SAMPLE_CELLS", 100)
    found = features(write("y,x\n" + f"a,{first}\n" * 200 + f"b,{last}\n"))
    assert found.names == ("1", *(f"x={value}" for value in (first, last) if value))
    assert (f"'x' is text, since row 202 has {last!r}" in found.sentence) == (first == "3")


def test_truth_values_are_one_feature_and_a_slip_among_measurements_is_refused(write):
    assert features(write("y,x,z\na,t,yes\nb,f,0\na,TRUE,1\n")).names == ("1", "x", "z")
    assert features(write("y,x\na,1\nb,2\na,3\nb,4+\n")).names == ("1", "x=1", "x=2", "x=3", "x=4+")
    with pytest.raises(InputError, match="row 3 has '#DIV/0!'"):
        features(write("y,x\na,1\nb,#DIV/0!\n"))
    with pytest.raises(InputError, match=r"row 32 has '1\.\.5' in column 'x'"):
        features(write("y,x\n" + "".join(f"a,{i}.25\n" for i in range(30)) + "b,1..5\n"))


def test_a_column_sorted_by_sex_is_not_taken_for_rewards_or_for_numbered_labels(write, monkeypatch):
    monkeypatch.setattr(reader, "SAMPLE_CELLS", 100)
    path = write("sex,cured\n" + "f,1\nf,0\n" * 100 + "m,1\n" * 3)
    assert read_arms(path).names == read_labelled(path, "sex", None, None).names == ("f", "m")
    assert read_labelled(write("y,x\n1,1\n2,2\n4+,1\n", "more.csv"), "y", None, None).names == ("1", "2", "4+")


def test_a_picture_is_not_taken_for_a_table():
    picture = Path(__file__).parents[2] / "docs/images/page.png"
    with pytest.raises(InputError, match=r"page\.png: it is not text"):
        TestbedModel(arms=f"labelled({str(picture)!r}, label='a')")
