"""The two ways to play a block of runs: compiled, and in the Mesa model. They give the same tallies."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from numbers import Real
from typing import Any

import numpy as np

from bandit_abm.config import own_numbers
from bandit_abm.engine.compiled.block import Runs
from bandit_abm.engine.compiled.program import Program
from bandit_abm.engine.job import Job
from bandit_abm.engine.results import readout, tallies
from bandit_abm.engine.results.merging import Totals
from bandit_abm.engine.results.readout import OF_RUNS, TOTALS, by_agent
from bandit_abm.engine.results.tallies import EARNED, LAST_SHARE, MOST_REGRET, Tallies
from bandit_abm.metrics import AVERAGE_REWARD, MEASURES, REWARD, SHARE, column_of, measured
from bandit_abm.population import ALL

Report = Callable[[int], None]  # told of the pulls made; it may raise to stop the work
WORK_PER_CALL = 20_000_000  # see `Job.work_per_step`; about 20 ms, so that a job stops promptly


def play_compiled(program: Program, runs: range, report: Report) -> Tallies:
    job, block, skipped = program.job, Runs(program, runs), program.job.measure_from - 1
    before: dict[str, Any] = dict.fromkeys(TOTALS, 0.0)
    lives_before = np.zeros(1)
    for first, last in stretches(job, len(runs)):
        block.play(first, last)
        if last == skipped:
            before = {name: block.seats[name].copy() for name in TOTALS}
            lives_before = readout.lives(block, last) if block.nursery else lives_before
        report(len(runs) * job.config.num_agents * (last + 1 - first))
    groups = list(job.config.reported_spans)
    if block.nursery:
        joined = block.seats["joined"]
        before = {name: np.where(joined < skipped, totals, 0.0) for name, totals in before.items()}
        agents = by_agent(block.seats.__getitem__, before, job.steps - np.maximum(joined, skipped))
        found = readout.of_evolving_groups(block, agents, lives_before)
    else:
        agents = by_agent(block.seats.__getitem__, before, job.steps - skipped)
        found = readout.of_fixed_groups(block, agents)
    if job.config.tests:
        found |= readout.of_stopping(block)
    # Where the means stand still, the kernel looks at them in the first step only.
    most_regret = block.worlds["most_regret"] * (1 if program.means_move else job.steps)
    found[MOST_REGRET] = np.tile(most_regret, (len(groups), 1))
    rows = readout.agent_rows(block, agents) if job.keep_agents else {}
    curves, traits = tallies.curves_of(block.sums, job, len(runs)), tallies.traits_of(block.sums, job)
    return Tallies(groups, *curves, found, rows, job.config.num_agents > 1, traits)


def stretches(job: Job, runs: int) -> Iterator[tuple[int, int]]:
    """The first and last step of each call. One ends just before `measure_from`."""
    length = max(1, WORK_PER_CALL // (runs * job.work_per_step))
    for start, stop in ((1, job.measure_from), (job.measure_from, job.steps + 1)):
        for first in range(start, stop, length):
            yield first, min(first + length, stop) - 1


def play_in_mesa(job: Job, runs: range, report: Report) -> Tallies:
    totals = Totals(job)
    for run in runs:
        totals.add(MesaRun(job, run).play(report))
    return totals.tallies()


class MesaRun:
    """One run of the model, whose agents and groups may change as it goes."""

    def __init__(self, job: Job, run: int) -> None:
        self.job, self.run = job, run
        self.model = job.make_model(run, collect_agents=False)
        self.curves: dict[str, np.ndarray] = defaultdict(
            lambda: np.full((len(job.kept_steps), len(job.curves)), np.nan)
        )
        self.pulls: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((len(job.pull_steps), job.config.num_arms)))
        self.whole: dict[str, Counter[str]] = defaultdict(Counter)  # sums over all steps
        self.measured: dict[str, Any] = defaultdict(Counter)  # and over those from `measure_from`
        self.last: dict[str, dict[str, float]] = {}
        self.before: dict[Any, list[float]] = {}  # each seat's totals before `measure_from`
        self.is_society = False
        self.evolves = job.config.evolution is not None
        names = job.config.trait_names.items() if self.evolves else ()
        self.trait_columns = [column_of(name, label) for label, own in names for name in own]
        self.traits = np.zeros((len(job.kept_steps) * self.evolves, len(self.trait_columns)))

    def play(self, report: Report) -> Tallies:
        job, model, row = self.job, self.model, 0
        for t in range(1, job.steps + 1):
            job.step(model, t)
            self.add_step(t, row if t == job.kept_steps[row] else None)
            row += t == job.kept_steps[row]
            if t % 1000 == 0:
                model.forget_history()
            report(job.config.num_agents)
        groups = [ALL, *model.world.scoreboard.groups]
        curves, pulls = (np.array([each[label] for label in groups]) for each in (self.curves, self.pulls))
        counts = 1 - np.isnan(curves[..., 0])
        runs = {
            name: np.array([[self.over_run(label, name)] for label in groups])
            for name in measured(OF_RUNS, self.evolves, bool(job.config.tests))
        }
        if self.evolves:
            runs[LAST_SHARE] = np.array([[self.last.get(label, {}).get(SHARE.name, 0.0)] for label in groups])
        runs[EARNED] = np.array([[self.whole[label][REWARD.name]] for label in groups])
        runs[MOST_REGRET] = np.full((len(groups), 1), model.world.most_regret)
        traits = np.array([np.nan_to_num(self.traits), ~np.isnan(self.traits)])
        return Tallies(
            groups,
            counts,
            np.nan_to_num(curves),
            np.zeros_like(curves),
            pulls,
            runs,
            self.agents(),
            self.is_society,
            traits,
        )

    def add_step(self, t: int, row: int | None) -> None:
        job, board = self.job, self.model.world.scoreboard
        self.is_society |= len(board.everyone.seats) > 1
        self.last = {}
        for label, standing in ({ALL: board.everyone} | board.groups).items():
            if not standing.seats:
                continue
            found = self.last[label] = board.measures_of(standing)
            weight = found.get(SHARE.name, 1)  # with evolution, each pull counts alike, and not each step
            self.whole[label].update({"steps": weight, REWARD.name: weight * found[REWARD.name]})
            if t >= job.measure_from:
                self.measured[label].update({name: weight * value for name, value in found.items()}, steps=weight)
            if row is not None:
                found[AVERAGE_REWARD.name] = self.whole[label][REWARD.name] / self.whole[label]["steps"]
                self.curves[label][row] = [found[name] for name in job.curves]
                if (pull_row := job.pull_rows[row]) < len(job.pull_steps):
                    arms = [seat.arm for seat in standing.seats]
                    self.pulls[label][pull_row] = np.bincount(arms, minlength=job.config.num_arms) / len(arms)
        if self.evolves:
            self.before = {seat: self.before[seat] for seat in board.everyone.seats if seat in self.before}
            if row is not None:
                self.traits[row] = [board.row[column] for column in self.trait_columns]
        for seat in board.everyone.seats if job.keep_agents else ():
            if t < job.measure_from or seat not in self.before:
                self.before[seat] = [getattr(seat, name) * (t < job.measure_from) for name in TOTALS]

    def over_run(self, label: str, name: str) -> float:
        if name == SHARE.name:
            return self.measured[label]["steps"] / (self.job.steps + 1 - self.job.measure_from)
        if MEASURES[name].over_run == "last":
            return float(self.last[label][name]) if label in self.last else np.nan
        return self.measured[label][name] / self.measured[label]["steps"] if self.measured[label]["steps"] else np.nan

    def agents(self) -> dict[str, np.ndarray]:
        if not self.job.keep_agents:
            return {}

        def column(name: str) -> np.ndarray:
            return np.array([getattr(seat, name) for seat in self.before], object if name == "group" else float)

        totals = np.array(list(self.before.values())).T
        steps = column("step") - np.maximum(column("joined"), self.job.measure_from - 1)
        steps[steps < 1] = np.nan  # it left before the measured steps
        index = {
            "group": column("group"),
            "run": np.full(len(steps), self.run),
            "agent": np.array([seat.agent.unique_id for seat in self.before]),
        }
        rows = (
            index | self.inherited() | by_agent(column, dict(zip(TOTALS, totals, strict=True)), steps) | self.places()
        )
        if self.job.config.tests:
            rows |= readout.stopping_by_agent(column)
        for name in dict.fromkeys(name for names in self.job.config.own_numbers for name in names if name not in rows):
            owns = [name in own_numbers(type(seat.agent)) for seat in self.before]
            rows[name] = np.array(
                [as_number(getattr(s.agent, name)) if own else np.nan for s, own in zip(self.before, owns, strict=True)]
            )
        order = rows["agent"].argsort()
        return {name: values[order] for name, values in rows.items()}

    def inherited(self) -> dict[str, np.ndarray]:
        if not self.evolves:
            return {}
        rows = {"born": np.array([seat.joined for seat in self.before])}
        for kind, names in enumerate(self.job.config.trait_names.values()):
            for i, name in enumerate(names):
                known = rows.get(name, np.full(len(self.before), np.nan))
                rows[name] = np.array(
                    [s.traits[i] if s.kind == kind else x for s, x in zip(self.before, known, strict=True)]
                )
        return rows

    def places(self) -> dict[str, np.ndarray]:
        if not self.job.config.wiring:
            return {}
        grid, cells = self.model.grid, [seat.agent.cell or seat.last_cell for seat in self.before]
        seen_by = Counter(to for cell in grid for to in cell.connections.values() if grid.G.is_directed())
        return {
            "node": np.fromiter((cell and cell.coordinate for cell in cells), object),
            "degree": np.array([len(cell.connections) + seen_by[cell] if cell else 0 for cell in cells]),
        }


def as_number(value: Any) -> float:
    return float(value) if isinstance(value, Real | np.bool) else np.nan
