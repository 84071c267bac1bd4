"""The check of a job: parts of a few of its runs, played both ways."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from bandit_abm.config import Config
from bandit_abm.engine.compiled import scratch
from bandit_abm.engine.compiled.block import Block
from bandit_abm.engine.compiled.layout import Findings
from bandit_abm.engine.compiled.program import Program
from bandit_abm.engine.verify import snapshots, users_code
from bandit_abm.engine.verify.agreement import Check, Verdict
from bandit_abm.entry import Recipe
from bandit_abm.errors import InputError
from bandit_abm.population import Population
from bandit_abm.spec.fields import Each
from bandit_abm.spec.registry import code_digest

FIRST_PULLS, LATER_PULLS = 6_000, 1_000  # in Python: when classes are new, and with other settings of them
SKIPPED_WORK = 100_000_000  # see `Job.work_per_step`; what is played compiled, to reach late steps
MOST_AGENTS = 500
MOST_RUNS = 8
VERDICTS: dict[tuple[str, ...], dict[str, Verdict]] = {}  # by the classes' code, and then by the settings


class RunCheck(Check):
    """It compares the first steps of several runs, and of the first run a few from the middle and the end too."""

    def verdict(self) -> Verdict:
        job, code = self.job, tuple(map(code_digest, self.job.config.users_classes))
        if job.detail and job.code not in (None, code):
            raise InputError(
                "a class, or something that it reads, has changed since the comparison. Run compare again."
            )
        job.code = code
        if job.model:
            users_code.check_payments(job)
        return super().verdict()

    def play_both_ways(self) -> Verdict:
        job = self.job
        known = VERDICTS.setdefault(job.code or (), {})
        if (settings := repr((job.config.arguments, job.steps, min(job.runs, MOST_RUNS)))) not in known:
            users_code.check_payments(job)
            self.job = replace(job, detail="", keep_agents=False, config=smaller(job.config))
            self.steps = max(4, 20 * (LATER_PULLS if known else FIRST_PULLS) // self.job.work_per_step)
            known[settings] = super().play_both_ways()
        return known[settings]

    def play_in_python(self) -> Iterator[Any]:
        job = self.job
        self.models = [job.make_model(run, collect_agents=False) for run in range(min(job.runs, MOST_RUNS))]
        for model in self.models:
            founders = list(model.agents)  # some may die out
            model.run_for(min(job.steps, max(2, self.steps // (MOST_RUNS if model.run else 2))))
            yield from (*founders, *model.agents, model.arms, model.drift)
        for kind, group in enumerate(job.config.population.groups):
            if group.count == 0:  # only mutants will join it
                spare = job.make_model(0, collect_agents=False)
                agent = spare.world.entry.make_agent(Recipe(group.spec, group.label, {}, kind))
                spare.run_for(min(job.steps, 2))
                yield agent

    def play_compiled(self, findings: Findings) -> int:
        findings.signal_shape = max((model.world.signal_shape for model in self.models), key=len)
        job, program = self.job, Program(self.job, findings).load()
        for model in reversed(self.models):
            block = Block(program, range(model.run, model.run + 1))
            block.stage.set("final_step", 0)  # as in the model, which cannot know that a step is the last
            block.play(1, done := model.world.t)
            snapshots.compare(block, model)
        end = min(job.steps, SKIPPED_WORK // job.work_per_step)
        for last in (end // 2, end):
            if (first := max(done, last - self.steps // 4)) < last:
                block.play(done + 1, first)
                snapshots.copy(block, model)
                model.run_for(last - first)
                block.play(first + 1, done := last)
                snapshots.compare(block, model)
        return scratch.kept_bytes(block.scratch) // job.config.num_agents


def smaller(config: Config) -> Config:
    """The config itself, unless it has too many agents to play in Python."""
    if config.num_agents <= MOST_AGENTS and config.num_edges <= 10 * MOST_AGENTS:
        return config
    groups = []
    for group in config.population.groups:
        lists = [len(value.values) for value in group.spec.parameters.values() if isinstance(value, Each)]
        groups.append(replace(group, count=min(group.count, max([5, *lists]))))
    changes: dict[str, Any] = {"population": Population(groups), "network": config.wiring and "cycle"}
    return Config(**config.arguments | changes)
