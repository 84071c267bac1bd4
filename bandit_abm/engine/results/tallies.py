"""What either back end gives for a block of runs. It holds sums, so that memory does not grow with runs times steps."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bandit_abm.engine.compiled.kernels.state import AGENT, PULL
from bandit_abm.measures.base import Measure
from bandit_abm.measures.builtin import AVERAGE_REWARD, INEQUALITY, SHARE
from bandit_abm.world.seat import ARM, CONTEXT, REWARD, STEP

Arrays = dict[str, np.ndarray]
# Kept for each run beside its measures, for the verdict. No measure can have such a name.
EARNED, LAST_SHARE, MOST_REGRET, MEANS_MET = "earned so far", "last share", "most regret", "means met"
FIRST_OF_AGENTS = ("reward", "optimal", "regret", "total_reward", "found_best")
OF_ONE_AGENT = {INEQUALITY.name: "total_reward", "all_found_best": "found_best"}  # what these measures read


@dataclass
class Tallies:
    groups: list[str]
    measures: dict[str, Measure]
    curves: Arrays  # the runs that had a value, its mean, and the squared gaps from that: each by group and step
    pulls: np.ndarray  # by group, pull step and arm: shares, summed over runs
    runs: Arrays  # by group and run
    agents: Arrays  # a row for each run and agent; empty unless they are kept
    is_society: bool  # whether there were ever several agents
    traits: np.ndarray  # with evolution, the sums of runs' means and then their numbers, each by step and trait


def over_run(measure: Measure, total: Any, weight: Any, last: Any) -> np.ndarray:
    """A run's one number, from a series."""
    return np.array(last) if measure.over_run == "last" else total / np.where(weight > 0, weight, np.nan)


def run_columns(series: dict[Measure, np.ndarray], most_regret: Any, history: Any) -> Arrays:
    """From each measure's series, by group and run, and from two of the payment's fields, by run."""
    runs = {each.name: over_run(each, *parts) for each, parts in series.items() if each.over_run}
    runs[EARNED] = series[AVERAGE_REWARD][0].copy()
    runs[MOST_REGRET], runs[MEANS_MET] = (np.tile(own, (len(runs[EARNED]), 1)) for own in (most_regret, history))
    return runs | ({LAST_SHARE: series[SHARE][2].copy()} if SHARE in series else {})


def agent_columns(values: dict[Measure, np.ndarray]) -> Arrays:
    """Those measures that mean something for one agent."""
    columns = {}
    for each, own in values.items():
        if each.name in OF_ONE_AGENT:
            columns[OF_ONE_AGENT[each.name]] = own == 1 if each.is_flag else own
        elif each.over_run and not each.combine and each.of != "world":
            columns[each.name] = own
    return {name: columns[name] for name in FIRST_OF_AGENTS} | columns


def as_trials(runs: np.ndarray, groups: np.ndarray, rows: np.ndarray) -> Arrays:
    steps, agents, arms = (rows[:, column].astype(int) for column in (PULL + STEP, AGENT, PULL + ARM))
    columns = {"run": runs, "step": steps, "agent": agents, "group": groups, "arm": arms}
    return columns | {"reward": rows[:, PULL + REWARD].copy(), "context": rows[:, PULL + CONTEXT + 1 :].copy()}
