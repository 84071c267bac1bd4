"""Evolution in the Mesa model: a death is `remove`, and a birth is a new agent."""

import math
from functools import partial
from typing import Any

import numpy as np

from bandit_abm.entry import Recipe
from bandit_abm.measures.base import Measure
from bandit_abm.measures.names import column_of
from bandit_abm.world.evolution.traits import as_parameters, as_row
from bandit_abm.world.evolution.turnover import TurnoverEvolution
from bandit_abm.world.seat import Seat


class NoLineages:
    def enrol(self, seat: Seat, recipe: Recipe) -> None:
        pass

    def relabel(self, seat: Seat) -> None:
        pass

    def reseed(self) -> None:
        pass

    def turn_over(self) -> None:
        pass


class Lineages(NoLineages):
    """A seat's `kind` is the index of its recipe here. The population's groups come first."""

    def __init__(self, model: Any) -> None:
        self.model, self.config = model, model.config
        self.turnover: TurnoverEvolution = self.config.evolution.build(model.commons, rng=model.streams.for_evolution())
        self.recipes = [Recipe(group.spec, group.label, {}) for group in self.config.population.groups]
        self.kinds = {recipe.label: kind for kind, recipe in enumerate(self.recipes)}
        for label, names in self.config.trait_names.items():
            for i, name in enumerate(names):
                trait = Measure(name, name, name, read=partial(trait_of, self.kinds[label], i))
                model.world.scoreboard.of_traits.append((trait, {label: column_of(name, label)}))
        model.world.scoreboard.add([], [])

    def enrol(self, seat: Seat, recipe: Recipe) -> None:
        """Note what the seat's agent passes on."""
        lineage, own = seat.lineage, self.kinds.get(seat.group)
        lineage.cost = 0.0 if own is None else self.config.population.groups[own].cost
        if recipe.kind is not None:
            lineage.kind = recipe.kind
        elif own is not None and recipe.rule.text == self.recipes[own].rule.text:
            lineage.kind = own
        else:  # its line keeps its parameters
            lineage.kind = len(self.recipes)
            self.recipes.append(recipe._replace(label=seat.group))
        if lineage.kind < len(self.kinds):
            row = as_row(self.config.traits[lineage.kind], recipe.drawn)
            lineage.traits[: len(row)] = row

    def relabel(self, seat: Seat) -> None:
        self.enrol(seat, self.recipe_of(seat.lineage.kind, seat.lineage.traits)._replace(kind=None))

    def reseed(self) -> None:
        self.turnover.rng = self.model.streams.for_evolution()

    def recipe_of(self, kind: int, traits: np.ndarray) -> Recipe:
        recipe = self.recipes[kind]
        if kind < len(self.kinds):
            drawn = as_parameters(self.config.traits[kind], traits)
        else:
            drawn = {name: value.copy() if np.ndim(value) else value for name, value in recipe.drawn.items()}
        return recipe._replace(drawn=drawn, kind=kind)

    def turn_over(self) -> None:
        world = self.model.world
        dead = np.empty(len(world.seats), int)
        count = self.turnover.select(world.seats, world.t, dead)
        seats = [world.seats[i] for i in dead[:count]]
        for newborn in [self.replace(seat) for seat in seats if seat.agent in self.model.agents]:
            newborn._begin()

    def replace(self, seat: Seat) -> Any:
        dead, cell = seat.agent, seat.agent.cell
        dead.remove()
        recipe = self.recipe_of(seat.lineage.heir_kind, seat.lineage.heir_traits)
        newborn = self.model.world.entry.make_agent(recipe._replace(is_heir=True))
        newborn.world_seat.take_over(seat)
        newborn.cell, newborn.neighbor_counts[:] = cell, dead.neighbor_counts
        return newborn


def trait_of(kind: int, index: int, seat: Seat) -> float:
    return float(seat.lineage.traits[index]) if seat.lineage.kind == kind else math.nan
