"""A job's classes as units to compile, and as the rows that its runs start from."""

import inspect
from typing import Self

import numpy as np

from bandit_abm.agents import BanditAgent
from bandit_abm.engine.compiled import cache
from bandit_abm.engine.compiled.births import cradle_of
from bandit_abm.engine.compiled.kernels.state import (
    AGENT_PHASES,
    EVOLUTION_PHASES,
    LANES,
    OUTSIDE,
    WORLD_PHASES,
    KernelSeat,
    Stage,
)
from bandit_abm.engine.compiled.layout import Arrays, Layout
from bandit_abm.engine.compiled.memory import Template
from bandit_abm.engine.job import Job
from bandit_abm.spec.fields import FRAMEWORKS
from bandit_abm.spec.fingerprint import names_in
from bandit_abm.spec.parts import Part
from bandit_abm.spec.registry import is_ours

CACHE_BYTES = 16_384  # the part of the fastest cache that the agents of the runs under way may take
TAPES = {"arms": "pool", "trials": "tape"}
ENTRIES = {"neighbor_arms": np.int64, "neighbor_rewards": float, "neighbor_signals": float}


class Program:
    def __init__(self, job: Job, arrays: Arrays) -> None:
        self.job, config, k = job, job.config, job.config.num_arms
        self.shows = any(may_read_entries(part.cls) for part in config.agents)
        seat_values = config.seat.values | {"traits": None, "heir_traits": None}  # these will lie outside its record
        seat = Part.of(KernelSeat, 0, **seat_values, learns_alone=not config.wiring)
        has_contexts = bool(config.payout.features)
        self.means_move = config.drift_spec is not None or not is_ours(config.arms.cls) or has_contexts
        stage = Part.of(
            Stage,
            0,
            means_move=self.means_move,
            drifts=config.drift_spec is not None,
            has_contexts=has_contexts,
            settles=config.num_agents > 1 or config.collisions is not None,
            is_late=config.is_late,
            is_alone=config.num_agents == 1,
            num_groups=len(config.agents),
            final_step=job.steps,
        )
        self.world, self.seat, self.stage, *self.agents = (
            Template(part, Layout(part, arrays | OUTSIDE), k) for part in (config.world, seat, stage, *config.agents)
        )
        agent_words = sum(
            each.size * group.count for each, group in zip(self.agents, config.population.groups, strict=True)
        )
        # Contextual rules read all their memory in each step. Others that are large, as with a window, do not.
        self.most_lanes = min(max(CACHE_BYTES // (8 * agent_words), 1), LANES) if has_contexts else LANES
        # Each unit's layout hides what it does not use, so that it is not compiled anew when that changes.
        any_seat = self.seat.layout
        any_world = self.world.layout.linking(seats=any_seat, arms=None, drift=None)
        own_seat = any_seat.linking(seen=any_seat)
        agents = [each.layout.linking(world_seat=own_seat) for each in self.agents]
        seats = [own_seat.linking(agent=agent, world=any_world) for agent in agents]
        self.units: dict[str, list[cache.Unit]] = {
            "world_unit": [(WORLD_PHASES, self.world.layout.linking(seats=any_seat))],
            "play_unit": [(("play",), stage_layout := self.stage.layout.linking(worlds=any_world, roster=any_seat))],
            "agent_units": [(AGENT_PHASES, each) for each in seats],
            "show_units": [],
            "tape_unit": [],
            "evolution_unit": [],
        }
        if self.shows and config.wiring:
            self.units["show_units"] = [
                (("show" if has_signal(a) else "show_no_signal",), s) for a, s in zip(agents, seats, strict=True)
            ]
        if job.detail in TAPES:
            self.units["tape_unit"] = [((TAPES[job.detail],), stage_layout)]
        if config.evolution:
            self.cradle = Template(cradle := cradle_of(job), Layout(cradle, OUTSIDE), k)
            layout = stage_layout.linking(worlds=any_world.linking(seats=own_seat), cradles=self.cradle.layout)
            self.units["evolution_unit"] = [(EVOLUTION_PHASES, layout)]

    def load(self) -> Self:
        """Find the addresses of each unit's functions, compiling them if need be."""
        self.addresses = {
            name: np.array([address for unit in units for address in cache.addresses(*unit)], np.int64)
            for name, units in self.units.items()
        }
        return self

    def all_units(self) -> list[cache.Unit]:
        return [unit for units in self.units.values() for unit in units]


def has_signal(agent: Layout) -> bool:
    slot = agent.slots.get("signal")
    return slot.kind == "number" if slot else isinstance(getattr(agent.cls, "signal", None), property)


def may_read_entries(cls: type) -> bool:
    """Whether its code mentions the neighbours' entries, or that of a function which it names."""
    owners = [c for c in cls.__mro__ if c not in BanditAgent.__mro__ and c.__module__ not in FRAMEWORKS]
    waiting, known = [member for owner in owners for member in vars(owner).values()], set()
    while waiting:
        member = waiting.pop()
        function = getattr(member, "fget", None) or getattr(member, "__func__", member)
        if inspect.isfunction(function) and (function := inspect.unwrap(function)) not in known:
            known.add(function)
            names = set(names_in(function.__code__))
            if names & ENTRIES.keys():
                return True
            named = [function.__globals__.get(name) for name in names]
            waiting += named + [vars(each).get(name) for each in named if inspect.ismodule(each) for name in names]
    return False
