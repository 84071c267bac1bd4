"""Births in the Mesa model: a death is `remove`, and a birth is a new agent."""

from typing import Any, NamedTuple

import numpy as np

from bandit_abm.spec.notation import Spec
from bandit_abm.world.evolution.traits import as_parameters, as_row
from bandit_abm.world.evolution.turnover import TurnoverEvolution
from bandit_abm.world.seat import Seat


class Lineage(NamedTuple):
    """What a newborn takes from its parent, besides its traits."""

    rule: Spec
    label: str
    drawn: dict[str, Any]  # the parameters of an agent that was made by hand, which its line then keeps


class Lineages:
    """A seat's `kind` is its index here. The population's groups come first."""

    def __init__(self, model: Any) -> None:
        self.model, self.config = model, model.config
        self.turnover: TurnoverEvolution = self.config.evolution.build(model.commons, rng=model.streams.for_evolution())
        groups = self.config.population.groups
        self.known = [Lineage(group.spec, group.label, {}) for group in groups]
        self.kinds = {group.label: kind for kind, group in enumerate(groups)}
        self.newborn_kind: int | None = None

    def enrol(self, seat: Seat, rule: Spec, drawn: dict[str, Any]) -> None:
        """Note what the seat's agent passes on."""
        own = self.kinds.get(seat.group)
        seat.cost = 0.0 if own is None else self.config.population.groups[own].cost
        if self.newborn_kind is not None:
            seat.kind, self.newborn_kind = self.newborn_kind, None
        elif own is not None and (self.is_founder(seat) or rule.text == self.known[own].rule.text):
            seat.kind = own
        else:
            seat.kind = len(self.known)
            self.known.append(Lineage(rule, seat.group, drawn))
        if seat.kind < len(self.kinds):
            row = as_row(self.config.traits[seat.kind], drawn)
            seat.traits[: len(row)] = row

    def is_founder(self, seat: Seat) -> bool:
        return seat.place <= self.config.num_agents and not seat.started

    def relabel(self, seat: Seat) -> None:
        self.enrol(seat, self.known[seat.kind].rule, self.parameters(seat.kind, seat.traits))

    def parameters(self, kind: int, traits: np.ndarray) -> dict[str, Any]:
        if kind < len(self.kinds):
            return as_parameters(self.config.traits[kind], traits)
        return {name: value.copy() if np.ndim(value) else value for name, value in self.known[kind].drawn.items()}

    def turn_over(self) -> None:
        world = self.model.world
        dead = np.empty(len(world.seats), int)
        for seat in world.seats if self.turnover.local else ():
            seat.seen = seat.agent.seats_in_sight(world.t)
        count = self.turnover.select(world.seats, world.t, dead)
        for seat in world.seats if self.turnover.local else ():
            seat.seen = []  # or the living would keep the dead in memory
        seats = [world.seats[i] for i in dead[:count]]
        newborns = [self.replace(seat) for seat in seats if seat.agent in self.model.agents]
        for agent in newborns:
            world.start(agent, agent.world_seat)

    def replace(self, seat: Seat) -> Any:
        dead, self.newborn_kind = seat.agent, seat.heir_kind
        seat.last_cell = dead.cell
        dead.remove()
        rule, label, _ = self.known[seat.heir_kind]
        newborn = rule.cls.from_population(self.model, rule, label, self.parameters(seat.heir_kind, seat.heir_traits))
        newborn.cell, newborn.neighbor_counts[:] = seat.last_cell, dead.neighbor_counts
        newborn.world_seat.take_over(seat)
        return newborn
