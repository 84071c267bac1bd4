"""A block of a job's runs, laid out in memory."""

from functools import partial

import numpy as np

from bandit_abm.engine.compiled import scratch
from bandit_abm.engine.compiled.births import prepare_births
from bandit_abm.engine.compiled.kernels import state
from bandit_abm.engine.compiled.kernels.state import FIRST_GROUP, FUNCTION, LANES, LAST, MOMENTS, ORIGIN, SERIES
from bandit_abm.engine.compiled.memory import Records, Template
from bandit_abm.engine.compiled.program import Program
from bandit_abm.engine.compiled.scratch import WIDTH
from bandit_abm.world import streams
from bandit_abm.world.networks.wiring import by_agent


class Block:
    """Some runs of a program, from their start. It must stay in the thread that made it, whose scratch it uses."""

    def __init__(self, program: Program, runs: range) -> None:
        self.program, self.job, self.runs = program, program.job, runs
        self.scratch = scratch.fresh()
        self.worlds = self._records(program.world, len(runs))
        self.seats = self._records(program.seat, len(runs), self.job.config.num_agents)
        self.stage = self._records(program.stage, 1)
        self.helpers = [self._records(template, 1) for template in program.helpers]
        self.agents: list[Records] = []  # by group, unless they evolve
        self._link()
        self._link_stage()
        self.clear_sums()

    def play(self, first_step: int, last_step: int) -> None:
        self.stage.set("first_step", first_step)
        self.stage.set("last_step", last_step)
        self.stage.set("first_row", self.job.kept_steps.searchsorted(first_step))
        scratch.call(self.program.tables["play"][0, FUNCTION], self.scratch, self.stage.addresses)

    def of(self, cls: type) -> list[Records]:
        """Its helpers of one class."""
        return [each for each in self.helpers if each.template.layout.cls is cls]

    def turn_to(self, index: int) -> None:
        """From now on play this run alone, with sums of its own."""
        self.stage.point("worlds", self.worlds.addresses[index : index + 1])
        for breeder in self.of(state.Breeder):
            breeder.point("turnovers", self.turnovers.addresses[index : index + 1])
        self.clear_sums(1)

    def clear_sums(self, runs: int | None = None) -> None:
        job, config, runs = self.job, self.job.config, runs or len(self.runs)
        groups = len(config.reported_spans)
        for tracer in self.of(state.Tracer):
            tracer.point("rows", np.zeros((runs, *job.trace_shape)))
        for counter in self.of(state.PullCounter):
            counter.point("pull_rows", job.pull_rows)
            shape = len(job.pull_steps) + 1, groups, config.num_arms  # the last row is for the other steps
            counter.point("pulls", np.zeros(shape, counter.template.layout.slots["pulls"].dtype))
            for page in self.of(state.Accumulator):
                page.set("counter", counter.addresses)
                page.point("by_group", series := vectors(groups, runs, SERIES))
                page.point("by_agent", vectors(runs, config.num_agents * job.keep_agents, SERIES))
                page.point("moments", moments := vectors(len(job.kept_steps), groups, MOMENTS))
                moments[..., ORIGIN : ORIGIN + WIDTH] = series[..., LAST:] = np.nan

    def numbers_of(self, group: int, name: str) -> np.ndarray:
        """A field's value in each of a group's agents, in the order of the runs and seats. None is NaN."""
        slot = self.program.agents[group].layout.slots[name]
        rows = self.agents[group].rows if self.agents else self.homes[self.seats["group_number"] == group]
        words = rows[..., slot.offset : slot.offset + slot.words].reshape(-1, slot.words)
        values = words[:, 0] & 1 if slot.dtype == "bool" else words[:, 0].view(slot.dtype)
        return np.where(words[:, -1] & 1, values, np.nan) if slot.kind == "optional" else values

    def _records(self, template: Template, *shape: int) -> Records:
        return Records(template, *shape, room=partial(scratch.lend, self.scratch))

    def _link(self) -> None:
        config, seed, runs, worlds, seats = self.job.config, self.job.source, self.runs, self.worlds, self.seats
        n, sizes = config.num_agents, [group.count for group in config.population.groups]
        worlds.point("seats", seats.addresses, n * np.arange(len(runs)), n)
        for name, states in zip(
            streams.WORLDS, streams.states(seed, streams.PLAY, runs, 2).swapaxes(0, 1), strict=True
        ):
            worlds.set(name, states)
        worlds.set("delivery", worlds["delivery"][0])  # which holds nothing of any one run
        seats.set("world", worlds.addresses[:, None])
        seats.set("place", np.arange(n))
        seats.set("agent_id", np.arange(1, n + 1))
        seats.set("group_number", np.repeat(np.arange(len(sizes)), sizes))
        seats.set("rng", streams.states(seed, streams.CHOICES, runs, n))
        if config.payout.features:
            seats.set("visitor.rng", streams.states(seed, streams.CONTEXTS, runs, n))
        if config.wiring:
            seats.set("neighbors.watches", np.repeat(config.watchers, sizes))
            self._link_neighbors()
        if config.evolution:
            (breeder,), self.turnovers = self.of(state.Breeder), self._records(self.program.turnover, len(runs))
            breeder["starters"][:] = self.program.tables["starts"][:, FUNCTION]
            self.homes = prepare_births(self.job, runs, seats, breeder, self.turnovers)
        else:
            self._seat_agents()

    def _seat_agents(self) -> None:
        config = self.job.config
        for group, (template, span) in enumerate(zip(self.program.agents, config.spans.values(), strict=True)):
            self.agents.append(agents := self._records(template, len(self.runs), len(span)))
            agents.set("world_seat", self.seats.addresses[:, span.start : span.stop])
            for name, values in config.drawn_parameters(group, self.job.source, self.runs).items():
                agents.set(name, values)
        self.seats.set("agent", np.hstack([agents.addresses for agents in self.agents]))

    def _link_neighbors(self) -> None:
        wiring, seed, runs, seats = self.job.config.wiring, self.job.source, self.runs, self.seats
        assert wiring
        starts, seen = by_agent([wiring.graph(seed, run)[1] for run in runs], wiring.places(seed, runs))
        run_of_link = np.repeat(np.arange(len(runs)), starts[:, -1] - starts[:, 0])
        firsts, degrees, shape = starts[:, :-1], np.diff(starts), self.program.findings.signal_shape
        seats.point("neighbors.seen", seats.addresses[run_of_link, seen], firsts, degrees)
        if self.program.shows:
            for name, dtype, row in (("arm", int, ()), ("reward", float, ()), ("signal", float, shape)):
                entries = np.zeros((starts[-1, -1] + WIDTH, *row), dtype)
                for field in (f"neighbors.{name}_entries", f"neighbors.{name}_view"):
                    seats.point(field, entries, firsts * entries[0].size, degrees, *row)
            has_shape = np.full(len(runs), int(shape in ((), (self.job.config.num_arms,))))
            seats.point("neighbors.has_shape", has_shape, np.arange(len(runs))[:, None], 1)

    def _link_stage(self) -> None:
        roster = np.zeros(min(LANES, len(self.runs)) * self.job.config.num_agents, np.int64)
        targets = [(0, 0)] * (FIRST_GROUP + len(self.program.agents))  # which the kernel fills in
        for helper in self.helpers:
            helper.set("stage", self.stage.addresses)
        targets += [(self.helpers[index].addresses.ctypes.data, count) for index, count in self.program.targets]
        arrays = {name: self.program.tables[name] for name in ("opening", "each_step", "closing")} | {
            "targets": np.array(targets, np.int64),
            "worlds": self.worlds.addresses,
            "roster": roster,
            "roster_addresses": roster,
            "starts": np.zeros(len(self.program.agents) * LANES + 2, np.int64),
            "kept_steps": self.job.kept_steps,
        }
        for name, array in arrays.items():
            self.stage.point(name, array)


def vectors(*shape: int) -> np.ndarray:
    return scratch.aligned(int(np.prod(shape))).view(float).reshape(shape)
