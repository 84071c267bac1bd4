"""A job's compiled units, and blocks of its runs in memory."""

import ctypes
import inspect
from functools import partial

import numpy as np

from bandit_abm.agents import BanditAgent
from bandit_abm.engine import cache, scratch, tallies
from bandit_abm.engine.job import Job
from bandit_abm.engine.layout import Arrays, Layout, Uncompilable
from bandit_abm.engine.memory import Records, Template
from bandit_abm.engine.nursery import Nursery, cradle_of
from bandit_abm.engine.stage import AGENT_PHASES, EVOLUTION_PHASES, LANES, OUTSIDE, WORLD_PHASES, KernelSeat, Stage
from bandit_abm.spec.fields import FRAMEWORKS
from bandit_abm.spec.fingerprint import names_in
from bandit_abm.spec.parts import Part
from bandit_abm.spec.registry import is_ours
from bandit_abm.world import streams
from bandit_abm.world.contacts import by_agent

UNIT = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_int64] * 4)
CACHE_BYTES = 32_768  # the fastest cache, which the agents of the runs under way should fit in
TAPES = {"arms": "pool", "trials": "tape"}
ENTRIES = {"neighbor_arms": np.int64, "neighbor_rewards": float, "neighbor_signals": float}


class Program:
    """A job's classes, compiled, and the rows that each of its runs starts from."""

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
            shows=self.shows and config.wiring is not None,
            evolves=config.evolution is not None,
            final_step=job.steps,
        )
        self.world, self.seat, self.stage, *self.agents = (
            Template(part, Layout(part, arrays | OUTSIDE), k) for part in (config.world, seat, stage, *config.agents)
        )
        agent_words = sum(
            each.size * group.count for each, group in zip(self.agents, config.population.groups, strict=True)
        )
        self.most_lanes = min(max(CACHE_BYTES // (8 * agent_words), 1), LANES)
        # Each unit's layout hides what it does not use, so that it is not compiled anew when that changes.
        any_seat = self.seat.layout
        any_world = self.world.layout.linking(seats=any_seat, arms=None, drift=None)
        own_seat = any_seat.linking(seen=any_seat)
        agents = [each.layout.linking(world_seat=own_seat) for each in self.agents]
        seats = [own_seat.linking(agent=agent, world=any_world) for agent in agents]
        self.units = {
            "world_unit": np.array(cache.addresses(WORLD_PHASES, self.world.layout.linking(seats=any_seat))),
            "agent_units": np.array([cache.addresses(AGENT_PHASES, each) + self._show_unit(each) for each in seats]),
        }
        self.tape_unit = 0
        if job.detail in TAPES:
            (self.tape_unit,) = cache.addresses(
                (TAPES[job.detail],), self.stage.layout.linking(worlds=any_world, roster=any_seat)
            )
        if config.evolution:
            self.cradle = Template(cradle := cradle_of(job), Layout(cradle, OUTSIDE), k)
            worlds = any_world.linking(seats=own_seat)
            layout = self.stage.layout.linking(worlds=worlds, roster=any_seat, cradles=self.cradle.layout)
            self.units["evolution_unit"] = np.array(cache.addresses(EVOLUTION_PHASES, layout))
        self.play = UNIT(*cache.addresses(("play",), self.stage.layout.linking(worlds=any_world, roster=any_seat)))

    def _show_unit(self, seat: Layout) -> list[int]:
        if not (self.shows and self.job.config.wiring and (agent := seat.slots["agent"].layout)):
            return [0]
        slot = agent.slots.get("signal")
        has_signal = slot.kind == "number" if slot else isinstance(getattr(agent.cls, "signal", None), property)
        return cache.addresses(("show" if has_signal else "show_no_signal",), seat)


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


class Runs:
    """Some runs of a program, from their start. It must stay in the thread that made it, whose scratch it uses."""

    def __init__(self, program: Program, runs: range) -> None:
        self.program, self.job, self.runs = program, program.job, runs
        self.scratch = scratch.fresh()
        self.worlds = self._records(program.world, len(runs))
        self.seats = self._records(program.seat, len(runs), self.job.config.num_agents)
        self.agents: list[Records] = []  # by group, where they stay
        self.nursery: Nursery | None = None
        self.sums = tallies.Sums(self.job, len(runs))
        self.tape = np.zeros((len(runs), *self.job.tape_shape))
        self._link()
        self.stage = self._stage()

    def play(self, first_step: int, last_step: int) -> None:
        self.stage.set("first_step", first_step)
        self.stage.set("last_step", last_step)
        self.stage.set("first_row", self.job.kept_steps.searchsorted(first_step))
        result = np.zeros(1)
        if self.program.play(result.ctypes.data, self.scratch.ctypes.data, self.stage.addresses.ctypes.data, 1) > 0:
            raise Uncompilable(*scratch.last_error(self.scratch))

    def turn_to(self, index: int) -> None:
        """From now on play this run alone, with sums of its own."""
        self.stage.point("worlds", self.worlds.addresses, index, 1)
        if self.nursery:
            self.stage.point("cradles", self.nursery.cradles.addresses, index, 1)
        for array in vars(self.sums).values():
            array.fill(0)

    def numbers_of(self, group: int, name: str) -> np.ndarray:
        """A field's value in each of a group's agents, in the order of the runs and seats. None is NaN."""
        slot = self.program.agents[group].layout.slots[name]
        records = self.nursery.homes if self.nursery else self.agents[group].rows
        words = records[..., slot.offset : slot.offset + slot.words]
        words = words[self.seats["kind"] == group] if self.nursery else words.reshape(-1, slot.words)
        values = words[:, 0] & 1 if slot.dtype == "bool" else words[:, 0].view(slot.dtype)
        return np.where(words[:, -1] & 1, values, np.nan) if slot.kind == "optional" else values

    def _records(self, template: Template, *shape: int) -> Records:
        return Records(template, *shape, room=partial(scratch.lend, self.scratch))

    def _link(self) -> None:
        config, seed, runs, worlds, seats = self.job.config, self.job.seed, self.runs, self.worlds, self.seats
        n = config.num_agents
        worlds.point("seats", seats.addresses, n * np.arange(len(runs)), n)
        for name, states in zip(
            streams.WORLDS, streams.states(seed, streams.PLAY, runs, 2).swapaxes(0, 1), strict=True
        ):
            worlds.set(name, states)
        worlds.set("mail", worlds["mail"][0])
        worlds.set("is_level", self.job.is_level)
        seats.set("world", worlds.addresses[:, None])
        seats.set("agent_id", np.arange(1, n + 1))
        seats.set("rng", streams.states(seed, streams.CHOICES, runs, n))
        if config.payout.features:
            seats.set_inside("visitor", "rng", streams.states(seed, streams.CONTEXTS, runs, n))
        sizes = [group.count for group in config.population.groups]
        seats.set("kind", np.repeat(np.arange(len(sizes)), sizes))
        if config.evolution:
            self.nursery = Nursery(self.job, runs, self.program.cradle, self.program.agents, seats)
        else:
            self._seat_agents()
        starts = np.zeros((len(runs), n + 1), np.int64)
        if wiring := config.wiring:
            seats.set("watches", np.repeat(config.watchers, sizes))
            starts, seen = by_agent([wiring.graph(seed, run)[1] for run in runs], wiring.places(seed, runs))
            run_of_link = np.repeat(np.arange(len(runs)), starts[:, -1] - starts[:, 0])
            seats.point("seen", seats.addresses[run_of_link, seen], starts[:, :-1], np.diff(starts))
        if self.program.shows:
            for name, dtype in ENTRIES.items():
                entries = np.zeros(starts[-1, -1] + scratch.WIDTH, dtype)
                seats.point(name, entries, starts[:, :-1], np.diff(starts))

    def _seat_agents(self) -> None:
        config = self.job.config
        for group, (template, span) in enumerate(zip(self.program.agents, config.spans.values(), strict=True)):
            self.agents.append(agents := self._records(template, len(self.runs), len(span)))
            agents.set("world_seat", self.seats.addresses[:, span.start : span.stop])
            for name, values in config.drawn_parameters(group, self.job.seed, self.runs).items():
                agents.set(name, values)
        self.seats.set("agent", np.hstack([agents.addresses for agents in self.agents]))

    def _stage(self) -> Records:
        job, stage = self.job, Records(self.program.stage, 1)
        roster = np.zeros(min(LANES, len(self.runs)) * job.config.num_agents, np.int64)
        arrays = self.program.units | vars(self.sums) | {
            "worlds": self.worlds.addresses,
            "roster": roster,
            "roster_addresses": roster,
            "starts": np.zeros(len(self.program.agents) * LANES + 2, np.int64),
            "kept_steps": job.kept_steps,
            "pull_rows": job.pull_rows,
            "tape": self.tape,
            "tally": np.zeros(job.config.num_arms, np.int64),
        }  # fmt: skip
        stage.set("address", stage.addresses.ctypes.data)
        stage.set("most_lanes", self.program.most_lanes)
        stage.set("tape_unit", self.program.tape_unit)
        if self.nursery:
            arrays |= self.nursery.arrays
            stage.set("home_bytes", 8 * self.nursery.homes.shape[2])
        for name, array in arrays.items():
            stage.point(name, array, 0, *array.shape)
        return stage
