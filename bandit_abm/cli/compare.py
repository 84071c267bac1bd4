"""`bandit-abm compare`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from bandit_abm.cli import options, terminal
from bandit_abm.errors import InputError
from bandit_abm.spec import plugins

if TYPE_CHECKING:
    from bandit_abm.experiments.result import Result

TABLES = ("summary.csv", "curves.csv", "runs.csv", "pulls.csv", "differences.csv", "verdict.txt")
OUTPUTS = ("figure", "estimates", "plot", "logx", "logy", "band", "bound")
QUICK_PULLS, QUICK_ROWS = 10_000_000, 200_000  # so few are played twice more, and saved, in about a second


class Image(StrEnum):
    png = "png"
    pdf = "pdf"
    svg = "svg"


def compare(
    populations: Annotated[
        list[str] | None,
        Argument(help='Such as "ucb(c=2)" "5*ucb + 5*thompson". Default: epsilon-greedy, UCB and Thompson.'),
    ] = None,
    runs: int = 2000,
    steps: int = 1000,
    seed: Annotated[int, Option("--seed", "--rng")] = 0,
    out: Annotated[Path | None, Option(help="Default: a new folder in results/.")] = None,
    figure: Annotated[Image | None, Option(help="The figure's format. Default png.")] = None,
    measure_from: Annotated[int | None, Option(help="The first step in the means of reward and optimal.")] = None,
    keep_agents: Annotated[bool, Option("--keep-agents", help="Save a row for each run and agent.")] = False,
    estimates: Annotated[
        bool,
        Option("--estimates", help="Save estimates.csv and arms.csv for a long job too."),
    ] = False,
    plot: Annotated[str | None, Option(help="The figure's one metric, such as regret or pulls.")] = None,
    logx: Annotated[bool, Option("--logx", help="Put the steps on a log axis.")] = False,
    logy: Annotated[bool, Option("--logy", help="Put regret, or the metric of --plot, on a log axis.")] = False,
    band: Annotated[str | None, Option(help="Shade 95% for the mean, or the middle 90% of runs. Default mean.")] = None,
    bound: Annotated[bool, Option("--bound", help="Draw Lai and Robbins's bound on regret.")] = False,
    population: Annotated[list[str] | None, Option(hidden=True)] = None,
    arms: options.Arms = None,
    num_arms: options.NumArms = None,
    mean_reward: options.MeanReward = None,
    std_dev: options.StdDev = None,
    num_agents: options.NumAgents = None,
    drift: options.Drift = None,
    delay: options.Delay = None,
    batch: options.Batch = None,
    network: options.Network = None,
    collisions: options.Collisions = None,
    evolution: options.Evolution = None,
    placement: options.Placement = None,
    horizon: options.Horizon = None,
    agents: options.Agents = None,
    workers: options.Workers = None,
) -> None:
    """Compare populations over many runs. Saves the tables and the figure."""
    settings = {name: value for name, value in locals().items() if value is not None}
    for name in ("populations", "population", "out", "agents", "workers"):
        settings.pop(name, None)
    outputs = {name: settings.pop(name, None) for name in OUTPUTS}
    carry_out([*(populations or ()), *(population or ())], settings, outputs, out, agents or [], workers)


def carry_out(
    populations: list[str],
    settings: dict[str, Any],
    outputs: dict[str, Any],
    out: Path | None,
    agents: list[Path],
    workers: int | None,
) -> None:
    from bandit_abm.charts.view import View
    from bandit_abm.experiments import repeat
    from bandit_abm.experiments.compare import TEXTBOOK, plan, run
    from bandit_abm.experiments.estimates import refuse, why_none
    from bandit_abm.experiments.export import OutputFolder
    from bandit_abm.experiments.reading import what_was_read
    from bandit_abm.experiments.takeover import evolution_files

    for file in agents:
        plugins.load(file)
    populations = populations or list(TEXTBOOK)
    jobs = plan(populations, **settings)
    view = View(outputs["plot"], outputs["logx"], outputs["logy"], outputs["band"] or "mean", outputs["bound"])
    view.check([job.config for job in jobs.values()])
    refuse(why_none(jobs.values()) * outputs["estimates"])
    kind = outputs["figure"] or "png"
    names = [
        *TABLES,
        f"figure.{kind}",
        *["agents.csv"] * settings["keep_agents"],
        *evolution_files(jobs.values(), kind),
    ]
    folder = OutputFolder(
        out or "results", [*names, "gains.csv", "estimates.csv", "arms.csv"], new="" if out else "compare"
    )
    job = next(iter(jobs.values()))
    for text in what_was_read([job.config]):
        terminal.say(f"{text}\n")
    with terminal.progress_bar("Running") as progress:
        result = run(jobs, workers, progress)

    intervals = " Brackets are 95% intervals." if job.runs > 1 else ""
    terminal.say(f"{job.describe()}.{intervals}\n")
    terminal.print_table(result.table())
    more, note = play_again(result, outputs["estimates"])
    terminal.say(result.verdict())
    if view.band == "runs":
        with terminal.progress_bar("Running again, for the bands") as progress:
            result.spreads(progress)

    from bandit_abm.experiments.files import file_of

    files = {name: file_of(result, name, view) for name in names + more + ["gains.csv"] * (not result.gains().empty)}
    command = repeat.command("compare", populations, settings | outputs | {"agents": agents})
    record = {"command": command, "populations": populations, **settings, "versions": repeat.versions()}
    terminal.save(folder, files, record)
    if note:
        terminal.say(note)


def play_again(result: "Result", asked: bool) -> tuple[list[str], str]:
    """The tables that take playing the runs again, and why any is left out."""
    from bandit_abm.experiments.estimates import arm_rows, why_none
    from bandit_abm.experiments.findings import priced

    jobs, in_python = result.jobs.values(), any(outcome.note for outcome in result.outcomes.values())
    is_quick = sum(job.pulls for job in jobs) <= QUICK_PULLS and arm_rows(jobs) <= QUICK_ROWS and not in_python
    is_possible = not why_none(jobs)
    if not (asked or is_quick or (is_possible and priced(result.jobs))):
        return [], "For estimates.csv and arms.csv, add --estimates. That plays every run twice more." * is_possible
    names = []
    try:
        with terminal.progress_bar("Running again, for the estimates") as progress:
            result.pool(result.jobs, is_possible, progress)
        names.append("arms.csv")
        result.estimates()
    except InputError as reason:
        return names, f"There is no estimates.csv{' and no arms.csv' * (not names)}: {reason}"
    return [*names, "estimates.csv"], ""
