"""Fit rules to people's choices."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bandit_abm.agents import BanditAgent, chances
from bandit_abm.data.cells import Data
from bandit_abm.data.log import Columns, Log, as_name, read_log
from bandit_abm.engine.job import Job
from bandit_abm.engine.replay.replay import Replay, results_of
from bandit_abm.engine.scheduling.scheduler import Progress
from bandit_abm.errors import InputError, counted, suggestion
from bandit_abm.experiments.verdict import aligned
from bandit_abm.logs.likelihood import fit_subjects
from bandit_abm.logs.rules import job_of, payout_of, rules_of, share_of, workers_of
from bandit_abm.population import Group, Population
from bandit_abm.spec import limits
from bandit_abm.spec.fields import Each
from bandit_abm.spec.notation import Spec
from bandit_abm.world.evolution.traits import as_parameters

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MEASURES = ["log_likelihood", "bic", "trials", "at_bound"]
MOST_FREE = 50


def fit(
    rules: Any,
    data: Data,
    *,
    subject: Columns = None,
    block: Columns = None,
    arm: str | None = None,
    reward: str | None = None,
    arms: Sequence[Any] | None = None,
    sheet: str | None = None,
    seed: int = 0,
    workers: int | None = None,
    progress: Progress | None = None,
) -> "Fits":
    """Find each subject's maximum likelihood under each rule. A parameter written `uniform(low, high)` is free.

    Args:
        rules: a rule, a list of rules, or a dict from names to rules. Each needs exact `choice_probabilities`.
        data: a file or a DataFrame with a row for each choice, in the order in which they were made.
        subject: the column, or columns, that tell subjects apart. Without it, all rows are one subject's.
        block: the same for blocks, in each of which memory starts afresh.
        arms: all the arms' names, in the order that the rule numbers them. By default, those that were chosen.
        seed: of the search.
    """
    specs, workers = rules_of(rules), workers_of(workers)
    for rule in specs.values():
        check_exact(rule)
    log = read_log(data, sheet, arms, True, subject=subject, block=block, arm=arm, reward=reward)
    log, blocks = by_subject(log)
    longest = max(int(np.diff(own).max()) for own in blocks.values())
    jobs = {label: job_of(rule, payout_of(log.totals, is_bounded=True), longest, seed) for label, rule in specs.items()}
    for label, job in jobs.items():
        if job.config.tests:
            raise InputError(f"{label} keeps to one arm once it stops, so it cannot be fitted. Leave out until=.")
        limits.at_most(f"the number of free parameters of {label}", len(job.config.traits[0]), MOST_FREE)
        for name in {"rule", "subject", *MEASURES} & {trait.name for trait in job.config.traits[0]}:
            raise InputError(f"{label} has a free parameter called {name}, as is a column of the fits. Rename it.")
    rows = []
    for done, (label, job) in enumerate(jobs.items()):
        replay = Replay(job, log, "weigh", fit_subjects, list(blocks.values()))
        found = chain.from_iterable(results_of(replay, workers, share_of(progress, done, len(jobs))))
        rows += [{"rule": label, "subject": name} | row for row, name in zip(found, blocks, strict=True)]
    table = pd.DataFrame(rows)
    return Fits(table[[*table.columns.drop(MEASURES), *MEASURES]], jobs, log.describe())


def check_exact(rule: Spec) -> None:
    if not chances.are_exact(rule.cls):
        known = ", ".join(name for name, cls in BanditAgent.registry.items() if chances.are_exact(cls))
        raise InputError(
            f"{rule} has no exact choice probabilities, so it has no likelihood. These rules have them: {known}."
            " In a rule of your own, define choice_probabilities(self), to return an array with the chance of each"
            " arm, in place of choose or in the same class."
        )


def by_subject(log: Log) -> tuple[Log, dict[Any, np.ndarray]]:
    """The log with each block's rows together, and the spans of each subject's blocks."""
    subjects, blocks = (numbered(log.columns.get(role), len(log.arms)) for role in ("subject", "block"))
    order = np.lexsort((blocks, subjects))  # which keeps the file's order within a block
    starts = np.flatnonzero(np.diff(subjects[order], prepend=-1) | np.diff(blocks[order], prepend=-1))
    spans = np.column_stack([starts, [*starts[1:], len(order)]])
    firsts = np.flatnonzero(np.diff(subjects[order[starts]], prepend=-1))
    names: list[Any] = [1]
    if "subject" in log.columns:
        names = [", ".join(row) for row in log.columns["subject"].iloc[order[starts[firsts]]].to_numpy()]
        numbers = list(map(as_name, names))
        names = numbers if all(isinstance(n, int) for n in numbers) and len(set(numbers)) == len(names) else names
    notes = [*log.notes, f"{counted(len(names), 'subject')}, in {counted(len(spans), 'block')} with fresh memory."]
    in_turn = np.argsort(subjects, kind="stable")
    if np.count_nonzero(np.diff(subjects[in_turn]) | np.diff(blocks[in_turn])) >= len(spans):
        notes.append(
            "Some blocks come back after another, and go on with the memory that they had. If the numbers of blocks"
            " start again in each session, name both columns as block."
        )
    ordered = Log(log.names, log.arms[order], log.rewards[order], notes=notes)
    return ordered, dict(zip(names, np.split(spans, firsts[1:]), strict=True))


def numbered(columns: pd.DataFrame | None, rows: int) -> np.ndarray:
    """Each row's group, counted in the order of their first rows."""
    if columns is None:
        return np.zeros(rows, int)
    return columns.groupby(list(columns), sort=False, observed=True).ngroup().to_numpy()


