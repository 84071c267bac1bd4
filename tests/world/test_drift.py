import numpy as np
import pytest
from hypothesis import given, strategies as st

from bandit_abm import TestbedModel, compare


def means_by_step(steps, **arguments):
    model, means = TestbedModel(rng=0, **arguments), []
    for _ in range(steps):
        means.append(model.arms.means.copy())
        model.step()
    return np.array(means)


def test_a_schedule_applies_after_its_step_and_moves_the_best_arm():
    world = {"arms": "gaussian([1, 0], sd=0)", "drift": "schedule({4: [1, 0], 2: [1, 3]})"}
    curves = compare("greedy(initial_value=[9, 0])", 1, 5, **world).curves
    assert (list(curves.optimal), list(curves.regret)) == ([1, 1, 0, 0, 1], [0, 0, 2, 4, 4])


def test_redraw_comes_after_each_multiple():
    assert list(np.diff(means_by_step(7, drift="redraw(every=3)")[:, 0]) != 0) == [0, 0, 1, 0, 0, 1]


def test_a_random_walk_has_its_sd():
    assert np.diff(means_by_step(500, drift="random_walk(sd=0.2)"), axis=0).std() == pytest.approx(0.2, abs=0.008)


def test_a_bernoulli_mean_is_reflected_and_not_clipped():
    means = means_by_step(300, arms="bernoulli", drift="random_walk(sd=3)")
    assert 0 < means.min() < means.max() < 1
    assert means.std() == pytest.approx(12**-0.5, abs=0.01)


def test_all_populations_meet_the_same_arms_and_drift():
    lone, crowd = (means_by_step(20, population=p, drift="random_walk") for p in ("ucb", "5*thompson"))
    assert (lone == crowd).all()


@given(
    st.sampled_from(["gaussian", "bernoulli"]),
    st.sampled_from([None, "random_walk(sd=0.3)", "redraw(every=4)"]),
    st.integers(0, 5),
    st.integers(0, 1000),
)
def test_regret_never_falls(arms, drift, delay, seed):
    curves = compare("ucb + random", 1, 60, seed, arms=arms, drift=drift, delay=delay).curves
    assert curves.regret.min() >= 0
    assert curves.groupby("group").regret.is_monotonic_increasing.all()


def test_redraw_by_chance_moves_each_mean_on_its_own():
    model = TestbedModel(1000, population="random", drift="redraw(chance=0.2)", rng=0)
    before = model.arms.means.copy()
    model.step()
    assert 150 < (model.arms.means != before).sum() < 250
