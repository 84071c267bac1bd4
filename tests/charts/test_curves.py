import pytest
from matplotlib.figure import Figure

from bandit_abm import InputError, compare
from bandit_abm.charts.curves import curves_figure


def test_the_figure_draws_the_curves_with_bands():
    result = compare(["ucb", "random"], 10, 30)
    axes = curves_figure(result).axes
    assert [ax.get_ylabel() for ax in axes] == ["Reward per pull", "Optimal pulls", "Cumulative regret"]
    assert list(axes[2].lines[0].get_ydata()) == list(result.curves.query("population == 'ucb'").regret)
    assert [len(ax.collections) for ax in axes] == [2, 2, 2]


def test_one_run_has_no_band_and_a_plot_can_go_on_given_axes():
    result, ax = compare("ucb", 1, 30), Figure().subplots()
    assert result.plot("average_reward", ax=ax, logx=True) is ax.figure
    assert list(ax.lines[0].get_ydata()) == pytest.approx(list(result.curves.reward.expanding().mean()))
    assert (ax.get_xscale(), len(ax.collections)) == ("log", 0)
    with pytest.raises(InputError, match="Did you mean 'regret'"):
        result.plot("regrets")


@pytest.mark.parametrize("metric", [None, "regret"])
def test_long_and_odd_labels_stay_text_inside_the_figure(metric):
    labels = [r"$\oops$", "_hidden", *(f"{i} " + "a very long label " * 8 for i in range(5))]
    figure = curves_figure(compare(dict.fromkeys(labels, "ucb"), 2, 5), metric)
    figure.draw_without_rendering()
    (legend,) = figure.legends
    assert [" ".join(text.get_text().split()) for text in legend.get_texts()] == [label.strip() for label in labels]
    box = legend.get_window_extent()
    assert 0 <= box.x0 < box.x1 <= figure.bbox.x1 and box.y1 < figure.axes[0].bbox.y0


def test_rare_successes_are_drawn_as_the_average_so_far():
    figure = curves_figure(compare("thompson", 20, 500, arms="bernoulli([0.01, 0.012])"))
    assert figure.axes[0].get_ylabel() == "Average reward so far"
    assert figure.axes[0].get_ylim()[1] < 0.1
