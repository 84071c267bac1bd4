"""`bandit-abm fit`, `evaluate` and `allocate`."""

from pkgutil import resolve_name
from typing import Annotated, Any

from typer import Argument, Option

from bandit_abm.cli import options, terminal
from bandit_abm.spec import plugins

Rules = Annotated[list[str], Argument(help="One or more rules.")]
File = Annotated[str, Argument(help="A CSV, Excel or Parquet file.")]
Columns = list[str] | None
SHARED = options.SAVING | {
    "arm": (str, "The column of the arm that was chosen."),
    "reward": (str, "The column of its reward."),
    "arms": (list[str], "An arm's name. Repeat it to list all the arms, in order."),
    "sheet": (str, "A workbook's sheet."),
}


@options.shared({name: option for name, option in SHARED.items() if name != "reward"})
def fit(
    rules: Rules,
    data: File,
    subject: Annotated[Columns, Option(help="The column that tells subjects apart. May be repeated.")] = None,
    block: Annotated[Columns, Option(help="The same for blocks, in which memory starts afresh.")] = None,
    reward: Annotated[Columns, Option(help="The column of the reward. Repeat it to add up several.")] = None,
    offered: Annotated[Columns, Option(help="A column that names an arm on offer. Repeat it for each.")] = None,
    forced: Annotated[
        str | None, Option(help="A column that is true where a choice is learnt from, not scored.")
    ] = None,
    others: Annotated[Columns, Option(help="A column of how many others chose an arm. Repeat it for each.")] = None,
    context: Annotated[Columns, Option(help="A column of numbers for self.context. May be repeated.")] = None,
    missing: Annotated[list[str] | None, Option(help="What stands for no choice. May be repeated.")] = None,
    pooled: Annotated[bool, Option("--pooled", help="Fit all subjects together, hierarchically.")] = False,
    seed: int = 0,
    agents: options.Agents = None,
    workers: options.Workers = None,
    **shared: Any,
) -> None:
    """Fit rules to each subject's choices. A parameter written uniform(low, high) is free."""
    tables = {"subjects.csv": "subjects", "summary.csv": "summary", "trials.csv": "all_trials"}
    tables |= {"group.csv": "group"} if pooled else {}
    carry_out("fit", "fitting.fit:fit", **locals())


@options.shared(SHARED)
def evaluate(
    rules: Rules,
    data: File,
    propensity: Annotated[str | None, Option(help="The column of the chance that the arm had.")] = None,
    context: Annotated[Columns, Option(help="A column known before the choice. May be repeated.")] = None,
    replays: int = 100,
    seed: int = 0,
    agents: options.Agents = None,
    workers: options.Workers = None,
    **shared: Any,
) -> None:
    """Estimate what other rules would have earned on a log."""
    carry_out("evaluate", "evaluation:evaluate", {"summary.csv": "summary", "differences.csv": "pairs"}, **locals())


@options.shared(SHARED)
def allocate(
    rule: Annotated[str, Argument(help="Such as thompson.")],
    data: File,
    successes: Annotated[str | None, Option(help="For totals: the column of successes.")] = None,
    trials: Annotated[str | None, Option(help="For totals: the column of trials.")] = None,
    count: Annotated[str | None, Option(help="The column of how often a row's reward was paid.")] = None,
    columns: Annotated[Columns, Option(help="A column that is an arm. Repeat it, or give all.")] = None,
    floor: Annotated[float, Option(help="The least share of any arm, such as 0.02.")] = 0,
    agents: options.Agents = None,
    **shared: Any,
) -> None:
    """Share out the next pulls, after a log or totals."""
    given: dict[str, Any] = locals() | {"columns": "all" if columns == ["all"] else columns}
    carry_out("allocate", "allocation:allocation", {"shares.csv": "table"}, rules=[given.pop("rule")], **given)


def carry_out(verb: str, function: str, tables: dict[str, str], shared: dict[str, Any], **given: Any) -> None:
    """`function` says where in `logs` the work is done, and `tables` which attribute of its result each file holds."""
    from bandit_abm.charts.style import image_bytes
    from bandit_abm.experiments import repeat
    from bandit_abm.experiments.export import OutputFolder, csv_bytes

    work, given = resolve_name(f"bandit_abm.logs.{function}"), shared | given
    rules, data, out, figure, agents = map(given.pop, ("rules", "data", "out", "figure", "agents"))
    for file in agents or []:
        plugins.load(file)
    kind = figure or "png"
    folder = OutputFolder(out or "results", [*tables, "report.txt", f"figure.{kind}"], new="" if out else verb)
    with terminal.progress_bar("Running") as progress:
        result = work(rules, data, **given, **{"progress": progress} if verb != "allocate" else {})
    terminal.say(repr(result))
    files = {name: csv_bytes(getattr(result, table)) for name, table in tables.items()}
    files |= {"report.txt": f"{result!r}\n".encode(), f"figure.{kind}": image_bytes(result.plot(), kind)}
    given.pop("workers", None)
    command = repeat.command(verb, [*rules, data], given | {"figure": figure, "agents": agents})
    record = {"command": command, "rules": rules, "data": data, **given, "versions": repeat.versions()}
    terminal.save(folder, files, record)
