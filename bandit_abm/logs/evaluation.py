"""Off-policy evaluation: what another rule would have earned on a log."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING, Any

import pandas as pd

from bandit_abm.data.cells import Data
from bandit_abm.data.log import Columns, Log, read_log
from bandit_abm.engine.job import Progress, share_of
from bandit_abm.experiments.numbers import estimate
from bandit_abm.experiments.verdict import aligned
from bandit_abm.logs.estimator import Estimator
from bandit_abm.logs.intervals import LEAST_RESULTS, Estimate, difference
from bandit_abm.logs.propensities import propensities
from bandit_abm.logs.rules import job_of, needs_bounds, payout_of, rules_of, workers_of
from bandit_abm.spec import limits
from bandit_abm.spec.notation import Spec

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def evaluate(
    rules: Any,
    data: Data,
    *,
    arm: str | None = None,
    reward: str | None = None,
    propensity: str | None = None,
    context: Columns = None,
    arms: Sequence[Any] | None = None,
    sheet: str | None = None,
    replays: int = 100,
    seed: int = 0,
    workers: int | None = None,
    progress: Progress | None = None,
) -> "Evaluation":
    """Off-policy evaluation: estimate each rule's mean reward from a log, with a 95% confidence interval.

    A rule that learns is replayed with rejection sampling. Any other is judged by inverse propensity scoring.

    Args:
        rules: A rule, a list of rules, or a dict from names to rules.
        data: A file or a DataFrame with a row for each pull, in the order of time.
        arm: The column of the arm that was chosen.
        reward: The column of its reward.
        propensity: The column of the chance that the logged arm had. By default, the arm's share of the log serves.
        context: The columns that were known before the arm was chosen, for rules that read `context`.
        arms: All the arms' names, in the order that the rule numbers them. By default, those in the log.
        sheet: A workbook's sheet.
        replays: How often the log is replayed to each rule that learns. More narrow the interval, up to a point.
        seed: The same seed gives the same estimates.
        workers: The cores to use. By default, all.
        progress: A function that is called with the share that is done. If it raises, the work stops.
    """
    specs, workers = rules_of(rules), workers_of(workers)
    replays = limits.whole("replays", replays, 1, limits.RUNS)
    log = read_log(data, sheet, arms, arm=arm, reward=reward, propensity=propensity, context=context)
    chances, rows = propensities(log), len(log.arms)
    limits.at_most("the number of rows to replay (rules x replays x rows)", len(specs) * replays * rows, limits.PULLS)
    payouts = {label: payout_of(log.totals, log.features, needs_bounds(rule)) for label, rule in specs.items()}
    jobs = {label: job_of(rule, payouts[label], rows, seed, replays) for label, rule in specs.items()}
    workers = min(workers, 1 + limits.RUN_BYTES // (16 * rows))  # each holds two counts for every row
    estimator = Estimator(log, chances, seed, workers)
    found = {label: estimator.estimate(jobs[label], share_of(progress, i, len(jobs))) for i, label in enumerate(jobs)}
    summary = pd.DataFrame(
        [(label, each.mean, *each.interval(), each.matched, each.effective) for label, each in found.items()],
        columns=["rule", "reward", "low", "high", "matched", "effective"],
    )
    pairs = list(combinations(ranked(summary).rule, 2))
    gaps = [(a, b, *difference(found[a], found[b], len(pairs))) for a, b in pairs]
    return Evaluation(
        summary,
        float(log.rewards.mean()),
        log.describe(),
        pd.DataFrame(gaps, columns=["a", "b", "difference", "low", "high"]),
        shortfalls(found, chances.min(), simulation(specs, found, log, data, sheet)),
    )


def ranked(summary: pd.DataFrame) -> pd.DataFrame:
    return summary.sort_values("reward", ascending=False, kind="stable")


def shortfalls(found: dict[str, Estimate], least: float, call: str) -> list[str]:
    """Why some rules have no number, or no interval."""
    notes = []
    if unjudged := [label for label, each in found.items() if each.learns and not each.has_results]:
        worth = math.floor(10 * min(found[label].matched for label in unjudged)) / 10
        notes.append(
            f"There is no estimate for {', '.join(unjudged)}. A rule that learns needs {LEAST_RESULTS} results.\n"
            f"This log is worth about {worth:g}: its rows times its least propensity, {least:.2g}."
            " Log more rows, or keep a floor under every arm's chance.\n"
            f"To simulate instead, on the log's arms:\n  {call}"
        )
    for label, each in found.items():
        if each.has_results and each.is_biased:
            notes.append(
                f"There is no estimate for {label}. The log all but dropped arm"
                f" {each.log.names[each.top_ups.argmax()]!r}, which would bias it."
                " Keep a floor under every arm's chance."
            )
        elif each.lack and label not in unjudged:
            notes.append(f"The log is too thin for {label}: {each.lack} give no interval.")
    return notes


def simulation(rules: dict[str, Spec], found: dict[str, Estimate], log: Log, data: Data, sheet: str | None) -> str:
    """The call that simulates the rules which got no number."""
    texts = [str(rule) for label, rule in rules.items() if not found[label].has_number]
    given = {"arm": log.roles["arm"][0], "reward": log.roles["reward"][0]} | ({"sheet": sheet} if sheet else {})
    source = "data" if isinstance(data, pd.DataFrame) else repr(str(data))
    table = f"table({source}, {', '.join(f'{role}={name!r}' for role, name in given.items())})"
    arms = table if isinstance(data, pd.DataFrame) else repr(table)
    unseen = "  # these arms have no context" if log.features else ""
    return f"compare({texts}, steps={min(len(log.arms), limits.STEPS)}, arms={arms}){unseen}"


@dataclass(repr=False, eq=False)
class Evaluation:
    """What `evaluate` found. Print it for a report.

    Attributes:
        summary: A row for each `rule`: its mean `reward`, with `low` and `high`, the results that it `matched` in a
            replay, and the `effective` sample size.
        logged: The log's own mean reward.
    """

    summary: pd.DataFrame
    logged: float
    read: str
    pairs: pd.DataFrame
    notes: list[str]

    def differences(self) -> pd.DataFrame:
        """The reward of a minus b, paired on the log. All pairs' intervals hold together 95% of the time."""
        return self.pairs.copy()

    def verdict(self) -> str:
        """It names a best rule only if that is clearly ahead of every other."""
        rules = ranked(self.summary).dropna(subset="reward").rule
        if len(rules) < 2:
            return ""
        leader = rules.iloc[0]
        leads = self.pairs[self.pairs.a == leader].dropna(subset="difference")
        if unclear := list(leads.b[~(leads.low > 0)]):
            return f"The log does not tell {leader} from {', '.join(unclear)}."
        among = "" if len(rules) == len(self.summary) else " of those with an estimate"
        lead = leads.iloc[0]
        return f"{leader} is the best{among}, ahead of {lead.b} by {estimate(lead.difference, lead.low, lead.high)}."

    def plot(self) -> "Figure":
        """Each rule's reward with its confidence interval, beside what the log itself earned."""
        from bandit_abm.charts.logs import evaluation_figure

        return evaluation_figure(self.summary, self.logged)

    def __repr__(self) -> str:
        rows = ranked(self.summary)
        table = rows[["rule"]].assign(
            reward=list(map(estimate, rows.reward, rows.low, rows.high)),
            **{name: rows[name].map("{:,.0f}".format) for name in ("matched", "effective")},
        )
        notes = [
            f"The log itself earned {self.logged:.4g} a row.",
            "A rule that learns is judged over as many live steps as it matched, and not over the whole log.",
            "Brackets are 95% confidence intervals.",
        ]
        parts = [self.read, aligned(table), "\n".join(filter(None, [self.verdict(), *self.notes])), "\n".join(notes)]
        return "\n\n".join(filter(None, parts))
