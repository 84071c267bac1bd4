"""What evolved: the groups' shares of the agents, stacked, and the mean of each drawn parameter."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from bandit_abm.charts.palette import Palette, evolving
from bandit_abm.charts.source import Source
from bandit_abm.charts.style import finished, legend, line_style, stack, step_axis, tidy
from bandit_abm.charts.sweep import MOST_PANELS, panel_figure
from bandit_abm.charts.view import View

BELOW = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.2), "fontsize": "small"}


def mixed(result: Source) -> list[str]:
    """The evolving populations that have several groups, or all of them if none has."""
    return [label for label in evolving(result) if len(result.outcomes[label].groups) > 1] or evolving(result)


def groups_figure(result: Source, view: View, figure: Any = None) -> Figure:
    labels = mixed(result)
    return panels(result, draw_groups, {label: len(result.outcomes[label].groups) for label in labels}, view, figure)


def draw_groups(ax: Any, result: Source, label: str, view: View) -> None:
    outcome, names = result.outcomes[label], list(result.jobs[label].config.spans)
    shares = outcome.curves["share"][:, -len(names) :].T
    areas = stack(ax, outcome.steps, shares, Palette(result, view.colors).of_stack(label), label, view.logx)
    ax.set_ylabel("Share of the agents")
    legend(ax, areas, names, 50, **BELOW)


def trait_lines(result: Source, palette: Palette | None = None) -> dict[str, dict[str, tuple[np.ndarray, int]]]:
    """For each drawn parameter, the curve and the colour of each group that has it."""
    lines: dict[str, dict[str, tuple[np.ndarray, int]]] = {}
    palette = palette or Palette(result)
    for label, outcome in result.outcomes.items():
        for group, traits in outcome.traits.items():
            name = label if len(outcome.groups) == 1 else group if len(result.outcomes) == 1 else f"{group}, in {label}"
            color = palette.of(label, outcome.groups.index(group) if len(outcome.groups) > 1 else 0)
            for parameter, means in traits.items():
                lines.setdefault(parameter, {})[name] = means, color
    return lines


def traits_figure(result: Source, view: View, figure: Any = None) -> Figure:
    return panels(result, draw_trait, {name: len(lines) for name, lines in trait_lines(result).items()}, view, figure)


def draw_trait(ax: Any, result: Source, parameter: str, view: View) -> None:
    own, steps = trait_lines(result, Palette(result, view.colors))[parameter], result.job.kept_steps
    handles = [ax.plot(steps, means, linewidth=1.3, **line_style(color))[0] for means, color in own.values()]
    tidy(ax)
    ax.set_ylabel(f"Mean {parameter}", parse_math=False)
    step_axis(ax, view.logx)
    legend(ax, handles, list(own), 50, **BELOW)


def panels(result: Source, draw: Any, legend_lines: dict[str, int], view: View, figure: Any) -> Figure:
    """A panel for each key of `legend_lines`, with room for its legend."""
    shown = list(legend_lines)[:MOST_PANELS]
    inches = 6.4 if len(shown) == 1 else 4.4, 3.5 + 0.2 * max(legend_lines.values())
    figure, places = panel_figure(len(shown), inches, figure)
    for name, ax in zip(shown, places, strict=True):
        draw(ax, result, name, view)
    return finished(figure, result.job.runs, shown=len(shown), panels=len(legend_lines))
