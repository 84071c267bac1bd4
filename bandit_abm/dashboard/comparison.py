"""The Compare view: a job in a thread of its own, which the browser asks after."""

import threading
from concurrent.futures import CancelledError
from functools import partial
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from bandit_abm.charts.curves import lines_of
from bandit_abm.config import is_none
from bandit_abm.dashboard import limits
from bandit_abm.dashboard.commands import command
from bandit_abm.dashboard.inputs import Inputs, blamed, explained
from bandit_abm.dashboard.panels import echarts
from bandit_abm.dashboard.panels.curves import result_curves
from bandit_abm.dashboard.watch import Watch, run_totals
from bandit_abm.errors import InputError
from bandit_abm.experiments.compare import plan, run
from bandit_abm.experiments.result import Result
from bandit_abm.population import ALL, Group, Population
from bandit_abm.spec.limits import at_most, whole
from bandit_abm.spec.notation import blaming

DOWNLOADS = ("summary.csv", "curves.csv", "runs.csv", "pulls.csv", "differences.csv", "figure.png", "figure.pdf")


class Question:
    runs: Annotated[int, Field(ge=1, le=limits.RUNS)] = 1000
    steps: Annotated[int, Field(ge=1, le=limits.STEPS)] = 1000
    alone: bool = True
    together: bool = False
    others: str | None = None  # populations in the notation, one on each line


def populations(question: Inputs, arguments: dict[str, Any]) -> list[Population]:
    everyone: Population = arguments["population"]
    chosen = []
    if question.value("alone"):
        # Where agents meet, only populations of one size compare fairly. Elsewhere one agent tells as much as many.
        social = "network" in arguments or not is_none(arguments.get("collisions"))
        chosen += [Population([Group(g.spec, everyone.size if social else 1, g.label)]) for g in everyone.groups]
    if question.value("together"):
        chosen.append(everyone)
    with blaming("others"):
        for line in filter(str.strip, (question.value("others") or "").splitlines()):
            chosen.append(Population.parse(line))
            if any(group.spec.cls.reads_files for group in chosen[-1].groups):
                raise InputError("a rule that reads files can be given only on the command line.")
    if not chosen:
        raise InputError("there is nothing to compare. Tick a box, or write a population.")
    at_most("the number of populations", len(chosen), limits.POPULATIONS)
    return list({each.text: each for each in chosen}.values())


class Comparison:
    """Making one checks it. Work begins at `start`."""

    def __init__(self, question: Inputs, arguments: dict[str, Any], agents: list[str]) -> None:
        self.agents = agents
        self.world = {name: value for name, value in arguments.items() if name not in ("population", "run")}
        size = {name: question.value(name) for name in ("runs", "steps")}
        with blamed(question):
            chosen = populations(question, arguments)
            self.jobs = plan(named(chosen), **size, **self.world)
            limits.check_jobs(self.jobs.values())
        self.command = command("compare", chosen, size | self.world, agents)
        self.share, self.running, self.error = 0.0, False, ""
        self.result: Result | None = None
        self.report: dict[str, Any] | None = None

    def start(self) -> None:
        self.running = True
        threading.Thread(target=self._work, name="comparison", daemon=True).start()

    def cancel(self) -> None:
        self.running = False

    def replay(self, label: str, which: str) -> Watch:
        """`which` is "best", "median" or "worst" by final regret, or a run's number."""
        assert self.result is not None
        job, ranked = self.jobs[label], np.argsort(self.result.regrets(label), kind="stable").tolist()
        picks = {"best": ranked[0], "median": ranked[len(ranked) // 2], "worst": ranked[-1]}
        number = picks[which] if which in picks else whole("the run", as_number(which), 0, job.runs - 1)
        measured = self.result.outcomes[label].runs
        reward, optimal, regret = (measured[name][number, 0] for name in ("reward", "optimal", "regret"))
        totals = run_totals(reward, optimal, regret, job.config.payout.family == "bernoulli")
        story = (
            f"Run {number} of {label}{f', the {which} of {job.runs:,}' if which in picks else ''}. After {job.steps:,}"
            f" steps it had {', '.join(f'{name} {value}' for name, value in totals.items())}."
        )
        exact = {"population": job.config.population} | self.world | {"horizon": job.config.horizon}
        repeat = command("serve", [], exact | {"run": number}, self.agents)
        return Watch(partial(self.result.model, label, number), repeat, story)

    def _work(self) -> None:
        try:
            self.result = run(self.jobs, progress=self._progress)
            self.report = report(self.result) | {"command": self.command} if self.running else None
        except CancelledError:
            pass
        except Exception as error:
            self.error = explained(error)
        finally:
            self.running = False

    def _progress(self, share: float) -> None:
        if not self.running:
            raise CancelledError
        self.share = share


def named(chosen: list[Population]) -> Any:
    """Named by their groups' labels, since the full text may be too long for a legend."""
    names = [
        each.label if each.size == 1 else " + ".join(f"{g.count}*{g.label}" for g in each.groups) for each in chosen
    ]
    return dict(zip(names, chosen, strict=True)) if len(set(names)) == len(names) else chosen


def as_number(text: str) -> int | str:
    return int(text) if text.isdecimal() and len(text) < 20 else text


def report(result: Result) -> dict[str, Any]:
    table, lines = result.table(), lines_of(result)
    colors = {label: echarts.look(i)["color"] for i, (label, group) in enumerate(lines.values()) if group == 0}
    owners = [row.population if row.group == ALL else "" for row in result.summary.itertuples()]
    return {
        "caption": result.job.describe() + (". Bands and brackets are 95% intervals." if result.job.runs > 1 else "."),
        "legend": echarts.legend(list(lines)),
        "panels": result_curves(result),
        "headings": list(table),
        "rows": [
            {"cells": cells, "population": owner, "color": colors.get(owner)}
            for cells, owner in zip(table.to_numpy().tolist(), owners, strict=True)
        ],
        "verdict": [line for line in result.verdict().splitlines() if line],
        "notes": list(dict.fromkeys(outcome.note for outcome in result.outcomes.values() if outcome.note)),
        "downloads": [*DOWNLOADS, *["gains.csv"] * (not result.gains().empty)],
    }
