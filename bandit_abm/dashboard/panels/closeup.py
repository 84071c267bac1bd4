"""One agent close up: what it believed when it made its last choice."""

import numpy as np

from bandit_abm.dashboard.panels import echarts as e
from bandit_abm.dashboard.panels.arms import held, mark_size
from bandit_abm.dashboard.panels.story import chance, story
from bandit_abm.dashboard.watch.decisions import Decision
from bandit_abm.dashboard.watch.live import Live


def closeup(live: Live, means: np.ndarray) -> e.Option:
    agent, names, percent = live.agents[live.chosen], live.model.arms.names, live.pays_successes
    chose = live.chosen in live.decisions
    seen = live.decisions[live.chosen] if chose else Decision(agent)
    # An untried arm's 0 is only a blank. A prior, or a hopeful start, is a belief.
    blank = seen.untried & (seen.estimates == 0) & ~(np.isfinite(seen.highs) & (seen.highs > seen.lows))
    estimates, lows = np.where(blank, np.nan, seen.estimates), np.where(blank, -np.inf, seen.lows)
    highs, pins = np.where(blank & (seen.highs == 0), -np.inf, seen.highs), drawn_scores(seen)

    y_axis = e.value_axis(np.concatenate([estimates, lows, highs, pins, means, held(live)]), percent, parts=7)
    bottom, top = y_axis["min"], y_axis["max"]
    look = e.look(live.group_of[live.chosen])
    drawn = [e.box(agent.arm, 0.48, bottom, top, fill=look["color"], opacity=0.1)] if chose else []
    spots = []
    for arm, (estimate, low, high) in enumerate(zip(estimates, lows, highs, strict=True)):
        text = f"{names[arm]}: " + ("no estimate yet" if blank[arm] else f"estimate {e.number(estimate, percent)}")
        if high > low:
            reach = min(0.16, len(names) / 40)
            drawn.append(e.box(arm, reach, max(low, bottom), min(high, top), fill=look["color"], opacity=0.35))
            text += f", {seen.meaning} {ends(estimate, low, high, percent)}"
        if not np.isnan(means[arm]):
            drawn.append(e.shape([arm - 0.32, arm + 0.32], [means[arm]] * 2, stroke=e.INK, lineWidth=1.5))
        text += "" if seen.chances is None else f", chance {chance(seen, arm)}"
        # With no estimate to point at, the true mean has the tooltip.
        spots.append((arm, means[arm] if blank[arm] else estimate, text))
    series = [
        e.shapes(drawn),
        e.marks([spots[arm] for arm in np.flatnonzero(~blank)], look["color"], look["symbol"], mark_size(len(names))),
        e.marks(
            [(i, pin, f"{names[i]}: score {e.number(pin, percent)}") for i, pin in enumerate(pins)], e.INK, "pin", 16
        ),
        e.marks([spots[arm] for arm in np.flatnonzero(blank)], "transparent", "rect", 18),
    ]
    keys = [
        "Marks: estimates." + " ?: none yet." * bool(blank.any()),
        f"Bars: {seen.meaning}." if seen.meaning else "",
        "Pins: scores." * bool(np.isfinite(pins).any()),
    ]
    note = " ".join(filter(None, [*keys, "Lines: truth."]))
    waiting = "It has not chosen yet." if live.model.t == 0 else "Take a step to see its next choice."
    hidden, named = e.arm_axes(names)
    panel = e.panel("closeup", "Close up", note, [hidden, named | {"unknown": blank.tolist()}], y_axis, series, "item")
    return panel | {"story": story(seen, live.model) if chose else waiting}


def drawn_scores(seen: Decision) -> np.ndarray:
    """The scores of a rule with posteriors, such as Thompson's draws. Any other's may be on another scale."""
    scores = seen.scores
    if scores is None or (seen.lows == seen.estimates).all() or np.array_equal(scores, seen.estimates):
        return np.full(len(seen.estimates), np.nan)
    return scores


def ends(estimate: float, low: float, high: float, percent: bool) -> str:
    if np.isinf(high):
        return "unbounded"
    return e.number(high, percent) if low == estimate else f"{e.number(low, percent)} to {e.number(high, percent)}"
