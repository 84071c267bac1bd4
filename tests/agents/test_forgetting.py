import pickle

import numpy as np
import pytest
from hypothesis import given, strategies as st

from bandit_abm import InputError, TestbedModel, UCBAgent, compare


def arrivals(model, delay, batch):
    """Every pull, with the step at which it is learnt."""
    pulls = model.datacollector.get_agent_vars_dataframe().reset_index()
    return pulls.assign(arrives=np.ceil((pulls.Step + delay) / batch) * batch)


@given(st.integers(1, 12), st.integers(0, 3), st.integers(1, 4), st.integers(1, 4), st.integers(1, 40))
def test_a_window_holds_what_arrived_in_its_steps(played, window, delay, batch, agents, steps):
    society = {"network": "complete" if agents > 1 else None, "num_agents": agents}
    model = played(steps, population=f"ucb(window={window})", num_arms=3, delay=delay, batch=batch, **society)
    inside = arrivals(model, delay, batch).query("@steps - @window < arrives <= @steps")
    by_arm = inside.groupby("arm").reward.agg(["count", "mean"]).reindex(range(3), fill_value=0)
    for agent in model.agents:
        assert list(agent.counts) == list(by_arm["count"])
        assert agent.values == pytest.approx(list(by_arm["mean"]))


@given(st.floats(0.3, 1), st.integers(0, 3), st.integers(1, 30))
def test_a_discount_shrinks_all_arms_before_new_results_are_added(played, discount, delay, steps):
    model = played(steps, population=f"thompson(discount={discount})", num_arms=3, delay=delay)
    (agent,), arrived = model.agents, arrivals(model, delay, 1).query("arrives <= @steps")
    weights = discount ** (steps - arrived.arrives)
    assert agent.counts == pytest.approx(np.bincount(arrived.arm, weights, 3))
    assert agent.counts * agent.values == pytest.approx(np.bincount(arrived.arm, weights * arrived.reward, 3))


def test_a_window_keeps_the_variance_of_what_it_holds(played):
    model = played(300, population="3*ucb_tuned(window=30)", network="complete", num_arms=2)
    inside = arrivals(model, 0, 1).query("Step > 270").groupby("arm").reward.var(ddof=0)
    assert model.agents.get("variances")[0] == pytest.approx(list(inside))


class RestartingAgent(UCBAgent):
    def choose(self, rng):
        if self.t == 501:
            self.values[:] = 0
            self.counts[:] = 0
        return super().choose(rng)


@pytest.mark.parametrize("forgetting", ["", "window=100", "discount=0.99"])
def test_an_arm_whose_count_is_set_to_0_is_forgotten(played, assert_twins, forgetting):
    world = {"population": f"restarting({forgetting})", "arms": "bernoulli([1, 0])"}
    model = played(502, **world)
    (agent,) = model.agents
    assert list(agent.values) == [1, 0] and agent.counts == pytest.approx([1, 1], abs=0.011)
    played(60, model)
    if "discount" not in forgetting:
        assert agent.counts.sum() == 62
    assert_twins(compare(world.pop("population"), 1, 700, keep_agents=True, **world))


@pytest.mark.parametrize(
    "rule", ["greedy", "ucb", "ucb_tuned", "moss", "kl_ucb", "thompson", "bayes_greedy", "softmax", "ucb(window=50)"]
)
def test_a_rule_follows_an_edit_from_outside(played, rule):
    model = played(100, population=rule, arms="gaussian([5, 4, 3, 0])")
    (agent,) = model.agents
    agent.values[3], agent.counts[3] = 1000, 4
    played(1, model)
    assert agent.arm == 3 and agent.values[3] == pytest.approx(800, abs=1)


@given(st.integers(1, 9), st.sampled_from([0, 0.5, 3]), st.floats(-5, 5))
def test_an_edit_leaves_the_window_with_the_results_that_it_edited(played, window, factor, shift):
    model = played(20, population=f"ucb(window={window})", num_arms=3)
    (agent,) = model.agents
    agent.counts *= factor
    agent.values += shift
    inside = arrivals(played(window, model), 0, 1).query("Step > 20")
    assert agent.counts == pytest.approx(np.bincount(inside.arm, minlength=3))
    assert agent.counts * agent.values == pytest.approx(np.bincount(inside.arm, inside.reward, 3))


class DreamingAgent(UCBAgent):
    def learn(self, arm, reward):
        for each in range(self.num_arms):
            super().learn(each, reward)


def test_a_window_grows_for_a_rule_that_learns_more_than_it_pulls(played, assert_twins, capsys):
    assert list(played(30, population="dreaming(window=7)", num_arms=3).agents.get("counts")[0]) == [7, 7, 7]
    assert_twins(compare("dreaming(window=7)", 20, 30, keep_agents=True), run=18)
    assert capsys.readouterr().err == ""


def test_memory_for_a_window_and_a_delay_does_not_grow(played):
    model = TestbedModel(population="ucb(window=20) + gradient", delay=30, batch=7, rng=0)
    sizes = []
    for _ in range(2):
        played(2000, model).forget_history()
        sizes.append(len(pickle.dumps(model)))
    assert sizes[1] <= sizes[0] + 256 * 9  # the batch of random numbers in hand varies


@pytest.mark.parametrize("world", [{"delay": 10**8}, {"delay": 9, "batch": 15}, {"delay": 20, "network": "cycle"}])
def test_what_would_outlast_the_horizon_takes_no_more_memory(played, world):
    population = "ucb(window=1000000000) + gradient"
    cut = played(20, population=population, horizon=20, **world)
    roomy = played(20, population="ucb(window=21) + gradient", **world | {"delay": min(world.get("delay", 0), 21)})
    assert [list(values) for values in cut.agents.get("values")] == [list(v) for v in roomy.agents.get("values")]
    assert cut.config.run_bytes < 100_000
    with pytest.raises(InputError, match="past horizon=20"):
        cut.step()
