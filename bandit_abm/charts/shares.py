"""Where the pulls went: each arm's share over the steps, in a panel for each population."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from bandit_abm.charts.source import Source
from bandit_abm.charts.style import COLORS, finished, legend, stack
from bandit_abm.charts.sweep import MOST_PANELS, panel_figure
from bandit_abm.charts.view import View

MOST_ARMS = len(COLORS) - 1  # with a colour of their own; the rest are grey, as one
# An arm that is named after a colour would mislead in any other.
NAMED = {"blue": "#0072B2", "red": "#D1402F", "green": "#009E73", "yellow": "#F0C842", "orange": "#E68600"}


def shares_figure(result: Source, view: View | None = None, figure: Any = None) -> Figure:
    labels = list(result.outcomes)[:MOST_PANELS]
    figure, places = panel_figure(len(labels), (6.4, 3.7) if len(labels) == 1 else (4.2, 3.2), figure, sharey=True)
    alike = len({tuple(bands_of(result, label)) for label in labels}) == 1
    for label, ax in zip(labels, places, strict=True):
        areas, names = draw_shares(ax, result, label, view or View(), with_legend=not alike)
        if not ax.get_subplotspec().is_first_col():
            ax.set_ylabel("")
    if alike:
        legend(figure, areas, names, 30, loc="outside lower center", ncols=min(len(names), 4))
    return finished(figure, result.job.runs, shown=len(labels), panels=len(result.outcomes))


def draw_shares(ax: Any, result: Source, label: str, view: View, with_legend: bool = True) -> tuple[Any, Any]:
    names, colors = map(list, zip(*(shares := bands_of(result, label)), strict=True))
    areas = stack(ax, result.outcomes[label].pull_steps, shares.values(), colors, label, view.logx)
    ax.set_ylabel("Share of the pulls")
    if with_legend:
        legend(ax, areas, names, 20, loc="upper center", bbox_to_anchor=(0.5, -0.22), ncols=2, fontsize="small")
    return areas, names


def colors_of(result: Source) -> dict[str, str]:
    """One colour for each arm's name, in all panels. They go to the arms with the largest share in any panel."""
    most: dict[str, float] = {}
    for outcome in list(result.outcomes.values())[:MOST_PANELS]:
        for name, share in zip(outcome.arm_names, outcome.pulls[:, 0].mean(0), strict=True):
            most[name] = max(most.get(name, 0), share)
    if most.keys() <= NAMED.keys():
        return NAMED
    chosen = sorted(most, key=lambda name: -most[name])[:MOST_ARMS]
    return dict(zip((name for name in most if name in chosen), COLORS, strict=False))


def bands_of(result: Source, label: str) -> dict[tuple[str, str], np.ndarray]:
    """Shares by step, under each band's name and colour."""
    shares, arms = result.outcomes[label].pulls[:, 0], result.jobs[label].config.arms.values
    colors, bands = colors_of(result), {}
    own = [arm for arm, name in enumerate(arms["names"]) if name in colors]
    for arm in own:
        name = arms["names"][arm]
        text = f"arm {name}" if name == str(arm) else name
        text += "" if arms["draws_means"] else f" (mean {arms['means'][arm]:.4g})"
        bands[text, colors[name]] = shares[:, arm]
    if shares.shape[1] > len(own):
        bands["the other arms", "#bbbbbb"] = np.delete(shares, own, axis=1).sum(1)
    return bands
