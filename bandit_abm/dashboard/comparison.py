"""One comparison: a job in a thread of its own, which the browser asks after."""

import threading
from concurrent.futures import CancelledError
from functools import partial
from typing import Any

import numpy as np

from bandit_abm.dashboard import limits, typed
from bandit_abm.dashboard.advice import explained
from bandit_abm.dashboard.commands import command
from bandit_abm.dashboard.inputs import Inputs, blamed
from bandit_abm.dashboard.question import populations
from bandit_abm.dashboard.report import report
from bandit_abm.dashboard.watch import Watch, run_totals
from bandit_abm.errors import InputError
from bandit_abm.experiments.compare import plan, run
from bandit_abm.experiments.result import Result

ONLY_WATCHED = ("population", "run", "stop_at")


class Comparison:
    """Making one checks it. Work begins at `start`."""

    def __init__(self, question: Inputs, arguments: dict[str, Any], agents: list[str], digests: list[str]) -> None:
        self.agents = agents
        self.world = {name: value for name, value in arguments.items() if name not in ONLY_WATCHED}
        size = {name: question.value(name) for name in ("runs", "steps")}
        with blamed(question):
            # The command is given the same texts, so it names them alike.
            texts = [each.text for each in populations(question, arguments)]
            self.jobs = plan(texts, **size, **self.world)
            limits.check_jobs(self.jobs.values())
        self.command = command("compare", texts, size | self.world, agents)
        self.key = " ".join([self.command, *digests])  # equal keys give equal results
        self.settings = {name: str(value) for name, value in (size | self.world).items()}
        self.share, self.running, self.error = 0.0, False, ""
        self.result: Result | None = None
        self.report: dict[str, Any] | None = None

    def start(self) -> None:
        self.running = True
        threading.Thread(target=self._work, name="comparison", daemon=True).start()

    def cancel(self) -> None:
        self.running = False

    def replay(self, label: str, which: str) -> Watch:
        """`which` is "best", "median" or "worst" by final regret (or fitness, with evolution), or a run's number."""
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

    def _work(self) -> None:
        try:
            self.result = run(self.jobs, progress=self._progress)
            self.report = report(self.result) | {"command": self.command, "key": self.key}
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


def run_number(text: str, runs: int) -> int:
    digits = typed.number(text[:20], whole=True) or ""
    if not digits.isdecimal() or int(digits) >= runs:
        raise InputError(f"Type a run's number, from 0 to {runs - 1:,}.")
    return int(digits)
