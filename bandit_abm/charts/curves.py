"""Curves over the steps, with 95% bands."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from bandit_abm.charts import evolution, shares
from bandit_abm.charts.fonts import use_fonts_that_fit
from bandit_abm.charts.palette import Palette, evolving, lines_of
from bandit_abm.charts.source import Source
from bandit_abm.charts.style import finished, legend, line_style, showable, step_axis, tidy
from bandit_abm.charts.view import PULLS, TRAITS, View, lai_robbins
from bandit_abm.config import Config
from bandit_abm.errors import InputError
from bandit_abm.measures.builtin import COLLISION_RATE, CONSENSUS

MOST_POINTS = 2000
BOUND = "Lai and Robbins's asymptotic bound"
# Each has its figure, a way to draw one panel, and the names of its panels.
PANELLED: dict[str | None, Any] = {
    "share": (evolution.groups_figure, evolution.draw_groups, evolution.mixed),
    TRAITS: (evolution.traits_figure, evolution.draw_trait, evolution.trait_lines),
    PULLS: (shares.shares_figure, shares.draw_shares, lambda result: result.outcomes),
}


def plot_curves(result: Source, view: View, ax: Any) -> Figure:
    view.check([job.config for job in result.jobs.values()], result.measures)
    if ax is not None:
        if view.metric in PANELLED:
            draw_on(ax, result, view)
        else:  # with no metric, the options are regret's
            view = replace(view, metric=view.metric or ("reward" if view == View(logx=view.logx) else "regret"))
            legend(ax, draw_curves(ax, result, view), labels_of(result, view), 50, fontsize="small")
        use_fonts_that_fit(ax.figure)
        return ax.figure
    return curves_figure(result, view, showable())


def draw_on(ax: Any, result: Source, view: View) -> None:
    """A figure of panels on the user's own axes, which hold one."""
    _, draw, panels_of = PANELLED[view.metric]
    if len(names := list(panels_of(result))) > 1:
        raise InputError(f"the figure of {view.metric} has {len(names)} panels here, and ax holds one. Leave ax out.")
    draw(ax, result, names[0], view)


