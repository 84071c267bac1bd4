"""What evolved: which groups took over, in plain words, and the files that show it."""

from collections.abc import Iterable

from bandit_abm.engine.job import Job
from bandit_abm.engine.results.outcome import Outcome

EVOLVED = {"groups": "share", "traits": "traits"}  # the figures of evolution, and what they plot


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


def evolution_files(jobs: Iterable[Job], kind: str = "png") -> list[str]:
    """The files that show what evolved."""
    plans = [job.config for job in jobs if job.config.evolution]
    groups = [f"groups.{kind}"] if any(len(plan.agents) > 1 for plan in plans) else []
    return [*groups, f"traits.{kind}", "traits.csv"] if any(any(plan.traits) for plan in plans) else groups
