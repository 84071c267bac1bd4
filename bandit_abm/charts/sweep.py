"""A measure against one swept value, with 95% intervals."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, StrMethodFormatter

from bandit_abm.charts.style import finished, legend, line_style, tidy, wrapped

MOST_TICKS = 12
MOST_PANELS = 12
MARKERS = "os^Dvx+"  # hollow, so that a curve which lies under another still shows


@dataclass
class Series:
    """One population's means and intervals, with a dimension for each of its swept names."""

    name: str
    axes: dict[str, list[Any]]
    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray


@dataclass
class Scale:
    title: str
    is_share: bool
    lower_is_better: bool
    runs: int
    first_step: int  # that counts in the measure

    @property
    def since(self) -> str:
        return f" from step {self.first_step:,}" if self.first_step > 1 else ""


def sweep_figure(series: list[Series], measure: Scale) -> Figure:
    """Each series has one swept name, or none: then it is a level line."""
    axes = {name: values for each in series for name, values in each.axes.items()}
    # Values that step by ratios can share an axis, whatever they are values of.
    panels = [list(axes)] if all(map(suits_log, axes.values())) else [[name] for name in axes]
    figure, places = panel_figure(len(panels), (9.0, 4.2) if len(panels) == 1 else (4.0, 3.4), sharey=True)
    handles = {}
    for names, ax in zip(panels, places, strict=True):
        here = [i for i, each in enumerate(series) if each.axes.keys() <= set(names)]
        swept = [i for i in here if series[i].axes]
        nudges = dict(zip(swept, np.linspace(-0.2, 0.2, len(swept) + 2)[1:-1], strict=True))
        for i in here:
            handles[i] = draw_series(ax, series[i], line_style(i), nudges.get(i, 0), MARKERS[i % len(MARKERS)])
        label_axis(ax, [value for name in names for value in axes[name]], all(suits_log(axes[n]) for n in names))
        ax.set_xlabel(wrapped(", ".join(names), 80), parse_math=False)
        if ax.get_subplotspec().is_first_col():
            ax.set_ylabel(wrapped(measure.title, 40), parse_math=False)
        if measure.is_share:
            ax.yaxis.set_major_formatter(percent)
        tidy(ax)
    shared = len(panels[0]) > 1
    labels = [", ".join([s.name, *(f"by {n}" for n in s.axes if shared and f"${n}" not in s.name)]) for s in series]
    columns = max(1, min(len(labels), int(12 * figure.get_figwidth()) // (min(max(map(len, labels)), 60) + 8)))
    figure.set_figheight(figure.get_figheight() + 0.22 * math.ceil(len(labels) / columns))
    legend(figure, [handles[i] for i in range(len(series))], labels, 60, loc="outside lower center", ncols=columns)
    return finished(figure, measure.runs, f"{measure.since}, with 95% intervals")


def draw_series(ax: Any, series: Series, style: dict[str, str], nudge: float, marker: str) -> Any:
    band = {"color": style["color"], "alpha": 0.2, "linewidth": 0}
    if not series.axes:
        if np.isfinite(series.low):
            ax.axhspan(series.low.item(), series.high.item(), **band)
        return ax.axhline(series.mean.item(), linewidth=1.4, **style)
    (values,) = series.axes.values()
    if not is_numeric(values):  # nothing lies between two names, so no line joins them
        reach = [series.mean - series.low, series.high - series.mean]
        return ax.errorbar(np.arange(len(values)) + nudge, series.mean, reach, fmt="o", color=style["color"])[0]
    x = np.array(values, float)
    order = x.argsort()
    ax.fill_between(x[order], series.low[order], series.high[order], **band)
    marks = {"marker": marker, "markersize": 6, "fillstyle": "none"} if len(values) <= 40 else {}
    return ax.plot(x[order], series.mean[order], linewidth=1.4, **marks, **style)[0]


def label_axis(ax: Any, values: list[Any], log: bool) -> None:
    if not is_numeric(values):
        label_cells(ax.xaxis, values)
        ax.set_xlim(-0.5, len(values) - 0.5)
    elif log:
        ax.set_xscale("log")
        ax.xaxis.set_minor_locator(NullLocator())
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
        ticks = sorted(set(values))
        if len(ticks) <= MOST_TICKS and np.diff(np.log(ticks)).min() > np.log(ticks[-1] / ticks[0]) / 16:
            ax.set_xticks(ticks, tick_labels(ticks))
    elif all(isinstance(value, int) for value in values):
        ax.xaxis.get_major_locator().set_params(integer=True)


def label_cells(axis: Any, values: list[Any]) -> None:
    """Ticks for values that sit at 0, 1, 2, ..."""
    stride = math.ceil(len(values) / MOST_TICKS)
    labels = [wrapped(label, 24) for label in tick_labels(values)[::stride]]
    room = 9 * axis.figure.get_figwidth() / axis.axes.get_gridspec().ncols  # in letters
    crowded = axis.axis_name == "x" and len(labels) * max(map(len, labels)) > room
    slant = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    axis.set_ticks(range(0, len(values), stride), labels, parse_math=False, **slant)


def tick_labels(values: list[Any]) -> list[str]:
    if not is_numeric(values):
        return list(map(str, values))
    if len(values) > 2 and all(math.frexp(value)[0] == 0.5 and 1e-4 < value < 1e6 for value in values):
        return [str(Fraction(value)) for value in values]  # powers of two
    return [f"{value:,}" if isinstance(value, int) else f"{value:,g}" for value in values]


def is_numeric(values: list[Any]) -> bool:
    return all(isinstance(value, int | float) and not isinstance(value, bool) for value in values)


def suits_log(values: list[Any]) -> bool:
    """Whether the values are more evenly spread by ratio than by difference."""
    if not is_numeric(values) or min(values) <= 0 or len(values) < 3 or max(values) < 8 * min(values):
        return False
    by_difference, by_ratio = (np.diff(x) / np.ptp(x) for x in (np.sort(values), np.log(np.sort(values))))
    return bool(by_ratio.max() < by_difference.max())


def panel_figure(
    panels: int, inches: tuple[float, float], figure: Any = None, **sharing: Any
) -> tuple[Figure, list[Any]]:
    """A figure with that many panels of that size, three to a row."""
    columns = 2 if panels == 4 else min(panels, 3)
    rows = math.ceil(panels / columns)
    figure = figure or Figure()
    figure.set(size_inches=(inches[0] * columns, inches[1] * rows), layout_engine="constrained")
    places = list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)
    for spare in places[panels:]:
        spare.remove()
    return figure, places[:panels]


def percent(share: float, position: Any = None) -> str:
    return f"{100 * share:zg}%"
