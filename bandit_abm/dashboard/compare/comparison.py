"""One comparison: its plan, its work and the replay of its runs."""

from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from bandit_abm.charts.palette import Palette
from bandit_abm.charts.view import Colors, View
from bandit_abm.dashboard import limits
from bandit_abm.dashboard.commands import command
from bandit_abm.dashboard.compare.differences import facts_of
from bandit_abm.dashboard.compare.question import populations
from bandit_abm.dashboard.compare.report import report, short_names
from bandit_abm.dashboard.compare.tasks import Task
from bandit_abm.dashboard.controls import typed
from bandit_abm.dashboard.controls.inputs import Inputs, blamed
from bandit_abm.dashboard.watch.view import Watch, run_totals
from bandit_abm.engine.job import Job
from bandit_abm.errors import InputError
from bandit_abm.experiments.compare import check_ranking, plan, run
from bandit_abm.experiments.estimates import why_none
from bandit_abm.experiments.findings import priced
from bandit_abm.experiments.ranking import measures_of
from bandit_abm.experiments.result import Result, file_of
from bandit_abm.experiments.statistics import known

ONLY_WATCHED = ("population", "run", "stop_at")
PLACES = {"best": 0, "median": 0.5, "worst": 1}


class Comparison(Task):
    def __init__(self, question: Inputs, arguments: dict[str, Any], agents: list[str], digests: dict[str, str]) -> None:
        self.agents = agents
        self.world = {name: value for name, value in arguments.items() if name not in ONLY_WATCHED}
        size = {name: question.value(name) for name in ("runs", "steps")}
        with blamed(question):
            # The command is given the same texts, so it names them alike.
            texts = [each.text for each in populations(question, arguments)]
            self.jobs = plan(texts, **size, **self.world)
            self.metrics, self.rank_by = metrics_of(self.jobs), question.value("rank_by")
            if self.rank_by not in (None, *self.metrics):
                raise InputError(f"rank_by cannot be {self.rank_by} in this set-up. Choose another.")
            limits.check_jobs(self.jobs.values())
            wanted = list(priced(self.jobs).values())
            self.priced = [] if why_none(wanted) or size["runs"] == 1 else wanted  # one run has no verdict
            limits.check_reruns(self.priced)
        settings = size | self.world | ({"rank_by": self.rank_by} if self.rank_by else {})
        self.command = command("compare", texts, settings, agents)
        self.key = " ".join([self.command, *digests.values()])
        self.facts = facts_of({name: str(value) for name, value in settings.items()}, self.jobs.values(), digests)
        self.watched = [((group.label, 0), g) for g, group in enumerate(arguments["population"].groups)]
        self.pinned_colors: Colors = ()
        self.colors: Colors = ()
        self.result: Result | None = None
        self.report: dict[str, Any] | None = None

    def replay(self, label: str, which: str) -> Watch:
        """`which` is "best", "median" or "worst" by the ranking's metric, or a run's number."""
        assert self.result is not None
        job = self.jobs[label]
        if which in PLACES:
            number, standing = ranked_run(self.result.losses(label), which, self.result.metric.heading)
        else:
            number, standing = run_number(which, job.runs), ""
        measured = self.result.outcomes[label].runs
        reward, optimal, regret = (measured[name][number, 0] for name in ("reward", "optimal", "regret"))
        totals = run_totals(reward, optimal, regret, job.config.payout.family == "bernoulli")
        story = (
            f"Run {number} of {short_names(self.result)[label]}{standing}. After {job.steps:,}"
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
        most_runs = limits.most_runs(self.jobs.values(), self.priced)
        palette = Palette(self.result, [*self.pinned_colors, *self.watched])
        self.colors = tuple(palette.worn.items())
        self.report = report(self.result, palette, most_runs) | {"command": self.command, "key": self.key}

    def file(self, name: str) -> bytes:
        """A figure has the page's colours."""
        assert self.result is not None
        return file_of(self.result, name, View(colors=self.colors))


def metrics_of(jobs: dict[str, Job]) -> list[str]:
    """Those that can rank these jobs."""
    found = []
    for name in measures_of(jobs.values()):
        with suppress(InputError):
            check_ranking(jobs, name)
            found.append(name)
    return found


def ranked_run(losses: np.ndarray, which: str, metric: str) -> tuple[int, str]:
    """The first run that has this place, and its standing in words."""
    ranked = np.sort(known(losses))
    if not len(ranked):
        raise InputError(f"No run has a value of {metric}. Type a run's number.")
    loss = ranked[min(int(PLACES[which] * len(ranked)), len(ranked) - 1)]
    tied = np.flatnonzero(np.isclose(losses, loss, rtol=1e-10, atol=0)).tolist()
    if len(tied) == len(ranked) > 1:
        return tied[0], f". All {len(tied):,} runs tie on {metric}, so none is the {which}"
    sharing = f"one of {len(tied):,} that tie for " * (len(tied) > 1)
    return tied[0], f", {sharing}the {which} of {len(ranked):,}"


def run_number(text: str, runs: int) -> int:
    digits = typed.number(text[:20], whole=True) or ""
    if not digits.isdecimal() or int(digits) >= runs:
        raise InputError(f"Type a run's number, from 0 to {runs - 1:,}.")
    return int(digits)
