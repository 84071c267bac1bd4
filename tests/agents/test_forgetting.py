import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bandit_abm import InputError, TestbedModel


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
        assert agent.num_results == len(inside)


@given(st.floats(0.3, 1), st.integers(0, 3), st.integers(1, 30))
def test_a_discount_shrinks_all_arms_before_new_results_are_added(played, discount, delay, steps):
    model = played(steps, population=f"thompson(discount={discount})", num_arms=3, delay=delay)
    (agent,), arrived = model.agents, arrivals(model, delay, 1).query("arrives <= @steps")
    weights = discount ** (steps - arrived.arrives)
    assert agent.counts == pytest.approx(np.bincount(arrived.arm, weights, 3))
    assert agent.counts * agent.values == pytest.approx(np.bincount(arrived.arm, weights * arrived.reward, 3))


def test_memory_for_a_window_and_a_delay_does_not_grow(played):
    model = TestbedModel(population="ucb(window=20) + gradient", delay=30, batch=7, rng=0)
    sizes = []
    for _ in range(2):
        played(2000, model).forget_history()
        sizes.append(len(pickle.dumps(model)))
    assert sizes[1] <= sizes[0] + 256 * 9  # the batch of random numbers in hand varies


@pytest.mark.parametrize("world", [{"delay": 10**8}, {"delay": 9, "batch": 15}, {"delay": 20, "network": "cycle"}, {}])
def test_what_would_outlast_the_horizon_takes_no_more_memory(played, world):
    population = "ucb(window=1000000000) + gradient"
    cut = played(20, population=population, horizon=20, **world)
    roomy = played(20, population="ucb(window=21) + gradient", **world | {"delay": min(world.get("delay", 0), 21)})
    assert [list(values) for values in cut.agents.get("values")] == [list(v) for v in roomy.agents.get("values")]
    assert cut.config.run_bytes < 100_000
    with pytest.raises(InputError, match="past horizon=20"):
        cut.step()
