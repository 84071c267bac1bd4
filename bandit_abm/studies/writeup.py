"""What a study found, as people read it. The report and the command both show this."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from bandit_abm.errors import counted
from bandit_abm.experiments import verdict
from bandit_abm.experiments.result import Result
from bandit_abm.experiments.tables import with_fitness
from bandit_abm.experiments.takeover import takeover
from bandit_abm.metrics import MEASURES, SHARE, STOPPING, USUAL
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
        return design.metric_title or MEASURES[design.metric].heading

    @property
    def size(self) -> str:
        design, count = self.grid.design, len(self.grid.settings)
        settings = counted(count, "setting" if design.sweep else "population")
        text = f"{settings}, {counted(design.runs, 'run')} of {counted(design.steps, 'step')}, seed {design.seed}"
        return text + (f", means from step {design.measure_from:,}" if design.measure_from > 1 else "")

    @property
    def notes(self) -> list[str]:
        """Why some classes ran in the Mesa model."""
        return sorted({part.note for part in self.result.parts.values() if part.note})

    @cached_property
    def sections(self) -> list[Section]:
        sections, best = [], grouped(self.best, "contest")
        for title, settings in self.grid.contests().items():
            # The settings that were chosen are judged only on runs that did not choose them.
            verdict = self._verdict(best.get(title, settings))
            fresh = self._ranked(best[title], self.result.best) if best else None
            sections.append(Section(title, self._ranked(settings, self.result.summary), fresh, verdict))
        return sections

    def comparison(self, settings: list[Setting]) -> Result:
        """Settings of one section, whose labels need not repeat its title."""
        title = f", {settings[0].contest}"
        suffix = title if all(setting.label.endswith(title) for setting in settings) else ""
        named = {setting.label.removesuffix(suffix): setting for setting in settings}
        jobs = {label: setting.job for label, setting in named.items()}
        parts = {label: self.result.parts[setting.part] for label, setting in named.items()}
        if self.grid.design.curve == "fitness":  # which a section without evolution draws too
            parts = {label: with_fitness(part) for label, part in parts.items()}
        return Result(jobs, parts)

    def _verdict(self, settings: list[Setting]) -> str:
        design = self.grid.design
        comparison = self.comparison(settings)
        if len(settings) == 1:
            return "\n".join(takeover(*next(iter(comparison.outcomes.items()))))
        judge = "fitness" if comparison.evolves else "regret"
        # Over all steps, more reward and less regret are the same thing. Another metric may rank otherwise.
        alike = judge == "regret" and design.metric.endswith("reward") and design.measure_from == 1
        caveat = "" if alike or design.metric == judge else f"Going by {judge}, not by {self.metric_title}:\n"
        return caveat + comparison.verdict()

    def _ranked(self, settings: list[Setting], summary: pd.DataFrame) -> pd.DataFrame:
        """A comparison's table, in the order of the study's metric, which comes first. summary.csv has the rest."""
        metric, comparison = self.grid.design.metric, self.comparison(settings)
        labels = dict(zip((setting.label for setting in settings), comparison.jobs, strict=True))
        rows = summary[summary["setting"].isin(labels)].sort_values("rank", kind="stable")
        comparison.summary = rows.assign(population=rows["setting"].map(labels))
        comparison.ranking = list(comparison.summary["population"].unique())
        table = comparison.table()
        usual = [each.heading for each in (SHARE, *USUAL, *STOPPING) if each.name != metric and each.heading in table]
        table = table[["rank", "population", *usual]]
        ends = rows[[metric, f"{metric}_low", f"{metric}_high"]].to_numpy()
        cells = [verdict.estimate(mean, low, high, MEASURES[metric].is_percent) for mean, low, high in ends]
        table.insert(2, self.metric_title, cells, allow_duplicates=True)
        return table.rename(columns={"population": "setting"}) if self.grid.design.sweep else table
