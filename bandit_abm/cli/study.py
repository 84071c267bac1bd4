"""`bandit-abm study`."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from bandit_abm.cli import options, terminal

if TYPE_CHECKING:
    from bandit_abm.studies.run import Study
    from bandit_abm.studies.writeup import WriteUp

KEPT = "The finished parts are kept: the same command goes on from them."
MOST_ROWS, MOST_SECTIONS = 30, 4  # that are printed; the report has all
InPlace = Annotated[int | None, Option(help="In place of the study's own.")]


def study(
    file: Annotated[str, Argument(help="A TOML file, or the name of a shipped study: see bandit-abm list.")],
    runs: InPlace = None,
    steps: InPlace = None,
    seed: InPlace = None,
    measure_from: InPlace = None,
    out: Annotated[Path | None, Option(help="Default: results/NAME. What is stored there is not run again.")] = None,
    agents: options.Agents = None,
    workers: options.Workers = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster there.")] = None,
) -> None:
    """Run a sweep from a file, and save its tables, figures and report. It resumes where it stopped."""
    from bandit_abm.studies.run import Study

    planned = Study(file, out, agents or (), workers, runs=runs, steps=steps, seed=seed, measure_from=measure_from)
    terminal.exit_on_ctrl_c(f"Stopped. {KEPT}")
    try:
        carry_out(planned, scheduler)
    except KeyboardInterrupt:
        terminal.fail(f"stopped while saving. {KEPT}", 130)
    except OSError as error:
        cause = f"cannot write to {str(planned.folder.path)!r}: {error.strerror}" if error.errno else error
        terminal.fail(f"{cause}. {KEPT}", 1)


def carry_out(planned: "Study", scheduler: str | None) -> None:
    from bandit_abm.experiments.repeat import what_was_read
    from bandit_abm.studies.cluster import dask_executor
    from bandit_abm.studies.outputs import REPORT, files_of

    settings, folder = planned.grid.settings, planned.folder
    for text in what_was_read(setting.job.config for setting in settings):
        terminal.say(f"{text}\n")
    missing = planned.work.missing(settings)
    if stored := sum(setting.part not in missing for setting in settings):
        terminal.say(f"Found {stored:,} of {len(settings):,} settings finished in {folder.path}\n")
    cluster = nullcontext() if scheduler is None else dask_executor(scheduler, terminal.say)
    with cluster as executor, terminal.progress_bar("Running") as progress:
        write_up = planned.simulate(executor, progress)
    for note in write_up.notes if scheduler else ():  # which only the workers have printed
        terminal.say(note, sys.stderr)
    print_findings(write_up)
    files = files_of(write_up)
    with terminal.tidy_on_ctrl_c():
        if moved := folder.write(files, write_up.result.record):
            terminal.say(f"The results that were there are now in {moved}")
    terminal.say(f"Saved the tables, the figures and the report: {folder.path / REPORT}")


def print_findings(write_up: "WriteUp") -> None:
    intervals = " Brackets are 95% intervals." if write_up.grid.design.runs > 1 else ""
    terminal.say(f"{write_up.result.record['title']}\n{write_up.size}.{intervals}\n")
    for section in write_up.sections[:MOST_SECTIONS]:
        if section.title:
            terminal.say(f"With {section.title}:")
        terminal.print_table(section.ranked[:MOST_ROWS])
        if len(section.ranked) > MOST_ROWS:
            terminal.say(f"The report has {len(section.ranked) - MOST_ROWS:,} more rows.\n")
        if section.best is not None:
            terminal.say(f"The best of each population, in fresh runs with seed {write_up.grid.fresh_seed}:")
            terminal.print_table(section.best)
        if section.verdict:
            terminal.say(f"{section.verdict}\n")
    if len(write_up.sections) > MOST_SECTIONS:
        terminal.say(f"The report has {len(write_up.sections) - MOST_SECTIONS:,} more such tables.\n")
