"""What evolved: the groups' shares of the agents, stacked, and the mean of each drawn parameter."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from bandit_abm.charts.fonts import use_fonts_that_fit
from bandit_abm.charts.source import Source
from bandit_abm.charts.style import COLORS, caption, legend, line_style, stack, step_axis, tidy
from bandit_abm.charts.sweep import MOST_PANELS, panel_figure

BELOW = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.2), "fontsize": "small"}


def evolving(result: Source) -> list[str]:
    return [label for label, job in result.jobs.items() if job.config.evolution]


def mixed(result: Source) -> list[str]:
    """The evolving populations that have several groups, or all of them if none has."""
    return [label for label in evolving(result) if len(result.outcomes[label].groups) > 1] or evolving(result)


def groups_figure(result: Source, logx: bool = False, figure: Any = None) -> Figure:
    labels = mixed(result)
    return panels(result, draw_groups, {label: len(result.outcomes[label].groups) for label in labels}, logx, figure)


def draw_groups(ax: Any, result: Source, label: str, logx: bool) -> None:
    outcome = result.outcomes[label]
    names = outcome.groups[1:] or list(result.jobs[label].config.spans)
    # A group has one colour in all panels.
    known = list(dict.fromkeys(name for each in mixed(result) for name in result.outcomes[each].groups[1:]))
    order = [known.index(name) for name in names] if 0 < len(known) <= len(COLORS) else range(len(names))
    colors = [COLORS[i % len(COLORS)] for i in order]
    shares = outcome.curves["share"][:, -len(names) :].T
    areas = stack(ax, outcome.steps, shares, colors, label, logx)
    ax.set_ylabel("Share of the agents")
    legend(ax, areas, names, 50, **BELOW)


def trait_lines(result: Source) -> dict[str, dict[str, np.ndarray]]:
    """For each drawn parameter, the curve of each group that has it."""
    lines: dict[str, dict[str, np.ndarray]] = {}
    for label, outcome in result.outcomes.items():
        for group, traits in outcome.traits.items():
            name = label if len(outcome.groups) == 1 else group if len(result.outcomes) == 1 else f"{group}, in {label}"
            for parameter, means in traits.items():
                lines.setdefault(parameter, {})[name] = means
    return lines


def traits_figure(result: Source, logx: bool = False, figure: Any = None) -> Figure:
    return panels(result, draw_trait, {name: len(lines) for name, lines in trait_lines(result).items()}, logx, figure)


def draw_trait(ax: Any, result: Source, parameter: str, logx: bool) -> None:
    lines, steps = trait_lines(result), result.job.kept_steps
    names, own = list(dict.fromkeys(name for each in lines.values() for name in each)), lines[parameter]
    handles = [ax.plot(steps, means, linewidth=1.3, **line_style(names.index(name)))[0] for name, means in own.items()]
    tidy(ax)
    ax.set_ylabel(f"Mean {parameter}", parse_math=False)
    step_axis(ax, logx)
    legend(ax, handles, list(own), 50, **BELOW)


def panels(result: Source, draw: Any, legend_lines: dict[str, int], logx: bool, figure: Any) -> Figure:
    """A panel for each key of `legend_lines`, with room for its legend."""
    shown = list(legend_lines)[:MOST_PANELS]
    inches = 6.4 if len(shown) == 1 else 4.4, 3.5 + 0.2 * max(legend_lines.values())
    figure, places = panel_figure(len(shown), inches, figure)
    for name, ax in zip(shown, places, strict=True):
        draw(ax, result, name, logx)
    caption(figure, result.job.runs, shown=len(shown), panels=len(legend_lines))
    use_fonts_that_fit(figure)
    return figure
