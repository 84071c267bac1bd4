"""`bandit-abm compare`."""

from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from bandit_abm.cli import options, terminal
from bandit_abm.errors import InputError
from bandit_abm.spec import plugins

if TYPE_CHECKING:
    from bandit_abm.experiments.result import Result

TABLES = ("summary.csv", "curves.csv", "runs.csv", "pulls.csv", "differences.csv")
LATER = ("verdict.txt", "gains.csv", "estimates.csv", "arms.csv")
OUTPUTS = ("rank_by", "figure", "estimates", "plot", "logx", "logy", "band", "bound")
QUICK_PULLS, QUICK_ROWS = 10_000_000, 200_000  # so few are played twice more, and saved, in about a second


@options.shared(options.MODEL | options.SAVING)
def compare(
    populations: Annotated[
        list[str] | None,
        Argument(help='Such as "ucb(c=2)" "5*ucb + 5*thompson". Default: epsilon-greedy, UCB and Thompson.'),
    ] = None,
    runs: int = 2000,
    steps: int = 1000,
    seed: Annotated[int, Option("--seed", "--rng")] = 0,
    measure_from: Annotated[int | None, Option(help="The first step in the means of reward and optimal.")] = None,
    rank_by: Annotated[str | None, Option(help="The metric of the ranking, such as reward or your measure.")] = None,
    keep_agents: Annotated[bool, Option("--keep-agents", help="Save a row for each run and agent.")] = False,
    estimates: Annotated[bool, Option("--estimates", help="Save estimates.csv and arms.csv, however slow.")] = False,
    plot: Annotated[str | None, Option(help="The figure's one metric, such as regret or pulls.")] = None,
    logx: Annotated[bool, Option("--logx", help="Put the steps on a log axis.")] = False,
    logy: Annotated[bool, Option("--logy", help="Put regret, or the metric of --plot, on a log axis.")] = False,
    band: Annotated[str | None, Option(help="Shade 95% for the mean, or the middle 90% of runs. Default mean.")] = None,
    bound: Annotated[bool, Option("--bound", help="Draw Lai and Robbins's bound on regret.")] = False,
    population: Annotated[list[str] | None, Option(hidden=True)] = None,
    agents: options.Agents = None,
    workers: options.Workers = None,
    **shared: Any,
) -> None:
    """Compare populations over many runs. Saves the tables and the figure."""
    given = locals() | shared
    how = {name: given.pop(name) for name in ("populations", "population", "out", "agents", "workers", "shared")}
    outputs = {name: given.pop(name) for name in OUTPUTS}
    settings = {name: value for name, value in given.items() if value is not None}
    carry_out([*(populations or ()), *(population or ())], settings, outputs, how)


def carry_out(populations: list[str], settings: dict[str, Any], outputs: dict[str, Any], how: dict[str, Any]) -> None:
    from bandit_abm.charts.view import View, evolution_files
    from bandit_abm.experiments import repeat
    from bandit_abm.experiments.compare import TEXTBOOK, check_ranking, plan, run
    from bandit_abm.experiments.estimates import refuse, why_none
    from bandit_abm.experiments.export import OutputFolder
    from bandit_abm.experiments.ranking import measures_of
    from bandit_abm.experiments.result import file_of

    out, agents = how["out"], how["agents"] or []
    for file in agents:
        plugins.load(file)
    populations = populations or list(TEXTBOOK)
    jobs = plan(populations, **settings)
    view = View(outputs["plot"], outputs["logx"], outputs["logy"], outputs["band"] or "mean", outputs["bound"])
    view.check([job.config for job in jobs.values()], measures_of(jobs.values()))
    check_ranking(jobs, outputs["rank_by"])
    if outputs["estimates"]:
        refuse(why_none(jobs.values()))
    kind = outputs["figure"] or "png"
    names = [*TABLES, f"figure.{kind}", *evolution_files(jobs.values(), kind)]
    if settings["keep_agents"]:
        names.append("agents.csv")
    folder = OutputFolder(out or "results", [*names, *LATER], new="" if out else "compare")
    job = next(iter(jobs.values()))
    for text in repeat.what_was_read([job.config]):
        terminal.say(f"{text}\n")
    with terminal.progress_bar("Running") as progress:
        result = run(jobs, how["workers"], progress, outputs["rank_by"])

    intervals = " Brackets are 95% intervals." if job.runs > 1 else ""
    terminal.say(f"{job.describe()}.{intervals}\n")
    terminal.print_table(result.table())
    if view.band == "runs":
        with terminal.progress_bar("Running again, for the bands") as progress:
            result.spreads(progress)
    with ThreadPoolExecutor(1) as aside:  # compiled runs release Python's lock, so matplotlib works meanwhile
        again = aside.submit(play_again, result, outputs["estimates"])
        files = {name: file_of(result, name, view) for name in names}
        more, note = again.result()
    terminal.say(result.verdict())
    if not result.gains().empty:
        more.append("gains.csv")
    files |= {name: file_of(result, name) for name in ["verdict.txt", *more]}
    command = repeat.command("compare", populations, settings | outputs | {"agents": agents})
    record = {
        "command": command,
        "populations": populations,
        **settings,
        "rank_by": result.metric.name,
        "versions": repeat.versions(),
    }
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
        hint = "For estimates.csv and arms.csv, add --estimates. That plays every run twice more."
        return [], hint if is_possible else ""
    names = []
    try:
        with terminal.progress_bar("Running again, for the estimates") as progress:
            result.pool(result.jobs, is_possible, progress)
        names.append("arms.csv")
        result.estimates()
    except InputError as reason:
        return names, f"There is no estimates.csv{'' if names else ' and no arms.csv'}: {reason}"
    return [*names, "estimates.csv"], ""
