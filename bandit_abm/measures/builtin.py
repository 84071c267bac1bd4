"""Our own measures. Each reads one agent's seat, in Python and compiled alike."""

import math
import sys
from collections import Counter
from dataclasses import replace
from operator import mul, sub
from typing import Any

import numpy as np

from bandit_abm.measures.base import Measure, measure

PERCENT: dict[str, Any] = {"is_share": True, "is_percent": True}


# How a group's numbers are combined. Each also takes an array, with a row for each agent and a column for each run.


def share_on_top(arms: Any) -> Any:
    if isinstance(arms, list):
        return max(Counter(arms).values()) / len(arms)
    ranked, places = np.sort(arms, 0), np.arange(len(arms))[:, None]
    firsts = np.maximum.accumulate(places * (ranked != np.roll(ranked, 1, 0)))  # of each one's arm
    return ((places - firsts).max(0) + 1) / len(arms)


def every(flags: Any) -> Any:
    return all(flags) if isinstance(flags, list) else flags.all(0)


def gini(totals: Any) -> Any:
    """Dividing by the absolute totals keeps it between 0 and 1 where some are losses."""
    n, weights = len(totals), range(len(totals) - 1, 0, -2)
    if isinstance(totals, list):
        ranked = sorted(totals)
        gaps, size = sum(map(mul, weights, map(sub, ranked[::-1], ranked))), sum(map(abs, ranked))
    else:
        ranked = np.sort(totals, 0)
        gaps = column_sums(np.array(weights)[:, None] * (ranked[::-1] - ranked)[: n // 2])
        size = column_sums(abs(ranked))
    return gaps / (n * (size + sys.float_info.min))


def column_sums(numbers: np.ndarray) -> np.ndarray:
    """To the last bit as Python's `sum` gives them, which adds back what each addition rounded off."""
    if len(numbers) <= 2:
        return numbers.sum(0)
    totals = numbers.cumsum(0)
    taken = totals[1:] - totals[:-1]
    return totals[-1] + ((totals[:-1] - (totals[1:] - taken)) + (numbers[1:] - taken)).cumsum(0)[-1]


@measure(title="Reward per pull", per_pull=True)
def reward(seat: Any) -> float:
    return seat.reward


@measure(heading="optimal pulls", title="Optimal pulls", per_pull=True, **PERCENT)
def optimal(seat: Any) -> float:
    return seat.optimal


@measure(final=True, lower_is_better=True, heading="final regret", title="Cumulative regret", running="sum")
def regret(seat: Any) -> float:
    return seat.gap


@measure(title="Average reward so far", over_run=None, running="mean", per_pull=True)
def average_reward(seat: Any) -> float:
    return seat.reward


@measure(final=True, heading="all found best", title="", combine=every, of_society=True, is_flag=True, **PERCENT)
def all_found_best(seat: Any) -> float:
    return seat.optimal


@measure(final=True, title="Agents on the most pulled arm", combine=share_on_top, of_society=True, alone=1.0, **PERCENT)
def consensus(seat: Any) -> float:
    return seat.arm


@measure(
    lower_is_better=True,
    heading="collision rate",
    title="Pulls that collide",
    per_pull=True,
    of_society=True,
    alone=0.0,
    **PERCENT,
)
def collision_rate(seat: Any) -> float:
    return seat.collided


@measure(final=True, lower_is_better=True, title="", combine=gini, of_society=True, alone=0.0, is_share=True)
def inequality(seat: Any) -> float:
    return seat.total_reward


@measure(title="Share of the agents", combine=len, of_evolution=True, **PERCENT)
def share(seat: Any) -> float:
    """The count is then divided by that of all the agents."""
    return 1.0


@measure(title="Fitness per pull", per_pull=True, of_evolution=True)
def fitness(seat: Any) -> float:
    return seat.reward - seat.lineage.cost


@measure(final=True, title="", of_stopping=True, **PERCENT)
def stopped(seat: Any) -> float:
    return float(seat.agent.stopping_test.stopped_at > 0)


@measure(final=True, lower_is_better=True, heading="stopped at", title="", of_stopping=True)
def stopped_at(seat: Any) -> float:
    return float(seat.agent.stopping_test.stopped_at) if stopped(seat) else math.nan


@measure(final=True, heading="shipped best", title="", of_stopping=True, **PERCENT)
def shipped_best(seat: Any) -> float:
    return float(seat.agent.stopping_test.shipped_best) if stopped(seat) else math.nan


MEASURES: dict[str, Measure] = {
    name: replace(each.measure, read=each) for name, each in globals().copy().items() if hasattr(each, "measure")
}
MEASURES["total_reward"] = TOTAL_REWARD = Measure("total_reward", "total reward", "", "sum")  # follows from reward
USUAL = REWARD, OPTIMAL, REGRET = tuple(MEASURES[name] for name in ("reward", "optimal", "regret"))
AVERAGE_REWARD, SHARE, FITNESS = (MEASURES[name] for name in ("average_reward", "share", "fitness"))
CONSENSUS, COLLISION_RATE, INEQUALITY = (MEASURES[name] for name in ("consensus", "collision_rate", "inequality"))
CURVES = {name: each for name, each in MEASURES.items() if each.title}
STOPPING = _, STOPPED_AT, _ = tuple(each for each in MEASURES.values() if each.of_stopping)


def ours(evolves: bool, stops: bool) -> list[Measure]:
    """Those that are read in such a world."""
    return [m for m in MEASURES.values() if m.read and evolves >= m.of_evolution and stops >= m.of_stopping]
