"""Mesa's network space, with a graph that cannot be changed behind its back."""

from collections.abc import Callable
from random import Random
from typing import Any, NoReturn

import networkx as nx
from mesa.discrete_space import Network

from bandit_abm.errors import InputError


def refuse(*_: Any, **__: Any) -> NoReturn:
    raise InputError(
        "agents see along the grid's connections, so a change to grid.G would have no effect. Call"
        " grid.add_connection(grid[a], grid[b]) or grid.remove_connection(grid[a], grid[b])."
    )


def editing(method: Callable[..., None]) -> Callable[..., None]:
    """Mesa's own methods keep the graph and the connections in step, so they get the graph itself."""

    def edit(space: "Space", *arguments: Any, **keywords: Any) -> None:
        shown, space._shown = space._shown, space._graph
        try:
            method(space, *arguments, **keywords)
        finally:
            space._shown = shown

    return edit


class Space(Network):
    def __init__(self, graph: nx.Graph, random: Random) -> None:
        super().__init__(graph, random=random, layout=nx.circular_layout)
        self._graph, self._shown = graph, graph.copy(as_view=True)
        vars(self._shown).update({name: refuse for name, it in vars(self._shown).items() if it is nx.function.frozen})

    @property
    def G(self) -> nx.Graph:
        return self._shown

    @G.setter
    def G(self, graph: nx.Graph) -> None:
        self._shown = refuse() if hasattr(self, "_graph") else graph

    add_cell, remove_cell = editing(Network.add_cell), editing(Network.remove_cell)
    add_connection, remove_connection = editing(Network.add_connection), editing(Network.remove_connection)
