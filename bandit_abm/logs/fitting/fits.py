"""What `fit` returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bandit_abm.data.reader import abridged
from bandit_abm.engine.job import Job
from bandit_abm.engine.replay.replay import results_of
from bandit_abm.engine.replay.scoring import Scoring
from bandit_abm.errors import InputError, counted, printable, suggestion
from bandit_abm.experiments.verdict import aligned
from bandit_abm.logs.fitting.likelihood import Likelihood, Ranges
from bandit_abm.logs.fitting.subjects import Subjects
from bandit_abm.population import Group, Population
from bandit_abm.spec import limits
from bandit_abm.spec.fields import Each
from bandit_abm.spec.notation import Spec
from bandit_abm.world.evolution.traits import as_parameters

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MEASURES = ["log_likelihood", "bic", "trials", "at_bound", "settled"]
OF_TRIALS = ["trial", "arm", "reward", "probability", "prediction_error"]


@dataclass(repr=False, eq=False)
class Fits:
    """The fits of some rules to some subjects. Print it for a report.

    A method's `rule` is a rule's label, or its name if no other rule has that. With one rule, it may be left out.

    Attributes:
        subjects: A row for each rule and subject: `rule`, `subject` (or your own columns, if you named several), each
            free parameter, `log_likelihood`, `bic`, `trials` (those that were scored), `at_bound` (the parameters that
            ended on a bound) and `settled` (False where the fit may not be the best). When pooled, a parameter is its
            posterior mean, with a 95% interval in `_low` and `_high`, and the likelihood is the marginal one.
    """

    subjects: pd.DataFrame
    _jobs: dict[str, Job]
    _data: Subjects
    _group: pd.DataFrame | None

    @property
    def summary(self) -> pd.DataFrame:
        """Each rule's summed `log_likelihood` and `bic`, and `wins`: the subjects for whom its BIC is least."""
        table = self.subjects[["rule", "log_likelihood", "bic"]].assign(wins=self._behind() <= 1e-9)
        return table.groupby("rule", sort=False).sum().reset_index()

    @property
    def group(self) -> pd.DataFrame:
        """For a pooled fit: `rule`, `parameter`, the `mean` and `sd` of subjects, and that mean's `low` and `high`."""
        if self._group is None:
            raise InputError("only a pooled fit has a group. Give fit pooled=True.")
        return self._group

    def parameters(self, rule: Any = None) -> pd.DataFrame:
        """One rule's fitted values, with a row for each subject."""
        label = self._label_of(rule)
        return self.subjects[self.subjects.rule == label].set_index(list(self._data.names))[
            Ranges(self._jobs[label]).names
        ]

    def trials(self, rule: Any = None) -> pd.DataFrame:
        """One rule's view of each trial, with the fitted values, in the data's order.

        The columns are `subject`, `block`, `trial` (from 1 in each block), `arm`, `reward`, `probability` (of the
        choice, where that was scored), `prediction_error` (the reward minus the chosen arm's value), and `values[arm]`
        for each arm, before the choice.
        """
        label, log, spans = self._label_of(rule), self._data.log, np.concatenate(self._data.blocks)
        limits.at_most("the number of rows times arms", len(log.arms) * len(log.names), limits.RUN_BYTES // 8)
        replay = Scoring(self._jobs[label], log)
        replay.assign(trace, [list(zip(self._data.blocks, self.parameters(label).to_numpy(), strict=True))], at_once=1)
        (noted,), rows = results_of(replay, 1), np.arange(len(log.arms))
        chances, values = noted[:, 0], noted[:, 1:]
        names = pd.array([*log.names, None]) if (log.arms < 0).any() else pd.Index(log.names)
        columns = [rows + 1 - spans[:, 0].repeat(np.diff(spans)[:, 0]), names[log.arms], log.rewards, chances]
        table = pd.concat(log.groups.values(), axis=1).reset_index(drop=True)
        table = table.assign(**dict(zip(OF_TRIALS, [*columns, log.rewards - values[rows, log.arms]], strict=True)))
        table = pd.concat([table, pd.DataFrame(values, columns=[f"values[{name}]" for name in log.names])], axis=1)
        return table.iloc[np.argsort(log.rows)].reset_index(drop=True)

    @property
    def all_trials(self) -> pd.DataFrame:
        """Every rule's `trials`, with `rule` in front."""
        return (
            pd.concat({label: self.trials(label) for label in self._jobs}, names=["rule"])
            .reset_index(0)
            .reset_index(drop=True)
        )

    def population(self, rule: Any = None) -> Population:
        """An agent for each subject, in their order, for `compare` or the model."""
        label = self._label_of(rule)
        config, values = self._jobs[label].config, self.parameters(label)
        if values.isna().any(axis=None):
            raise InputError(f"{label} has no fit for some subjects, whose choices it calls impossible.")
        spec, rows = config.population.groups[0].spec, values.to_numpy()
        people = [
            as_parameters(config.traits[0], row)
            for row in np.where(Ranges(self._jobs[label]).is_whole, rows.round(), rows)
        ]
        fitted = Spec(spec.cls, **spec.given | {name: Each([own[name] for own in people]) for name in people[0]})
        return Population([Group(fitted, len(people), f"fitted {label.partition('(')[0]}")], has_counts=True)

    def plot(self) -> "Figure":
        """How far each rule's BIC is from each subject's best, and the spread of each fitted parameter."""
        from bandit_abm.charts.logs import fits_figure

        behind = self.subjects[["rule"]].assign(behind=self._behind())
        return fits_figure(behind, {label: self.parameters(label) for label in self._jobs}, self._group)

    def __repr__(self) -> str:
        summary = self.summary.sort_values("bic", kind="stable")
        cells = {name: summary[name].map("{:,.2f}".format) for name in ("log_likelihood", "bic")}
        legend = "A lower BIC is better. Wins are the subjects for whom a rule's BIC is least."
        if self._group is not None:
            legend += (
                "\nThe likelihood is the marginal one, and the BIC counts the group's means and sds."
                " Each mean below has its 95% interval."
            )
        notes = ["\n  ".join([label, *lines]) for label in summary.rule if (lines := self._remarks(label))]
        return "\n\n".join([self._data.log.describe(), aligned(summary.assign(**cells).astype(str)), legend, *notes])

    def _remarks(self, label: str) -> list[str]:
        own, values, lines = self.subjects[self.subjects.rule == label], self.parameters(label), []
        if lost := int(np.isinf(own.bic).sum()):
            lines.append(
                f"No fit for {counted(lost, 'subject')}: wherever it was tried, it gave some choice a probability"
                " of 0, or probabilities that do not add up to 1."
            )
        if names := [" ".join(map(str, row)) for row in self._data.names[~own.settled.to_numpy()].to_numpy()]:
            doubt = "a higher likelihood may exist" if self._group is None else "the posterior is only rough"
            lines.append(
                printable(f"Not settled, so {doubt}, for {counted(len(names), 'subject')}: {abridged(names, 20)}.")
            )
        if self._group is not None:
            rows = self._group[self._group.rule == label].itertuples()
            return lines + [
                f"{r.parameter}: mean {r.mean:.3g} ({r.low:.3g} to {r.high:.3g}), sd {r.sd:.2g}." for r in rows
            ]
        for name in values.dropna(axis=1, how="all"):
            stuck = sum(name in names.split(", ") for names in own.at_bound)
            bound = f", and on a bound for {counted(stuck, 'subject')}" if stuck else ""
            lines.append(f"{name}: median {values[name].median():.4g}{bound}.")
        return lines

    def _behind(self) -> pd.Series:
        """How far each fit's BIC is above that subject's least."""
        return self.subjects.bic - self.subjects.groupby(list(self._data.names)).bic.transform("min")

    def _label_of(self, rule: Any) -> str:
        specs = {label: job.config.population.groups[0].spec for label, job in self._jobs.items()}
        labels = [label for label, spec in specs.items() if rule in (None, spec.cls, spec.text, spec.cls.notation_name)]
        if str(rule) not in specs and len(labels) != 1:
            raise InputError(f"say which fitted rule is meant, not {rule!r}.{suggestion(str(rule), specs)}")
        return str(rule) if str(rule) in specs else labels[0]


def trace(replay: Scoring, pieces: list[list[tuple[np.ndarray, np.ndarray]]]) -> np.ndarray:
    """Each row's chance and values, for subjects with these blocks and parameters."""
    ranges, noted = Ranges(replay.job), np.full((len(replay.log.arms), *replay.row_shape), np.nan)
    for blocks, values in pieces[0]:
        if not np.isnan(values).any():
            replay.read(Likelihood(replay, ranges, blocks).passes(values[None]), noted)
    return noted
