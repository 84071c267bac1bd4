"""What a comparison found, as numbers."""

from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from bandit_abm.agents import ExploreThenCommitAgent, RandomAgent
from bandit_abm.engine.job import Job
from bandit_abm.engine.outcome import Outcome
from bandit_abm.experiments import tables
from bandit_abm.experiments.statistics import UNSEEN, critical_value, paired

DIFFERENCES = ["a", "b", "difference", "low", "high", "p_a_wins", "range_low", "range_high"]
GAINS = ["population", "baseline", "gain", "low", "high", "range_low", "range_high", "ended_on_best"]


def league_of(job: Job) -> int:
    """Equal for jobs whose regret is measured from the same best."""
    return job.config.num_agents if job.config.collisions else 0


class Findings:
    """Tables are made when first asked for, with the populations ranked by final regret where that is fair."""

    def __init__(self, jobs: dict[str, Job], outcomes: dict[str, Outcome]) -> None:
        self.jobs, self.outcomes = jobs, outcomes
        self.job = next(iter(jobs.values()))  # for what all of them share
        self.ranking = sorted(jobs, key=lambda label: self.regrets(label).mean())
        # Those whose regrets can be compared, least first. With collisions, each size has its own best.
        self.leagues: dict[int, list[str]] = {}
        for label in self.ranking:
            self.leagues.setdefault(league_of(jobs[label]), []).append(label)
        if len(self.leagues) > 1:
            self.ranking = sorted(jobs, key=lambda label: -outcomes[label].runs["reward"][:, 0].mean())

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each population and group: means over runs, with 95% intervals as _low and _high."""
        return self._table(tables.summary)

    @cached_property
    def curves(self) -> pd.DataFrame:
        """A row for each population, group and step: means over runs, with standard errors as _se."""
        return self._table(tables.curves)

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row for each population, group and run."""
        return self._table(tables.runs)

    @cached_property
    def pulls(self) -> pd.DataFrame:
        """Each arm's share of the pulls, by population, group and step."""
        return self._table(tables.pulls)

    @cached_property
    def agents(self) -> pd.DataFrame | None:
        """With `keep_agents=True`, a row for each run and agent, with its drawn parameters. Otherwise None."""
        if not self.job.keep_agents:
            return None
        return tables.stacked((label, tables.agents(self.jobs[label], self.outcomes[label])) for label in self.ranking)

    def differences(self) -> pd.DataFrame:
        """Final regret of a minus b, paired by run. The intervals of all pairs hold together 95% of the time."""
        return self.differences_of(pair for league in self.leagues.values() for pair in combinations(league, 2))

    def differences_of(self, pairs: Iterable[tuple[str, str]]) -> pd.DataFrame:
        rows = [{"a": a, "b": b} | paired(self.regrets(a), self.regrets(b), self.num_pairs) for a, b in pairs]
        return pd.DataFrame(rows, columns=DIFFERENCES)

    def gains(self) -> pd.DataFrame:
        """The successes (or reward) that an agent earns in a run beyond `random` and `explore_then_commit`."""
        rows, trials = [], self.job.config.payout.trials
        for baseline in filter(self._is_ab_test, self.jobs):
            for label in self.ranking:
                if label != baseline and league_of(self.jobs[label]) == league_of(self.jobs[baseline]):
                    gain = paired(trials * self.regrets(baseline), trials * self.regrets(label), self.num_pairs)
                    # Regret gives the mean with less noise, but its range would leave out the luck of the rewards.
                    earned = paired(trials * self.earnings(label), trials * self.earnings(baseline))
                    ends = (gain["low"], gain["high"], earned["range_low"], earned["range_high"])
                    rows.append((label, baseline, gain["difference"], *ends, self.ended_on_best(label)))
        return pd.DataFrame(rows, columns=GAINS)

    def band(self, label: str, group: int, metric: str) -> tuple[np.ndarray, np.ndarray]:
        """A curve, and how far its 95% band reaches to either side."""
        curves, zeros = self.outcomes[label].curves, np.zeros(len(self.job.kept_steps))
        if metric not in curves:
            return zeros + tables.stand_in(metric), zeros
        reach = critical_value(self.job.runs) * curves[f"{metric}_se"][:, group] if self.job.runs > 1 else zeros
        return curves[metric][:, group], reach

    def regrets(self, label: str) -> np.ndarray:
        """A population's final regret in each run."""
        return self.outcomes[label].runs["regret"][:, 0]

    def earnings(self, label: str) -> np.ndarray:
        """What one of a population's agents earned on average, in each whole run."""
        outcome = self.outcomes[label]
        return outcome.runs["reward"][:, 0] * self.job.steps if outcome.earned is None else outcome.earned

    def margin(self, label: str) -> float:
        """The most that bad runs, too rare to have come up, could add to a population's mean regret."""
        most = self.outcomes[label].most_regret
        return UNSEEN / self.job.runs * (self.regrets(label).max() if most is None else most)

    def ended_on_best(self, label: str) -> float:
        """The share of runs in which all of a population's last pulls were optimal."""
        return float(self.outcomes[label].runs["all_found_best"][:, 0].mean())

    @property
    def num_pairs(self) -> int:
        return sum(len(league) * (len(league) - 1) // 2 for league in self.leagues.values())

    def _table(self, columns: Callable[[Outcome], tables.Columns]) -> pd.DataFrame:
        return tables.stacked((label, columns(self.outcomes[label])) for label in self.ranking)

    def _is_ab_test(self, label: str) -> bool:
        return all(part.cls in (RandomAgent, ExploreThenCommitAgent) for part in self.jobs[label].config.agents)
