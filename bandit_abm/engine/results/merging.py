"""Merges a job's blocks of runs into its outcome."""

from dataclasses import replace
from typing import Any

import numpy as np

from bandit_abm.engine.job import Job
from bandit_abm.engine.results.outcome import Outcome
from bandit_abm.engine.results.tallies import EARNED, LAST_SHARE, MEANS_MET, MOST_REGRET, Arrays, Tallies
from bandit_abm.measures.builtin import REGRET, REWARD, SHARE


class Totals:
    """A subclass of the model may bring in groups and measures, so not every block need have them all."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.blocks: list[Tallies] = []  # without the sums, which the last holds for all

    def add(self, block: Tallies) -> None:
        if self.blocks:
            last = self.blocks.pop()
            self.blocks.append(replace(last, curves={}, pulls=np.zeros(0), traits=np.zeros(0)))
            block = merged(last, block)
        self.blocks.append(block)

    def tallies(self) -> Tallies:
        whole = self.blocks[-1]
        runs = [{name: widened(v, b.groups, whole.groups, np.nan) for name, v in b.runs.items()} for b in self.blocks]
        agents = joined([block.agents for block in self.blocks], 0)
        return replace(whole, runs=joined(runs, 1), agents=agents)

    def outcome(self) -> Outcome:
        job, found = self.job, self.tallies()
        groups = found.groups[: 1 if len(found.groups) == 2 else None]  # one group is everyone
        shown = {name: each for name, each in found.measures.items() if found.is_society or each.alone is None}
        curves, runs = {}, {name: found.runs[name][: len(groups)].T for name in shown if name in found.runs}
        for name in filter(found.curves.__contains__, shown):
            counts, means, squares = found.curves[name][:, : len(groups)]
            if name == SHARE.name:  # a group has a share of 0 in the runs that it never came to
                _, means, squares = pooled(np.array([counts, means, squares]), [job.runs - counts, 0, 0])
                counts, runs[name] = np.full(counts.shape, job.runs), np.nan_to_num(runs[name])
            curves[name] = np.where(counts > 0, means, np.nan).T
            curves[f"{name}_se"] = np.sqrt(squares / np.where(counts > 1, counts * (counts - 1), np.nan)).T
        evolved: dict[str, Any] = {}
        if job.config.evolution:
            for of_groups in (curves[REGRET.name], curves[f"{REGRET.name}_se"], runs[REGRET.name]):
                of_groups[:, 1:] = np.nan
            last_shares = np.nan_to_num(found.runs[LAST_SHARE][: len(groups)].T)
            evolved = {"last_shares": last_shares, "traits": traits_of(found, job)}
        present = found.curves[REWARD.name][0, : len(groups)][:, job.kept_steps.searchsorted(job.pull_steps), None]
        return Outcome(
            groups=groups,
            arm_names=list(job.config.arms.values["names"]),
            steps=job.kept_steps,
            curves=curves,
            pull_steps=job.pull_steps,
            pulls=(found.pulls[: len(groups)] / np.where(present > 0, present, np.nan)).swapaxes(0, 1),
            runs={name: values == 1 if shown[name].is_flag else values for name, values in runs.items()},
            agents=found.agents,
            own_measures=[each for each in shown.values() if each.is_users],
            earned=found.runs[EARNED][0],
            most_regret=float(found.runs[MOST_REGRET][0].mean()),
            means_met=found.runs[MEANS_MET][0],
            **evolved,
        )


def merged(a: Tallies, b: Tallies) -> Tallies:
    """`b`, with the sums of both."""
    groups = list(dict.fromkeys(a.groups + b.groups))

    def curve(block: Tallies, name: str) -> np.ndarray:
        own = block.curves[name] if name in block.curves else np.zeros_like(block.curves[REWARD.name])
        return widened(own.swapaxes(0, 1), block.groups, groups, 0).swapaxes(0, 1)

    return replace(
        b,
        groups=groups,
        measures=a.measures | b.measures,
        curves={name: pooled(curve(a, name), curve(b, name)) for name in a.curves | b.curves},
        pulls=widened(a.pulls, a.groups, groups, 0) + widened(b.pulls, b.groups, groups, 0),
        runs={name: widened(values, b.groups, groups, np.nan) for name, values in b.runs.items()},
        is_society=a.is_society or b.is_society,
        traits=a.traits + b.traits,
    )


def pooled(a: np.ndarray, b: Any) -> np.ndarray:
    """The counts, means and squares of two samples together."""
    counts, gap = a[0] + b[0], b[1] - a[1]
    share = b[0] / np.maximum(counts, 1)
    return np.array([counts, a[1] + gap * share, a[2] + b[2] + gap * gap * share * a[0]])


def traits_of(found: Tallies, job: Job) -> dict[str, dict[str, np.ndarray]]:
    sums, counts = found.traits
    means = iter((sums / np.where(counts > 0, counts, np.nan)).T)
    return {label: {name: next(means) for name in names} for label, names in job.config.trait_names.items() if names}


def widened(values: np.ndarray, own: list[str], groups: list[str], missing: float) -> np.ndarray:
    if own == groups:
        return values
    return np.array(
        [values[own.index(label)] if label in own else np.full(values.shape[1:], missing) for label in groups]
    )


def joined(blocks: list[Arrays], axis: int) -> Arrays:
    """A block that lacks a column has NaN there."""
    names = dict.fromkeys(name for block in blocks for name in block)

    def column(block: Arrays, name: str) -> np.ndarray:
        return block[name] if name in block else np.full(next(iter(block.values())).shape, np.nan)

    return {name: np.concatenate([column(block, name) for block in blocks], axis) for name in names}
