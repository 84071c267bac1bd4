"""Plays jobs for the rows of the model's collector."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from bandit_abm import collector
from bandit_abm.engine.compiled import rows
from bandit_abm.engine.compiled.block import Block
from bandit_abm.engine.job import Job, Progress, Report
from bandit_abm.engine.results.merging import joined
from bandit_abm.engine.runs import Runs, play
from bandit_abm.engine.scheduling.scheduler import Pile


def tables(jobs: Sequence[Job], workers: int | None, progress: Progress | None) -> list[pd.DataFrame]:
    """For each job, its runs' rows in order. `RunId` counts that job's runs."""
    piles = play([Batch(job) for job in jobs], Pile, workers, progress)
    return [table(job, pile.results) for job, pile in zip(jobs, piles, strict=True)]


class Batch(Runs):
    def play(self, runs: range, report: Report) -> Any:
        if not self.in_python:
            return rows.collect(Block(self.compiled, runs), report)
        job, found = self.job, []
        for run in runs:
            model = job.make_model(run, collect_agents=job.keep_agents)
            while model.running and model.t < job.steps:
                model.step()
                report(job.config.num_agents)
            found += collector.rows(model.datacollector, job.period, {"RunId": run})
        return pd.DataFrame(found)


def table(job: Job, blocks: list[Any]) -> pd.DataFrame:
    if isinstance(blocks[0], pd.DataFrame):  # from the Mesa model
        return pd.concat(blocks, ignore_index=True)
    model, agents = (
        {name: values.ravel() for name, values in joined(list(parts), 0).items()} for parts in zip(*blocks, strict=True)
    )
    runs, steps = np.repeat(np.arange(job.runs), len(job.kept_steps)), np.tile(job.kept_steps, job.runs)
    columns: dict[str, Any] = {"RunId": runs, "Step": steps.astype(float), "step": steps} | model
    if agents:
        columns = {name: values.repeat(job.config.num_agents) for name, values in columns.items()} | agents
        columns["group"] = pd.Series(list(job.config.spans)).array.take(agents["group"])
    return pd.DataFrame(columns, copy=False)
