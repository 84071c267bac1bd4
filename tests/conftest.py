import gc
import subprocess
import sys

import mesa
import pytest
from hypothesis import settings

from bandit_abm import TestbedModel
from bandit_abm.spec.registry import Named

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")
gc.set_threshold(50_000)  # as the command does: with every library loaded, a collection is slow

# Parts of the names of the slow tests, most of which compile a great deal. Any that needs a server is slow too.
SLOW = """
    engine/test_contract engine/test_departures engine/test_forms engine/test_views engine/test_narrow_types
    engine/test_natural_rules engine/test_in_python engine/test_agreement engine/test_cache engine/test_without_numba
    engine/test_users_classes engine/test_details agents/test_stopping agents/test_linear agents/test_neighbors
    agents/test_forgetting agents/test_experimenters agents/test_sharing world/test_contexts world/test_games
    world/test_evolution world/test_resources world/test_collisions test_own_measures.py test_estimates.py
    test_verdict.py test_batch_run.py test_evaluation.py test_allocation.py test_fitting.py test_designs.py
    test_pooling.py test_taking_back.py test_log_commands.py test_commands.py test_presets.py test_serving.py
    test_setup_controls.py test_page_in_ test_cluster.py test_resume.py test_shipped.py references.py
    test_snippets_run test_the_site_builds test_every_rule_stays_finite test_every_rule_keeps_learning
    test_a_network_with_no_edges test_large_jobs_stay test_a_shell_hands_over test_regret_never_falls
    test_batch_run_in_several_processes test_a_notebook_shows
""".split()  # noqa: SIM905


class BrokenEngineError(BaseException):
    pass


def pytest_itemcollected(item):
    if any(name in item.nodeid for name in SLOW) or {"browser", "address", "server_of"} & set(item.fixturenames):
        item.add_marker("slow")


def pytest_runtest_setup(item):
    if item.get_closest_marker("mesas_batch_run") and not hasattr(mesa, "batch_run"):
        pytest.skip("this Mesa has no batch_run")


@pytest.fixture(autouse=True)
def numba_must_work(monkeypatch):
    """Or a fault in the engine would only make a test slow."""
    monkeypatch.setattr("bandit_abm.engine.compiled.cache.NumbaFailure", BrokenEngineError)


@pytest.fixture(autouse=True, scope="module")
def own_names(request):
    """A name means this file's class, even if another file has one of the same name."""
    for each in vars(request.module).values():
        if (
            isinstance(each, type)
            and issubclass(each, Named)
            and each is not Named
            and each.notation_name in each.registry
        ):
            each.registry[each.notation_name] = each


@pytest.fixture(autouse=True)
def quiet_compiling(monkeypatch):
    """Whether a command in this process has to compile depends on the tests before it."""
    monkeypatch.setattr("bandit_abm.cli.terminal.announce_compiling", None)


@pytest.fixture(scope="session")
def played():
    """Makes a model, or takes one, and steps it."""

    def play(steps, model=None, **arguments):
        model = model or TestbedModel(**{"rng": 0} | arguments)
        for _ in range(steps):
            model.step()
        return model

    return play


@pytest.fixture(scope="session")
def agent_of():
    """Makes a lone agent that has been told of `results`, which are pairs of arm and reward."""

    def make(population, results=(), **arguments):
        (agent,) = TestbedModel(population=population, rng=0, **arguments).agents
        agent.t = 1
        for arm, reward in results:
            agent.learn(arm, reward)
        return agent

    return make


@pytest.fixture(scope="session")
def assert_twins(played):
    """Checks that one run of a result has the very numbers that its Mesa model gives.

    `in_python` lists the populations that are meant not to compile. For any other, that would prove nothing.
    """

    def check(result, run=0, rel=0, in_python=()):
        for label, job in result.jobs.items():
            assert bool(result.outcomes[label].note or job.model) == (label in in_python), result.outcomes[label].note
            collected = played(job.steps, result.model(label, run)).datacollector
            agents = collected.get_agent_vars_dataframe().loc[job.steps]
            kept = result.agents.query("population == @label and run == @run")
            for column in ("regret", "total_reward"):
                assert list(kept[column]) == pytest.approx(list(agents[column]), rel=rel, abs=0), (label, column)
            steps = collected.get_model_vars_dataframe()
            row = result.runs.query("population == @label and group == 'all' and run == @run").iloc[0]
            assert row.optimal == pytest.approx(steps.avg_optimal.mean())
            assert row.reward == pytest.approx(steps.avg_reward.mean())
            if len(agents) > 1:
                last = steps.iloc[-1]
                assert (row.consensus, row.all_found_best) == (last.consensus, last.all_found_best)
                assert row.inequality == pytest.approx(last.inequality)
                assert row.collision_rate == pytest.approx(steps.collision_rate.mean())

    return check


@pytest.fixture
def python(tmp_path):
    """Runs Python in a fresh folder."""

    def run(*arguments, **options):
        return subprocess.run([sys.executable, *arguments], cwd=tmp_path, capture_output=True, text=True, **options)

    return run
