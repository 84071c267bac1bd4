"""Plays a block of runs in the Mesa model, and gives what the compiled back end would."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from numbers import Real
from typing import Any

import numpy as np

from bandit_abm.config import own_numbers
from bandit_abm.engine.compiled.kernels.state import AGENT, PULL
from bandit_abm.engine.job import Job, Report
from bandit_abm.engine.results.merging import Totals, joined, widened
from bandit_abm.engine.results.tallies import Arrays, Tallies, agent_columns, as_trials, over_run, run_columns
from bandit_abm.measures.base import Measure
from bandit_abm.measures.names import ALL
from bandit_abm.measures.scoreboard import Series, reader_of
from bandit_abm.world.samples import add_result


def tally(job: Job, runs: range, report: Report) -> Tallies:
    totals = Totals(job)
    for run in runs:
        totals.add(MesaRun(job, run, report).tally())
    return totals.tallies()


def trace(job: Job, runs: range, report: Report) -> Arrays:
    return joined([getattr(MesaRun(job, run, report), job.detail)() for run in runs], 0)


class MesaRun:
    """One run of the model, whose agents and groups may change as it goes."""

    def __init__(self, job: Job, run: int, report: Report) -> None:
        self.job, self.run, self.report = job, run, report
        self.model = job.make_model(run, collect_agents=False)
        self.board = self.model.world.scoreboard
        self.by_group: dict[str, dict[str, Series]] = defaultdict(dict)
        self.by_seat: dict[Any, dict[str, Series]] = defaultdict(dict)

    def steps(self) -> Iterator[int]:
        for t in range(1, self.job.steps + 1):
            self.job.step(self.model, t)
            yield t
            if t % 1000 == 0:
                self.model.forget_history()
            self.report(self.job.config.num_agents)

    def tally(self) -> Tallies:
        job, board, config, row = self.job, self.board, self.job.config, 0
        shown: dict[tuple[str, str], np.ndarray] = defaultdict(lambda: np.full(len(job.kept_steps), np.nan))
        pulls: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((len(job.pull_steps) + 1, config.num_arms)))
        trait_columns = [column for _, columns in board.of_traits for column in columns.values()]
        traits, is_society = np.zeros((len(job.kept_steps) * bool(config.evolution), len(trait_columns))), False
        board.listeners.append(self.add_step)
        for t in self.steps():
            is_society |= len(board.members[ALL]) > 1
            if t == job.kept_steps[row]:
                for label, seats in board.members.items():
                    for name, own in self.by_group[label].items():
                        shown[name, label][row] = own.last
                    arms = np.bincount([seat.arm for seat in seats], minlength=config.num_arms) if seats else 0
                    pulls[label][job.pull_rows[row]] = arms / max(len(seats), 1)
                traits[row : row + 1] = [board.row[column] for column in trait_columns]
                row += 1
        groups, payment = list(board.members), self.model.world.payment
        curves = {n: np.array([shown[n, label] for label in groups]) for n, m in board.measures.items() if m.title}
        series = {each: parts[..., None] for each, parts in self.series([self.by_group[label] for label in groups])}
        return Tallies(
            groups=groups,
            measures=board.measures,
            curves={name: np.array([own == own, np.nan_to_num(own), 0 * (own > 0)]) for name, own in curves.items()},
            pulls=np.array([pulls[label][:-1] for label in groups]),
            runs=run_columns(series, payment.most_regret, payment.history),
            agents=self.agents() if job.keep_agents else {},
            is_society=is_society,
            traits=np.array([np.nan_to_num(traits), ~np.isnan(traits)]),
        )

    def add_step(self, t: int) -> None:
        job, board, everyone = self.job, self.board, self.board.members[ALL]
        if job.config.evolution and job.keep_agents:  # only the living get rows
            self.by_seat = defaultdict(dict, {seat: self.by_seat[seat] for seat in everyone})
        if t == job.measure_from:
            for series in (s for own in (*self.by_group.values(), *self.by_seat.values()) for s in own.values()):
                if not series.measure.running:
                    series.total = series.weight = 0.0
        for label, seats in board.members.items():
            own, share = self.by_group[label], len(seats) / max(len(everyone), 1) if job.config.evolution else 1
            for name, each in board.measures.items():
                if each.title or t == job.steps:
                    (own.get(name) or own.setdefault(name, Series(each))).add(board.value(each, label), share)
        for seat in everyone if job.keep_agents else ():
            own = self.by_seat[seat]
            for name, each in board.measures.items():
                if each.of != "world":
                    (own.get(name) or own.setdefault(name, Series(each))).add(reader_of(each)(seat))

    def series(self, owners: list[Any]) -> Iterator[tuple[Measure, np.ndarray]]:
        """Each measure's total, weight and last value, by group or agent."""
        for name, each in self.board.measures.items():
            found = [own.get(name) or Series(each) for own in owners]
            yield each, np.array([(series.total, series.weight, series.last) for series in found], float).T

    def agents(self) -> Arrays:
        config, seats = self.job.config, sorted(self.by_seat, key=lambda seat: seat.agent.unique_id)
        rows = {
            "group": np.array([seat.group for seat in seats], object),
            "run": np.full(len(seats), self.run),
            "agent": np.array([seat.agent.unique_id for seat in seats]),
        }
        if config.evolution:
            rows["born"] = np.array([seat.joined for seat in seats])
            for kind, names in enumerate(config.trait_names.values()):
                for i, name in enumerate(names):
                    own = [seat.lineage.kind == kind for seat in seats]
                    rows[name] = np.where(own, [seat.lineage.traits[i] for seat in seats], rows.get(name, np.nan))
        series = self.series([self.by_seat[seat] for seat in seats])
        rows |= agent_columns({each: over_run(each, *parts) for each, parts in series})
        if config.wiring:
            rows |= self.places([getattr(seat.agent, "_last_cell", None) for seat in seats])
        for name in dict.fromkeys(name for names in config.own_numbers for name in names if name not in rows):
            rows[name] = np.array([own_number(seat.agent, name) for seat in seats])
        return rows

    def places(self, cells: list[Any]) -> Arrays:
        grid = self.model.grid
        seen_by = Counter(to for cell in grid for to in cell.connections.values() if grid.G.is_directed())
        return {
            "node": np.fromiter((cell and cell.coordinate for cell in cells), object),
            "degree": np.array([len(cell.connections) + seen_by[cell] if cell else 0 for cell in cells]),
        }

    # The details that a job may be played again for.

    def arms(self) -> Arrays:
        sample, world = np.zeros(self.job.trace_shape), self.model.world
        for _ in self.steps():
            for seat in world.seats:
                add_result(sample, seat.arm, seat.reward)
        moved = np.array([world.payment.has_moved])
        return {"samples": sample[None], "true_means": world.payment.means[None], "moved": moved}

    def trials(self) -> Arrays:
        groups, rows = [], []
        for _ in self.steps():
            for seat in self.model.world.seats:
                groups.append(seat.group)
                rows.append(row := np.zeros(self.job.trace_shape[1]))
                row[AGENT] = seat.agent.unique_id
                seat.write(row[None, PULL:], 0)
        return as_trials(np.full(len(rows), self.run), np.array(groups, object), np.array(rows))

    def curves(self) -> Arrays:
        found, groups = self.tally(), list(self.job.config.reported_spans)
        own = {name: np.where(counts > 0, means, np.nan) for name, (counts, means, _) in found.curves.items()}
        return {name: widened(values, found.groups, groups, np.nan)[None] for name, values in own.items()}


def own_number(agent: Any, name: str) -> float:
    value = getattr(agent, name) if name in own_numbers(type(agent)) else None
    return float(value) if isinstance(value, Real | np.bool) else np.nan
