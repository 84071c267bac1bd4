"""The network's layout. It is sent once, and each redraw only recolours the nodes."""

import math
from functools import lru_cache
from typing import Any

import networkx as nx
import numpy as np

from bandit_abm.dashboard.watch.live import Live
from bandit_abm.errors import counted
from bandit_abm.world.networks.graphs import GivenNetwork

# Paul Tol's muted palette, so that an arm's colour is not taken for a group's.
ARM_COLORS = ("#332288", "#CC6677", "#44AA99", "#DDCC77", "#882255", "#88CCEE", "#117733", "#AA4499", "#999933", "#777")
DRAWN_EDGES = 2_000  # more would only make a grey disc
LABELLED_NODES = 40  # beyond, a node's name shows on hovering, and in Close up
EVEN_NODES = 100  # beyond, a layout by distances takes too long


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
    names = [str(agent.cell.coordinate) for agent in live.agents] if issubclass(spec.cls, GivenNetwork) else []
    return {
        "names": names,
        "labelled": 0 < len(names) <= LABELLED_NODES,
        "about": f"{counted(len(graph), 'node')}, {counted(len(edges), 'directed ' * graph.is_directed() + 'edge')}.",
        "nodes": [place[agent.cell.coordinate] for agent in live.agents],
        "edges": "".join("M{} {}L{} {}".format(*place[a], *place[b]) for a, b in drawn),
        "opacity": min(0.6, max(0.1, 10 / (1 + len(drawn)) ** 0.5)),
        "size": min(
            10, max(2.4, (20 if names else 70 if spec.cls.notation_name == "grid" else 30) / len(graph) ** 0.5)
        ),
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
    if name == "small_world" and nx.is_connected(graph):
        return nx.spring_layout(graph, pos=nx.circular_layout(graph), seed=0)
    return side_by_side(graph)


def side_by_side(graph: nx.Graph) -> dict[Any, Any]:
    """Each cluster in a square of its own, in rows. Laid out together, they would push each other into dots."""
    clusters = sorted(nx.connected_components(graph), key=len, reverse=True)
    sides = [len(cluster) ** 0.5 for cluster in clusters]
    width = max(1.2 * len(graph) ** 0.5, sum(sides[:2]))
    places: dict[Any, Any] = {}
    left, top, height = 0.0, 0.0, sides[0]
    for cluster, side in zip(clusters, sides, strict=True):
        if left + side > width:
            left, top, height = 0.0, top + height, side
        part = nx.empty_graph([node for node in graph if node in cluster])  # in the graph's order, which sets lack
        part.add_edges_from(graph.edges(part))
        spread = nx.kamada_kawai_layout(part) if 2 < len(part) <= EVEN_NODES else nx.spring_layout(part, seed=0)
        centre = np.array([left, top]) + side / 2
        places |= {node: centre + spot * (side - 0.7) / 2 for node, spot in spread.items()}
        left += side
    return places


def arm_colors(count: int) -> list[str]:
    if count <= len(ARM_COLORS):
        return list(ARM_COLORS[:count])
    return [f"hsl({arm * 137.5 % 360} 55% {35 + 15 * (arm % 3)}%)" for arm in range(count)]
