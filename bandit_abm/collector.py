"""The columns of the model's `DataCollector`."""

import math
from collections.abc import Iterable
from functools import partial
from typing import Any

from mesa import DataCollector

from bandit_abm.metrics import SOCIAL, columns_of

AGENT_COLUMNS = ("group", "arm", "reward", "optimal", "regret", "total_reward")


def make(is_society: bool, collect_agents: bool) -> DataCollector:
    # Unlike lambdas and attribute names, these reporters can be pickled.
    by_agent = {name: partial(of_agent, name) for name in AGENT_COLUMNS if collect_agents}
    collector = DataCollector({name: partial(of_model, name) for name in ("step", *columns_of(""))}, by_agent)
    if is_society:
        add_society(collector)
    return collector


def of_model(column: str, model: Any) -> float:
    return model.world.scoreboard.row.get(column, math.nan)


def of_agent(column: str, agent: Any) -> Any:
    try:
        return getattr(agent.world_seat, column)
    except AttributeError:  # another kind of Mesa agent
        return getattr(agent, column, None)


def add_society(collector: DataCollector) -> None:
    add_columns(collector, (measure.name for measure in SOCIAL))


def add_columns(collector: DataCollector, columns: Iterable[str]) -> None:
    """Add model columns, empty for the steps so far. A collector that the user made is left alone."""
    if getattr(collector.model_reporters.get("step"), "func", None) is not of_model:
        return
    for name in columns:
        if name not in collector.model_reporters:
            collector.model_reporters[name] = partial(of_model, name)
            collector.model_vars[name] = [math.nan] * len(collector.model_vars["step"])


def empty(collector: DataCollector) -> None:
    reporters = collector.model_reporters, collector.agent_reporters, collector.agenttype_reporters
    DataCollector.__init__(collector, *reporters, tables=collector.tables)
