"""The Mesa model and the engine give the same numbers, for every rule in every kind of world."""

import networkx as nx
import pandas as pd
import pytest

from bandit_abm import BanditAgent, compare
from bandit_abm.config import FAMILIES
from bandit_abm.engine.compiled import cache
from bandit_abm.spec.fields import parameters_of
from bandit_abm.spec.registry import is_builtin

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
BUILT_IN = {family: [n for n, c in base.registry.items() if is_builtin(c)] for family, base in FAMILIES.items()}
FORGETFUL = [name for name in BUILT_IN["agents"] if "window" in parameters_of(BanditAgent.registry[name])]
RULES = [
    *reversed(BUILT_IN["agents"]),  # another process may be compiling them from the front
    *(f"{name}(window=uniform(3, 20))" for name in FORGETFUL),
    *(f"{name}(discount=0.9)" for name in FORGETFUL),
    "epsilon_greedy(epsilon=uniform(0, 1), decay=0.1, initial_value=uniform(0, 2), step_size=0.2)",
    "moss(window=1000000)",
    "ucb(c=0.5, epsilon=0.1, smoothing=1)",
    "bayes_greedy(epsilon=0.2)",
    "gradient(baseline=False)",
    "explore_then_commit(pulls=2)",
    "musical_chairs(explore=20)",
    "fixed(uniform(0, 1))",
]
FILES = {
    "clicks.csv": "arm,won,seen\na,1,9\nb,0,3\nc,40,90\n",
    "weights.csv": "arm,pay\na,1\nb,10\na,3.5\nb,2\nb,6\n",
    "edges.csv": "from,to\n" + "".join(f"n{i},n{i * 7 % len(RULES)}\n" for i in range(len(RULES))),
}
LONE_WORLDS = [
    {},
    {"arms": "gaussian([1, 2, 2], sd=[1, 0, 0.1])", "drift": "schedule({20: [3, 2, 1]})", "delay": 3},
    {"mean_reward": 4, "std_dev": 2, "num_arms": 37, "drift": "redraw(every=25)", "batch": 4},
    {"arms": "bernoulli", "num_arms": 4},
    {"arms": "bernoulli", "delay": 30, "batch": 100},
    {"arms": "bernoulli", "num_arms": 1, "collisions": "zero"},
    {"arms": "bernoulli([0, 0.01, 0.5, 0.99, 1])", "drift": "random_walk(sd=0.2)", "delay": 2, "batch": 5},
    {"arms": "binomial([0.5, 0.499, 0.01, 0.97], trials=1000)"},
    {"arms": "table('clicks.csv', arm='arm', successes='won', trials='seen')", "delay": 1},
    {"arms": "table('weights.csv', arm='arm', reward='pay')"},
]
SOCIETIES = [
    {"network": "complete", "collisions": "split", "arms": "bernoulli"},
    {"network": "cycle", "collisions": "zero", "drift": "random_walk", "num_arms": 50},
    {"network": "wheel", "collisions": "lottery", "delay": 2, "batch": 3},
    {"network": "star", "arms": "binomial(trials=5)", "drift": "redraw(every=9)"},
    {"network": "grid", "arms": "table('weights.csv', arm='arm', reward='pay', exact=True)", "collisions": "split"},
    {"network": "erdos_renyi(p=0.05)", "arms": "bernoulli", "delay": 4},
    {"network": "small_world", "arms": "bernoulli", "collisions": "lottery", "drift": "random_walk(sd=0.1)"},
    {"network": "scale_free", "batch": 6},
    {"network": "line", "arms": "bernoulli", "drift": "deplete"},
    {"network": "edges('edges.csv', directed=True)", "arms": "bernoulli"},
    {"network": nx.gn_graph(len(RULES), seed=0), "arms": "bernoulli", "collisions": "zero"},
    {"collisions": "zero", "arms": "bernoulli"},
    {"arms": "matrix(among='neighbors', noise=0.5)", "network": "cycle"},
    {"arms": "congestion(among='pairs')"},
    {"arms": "el_farol", "delay": 1},
    {"arms": "pricing"},
]
# Each rule compiles anew for contexts, so only a few play there.
CONTEXTUAL_RULES = ["lin_ucb(ridge=uniform(0.5, 2))", "lin_thompson", "lin_greedy", "thompson", "random(until=sure)"]
CONTEXTUAL_WORLDS = [
    {"arms": "linear", "drift": "random_walk", "delay": 3, "batch": 2},
    {"arms": "linear(20)", "num_arms": 3, "network": "cycle", "drift": "redraw(chance=0.1)"},
    {"arms": "logistic(2)", "network": "star", "delay": 2, "evolution": "turnover(rate=0.1)"},
    {"arms": "segments({'a': [0.1, 0.9], 'b': [0.8, 0.5]}, [0.3, 0.7])"},
    {"arms": "labelled('weights.csv', label='arm')"},
]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)


