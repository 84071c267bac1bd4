import html
import io
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bandit_abm import run_study
from bandit_abm.experiments.numbers import estimate
from bandit_abm.studies import outputs
from bandit_abm.studies.figures import pictures
from bandit_abm.studies.run import Study

HOSTILE = r"<script>alert(1)</script> $\frac{$"


def drawn(name, **keys):
    write_up = Study({"runs": 5, "steps": 10} | keys).simulate()
    (picture,) = (each for each in pictures(write_up.grid) if each.name == name)
    return picture.draw(write_up), write_up.result


def test_the_report_stands_alone_and_keeps_users_text_as_text():
    lines = [f"{key} = '{HOSTILE}'" for key in ("title", "description", "metric_title")]
    lines += ["curve = 'regret'", "shares = true", f"populations = {{'{HOSTILE}' = 'ucb(c=$c)'}}"]
    Path("my study.toml").write_text("\n".join([*lines, f"sweep.c = {list(range(9))}"]))
    result = run_study("my study.toml", runs=5, steps=10, seed=41)
    page = (result.folder / "report.html").read_text("utf-8")
    assert "<script" not in page
    assert {link[:5] for link in re.findall(r'(?:src|href)="([^"]*)', page)} == {"data:"}
    text = html.unescape(re.sub("<[^>]*>", "", page))
    assert f"numpy {np.__version__}" in text
    command = "bandit-abm study 'my study.toml' --runs 5 --steps 10 --seed 41"
    assert shlex.split(result.record["command"]) == shlex.split(command)
    best, rest = text.split("All settings")
    assert command in rest
    assert HOSTILE in best
    assert "fresh runs, with seed 42" in best
    assert estimate(*result.best[["regret", "regret_low", "regret_high"]].iloc[0]) in best


def test_the_best_settings_curve_is_of_the_fresh_runs():
    figure, result = drawn("best.png", populations=["ucb(c=$c)"], sweep={"c": [1, 2]}, curve="regret")
    assert figure.axes[0].lines[0].get_ydata()[-1] == pytest.approx(result.best.regret[0])
    assert result.best.regret[0] not in set(result.summary.regret)


def test_one_swept_value_gives_a_curve_with_its_band():
    figure, result = drawn("sweep.png", populations=["ucb(c=$c)", "random"], sweep={"c": [3, 1, 2]})
    (ax,), rows = figure.axes, result.summary.dropna(subset="c").sort_values("c")
    assert ax.lines[0].get_xydata().tolist() == rows[["c", "regret"]].values.tolist()
    assert set(ax.collections[0].get_paths()[0].vertices[:, 1]) == {*rows.regret_low, *rows.regret_high}
    assert list(ax.lines[1].get_ydata()) == [result.summary.regret[3]] * 2


@pytest.mark.parametrize(("name", "delays"), [("sweep.png", [0]), ("heatmap.png", [0, 1])])
@pytest.mark.parametrize(("metric", "is_cut"), [("reward", True), ("total_reward", True), ("regret", False)])
def test_a_sweeps_caption_says_where_its_measure_begins(name, delays, metric, is_cut):
    sweep = {"c": [1, 2], "delay": delays}
    figure, _ = drawn(name, populations=["ucb(c=$c)"], sweep=sweep, metric=metric, measure_from=4)
    assert ("from step 4" in figure.get_suptitle()) == is_cut


def test_swept_names_give_points_with_intervals():
    figure, result = drawn("sweep.png", populations=["4*ucb"], sweep={"network": ["none", "cycle"]})
    (ax,) = figure.axes
    assert [label.get_text() for label in ax.get_xticklabels()] == ["none", "cycle"]
    ends = np.array(ax.collections[0].get_segments())[..., 1]
    assert ends == pytest.approx(result.summary[["regret_low", "regret_high"]].to_numpy())


def test_three_swept_values_give_a_heat_map_for_each_value_of_one():
    sweep = {"c": [1, 2, 3], "delay": [0, 5], "num_arms": [2, 3, 4, 5]}
    figure, result = drawn("heatmap.png", populations={"UCB": "ucb(c=$c)"}, sweep=sweep)
    for ax, (delay, rows) in zip(figure.axes[:-1], result.summary.groupby("delay"), strict=True):
        assert (ax.get_title(), ax.get_xlabel(), ax.get_ylabel()) == (f"UCB, delay={delay}", "num_arms", "c")
        expected = rows.pivot(index="c", columns="num_arms", values="regret")
        assert ax.images[0].get_array().tolist() == expected.values.tolist()


def test_the_shares_of_many_arms_fill_the_panel():
    figure, _ = drawn("shares.png", populations=["random"], num_arms=30, shares=True)
    assert figure.legends[0].get_texts()[-1].get_text() == "the other arms"
    assert figure.axes[0].collections[-1].get_paths()[0].vertices[:, 1].max() == pytest.approx(1)


def test_one_run_of_one_step_still_gives_a_report():
    keys = {"populations": ["ucb(c=$c)", "random"], "sweep": {"c": [1, 2]}, "curve": "reward", "shares": True}
    page = (run_study(keys, runs=1, steps=1).folder / "report.html").read_text("utf-8")
    assert "One run gives no interval" in page


def test_a_large_curves_file_is_thinned_and_keeps_the_last_step(monkeypatch):
    monkeypatch.setattr(outputs, "CURVE_ROWS", 400)
    write_up = Study({"populations": ["ucb", "greedy"], "runs": 3, "steps": 999}).simulate()
    saved = pd.read_csv(io.BytesIO(outputs.table_file(write_up, "curves")))
    assert len(saved) <= 400
    assert saved.step.max() == 999
    assert len(saved.merge(write_up.result.curves)) == len(saved)
