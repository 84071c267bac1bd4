import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

from bandit_abm import InputError, TestbedModel, compare


def by_node(model):
    return {agent.cell.coordinate: agent for agent in model.agents}


@pytest.mark.parametrize(
    ("network", "edges"),
    [("complete", 36), ("cycle", 9), ("wheel", 16), ("star", 8), ("grid", 12), ("small_world", 18), ("scale_free", 14)],
)
def test_agents_see_the_neighbours_that_mesa_gives(played, network, edges):
    model = played(1, population="9*random", network=network)
    assert model.grid.G.number_of_edges() == edges
    for agent in model.agents:
        seen = np.bincount([other.arm for other in agent.cell.neighborhood.agents], minlength=10)
        assert list(agent.neighbor_counts) == list(seen)
        assert list(agent.counts - seen) == [arm == agent.arm for arm in range(10)]


@pytest.mark.parametrize("network", ["complete", "cycle", "wheel", "star", "grid", "erdos_renyi(p=1)"])
@pytest.mark.parametrize("agents", [1, 2, 3])
def test_the_smallest_graphs_fit(played, network, agents):
    model = played(1, population="random", num_agents=agents, network=network)
    assert max(agent.counts.sum() for agent in model.agents) == agents


def test_an_edge_from_a_to_b_means_that_b_sees_a(played):
    graph = nx.MultiDiGraph([("a", "b"), ("a", "b"), ("b", "b")])
    graph.add_node("alone")
    agents = by_node(played(5, population="3*random", network=graph))
    assert {node: agent.counts.sum() for node, agent in agents.items()} == {"a": 5, "b": 10, "alone": 5}
    assert list(agents["b"].cell.neighborhood.agents) == [agents["a"]]


def test_a_file_gives_the_graph(played, tmp_path):
    (tmp_path / "friends.csv").write_text("source,target\nhub,x\nhub,y\n")
    agents = by_node(played(1, population="3*random", network=f"edges({str(tmp_path / 'friends.csv')!r})"))
    assert {node: agent.counts.sum() for node, agent in agents.items()} == {"hub": 3, "x": 2, "y": 2}


def test_a_graph_must_fit_the_population():
    with pytest.raises(InputError, match="5 nodes, and the population has 3 agents"):
        TestbedModel(population="1*ucb + 2*random", network=nx.path_graph(5))
    with pytest.raises(InputError, match="5 nodes, and the population has 1 agent"):
        TestbedModel(population="1*ucb", network=nx.path_graph(5))


def test_a_population_without_counts_fills_the_network_and_the_file_is_reported(tmp_path, assert_twins):
    nx.write_gml(nx.path_graph(5), tmp_path / "path.gml")
    result = compare(["ucb + random", "ucb"], 2, 5, network=f"edges('{tmp_path / 'path.gml'}')", keep_agents=True)
    sizes = result.agents.query("run == 0").groupby(["population", "group"]).size()
    assert sizes.to_dict() == {("ucb", "ucb"): 5, ("ucb + random", "ucb"): 3, ("ucb + random", "random"): 2}
    assert str(result).count("GML, with 5 nodes and 4 edges") == 1
    assert_twins(result)
    assert len(TestbedModel(network=nx.path_graph(2)).agents) == 2


@pytest.mark.parametrize("rule", ["gradient", "exp3", "conformist"])
def test_some_rules_learn_from_their_own_pulls_only(played, rule):
    model = played(6, population=f"4*{rule}", arms="bernoulli", network="complete")
    assert {(agent.counts.sum(), agent.neighbor_counts.sum()) for agent in model.agents} == {(6, 3)}


def test_choices_are_seen_at_once_though_rewards_are_late(played):
    model = played(1, population="4*random", network="complete", delay=3)
    assert {(agent.counts.sum(), agent.neighbor_counts.sum()) for agent in model.agents} == {(0, 3)}


def test_graphs_and_places_are_drawn_anew_in_each_run():
    models = [TestbedModel(population="12*ucb", network="erdos_renyi(p=0.5)", rng=0, run=run) for run in range(4)]
    assert len({tuple(model.grid.G.edges) for model in models}) == len({tuple(by_node(m)) for m in models}) == 4


def test_a_fixed_graph_is_built_once_for_all_runs(monkeypatch):
    built, cycle_graph = [], nx.cycle_graph
    monkeypatch.setattr(nx, "cycle_graph", lambda n: built.append(n) or cycle_graph(n))
    compare("50*ucb", 400, 200, network="cycle")
    assert built == [50]


@given(st.integers(0, 1000), st.integers(0, 3), st.sampled_from([nx.empty_graph(6), "erdos_renyi(p=0)"]))
def test_a_network_with_no_edges_is_as_none(seed, delay, empty):
    population = "2*ucb(window=7) + 2*thompson + 2*epsilon_greedy(epsilon=uniform(0, 1))"
    results = (compare(population, 3, 30, seed, delay=delay, network=network) for network in (empty, None))
    pd.testing.assert_frame_equal(*(result.curves for result in results), check_exact=True)


def random_tree(n, rng):
    return nx.random_labeled_tree(n, seed=rng)


def test_a_function_makes_each_runs_graph_the_same_for_every_population(assert_twins):
    result = compare(["6*ucb", "6*copier"], 4, 20, network=random_tree, keep_agents=True)
    assert_twins(result, run=3)
    edges = [[sorted(result.model(label, run).grid.G.edges) for run in range(4)] for label in result.jobs]
    assert edges[0] == edges[1] and len({str(own) for own in edges[0]}) == 4


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda n: nx.path_graph(n), "takes n and rng"),
        (lambda n, rng: [(0, 1)], "must return a networkx graph"),
        (lambda n, rng: nx.path_graph(3), "made 3 nodes, and the population has 30"),
        (lambda n, rng: nx.gnp_random_graph(n, 0.5), "Give seed=rng"),
    ],
)
def test_a_function_that_makes_no_fitting_graph_is_refused(function, message):
    with pytest.raises(InputError, match=message):
        TestbedModel(population="30*ucb", network=function)


def test_a_line_is_a_path():
    assert sorted(TestbedModel(population="4*ucb", network="line").grid.G.edges) == [(0, 1), (1, 2), (2, 3)]


def test_the_grid_s_graph_follows_its_connections_and_cannot_be_changed_alone():
    model = pickle.loads(pickle.dumps(TestbedModel(population="4*ucb", network="cycle", rng=0)))
    grid, graph = model.grid, model.grid.G
    for change in (graph.clear_edges, lambda: graph.add_edge(0, 2), lambda: setattr(grid, "G", nx.Graph())):
        with pytest.raises(InputError, match="add_connection"):
            change()
    grid.add_connection(grid[0], grid[2])
    grid.remove_connection(grid[0], grid[1])
    assert sorted(graph[0]) == sorted(cell.coordinate for cell in grid[0].neighborhood) == [2, 3]
