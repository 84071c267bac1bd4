"""What the verdict says of a population's groups: how they fared in a game, and which took over in evolution."""

import numpy as np

from bandit_abm.engine.results.outcome import Outcome
from bandit_abm.experiments.findings import Findings
from bandit_abm.experiments.numbers import estimate
from bandit_abm.experiments.statistics import UNSEEN, known, mean_interval, paired


def earnings(result: Findings) -> str:
    ((label, outcome),) = result.outcomes.items()
    return f"{label} earns {estimate(*mean_interval(outcome.runs['reward'][:, 0]))} per pull in this game."


def play_of(result: Findings) -> list[str]:
    """In paragraphs, of which there are none unless it is a game."""
    if not result.job.config.payout.is_game or result.job.runs == 1:
        return []
    lines = ["Play is at an equilibrium when every pull is a best reply to the others. In the last step:"]
    for label in result.ranking:
        replies, settled = result.outcomes[label].curves["optimal"][-1, 0], result.ended_on_best(label)
        lines.append(
            f"  {label}: {share(replies)} of pulls were a best reply, and {share(settled)} of runs were at equilibrium."
        )
    return ["\n".join(lines), *("\n".join(between_groups(result, label)) for label in result.ranking)]


def between_groups(result: Findings, label: str) -> list[str]:
    outcome = result.outcomes[label]
    rewards = dict(zip(outcome.groups[1:], outcome.runs["reward"].T[1:], strict=True))
    ranked = sorted((g for g in rewards if len(known(rewards[g]))), key=lambda group: -known(rewards[group]).mean())
    if len(ranked) < 2:
        return []
    values, others = np.array([rewards[group] for group in ranked]), np.arange(1, len(ranked))
    found = paired(values, 0 * others, others, len(ranked) * len(others) // 2, result.workers)
    margin = UNSEEN / len(known(values[0])) * np.ptp(known(values.ravel()))
    lead = "earns the most" if (found["low"] > margin).all() else "was ahead, but no group clearly earns the most"
    lead = lead if (found["difference"] > 0).all() else "tied for the lead"
    lines = [f"Within {label}, {ranked[0]} {lead}. Paired by run:"]
    for i, group in enumerate(ranked[1:]):
        less = estimate(*(found[name][i] for name in ("difference", "low", "high")))
        said = f"{less} less per pull, and it wins {found['p_a_wins'][i]:.0%} of the runs"
        lines.append(f"  {group}: {said if less else 'no run has a value for both'}.")
    return lines


def share(value: float) -> str:
    """Only all reads as 100%, and only none as 0%."""
    return "over 99%" if 0.995 <= value < 1 - 1e-9 else "under 1%" if 0 < value <= 0.005 else f"{value:.0%}"


def takeover(label: str, outcome: Outcome) -> list[str]:
    """A group takes over a run if it has more than half of the agents at the last step."""
    if outcome.last_shares is None or len(outcome.groups) == 1:
        return []
    groups, shares = outcome.groups[1:], outcome.last_shares[:, 1:]
    won, lost, several = (shares > 0.5).mean(0), (shares == 0).mean(0), len(shares) > 1
    winner = groups[won.argmax()] if won.max() > 0.5 else "no group"
    lines = [f"{label}: {winner} took over{' in most runs' if several and won.max() < 1 else ''}."]
    for i in (-shares.mean(0)).argsort(kind="stable"):
        runs = f", the majority in {won[i]:.0%} of the runs, and absent in {lost[i]:.0%}" if several else ""
        lines.append(f"  {groups[i]}: {shares[:, i].mean():.0%} of the agents at the last step{runs}.")
    return lines
