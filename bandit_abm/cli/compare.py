"""`bandit-abm compare`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from bandit_abm.cli import options, terminal
from bandit_abm.spec import plugins

TABLES = ("summary.csv", "curves.csv", "runs.csv", "pulls.csv", "differences.csv", "verdict.txt")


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
    for name in ("populations", "population", "out", "figure", "agents", "workers"):
        settings.pop(name, None)
    carry_out([*(populations or ()), *(population or ())], settings, out, figure, agents or [], workers)


def carry_out(
    populations: list[str],
    settings: dict[str, Any],
    out: Path | None,
    figure: Image | None,
    agents: list[Path],
    workers: int | None,
) -> None:
    from bandit_abm.experiments import repeat
    from bandit_abm.experiments.compare import TEXTBOOK, plan, run
    from bandit_abm.experiments.export import OutputFolder
    from bandit_abm.experiments.reading import what_was_read
    from bandit_abm.experiments.takeover import evolution_files

    for file in agents:
        plugins.load(file)
    populations = populations or list(TEXTBOOK)
    jobs = plan(populations, **settings)
    names = [*TABLES, f"figure.{figure or 'png'}", *["agents.csv"] * settings["keep_agents"]]
    names += evolution_files(jobs.values(), figure or "png")
    folder = OutputFolder(out or "results", [*names, "gains.csv"], new="" if out else "compare")
    job = next(iter(jobs.values()))
    for text in what_was_read([job.config]):
        terminal.say(f"{text}\n")
    with terminal.progress_bar("Running") as progress:
        result = run(jobs, workers, progress)

    intervals = " Brackets are 95% intervals." if job.runs > 1 else ""
    terminal.say(f"{job.describe()}.{intervals}\n")
    terminal.print_table(result.table())
    terminal.say(result.verdict())

    from bandit_abm.experiments.files import file_of

    files = {name: file_of(result, name) for name in names + ["gains.csv"] * (not result.gains().empty)}
    command = repeat.command("compare", populations, settings | {"figure": figure, "agents": agents})
    record = {"command": command, "populations": populations, **settings, "versions": repeat.versions()}
    with terminal.tidy_on_ctrl_c():
        if moved := folder.write(files, record):
            terminal.say(f"\nThe results that were there are now in {moved}")
    terminal.say(f"\nSaved the tables and the figure in {folder.path}")
