"""A study's grid: a checked job for each population and each combination of the values that concern it."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from string import Template
from typing import Any

from bandit_abm.config import is_none
from bandit_abm.data.paths import expanded
from bandit_abm.engine.job import Job
from bandit_abm.engine.results.outcome import Outcome
from bandit_abm.errors import InputError, suggestion
from bandit_abm.experiments.compare import plan
from bandit_abm.experiments.estimates import why_none
from bandit_abm.experiments.findings import priced
from bandit_abm.experiments.ranking import check_metric, check_one_best, league_of, measures_of, met_other_means
from bandit_abm.population import Population, check_labels
from bandit_abm.spec import limits
from bandit_abm.spec.notation import blaming, parse
from bandit_abm.studies.file import KEYS, MODEL_KEYS, Design
from bandit_abm.studies.keys import Keys
from bandit_abm.studies.tables import Entry, is_column
from bandit_abm.world import Arms, Network

MOST_SETTINGS = 5_000


@dataclass
class Setting(Entry):
    job: Job


class Grid:
    """`$name` in a population, or in a model argument, stands for each value of `sweep.name` in turn."""

    def __init__(self, design: Design, folder: Path) -> None:
        self.design, self.folder, self.keys = design, folder, Keys()
        self.specs: dict[tuple[str, str], Any] = {}  # so that each file is read once
        given = design.populations
        self.written = list(given.items()) if isinstance(given, dict) else [("", text) for text in given]
        in_model = placeholders(design.model_arguments.values())
        self._check_names(in_model | placeholders(text for _, text in self.written))
        self.of_model = [name for name in design.sweep if name in MODEL_KEYS or name in in_model]

        sizes = [math.prod(map(len, self.axes(text).values())) for _, text in self.written]
        limits.at_most("the number of settings", sum(sizes), MOST_SETTINGS)
        # Settings are ranked among those with the same model, unless that leaves each alone.
        self.by_model = sum(sizes) > math.prod(len(design.sweep[name]) for name in self.of_model)
        self.populations = [list(self._expand(name, text)) for name, text in self.written]
        self.settings = [setting for settings in self.populations for setting in settings]
        remedy = "Remove one, or name them under [populations]."
        check_labels((settings[0].population for settings in self.populations), "populations", remedy)
        check_labels((setting.label for setting in self.settings), "settings", remedy)
        self._check_size()
        self.measures = measures_of(setting.job for setting in self.settings)
        self.has_own_metric = "metric" in design.model_fields_set
        self._choose_metric()
        self._check_requests()
        judged = [] if self.candidates() else self.settings  # or the verdict goes by fresh runs
        for setting in self.settings if design.estimates else to_price(judged):
            setting.has_estimates = True

    def axes(self, population: str) -> dict[str, list[Any]]:
        """The swept values that a population runs through."""
        own = placeholders([population])
        return {name: values for name, values in self.design.sweep.items() if name in own or name in self.of_model}

    def contests(self) -> dict[str, list[Setting]]:
        return grouped(self.settings, "contest")

    def candidates(self) -> list[list[Setting]]:
        """In each contest, the settings of each population. Nothing, if no population has a choice."""
        lists = [own for contest in self.contests().values() for own in grouped(contest, "population").values()]
        return lists if len(lists) < len(self.settings) else []

    @property
    def fresh_seed(self) -> int:
        return (self.design.seed + 1) % (limits.SEED + 1)

    def afresh(self, settings: list[Setting]) -> list[Setting]:
        """The same settings, on runs that had no part in choosing them."""
        jobs, labels = (replace(s.job, seed=self.fresh_seed) for s in settings), {s.label for s in to_price(settings)}
        return [
            replace(setting, job=job, part=self.keys.of(job), has_estimates=setting.label in labels)
            for setting, job in zip(settings, jobs, strict=True)
        ]

    def _expand(self, name: str, text: str) -> Iterator[Setting]:
        design, axes = self.design, self.axes(text)
        combinations = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
        parsed = [Population.parse(filled(text, values)) for values in combinations]
        name = name or (parsed[0].label if len({each.label for each in parsed}) == 1 else text)
        for values, population in zip(combinations, parsed, strict=True):
            unsaid = {key: value for key, value in values.items() if key not in placeholders([name])}
            if name == population.label:  # with one value for each name, it is already filled in
                unsaid = {key: value for key, value in unsaid.items() if len(axes[key]) > 1}
            label = ", ".join(filter(None, [filled(name, values), assignments(unsaid)]))
            with blaming(label):
                sizes = (design.runs, design.steps, design.seed, design.measure_from)
                (job,) = plan({label: population}, *sizes, **self._model(values)).values()
            contest = assignments({key: values[key] for key in self.of_model}) if self.by_model else ""
            yield Setting(name, label, values, contest, self.keys.of(job), job)

    def _model(self, values: dict[str, Any]) -> dict[str, Any]:
        arguments = {name: filled(value, values) for name, value in self.design.model_arguments.items()}
        arguments |= {name: value for name, value in values.items() if name in MODEL_KEYS}
        for name, family in (("arms", Arms), ("network", Network)):
            if isinstance(text := arguments.get(name), str) and not is_none(text):
                if (name, text) not in self.specs:
                    spec = self.specs[name, text] = parse(family, text)
                    if spec.cls.reads_files and "path" in spec.parameters:
                        spec.parameters["path"] = str(self.folder / expanded(spec.parameters["path"]))
                arguments[name] = self.specs[name, text]
        return arguments

    def _check_names(self, used: set[str]) -> None:
        sweep = self.design.sweep
        for name in sorted(used - sweep.keys()):
            raise InputError(f"${name} has no values under [sweep].{suggestion(name, sweep)}")
        for name in sweep:
            if name in self.design.model_arguments:
                raise InputError(f"{name} is both fixed and swept. Remove one of the two.")
            if name in MODEL_KEYS:
                continue
            if name in KEYS or is_column(name):
                raise InputError(f"sweep.{name}: that name cannot be swept, since the study uses it itself.")
            if name not in used:
                raise InputError(
                    f"sweep.{name} is not used. Write ${name} where its values go, as in ucb(c=${name}),"
                    f" or name a model argument.{suggestion(name, MODEL_KEYS)}"
                )

    def _choose_metric(self) -> None:
        """Unless the study names one, it is the one that `compare` would rank by."""
        design, jobs = self.design, [setting.job for setting in self.settings]
        if not self.has_own_metric and any(job.config.evolution for job in jobs):
            design.metric = "fitness"
        elif not self.has_own_metric and any(job.config.affects_means for job in jobs):
            design.metric = "reward"
        check_metric(design.metric, jobs, "metric")
        for contest in self.contests().values() if design.metric == "regret" else ():
            if self.has_own_metric:
                check_one_best((setting.job for setting in contest), 'Set metric = "reward".')
            elif len({league_of(setting.job) for setting in contest} - {0}) > 1:
                design.metric = "reward"

    def revise_metric(self, parts: Mapping[str, Outcome]) -> None:
        """Only playing may show that agents affect the means."""
        played = ((setting.job, parts[setting.part]) for setting in self.settings)
        if self.design.metric == "regret" and not self.has_own_metric and met_other_means(played):
            self.design.metric = "reward"

    def _check_requests(self) -> None:
        design, jobs = self.design, [setting.job for setting in self.settings]
        curves = {name: each for name, each in self.measures.items() if each.title}
        if design.curve is not None and design.curve not in curves:
            raise InputError(
                f"curve must be a metric of a step, not {design.curve!r}.{suggestion(design.curve, curves)}"
            )
        evolves = (all if design.curve == "share" else any)(job.config.evolution for job in jobs)
        if design.curve and curves[design.curve].of_evolution and not evolves:
            raise InputError(f'curve = "{design.curve}" is measured only with evolution. Add evolution = "turnover".')
        for name in design.sweep.keys() & self.measures.keys():
            raise InputError(f"sweep.{name}: that name cannot be swept, since a measure has it.")
        if design.estimates and (reason := why_none(jobs)):
            raise InputError(f"estimates = true cannot be met: {reason}")
        for contest in self.contests().values() if design.logy or design.bound else ():
            design.view.check([setting.job.config for setting in contest], self.measures)

    def _check_size(self) -> None:
        jobs, fresh = [setting.job for setting in self.settings], self.candidates()
        self.pulls = sum(job.pulls for job in jobs) + sum(max(s.job.pulls for s in own) for own in fresh)
        limits.at_most("the number of pulls (settings x runs x steps x agents)", self.pulls, limits.PULLS)
        limits.at_most("the number of rows in a table of results", sum(job.rows for job in jobs), limits.ROWS)


def to_price(settings: list[Setting]) -> Iterator[Setting]:
    """Those whose estimates a verdict on these settings quotes."""
    for contest in grouped(settings, "contest").values():
        jobs = priced({setting.label: setting.job for setting in contest})
        if not why_none(jobs.values()):
            yield from (setting for setting in contest if setting.label in jobs)


def placeholders(values: Iterable[Any]) -> set[str]:
    return {name for value in values if isinstance(value, str) for name in Template(value).get_identifiers()}


def filled(value: Any, values: dict[str, Any]) -> Any:
    return Template(value).safe_substitute(values) if isinstance(value, str) else value


def assignments(values: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in values.items())


def grouped(settings: Iterable[Setting], field: str) -> dict[str, list[Setting]]:
    groups: dict[str, list[Setting]] = {}
    for setting in settings:
        groups.setdefault(getattr(setting, field), []).append(setting)
    return groups
