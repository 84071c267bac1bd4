"""What a comparison found, as numbers."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bandit_abm.agents import ExploreThenCommitAgent, RandomAgent
from bandit_abm.charts.source import Spread
from bandit_abm.engine.job import Job, Progress
from bandit_abm.engine.results.outcome import Outcome
from bandit_abm.experiments import estimates, tables
from bandit_abm.experiments.estimates import Price, refuse, refuse_moved, too_many_rows, why_none
from bandit_abm.experiments.ranking import league_of, measures_of, met_other_means
from bandit_abm.experiments.statistics import ALPHA, UNSEEN, critical_value, known, mean_interval, paired
from bandit_abm.experiments.tables import Columns
from bandit_abm.measures.builtin import FITNESS, REGRET, REWARD, TOTAL_REWARD

if TYPE_CHECKING:
    from bandit_abm.engine.details import Pooled

AB_TESTS = {RandomAgent, ExploreThenCommitAgent}


def ab_tests(jobs: dict[str, Job]) -> list[str]:
    """The baselines of `gains`. With evolution or in a game there are none."""
    if any(job.config.evolution or job.config.payout.is_game for job in jobs.values()):
        return []
    return [label for label, job in jobs.items() if {part.cls for part in job.config.agents} <= AB_TESTS]


def priced(jobs: dict[str, Job]) -> dict[str, Job]:
    """Those whose gain over an A/B test the verdict gives, and those tests."""
    sizes = Counter(map(league_of, jobs.values()))
    leagues = {league for label in ab_tests(jobs) if sizes[league := league_of(jobs[label])] > 1}
    return {label: job for label, job in jobs.items() if league_of(job) in leagues}


class Findings:
    """The part of `Result` that holds the ranking and the tables, and all else that the verdict is worked out from."""

    def __init__(
        self, jobs: dict[str, Job], outcomes: dict[str, Outcome], workers: int | None = None, rank_by: str | None = None
    ) -> None:
        self.jobs, self.workers, self.measures = jobs, workers, measures_of(outcomes.values())
        self.job = next(iter(jobs.values()))  # for what all of them share
        self.evolves = any(job.config.evolution for job in jobs.values())
        self.affects_means = self.job.config.affects_means or met_other_means((jobs[k], outcomes[k]) for k in jobs)
        default = FITNESS if self.evolves else REWARD if self.affects_means else REGRET
        self.metric = self.measures[rank_by] if rank_by else default
        measured_steps, derived = self.job.steps + 1 - self.job.measure_from, {self.metric.name, default.name}
        self.outcomes = {label: tables.with_derived(own, derived, measured_steps) for label, own in outcomes.items()}
        mean_losses = {label: mean_interval(known(self.losses(label)))[0] for label in jobs}
        self.unranked = [label for label in jobs if np.isnan(mean_losses[label])]  # they have no value of the metric
        self.ranking = sorted((label for label in jobs if label not in self.unranked), key=mean_losses.__getitem__)
        # Those that can be compared, best first. With collisions, each size has its own best to measure regret from.
        self.leagues: dict[int, list[str]] = {}
        for label in self.ranking:
            is_split = self.metric is REGRET and not self.evolves
            self.leagues.setdefault(league_of(jobs[label]) if is_split else 0, []).append(label)
        if len(self.leagues) > 1:
            self.ranking = sorted(jobs, key=lambda label: -outcomes[label].runs["reward"][:, 0].mean())
        self.ranking += self.unranked
        # What was not kept is found by playing the runs again, once, when it is first asked for.
        self._pooled: dict[tuple[str, bool], Pooled] = {}  # by label, and whether the arms were made equal
        self._spreads: dict[str, Spread] = {}

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each population and group, with the mean of each metric over the runs.

        The columns that end in `_low` and `_high` are 95% confidence intervals.
        """
        return self._table(tables.summary)

    @cached_property
    def curves(self) -> pd.DataFrame:
        """The learning curves, with a row for each population, group and step, and means over the runs.

        The columns that end in `_se` are standard errors. Runs of over 10,000 steps keep a selection of their steps.
        """
        return self._table(tables.curves)

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row for each population, group and run, with each metric of that run."""
        return self._table(tables.runs)

    @cached_property
    def pulls(self) -> pd.DataFrame:
        """A row for each population, group, step and arm, with that arm's `share` of the pulls."""
        return self._table(tables.pulls)

    @cached_property
    def traits(self) -> pd.DataFrame:
        """With evolution, a row for each population, group, evolving `parameter` and step, with its `mean`."""
        return self._table(tables.traits)

    @cached_property
    def agents(self) -> pd.DataFrame | None:
        """A row for each population, run and agent, with its group, its drawn parameters and its metrics.

        It is None unless `compare` was given `keep_agents=True`.
        """
        if not self.job.keep_agents:
            return None
        return tables.stacked((label, tables.agents(self.jobs[label], self.outcomes[label])) for label in self.ranking)

    def differences(self) -> pd.DataFrame:
        """Compare each pair of populations by the metric that ranks them, paired by run.

        Returns:
            A row for each pair `a` and `b`. `difference` is the mean of a minus b, and `low` and `high` are its
            confidence interval. By the Bonferroni correction, all the intervals hold together at least 95% of the time.
            `p_a_wins` is the share of runs in which a does better, with ties counting half. `range_low` and
            `range_high` hold the middle 95% of the runs' differences.
        """
        table = self.paired(self.losses, [pair for each in self.leagues.values() for pair in combinations(each, 2)])
        if not self.metric.lower_is_better:
            ends = ["difference", "low", "high", "range_low", "range_high"]
            table[ends] = -table[["difference", "high", "low", "range_high", "range_low"]].to_numpy()
        return table

    def gains(self) -> pd.DataFrame:
        """Find the extra successes, or reward, that an agent earns in a run over an A/B test.

        The A/B tests are the populations that have only `random` or `explore_then_commit` agents.

        Returns:
            A row for each `population` and `baseline`. `gain` is the mean, and `low` and `high` are its confidence
            interval, corrected as in `differences`. `range_low` and `range_high` hold the middle 95% of the runs'
            gains. `ended_on_best` is the share of runs in which all of the population's last pulls were optimal. It is
            empty without a baseline, in a game, and with evolution.
        """
        league = {label: league_of(self.jobs[label]) for label in self.ranking}
        pairs = [(a, b) for b in ab_tests(self.jobs) for a in league if a != b and league[a] == league[b]]
        trials = self.job.config.payout.trials
        gain = earned = self.paired(lambda label: trials * self.earnings(label), pairs)
        if self.metric is REGRET and not self.affects_means:
            # Regret gives the mean with less noise, but its range would leave out the luck of the rewards.
            gain = self.paired(lambda label: -trials * self.regrets(label), pairs)
        table = gain[["a", "b", "difference", "low", "high"]].join(earned[["range_low", "range_high"]])
        table["ended_on_best"] = table["a"].map({label: self.ended_on_best(label) for label in self.jobs})
        return table.rename(columns={"a": "population", "b": "baseline", "difference": "gain"})

    def band(self, label: str, group: int, metric: str) -> np.ndarray:
        """Three rows: a curve, and the lower and upper ends of its 95% band."""
        curves, zeros = self.outcomes[label].curves, np.zeros(len(self.job.kept_steps))
        if metric not in curves:
            return np.tile(zeros + tables.stand_in(metric), (3, 1))
        reach = critical_value(self.job.runs) * curves[f"{metric}_se"][:, group] if self.job.runs > 1 else zeros
        return curves[metric][:, group] + np.outer([0, -1, 1], reach)

    def regrets(self, label: str) -> np.ndarray:
        """A population's final regret in each run."""
        return self.outcomes[label].runs["regret"][:, 0]

    def losses(self, label: str) -> np.ndarray:
        """What a population is judged by in each run, where less is better."""
        name, runs = self.metric.name, self.outcomes[label].runs
        values = 1.0 * runs[name][:, 0] if name in runs else np.full(self.job.runs, tables.stand_in(name))
        return values if self.metric.lower_is_better else -values

    def earnings(self, label: str) -> np.ndarray:
        """What one of a population's agents earned on average, in each whole run."""
        outcome = self.outcomes[label]
        return outcome.runs["reward"][:, 0] * self.job.steps if outcome.earned is None else outcome.earned

    def margin(self, label: str) -> float:
        """The most that bad runs, too rare to have come up, could add to a population's mean loss."""
        most, steps = None if self.job.config.payout.is_game else self.outcomes[label].most_regret, self.job.steps
        shares_of_most = {REWARD: 1 / steps, FITNESS: 1 / steps, TOTAL_REWARD: 1 - (self.job.measure_from - 1) / steps}
        if most is not None and (self.metric is REGRET or (self.metric in shares_of_most and not self.affects_means)):
            span = most * shares_of_most.get(self.metric, 1)
        else:
            span = 1 if self.metric.is_share else np.ptp(known(np.concatenate(list(map(self.losses, self.jobs)))))
        return UNSEEN / len(known(self.losses(label))) * span

    def ended_on_best(self, label: str) -> float:
        """The share of runs in which all of a population's last pulls were optimal."""
        return float(self.outcomes[label].runs["all_found_best"][:, 0].mean())

    def prices(self, progress: Progress | None = None) -> dict[str, Price]:
        """What the verdict quotes beside `gains()`. A study has stored what it takes, and one arm has no test."""
        found = {label: self.outcomes[label].estimates for label in priced(self.jobs)}
        if not all(found.values()):
            found = self.estimates_of(found, ALPHA, progress)
        refuse_moved(found.values())
        return {name: estimates.price(own, self.jobs[name]) for name, own in found.items() if len(own["bias"]) > 1}

    def estimates_of(self, labels: Collection[str], alpha: float, progress: Progress | None) -> dict[str, Columns]:
        refuse(why_none([self.jobs[label] for label in labels]))
        self.pool(labels, True, progress)
        return {name: estimates.figures(self._pooled[name, False], self._pooled[name, True], alpha) for name in labels}

    def pool(self, labels: Collection[str], level: bool, progress: Progress | None = None) -> None:
        """Play these populations again for their arms' results, and with `level` on equal arms too."""
        from bandit_abm.engine import details

        refuse(too_many_rows([self.jobs[label] for label in labels]))
        if keys := [key for label in labels for key in sorted({(label, False), (label, level)} - self._pooled.keys())]:
            jobs = [replace(self.jobs[label], is_level=is_level) for label, is_level in keys]
            self._pooled |= zip(keys, details.pooled(jobs, self.workers, progress), strict=True)

    @property
    def num_pairs(self) -> int:
        return sum(len(league) * (len(league) - 1) // 2 for league in self.leagues.values())

    def _table(self, columns: Callable[[Outcome], Columns]) -> pd.DataFrame:
        return tables.stacked((label, columns(self.outcomes[label])) for label in self.ranking)

    def paired(self, by_run: Callable[[str], np.ndarray], pairs: list[tuple[str, str]]) -> pd.DataFrame:
        table, labels = pd.DataFrame(pairs, columns=["a", "b"]), pd.Index(list(self.jobs))
        a, b = labels.get_indexer(table["a"]), labels.get_indexer(table["b"])
        return table.assign(**paired(np.array(list(map(by_run, labels))), a, b, max(self.num_pairs, 1), self.workers))
