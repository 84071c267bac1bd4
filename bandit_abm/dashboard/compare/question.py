"""What Compare is asked: how many runs and steps, and which populations play."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field

from bandit_abm.config import is_none
from bandit_abm.dashboard import limits
from bandit_abm.dashboard.controls import typed
from bandit_abm.dashboard.controls.inputs import Inputs
from bandit_abm.errors import InputError
from bandit_abm.population import Group, Population, check_labels
from bandit_abm.spec.fields import Each
from bandit_abm.spec.limits import at_most
from bandit_abm.spec.notation import blaming, syntax_tree
from bandit_abm.world import GameArms


class Question:
    runs: Annotated[int, Field(ge=1, le=limits.RUNS)] = 1000
    steps: Annotated[int, Field(ge=1, le=limits.STEPS)] = 1000
    alone: bool = True
    together: bool = False
    rank_by: str | None = None
    others: str | None = None  # populations in the notation, one on each line


def populations(question: Inputs, arguments: dict[str, Any]) -> list[Population]:
    everyone: Population = arguments["population"]
    chosen = []
    # Where agents meet, only populations of one size compare fairly. Elsewhere one agent tells as much as many.
    social = bool({"network", "evolution"} & arguments.keys()) or not is_none(arguments.get("collisions"))
    social = social or issubclass(arguments["arms"].cls, GameArms)
    if question.value("alone"):
        chosen += [
            Population([Group(g.spec, everyone.size if social else fewest(g), g.label, g.cost)])
            for g in everyone.groups
        ]
    if question.value("together"):
        # A population of one group takes that group's label, which the lone agent has too.
        if any(each.label == everyone.label and each.size != everyone.size for each in chosen):
            everyone = Population([replace(everyone.groups[0], label=f"{everyone.size}*{everyone.label}")])
        chosen.append(everyone)
    with blaming("others"):
        for other in map(read_line, filter(str.strip, (question.value("others") or "").splitlines())):
            chosen.append(other.resized(everyone.size) if social and not other.has_counts else other)
        chosen = list({each.text: each for each in chosen}.values())
        check_labels((each.label for each in chosen), "populations", "Give this one another, as in ucb(label='bold').")
        at_most("the number of populations", len(chosen), limits.POPULATIONS)
    if not chosen:
        raise InputError("there is nothing to compare. Tick a box, or write a population.")
    return chosen


def fewest(group: Group) -> int:
    """The agents that it takes to give each of a list's values its share."""
    turn = math.lcm(*(len(value.values) for value in group.spec.parameters.values() if isinstance(value, Each)))
    return group.count if group.count % turn else turn


def as_read(lines: str) -> str:
    """If one cannot be read, all stay as they were typed."""
    with suppress(InputError):
        at_most("the number of characters", len(lines), limits.TEXT)
        return "\n".join(map(typed.population, lines.splitlines()))
    return lines


def read_line(line: str) -> Population:
    text = typed.population(line)
    try:
        syntax_tree(text, "population")
    except InputError:
        raise InputError(f"cannot read “{line:.60}”. Type counts and rules, as in 5*ucb(c=0.5) + 5*greedy.") from None
    population = Population.parse(text)
    if any(group.spec.cls.reads_files for group in population.groups):
        raise InputError("a rule that reads files can be given only on the command line.")
    return population
