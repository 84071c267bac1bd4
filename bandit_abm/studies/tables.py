"""A study's tidy tables. They come from what is stored alone, so they need no agent and no data file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bandit_abm.engine.job import thinned
from bandit_abm.engine.results.outcome import Outcome
from bandit_abm.errors import InputError
from bandit_abm.experiments import tables
from bandit_abm.experiments.estimates import FIGURES
from bandit_abm.experiments.ranking import measures_of
from bandit_abm.measures.base import Measure
from bandit_abm.measures.builtin import MEASURES
from bandit_abm.population import ALL
from bandit_abm.studies.store import PARTS, Parts, read_record

COLUMNS = ("population", "setting", "rank", "group", "run", "step", "arm", "arm_name", "share")
RARE_COLUMNS = ("parameter", "mean", *(name + end for name in FIGURES for end in tables.ENDS))  # which may be swept


@dataclass
class Entry:
    """What the record keeps of a setting."""

    population: str  # its name, or its text as written
    label: str
    values: dict[str, Any]  # the swept ones
    contest: str  # settings are ranked among those with the same
    part: str
    has_estimates: bool = field(default=False, kw_only=True)


@dataclass
class StudyResult:
    """The tables of a study, as `run_study` and `load_study` return them.

    A setting is one population with one combination of the swept values. The tables have the columns of those of
    `Result`, and one more for each swept name, which is empty where it does not apply.

    Attributes:
        folder: The folder that holds the study's files, such as `report.html`.
        record: What `job.json` says of the study: its keys, its settings, the command that repeats it and the versions
            that ran it.
    """

    folder: Path
    record: dict[str, Any]
    parts: Mapping[str, Outcome] = field(repr=False)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each setting and group, with the mean of each metric over the runs.

        `setting` is the setting's label, and `rank` its place by the study's metric. The columns that end in `_low` and
        `_high` are 95% confidence intervals.
        """
        return self._ranked(self._entries("settings"))

    @cached_property
    def best(self) -> pd.DataFrame:
        """The rows of `summary` for each population's best setting, measured again on fresh runs.

        The fresh runs remove the selection bias of picking a winner. It is empty if no population had a choice.
        """
        entries = self._entries("best")
        return self._ranked(entries) if entries else self.summary[:0]

    @cached_property
    def curves(self) -> pd.DataFrame:
        """A row for each setting, group and step, with means over the runs and their standard errors as `_se`."""
        return self._table(tables.curves, self._entries("settings"))

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row for each setting, group and run, with each metric of that run."""
        return self._table(tables.runs, self._entries("settings"))

    @cached_property
    def pulls(self) -> pd.DataFrame:
        """A row for each setting, group, step and arm, with that arm's `share` of the pulls."""
        return self._table(tables.pulls, self._entries("settings"))

    @cached_property
    def traits(self) -> pd.DataFrame:
        """With evolution, a row for each setting, group, evolving `parameter` and step, with its `mean`."""
        return self._table(tables.traits, self._entries("settings"))

    @cached_property
    def estimates(self) -> pd.DataFrame:
        """A row for each setting and arm, with the bias, coverage, power and type I error of `Result.estimates`.

        With `estimates = true` it has every setting. Otherwise it has only those that the verdict sets against an A/B
        test, and those tests, so it may be empty.
        """
        for kind in ("settings", "best"):
            if entries := [entry for entry in self._entries(kind) if entry.has_estimates]:
                return self._table(lambda part: tables.estimates(part, part.estimates), entries)
        return pd.DataFrame(columns=["population", "arm", *FIGURES])

    def thinned_curves(self, most_steps: int) -> pd.DataFrame:
        def columns(part: Outcome) -> tables.Columns:
            kept = thinned(len(part.steps), most_steps)
            curves = {name: values[kept] for name, values in part.curves.items()}
            return tables.curves(replace(part, steps=part.steps[kept], curves=curves))

        return self._table(columns, self._entries("settings"))

    def __repr__(self) -> str:
        return f"<study {self.record['title']!r}, in {self.folder}>"

    def _entries(self, kind: str) -> list[Entry]:
        return [Entry(**entry) for entry in self.record[kind]]

    def _ranked(self, entries: list[Entry]) -> pd.DataFrame:
        table, metric = self._table(tables.summary, entries), self.record["metric"]
        if metric not in table:  # as where lone agents won, by a measure of crowds
            table[[metric + end for end in tables.ENDS]] = tables.stand_in(metric)
        scores = table.loc[table["group"] == ALL, metric]
        contests = np.array([entry.contest for entry in entries])
        ranks = (
            scores.groupby(contests)
            .rank("first", self._measures[metric].lower_is_better, na_option="bottom")
            .astype(int)
        )
        rows = [len(self.parts[entry.part].groups) for entry in entries]
        table.insert(0, "setting", np.repeat([entry.label for entry in entries], rows))
        table.insert(0, "rank", np.repeat(ranks.to_numpy(), rows))
        return table

    def _table(self, columns: Callable[[Outcome], tables.Columns], entries: Sequence[Entry]) -> pd.DataFrame:
        parts = [self._with_metric(self.parts[entry.part]) for entry in entries]
        pieces = [columns(part) for part in parts]
        table = tables.stacked(zip((entry.population for entry in entries), pieces, strict=True))
        rows = list(map(tables.length, pieces))
        for place, name in enumerate(self.record["sweep"], 1):
            values = pd.Series([cell(entry.values.get(name)) for entry in entries])
            column = f"swept_{name}" if name in RARE_COLUMNS and name in table else name
            table.insert(place, column, values.repeat(rows).reset_index(drop=True))
        return table

    @cached_property
    def _evolves(self) -> bool:
        return any("fitness" in part.runs for part in self.parts.values())

    @cached_property
    def _measures(self) -> dict[str, Measure]:
        return measures_of(self.parts.values())

    def _with_metric(self, part: Outcome) -> Outcome:
        names = [self.record["metric"], *["fitness"] * self._evolves]
        return tables.with_derived(part, names, self.record["steps"] + 1 - self.record["measure_from"])


def load_study(folder: str | Path) -> StudyResult:
    """Open a finished study. No run is repeated, and neither your classes nor your data files are needed.

    Args:
        folder: The folder that the study was saved in, such as `"results/study"`.

    Returns:
        A `StudyResult`, with the tables that `run_study` returned.
    """
    folder = Path(folder)
    record = read_record(folder)
    # Results that a later run moved aside share the parts of the folder above.
    store, parts = Parts(folder if (folder / PARTS).is_dir() else folder.absolute().parent), {}
    for entry in record["settings"] + record["best"]:
        if (part := store.read(entry["part"])) is None:
            raise InputError(f"the part of {entry['label']!r} in {str(folder)!r} is lost. Run the study again.")
        parts[entry["part"]] = part
    return StudyResult(folder, record, parts)


def cell(value: Any) -> Any:
    return str(value) if isinstance(value, list) else value


def is_column(name: str) -> bool:
    """Whether the tables have a column of their own with that name."""
    return name.removesuffix("_low").removesuffix("_high").removesuffix("_se") in (*COLUMNS, *MEASURES)
