"""One agent close up: what it believed when it made its last choice."""

from typing import Any

import numpy as np

from bandit_abm.dashboard.live import Live
from bandit_abm.dashboard.panels import echarts as e
from bandit_abm.dashboard.panels.arms import mark_size


def closeup(live: Live) -> e.Option:
    agent, names, percent = live.agents[live.chosen], live.model.arms.names, live.pays_successes
    chose = live.chosen in live.believed
    meaning, estimates, lows, highs = live.believed[live.chosen] if chose else agent.beliefs()
    draws, chances = np.full(len(names), np.nan), live.chances.get(live.chosen)

    means = live.model.arms.means
    y_axis = e.value_axis(np.concatenate([estimates, lows, highs, draws, means]), percent, parts=7)
    bottom, top = y_axis["min"], y_axis["max"]
    look = e.look(live.group_of[live.chosen])
    drawn = [e.box(agent.arm, 0.48, bottom, top, fill=look["color"], opacity=0.1)] if chose else []
    spots = []
    for arm, (estimate, low, high) in enumerate(zip(estimates, lows, highs, strict=True)):
        text = f"{names[arm]}: estimate {e.number(estimate, percent)}"
        if high > low:
            reach = min(0.16, len(names) / 40)
            drawn.append(e.box(arm, reach, max(low, bottom), min(high, top), fill=look["color"], opacity=0.35))
            text += f", {meaning} {ends(estimate, low, high, percent)}"
        drawn.append(e.shape([arm - 0.32, arm + 0.32], [means[arm]] * 2, stroke=e.INK, lineWidth=1.5))
        spots.append((arm, estimate, text + ("" if chances is None else f", chance {chances[arm]:.0%}")))
    size = mark_size(len(names))
    series = [
        e.shapes(drawn),
        e.marks(spots, look["color"], look["symbol"], size),
        e.marks([(i, d, f"{names[i]}: drew {e.number(d, percent)}") for i, d in enumerate(draws)], e.INK, "pin", 16),
    ]
    keys = [
        "Marks: estimates.",
        f"Bars: {meaning}." if meaning else "",
        "Pins: draws." * bool(np.isfinite(draws).any()),
    ]
    note = " ".join(filter(None, [*keys, "Lines: truth."]))
    if chose:
        scores = {"draw from the posteriors": draws, meaning: highs if (lows == estimates).all() else None}
        story = f"Pulled {arm_name(names, agent.arm)}{reason(agent.arm, chances, scores, estimates)}."
    else:
        story = "It has not chosen yet." if live.model.t == 0 else "Take a step to see its next choice."
    return e.panel("closeup", "Close up", note, e.arm_axes(names), y_axis, series, "item") | {"story": story}


def reason(arm: int, chances: np.ndarray | None, scores: dict[str, Any], estimates: np.ndarray) -> str:
    """What can be said for the choice from the agent's own numbers."""
    if chances is not None:
        return f", to which it gave a chance of {chances[arm]:.0%}"
    for name, values in (scores | {"estimate": estimates}).items():
        if name and values is not None and values[arm] == np.max(values):
            if np.isinf(values[arm]):
                return ", from which it had no result yet"
            return f", which {'tied for' if (values == values[arm]).sum() > 1 else 'had'} the highest {name}"
    return ", although another arm looked better"


def ends(estimate: float, low: float, high: float, percent: bool) -> str:
    if np.isinf(high):
        return "unbounded"
    return e.number(high, percent) if low == estimate else f"{e.number(low, percent)} to {e.number(high, percent)}"


def arm_name(names: tuple[str, ...], arm: int) -> str:
    return f"arm {arm}" if names[arm] == str(arm) else f"“{names[arm]}”"
