"""What a study found, as people read it. The report and the command both show this."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from bandit_abm.errors import counted
from bandit_abm.experiments.numbers import estimate
from bandit_abm.experiments.result import Result
from bandit_abm.experiments.tables import with_derived
from bandit_abm.experiments.verdict import verdict
from bandit_abm.measures.builtin import SHARE, STOPPING, USUAL
from bandit_abm.studies.file import Source
from bandit_abm.studies.settings import Grid, Setting, grouped
from bandit_abm.studies.tables import StudyResult


@dataclass
class Section:
    """The settings that are ranked together."""

    title: str  # the model's swept values, if they tell sections apart
    ranked: pd.DataFrame
    best: pd.DataFrame | None  # from fresh runs
    verdict: str


@dataclass
class WriteUp:
    source: Source
    grid: Grid
    best: list[Setting]  # with the fresh seed
    result: StudyResult

    @property
    def metric_title(self) -> str:
        design = self.grid.design
        return design.metric_title or self.grid.measures[design.metric].heading

    @property
    def size(self) -> str:
        design, count = self.grid.design, len(self.grid.settings)
        settings = counted(count, "setting" if design.sweep else "population")
        text = f"{settings}, {counted(design.runs, 'run')} of {counted(design.steps, 'step')}, seed {design.seed}"
        return text + (f", means from step {design.measure_from:,}" if design.measure_from > 1 else "")

    @property
    def notes(self) -> list[str]:
        """Such as why some classes ran in the Mesa model."""
        of_jobs = {f"note: {note}" for setting in self.grid.settings for note in setting.job.notes}
        return sorted(of_jobs | {part.note for part in self.result.parts.values() if part.note})

    @cached_property
    def sections(self) -> list[Section]:
        sections, best = [], grouped(self.best, "contest")
        for title, settings in self.grid.contests().items():
            # The settings that were chosen are judged only on runs that did not choose them.
            said = verdict(self.comparison(best.get(title, settings)), if_alone="")
            fresh = self._ranked(best[title], self.result.best) if best else None
            sections.append(Section(title, self._ranked(settings, self.result.summary), fresh, said))
        return sections

    def comparison(self, settings: list[Setting]) -> Result:
        """Settings of one section, whose labels need not repeat its title."""
        title = f", {settings[0].contest}"
        suffix = title if all(setting.label.endswith(title) for setting in settings) else ""
        named = {setting.label.removesuffix(suffix): setting for setting in settings}
        jobs = {label: setting.job for label, setting in named.items()}
        parts = {label: self.result.parts[setting.part] for label, setting in named.items()}
        design = self.grid.design  # a section without evolution may draw fitness too
        return Result(
            jobs, {k: with_derived(part, [design.curve], 0) for k, part in parts.items()}, None, design.metric
        )

    def _ranked(self, settings: list[Setting], summary: pd.DataFrame) -> pd.DataFrame:
        """A comparison's table, in the order of the study's metric, which comes first. summary.csv has the rest."""
        metric, comparison = self.grid.design.metric, self.comparison(settings)
        labels = dict(zip((setting.label for setting in settings), comparison.jobs, strict=True))
        rows = summary[summary["setting"].isin(labels)].sort_values("rank", kind="stable")
        comparison.summary = rows.assign(population=rows["setting"].map(labels))
        comparison.ranking = list(comparison.summary["population"].unique())
        table = comparison.table()
        own = [each for each in comparison.measures.values() if each.is_users]
        usual = [
            each.heading for each in (SHARE, *USUAL, *STOPPING, *own) if each.name != metric and each.heading in table
        ]
        table = table[["rank", "population", *usual]]
        ends = rows[[metric, f"{metric}_low", f"{metric}_high"]].to_numpy()
        cells = [estimate(mean, low, high, self.grid.measures[metric].is_percent) for mean, low, high in ends]
        table.insert(2, self.metric_title, cells, allow_duplicates=True)
        return table.rename(columns={"population": "setting"}) if self.grid.design.sweep else table
