"""How a rule would share out the next pulls, after a history."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bandit_abm.agents import chances
from bandit_abm.agents.thompson import PRIORS, PosteriorAgent
from bandit_abm.data.cells import Data, printable
from bandit_abm.data.log import arm_names, as_name, key_of, read_log
from bandit_abm.data.reader import abridged
from bandit_abm.data.rewards import ArmData, read_arms
from bandit_abm.errors import InputError, note, suggestion
from bandit_abm.experiments.verdict import aligned
from bandit_abm.logs.rules import job_of, needs_bounds, payout_of, rules_of
from bandit_abm.logs.totals import agent_after, agent_after_totals
from bandit_abm.spec import limits
from bandit_abm.spec.fields import Drawn
from bandit_abm.spec.notation import Spec
from bandit_abm.world.arms.table import pooled_prior

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DRAWS, FEW_ARMS = 40_000, 100
ARGUMENTS = ("arm", "reward", "successes", "trials", "count", "columns", "sheet", "arms", "floor")


def allocate(rule: Any, data: Data, *, floor: float = 0, **columns: Any) -> pd.Series:
    """Each arm's share of the next pulls: the rule's `choice_probabilities()` after the history.

    Args:
        rule: One rule, such as `"thompson"`.
        data: A file or a DataFrame, of any shape that `table` reads. Only a log suits a rule that depends on order.
        floor: The least share of any arm. The others are scaled down to make room.
        columns: `arm`, `reward`, `successes`, `trials`, `count`, `columns` and `sheet`, as `table` takes them. `arms`
            may list all the arms' names. One with no data, like a row with no trials, is a new arm.
    """
    found = allocation(rule, data, floor=floor, **columns)
    if found.prior:
        note(found.prior)
    shares = found.table.set_index("arm")["share"]
    shares.attrs["report"] = repr(found)
    return shares


def allocation(
    rule: Any, data: Data, arms: Any = None, sheet: str | None = None, floor: Any = 0, **roles: Any
) -> "Allocation":
    for name in sorted(roles.keys() - set(ARGUMENTS)):
        raise InputError(f"allocate has no argument {name!r}.{suggestion(name, ARGUMENTS)}")
    floor = limits.number("floor", floor)
    (label, spec), *others = rules_of(rule).items()
    if others:
        raise InputError(f"allocate takes one rule, and was given {1 + len(others)}.")
    for name, value in spec.parameters.items():
        if isinstance(value, Drawn):
            raise InputError(f"{name}={value} would make the shares a matter of luck. Give one value.")
    roles = {role: name for role, name in roles.items() if name is not None}
    if roles.keys() <= {"arm", "reward"}:
        log = read_log(data, sheet, arms, **roles)
        totals, names, notes = log.totals, log.names, log.notes
    else:
        log, totals = None, read_arms(data, sheet, takes_new=True, **roles)
        totals = totals if arms is None else with_arms(totals, list(map(str, arm_names(arms))))
        names, notes = list(map(as_name, totals.names)), [totals.source, *totals.notes]
    if not 0 <= floor <= 1 / len(names):
        raise InputError(f"floor must be a share from 0 to 1/{len(names)}, with so many arms, not {floor:g}.")
    if new := [repr(name) for name, count in zip(names, totals.counts, strict=True) if not count]:
        notes.append(f"New, with no results yet: {abridged(new, 12)}.")
    spec, prior = with_prior(spec, totals)
    job = job_of(
        spec, payout_of(totals, is_bounded=needs_bounds(spec)), min(int(totals.counts.sum()) + 1, limits.STEPS)
    )
    agent = agent_after(job, log) if log else agent_after_totals(job, totals)
    draws, shares = 0 if chances.are_exact(spec.cls) else chances.DRAWS, agent.choice_probabilities()
    if draws and shares.max() < 1 and len(shares) <= FEW_ARMS:  # otherwise more draws would be idle, or slow
        draws, shares = DRAWS, chances.estimate(agent, DRAWS)
    means = np.where(totals.counts > 0, totals.means, np.nan)
    table = pd.DataFrame(
        {"arm": names, "count": totals.counts.astype(int), "mean": means, "share": with_floor(shares, floor)}
    )
    return Allocation(label, table, "\n".join(map(printable, notes)), prior, draws, floor)


def with_arms(data: ArmData, names: list[str]) -> ArmData:
    """The totals of these arms, in this order."""
    places = {key_of(name): at for at, name in enumerate(data.names)}
    order = [places.pop(key_of(name), -1) for name in names]
    for at in places.values():
        raise InputError(f"arms= must list all the arms, old and new, and it lacks {data.names[at]!r}.")
    groups = [*np.split(data.rows, np.cumsum(data.counts[:-1], dtype=int)), data.rows[:0]]
    by_arm: dict[str, Any] = {name: np.append(getattr(data, name), 0)[order] for name in ("counts", "means", "sds")}
    return replace(data, names=tuple(names), rows=np.concatenate([groups[at] for at in order]), **by_arm)


def with_floor(shares: np.ndarray, floor: float) -> np.ndarray:
    """Scaling the others down may bring more of them under the floor."""
    raised, scaled = np.zeros(len(shares), bool), shares
    while (scaled < floor).any():
        raised |= scaled < floor
        scaled = np.where(raised, floor, shares * (1 - floor * raised.sum()) / (shares[~raised].sum() or 1))
    return scaled


def with_prior(rule: Spec, data: ArmData) -> tuple[Spec, str]:
    """The rule with the pooled prior, if it takes one and has been given none, and a sentence that says so."""
    if not (data.binary and issubclass(rule.cls, PosteriorAgent)) or any(
        name in rule.given or rule.parameters[name] != getattr(PosteriorAgent, name) for name in PRIORS["bernoulli"]
    ):
        return rule, ""
    alpha, beta = pooled_prior(data)
    pooled = rule.with_more({"prior_alpha": alpha, "prior_beta": beta})
    pooled.text = rule.text
    return pooled, (
        f"No prior was given, so each arm starts from Beta({alpha:.4g}, {beta:.4g}), whose mean is the rate of all arms"
        " together. To set your own, give the rule prior_alpha and prior_beta."
    )


@dataclass(repr=False, eq=False)
class Allocation:
    rule: str
    table: pd.DataFrame  # arm, count, mean, share
    read: str
    prior: str
    draws: int  # of the choices that the shares are estimated from, or 0 if they are exact
    floor: float

    def plot(self) -> "Figure":
        from bandit_abm.charts.logs import allocation_figure

        return allocation_figure(self.table, self.rule)

    def __repr__(self) -> str:
        forms = {"arm": lambda name: printable(str(name)), "count": "{:,}".format, "mean": "{:.4g}".format}
        cells = self.table.transform(forms | {"share": "{:.1%}".format}).replace({"mean": {"nan": ""}})
        floor = f", with a floor of {100 * self.floor:.3g}%" if self.floor else ""
        notes = [f"The shares are {self.rule}'s chances for its next pull{floor}.", self.prior]
        if self.draws:
            notes[0] += (
                f" They are estimated from {self.draws:,} choices, so each may be off by {self.draws**-0.5:.1%}."
            )
        return "\n\n".join([self.read, aligned(cells), "\n".join(filter(None, notes))])
