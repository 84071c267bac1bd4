"""One comparison: its plan, its work and the replay of its runs."""

from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from bandit_abm.dashboard import limits, typed
from bandit_abm.dashboard.commands import command
from bandit_abm.dashboard.inputs import Inputs, blamed
from bandit_abm.dashboard.question import populations
from bandit_abm.dashboard.report import report
from bandit_abm.dashboard.tasks import Task
from bandit_abm.dashboard.watch import Watch, run_totals
from bandit_abm.errors import InputError
from bandit_abm.experiments.compare import check_ranking, plan, run
from bandit_abm.experiments.estimates import why_none
from bandit_abm.experiments.findings import priced
from bandit_abm.experiments.result import Result

ONLY_WATCHED = ("population", "run", "stop_at")


class Comparison(Task):
    def __init__(self, question: Inputs, arguments: dict[str, Any], agents: list[str], digests: list[str]) -> None:
        self.agents = agents
        self.world = {name: value for name, value in arguments.items() if name not in ONLY_WATCHED}
        size = {name: question.value(name) for name in ("runs", "steps")}
        with blamed(question):
            # The command is given the same texts, so it names them alike.
            texts = [each.text for each in populations(question, arguments)]
            self.jobs = plan(texts, **size, **self.world)
            self.rank_by = (question.value("rank_by") or "").strip() or None
            check_ranking(self.jobs, self.rank_by)
            limits.check_jobs(self.jobs.values())
            wanted = list(priced(self.jobs).values())
            self.priced = [] if why_none(wanted) or size["runs"] == 1 else wanted  # one run has no verdict
            limits.check_reruns(self.priced)
        settings = size | self.world | ({"rank_by": self.rank_by} if self.rank_by else {})
        self.command = command("compare", texts, settings, agents)
        self.key = " ".join([self.command, *digests])
        self.settings = {name: str(value) for name, value in settings.items()}
        self.result: Result | None = None
        self.report: dict[str, Any] | None = None

    def replay(self, label: str, which: str) -> Watch:
        """`which` is "best", "median" or "worst" by the ranking's metric, or a run's number."""
        assert self.result is not None
        job, ranked = self.jobs[label], np.argsort(self.result.losses(label), kind="stable").tolist()
        picks = {"best": ranked[0], "median": ranked[len(ranked) // 2], "worst": ranked[-1]}
        number = picks[which] if which in picks else run_number(which, job.runs)
        measured = self.result.outcomes[label].runs
        reward, optimal, regret = (measured[name][number, 0] for name in ("reward", "optimal", "regret"))
        totals = run_totals(reward, optimal, regret, job.config.payout.family == "bernoulli")
        story = (
            f"Run {number} of {label}{f', the {which} of {job.runs:,}' if which in picks else ''}. After {job.steps:,}"
            f" steps it had {', '.join(f'{name} {value}' for name, value in totals.items())}."
        )
        exact = {"population": job.config.population} | self.world | {"horizon": job.config.horizon}
        which_run = {"run": number, "stop_at": None if job.steps == job.config.horizon else job.steps}
        repeat = command("serve", [], exact | which_run, self.agents)
        return Watch(partial(job.make_model, number, collect_agents=False), repeat, story, stop_at=job.steps)

    def work(self) -> None:
        first = len(self.jobs) / (len(self.jobs) + 2 * len(self.priced))  # of the work; a price takes two more plays
        self.result = run(self.jobs, progress=lambda share: self.progress(first * share), rank_by=self.rank_by)
        if self.priced:
            self.note = "Playing the runs again, to see what the usual test would conclude from them."
            with suppress(InputError):  # the verdict says why there is no price
                self.result.prices(lambda share: self.progress(first + (1 - first) * share))
        self.report = report(self.result) | {"command": self.command, "key": self.key}


def run_number(text: str, runs: int) -> int:
    digits = typed.number(text[:20], whole=True) or ""
    if not digits.isdecimal() or int(digits) >= runs:
        raise InputError(f"Type a run's number, from 0 to {runs - 1:,}.")
    return int(digits)
