"""A job's compiled units, and blocks of its runs in memory."""

import ctypes

import numpy as np

from bandit_abm.engine import cache, scratch, tallies
from bandit_abm.engine.job import Job
from bandit_abm.engine.layout import Arrays, Layout, Uncompilable
from bandit_abm.engine.memory import Records, Template
from bandit_abm.engine.stage import AGENT_PHASES, LANES, STAGE_ARRAYS, WORLD_PHASES, KernelSeat, Stage
from bandit_abm.spec.parts import Part
from bandit_abm.spec.registry import is_ours
from bandit_abm.world import streams
from bandit_abm.world.contacts import by_agent

UNIT = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_int64] * 4)


class Program:
    """A job's classes, compiled, and the rows that each of its runs starts from."""

    def __init__(self, job: Job, arrays: Arrays) -> None:
        self.job, config, k = job, job.config, job.config.num_arms
        seat = Part.of(KernelSeat, 0, **config.seat.values, learns_alone=not (config.is_late or config.wiring))
        self.means_move = config.drift_spec is not None or not is_ours(config.arms.cls)
        stage = Part.of(
            Stage,
            0,
            means_move=self.means_move,
            drifts=config.drift_spec is not None,
            settles=config.num_agents > 1 or config.collisions is not None or config.is_late,
            is_alone=config.num_agents == 1,
        )
        self.world, self.seat, self.stage, *self.agents = (
            Template(part, Layout(part, arrays | {Stage: STAGE_ARRAYS}), k)
            for part in (config.world, seat, stage, *config.agents)
        )
        # Each unit's layout hides what it does not use, so that it is not compiled anew when that changes.
        any_seat = self.seat.layout
        any_world = self.world.layout.linking(seats=any_seat, arms=None, drift=None)
        seats = [any_seat.linking(agent=each.layout, world=any_world, seen=any_seat) for each in self.agents]
        self.units = {
            "world_unit": np.array(cache.addresses(WORLD_PHASES, self.world.layout.linking(seats=any_seat))),
            "agent_units": np.array([cache.addresses(AGENT_PHASES, each) for each in seats]),
        }
        self.play = UNIT(*cache.addresses(("play",), self.stage.layout.linking(worlds=any_world, roster=any_seat)))


class Runs:
    """Some runs of a program, from their start. It must stay in the thread that made it, whose scratch it uses."""

    def __init__(self, program: Program, runs: range) -> None:
        self.program, self.job, self.runs = program, program.job, runs
        self.scratch = scratch.fresh()
        self.worlds = Records(program.world, len(runs))
        self.seats = Records(program.seat, len(runs), self.job.config.num_agents)
        self.agents = [
            Records(template, len(runs), group.count)
            for template, group in zip(program.agents, self.job.config.population.groups, strict=True)
        ]
        self.sums = tallies.Sums(self.job, len(runs))
        self._link()
        self.stage = self._stage()

    def play(self, first_step: int, last_step: int) -> None:
        self.stage.set("first_step", first_step)
        self.stage.set("last_step", last_step)
        self.stage.set("first_row", self.job.kept_steps.searchsorted(first_step))
        result = np.zeros(1)
        if self.program.play(result.ctypes.data, self.scratch.ctypes.data, self.stage.addresses.ctypes.data, 1) > 0:
            raise Uncompilable(*scratch.last_error(self.scratch))

    def _link(self) -> None:
        config, seed, runs, worlds, seats = self.job.config, self.job.seed, self.runs, self.worlds, self.seats
        n = config.num_agents
        worlds.point("seats", seats.addresses, n * np.arange(len(runs)), n)
        for name, states in zip(
            streams.WORLDS, streams.states(seed, streams.PLAY, runs, 2).swapaxes(0, 1), strict=True
        ):
            worlds.set(name, states)
        seats.set("world", worlds.addresses[:, None])
        seats.set("rng", streams.states(seed, streams.CHOICES, runs, n))
        seats.set("agent", np.hstack([agents.addresses for agents in self.agents]))
        for group, (agents, span) in enumerate(zip(self.agents, config.spans.values(), strict=True)):
            seats["kind"][:, span.start : span.stop] = group
            for name, values in config.drawn_parameters(group, seed, runs).items():
                agents.set(name, values)
        if wiring := config.wiring:
            starts, seen = by_agent([wiring.graph(seed, run)[1] for run in runs], wiring.places(seed, runs))
            run_of_link = np.repeat(np.arange(len(runs)), starts[:, -1] - starts[:, 0])
            seats.point("seen", seats.addresses[run_of_link, seen], starts[:, :-1], np.diff(starts))

    def _stage(self) -> Records:
        job, stage = self.job, Records(self.program.stage, 1)
        roster = np.zeros(min(LANES, len(self.runs)) * job.config.num_agents, np.int64)
        arrays = self.program.units | vars(self.sums) | {
            "worlds": self.worlds.addresses,
            "roster": roster,
            "roster_addresses": roster,
            "starts": np.zeros(len(self.agents) * LANES + 2, np.int64),
            "kept_steps": job.kept_steps,
            "pull_rows": job.pull_rows,
            "tally": np.zeros(job.config.num_arms, np.int64),
        }  # fmt: skip
        for name, array in arrays.items():
            stage.point(name, array, 0, *array.shape)
        return stage
