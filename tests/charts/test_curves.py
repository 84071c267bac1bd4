import pytest
from jupyter_client.manager import run_kernel
from matplotlib.figure import Figure

from bandit_abm import InputError, compare
from bandit_abm.charts.curves import curves_figure
from bandit_abm.charts.shares import shares_figure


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
    figure = compare(dict.fromkeys(labels, "ucb"), 2, 5).plot(metric)
    figure.draw_without_rendering()
    (legend,) = figure.legends
    assert [" ".join(text.get_text().split()) for text in legend.get_texts()] == [label.strip() for label in labels]
    box = legend.get_window_extent()
    assert 0 <= box.x0 < box.x1 <= figure.bbox.x1 and box.y1 < figure.axes[0].bbox.y0


def test_rare_successes_are_drawn_as_the_average_so_far():
    figure = curves_figure(compare("thompson", 20, 500, arms="bernoulli([0.01, 0.012])"))
    assert figure.axes[0].get_ylabel() == "Average reward so far"
    assert figure.axes[0].get_ylim()[1] < 0.1


def test_the_users_own_legend_has_the_names():
    ax = Figure().subplots()
    compare({"plain": "ucb", "_hidden": "ucb", r"$\oops$": "ucb"}, 2, 5).plot("regret", ax=ax)
    texts = ax.legend().get_texts()
    ax.figure.draw_without_rendering()
    assert [text.get_text() for text in texts] == ["plain", " _hidden", r"\$\oops\$"]


def test_a_notebook_shows_a_plot_once(tmp_path):
    def pictures(cell):
        messages = []
        client.execute_interactive(cell, output_hook=messages.append, timeout=100)
        return sum("image/png" in message["content"].get("data", ()) for message in messages)

    with run_kernel(cwd=str(tmp_path)) as client:
        assert pictures("from bandit_abm import compare; result = compare('ucb', 2, 5); result.plot('regret')") == 1
        assert pictures("figure = result.plot('regret')") == 1
        assert pictures("figure") == 1


def test_an_arm_has_one_colour_in_all_panels():
    # Each stays on the arm that it starts from.
    populations = [f"greedy(initial_value={[int(arm == start) for arm in range(9)]})" for start in (4, 8)]
    figure = shares_figure(compare(populations, 2, 10, arms=f"bernoulli({[1] * 9})"))
    widest = []
    for ax in figure.axes:
        band = max(ax.collections, key=lambda band: band.get_paths()[0].get_extents().height)
        widest.append(tuple(band.get_facecolor()[0]))
    (legend,) = figure.legends
    named = {t.get_text(): patch.get_facecolor() for t, patch in zip(legend.texts, legend.get_patches(), strict=True)}
    assert widest == [named["arm 4 (mean 1)"], named["arm 8 (mean 1)"]] and widest[0] != widest[1]
