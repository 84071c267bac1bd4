"""Plays a block of runs again for what a comparison does not keep. Each array that it gives is by run."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bandit_abm.engine.results import tallies
from bandit_abm.engine.compiled.kernels import trace
from bandit_abm.engine.job import Job
from bandit_abm.engine.python_backend import MesaRun, Report, stretches
from bandit_abm.engine.compiled.program import Program
from bandit_abm.engine.compiled.block import Runs
from bandit_abm.engine.results.merging import joined, widened
from bandit_abm.model import TestbedModel
from bandit_abm.world.samples import add_result

Arrays = dict[str, np.ndarray]


def replay_compiled(program: Program, runs: range, report: Report) -> Arrays:
    job, block = program.job, Runs(program, runs)
    if job.detail == "curves":
        return {"curves": np.array([curves_of_one(block, i, report) for i in range(len(runs))])}
    play(block, len(runs), report)
    if job.detail == "arms":
        means = block.worlds.per_arm("means")
        return {"samples": block.tape, "true_means": means, "moved": block.worlds["has_moved"] & 1 == 1}
    pulls = block.tape.reshape(-1, block.tape.shape[2])
    steps = np.repeat(np.arange(1, job.steps + 1), job.config.num_agents)
    groups = np.array(list(job.config.spans), object)[pulls[:, trace.KIND].astype(int)]
    return as_trials(np.repeat(runs, len(steps)), np.tile(steps, len(runs)), groups, pulls)


def play(block: Runs, runs: int, report: Report) -> None:
    for first, last in stretches(block.job, runs):
        block.play(first, last)
        report(runs * block.job.config.num_agents * (last + 1 - first))


def curves_of_one(block: Runs, index: int, report: Report) -> np.ndarray:
    block.turn_to(index)
    play(block, 1, report)
    counts, means, _, _ = tallies.curves_of(block.sums, block.job, 1)
    return np.where(counts[..., None] > 0, means, np.nan)


def as_trials(runs: np.ndarray, steps: np.ndarray, groups: np.ndarray, pulls: np.ndarray) -> Arrays:
    agents, arms = pulls[:, trace.AGENT].astype(int), pulls[:, trace.ARM].astype(int)
    columns = {"run": runs, "step": steps, "agent": agents, "group": groups, "arm": arms}
    return columns | {"reward": pulls[:, trace.REWARD].copy(), "context": pulls[:, trace.CONTEXT :].copy()}


def replay_in_mesa(job: Job, runs: range, report: Report) -> Arrays:
    return joined([IN_MESA[job.detail](job, run, report) for run in runs], 0)


def step_through(job: Job, run: int, report: Report, note: Callable[[int, Any], None]) -> TestbedModel:
    model = job.make_model(run, collect_agents=False)
    for t in range(1, job.steps + 1):
        job.step(model, t)
        for seat in model.world.seats:
            note(t, seat)
        if t % 1000 == 0:
            model.forget_history()
        report(job.config.num_agents)
    return model


def arms_in_mesa(job: Job, run: int, report: Report) -> Arrays:
    sample = np.zeros((3, job.config.num_arms))
    world = step_through(job, run, report, lambda _, seat: add_result(sample, seat.arm, seat.reward)).world
    return {"samples": sample[None], "true_means": world.means[None], "moved": np.array([world.has_moved])}


def trials_in_mesa(job: Job, run: int, report: Report) -> Arrays:
    index, pulls = [], []

    def note(t: int, seat: Any) -> None:
        index.append((t, seat.group))
        pulls.append([seat.kind, seat.agent.unique_id, seat.arm, seat.reward, *seat.context()[1:]])

    step_through(job, run, report, note)
    steps, groups = np.array(index, object).reshape(-1, 2).T
    return as_trials(np.full(len(steps), run), steps.astype(int), groups, np.array(pulls, float))


def curves_in_mesa(job: Job, run: int, report: Report) -> Arrays:
    found = MesaRun(job, run).play(report)
    means = np.where(found.counts[..., None] > 0, found.means, np.nan)
    return {"curves": widened(means, found.groups, list(job.config.reported_spans), np.nan)[None]}


IN_MESA = {"arms": arms_in_mesa, "trials": trials_in_mesa, "curves": curves_in_mesa}


class Pile:
    """Joins a job's blocks, in the order of their runs."""

    def __init__(self, job: Job) -> None:
        self.blocks: list[Arrays] = []

    def add(self, block: Arrays) -> None:
        self.blocks.append(block)

    def whole(self) -> Arrays:
        return joined(self.blocks, 0)
