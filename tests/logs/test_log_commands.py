import json
import shlex
from pathlib import Path

import pandas as pd
import pytest

from bandit_abm import allocate, evaluate, fit
from bandit_abm.cli import app

RULE = "softmax(temperature=uniform(0.1, 50), step_size=0.5)"


@pytest.mark.parametrize(
    ("words", "file", "in_python"),
    [
        (
            ["fit", RULE, "log.csv", "--subject", "device"],
            "subjects",
            lambda: fit(RULE, "log.csv", subject="device").subjects,
        ),
        (
            ["fit", RULE, "log.csv", "--subject", "device", "--pooled", "--missing", "-1"],
            "group",
            lambda: fit(RULE, "log.csv", subject="device", pooled=True).group,
        ),
        (["fit", RULE, "log.csv"], "trials", lambda: fit(RULE, "log.csv").trials()),
        (
            ["evaluate", "random", "log.csv", "--seed", "3"],
            "summary",
            lambda: evaluate("random", "log.csv", seed=3).summary,
        ),
        (
            ["evaluate", "random", "ucb", "log.csv"],
            "differences",
            lambda: evaluate(["random", "ucb"], "log.csv").differences(),
        ),
        (
            ["allocate", "greedy", "log.csv", "--floor", "0.1"],
            "shares",
            lambda: allocate("greedy", "log.csv", floor=0.1).reset_index(),
        ),
    ],
)
def test_a_command_saves_what_its_function_gives_and_how_to_repeat_it(
    words, file, in_python, even_log, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    even_log([0.3, 0.6], 200).replace({"arm": {0: "=1+1", 1: "$x^$"}}).to_csv("log.csv", index=False)
    app([*words, "--figure", "svg"], standalone_mode=False)
    folder, expected = Path("results", f"{words[0]}-1"), in_python().select_dtypes("number")
    pd.testing.assert_frame_equal(pd.read_csv(folder / f"{file}.csv")[list(expected)], expected)
    assert (folder / "report.txt").read_text() in capsys.readouterr().out and (folder / "figure.svg").exists()
    assert set(words) <= set(shlex.split(json.loads((folder / "job.json").read_text())["command"]))
