"""Fit rules to people's choices."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from bandit_abm.agents import BanditAgent, ConformistAgent, FixedAgent, KalmanAgent, RandomAgent, SoftmaxAgent, chances
from bandit_abm.data.cells import Data
from bandit_abm.data.choices import Choices, read_choices
from bandit_abm.data.log import Columns
from bandit_abm.engine.job import Progress, share_of
from bandit_abm.engine.replay.replay import results_of
from bandit_abm.engine.replay.scoring import Scoring
from bandit_abm.errors import InputError
from bandit_abm.logs.fitting import pooling
from bandit_abm.logs.fitting.fits import MEASURES, OF_TRIALS, Fits
from bandit_abm.logs.fitting.likelihood import Ranges, maximise_each
from bandit_abm.logs.fitting.subjects import Subjects
from bandit_abm.logs.rules import job_of, payout_of, rules_of, workers_of
from bandit_abm.spec import limits
from bandit_abm.spec.notation import Spec
from bandit_abm.spec.registry import is_builtin, users_members

MOST_FREE = 50
# Their odds between two arms do not depend on which others are there, and nor does their learning.
TAKE_OFFERS = (SoftmaxAgent, KalmanAgent, RandomAgent, FixedAgent)


def fit(
    rules: Any,
    data: Data,
    *,
    subject: Columns = None,
    block: Columns = None,
    arm: str | None = None,
    reward: Columns = None,
    offered: Columns = None,
    forced: str | None = None,
    others: Columns = None,
    context: Columns = None,
    missing: Any = None,
    pooled: bool = False,
    arms: Sequence[Any] | None = None,
    sheet: str | None = None,
    seed: int = 0,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Fits:
    """Fit rules to people's choices: by each subject's maximum likelihood, or hierarchically.

    A parameter that is written `uniform(low, high)` is free in that range.

    Args:
        rules: A rule, a list of rules, or a dict from names to rules. Each needs exact `choice_probabilities`.
        data: A file or a DataFrame with a row for each trial, in the order of time.
        subject: The column, or columns, that tell subjects apart. Without it, all rows are one subject's.
        block: The same for blocks, in each of which memory starts afresh.
        arm: The column of the choice.
        reward: The column of the reward, or several that are added, such as gains and (negative) losses.
        offered: Columns that each name an arm on offer in that row, or are blank. The rule's probabilities are kept
            for those arms, and scaled to add up to 1.
        forced: A column that is true where the choice is learnt from, but not scored.
        others: A column for each arm, with how many others the subject saw on it. They are `neighbor_counts`.
        context: Columns of numbers, which a rule of your own reads in `self.context`, after its 1.
        missing: What stands for no choice, such as `["timeout", -1]`, besides a blank, `NA`, `NaN` and `None`.
        pooled: Whether to fit all subjects together, by empirical Bayes. It takes one `subject` column.
        arms: All the arms' names, in the order that the rule numbers them. By default, those in the data.
        sheet: A workbook's sheet.
        seed: The same seed gives the same fit.
        workers: The cores to use. By default, all.
        progress: A function that is called with the share that is done.
    """
    specs, workers = rules_of(rules), workers_of(workers)
    if not isinstance(pooled, bool | np.bool):
        raise InputError(f"pooled must be True or False, not {pooled!r}.")
    for rule in specs.values():
        check_rule(rule, has_offers=offered is not None)
    columns = {"subject": subject, "block": block, "arm": arm, "reward": reward, "offered": offered}
    subjects = Subjects.of(
        read_choices(data, sheet, arms, missing, **columns, forced=forced, others=others, context=context)
    )
    if pooled and len(subjects.blocks) < 2:
        raise InputError("pooled needs two or more subjects. Name the column that tells them apart, with subject=.")
    if pooled and subjects.names.shape[1] > 1:
        raise InputError(
            "pooled takes one subject column, since it would draw conditions together, and count a person once for"
            " each. Fit each condition's rows on their own. If the columns only name a person, join them into one."
        )
    replays = {label: replay_of(label, rule, subjects, pooled, seed) for label, rule in specs.items()}
    subjects.log.notes += unread(subjects.log, list(specs.values()))
    tables, groups = [], []
    for done, (label, replay) in enumerate(replays.items()):
        rows, group = fit_rule(replay, subjects, pooled, workers, share_of(progress, done, len(replays)))
        tables.append(pd.concat([subjects.names.reset_index(drop=True), rows], axis=1).assign(rule=label))
        groups += [group.assign(rule=label)[["rule", *group]]] if len(group) else []
    table = pd.concat(tables, ignore_index=True)
    group = pd.concat(groups, ignore_index=True) if groups else pd.DataFrame(columns=["rule", *pooling.COLUMNS])
    jobs = {label: replay.job for label, replay in replays.items()}
    return Fits(
        table[["rule", *table.columns.drop(["rule", *MEASURES]), *MEASURES]], jobs, subjects, group if pooled else None
    )


def check_rule(rule: Spec, has_offers: bool) -> None:
    if not chances.are_exact(rule.cls):
        known = ", ".join(name for name, cls in BanditAgent.registry.items() if chances.are_exact(cls))
        raise InputError(
            f"{rule} has no exact choice probabilities, so it has no likelihood. These rules have them: {known}."
            " In a rule of your own, define choice_probabilities(self), to return an array with the chance of each"
            " arm, in place of choose or in the same class."
        )
    author = next(cls for cls in rule.cls.__mro__ if chances.NAME in vars(cls))
    if has_offers and is_builtin(author) and author not in TAKE_OFFERS:
        raise InputError(
            f"{rule} cannot be fitted with offered: among fewer arms, its probabilities would not be the same ones"
            " scaled up. Use rescorla_wagner, softmax, kalman, random, fixed or a rule of your own."
        )


def replay_of(label: str, rule: Spec, subjects: Subjects, pooled: bool, seed: int) -> Scoring:
    log, longest = subjects.log, max(int(np.diff(own).max()) for own in subjects.blocks)
    job = job_of(rule, payout_of(log.totals, log.features, is_bounded=True), longest, seed)
    if job.config.tests:
        raise InputError(f"{label} keeps to one arm once it stops, so it cannot be fitted. Leave out until=.")
    free = [trait.name for trait in job.config.traits[0]]
    limits.at_most(f"the number of free parameters of {label}", len(free), pooling.MOST_FREE if pooled else MOST_FREE)
    ends = [f"{name}_{end}" for name in free for end in ("low", "high") if pooled]
    for names in ([*subjects.names, *free, *ends, *MEASURES], [*subjects.names, *log.groups["block"], *OF_TRIALS]):
        for name in [name for name in names if name == "rule" or names.count(name) > 1]:
            raise InputError(
                f"the fits of {label} would have two columns called {name}. Rename your column or parameter."
            )
    replay = Scoring(job, log)
    if not job.config.users_classes:
        replay.check_in_python()
    return replay


def unread(log: Choices, rules: list[Spec]) -> list[str]:
    """Notes on columns that seem to make no difference."""
    read = {name for rule in rules for name in users_members(rule.cls)[1]}
    read |= {"neighbor_counts" for rule in rules if issubclass(rule.cls, ConformistAgent)}
    fields = {"others": "neighbor_counts", "context": "context"}
    return [
        f"No rule's methods read self.{name}, which {role}= fills."
        for role, name in fields.items()
        if role in log.roles and name not in read
    ]


def fit_rule(
    replay: Scoring, subjects: Subjects, pooled: bool, workers: int, progress: Progress | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each subject, and one for each pooled parameter."""
    ranges, trials = Ranges(replay.job, pooled), subjects.trials

    def sample(proposals: list[pooling.Proposal], done: float) -> list[pooling.Sample]:
        replay.assign(pooling.draw, proposals, at_once=max(len(proposals) // (4 * workers), 1))
        return list(chain.from_iterable(results_of(replay, workers, progress and (lambda _: progress(done)))))

    if pooled and ranges.names:
        replay.assign(pooling.check_each, subjects.blocks, at_once=len(subjects.blocks))
        results_of(replay, workers)
        rows, group = pooling.pool(subjects.blocks, ranges, replay.job.seed, sample)
        # The group has a mean and an sd for each parameter. Each subject bears their trials' share of those.
        penalty = 2 * np.log(trials.sum()) * trials / trials.sum()
    else:
        replay.assign(maximise_each, subjects.blocks)
        rows, group = pd.DataFrame(chain.from_iterable(results_of(replay, workers, progress))), pd.DataFrame()
        penalty = np.log(trials)
    return rows.assign(bic=ranges.is_free.sum() * penalty - 2 * rows.log_likelihood, trials=trials), group
