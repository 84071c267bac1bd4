"""`bandit-abm fit`, `evaluate` and `allocate`."""

from collections.abc import Callable
from typing import Annotated, Any

from typer import Argument, Option

from bandit_abm.cli import options, terminal
from bandit_abm.cli.options import Figure, Out
from bandit_abm.spec import plugins

Rules = Annotated[list[str], Argument(help="One or more rules.")]
File = Annotated[str, Argument(help="A CSV, Excel or Parquet file.")]
Arm = Annotated[str | None, Option(help="The column of the arm that was chosen.")]
Reward = Annotated[str | None, Option(help="The column of its reward.")]
Arms = Annotated[list[str] | None, Option(help="An arm's name. Repeat it to list all the arms, in order.")]
Sheet = Annotated[str | None, Option(help="A workbook's sheet.")]


def fit(
    rules: Rules,
    data: File,
    subject: Annotated[list[str] | None, Option(help="The column that tells subjects apart. May be repeated.")] = None,
    block: Annotated[list[str] | None, Option(help="The same for blocks, in which memory starts afresh.")] = None,
    arm: Arm = None,
    reward: Reward = None,
    arms: Arms = None,
    sheet: Sheet = None,
    seed: int = 0,
    out: Out = None,
    figure: Figure = None,
    agents: options.Agents = None,
    workers: options.Workers = None,
) -> None:
    """Fit rules to each subject's choices. A parameter written uniform(low, high) is free."""
    given = dict(locals())
    from bandit_abm.logs.fitting import fit

    carry_out("fit", fit, {"subjects.csv": "subjects", "summary.csv": "summary"}, **given)


def evaluate(
    rules: Rules,
    data: File,
    arm: Arm = None,
    reward: Reward = None,
    propensity: Annotated[str | None, Option(help="The column of the chance that the arm had.")] = None,
    context: Annotated[list[str] | None, Option(help="A column known before the choice. May be repeated.")] = None,
    arms: Arms = None,
    sheet: Sheet = None,
    replays: int = 100,
    seed: int = 0,
    out: Out = None,
    figure: Figure = None,
    agents: options.Agents = None,
    workers: options.Workers = None,
) -> None:
    """Estimate what other rules would have earned on a log."""
    given = dict(locals())
    from bandit_abm.logs.evaluation import evaluate

    carry_out("evaluate", evaluate, {"summary.csv": "summary"}, **given)


def allocate(
    rule: Annotated[str, Argument(help="Such as thompson.")],
    data: File,
    arm: Arm = None,
    reward: Reward = None,
    successes: Annotated[str | None, Option(help="For totals: the column of successes.")] = None,
    trials: Annotated[str | None, Option(help="For totals: the column of trials.")] = None,
    count: Annotated[str | None, Option(help="The column of how often a row's reward was paid.")] = None,
    columns: Annotated[list[str] | None, Option(help="A column that is an arm. Repeat it, or give all.")] = None,
    arms: Arms = None,
    sheet: Sheet = None,
    out: Out = None,
    figure: Figure = None,
    agents: options.Agents = None,
) -> None:
    """Share out the next pulls, after a log or totals."""
    given = locals() | {"columns": "all" if columns == ["all"] else columns}
    from bandit_abm.logs.allocation import allocation

    carry_out("allocate", allocation, {"shares.csv": "table"}, rules=[given.pop("rule")], **given)


def carry_out(verb: str, work: Callable[..., Any], tables: dict[str, str], **given: Any) -> None:
    """`tables` holds the attribute of the result that goes in each file."""
    from bandit_abm.charts.style import image_bytes
    from bandit_abm.experiments import repeat
    from bandit_abm.experiments.export import OutputFolder, csv_bytes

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
    terminal.save(
        folder, files, {"command": command, "rules": rules, "data": data, **given, "versions": repeat.versions()}
    )
