"""`bandit-abm serve`."""

from typing import Annotated, Any

from typer import Option

from bandit_abm.cli import options, terminal
from bandit_abm.spec import plugins


@options.shared(options.MODEL)
def serve(
    port: Annotated[int | None, Option(min=0, max=65535, help="On 127.0.0.1. Default 8765, if free. 0 is any.")] = None,
    population: Annotated[str | None, Option(help='Such as "10*ucb(c=2) + 10*thompson".')] = None,
    seed: Annotated[int | None, Option("--seed", "--rng", help="Default 0.")] = None,
    run: Annotated[int | None, Option(help="Which run of that seed to watch. Default 0.")] = None,
    stop_at: Annotated[int | None, Option(help="The step at which Watch ends. Default: the horizon.")] = None,
    agents: options.Agents = None,
    **model: Any,
) -> None:
    """Watch and compare populations in the browser."""
    given = {"population": population, "seed": seed, "run": run, "stop_at": stop_at} | model
    arguments = {name: value for name, value in given.items() if value is not None}
    from bandit_abm.dashboard import server
    from bandit_abm.dashboard.tab import Start

    for file in agents or ():
        plugins.load(file)
    start = Start(arguments, [str(file) for file in agents or ()])
    server.serve(start, port, lambda address: terminal.say(f"Open {address} in a browser. Ctrl-C stops the server."))