def curves_figure(result: Source, view: View | None = None, figure: Any = None, society: bool = False) -> Figure:
    """A panel for the view's metric, or for each of the usual ones, over one legend."""
    view = view or View()
    if (metric := view.metric) in PANELLED:
        return PANELLED[metric][0](result, view, figure)
    metrics = [metric] if metric else usual_metrics(result, society)
    labels = labels_of(result, view)
    width, letters = (6.4, 70) if metric else (4.0 * len(metrics), 140)
    longest = min(max(map(len, labels), default=1), 60)
    columns = max(1, min(len(labels), letters // (longest + 8)))
    legend_lines = math.ceil(len(labels) / columns) * min(4, math.ceil(max(map(len, labels), default=1) / 60))
    figure = figure or Figure()
    figure.set(size_inches=(width, 3.7 + 0.22 * legend_lines), layout_engine="constrained")
    handles: list[Any] = []
    for name, ax in zip(metrics, figure.subplots(1, len(metrics), squeeze=False)[0], strict=True):
        own = replace(view, metric=name) if name == (metric or "regret") else View(name, view.logx, colors=view.colors)
        handles = max(handles, draw_curves(ax, result, own), key=len)  # regret's may have the bound too
    legend(figure, handles, labels, 60, loc="outside lower center", ncols=columns)
    of_runs = ", and the middle 90% of them" if metric else ", with 95% bands, and for regret the middle 90% of runs"
    return finished(figure, result.job.runs, of_runs if view.band == "runs" else ", with 95% bands")


def labels_of(result: Source, view: View) -> list[str]:
    names = [name for name, line in lines_of(result).items() if has_line(result, view.metric, *line)]
    return [*names, BOUND] if view.bound else names


def has_line(result: Source, metric: str | None, label: str, group: int) -> bool:
    """A user's measure may belong to some groups only."""
    is_users = metric in result.measures and result.measures[metric].is_users
    return not is_users or not np.isnan(result.band(label, group, str(metric))[0]).all()


def draw_curves(ax: Any, result: Source, view: View) -> list[Any]:
    """Draw the view's metric on `ax`. Returns the lines, in the order of `labels_of`."""
    metric, logx = str(view.metric), view.logx
    handles, settled, kept = [], [], result.job.kept_steps
    # The noise of a long curve would blot out its band.
    rows = np.arange(len(kept)) if len(kept) <= MOST_POINTS else evenly_spread(kept, MOST_POINTS // 4, logx)
    steps, palette = kept[rows], Palette(result, view.colors)
    for name, (label, group) in lines_of(result).items():
        if not has_line(result, metric, label, group):
            continue
        # For the user's own ax.legend(), which would hide a name that starts with _, and read $...$ as TeX.
        shown = (f" {name}" if name.startswith("_") else name).replace("$", r"\$")
        style = line_style(palette.of(label, group)) | {"label": shown}
        band = result.band(label, group, metric)[:, rows]
        handles += ax.plot(steps, band[0], linewidth=1.1, marker="o" if len(steps) == 1 else None, **style)
        at, ends = steps, band[1:]
        if view.band == "runs" and metric in result.outcomes[label].curves:
            at, curves = result.spreads()[label]
            ends = curves.get(metric, curves["reward"])[:, :, group]  # without evolution, fitness is reward
        if result.job.runs > 1:
            ax.fill_between(at, *ends, color=style["color"], alpha=0.2, linewidth=0)
        settled += [end[at >= at[-1] / 20] for end in ends]
    if view.logy:
        means = np.concatenate([[], *(line.get_ydata() for line in handles)])
        ax.set_yscale("log" if (means > 0).any() and not (means < 0).any() else "symlog")
    if view.bound:
        handles += ax.plot(steps, lai_robbins(result.job.config) * np.log(steps), "--", color="#555555", label=BOUND)
    tidy(ax)
    ax.set_ylabel(result.measures[metric].title)
    step_axis(ax, logx)
    if view.logy:
        return handles
    if result.measures[metric].is_share:
        ax.set_ylim(-0.01, 1.01)
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    elif metric == "average_reward" and not logx and readable_reward(result) == metric:
        # The first few steps' noise would flatten the differences that matter.
        low, high = np.nanmin(settled), np.nanmax(settled)
        if high > low:
            ax.set_ylim(low - (high - low) / 5, high + (high - low) / 10)
    if metric in ("reward", "average_reward") and result.job.config.payout.family == "bernoulli":
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    return handles


def evenly_spread(steps: np.ndarray, points: int, logx: bool = False) -> np.ndarray:
    """The rows of at most `points` of the steps, from the first to the last."""
    wanted = (np.geomspace if logx else np.linspace)(1, steps[-1], points).round()
    return np.unique(steps.searchsorted(wanted))


def usual_metrics(result: Source, society: bool) -> list[str]:
    """Reward, optimal pulls and regret, after any other metric that ranks.

    With `society`, also how often agents that meet collide, or else agree.
    """
    plan = result.job.config
    is_society = society and plan.agents_meet and any(CONSENSUS.name in own.curves for own in result.outcomes.values())
    of_society = COLLISION_RATE if plan.collisions else CONSENSUS
    usual = [readable_reward(result), "optimal", "regret"]
    if evolving(result):  # fitness is what counts then
        usual = ["fitness", *usual[:2]]
    ranks = [result.metric.name] if result.metric.is_users or (result.metric.title and result.metric.of_society) else []
    return list(dict.fromkeys([*ranks, *usual, *[of_society.name] * is_society]))


def readable_reward(result: Source) -> str:
    return reward_metric(result.job.config, result.outcomes[result.ranking[0]].runs["reward"][:, 0].mean())


def reward_metric(plan: Config, good_reward: float) -> str:
    """Where successes are rare, or the arms come from data, one step's reward is nearly all noise."""
    rare = plan.payout.family == "bernoulli" and good_reward < 0.25
    return "average_reward" if rare or plan.arms_spec.cls.reads_files else "reward"
