"""What a block of runs adds up as it goes, so that memory does not grow with runs times steps."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bandit_abm.engine.job import Job
from bandit_abm.engine.layout import SEAT
from bandit_abm.metrics import Seat, crowding, totals

# Sums over a group, by step. The last two are kept only where there are several agents.
CURVES = ("reward", "optimal", "regret", "average_reward", "consensus", "collision_rate")
# Sums are taken from the first run's value, so that a large mean does not swamp the variance.
ORIGIN, SUM, SQUARES = range(3)
Running = tuple[float, float, float]


class Tallies:
    """The output of one block. Compiled code and the Mesa model both fill it through `record`."""

    def __init__(self, job: Job, runs: range) -> None:
        plan = job.config
        self.runs = runs
        self.spans = np.array([(span.start, span.stop) for span in plan.reported_spans.values()])
        groups, curves = len(self.spans), len(CURVES) if plan.num_agents > 1 else 4
        self.moments = np.zeros((3, len(job.kept_steps), groups, curves))
        self.pulls = np.zeros((len(job.pull_steps), groups, plan.num_arms), np.int64)
        self.consensus = np.ones((len(runs), groups))
        self.seats = np.zeros((len(runs), plan.num_agents), SEAT)
        self.seats["index"] = np.arange(plan.num_agents)
        self.seats_before = np.zeros(self.seats.shape, SEAT)  # as they were before `measure_from`
        self.scratch = np.zeros(plan.num_arms, np.int64)


def record(
    runs: Sequence[Sequence[Seat]],
    spans: np.ndarray,
    moments: np.ndarray,
    pulls: np.ndarray,
    consensus: np.ndarray,
    scratch: list[int],
    is_first: bool,
    count_pulls: bool,
) -> None:
    """Add one step of some runs, each given as its seats."""
    for group in range(len(spans)):
        first, last, sums = spans[group, 0], spans[group, 1], moments[:, group]
        if is_first:
            sums[ORIGIN, 0], sums[ORIGIN, 1], sums[ORIGIN, 2], sums[ORIGIN, 3] = totals(runs[0], first, last)
        if sums.shape[1] == 4:  # a lone agent: with constant bounds, the loops over seats compile away
            add_pulls(runs, 0, 1, sums, pulls[group], count_pulls)
            continue
        add_pulls(runs, first, last, sums, pulls[group], count_pulls)
        for run in range(len(runs)):
            agreeing, collided = crowding(runs[run], first, last, scratch)
            consensus[run, group] = agreeing
            write(sums, 4, plus(read(sums, 4), agreeing))
            write(sums, 5, plus(read(sums, 5), collided))


def add_pulls(runs: Any, first: int, last: int, sums: np.ndarray, pulls: np.ndarray, count_pulls: bool) -> None:
    # Held in locals, these stay in registers.
    reward, optimal, regret, earned = read(sums, 0), read(sums, 1), read(sums, 2), read(sums, 3)
    for run in range(len(runs)):
        seats = runs[run]
        a, b, c, d = totals(seats, first, last)
        reward, optimal, regret, earned = plus(reward, a), plus(optimal, b), plus(regret, c), plus(earned, d)
        for i in range(first, last):
            pulls[seats[i].arm] += count_pulls
    write(sums, 0, reward)
    write(sums, 1, optimal)
    write(sums, 2, regret)
    write(sums, 3, earned)


def read(sums: np.ndarray, curve: int) -> Running:
    return sums[ORIGIN, curve], sums[SUM, curve], sums[SQUARES, curve]


def write(sums: np.ndarray, curve: int, running: Running) -> None:
    _, sums[SUM, curve], sums[SQUARES, curve] = running


def plus(running: Running, value: float) -> Running:
    origin, total, squares = running
    gap = value - origin
    return origin, total + gap, squares + gap * gap
