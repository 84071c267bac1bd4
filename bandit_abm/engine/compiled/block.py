"""A block of a job's runs, laid out in memory."""

import ctypes
from functools import partial

import numpy as np

from bandit_abm.engine.compiled import scratch
from bandit_abm.engine.compiled.births import Nursery
from bandit_abm.engine.compiled.kernels.state import LANES
from bandit_abm.engine.compiled.layout import Uncompilable
from bandit_abm.engine.compiled.memory import Records, Template
from bandit_abm.engine.compiled.program import ENTRIES, Program
from bandit_abm.engine.results import tallies
from bandit_abm.world import streams
from bandit_abm.world.networks.wiring import by_agent

UNIT = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_int64] * 4)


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
        self.kernel = UNIT(int(program.addresses["play_unit"][0]))
        self._link()
        self.stage = self._stage()

    def play(self, first_step: int, last_step: int) -> None:
        self.stage.set("first_step", first_step)
        self.stage.set("last_step", last_step)
        self.stage.set("first_row", self.job.kept_steps.searchsorted(first_step))
        result = np.zeros(1)
        if self.kernel(result.ctypes.data, self.scratch.ctypes.data, self.stage.addresses.ctypes.data, 1) > 0:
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
        units = {name: addresses for name, addresses in self.program.addresses.items() if name != "play_unit"}
        arrays = units | vars(self.sums) | {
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
        if self.nursery:
            arrays |= self.nursery.arrays
            stage.set("home_bytes", 8 * self.nursery.homes.shape[2])
        for name, array in arrays.items():
            stage.point(name, array, 0, *array.shape)
        return stage
