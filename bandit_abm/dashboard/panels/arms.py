"""The arms: what they truly pay, what the groups believe, and where the pulls went."""

import copy
from typing import Any

import numpy as np

from bandit_abm.agents.thompson import PosteriorAgent
from bandit_abm.dashboard.panels import echarts as e
from bandit_abm.dashboard.watch.live import Live
from bandit_abm.dashboard.watch.visitors import visitor_of
from bandit_abm.model import TestbedModel
from bandit_abm.world import BernoulliArms, GameArms, GaussianArms, TableArms

Outline = tuple[np.ndarray, np.ndarray]  # distances from the mean, and the density at each, from 0 to 1
REACH = 0.42  # of an arm's mark to either side, where arms are 1 apart
LEVELS = 25
SAMPLES = 600
MOST_SEGMENTS = 6  # with a panel each


def outlines(model: TestbedModel) -> list[Outline]:
    """The shape of each arm's rewards. There is none where an arm pays only 0 or 1."""
    arms: Any = model.arms
    pay = super(GameArms, arms).pay.__func__ if type(arms).pay is GameArms.pay else type(arms).pay  # type: ignore[attr-defined]
    if pay is BernoulliArms.pay or (type(arms) is TableArms and arms.binary):
        return []
    if pay is GaussianArms.pay:
        z = np.linspace(-2.6, 2.6, LEVELS)
        return [(z * sd, np.exp(-z * z / 2)) for sd in arms.sd]
    # A copy and a generator of our own leave the run's numbers alone.
    arms, rng = copy.deepcopy(arms), np.random.default_rng(0)
    if visitor := visitor_of(model.agents[0]):
        arms.means[:] = visitor.means
    return [smoothed(np.array([arms.pay(i, rng) for _ in range(SAMPLES)]) - m) for i, m in enumerate(arms.means)]


def smoothed(sample: np.ndarray) -> Outline:
    low, high = np.quantile(sample, [0.01, 0.99])
    levels = np.linspace(low, high, LEVELS)
    density = np.exp(-0.5 * ((levels[:, None] - sample) / ((high - low) / 12 or 1)) ** 2).sum(axis=1)
    return levels, density / density.max()


def held(live: Live) -> np.ndarray:
    """All segments' rates, so that an axis holds still from visitor to visitor."""
    return live.model.arms.drifting_numbers() if live.segments else np.empty(0)


def truth_and_beliefs(live: Live, means: np.ndarray, all_outlines: list[Outline]) -> e.Option:
    names, percent = live.model.arms.names, live.pays_successes
    drawn, heights = [], [means, held(live)]
    known = [(arm, mean) for arm, mean in enumerate(means) if not np.isnan(mean)]
    for arm, mean in known:
        fill = e.GOLD if mean == max(means) else e.PALE
        if all_outlines and not np.ptp(all_outlines[arm][0]):  # with no noise, its shape would have no height
            y = np.array([mean])
            drawn.append(e.shape([arm - REACH, arm + REACH], [mean, mean], stroke=fill, lineWidth=12))
        elif all_outlines:
            levels, density = all_outlines[arm]
            x, y = arm + REACH * np.append(density, -density[::-1]), mean + np.append(levels, levels[::-1])
            drawn.append(e.shape(x.round(3), y, fill=fill))
        else:
            y = np.zeros(1)
            drawn.append(e.box(arm, REACH, 0, mean, fill=fill))
        drawn.append(e.shape([arm - REACH, arm + REACH], [mean, mean], stroke=e.INK, lineWidth=1.5))
        heights.append(y)
    truths = [(arm, mean, f"{names[arm]}: true mean {e.number(mean, percent)}") for arm, mean in known]
    series = [e.shapes(drawn), e.marks(truths, "transparent", "rect", 18)]
    for g, label in enumerate(live.spans):
        members = [agent for agent, group in zip(live.agents, live.group_of, strict=True) if group == g]
        beliefs, look = group_estimates(members) if members else np.empty(0), e.look(g)
        aside = 2 * REACH * ((g + 0.5) / len(live.spans) - 0.5)
        spots = [(i + aside, q, f"{label} puts {names[i]} at {e.number(q, percent)}") for i, q in enumerate(beliefs)]
        series.append(e.marks(spots, look["color"], look["symbol"], mark_size(len(means))))
        heights.append(beliefs)
    note = f"True {'rewards' if all_outlines else 'chances'}, the best in gold. Marks: groups' estimates."
    y_axis = e.value_axis(np.concatenate(heights), percent, parts=10)
    return e.panel("arms", "The arms", note, e.arm_axes(names), y_axis, series, "item")


def group_estimates(agents: list[Any]) -> np.ndarray:
    """For each arm, the mean estimate of the agents that have a result from it."""
    # A posterior's `beliefs` also works out its ends, which is too slow for hundreds of agents.
    estimates = np.array([a.expected_rewards() if isinstance(a, PosteriorAgent) else a.beliefs()[1] for a in agents])
    tried = np.array([agent.counts for agent in agents]) > 0
    with np.errstate(invalid="ignore"):
        return np.where(tried, estimates, 0).sum(axis=0) / tried.sum(axis=0)


def mark_size(num_arms: int) -> float:
    return 11 if num_arms <= 5 else 8 if num_arms <= 20 else 4


def pulls(live: Live) -> list[e.Option]:
    """One panel, or one for each segment."""
    counts, names = np.array(live.pulls[:MOST_SEGMENTS], float), live.model.arms.names
    shares = counts / np.maximum(counts.sum(axis=2, keepdims=True), 1)
    x, y = e.arm_axis(names), e.value_axis([0, shares.max() or 1], percent=True)
    note = "Share of each group's pulls so far."
    if not live.segments:
        return [e.panel("pulls", "Where the pulls went", note, x, y, bars(live, shares[0]))]
    note += f" The first {MOST_SEGMENTS} of {len(live.segments)} segments." * (len(live.segments) > MOST_SEGMENTS)
    return [
        e.panel(f"pulls{i}", "Where the pulls went", note, x, y, bars(live, own)) | {"lead": "For", "context": segment}
        for i, (segment, own) in enumerate(zip(live.segments, shares, strict=False))
    ]


def crowd(live: Live) -> e.Option:
    arms = [agent.arm for agent in live.agents]
    return agents_by_arm(
        live, arms, "crowd", "The crowd", "Agents on each arm now. Click a bar to see one close up.", len(arms)
    )


def agents_by_arm(live: Live, arms: list[int], key: str, title: str, note: str, most: int) -> e.Option:
    """`arms` has one for each agent, or -1."""
    counts = np.zeros((len(live.spans), live.model.num_arms))
    for group, arm in zip(live.group_of, arms, strict=True):
        counts[group, arm] += arm >= 0
    x, y = e.arm_axis(live.model.arms.names), e.value_axis([0, most])
    y["interval"] = max(1, np.ceil(y["interval"]))
    return e.panel(key, title, note, x, y, bars(live, counts, stack="all"))


def bars(live: Live, heights: np.ndarray, **more: Any) -> list[e.Option]:
    layout = {"type": "bar", "barGap": "0%", "barCategoryGap": "25%", "barMaxWidth": 48} | more
    return [
        layout | {"name": label, "data": heights[g].tolist(), "color": e.look(g)["color"]}
        for g, label in enumerate(live.spans)
    ]
