"""The two ways to play a block of runs: compiled, and in the Mesa model. They give the same tallies."""

from collections.abc import Callable, Iterator
from dataclasses import astuple

import numpy as np

from bandit_abm.engine import cache
from bandit_abm.engine.job import Job
from bandit_abm.engine.kernel import RECORD
from bandit_abm.engine.memory import Records, Template, addresses_of
from bandit_abm.engine.tallies import Tallies, record
from bandit_abm.model import TestbedModel
from bandit_abm.world import streams
from bandit_abm.world.contacts import by_agent

Report = Callable[[int], None]  # told of the pulls made; it may raise to stop the work
WORK_PER_CALL = 20_000_000  # see `work_per_step`; about 20 ms, so that a job stops promptly


class CompiledPlayer:
    def __init__(self, job: Job) -> None:
        self.job, plan = job, job.config
        parts = (plan.world, plan.arms, plan.drift, *plan.agents)
        self.world, self.arms, self.drift, *self.agents = (Template(part, plan.num_arms) for part in parts)
        self.arms_unit = cache.arms_unit(self.arms.layout, self.drift.layout)
        self.agent_units = [cache.agent_unit(template.layout) for template in self.agents]
        self.kernel = cache.play()

    def play(self, runs: range, report: Report) -> Tallies:
        job, out = self.job, Tallies(self.job, runs)
        worlds = self._worlds(runs, out.seats)
        addresses = worlds.addresses + RECORD
        arms, drifts = Records(self.arms, len(runs)), Records(self.drift, len(runs))
        arms.rows[:, 0], arms.rows[:, 1] = addresses, drifts.addresses + RECORD
        everyone = [arms, *self._groups(runs, addresses, out.seats)]
        units = np.array([
            (unit, records.addresses[0], records.rows.strides[0], len(records.rows) // len(runs))
            for unit, records in zip([self.arms_unit, *self.agent_units], everyone, strict=True)
        ])  # fmt: skip
        plan = job.config
        settles = plan.num_agents > 1 or plan.world.values["colliding"] or plan.world.values["mailed"]
        for first, last in self._stretches(len(runs)):
            self.kernel(
                units, addresses, plan.drift_spec is not None, settles, first, last,
                job.kept_steps.searchsorted(first), job.kept_steps, job.pull_rows,
                out.seats, out.spans, out.moments, out.pulls, out.consensus, out.scratch,
            )  # fmt: skip
            if last == job.measure_from - 1:
                out.seats_before[:] = out.seats
            report(out.seats.size * (last + 1 - first))
        return out

    def _worlds(self, runs: range, seats: np.ndarray) -> Records:
        worlds, seed = Records(self.world, len(runs)), self.job.seed
        worlds.point("seats", seats)
        states = streams.states(seed, runs)
        for i, name in enumerate(streams.GENERATORS):
            worlds.set(name, states[:, i])
        if wiring := self.job.config.wiring:
            starts, seen = by_agent([wiring.graph(seed, run)[1] for run in runs], wiring.places(seed, runs))
            worlds.point("contacts.starts", starts)
            worlds.point("contacts.seen", np.broadcast_to(seen, (len(runs), len(seen))))
        return worlds

    def _groups(self, runs: range, worlds: np.ndarray, seats: np.ndarray) -> Iterator[Records]:
        plan = self.job.config
        for group, span in enumerate(plan.spans.values()):
            agents = Records(self.agents[group], len(runs) * len(span))
            by_run = agents.rows.reshape(len(runs), len(span), -1)
            by_run[..., 0] = worlds[:, None]
            by_run[..., 1] = addresses_of(seats)[:, None] + seats.itemsize * np.arange(span.start, span.stop)
            for name, values in plan.drawn_parameters(group, self.job.seed, runs).items():
                agents.set(name, values)
            yield agents

    def _stretches(self, runs: int) -> Iterator[tuple[int, int]]:
        """The first and last step of each call. One ends just before `measure_from`."""
        length = max(1, WORK_PER_CALL // (runs * work_per_step(self.job)))
        for start, stop in ((1, self.job.measure_from), (self.job.measure_from, self.job.steps + 1)):
            for first in range(start, stop, length):
                yield first, min(first + length, stop) - 1


class MesaPlayer:
    def __init__(self, job: Job) -> None:
        self.job = job

    def play(self, runs: range, report: Report) -> Tallies:
        job, out = self.job, Tallies(self.job, runs)
        scratch = out.scratch.tolist()
        for i, run in enumerate(runs):
            model = TestbedModel(**job.config.arguments, rng=job.seed, run=run, collect_agents=False)
            seats, row = model.world.seats, 0
            for t in range(1, job.steps + 1):
                model.step()
                if t == job.kept_steps[row]:
                    pull_row = job.pull_rows[row]
                    record(
                        [seats], out.spans, out.moments[:, row], out.pulls[pull_row], out.consensus[i:], scratch,
                        i == 0, pull_row >= 0,
                    )  # fmt: skip
                    row += 1
                if t % 1000 == 0:
                    model.forget_history()
                if t == job.measure_from - 1:
                    out.seats_before[i] = list(map(astuple, seats))
                report(len(seats))
            out.seats[i] = list(map(astuple, seats))
        return out


def work_per_step(job: Job) -> int:
    """A rough count of the nanoseconds that one step of one run takes."""
    plan = job.config
    return plan.num_agents * (plan.num_arms + 10) + 10 * plan.num_edges
