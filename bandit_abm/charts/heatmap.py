"""A measure against two swept values. Any further ones get a panel for each combination."""

import math
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from bandit_abm.charts.style import finished, wrapped
from bandit_abm.charts.sweep import MOST_PANELS, Scale, Series, label_cells, panel_figure, percent

Panel = tuple[str, dict[str, list[Any]], np.ndarray]  # its title, its two axes and its means


def heat_maps_figure(series: list[Series], measure: Scale) -> Figure:
    """All panels share one scale, on which brighter is better."""
    panels = [panel for each in series for panel in panels_of(each)]
    shown = panels[:MOST_PANELS]
    cells = [mean for *_, means in shown for mean in means[~np.isnan(means)]]  # where none stopped, there is a gap
    low, high = min(cells, default=0), max(cells, default=0)
    figure, places = panel_figure(len(shown), (8.0, 4.4) if len(shown) == 1 else (4.2, 3.9))
    colors = "viridis_r" if measure.lower_is_better else "viridis"
    for (title, axes, means), ax in zip(shown, places, strict=True):
        image = ax.imshow(means, cmap=colors, vmin=low, vmax=high, aspect="auto", origin="lower", interpolation="none")
        for axis, (name, values) in zip((ax.yaxis, ax.xaxis), axes.items(), strict=True):
            label_cells(axis, values)
            axis.set_label_text(name, parse_math=False)
        ax.set_title(wrapped(title, 70 if len(shown) == 1 else 40), fontsize="medium", parse_math=False)
        ax.spines[:].set_visible(False)
        ax.tick_params(length=0)
        if max(means.shape) <= (12 if len(shown) == 1 else 7):
            write_cells(ax, image, means, cell_format(low, high, measure.is_share))
    bar = figure.colorbar(image, ax=places, format=FuncFormatter(percent) if measure.is_share else None, aspect=30)
    bar.set_label(wrapped(measure.title, 40), parse_math=False)
    bar.outline.set_visible(False)
    return finished(figure, measure.runs, f"{measure.since}. Brighter is better", len(shown), len(panels))


def panels_of(series: Series) -> Iterator[Panel]:
    """The two names with the most values are the axes."""
    names = list(series.axes)
    pair = sorted(sorted(range(len(names)), key=lambda i: -series.mean.shape[i])[:2])
    axes = {names[i]: series.axes[names[i]] for i in pair}
    others = [[f"{name}={value}" for value in values] for name, values in series.axes.items() if name not in axes]
    maps = np.moveaxis(series.mean, pair, [-2, -1]).reshape(-1, *map(len, axes.values()))
    for words, means in zip(product(*others), maps, strict=True):
        yield ", ".join([series.name, *words]), axes, means


def write_cells(ax: Any, image: Any, means: np.ndarray, form: str) -> None:
    for (row, column), mean in np.ma.ndenumerate(np.ma.masked_invalid(means)):
        is_light = np.dot(image.cmap(image.norm(mean))[:3], (0.3, 0.59, 0.11)) > 0.5
        color = "black" if is_light else "white"
        ax.text(column, row, format(mean, form), ha="center", va="center", color=color, size=9, in_layout=False)


def cell_format(low: float, high: float, is_share: bool) -> str:
    """Enough digits to tell the cells apart."""
    spread = (high - low) * (100 if is_share else 1)
    if not 1e-4 < spread < 1e6:
        return ".0%" if is_share else ".3g"
    return f"z,.{max(0, 1 - math.floor(math.log10(spread)))}{'%' if is_share else 'f'}"
