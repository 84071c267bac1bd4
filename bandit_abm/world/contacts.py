"""A network as a run uses it: who sits on which node, and whom each node sees."""

from collections.abc import Sequence
from functools import cached_property
from random import Random
from typing import Any

import networkx as nx
import numpy as np

from bandit_abm import limits, streams
from bandit_abm.component import Part, shared
from bandit_abm.fields import Ints, State
from bandit_abm.metrics import Seat
from bandit_abm.notation import Spec, blaming, parse
from bandit_abm.primitives import each_arm
from bandit_abm.world.networks import GivenNetwork, Network


class Contacts:
    """Node i sees the nodes `seen[starts[i]:starts[i + 1]]`."""

    starts: State[Ints]
    seen: State[Ints]
    node_of: State[Ints]
    agent_on: State[Ints]

    def links(self, agent: int) -> range:
        node = self.node_of[agent]
        return range(self.starts[node], self.starts[node + 1])

    def neighbor(self, link: int) -> int:
        return self.agent_on[self.seen[link]]

    def count_choices(self, agent: int, seats: Sequence[Seat], counts: np.ndarray) -> None:
        for arm in each_arm(counts):
            counts[arm] = 0.0
        for link in self.links(agent):
            counts[seats[self.neighbor(link)].arm] += 1


class Wiring:
    """Makes the graph and the places of each run. A graph that is not random is built once."""

    def __init__(self, spec: Spec, num_agents: int) -> None:
        self.num_agents = num_agents
        self.network: Network = Part.of(spec.cls, 0, **spec.parameters).build(data=spec.data)
        with blaming(f"the network {spec}"):
            edges = round(self.network.num_edges(num_agents))
            self.num_edges = limits.at_most("the number of edges", edges, limits.EDGES)

    @cached_property
    def fixed(self) -> tuple[nx.Graph, dict[str, np.ndarray]]:
        graph = self.network.graph(self.num_agents, Random(0))
        return graph, adjacency(graph)

    def graph(self, seed: int, run: int) -> tuple[nx.Graph, dict[str, np.ndarray]]:
        """The run's graph, and its `starts` and `seen`."""
        if not self.network.is_random:
            return self.fixed
        graph_seed = streams.stream(seed, (streams.GRAPHS,), range(run, run + 1), 1).random_raw()
        graph = self.network.graph(self.num_agents, Random(graph_seed))
        return graph, adjacency(graph)

    def places(self, seed: int, runs: range) -> dict[str, np.ndarray]:
        """`node_of` and `agent_on`, with a row for each run."""
        node_of = streams.uniforms(seed, (streams.PLACES,), runs, (self.num_agents,)).argsort()
        return {"node_of": node_of, "agent_on": node_of.argsort()}


def parse_network(value: Any) -> Spec:
    """A spec from the notation, or from a networkx graph."""
    if not isinstance(value, nx.Graph):
        return parse(Network, value)
    spec = Spec(GivenNetwork)
    spec.text, spec.data = "given", value.copy()
    return spec


def adjacency(graph: nx.Graph) -> dict[str, np.ndarray]:
    index = {node: i for i, node in enumerate(graph)}
    starts, seen = [0], []
    for node, others in (graph.reverse(copy=False) if graph.is_directed() else graph).adjacency():
        # Sorted, so that results do not depend on the order of the edges. Nobody is their own neighbour.
        seen += sorted([index[other] for other in others if other != node])
        starts.append(len(seen))
    return {"starts": shared(starts, np.int64), "seen": shared(seen, np.int64)}
