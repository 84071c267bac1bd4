"""Merges a job's blocks of runs into its outcome."""

from dataclasses import replace
from typing import Any

import numpy as np

from bandit_abm.engine.job import Job
from bandit_abm.engine.results.outcome import Outcome
from bandit_abm.engine.results.tallies import EARNED, LAST_SHARE, MOST_REGRET, Tallies
from bandit_abm.metrics import MEASURES, REGRET, SHARE


class Totals:
    """A subclass of the model may bring in groups, so not every block need have them all."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.so_far: Tallies | None = None
        self.runs: list[tuple[list[str], dict[str, np.ndarray]]] = []
        self.agents: list[dict[str, np.ndarray]] = []

    def add(self, block: Tallies) -> None:
        self.runs.append((block.groups, block.runs))
        self.agents.append(block.agents)
        if self.so_far is None:
            self.so_far = block
            return
        groups = list(dict.fromkeys(self.so_far.groups + block.groups))
        a, b = for_groups(self.so_far, groups), for_groups(block, groups)
        counts, gap = a.counts + b.counts, b.means - a.means
        share = (b.counts / np.maximum(counts, 1))[..., None]
        squares = a.squares + b.squares + gap * gap * share * a.counts[..., None]
        self.so_far = Tallies(
            groups,
            counts,
            a.means + gap * share,
            squares,
            a.pulls + b.pulls,
            {},
            {},
            a.is_society or b.is_society,
            a.traits + b.traits,
        )

    def tallies(self) -> Tallies:
        assert self.so_far
        groups = self.so_far.groups
        runs = [
            {name: widened(values, own, groups, np.nan) for name, values in block.items()} for own, block in self.runs
        ]
        return replace(self.so_far, runs=joined(runs, 1), agents=joined(self.agents, 0))

    def outcome(self) -> Outcome:
        job, found = self.job, self.tallies()
        found = for_groups(found, found.groups[:1]) if len(found.groups) == 2 else found  # one group is everyone
        shown = [name for name, each in MEASURES.items() if found.is_society or each.alone is None]
        n = np.where(found.counts > 0, found.counts, np.nan)[..., None]
        errors = np.sqrt(found.squares / np.where(n > 1, n * (n - 1), np.nan))
        curves = {}
        for i, name in enumerate(job.curves):
            if name in shown:
                curves[name], curves[f"{name}_se"] = (found.means + 0 * n)[..., i].T, errors[..., i].T
        runs = {name: found.runs[name][: len(found.groups)].T for name in shown if name in found.runs}
        evolved: dict[str, Any] = {}
        if job.config.evolution:
            curves[SHARE.name], curves[f"{SHARE.name}_se"] = shares_of(found, job)
            runs[SHARE.name] = np.nan_to_num(runs[SHARE.name])
            for of_groups in (curves[REGRET.name], curves[f"{REGRET.name}_se"], runs[REGRET.name]):
                of_groups[:, 1:] = np.nan
            last_shares = np.nan_to_num(found.runs[LAST_SHARE][: len(found.groups)].T)
            evolved = {"last_shares": last_shares, "traits": traits_of(found, job)}
        return Outcome(
            groups=found.groups,
            arm_names=list(job.config.arms.values["names"]),
            steps=job.kept_steps,
            curves=curves,
            pull_steps=job.pull_steps,
            pulls=(found.pulls / n[:, job.kept_steps.searchsorted(job.pull_steps)]).swapaxes(0, 1),
            runs={name: values == 1 if MEASURES[name].is_flag else values for name, values in runs.items()},
            agents=found.agents,
            earned=found.runs[EARNED][0],
            most_regret=float(found.runs[MOST_REGRET][0].mean()),
            **evolved,
        )


def shares_of(found: Tallies, job: Job) -> tuple[np.ndarray, np.ndarray]:
    """Their means and standard errors. Unlike its other measures, a group's share counts where it has died out."""
    i, runs = job.curves.index(SHARE.name), job.runs
    present, means = found.counts / runs, found.means[..., i]
    squares = found.squares[..., i] + means * means * found.counts * (1 - present)
    return (means * present).T, np.sqrt(squares / (runs * (runs - 1) or np.nan)).T


def traits_of(found: Tallies, job: Job) -> dict[str, dict[str, np.ndarray]]:
    sums, counts = found.traits
    means = iter((sums / np.where(counts > 0, counts, np.nan)).T)
    return {label: {name: next(means) for name in names} for label, names in job.config.trait_names.items() if names}


def for_groups(block: Tallies, groups: list[str]) -> Tallies:
    arrays: dict[str, Any] = {
        name: widened(getattr(block, name), block.groups, groups, 0) for name in ("counts", "means", "squares", "pulls")
    }
    return replace(block, groups=groups, **arrays)


def widened(values: np.ndarray, own: list[str], groups: list[str], missing: float) -> np.ndarray:
    if own == groups:
        return values
    return np.array(
        [values[own.index(label)] if label in own else np.full(values.shape[1:], missing) for label in groups]
    )


def joined(blocks: list[dict[str, np.ndarray]], axis: int) -> dict[str, np.ndarray]:
    return {name: np.concatenate([block[name] for block in blocks], axis) for name in blocks[0]}
