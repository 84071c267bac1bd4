"""`bandit-abm list`."""

import shutil
import textwrap

from bandit_abm.cli import options, terminal
from bandit_abm.spec import plugins


def list_all(agents: options.Agents = None) -> None:
    """Show the agents, tests, arms, drifts, networks, evolution and studies, with parameters and defaults."""
    from bandit_abm.config import FAMILIES
    from bandit_abm.spec.catalog import entries
    from bandit_abm.studies.file import read_source, shipped

    for file in agents or ():
        plugins.load(file)
    for title, family in FAMILIES.items():
        print_section(title, {entry.signature: entry.summary for entry in entries(family)})
    print_section("studies", {name: read_source(name).keys["description"] for name in shipped()})


def print_section(title: str, items: dict[str, str]) -> None:
    width = shutil.get_terminal_size((110, 24)).columns
    terminal.say(title.title())
    for heading, text in items.items():
        terminal.say(f"  {heading}")
        if text:
            terminal.say(textwrap.fill(text, width, initial_indent=" " * 6, subsequent_indent=" " * 6))
    terminal.say()
