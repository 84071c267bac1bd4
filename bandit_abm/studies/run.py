"""Run a study: plan all of it, finish the parts that are missing, and write it up."""

from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import fields
from pathlib import Path
from typing import Any

from bandit_abm.data.paths import expanded
from bandit_abm.engine.job import Progress
from bandit_abm.experiments import repeat
from bandit_abm.experiments.export import OutputFolder
from bandit_abm.population import ALL
from bandit_abm.spec import limits, plugins
from bandit_abm.spec.notation import blaming
from bandit_abm.studies.file import read_design, read_source
from bandit_abm.studies.outputs import file_names, files_of
from bandit_abm.studies.settings import Grid, Setting
from bandit_abm.studies.store import FORMAT, Parts
from bandit_abm.studies.tables import Entry, StudyResult
from bandit_abm.studies.work import Work
from bandit_abm.studies.writeup import WriteUp


def run_study(
    study: str | Path | Mapping[str, Any],
    out: str | Path | None = None,
    *,
    runs: int | None = None,
    steps: int | None = None,
    seed: int | None = None,
    measure_from: int | None = None,
    agents: Iterable[str | Path] = (),
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> StudyResult:
    """Run a study, which is a parameter sweep with a report, and save its tables, figures and report.

    Each setting is stored as soon as it finishes. Settings that are already in the folder are not run again, so a study
    that was interrupted resumes where it stopped.

    Args:
        study: The path of a TOML file, the name of a shipped study, or a dict with the keys of such a file.
        out: The folder to save in. By default it is `results/NAME`, after the file, or `results/study` for a dict.
        runs: The number of runs of each setting, in place of the study's own.
        steps: The number of steps in a run, in place of the study's own.
        seed: The seed, in place of the study's own.
        measure_from: The first step that counts in a run's means, in place of the study's own.
        agents: Python files with your own agents or arms. Classes that are already defined need none.
        workers: The number of threads. By default there is one for each core or, with `executor`, for each setting.
        executor: A `concurrent.futures` executor to run the settings on, such as a Dask client's `get_executor()`.
        progress: A function that is called several times a second with the share of the work that is done. If it raises
            an exception, the work stops.

    Returns:
        A `StudyResult`, which holds the tables.
    """
    planned = Study(study, out, agents, workers, runs=runs, steps=steps, seed=seed, measure_from=measure_from)
    write_up = planned.simulate(executor, progress)
    planned.folder.write(files_of(write_up), write_up.result.record)
    return write_up.result


class Study:
    """Making one checks every setting and the folder. No work starts, and nothing is written."""

    def __init__(
        self,
        study: str | Path | Mapping[str, Any],
        out: str | Path | None = None,
        agents: Iterable[str | Path] = (),
        workers: int | None = None,
        **sizes: int | None,
    ) -> None:
        overrides = {name: value for name, value in sizes.items() if value is not None}
        self.workers = None if workers is None else limits.whole("workers", workers, 1, limits.WORKERS)
        self.source = read_source(study)
        self.design = read_design(self.source, overrides)
        agents = [agents] if isinstance(agents, str | Path) else list(agents)
        for file in [*(self.source.folder / expanded(file) for file in self.design.agents), *agents]:
            plugins.load(file)
        with blaming(self.source.name):
            self.grid = Grid(self.design, self.source.folder)
        self.folder = OutputFolder(Path("results", self.source.name) if out is None else out, file_names(self.grid))
        self.work = Work(Parts(self.folder.path))
        options: dict[str, Any] = overrides | ({"agents": list(map(str, agents))} if agents else {})
        if isinstance(study, Mapping):
            self.command = f"run_study({self.source.text}{''.join(f', {k}={v!r}' for k, v in options.items())})"
        else:
            self.command = repeat.command("study", [study], options)

    def simulate(self, executor: Executor | None = None, progress: Progress | None = None) -> WriteUp:
        """Run every setting, and then each population's best again, with another seed."""
        grid, tell = self.grid, progress or (lambda share: None)
        self.work.finish(grid.settings, executor, self.workers, lambda pulls: tell(pulls / grid.pulls))
        grid.revise_metric(self.work.parts)
        result = StudyResult(self.folder.path, self._record(), self.work.parts)
        whole = result.summary[result.summary["group"] == ALL]
        ranks = dict(zip(whole["setting"], whole["rank"], strict=True))
        best = grid.afresh([min(own, key=lambda setting: ranks[setting.label]) for own in grid.candidates()])
        before = grid.pulls - sum(setting.job.pulls for setting in best)
        self.work.finish(best, executor, self.workers, lambda pulls: tell((before + pulls) / grid.pulls))
        result.record["best"] = entries(best)
        return WriteUp(self.source, grid, best, result)

    def _record(self) -> dict[str, Any]:
        return {
            "study_format": FORMAT,
            "command": self.command,
            **self.design.model_dump(),
            "title": self.design.title or self.source.name,
            "fresh_seed": self.grid.fresh_seed,
            "users_classes": sorted({c.__name__ for s in self.grid.settings for c in s.job.config.users_classes}),
            "versions": repeat.versions(),
            "settings": entries(self.grid.settings),
        }


def entries(settings: list[Setting]) -> list[dict[str, Any]]:
    return [{field.name: getattr(setting, field.name) for field in fields(Entry)} for setting in settings]
