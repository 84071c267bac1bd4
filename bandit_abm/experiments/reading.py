"""What was read from the user's files, as every interface reports it."""

from collections.abc import Iterable
from typing import Any

import networkx as nx

from bandit_abm.config import Config
from bandit_abm.data.graphs import describe_graph
from bandit_abm.data.labels import Labelled
from bandit_abm.data.rewards import ArmData


def describe(data: Any) -> str:
    if isinstance(data, nx.Graph):
        return describe_graph(data)
    return data.describe() if isinstance(data, ArmData | Labelled) else ""


def what_was_read(plans: Iterable[Config]) -> list[str]:
    """A paragraph for each table and network."""
    specs = dict.fromkeys(spec for plan in plans for spec in (plan.arms_spec, plan.network_spec) if spec)
    return list(dict.fromkeys(filter(None, (describe(spec.data) for spec in specs))))
