"""The named graphs of who sees whom. networkx builds them."""

import math
from random import Random
from typing import Any, ClassVar

import networkx as nx
import numpy as np

from bandit_abm.data.graphs import read_graph
from bandit_abm.errors import InputError, caused
from bandit_abm.spec import limits
from bandit_abm.spec.fields import Count, Probability, State
from bandit_abm.spec.registry import Named


class Network(Named, name="network"):
    """A graph with a node for each agent. A directed edge from a to b means that b sees a."""

    is_random: ClassVar[bool] = False

    data: State[Any] = None

    def graph(self, n: int, random: Random) -> nx.Graph:
        raise NotImplementedError

    def num_edges(self, n: int) -> float:
        """About how many edges the graph has. It refuses an `n` that does not fit."""
        return 2 * n


class CompleteNetwork(Network):
    """Everyone sees everyone."""

    def graph(self, n: int, random: Random) -> nx.Graph:
        return nx.complete_graph(n)

    def num_edges(self, n: int) -> float:
        return n * (n - 1) / 2


class CycleNetwork(Network):
    """A ring: everyone sees two others."""

    def graph(self, n: int, random: Random) -> nx.Graph:
        return nx.cycle_graph(n)


class LineNetwork(Network):
    """A path: a ring with one edge cut."""

    def graph(self, n: int, random: Random) -> nx.Graph:
        return nx.path_graph(n)


class WheelNetwork(Network):
    """A ring, and a hub that is joined to all of it."""

    def graph(self, n: int, random: Random) -> nx.Graph:
        return nx.wheel_graph(n)


class StarNetwork(Network):
    """A hub that is joined to all the others."""

    def graph(self, n: int, random: Random) -> nx.Graph:
        return nx.star_graph(n - 1)


class GridNetwork(Network):
    """A lattice with four neighbours each, as square as it can be. Its last row may be short."""

    def graph(self, n: int, random: Random) -> nx.Graph:
        columns = math.isqrt(n - 1) + 1
        graph = nx.grid_2d_graph(columns, columns)
        graph.remove_nodes_from(list(graph)[n:])
        # Mesa can draw a network only if its nodes are numbers.
        return nx.convert_node_labels_to_integers(graph, label_attribute="row_and_column")


class ErdosRenyiNetwork(Network):
    """Each pair is joined with probability `p`."""

    is_random = True

    p: Probability = 0.1

    def graph(self, n: int, random: Random) -> nx.Graph:
        return nx.fast_gnp_random_graph(n, self.p, seed=random)

    def num_edges(self, n: int) -> float:
        return self.p * n * (n - 1) / 2


class SmallWorldNetwork(Network):
    """Watts and Strogatz: a ring of `k` neighbours each, whose edges are moved with probability `p`."""

    is_random = True

    k: Count = 4
    p: Probability = 0.1

    def graph(self, n: int, random: Random) -> nx.Graph:
        return nx.watts_strogatz_graph(n, self.k, self.p, seed=random)

    def num_edges(self, n: int) -> float:
        if self.k % 2:
            raise InputError(f"k must be even, for as many neighbours on either side, not {self.k}.")
        if n <= self.k:
            raise InputError(f"k={self.k} needs more than {self.k} agents, and the population has {n}.")
        return n * self.k / 2


class ScaleFreeNetwork(Network):
    """Barabasi and Albert: each newcomer joins `m` others, preferring those with many edges."""

    is_random = True

    m: Count = 2

    def graph(self, n: int, random: Random) -> nx.Graph:
        return nx.barabasi_albert_graph(n, self.m, seed=random)

    def num_edges(self, n: int) -> float:
        if n <= self.m:
            raise InputError(f"m={self.m} needs more than {self.m} agents, and the population has {n}.")
        return n * self.m


class FunctionNetwork(Network, abstract=True):
    """A user's function of the number of agents and a NumPy generator, which makes each run's graph."""

    is_random = True

    def graph(self, n: int, random: Random) -> nx.Graph:
        graph = self.data(n, np.random.default_rng(random.getrandbits(64)))
        if not isinstance(graph, nx.Graph):
            raise InputError(f"the network's function must return a networkx graph, not {graph!r:.60}.")
        if len(graph) != n:
            raise InputError(f"the network's function made {len(graph)} nodes, and the population has {n} agents.")
        limits.at_most("the number of edges", graph.number_of_edges(), limits.EDGES)
        return graph

    def num_edges(self, n: int) -> float:
        first, again = (self.graph(n, Random(0)) for _ in range(2))
        if list(first) != list(again) or first.edges != again.edges:
            raise InputError("it makes another graph from the same rng, so no run could be repeated. Give seed=rng.")
        return first.number_of_edges()


class GivenNetwork(Network, abstract=True):
    """A graph that the user made."""

    def graph(self, n: int, random: Random) -> nx.Graph:
        return self.data

    def num_edges(self, n: int) -> float:
        if len(self.data) != n:
            nodes = len(self.data)
            raise caused(
                "network of another size",
                f"it has {nodes} nodes, and the population has {n} agents.",
                f"Give it {nodes}.",
                nodes=nodes,
            )
        return self.data.number_of_edges()


class EdgesNetwork(GivenNetwork):
    """A file of edges, an adjacency matrix, or GML, GraphML, GEXF, Pajek or Matrix Market.

    With `directed`, the second node of an edge sees the first. By default, that is so where the file says it.
    """

    reads_files = True

    path: str
    directed: bool | None = None

    @classmethod
    def load(cls, parameters: dict[str, Any]) -> nx.Graph:
        return read_graph(parameters["path"], parameters["directed"])
