"""Reads the measures of each run and each agent from a compiled block that has been played."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bandit_abm import metrics
from bandit_abm.engine.results import tallies
from bandit_abm.engine.compiled.block import Runs
from bandit_abm.engine.results.tallies import EARNED, LAST_SHARE
from bandit_abm.metrics import (
    ALL_FOUND_BEST,
    COLLISION_RATE,
    CONSENSUS,
    FITNESS,
    INEQUALITY,
    MEASURES,
    OPTIMAL,
    REGRET,
    REWARD,
    SHARE,
)
from bandit_abm.world.networks.wiring import degrees

TOTALS = ("total_reward", "total_optimal", "total_collided")
OF_RUNS = [name for name, measure in MEASURES.items() if measure.over_run in ("mean", "last")]
Columns = dict[str, np.ndarray]


def by_agent(seats: Callable[[str], np.ndarray], before: dict[str, Any], steps: Any) -> Columns:
    """Each agent's measures of a run, from its seat's totals now and `before` the measured steps."""
    reward, optimal, collided = ((seats(name) - before[name]) / steps for name in TOTALS)
    return {
        "reward": reward,
        "optimal": optimal,
        "regret": seats("regret").copy(),
        "total_reward": seats("total_reward").copy(),
        "found_best": seats("optimal") == 1,
        "collision_rate": collided,
    }


def by_run(agents: Columns) -> Columns:
    """A group's measures, from its agents'. They are added in order, as in the model, to agree to the last bit."""
    means = {name: values.cumsum(1)[:, -1] / values.shape[1] for name, values in agents.items() if name in OF_RUNS}
    ranked = np.sort(agents["total_reward"]).T
    return means | {ALL_FOUND_BEST.name: agents["found_best"].all(1), INEQUALITY.name: metrics.inequality(ranked)}


def of_fixed_groups(block: Runs, agents: Columns) -> Columns:
    """Each measure, by group and run."""
    spans = block.job.config.reported_spans.values()
    by_group = [by_run({name: values[:, span.start : span.stop] for name, values in agents.items()}) for span in spans]
    found = {name: np.array([group[name] for group in by_group]) for name in by_group[0]}
    found[CONSENSUS.name] = (block.sums.agreeing / [len(span) for span in spans]).T
    found[EARNED] = np.array([agents["total_reward"][:, span.start : span.stop].mean(1) for span in spans])
    return found


def of_stopping(block: Runs) -> Columns:
    """The measures of `until`, by group and run, of the agents that played the last step."""
    seats, groups = block.seats, np.arange(len(block.job.config.reported_spans))[:, None, None]
    return metrics.stopping(seats["stopped_at"], seats["shipped_best"], (seats["kind"] == groups - 1) | (groups == 0))


def stopping_by_agent(seats: Callable[[str], np.ndarray]) -> Columns:
    stopped_at, shipped_best = seats("stopped_at")[..., None], seats("shipped_best")[..., None]
    return metrics.stopping(stopped_at, shipped_best, stopped_at >= 0)


def lives(block: Runs, t: int) -> np.ndarray:
    """The ledger as it would be if all died after step `t`: by total, group and run."""
    assert block.nursery
    ledger, seats = block.nursery.ledger.copy(), block.seats
    own = {tallies.PULLS: t - seats["joined"]} | {i: seats[name] for name, i in tallies.IN_LEDGER.items()}
    for i, values in own.items():
        np.add.at(ledger[..., i], (np.arange(len(ledger))[:, None], seats["kind"]), values)
    return ledger.T


def of_evolving_groups(block: Runs, agents: Columns, before: np.ndarray) -> Columns:
    """As `of_fixed_groups`. Means are over the pulls that a group's members made, the dead included."""
    job, kinds, whole = block.job, block.seats["kind"], lives(block, block.job.steps)
    n, groups = job.config.num_agents, len(job.config.reported_spans)

    def with_all(values: np.ndarray) -> np.ndarray:
        return np.vstack([values.sum(0), values])[:groups]

    totals, costs = whole - before, np.array([[group.cost] for group in job.config.population.groups])
    pulls = with_all(totals[tallies.PULLS])
    per_pull = np.where(pulls > 0, pulls, np.nan)
    found = {
        measure.name: with_all(totals[tallies.IN_LEDGER[name]]) / per_pull
        for measure, name in zip((REWARD, OPTIMAL, COLLISION_RATE), TOTALS, strict=True)
    }
    found[FITNESS.name] = found[REWARD.name] - with_all(totals[tallies.PULLS] * costs) / per_pull
    found[SHARE.name] = pulls / pulls[0]
    found[REGRET.name], found[EARNED] = (with_all(whole[i]) / n for i in (tallies.LOSSES, tallies.EARNINGS))
    found |= {name: np.full(pulls.shape, np.nan) for name in (ALL_FOUND_BEST.name, INEQUALITY.name, CONSENSUS.name)}
    found[LAST_SHARE] = np.zeros(pulls.shape)
    for group in range(groups):
        members = (kinds == group - 1) | (group == 0)
        sizes = members.sum(1)
        found[LAST_SHARE][group] = sizes / n
        for size in np.unique(sizes[sizes > 0]):
            runs = sizes == size
            last = by_run({k: agents[k][runs][members[runs]].reshape(-1, size) for k in ("total_reward", "found_best")})
            for name, values in (last | {CONSENSUS.name: block.sums.agreeing[runs, group] / size}).items():
                found[name][group, runs] = values
    return found


def agent_rows(block: Runs, agents: Columns) -> Columns:
    """A row for each run, and each agent that played its last step."""
    job, config, kinds = block.job, block.job.config, block.seats["kind"]
    rows = {
        "group": np.array(list(config.spans), object)[kinds],
        "run": np.repeat(block.runs, config.num_agents),
        "agent": block.seats["agent_id"],
    }
    if block.nursery:
        rows["born"] = block.seats["joined"]
        for group, names in enumerate(config.trait_names.values()):
            for i, name in enumerate(names):
                rows[name] = np.where(kinds == group, block.nursery.traits[..., i], rows.get(name, np.nan))
    rows |= agents
    if config.tests:
        rows |= stopping_by_agent(block.seats.__getitem__)
    if wiring := config.wiring:
        graphs, places = [wiring.graph(job.seed, run) for run in block.runs], wiring.places(job.seed, block.runs)
        nodes = [np.fromiter(graph, object) for graph, _ in graphs]
        rows["node"] = np.take_along_axis(np.array(nodes), places, 1)
        rows["degree"] = np.take_along_axis(np.array([degrees(*graph) for graph in graphs]), places, 1)
    states: Columns = {}
    for group, names in enumerate(config.own_numbers):
        for name in names:
            states.setdefault(name, np.full(kinds.shape, np.nan))[kinds == group] = block.numbers_of(group, name)
    rows |= {name: values for name, values in states.items() if name not in rows}
    order = np.lexsort((rows["agent"].ravel(), rows["run"]))
    return {name: values.ravel()[order] for name, values in rows.items()}
