"""What all charts share. `chart.vue` adds what JSON cannot hold: formatters, and the drawing of `shapes`."""

import math
import re
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from bandit_abm.charts.style import COLORS

Option = dict[str, Any]
INK, GREY, PALE, GOLD = "#1c2733", "#5d6b7a", "#dde3ea", "#f6dfa0"
# Most agents have one of these two, and they are far quicker to draw than a clipped shape.
PLAIN_MARKS = [("circle", {"borderRadius": "50%"}), ("rect", {})]
# The corners of each further mark, in a box of 100 by 100.
POLYGONS = (
    "50 0, 100 100, 0 100",
    "50 0, 100 50, 50 100, 0 50",
    "0 0, 100 0, 50 100",
    "33 0, 67 0, 67 33, 100 33, 100 67, 67 67, 67 100, 33 100, 33 67, 0 67, 0 33, 33 33",
    "0 0, 100 0, 62 50, 100 100, 0 100, 38 50",
    "0 0, 100 50, 0 100",
    "50 0, 63 35, 100 38, 71 62, 81 100, 50 78, 19 100, 29 62, 0 38, 37 35",
    "100 0, 100 100, 0 50",
)
LONGEST_NAME = 12  # of an arm, under a chart


def panel(key: str, title: str, note: str, x: Any, y: Any, series: list[Option], trigger: str = "axis") -> Option:
    option = {"xAxis": x, "yAxis": y, "series": series, "tooltip": {"trigger": trigger}}
    return {"key": key, "title": title, "note": note, "option": option}


def legend(labels: Sequence[str]) -> list[dict[str, Any]]:
    return [{"label": label} | look(i) for i, label in enumerate(labels)]


@cache
def look(index: int) -> dict[str, Any]:
    """How a group or a population is drawn. Its mark is a `symbol` for ECharts, and a `shape` for CSS."""
    clipped = [
        (f"path://M{corners.replace(', ', 'L')}Z", {"clipPath": f"polygon({re.sub(r'\d+', r'\g<0>%', corners)})"})
        for corners in POLYGONS
    ]
    symbol, outline = (PLAIN_MARKS + clipped)[index % (len(PLAIN_MARKS) + len(clipped))]
    return {"color": COLORS[index % len(COLORS)], "dashed": index >= len(COLORS), "symbol": symbol, "shape": outline}


def value_axis(values: Any, percent: bool = False, parts: int = 5) -> Option:
    """An axis with round ends that holds the finite `values`."""
    finite = np.asarray(values, float)
    finite = finite[np.isfinite(finite)]
    low, high = (finite.min(), finite.max()) if finite.size else (0.0, 1.0)
    if high - low <= 1e-9 * abs(high):
        high = low + (abs(low) / 10 or 1)
    ticks = [float(tick) for tick in MaxNLocator(parts, steps=[1, 2, 2.5, 5, 10]).tick_values(low, high)]
    return {
        "type": "value",
        "min": ticks[0],
        "max": ticks[-1],
        "interval": ticks[1] - ticks[0],
        "percent": percent,
        "axisLine": {"show": False},
        "axisTick": {"show": False},
        "splitLine": {"lineStyle": {"color": "#edf0f4"}},
    }


def step_axis(last: int) -> Option:
    return value_axis([0, max(last, 5)]) | {"splitLine": {"show": False}, "name": "step"}


def whole_run_axis(steps: int) -> Option:
    return step_axis(steps) | {"max": steps}


def are_long(names: Sequence[str]) -> bool:
    return max(map(len, names)) > LONGEST_NAME


def arm_tags(names: Sequence[str]) -> list[str]:
    """What charts call the arms. Names that were cut could look alike, so long ones give way to numbers and a key."""
    return [str(arm) for arm in range(len(names))] if are_long(names) else list(names)


def arm_axis(names: Sequence[str]) -> Option:
    line = {"onZero": False, "lineStyle": {"color": PALE}}
    return {
        "type": "category",
        "data": list(names),
        "tags": arm_tags(names),
        "axisTick": {"show": False},
        "axisLine": line,
    }


def arm_axes(names: Sequence[str]) -> list[Option]:
    """A hidden axis on which a mark can stand beside its arm, and one that names the arms."""
    hidden = {"type": "value", "min": -0.5, "max": len(names) - 0.5, "show": False}
    return [hidden, arm_axis(names) | {"position": "bottom"}]


def line(name: str, steps: np.ndarray, values: np.ndarray, color: str, dashed: bool = False) -> Option:
    """It has a gap wherever there is no value, as when a group has died out."""
    return {
        "type": "line",
        "name": name,
        "data": [[x, y if math.isfinite(y) else None] for x, y in zip(steps.tolist(), values.tolist(), strict=False)],
        "color": color,
        "lineStyle": {"width": 1.8, "type": "dashed" if dashed else "solid"},
        "emphasis": {"disabled": True},
    }


def levels(heights: dict[str, float]) -> list[Option]:
    """Named lines across a chart, as one series or none."""
    style = {"label": {"formatter": "{b}", "position": "insideStartTop", "color": GREY}, "lineStyle": {"color": GREY}}
    lines = {
        "silent": True,
        "symbol": "none",
        "precision": 9,
        "data": [{"name": k, "yAxis": y} for k, y in heights.items()],
    }
    return [{"type": "scatter", "data": [], "symbolSize": 0, "markLine": lines | style}] if heights else []


def marks(spots: Sequence[tuple[float, float, str]], color: str, symbol: str, size: float) -> Option:
    """Each spot is x, y and the text of its tooltip."""
    data = [{"value": [x, float(y)], "name": text} for x, y, text in spots if np.isfinite(y)]
    style = {"color": color, "opacity": 1}
    return {"type": "scatter", "data": data, "symbol": symbol, "symbolSize": size, "itemStyle": style, "z": 5}


def shape(x: Any, y: Any, **style: Any) -> Option:
    """A polygon if it has a `fill`, and otherwise a line."""
    points = np.column_stack([x, y]).astype(float)
    return {"points": points[np.isfinite(points).all(axis=1)].tolist(), "style": style}


def box(x: float, reach: float, low: float, high: float, **style: Any) -> Option:
    return shape([x - reach, x + reach, x + reach, x - reach], [low, low, high, high], **style)


def band(steps: np.ndarray, low: np.ndarray, high: np.ndarray, **style: Any) -> list[Option]:
    """A polygon for each stretch that has values."""
    stretches = np.ma.clump_unmasked(np.ma.masked_invalid(low + high)) if len(steps) else []
    return [shape(np.append(steps[s], steps[s][::-1]), np.append(high[s], low[s][::-1]), **style) for s in stretches]


def shapes(all_shapes: list[Option]) -> Option:
    return {"type": "custom", "shapes": all_shapes, "z": 1}


def number(value: float, percent: bool = False) -> str:
    if percent:
        return f"{100 * value:z.{2 if abs(value) < 0.1 else 1}f}%"
    return f"{value:z,.{1 if abs(value) >= 100 else 2}f}" if 0.1 <= abs(value) < 1e12 else f"{value:z.3g}"
