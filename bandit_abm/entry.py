"""How an agent enters a Mesa model, whether the model makes it or a user does."""

import inspect
from collections import Counter
from typing import Any, NamedTuple

from bandit_abm import collector
from bandit_abm.agents import BanditAgent
from bandit_abm.measures.base import rules_measures
from bandit_abm.measures.builtin import STOPPING
from bandit_abm.population import check_label
from bandit_abm.spec.notation import Spec
from bandit_abm.world.seat import Seat
from bandit_abm.world.stopping import StoppingTest


class Recipe(NamedTuple):
    """What an agent is made from."""

    rule: Spec
    label: str
    drawn: dict[str, Any]  # the values of its parameters that were written `uniform` or `each`
    kind: int | None = None  # see `Lineages`. An agent that is made by hand has none yet
    is_heir: bool = False  # whether it will take a dead agent's place


class Entry:
    def __init__(self, model: Any) -> None:
        self.model = model
        self.turns: Counter[str] = Counter()  # how many agents each group has had
        self.places = 0  # that have been given out
        self.recipe: Recipe | None = None  # of the agent that the model is making

    def make_agent(self, recipe: Recipe) -> BanditAgent:
        """It gets the parameters that were written, even if its class's `__init__` does not take them."""
        cls, self.recipe = recipe.rule.cls, recipe
        taken = inspect.signature(cls.__init__).parameters if cls.__init__ is not BanditAgent.__init__ else ()
        return cls(self.model, **{k: value for k, value in (recipe.rule.given | recipe.drawn).items() if k in taken})

    def equip(self, agent: BanditAgent, group: str | None, parameters: dict[str, Any]) -> Seat:
        """Give a new agent its fields, and return its seat. Its own `__init__` calls this."""
        if (recipe := self.recipe) and recipe.rule.cls is type(agent):
            rule, self.recipe = recipe.rule.with_more(parameters) if parameters else recipe.rule, None
        else:
            rule = Spec(type(agent), **parameters)
            recipe = Recipe(rule, group or rule.text, {})
        model, part, label = self.model, self.model.config.part_of(rule), recipe.label
        seat = model.config.seat.build(model.commons, agent=agent, group=label, place=self.places)
        model.streams.give_generators(seat)
        drawn = model.config.drawn_by(part, seat.rng, recipe.drawn, self.turns[label])
        self.turns[label] += 1
        self.places += not recipe.is_heir
        part.fill(agent, model.commons, **drawn)
        self.add_columns(agent, label)
        model.lineages.enrol(seat, Recipe(rule, label, drawn, recipe.kind))
        return seat

    def add_columns(self, agent: Any, label: str) -> None:
        """Give the collector those that an agent brings: its group's, its measures', and a society's."""
        board, stops = self.model.world.scoreboard, isinstance(agent.stopping_test, StoppingTest)
        measures = [*rules_measures(agent.__class__).values(), *(STOPPING if stops else ())]
        is_society = board.is_society or self.turns.total() > 1
        is_new = label not in board.members or any(board.measures.get(each.name) != each for each in measures)
        if is_new or is_society != board.is_society:
            board.is_society = is_society
            board.add(measures, [check_label(label)])
            collector.add_columns(self.model.datacollector, board)
