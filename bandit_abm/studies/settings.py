"""A study's grid: a checked job for each population and each combination of the values that concern it."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from string import Template
from typing import Any

from bandit_abm.config import is_none
from bandit_abm.engine.job import Job
from bandit_abm.errors import InputError, suggestion
from bandit_abm.experiments.compare import plan
from bandit_abm.experiments.estimates import why_none
from bandit_abm.experiments.findings import league_of, priced
from bandit_abm.metrics import MEASURES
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
        self._go_by_fitness()
        self._avoid_unfair_regret()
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
                        spec.parameters["path"] = str(self.folder / Path(spec.parameters["path"]).expanduser())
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

    def _go_by_fitness(self) -> None:
        """With evolution, unless the study names another metric."""
        design, evolves = self.design, [setting.job.config.evolution is not None for setting in self.settings]
        if any(evolves) and "metric" not in design.model_fields_set:
            design.metric = "fitness"
        for key, name in (("metric", design.metric), ("curve", design.curve)):
            if name and MEASURES[name].of_evolution and not (all if name == "share" else any)(evolves):
                raise InputError(f'{key} = "{name}" is measured only with evolution. Add evolution = "turnover".')

    def _check_requests(self) -> None:
        design, jobs = self.design, [setting.job for setting in self.settings]
        if MEASURES[design.metric].of_stopping and not any(job.config.tests for job in jobs):
            raise InputError(f'metric = "{design.metric}" needs a rule that stops, such as random(until=sure).')
        if design.estimates and (reason := why_none(jobs)):
            raise InputError(f"estimates = true cannot be met: {reason}")
        for contest in self.contests().values() if design.logy or design.bound else ():
            design.view.check([setting.job.config for setting in contest])

    def _avoid_unfair_regret(self) -> None:
        """With collisions, populations of different sizes have different bests, so they are ranked by reward."""
        leagues = ({league_of(setting.job) for setting in contest} - {0} for contest in self.contests().values())
        if self.design.metric == "regret" and any(len(sizes) > 1 for sizes in leagues):
            if "metric" in self.design.model_fields_set:
                raise InputError(
                    "with collisions, populations of different sizes have different bests, so regret cannot rank them."
                    ' Set metric = "reward".'
                )
            self.design.metric = "reward"

    def _check_size(self) -> None:
        jobs, fresh = [setting.job for setting in self.settings], self.candidates()
        if MEASURES[self.design.metric].alone is not None and all(job.config.num_agents == 1 for job in jobs):
            raise InputError(f"the metric {self.design.metric!r} needs a population of several agents.")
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
