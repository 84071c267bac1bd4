"""Curves over the steps, with 95% bands."""

import math
import sys
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from bandit_abm.charts import evolution
from bandit_abm.charts.fonts import use_fonts_that_fit
from bandit_abm.charts.source import Source
from bandit_abm.charts.style import caption, legend, line_style, step_axis, tidy
from bandit_abm.config import Config
from bandit_abm.errors import InputError, suggestion
from bandit_abm.metrics import COLLISION_RATE, CONSENSUS, CURVES

MOST_LINES_WITH_GROUPS = 8
MOST_POINTS = 2000
TRAITS = "traits"
EVOLVED = {"share": evolution.groups_figure, TRAITS: evolution.traits_figure}


class ShownOnce(Figure):
    """A notebook shows a cell's value, and then every figure that is still open. So this one closes once shown."""

    def _repr_html_(self) -> str | None:
        from matplotlib import pyplot

        if "inline" in pyplot.get_backend():
            pyplot.close(self)
        return super()._repr_html_()  # type: ignore[misc]


def plot_curves(result: Source, metric: str | None, ax: Any, logx: bool) -> Figure:
    if metric is not None and metric not in (*CURVES, TRAITS):
        raise InputError(f"unknown metric {metric!r}.{suggestion(str(metric), [*CURVES, TRAITS])}")
    if metric in ("fitness", *EVOLVED) and not evolution.evolving(result):
        raise InputError(f"{metric!r} is measured only with evolution. Add evolution='turnover'.")
    if metric == TRAITS and not evolution.trait_lines(result):
        raise InputError(
            "no parameter evolves, so there are no traits. Write one as uniform(low, high) or each([a, b])."
        )
    if ax is not None:
        if metric in EVOLVED:
            evolution.draw_on(ax, result, metric, logx)
        else:
            lines, handles = list(lines_of(result)), draw_curves(ax, result, metric or "reward", logx)
            legend(ax, handles, lines, 50, fontsize="small")
        use_fonts_that_fit(ax.figure)
        return ax.figure
    # Through pyplot, a notebook or plt.show() displays it. Elsewhere that would only cost time.
    if "matplotlib.pyplot" in sys.modules or "ipykernel" in sys.modules:
        from matplotlib import pyplot

        return curves_figure(result, metric, logx, pyplot.figure(FigureClass=ShownOnce))
    return curves_figure(result, metric, logx)


def curves_figure(
    result: Source, metric: str | None = None, logx: bool = False, figure: Any = None, society: bool = False
) -> Figure:
    """A panel for `metric`, or for each of the usual ones, over one legend."""
    if metric in EVOLVED:
        return EVOLVED[metric](result, logx, figure)
    metrics = [metric] if metric else usual_metrics(result, society)
    labels = list(lines_of(result))
    width, letters = (6.4, 70) if metric else (4.0 * len(metrics), 140)
    longest = min(max(map(len, labels)), 60)
    columns = max(1, min(len(labels), letters // (longest + 8)))
    legend_lines = math.ceil(len(labels) / columns) * min(4, math.ceil(max(map(len, labels)) / 60))
    figure = figure or Figure()
    figure.set(size_inches=(width, 3.7 + 0.22 * legend_lines), layout_engine="constrained")
    for name, ax in zip(metrics, figure.subplots(1, len(metrics), squeeze=False)[0], strict=True):
        handles = draw_curves(ax, result, name, logx)
    legend(figure, handles, labels, 60, loc="outside lower center", ncols=columns)
    caption(figure, result.job.runs, ", with 95% bands")
    use_fonts_that_fit(figure)
    return figure


def draw_curves(ax: Any, result: Source, metric: str, logx: bool = False) -> list[Any]:
    """Draw one metric on `ax`. Returns the lines, in the order of `lines_of`."""
    handles, settled, rows = [], [], drawn_rows(result.job.kept_steps, logx)
    steps = result.job.kept_steps[rows]
    for i, (name, (label, group)) in enumerate(lines_of(result).items()):
        # For the user's own ax.legend(), which would hide a name that starts with _, and read $...$ as TeX.
        style = line_style(i) | {"label": " " * name.startswith("_") + name.replace("$", r"\$")}
        mean, reach = (values[rows] for values in result.band(label, group, metric))
        handles += ax.plot(steps, mean, linewidth=1.1, marker="o" if len(steps) == 1 else None, **style)
        if result.job.runs > 1:
            ax.fill_between(steps, mean - reach, mean + reach, color=style["color"], alpha=0.2, linewidth=0)
        settled += [ends[steps >= steps[-1] / 20] for ends in (mean - reach, mean + reach)]
    tidy(ax)
    ax.set_ylabel(CURVES[metric].title)
    step_axis(ax, logx)
    if CURVES[metric].is_share:
        ax.set_ylim(-0.01, 1.01)
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    elif metric == "average_reward" and not logx and readable_reward(result) == metric:
        # The first few steps' noise would flatten the differences that matter.
        low, high = np.nanmin(settled), np.nanmax(settled)
        if high > low:
            ax.set_ylim(low - (high - low) / 5, high + (high - low) / 10)
    if metric.endswith("reward") and result.job.config.payout.family == "bernoulli":
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    return handles


def drawn_rows(steps: np.ndarray, logx: bool) -> np.ndarray:
    """All of a short curve, and an even selection from a long one, whose noise would blot out its band."""
    if len(steps) <= MOST_POINTS:
        return np.arange(len(steps))
    return evenly_spread(steps, MOST_POINTS // 4, logx)


def evenly_spread(steps: np.ndarray, points: int, logx: bool = False) -> np.ndarray:
    """The rows of at most `points` of the steps, from the first to the last."""
    wanted = (np.geomspace if logx else np.linspace)(1, steps[-1], points).round()
    return np.unique(steps.searchsorted(wanted))


def lines_of(result: Source) -> dict[str, tuple[str, int]]:
    """Each line's label, population and group. Groups get lines where there is room."""
    outcomes, lines = result.outcomes, {}
    has_room = sum(len(o.groups) for o in outcomes.values()) <= MOST_LINES_WITH_GROUPS
    # The noise of a group that has nearly died out would hide the populations.
    with_groups = len(outcomes) == 1 or (has_room and not evolution.evolving(result))
    for label, outcome in outcomes.items():
        lines[label] = (label, 0)
        for i, group in enumerate(outcome.groups[1:] if with_groups else (), 1):
            lines[group if len(outcomes) == 1 and group != label else f"{group}, in {label}"] = (label, i)
    return lines


def usual_metrics(result: Source, society: bool) -> list[str]:
    """Reward, optimal pulls and regret. With `society`, also how often agents that meet collide, or else agree."""
    plan = result.job.config
    is_society = (
        society and plan.agents_meet and any(CONSENSUS.name in each.curves for each in result.outcomes.values())
    )
    of_society = COLLISION_RATE if plan.collisions else CONSENSUS
    usual = [readable_reward(result), "optimal", "regret"]
    if evolution.evolving(result):  # fitness is what counts then
        usual = ["fitness", *usual[:2]]
    return [*usual, *[of_society.name] * is_society]


def readable_reward(result: Source) -> str:
    return reward_metric(result.job.config, result.outcomes[result.ranking[0]].runs["reward"][:, 0].mean())


def reward_metric(plan: Config, good_reward: float) -> str:
    """Where successes are rare, or the arms come from data, one step's reward is nearly all noise."""
    rare = plan.payout.family == "bernoulli" and good_reward < 0.25
    return "average_reward" if rare or plan.arms_spec.cls.reads_files else "reward"
