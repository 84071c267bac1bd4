"""What a block of runs adds up as it goes, so that memory does not grow with runs times steps."""

from dataclasses import dataclass

import numpy as np

from bandit_abm.engine.compiled import scratch
from bandit_abm.engine.job import Job
from bandit_abm.metrics import AVERAGE_REWARD, COLLISION_RATE, CONSENSUS, FITNESS, OPTIMAL, REGRET, REWARD, SHARE

# The kernel adds up a seat's first numbers as one vector, with the agents on the most pulled arm in place of the sixth.
IN_VECTOR = [measure.name for measure in (REWARD, OPTIMAL, REGRET, AVERAGE_REWARD, COLLISION_RATE, CONSENSUS)]
IN_VECTOR += [SHARE.name, FITNESS.name]  # with evolution
LOSSES, EARNINGS, AGREEING, PART, FIT = (
    IN_VECTOR.index(each.name) for each in (REGRET, AVERAGE_REWARD, CONSENSUS, SHARE, FITNESS)
)
# Evolution's ledger adds up the same vector over the dead, with the pulls that each made in place of the first.
PULLS = 0
IN_LEDGER = {"regret": LOSSES, "total_reward": EARNINGS, "total_optimal": 6, "total_collided": 7}
# Sums are taken from the first run's value, so that a large mean does not swamp the variance.
ORIGIN, SUM, SQUARES = range(0, 3 * scratch.WIDTH, scratch.WIDTH)
# Kept for each run beside its measures, for the verdict.
EARNED, MOST_REGRET, LAST_SHARE = "earned", "most_regret", "last_share"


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
        if config.evolution:
            self.counts = np.zeros(shape[:2])
            self.pull_shares = np.zeros(self.pulls.shape)
            self.traits = np.zeros((len(job.kept_steps), sum(map(len, config.traits))))


@dataclass
class Tallies:
    """Some runs' measures. The first axis of each array is the group."""

    groups: list[str]
    counts: np.ndarray  # by step: the runs in which the group had members
    means: np.ndarray  # by step and curve, in the order of `Job.curves`
    squares: np.ndarray  # of the gaps from those means
    pulls: np.ndarray  # by pull step and arm: shares, summed over runs
    runs: dict[str, np.ndarray]  # by run
    agents: dict[str, np.ndarray]  # a row for each run and agent; empty unless they are kept
    is_society: bool  # whether there were ever several agents
    traits: np.ndarray  # with evolution, the sums of runs' means and then their numbers, each by step and trait


def curves_of(sums: Sums, job: Job, runs: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The counts, means, squares and pulls of `Tallies`."""
    sizes = np.array([len(span) for span in job.config.reported_spans.values()], float)[:, None, None]
    by_group, order = sums.moments.swapaxes(0, 1), np.array([IN_VECTOR.index(name) for name in job.curves])
    origin, total, squares = (by_group[..., first + order] for first in (ORIGIN, SUM, SQUARES))
    if job.config.evolution:  # the kernel has added means
        n = np.maximum(sums.counts.T, 1)[..., None]
        spread = np.maximum(squares - total * total / n, 0)
        return sums.counts.T, origin + total / n, spread, sums.pull_shares[:-1].swapaxes(0, 1)
    scale = sizes * np.where(np.array(job.curves) == AVERAGE_REWARD.name, job.kept_steps[:, None], 1)
    spread = np.maximum(squares - total * total / runs, 0) / scale**2
    return (
        np.full(origin.shape[:2], runs),
        (origin + total / runs) / scale,
        spread,
        sums.pulls[:-1].swapaxes(0, 1) / sizes,
    )


def traits_of(sums: Sums, job: Job) -> np.ndarray:
    if not job.config.evolution:
        return np.zeros((2, 0, 0))
    traits = job.config.traits
    counts = sums.counts[:, -len(traits) :].repeat(list(map(len, traits)), 1)
    return np.array([sums.traits, counts])
