import math

import numpy as np
import pytest
from matplotlib.figure import Figure

from bandit_abm import GreedyAgent, InputError, TestbedModel, compare

GIVEN = {"arms": "bernoulli([0.25, 0.5, 0.5])"}


@pytest.mark.parametrize(
    ("arms", "constant"),
    [
        (GIVEN["arms"], 0.25 / 0.130812),  # KL(1/4, 1/2)
        ("binomial([0.25, 0.5], trials=4)", 0.25 / 0.130812 / 4),
        ("gaussian([0, 1, 3], sd=[2, 1, 9])", 2 * 4 / 3 + 2 * 1 / 2),
    ],
)
def test_the_bound_is_lai_and_robbinss(arms, constant):
    figure = compare("ucb", 2, 30, arms=arms).plot(bound=True, logy=True)
    assert figure.axes[2].lines[-1].get_ydata()[-1] == pytest.approx(constant * math.log(30), rel=1e-5)
    assert [ax.get_yscale() for ax in figure.axes] == ["linear", "linear", "log"]
    assert [text.get_text() for text in figure.legends[0].texts] == ["ucb", "Lai and Robbins's asymptotic bound"]


def test_the_band_of_runs_holds_their_middle_90_percent():
    result = compare("ucb + random", 50, 400)
    bands = result.plot("regret", band="runs").axes[0].collections
    for band, (_, runs) in zip(bands, result.runs.groupby("group", sort=False), strict=True):
        x, y = band.get_paths()[0].vertices.T
        ends = np.quantile(runs.regret, [0.05, 0.95])
        assert [y[x == 400].min(), y[x == 400].max()] == pytest.approx(ends)


def test_the_band_of_runs_is_drawn_where_a_model_brings_in_a_group():
    class FloodModel(TestbedModel):
        def step(self):
            if self.t == 3:
                GreedyAgent(self)
            super().step()

    result = compare("ucb + random", 10, 20, model=FloodModel)
    *bands, newcomers = result.plot("regret", band="runs").axes[0].collections
    for band, group in zip(bands, ["all", "ucb", "random"], strict=True):
        x, y = band.get_paths()[0].vertices.T
        assert y[x == 20].max() == pytest.approx(result.runs.regret[result.runs.group == group].quantile(0.95))
    assert not newcomers.get_paths()


def test_pulls_are_stacked_and_losses_stay_on_a_log_axis():
    result, ax = compare("ucb", 5, 30, arms="gaussian([-3, -2])"), Figure().subplots()
    for figure in (result.plot("pulls"), result.plot("pulls", ax=ax)):
        assert (figure.axes[0].get_ylabel(), len(figure.axes[0].collections)) == ("Share of the pulls", 2)
    assert result.plot("reward", logy=True).axes[0].get_yscale() == "symlog"


@pytest.mark.parametrize(
    ("world", "options", "message"),
    [
        ({}, {"bound": True}, "each run draws"),
        ({"arms": "segments({'a': [0.1, 0.2], 'b': [0.3, 0.1]})"}, {"bound": True}, "with contexts"),
        (GIVEN | {"drift": "random_walk"}, {"bound": True}, "with drift"),
        (GIVEN, {"metric": "reward", "bound": True}, "is on regret"),
        (GIVEN, {"metric": "pulls", "logy": True}, "logy has no effect"),
        (GIVEN, {"band": "run"}, "Did you mean 'runs'"),
    ],
)
def test_an_option_without_a_meaning_is_refused(world, options, message):
    with pytest.raises(InputError, match=message):
        compare("ucb", 2, 5, **world).plot(**options)
