"""The `bandit-abm` command. Each subcommand imports what it needs when it runs, so that help is quick."""

import gc
import sys
from typing import Annotated

import typer

from bandit_abm import __version__
from bandit_abm.cli import compare, listing, logs, options, serve, study, terminal
from bandit_abm.errors import InputError
from bandit_abm.spec import plugins

app = typer.Typer(
    help="Populations of learning agents on multi-armed bandits.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (compare.compare, serve.serve, study.study, logs.fit, logs.evaluate, logs.allocate):
    app.command(cls=options.Command)(command)
app.command("list", cls=options.Command)(listing.list_all)


@app.callback(invoke_without_command=True)
def show_version(version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False) -> None:
    if version:
        terminal.say(f"bandit-abm {__version__}")


def main(*subcommand: str) -> None:
    """Run the command line, as `subcommand` if one is given."""
    terminal.exit_on_ctrl_c()
    gc.set_threshold(50_000)  # collecting while libraries load and compile is a tenth of a short job
    try:
        app([*subcommand, *sys.argv[1:]], prog_name="bandit-abm")
    except InputError as error:
        terminal.fail(str(error), 2)
    except OSError as error:
        terminal.fail(str(error), 1)
    except Exception as error:
        if not (line := plugins.blame(error)):
            raise
        terminal.fail(line, 1)
    finally:
        gc.freeze()  # and collecting at the exit is another tenth
