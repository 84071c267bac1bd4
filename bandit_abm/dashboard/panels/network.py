"""The network's layout. It is sent once, and each redraw only recolours the nodes."""

import math
from functools import lru_cache
from typing import Any

import networkx as nx
import numpy as np

from bandit_abm.dashboard.live import Live

# Paul Tol's muted palette, so that an arm's colour is not taken for a group's.
ARM_COLORS = ("#332288", "#CC6677", "#44AA99", "#DDCC77", "#882255", "#88CCEE", "#117733", "#AA4499", "#999933", "#777")
DRAWN_EDGES = 2_000  # more would only make a grey disc


def network(live: Live) -> dict[str, Any] | None:
    spec = live.model.config.network_spec
    if spec is None:
        return None
    graph = live.model.grid.G
    edges = tuple(graph.edges())
    places = layout(tuple(graph), edges, spec.cls.notation_name)
    spots = np.array([places[node] for node in graph], float)
    spots -= (spots.min(axis=0) + spots.max(axis=0)) / 2
    place = dict(zip(graph, (50 + 50 * spots / (np.abs(spots).max() or 1)).round(1).tolist(), strict=True))
    drawn = edges[:: 1 + len(edges) // DRAWN_EDGES]
    return {
        "nodes": [place[agent.cell.coordinate] for agent in live.agents],
        "edges": "".join("M{} {}L{} {}".format(*place[a], *place[b]) for a, b in drawn),
        "opacity": min(0.6, max(0.1, 10 / (1 + len(drawn)) ** 0.5)),
        "size": min(10, max(2.4, 30 / len(graph) ** 0.5)),
        "colors": arm_colors(live.model.num_arms),
    }


@lru_cache(maxsize=4)  # springs are slow, and most edits leave the graph as it was
def layout(nodes: tuple[Any, ...], edges: tuple[Any, ...], name: str) -> dict[Any, Any]:
    graph = nx.empty_graph(nodes)
    graph.add_edges_from(edges)
    if name == "grid":
        return {node: divmod(node, math.isqrt(len(graph) - 1) + 1)[::-1] for node in graph}
    if name in ("wheel", "star"):
        return nx.circular_layout(list(graph)[1:]) | {0: (0, 0)}
    if name in ("cycle", "complete"):
        return nx.circular_layout(graph)
    start = nx.circular_layout(graph) if name == "small_world" else None
    return nx.spring_layout(graph, pos=start, seed=0)


def arm_colors(count: int) -> list[str]:
    if count <= len(ARM_COLORS):
        return list(ARM_COLORS[:count])
    return [f"hsl({arm * 137.5 % 360} 55% {35 + 15 * (arm % 3)}%)" for arm in range(count)]
