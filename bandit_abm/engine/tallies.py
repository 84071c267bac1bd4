"""What a block of runs adds up as it goes, so that memory does not grow with runs times steps."""

from dataclasses import dataclass

import numpy as np

from bandit_abm.engine import scratch
from bandit_abm.engine.job import Job
from bandit_abm.metrics import AVERAGE_REWARD, COLLISION_RATE, CONSENSUS, CURVES, OPTIMAL, REGRET, REWARD

# The kernel adds up a seat's first numbers as one vector, with the agents on the most pulled arm in place of the sixth.
IN_VECTOR = [measure.name for measure in (REWARD, OPTIMAL, REGRET, AVERAGE_REWARD, COLLISION_RATE, CONSENSUS)]
AGREEING = IN_VECTOR.index(CONSENSUS.name)
# Sums are taken from the first run's value, so that a large mean does not swamp the variance.
ORIGIN, SUM, SQUARES = range(0, 3 * scratch.WIDTH, scratch.WIDTH)
EARNED, MOST_REGRET = "earned", "most_regret"  # kept for each run beside its measures, for the verdict


class Sums:
    """What the kernel writes to: sums over the agents of each group, and over runs."""

    def __init__(self, job: Job, runs: int) -> None:
        config, groups = job.config, len(job.config.reported_spans)
        shape = (len(job.kept_steps), groups, 3 * scratch.WIDTH)
        self.moments = scratch.aligned(int(np.prod(shape))).view(float).reshape(shape)
        self.pulls = np.zeros(
            (len(job.pull_steps) + 1, groups, config.num_arms), np.int64
        )  # the last row is for other steps
        self.agreeing = np.ones((runs, groups))


@dataclass
class Tallies:
    """Some runs' measures. The first axis of each array is the group."""

    groups: list[str]
    counts: np.ndarray  # by step: the runs in which the group had members
    means: np.ndarray  # by step and curve, in the order of `CURVES`
    squares: np.ndarray  # of the gaps from those means
    pulls: np.ndarray  # by pull step and arm: shares, summed over runs
    runs: dict[str, np.ndarray]  # by run
    agents: dict[str, np.ndarray]  # a row for each run and agent; empty unless they are kept
    is_society: bool  # whether there were ever several agents


def curves_of(sums: Sums, job: Job, runs: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The counts, means, squares and pulls of `Tallies`."""
    sizes = np.array([len(span) for span in job.config.reported_spans.values()], float)[:, None, None]
    by_group, order = sums.moments.swapaxes(0, 1), np.array([IN_VECTOR.index(name) for name in CURVES])
    origin, total, squares = (by_group[..., first + order] for first in (ORIGIN, SUM, SQUARES))
    scale = sizes * np.where(np.array(list(CURVES)) == AVERAGE_REWARD.name, job.kept_steps[:, None], 1)
    spread = np.maximum(squares - total * total / runs, 0) / scale**2
    return (
        np.full(origin.shape[:2], runs),
        (origin + total / runs) / scale,
        spread,
        sums.pulls[:-1].swapaxes(0, 1) / sizes,
    )
