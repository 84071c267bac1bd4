"""The model's `DataCollector`."""

from collections.abc import Iterable
from functools import partial
from operator import attrgetter
from typing import Any

import mesa

# Unlike lambdas and attribute names, these reporters can be pickled.
AGENT_PATHS = {"group": "group"} | {
    name: f"_seat.{name}" for name in ("arm", "reward", "optimal", "regret", "total_reward")
}


class Collector(mesa.DataCollector):
    """Mesa's collector, with a column for each of `model.measures`."""

    def __init__(self, measures: Iterable[str], collect_agents: bool) -> None:
        by_model = {name: partial(read, name) for name in measures}
        by_agent = {name: attrgetter(path) for name, path in AGENT_PATHS.items()} if collect_agents else {}
        super().__init__(by_model, by_agent)
        self._usual: tuple[Any, ...] = (by_model, by_agent, {})

    def collect(self, model: Any) -> None:
        """Store what Mesa would, in a quarter of the time, unless the user has changed the reporters."""
        if (self.model_reporters, self.agent_reporters, self.agenttype_reporters) != self._usual:
            super().collect(model)
            return
        for name, value in model.measures.items():
            self.model_vars[name].append(value)
        time = model.time
        self._collection_steps.append(time)
        if self.agent_reporters:
            self._agent_records[time] = [
                (time, agent.unique_id, agent.group, s.arm, s.reward, s.optimal, s.regret, s.total_reward)
                for agent in model.agents
                for s in [agent._seat]
            ]


def read(name: str, model: Any) -> float:
    return model.measures[name]
