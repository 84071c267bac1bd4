import math

import pytest

from bandit_abm import run_study
from bandit_abm.cli.listing import list_all
from bandit_abm.studies.file import read_source, shipped
from bandit_abm.studies.run import Study

FIGURES = {f"figure-2.{n}": ["curves"] for n in (2, 3, 4, 5)} | {
    "figure-2.6": ["best", "sweep"],
    "exercise-2.5": ["curves"],
    "three-arms": ["curves"],
    "greedy-vs-thompson": ["curves", "shares"],
    "medical-trial": ["curves", "shares"],
    "ucb-spike": ["curves"],
    "rogers": ["curves", "groups"],
    "visitors": ["curves"],
    "collusion": ["curves"],
    "el-farol": ["curves"],
    "musical-chairs": ["curves"],
    "zollman": ["best", "heatmap"],
}
# From a separate simulation: the reward over all steps, in the order of each study's settings.
REWARDS = {
    "figure-2.2": [1.028, 1.194, 1.303],
    "figure-2.3": [1.297, 1.250],
    "figure-2.4": [1.389, 1.303],
    "figure-2.5": [5.355, 5.387, 5.087, 4.743],
    "figure-2.6": [
        *(1.167, 1.238, 1.303, 1.328, 1.279, 1.116),
        *(1.093, 1.278, 1.375, 1.399, 1.376, 1.280, 1.120, 0.937),
        *(1.416, 1.427, 1.451, 1.481, 1.479, 1.390, 1.166),
        *(1.319, 1.399, 1.454, 1.412, 1.325),
    ],
}


def assert_near(result, name, expected, own_error):
    """Within four standard errors, plus the reference's own error."""
    runs = result.runs[name].to_numpy(float).reshape(len(expected), -1)
    for values, reference in zip(runs, expected, strict=True):
        allowed = 4 * values.std(ddof=1) / math.sqrt(len(values)) + own_error(reference)
        assert values.mean() == pytest.approx(reference, abs=allowed)


def test_the_list_names_every_study(capsys):
    list_all()
    assert set(shipped()) == set(FIGURES) <= set(capsys.readouterr().out.split("Studies")[1].split())


@pytest.mark.parametrize("name", FIGURES)
def test_a_shipped_study_runs_at_a_small_size(name):
    result = run_study(name, runs=4, steps=15)
    assert "seed" in read_source(name).keys
    assert sorted(file.stem for file in result.folder.glob("*.png")) == FIGURES[name]
    assert (result.folder / "report.html").read_text("utf-8").count("<img") == len(FIGURES[name])
    assert (result.folder / "summary.csv").read_text().count("\n") == 1 + len(result.summary)
    assert (result.summary.group == "all").sum() == len(result.record["settings"])


@pytest.mark.parametrize("name", REWARDS)
def test_the_books_figures_have_the_reference_rewards(simulated, name):
    assert_near(simulated(name), "reward", REWARDS[name], lambda reference: 0.01)


def test_greedy_and_thompson_have_the_reference_regrets(simulated):
    assert_near(simulated("greedy-vs-thompson"), "regret", [74.9, 11.07], lambda reference: 0.02 * reference)


def test_ucb_spikes_at_step_11(simulated):
    curve = simulated("ucb-spike").curves.query("population == 'ucb(c=2)'").set_index("step")
    for step, reference in ((11, 1.088), (12, 0.921)):
        assert curve.reward[step] == pytest.approx(reference, abs=4 * curve.reward_se[step] + 0.01)


def test_ten_scientists_have_the_reference_shares_after_100_steps():
    keys = read_source("zollman").keys
    keys["sweep"]["num_agents"] = [10]
    result = Study(keys, runs=2000, steps=100).simulate().result
    assert_near(result, "all_found_best", [0.326, 0.503, 0.598], lambda reference: 0.01)
