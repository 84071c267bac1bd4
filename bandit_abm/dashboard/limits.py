"""The largest jobs that the page takes on. The command and `compare` take far larger ones."""

from bisect import bisect
from collections.abc import Collection
from dataclasses import replace

from bandit_abm.config import Config
from bandit_abm.engine.job import Job
from bandit_abm.errors import InputError
from bandit_abm.experiments.estimates import arm_rows
from bandit_abm.spec.limits import at_most

ARMS = 100
AGENTS = 500
GROUPS = 7  # one for each colour
EDGES = 20_000
LATENESS = 100_000  # of delay and batch
RUN_BYTES = 100_000_000
TABLE_NUMBERS = 10_000_000  # rows times features
COPIED_MATRIX = 50_000  # beyond, the copies that estimate an agent's chances take too long

POPULATIONS = 10
RUNS = 100_000
STEPS = 1_000_000
PULLS = 2_000_000_000  # an agent's own and those that it sees
MATRIX_WORK = 500_000_000_000  # those pulls times `matrix_size`
ROWS = 2_000_000
ARM_ROWS = 5_000_000

UPLOAD_BYTES = 100_000_000
TEXT = 5_000  # characters in one control


def matrix_size(plan: Config) -> int:
    """The numbers that a linear rule goes through in a pull."""
    return plan.num_arms * len(plan.payout.features) ** 2


def check_model(plan: Config) -> None:
    at_most("the number of arms", plan.num_arms, ARMS)
    at_most("the number of agents", plan.num_agents, AGENTS)
    at_most("the number of groups", len(plan.agents), GROUPS)
    at_most("the number of edges", plan.num_edges, EDGES)
    at_most("the memory of one run, in bytes,", plan.run_bytes, RUN_BYTES)


def check_jobs(jobs: Collection[Job]) -> None:
    """Any run may be opened in Watch, so each model must fit there too."""
    for job in jobs:
        check_model(job.config)
    pulls = sum(job.pulls + 2 * job.config.num_edges * job.runs * job.steps for job in jobs)
    at_most("the number of pulls made and seen (runs x steps x agents)", pulls, PULLS)
    at_most("pulls x arms x features squared", pulls * max(matrix_size(job.config) for job in jobs), MATRIX_WORK)
    at_most("the number of rows in a table of results", sum(job.rows for job in jobs), ROWS)


def check_reruns(jobs: Collection[Job]) -> None:
    at_most("the number of results to estimate from (populations x runs x arms)", arm_rows(jobs), ARM_ROWS)


def most_runs(jobs: Collection[Job], played_again: Collection[Job]) -> int:
    """With all else as it is."""

    def is_too_many(runs: int) -> bool:
        try:
            check_jobs([replace(job, runs=runs) for job in jobs])
            check_reruns([replace(job, runs=runs) for job in played_again])
        except InputError:
            return True
        return False

    return bisect(range(1, RUNS + 1), False, key=is_too_many)
