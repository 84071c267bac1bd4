"""Figures of fits, evaluations and allocations."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from bandit_abm.charts.fonts import use_fonts_that_fit
from bandit_abm.charts.style import COLORS, showable, tidy, wrapped

MOST_ARMS, MOST_PANELS, ACROSS, MOST_INCHES = 40, 12, 4, 40


def fits_figure(subjects: pd.DataFrame, parameters: dict[str, pd.DataFrame], group: pd.DataFrame | None) -> Figure:
    """`subjects` has the `rule` of each fit, and how far its BIC is `behind`."""
    free = [(i, name, own[name]) for i, own in enumerate(parameters.values()) for name in own]
    panels, across = free[:MOST_PANELS], min(ACROSS, len(free)) or 1
    heights = [0.9 + 0.55 * len(parameters)] + [2.0] * -(-len(panels) // across)
    figure = showable(figsize=(10, min(sum(heights), MOST_INCHES)), layout="constrained")
    captions = [f"The first {MOST_PANELS} of {len(free)} parameters."] * (len(free) > MOST_PANELS)
    if group is not None and free:
        captions.append("The black line is the group's mean, and the grey band its 95% confidence interval.")
    if captions:
        figure.supxlabel(" ".join(captions), fontsize="small")
    top, *rows = figure.subfigures(len(heights), 1, squeeze=False, height_ratios=heights)[:, 0]
    ax, behind = top.subplots(), subjects.behind
    labels = []
    for i, label in enumerate(parameters):
        own = behind[(subjects.rule == label) & np.isfinite(behind)]
        ax.scatter(own, i + np.linspace(-0.25, 0.25, len(own) + 2)[1:-1], 14, COLORS[i % len(COLORS)], alpha=0.7)
        labels.append(f"{i + 1}. {label}{' (no fit)' if own.empty else ''}")
    name_rows(ax, labels, "Each subject's BIC, above that of their best rule")
    axes = [ax for row in rows for ax in row.subplots(1, across, squeeze=False)[0]]
    rules, pooled = list(parameters), {} if group is None else {(r.rule, r.parameter): r for r in group.itertuples()}
    for ax, (i, name, values) in zip(axes, panels, strict=False):
        ax.hist(values.dropna(), 15, color=COLORS[i % len(COLORS)])
        ax.set(xlabel=f"{name}, in rule {i + 1}", ylabel="Subjects")
        if row := pooled.get((rules[i], name)):
            ax.axvspan(row.low, row.high, color="black", alpha=0.2, linewidth=0)
            ax.axvline(row.mean, color="black", linewidth=1)
        ax.yaxis.set_major_locator(MaxNLocator(4, integer=True))
        tidy(ax)
    for ax in axes[len(panels) :]:
        ax.set_visible(False)
    return figure


def evaluation_figure(summary: pd.DataFrame, logged: float) -> Figure:
    rows = summary.sort_values("reward", ascending=False, kind="stable")
    figure = showable(figsize=(8, min(1.3 + 0.5 * len(rows), MOST_INCHES)), layout="constrained")
    ax, places = figure.subplots(), np.arange(len(rows))
    ax.hlines(places, rows.low, rows.high, COLORS[0], linewidth=2)
    ax.plot(rows.reward, places, "o", color=COLORS[0])
    ax.axvline(logged, color=COLORS[1], linestyle="--", label="what the log itself earned")
    figure.legend(loc="outside upper right", frameon=False)
    labels = list(rows.rule.mask(rows.low.isna(), rows.rule + " (the log is too thin)"))
    name_rows(ax, labels, "Reward for each pull, with its 95% confidence interval")
    return figure


def allocation_figure(table: pd.DataFrame, rule: str) -> Figure:
    rows = table.nlargest(MOST_ARMS, "share") if len(table) > MOST_ARMS else table
    ax = (figure := showable(figsize=(7, 1.2 + 0.3 * len(rows)), layout="constrained")).subplots()
    ax.bar_label(ax.barh(range(len(rows)), rows.share, color=COLORS[0]), fmt="{:.1%}", padding=3)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.margins(x=0.12)
    some = f" (the largest {len(rows)} of {len(table):,})" if len(rows) < len(table) else ""
    name_rows(ax, list(map(str, rows.arm)), f"Share of the next pulls{some}, by {textwrap.shorten(rule, 50)}")
    return figure


def name_rows(ax: Any, labels: list[str], measure: str) -> None:
    """Users' text is never read as TeX."""
    ax.set_yticks(range(len(labels)), [wrapped(label, 45) for label in labels], parse_math=False)
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.set_xlabel(measure, parse_math=False)
    tidy(ax)
    use_fonts_that_fit(ax.figure)
