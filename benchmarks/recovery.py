"""How well `fit` recovers the parameters of simulated people, alone and pooled. Give the number of experiments."""

import sys
import time

import numpy as np
import pandas as pd
from scipy.special import expit
from timing import print_table

from bandit_abm import fit

SUBJECTS = 60
RANGES = {"temperature": (0.02, 5), "step_size": (0, 1), "loss_step_size": (0, 1), "forgetting": (0, 1)}
RANGES["stickiness"] = (-3, 3)


def people(rng: np.random.Generator, size: int) -> dict[str, np.ndarray]:
    """Only the learning rates have the shape that a pooled fit supposes."""
    return {
        "temperature": rng.lognormal(np.log(0.25), 0.35, size),
        "step_size": expit(rng.normal(-0.7, 0.6, size)),
        "loss_step_size": expit(rng.normal(-1.2, 0.6, size)),
        "forgetting": rng.beta(3, 12, size),
        "stickiness": rng.uniform(-0.2, 1, size),
    }


def experiment(truth: pd.DataFrame, trials: int, rng: np.random.Generator) -> pd.DataFrame:
    """Two arms pay with chances 0.75 and 0.25, which swap every 20 trials. The package has no part in this."""
    own = {"loss_step_size": truth.step_size, "forgetting": 0, "stickiness": 0}
    p, everyone = truth.assign(**{k: v for k, v in own.items() if k not in truth}), np.arange(len(truth))
    values, last, rows = np.zeros((len(truth), 2)), np.zeros(len(truth)), []
    for t in range(trials):
        pull = (values[:, 1] - values[:, 0]) / p.temperature + p.stickiness * last
        arm = 1 * (rng.random(len(truth)) < expit(pull.to_numpy()))
        reward = 1 * (rng.random(len(truth)) < np.where(arm == t // 20 % 2, 0.75, 0.25))
        error, last = reward - values[everyone, arm], 2 * arm - 1
        values[everyone, arm] += np.where(error < 0, p.loss_step_size, p.step_size) * error
        values[everyone, 1 - arm] *= 1 - p.forgetting
        rows.append(np.column_stack([everyone, arm, reward]))
    return pd.DataFrame(np.vstack(rows), columns=["subject", "arm", "reward"])


def rule_of(free: list[str]) -> str:
    return f"rescorla_wagner({', '.join(f'{name}=uniform{RANGES[name]}' for name in free)})"


def recovery_rows(free: list[str], trials: int, experiments: int) -> list[list[str]]:
    """The fits of each subject alone are slower, so they are made for the first three experiments."""
    means, alone, pooled, held = pd.DataFrame(people(np.random.default_rng(0), 10**6)).mean(), [], [], []
    for seed in range(1, experiments + 1):
        rng = np.random.default_rng(seed)
        data = experiment(truth := pd.DataFrame(people(rng, SUBJECTS))[free], trials, rng)
        fits = fit(rule_of(free), data, subject="subject", pooled=True)
        group, ends = fits.group.set_index("parameter"), fits.subjects
        own = [truth[name].between(ends[f"{name}_low"], ends[f"{name}_high"]).mean() for name in free]
        held.append([means[free].between(group.low, group.high), own])
        if seed <= 3:
            pooled.append(fits.parameters() - truth)
            alone.append(fit(rule_of(free), data, subject="subject").parameters() - truth)
    errors = [(pd.concat(each) ** 2).mean() ** 0.5 for each in (alone, pooled)]
    return [
        [str(len(free)), str(trials), name, *(f"{e[name]:.3f}" for e in errors), *(f"{share:.1%}" for share in shares)]
        for name, shares in zip(free, np.mean(held, axis=0).T, strict=True)
    ]


def seconds_row(subjects: int, trials: int) -> list[str]:
    row, rng = [f"{subjects:,}", f"{trials:,}"], np.random.default_rng(0)
    for free in (list(RANGES)[:2], list(RANGES)):
        data = experiment(pd.DataFrame(people(rng, subjects))[free], trials, rng)
        fit(rule_of(free), data[data.subject == 0])
        for pooled in (False, True):
            start = time.perf_counter()
            fit(rule_of(free), data, subject="subject", pooled=pooled)
            row.append(f"{time.perf_counter() - start:.1f}")
    return row


def main(experiments: int = 200) -> None:
    headings = ["free", "trials", "parameter", "error alone", "error pooled", "group's interval", "subjects' intervals"]
    designs = [(list(RANGES)[:2], 60), (list(RANGES), 200)]
    print_table(headings, [row for free, trials in designs for row in recovery_rows(free, trials, experiments)])
    headings = ["subjects", "trials", "2 free, s", "pooled", "5 free, s", "pooled"]
    print_table(headings, [seconds_row(*size) for size in ((60, 200), (600, 200), (60, 2000))])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
