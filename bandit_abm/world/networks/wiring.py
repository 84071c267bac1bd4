"""A network as a run uses it: who sits on which node, and whom each node sees."""

import inspect
from functools import cached_property
from random import Random
from typing import Any

import networkx as nx
import numpy as np

from bandit_abm.errors import InputError, suggestion
from bandit_abm.spec import limits
from bandit_abm.spec.notation import Spec, blaming, parse
from bandit_abm.spec.parts import Commons, Part
from bandit_abm.world import streams
from bandit_abm.world.networks.graphs import FunctionNetwork, GivenNetwork, Network

PLACEMENTS = ("random", "hubs", "ordered")


class Wiring:
    """Makes the graph and the places of each run. A graph that is not random is built once."""

    def __init__(self, spec: Spec, num_agents: int, placement: str) -> None:
        self.num_agents, self.placement = num_agents, placement
        self.network: Network = Part.of(spec.cls, 0, **spec.parameters).build(Commons(), data=spec.data)
        with blaming(f"the network {spec}"):
            edges = round(self.network.num_edges(num_agents))
            self.num_edges = limits.at_most("the number of edges", edges, limits.EDGES)

    @cached_property
    def fixed(self) -> tuple[nx.Graph, dict[str, np.ndarray]]:
        graph = self.network.graph(self.num_agents, Random(0))
        return graph, adjacency(graph)

    def graph(self, seed: streams.Source, run: int) -> tuple[nx.Graph, dict[str, np.ndarray]]:
        """The run's graph, and its links between nodes."""
        if not self.network.is_random:
            return self.fixed
        graph_seed = streams.words(seed, (streams.GRAPHS,), range(run, run + 1), 1).item()
        graph = self.network.graph(self.num_agents, Random(graph_seed))
        return graph, adjacency(graph)

    def sight(self, seed: int, run: int) -> nx.Graph:
        """The run's own copy of its graph, in which a node's neighbours are those that it sees, in order."""
        graph, links = self.graph(seed, run)
        sight, nodes = nx.DiGraph() if graph.is_directed() else nx.Graph(), list(graph)
        sight.add_nodes_from(graph.nodes(data=True))
        watchers = np.repeat(np.arange(len(nodes)), np.diff(links["starts"]))
        pairs = ((nodes[a], nodes[b]) for a, b in zip(watchers.tolist(), links["seen"].tolist(), strict=True))
        sight.add_edges_from((a, b, {} if graph.is_multigraph() else graph[b][a]) for a, b in pairs)
        return sight

    def places(self, seed: streams.Source, runs: range) -> np.ndarray:
        """Each agent's node, with a row for each run."""
        if self.placement == "ordered":
            return np.tile(np.arange(self.num_agents), (len(runs), 1))
        if self.placement == "hubs":
            return np.array([np.argsort(-degrees(*self.graph(seed, run)), kind="stable") for run in runs])
        return streams.uniforms(seed, (streams.PLACES,), runs, (self.num_agents,)).argsort()


def degrees(graph: nx.Graph, links: dict[str, np.ndarray]) -> np.ndarray:
    """Each node's neighbours. In a directed graph, those that it sees and those that see it are added."""
    return np.diff(links["starts"]) + graph.is_directed() * np.bincount(links["seen"], minlength=len(graph))


def check_placement(placement: Any, network: Spec | None) -> str:
    if not isinstance(placement, str) or placement not in PLACEMENTS:
        raise InputError(f"unknown placement {placement!r}.{suggestion(str(placement), PLACEMENTS)}")
    if placement != PLACEMENTS[0] and network is None:
        raise InputError(f"placement={placement!r} has no effect without a network.")
    return placement


def by_agent(graphs: list[dict[str, np.ndarray]], places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each run's links between nodes as links between agents, which a step then reads in order.

    Gives the runs' `starts`, a row for each, and the one `seen` that they all point into.
    """
    node_starts = np.array([graph["starts"] for graph in graphs])
    sizes = node_starts[:, -1:]
    offsets = sizes.cumsum(0) - sizes
    degrees = np.take_along_axis(np.diff(node_starts), places, 1)
    starts = offsets + np.pad(degrees.cumsum(1), ((0, 0), (1, 0)))
    shifts = offsets + np.take_along_axis(node_starts, places, 1) - starts[:, :-1]
    links = np.repeat(shifts, degrees.ravel()) + np.arange(sizes.sum())
    nodes = np.concatenate([graph["seen"] for graph in graphs])[links]
    return np.ascontiguousarray(starts), places.argsort()[np.repeat(np.arange(len(graphs)), sizes.ravel()), nodes]


def parse_network(value: Any) -> Spec:
    """A spec from the notation, from a networkx graph, or from a function that makes one."""
    if isinstance(value, nx.Graph):
        spec = Spec(GivenNetwork)
        spec.text, spec.data = "given", value.copy()
    elif callable(value) and not isinstance(value, type):
        try:
            inspect.signature(value).bind(1, None)
        except TypeError:
            raise InputError("a network's function takes n and rng, as in lambda n, rng: nx.path_graph(n).") from None
        spec = Spec(FunctionNetwork)
        spec.data = value
    else:
        spec = parse(Network, value)
    return spec


def nodes_to_fill(spec: Spec | None, fewest: int) -> int | None:
    """The size of a network that has one of its own, if it has room for `fewest` agents."""
    if spec and issubclass(spec.cls, GivenNetwork) and len(spec.data) >= fewest:
        return limits.at_most("the number of nodes", len(spec.data), limits.AGENTS)
    return None


def adjacency(graph: nx.Graph) -> dict[str, np.ndarray]:
    index = {node: i for i, node in enumerate(graph)}
    starts, seen = [0], []
    for node, others in (graph.reverse(copy=False) if graph.is_directed() else graph).adjacency():
        # Sorted, so that results do not depend on the order of the edges. Nobody is their own neighbour.
        seen += sorted([index[other] for other in others if other != node])
        starts.append(len(seen))
    return {"starts": np.array(starts, np.int64), "seen": np.array(seen, np.int64)}