@dataclass(repr=False, eq=False)
class Fits:
    subjects: pd.DataFrame  # rule, subject, each free parameter, log_likelihood, bic, trials, at_bound
    jobs: dict[str, Job]
    read: str

    @property
    def summary(self) -> pd.DataFrame:
        """Each rule's summed log-likelihood and BIC, and the subjects for whom its BIC is least. A tie counts twice."""
        table = self.subjects
        wins = np.isfinite(table.bic) & (table.bic <= table.groupby("subject").bic.transform("min") + 1e-9)
        sums = table[["rule", "log_likelihood", "bic"]].assign(wins=wins).groupby("rule", sort=False).sum()
        return sums.reset_index()

    def label_of(self, rule: Any) -> str:
        """A rule may be called by its label or its text, or by its name if no other rule has that."""
        specs = {label: job.config.population.groups[0].spec for label, job in self.jobs.items()}
        labels = [label for label, spec in specs.items() if rule in (None, spec.cls, spec.text, spec.cls.notation_name)]
        if str(rule) not in specs and len(labels) != 1:
            raise InputError(f"say which fitted rule is meant, not {rule!r}.{suggestion(str(rule), specs)}")
        return str(rule) if str(rule) in specs else labels[0]

    def parameters(self, rule: Any = None) -> pd.DataFrame:
        """One rule's fitted values, with a row for each subject."""
        label = self.label_of(rule)
        names = [trait.name for trait in self.jobs[label].config.traits[0]]
        return self.subjects[self.subjects.rule == label].set_index("subject")[names]

    def population(self, rule: Any = None) -> Population:
        """An agent for each subject, in their order."""
        label = self.label_of(rule)
        config, values = self.jobs[label].config, self.parameters(label)
        if values.isna().any(axis=None):
            raise InputError(f"{label} has no fit for some subjects, whose choices it calls impossible.")
        spec = config.population.groups[0].spec
        people = [as_parameters(config.traits[0], row) for row in values.to_numpy()]
        fitted = Spec(spec.cls, **spec.given | {name: Each([own[name] for own in people]) for name in people[0]})
        return Population([Group(fitted, len(people), f"fitted {label.partition('(')[0]}")], has_counts=True)

    def plot(self) -> "Figure":
        """How far each rule's BIC is from each subject's best, and the spread of each fitted parameter."""
        from bandit_abm.charts.logs import fits_figure

        return fits_figure(self.subjects, {label: self.parameters(label) for label in self.jobs})

    def __repr__(self) -> str:
        summary, notes = self.summary.sort_values("bic", kind="stable"), []
        for label in summary.rule:
            own, values = self.subjects[self.subjects.rule == label], self.parameters(label)
            lines = []
            if lost := int(np.isinf(own.bic).sum()):
                lines.append(
                    f"No fit for {counted(lost, 'subject')}: wherever it was tried, it gave some choice a probability"
                    " of 0, or probabilities that do not add up to 1."
                )
            for name in values.dropna(axis=1, how="all"):
                stuck = sum(name in names.split(", ") for names in own.at_bound)
                bound = f", and on a bound for {counted(stuck, 'subject')}" if stuck else ""
                lines.append(f"{name}: median {values[name].median():.4g}{bound}.")
            if lines:
                notes.append("\n  ".join([label, *lines]))
        cells = {name: summary[name].map("{:,.2f}".format) for name in ("log_likelihood", "bic")}
        legend = "A lower BIC is better. Wins are the subjects for whom a rule's BIC is least."
        return "\n\n".join([self.read, aligned(summary.assign(**cells).astype(str)), legend, *notes])
