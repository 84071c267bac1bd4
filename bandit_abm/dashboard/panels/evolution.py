"""What evolves: the groups' shares, stacked, and the mean of each drawn parameter."""

import numpy as np

from bandit_abm.charts.evolution import mixed, trait_lines
from bandit_abm.charts.palette import Palette
from bandit_abm.dashboard.panels import echarts as e
from bandit_abm.dashboard.watch.live import Live
from bandit_abm.experiments.result import Result
from bandit_abm.measures.builtin import SHARE
from bandit_abm.measures.names import column_of

MOST_TRAITS = 3  # with a panel each; a parameter with a value for each arm may have a hundred
Curves = dict[str, tuple[np.ndarray, str]]  # by label, with its colour


def live_evolution(live: Live, x_axis: e.Option) -> list[e.Option]:
    history, colors = live.history, {label: e.look(g)["color"] for g, label in enumerate(live.spans)}
    traits: dict[str, Curves] = {}
    for label, names in live.model.config.trait_names.items():
        for name in names:
            traits.setdefault(name, {})[label] = history.last(column_of(name, label)), colors[label]
    shares = {label: (history.last(column_of(SHARE.name, label)), color) for label, color in colors.items()}
    groups = [stacked(SHARE.name, SHARE.title, "", history.steps, shares, x_axis)] * (len(shares) > 1)
    return groups + trait_panels(history.steps, traits, x_axis)


def result_evolution(result: Result, rows: np.ndarray, palette: Palette) -> list[e.Option]:
    steps, panels = result.job.kept_steps[rows], []
    x_axis = e.whole_run_axis(result.job.steps)
    for i, label in enumerate(mixed(result)):
        outcome, colors = result.outcomes[label], palette.of_stack(label)
        shares = {
            group: (outcome.curves[SHARE.name][rows, g + 1], colors[g]) for g, group in enumerate(outcome.groups[1:])
        }
        if shares:
            note = f"In {label}." * (len(result.jobs) > 1)
            panels.append(stacked(f"share{i}", SHARE.title, note, steps, shares, x_axis) | keys_of(shares))
    traits = {
        name: {label: (means[rows], e.look(color)["color"]) for label, (means, color) in lines.items()}
        for name, lines in trait_lines(result, palette).items()
    }
    shown = zip(trait_panels(steps, traits, x_axis), traits.values(), strict=False)
    return panels + [panel | keys_of(curves) for panel, curves in shown]


def stacked(key: str, title: str, note: str, steps: np.ndarray, shares: Curves, x_axis: e.Option) -> e.Option:
    # ECharts stacks badly on an axis of numbers, so the bands are shapes, and unseen lines give the tooltip.
    below, bands, series = np.zeros(len(steps)), [], []
    for label, (values, color) in shares.items():
        bands += e.band(steps, below, below + values, fill=color, opacity=0.85)
        series.append(e.line(label, steps, values, color) | {"lineStyle": {"width": 0}, "symbol": "none"})
        below = below + values
    series.append(e.shapes(bands))
    return e.panel(key, title, note, x_axis, e.value_axis([0, 1], percent=True), series)


def trait_panels(steps: np.ndarray, traits: dict[str, Curves], x_axis: e.Option) -> list[e.Option]:
    panels = []
    for i, (name, curves) in enumerate(list(traits.items())[:MOST_TRAITS]):
        series = [e.line(label, steps, values, color) for label, (values, color) in curves.items()]
        y_axis = e.value_axis(np.concatenate([values for values, _ in curves.values()]))
        note = f"The first {MOST_TRAITS} of {len(traits)} parameters." * (len(traits) > MOST_TRAITS)
        panels.append(e.panel(f"trait{i}", f"Mean {name}", note, x_axis, y_axis, series))
    return panels


def keys_of(curves: Curves) -> e.Option:
    return {"keys": [{"label": label, "color": color} for label, (_, color) in curves.items()]}
