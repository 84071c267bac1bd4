"""One population's outcome as the columns of tidy tables."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from bandit_abm.engine.job import Job
from bandit_abm.engine.outcome import Outcome
from bandit_abm.experiments.statistics import mean_interval, share_interval
from bandit_abm.metrics import MEASURES

Columns = dict[str, Any]


def summary(outcome: Outcome) -> Columns:
    columns: Columns = {"group": np.array(outcome.groups, object)}
    for name, values in outcome.runs.items():
        interval = share_interval if MEASURES[name].is_flag else mean_interval
        ends = np.array([interval(group) for group in values.T]).T
        names = (name, f"{name}_low", f"{name}_high")
        columns |= zip(names, ends.clip(0, 1) if MEASURES[name].is_share else ends, strict=True)
    return columns


def curves(outcome: Outcome) -> Columns:
    index = product(group=outcome.groups, step=outcome.steps)
    return index | {name: values.T.ravel() for name, values in outcome.curves.items()}


def runs(outcome: Outcome) -> Columns:
    index = product(group=outcome.groups, run=np.arange(len(outcome.runs["regret"])))
    return index | {name: values.T.ravel() for name, values in outcome.runs.items()}


def pulls(outcome: Outcome) -> Columns:
    index = product(group=outcome.groups, step=outcome.pull_steps, arm=np.arange(len(outcome.arm_names)))
    names = np.array(outcome.arm_names, object)
    return index | {"share": outcome.pulls.swapaxes(0, 1).ravel(), "arm_name": names[index["arm"]]}


def agents(job: Job, outcome: Outcome) -> Columns:
    plan = job.config
    index = product(run=np.arange(job.runs), agent=np.arange(1, plan.num_agents + 1))
    labels = np.repeat(np.array(list(plan.spans), object), [len(span) for span in plan.spans.values()])
    columns = {"group": labels[index["agent"] - 1]} | index
    drawn: Columns = {}
    for group, span in enumerate(plan.spans.values()):
        for name, values in plan.drawn_parameters(group, job.seed, range(job.runs)).items():
            by_name = {name: values} if values.ndim == 2 else {f"{name}[{i}]": v.T for i, v in enumerate(values.T)}
            for column, own in by_name.items():
                everyone = drawn.setdefault(column, np.full((job.runs, plan.num_agents), np.nan))
                everyone[:, span.start : span.stop] = own
    return columns | {name: values.ravel() for name, values in (drawn | outcome.agents).items()}


def product(**axes: Any) -> Columns:
    """Every combination, the last axis fastest."""
    arrays = [np.array(axis, object) if isinstance(axis, list) else axis for axis in axes.values()]
    return {name: grid.ravel() for name, grid in zip(axes, np.meshgrid(*arrays, indexing="ij"), strict=True)}


def stand_in(column: str) -> float:
    """What fills a column that a population lacks, as where a lone agent shares a table with crowds."""
    if column.endswith("_se"):
        return 0.0
    measure = MEASURES.get(column.removesuffix("_low").removesuffix("_high"))
    return np.nan if measure is None or measure.alone is None else measure.alone


def stacked(tables: Iterable[tuple[str, Columns]]) -> pd.DataFrame:
    """The populations' columns, one under another."""
    labels, parts = zip(*tables, strict=True)
    lengths = [len(part["group"]) for part in parts]
    columns = {"population": np.repeat(np.array(labels, object), lengths)}
    for name in dict.fromkeys(name for part in parts for name in part):
        missing = stand_in(name)
        pieces = [part[name] if name in part else np.full(n, missing) for part, n in zip(parts, lengths, strict=True)]
        columns[name] = np.concatenate(pieces)
    return pd.DataFrame(columns, copy=False)
