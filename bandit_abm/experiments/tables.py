"""One population's outcome as the columns of tidy tables."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bandit_abm.engine.job import Job
from bandit_abm.engine.results.outcome import Outcome
from bandit_abm.experiments.statistics import known, mean_interval, share_interval
from bandit_abm.measures.base import Measure
from bandit_abm.measures.builtin import MEASURES
from bandit_abm.world.evolution.traits import as_row

Columns = dict[str, Any]
ENDS = ("", "_low", "_high")


def summary(outcome: Outcome) -> Columns:
    columns: Columns = {"group": np.array(outcome.groups, object)}
    measures = outcome.measures
    for name, values in outcome.runs.items():
        ends = np.array([interval(measures[name], known(group)) for group in values.T]).T
        names = (name + end for end in ENDS)
        columns |= zip(names, ends.clip(0, 1) if measures[name].is_share else ends, strict=True)
    return columns


def interval(measure: Measure, values: np.ndarray) -> tuple[float, float, float]:
    """A lone agent has stopped or has not, and Student's t would be sure of a share of 0 or 1."""
    is_flag = measure.is_flag or (measure.of_stopping and measure.is_share and np.isin(values, (0, 1)).all())
    return share_interval(values) if is_flag else mean_interval(values)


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


def arms(outcome: Outcome, pooled: Any) -> Columns:
    index = product(run=np.arange(len(pooled.counts)), arm=np.arange(len(outcome.arm_names)))
    true_means = np.where(pooled.means_moved, np.nan, pooled.true_means)
    found = {"true_mean": true_means.ravel(), "count": pooled.counts.ravel(), "estimate": pooled.means.ravel()}
    return index | {"arm_name": np.array(outcome.arm_names, object)[index["arm"]]} | found


def estimates(outcome: Outcome, figures: Columns) -> Columns:
    names = np.array(outcome.arm_names, object)
    return {"arm": np.arange(len(names))} | figures | {"arm_name": names}


def traits(outcome: Outcome) -> Columns:
    curves = [(group, name, means) for group, own in outcome.traits.items() for name, means in own.items()]
    groups, names = (np.array([curve[i] for curve in curves], object).repeat(len(outcome.steps)) for i in range(2))
    means = np.array([means for _, _, means in curves]).ravel()
    return {"group": groups, "step": np.tile(outcome.steps, len(curves)), "parameter": names, "mean": means}


def with_derived(outcome: Outcome, names: Collection[str | None], measured_steps: int) -> Outcome:
    """With those of these metrics that follow from reward. Without evolution nothing has a cost, so fitness does."""
    curves, runs = dict(outcome.curves), dict(outcome.runs)
    if "fitness" in names and "fitness" not in runs:
        curves |= {f"fitness{end}": curves[f"reward{end}"] for end in ("", "_se")}
        runs["fitness"] = runs["reward"]
    if "total_reward" in names:
        runs["total_reward"] = runs["reward"] * measured_steps
    return replace(outcome, curves=curves, runs=runs)


def agents(job: Job, outcome: Outcome) -> Columns:
    config, rows = job.config, outcome.agents
    drawn: Columns = {}
    for group, span in enumerate(() if config.evolution else config.spans.values()):  # or the rows have them
        members = (span.start < rows["agent"]) & (rows["agent"] <= span.stop)
        places = rows["run"][members], rows["agent"][members] - 1 - span.start
        traits, parameters = config.traits[group], config.drawn_parameters(group, job.seed, range(job.runs))
        for trait, values in zip(traits, as_row(traits, parameters), strict=True):
            drawn.setdefault(trait.name, np.full(len(members), np.nan))[members] = values[places]
    return {name: rows[name] for name in ("group", "run", "agent")} | drawn | rows


def product(**axes: Any) -> Columns:
    """Every combination, the last axis fastest."""
    arrays = [np.array(axis, object) if isinstance(axis, list) else axis for axis in axes.values()]
    return {name: grid.ravel() for name, grid in zip(axes, np.meshgrid(*arrays, indexing="ij"), strict=True)}


def stand_in(column: str) -> float:
    """What fills a column that a population lacks, as where a lone agent shares a table with crowds."""
    measure = MEASURES.get(column.removesuffix("_low").removesuffix("_high").removesuffix("_se"))
    return np.nan if measure is None or measure.alone is None else 0.0 if column.endswith("_se") else measure.alone


def length(columns: Columns) -> int:
    return len(next(iter(columns.values())))


def stacked(tables: Iterable[tuple[str, Columns]]) -> pd.DataFrame:
    """The populations' columns, one under another."""
    labels, parts = zip(*tables, strict=True)
    lengths = list(map(length, parts))
    columns = {"population": np.repeat(np.array(labels, object), lengths)}
    for name in dict.fromkeys(name for part in parts for name in part):
        missing = stand_in(name)
        pieces = [part[name] if name in part else np.full(n, missing) for part, n in zip(parts, lengths, strict=True)]
        columns[name] = np.concatenate(pieces)
    return pd.DataFrame(columns, copy=False)
