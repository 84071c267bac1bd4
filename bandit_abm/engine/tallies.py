"""What a block of runs adds up as it goes, so that memory does not grow with runs times steps."""

from collections.abc import Sequence

import numpy as np

from bandit_abm.engine.layout import SEAT
from bandit_abm.job import Job
from bandit_abm.metrics import Seat, crowding, totals

# Sums over a group, by step. The last two are kept only where there are several agents.
CURVES = ("reward", "optimal", "regret", "average_reward", "consensus", "collision_rate")
ORIGIN, SUM, SQUARES = range(3)


class Tallies:
    """The output of one block. Compiled code and the Mesa model both fill it through `record`."""

    def __init__(self, job: Job, runs: range) -> None:
        plan = job.blueprint
        self.runs = runs
        self.spans = np.array([(span.start, span.stop) for span in plan.reported_spans.values()])
        groups, curves = len(self.spans), len(CURVES) if plan.num_agents > 1 else 4
        self.moments = np.zeros((3, len(job.kept_steps), groups, curves))
        self.pulls = np.zeros((len(job.pull_steps), groups, plan.num_arms), np.int64)
        self.consensus = np.ones((len(runs), groups))
        self.seats = np.zeros((len(runs), plan.num_agents), SEAT)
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
        for run in range(len(runs)):
            seats = runs[run][first:last]
            starts = is_first and run == 0
            reward, optimal, regret, total_reward = totals(seats)
            add(sums, 0, reward, starts)
            add(sums, 1, optimal, starts)
            add(sums, 2, regret, starts)
            add(sums, 3, total_reward, starts)
            if sums.shape[1] > 4:
                agreeing, collided = crowding(seats, scratch)
                consensus[run, group] = agreeing
                add(sums, 4, agreeing, starts)
                add(sums, 5, collided, starts)
            if count_pulls:
                for seat in seats:
                    pulls[group, seat.arm] += 1


def add(sums: np.ndarray, curve: int, value: float, is_origin: bool) -> None:
    # Sums are taken from the first value, so that a large mean does not swamp the variance.
    if is_origin:
        sums[ORIGIN, curve] = value
    gap = value - sums[ORIGIN, curve]
    sums[SUM, curve] += gap
    sums[SQUARES, curve] += gap * gap