def named(world):
    return ",".join(f"{name}={value}" for name, value in world.items())


def rules_for(world):
    bounded = any(word in world.get("arms", "") for word in ("bernoulli", "binomial", "clicks"))
    is_late = {"delay", "batch"} & world.keys()
    unfit = ("exp3",) * (not bounded) + ("musical_chairs", "mc_top_m") * bool(is_late)
    return [rule for rule in RULES if not rule.startswith(unfit)]


@pytest.mark.parametrize(("family", "argument"), [("arms", "arms"), ("drifts", "drift"), ("networks", "network")])
def test_the_worlds_here_cover_all_that_is_registered(family, argument):
    used = {str(world.get(argument)).partition("(")[0] for world in LONE_WORLDS + SOCIETIES + CONTEXTUAL_WORLDS}
    assert used >= set(BUILT_IN[family])


@pytest.mark.parametrize("world", LONE_WORLDS, ids=named)
def test_lone_agents_are_twins(assert_twins, world):
    assert_twins(compare(rules_for(world), 20, 120, seed=5, keep_agents=True, **world), run=17)


@pytest.mark.parametrize("world", SOCIETIES, ids=named)
def test_societies_are_twins(assert_twins, world):
    assert_twins(compare(" + ".join(rules_for(world)), 3, 60, seed=5, keep_agents=True, **world), run=2)


@pytest.mark.parametrize("world", CONTEXTUAL_WORLDS, ids=named)
def test_contextual_worlds_are_twins(assert_twins, world):
    assert_twins(compare(" + ".join(CONTEXTUAL_RULES), 3, 60, seed=5, keep_agents=True, **world), run=2)


@pytest.mark.parametrize("prior", ["0.001", "1e-200", "uniform(0, 4)"])
def test_small_beta_priors_are_twins(assert_twins, prior):
    rule = f"5*thompson(prior_alpha={prior}, prior_beta={prior})"
    assert_twins(compare(rule, 1, 200, arms="bernoulli", keep_agents=True))


def test_curves_and_pulls_are_the_mean_of_the_models_runs(played):
    result = compare("2*ucb + thompson", 40, 25, num_arms=3, measure_from=11)
    pulls = pd.concat({
        run: played(25, result.model(run=run)).datacollector.get_agent_vars_dataframe().query("group == 'ucb'")
        for run in range(40)
    }, names=["run"])  # fmt: skip
    curves = result.curves.query("group == 'ucb'")
    for metric in ("reward", "optimal", "regret"):
        by_step = pulls[metric].groupby(["run", "Step"]).mean().groupby("Step")
        assert list(curves[metric]) == pytest.approx(list(by_step.mean()))
        assert list(curves[f"{metric}_se"]) == pytest.approx(list(by_step.sem()))
    shares = pd.crosstab(pulls.index.get_level_values("Step"), pulls.arm.to_numpy(), normalize="index")
    assert list(result.pulls.query("group == 'ucb'").share) == pytest.approx(list(shares.stack()))
    late = pulls.query("Step >= 11").reward.groupby("run").mean()
    assert list(result.runs.query("group == 'ucb'").reward) == pytest.approx(list(late))


@pytest.mark.parametrize("world", [{}, SOCIETIES[6]], ids=named)
def test_results_depend_on_neither_workers_nor_runs(world):
    population = " + ".join(rules_for(world))
    one, three, fewer = (compare(population, runs, 80, workers=w, **world) for runs, w in ((90, 1), (90, 3), (37, 2)))
    for table in ("summary", "curves", "runs", "pulls"):
        pd.testing.assert_frame_equal(getattr(one, table), getattr(three, table), check_exact=True)
    pd.testing.assert_frame_equal(one.runs.query("run < 37").reset_index(drop=True), fewer.runs, check_exact=True)


def test_a_long_run_is_the_same_when_played_in_stretches(assert_twins, monkeypatch):
    monkeypatch.setattr("bandit_abm.engine.compiled.readout.WORK_PER_CALL", 500)
    assert_twins(compare("ucb + gradient", 2, 100, delay=3, drift="redraw(every=7)", keep_agents=True), run=1)


def test_new_sizes_and_new_mixes_compile_nothing():
    compare(["2*ucb + greedy", "2*thompson"], 1, 5, network="line", collisions="zero", batch=2)
    compiled = len(cache.LOADED)
    compare("3*thompson(window=4) + ucb", 2, 9, num_arms=123, network="cycle", collisions="split", delay=2)
    assert len(cache.LOADED) == compiled
