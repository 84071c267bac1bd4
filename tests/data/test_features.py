import numpy as np
import pandas as pd
import pytest

from bandit_abm import InputError
from bandit_abm.data.features import read_features
from bandit_abm.data.reader import open_table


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
