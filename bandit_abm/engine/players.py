"""The two ways to play a block of runs: compiled, and in the Mesa model. They give the same tallies."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from bandit_abm import metrics
from bandit_abm.engine import tallies
from bandit_abm.engine.job import Job
from bandit_abm.engine.program import Program, Runs
from bandit_abm.engine.tallies import EARNED, MOST_REGRET, Tallies
from bandit_abm.engine.totals import Totals
from bandit_abm.metrics import ALL_FOUND_BEST, AVERAGE_REWARD, CONSENSUS, CURVES, INEQUALITY, MEASURES, REWARD
from bandit_abm.population import ALL

Report = Callable[[int], None]  # told of the pulls made; it may raise to stop the work
WORK_PER_CALL = 20_000_000  # see `Job.work_per_step`; about 20 ms, so that a job stops promptly
TOTALS = ("total_reward", "total_optimal", "total_collided")
OF_RUNS = [name for name, measure in MEASURES.items() if measure.over_run in ("mean", "last")]


def play_compiled(program: Program, runs: range, report: Report) -> Tallies:
    job, block = program.job, Runs(program, runs)
    before: dict[str, Any] = dict.fromkeys(TOTALS, 0.0)
    for first, last in stretches(job, len(runs)):
        block.play(first, last)
        if last == job.measure_from - 1:
            before = {name: block.seats[name].copy() for name in TOTALS}
        report(len(runs) * job.config.num_agents * (last + 1 - first))
    agents = by_agent(lambda name: block.seats[name], before, job.steps + 1 - job.measure_from)
    spans, n = job.config.reported_spans, job.config.num_agents
    by_group = [
        by_run({name: values[:, span.start : span.stop] for name, values in agents.items()}) for span in spans.values()
    ]
    found = {name: np.array([group[name] for group in by_group]) for name in by_group[0]}
    found[CONSENSUS.name] = (block.sums.agreeing / [len(span) for span in spans.values()]).T
    found[EARNED] = np.array([agents["total_reward"][:, span.start : span.stop].mean(1) for span in spans.values()])
    # Where the means stand still, the kernel looks at them in the first step only.
    found[MOST_REGRET] = np.tile(
        block.worlds["most_regret"] * (1 if program.means_move else job.steps), (len(spans), 1)
    )
    rows: dict[str, np.ndarray] = {}
    if job.keep_agents:
        labels = np.array([label for label, span in job.config.spans.items() for _ in span], object)
        rows = {
            "group": np.tile(labels, len(runs)),
            "run": np.repeat(runs, n),
            "agent": np.tile(np.arange(1, n + 1), len(runs)),
        }
        rows |= {name: values.ravel() for name, values in agents.items()}
    return Tallies(list(spans), *tallies.curves_of(block.sums, job, len(runs)), found, rows, n > 1)


def stretches(job: Job, runs: int) -> Iterator[tuple[int, int]]:
    """The first and last step of each call. One ends just before `measure_from`."""
    length = max(1, WORK_PER_CALL // (runs * job.work_per_step))
    for start, stop in ((1, job.measure_from), (job.measure_from, job.steps + 1)):
        for first in range(start, stop, length):
            yield first, min(first + length, stop) - 1


def by_agent(seats: Callable[[str], np.ndarray], before: dict[str, Any], steps: Any) -> dict[str, np.ndarray]:
    """Each agent's measures of a run, from its seat's totals now and `before` the measured steps."""
    reward, optimal, collided = ((seats(name) - before[name]) / steps for name in TOTALS)
    return {
        "reward": reward,
        "optimal": optimal,
        "regret": seats("regret").copy(),
        "total_reward": seats("total_reward").copy(),
        "found_best": seats("optimal") == 1,
        "collision_rate": collided,
    }


def by_run(agents: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """A group's measures, from its agents'. They are added in order, as in the model, to agree to the last bit."""
    means = {name: values.cumsum(1)[:, -1] / values.shape[1] for name, values in agents.items() if name in OF_RUNS}
    ranked = np.sort(agents["total_reward"]).T
    return means | {ALL_FOUND_BEST.name: agents["found_best"].all(1), INEQUALITY.name: metrics.inequality(ranked)}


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
        self.curves: dict[str, np.ndarray] = defaultdict(lambda: np.full((len(job.kept_steps), len(CURVES)), np.nan))
        self.pulls: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((len(job.pull_steps), job.config.num_arms)))
        self.whole: dict[str, Counter[str]] = defaultdict(Counter)  # sums over all steps
        self.measured: dict[str, Counter[str]] = defaultdict(Counter)  # and over those from `measure_from`
        self.last: dict[str, dict[str, float]] = {}
        self.before: dict[Any, list[float]] = {}  # each seat's totals before `measure_from`
        self.is_society = False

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
        runs = {name: np.array([[self.over_run(label, name)] for label in groups]) for name in OF_RUNS}
        runs[EARNED] = np.array([[self.whole[label][REWARD.name]] for label in groups])
        runs[MOST_REGRET] = np.full((len(groups), 1), model.world.most_regret)
        return Tallies(
            groups, counts, np.nan_to_num(curves), np.zeros_like(curves), pulls, runs, self.agents(), self.is_society
        )

    def add_step(self, t: int, row: int | None) -> None:
        job, board = self.job, self.model.world.scoreboard
        self.is_society |= len(board.everyone.seats) > 1
        self.last = {}
        for label, standing in ({ALL: board.everyone} | board.groups).items():
            if not standing.seats:
                continue
            found = self.last[label] = board.measures_of(standing)
            self.whole[label].update({"steps": 1, REWARD.name: found[REWARD.name]})
            if t >= job.measure_from:
                self.measured[label].update(found, steps=1)
            if row is not None:
                found[AVERAGE_REWARD.name] = self.whole[label][REWARD.name] / self.whole[label]["steps"]
                self.curves[label][row] = [found[name] for name in CURVES]
                if (pull_row := job.pull_rows[row]) < len(job.pull_steps):
                    arms = [seat.arm for seat in standing.seats]
                    self.pulls[label][pull_row] = np.bincount(arms, minlength=job.config.num_arms) / len(arms)
        for seat in board.everyone.seats if job.keep_agents else ():
            if t < job.measure_from or seat not in self.before:
                self.before[seat] = [getattr(seat, name) * (t < job.measure_from) for name in TOTALS]

    def over_run(self, label: str, name: str) -> float:
        if MEASURES[name].over_run == "last":
            return float(self.last[label][name]) if label in self.last else np.nan
        return self.measured[label][name] / self.measured[label]["steps"] if self.measured[label] else np.nan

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
        return index | by_agent(column, dict(zip(TOTALS, totals, strict=True)), steps)
