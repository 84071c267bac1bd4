"""Decides whether a job with a user's classes may run compiled, by playing part of its first run both ways."""

import warnings
from dataclasses import dataclass, field, replace
from typing import Any

from bandit_abm.config import Config
from bandit_abm.engine.compiled import scratch
from bandit_abm.engine.compiled.block import Runs
from bandit_abm.engine.compiled.layout import Arrays, Uncompilable, arrays_of
from bandit_abm.engine.compiled.program import Program
from bandit_abm.engine.job import Job
from bandit_abm.engine.verify import snapshots, users_code
from bandit_abm.errors import InputError
from bandit_abm.model import TestbedModel
from bandit_abm.population import Population
from bandit_abm.spec.registry import code_digest, patches, users_members
from bandit_abm.world.open_world import OpenWorld

FIRST_PULLS, LATER_PULLS = 6_000, 1_000  # in Python: when classes are new, and with other settings of them
SKIPPED_WORK = 100_000_000  # see `Job.work_per_step`; what is played compiled, to reach late steps
MOST_AGENTS = 500
ONLY_IN_PYTHON = {
    "__init__": "defines __init__: declare fields, and set them up in start(self, rng)",
    "step": "overrides step",
    "advance": "overrides advance",
    "__setattr__": "defines __setattr__",
    "__getattribute__": "defines __getattribute__",
}


@dataclass
class Verdict:
    objection: Uncompilable | None = None
    arrays: Arrays = field(default_factory=dict)
    agent_bytes: int = 0  # of the arrays that an agent made for itself


VERDICTS: dict[tuple[str, ...], dict[str, Verdict]] = {}  # by the classes' code, and then by the settings


def verdict_on(job: Job) -> Verdict:
    code = tuple(map(code_digest, job.config.users_classes))
    if job.detail and job.code not in (None, code):
        raise InputError("a class, or something that it reads, has changed since the comparison. Run compare again.")
    job.code = code
    for owner, name, _ in patches(TestbedModel) + patches(OpenWorld):
        return Verdict(Uncompilable(f"has a patch on {owner.__name__}.{name}"))
    if job.model:
        users_code.check_payments(job)
    if job.model or not job.config.users_classes:
        return Verdict()
    known = VERDICTS.setdefault(code, {})
    if (settings := repr((job.config.arguments, job.steps))) not in known:
        users_code.check_payments(job)
        try:
            known[settings] = play_both_ways(smaller(replace(job, detail="")), LATER_PULLS if known else FIRST_PULLS)
        except Uncompilable as objection:
            known[settings] = Verdict(objection)
    return known[settings]


def smaller(job: Job) -> Job:
    """The job itself, unless it has too many agents to play in Python."""
    config = job.config
    if config.num_agents <= MOST_AGENTS and config.num_edges <= 10 * MOST_AGENTS:
        return job
    few = Population([replace(group, count=min(group.count, 5)) for group in config.population.groups])
    changes: dict[str, Any] = {"population": few, "network": config.wiring and "cycle"}
    return replace(job, config=Config(**config.arguments | changes))


def play_both_ways(job: Job, pulls: int) -> Verdict:
    """Compare the first steps, and a few from the middle and the end, which start from the compiled state."""
    config = job.config
    steps = max(4, 20 * pulls // job.work_per_step)
    # Python goes first, so that a plain mistake in a class is met as Python's own error.
    with users_code.leaving_no_trace(job), warnings.catch_warnings(action="ignore"):
        model, done = job.make_model(0, collect_agents=False), min(job.steps, steps // 2)
        founders = list(model.agents)  # of every group, though some may die out
        model.run_for(done)
        for cls in config.users_classes:
            for name in ONLY_IN_PYTHON.keys() & users_members(cls)[0].keys():
                raise Uncompilable(ONLY_IN_PYTHON[name])
        arrays: Arrays = {}
        for each in (*founders, *model.agents, model.arms, model.drift):
            arrays.setdefault(type(each), {}).update(arrays_of(each))
        compiled = Runs(Program(job, arrays).load(), range(1))
        compiled.stage.set("final_step", 0)  # as in the model, which cannot know that a step is the last
        compiled.play(1, done)
        snapshots.compare(compiled, model)
        end = min(job.steps, SKIPPED_WORK // job.work_per_step)
        for last in (end // 2, end):
            if (first := max(done, last - steps // 4)) < last:
                compiled.play(done + 1, first)
                snapshots.copy(compiled, model)
                model.run_for(last - first)
                compiled.play(first + 1, done := last)
                snapshots.compare(compiled, model)
    return Verdict(None, arrays, scratch.kept_bytes(compiled.scratch) // config.num_agents)
