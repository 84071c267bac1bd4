"""The columns of the model's `DataCollector`."""

import math
from functools import partial
from operator import attrgetter
from typing import Any

from mesa import DataCollector

from bandit_abm.measures.scoreboard import Scoreboard, of_agent

AGENT_COLUMNS = ("group", "arm", "reward", "optimal", "regret", "total_reward")
BY_AGENT = {name: attrgetter(f"world_seat.{name}") for name in AGENT_COLUMNS}


def make(collect_agents: bool) -> DataCollector:
    # Unlike lambdas and attribute names, these reporters can be pickled.
    return DataCollector({"step": partial(of_model, "step")}, BY_AGENT if collect_agents else None)


def of_model(column: str, model: Any) -> float:
    return model.world.scoreboard.row.get(column, math.nan)


def of_any_agent(column: str, agent: Any) -> Any:
    return getattr(getattr(agent, "world_seat", agent), column, None)


def allow_any_agent(collector: DataCollector) -> None:
    """Give other kinds of Mesa agent a row too, which is empty where they lack the attribute."""
    for name, reporter in BY_AGENT.items():
        if repr(collector.agent_reporters.get(name)) == repr(reporter):  # pickling makes a copy of it
            collector.agent_reporters[name] = partial(of_any_agent, name)


def add_columns(collector: DataCollector, scoreboard: Scoreboard) -> None:
    """Add those that it lacks, empty for the steps so far. A collector that the user made is left alone."""
    if getattr(collector.model_reporters.get("step"), "func", None) is not of_model:
        return
    for name in scoreboard.columns:
        if name not in collector.model_reporters:
            collector.model_reporters[name] = partial(of_model, name)
            collector.model_vars[name] = [math.nan] * len(collector.model_vars["step"])
    for name, each in scoreboard.measures.items():
        if each.of == "rule" and collector.agent_reporters and name not in collector.agent_reporters:
            collector.agent_reporters[name] = partial(of_agent, name)
            for rows in collector._agent_records.values():
                rows[:] = [(*row, math.nan) for row in rows]


def empty(collector: DataCollector) -> None:
    reporters = collector.model_reporters, collector.agent_reporters, collector.agenttype_reporters
    DataCollector.__init__(collector, *reporters, tables=collector.tables)
