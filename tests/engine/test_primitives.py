"""The compiled form of each primitive, and of the generator, against NumPy."""

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bandit_abm.engine.functions import COMMON, NO_CLASS, twin_of
from bandit_abm.engine.records import at
from bandit_abm.engine.rng import rng_type
from bandit_abm.primitives import best, best_bound, draw_betas, draw_normals, pick, softmax, sort_descending
from bandit_abm.world import streams

SCORES = st.lists(st.sampled_from([0.0, 1.0, -np.inf, np.inf]) | st.floats(-9, 9), min_size=1, max_size=70)


def both_ways(function):
    """`function(rng, ...)` in Python and compiled. Each gives its answer, and the next draw."""
    inner = numba.njit(twin_of(function, NO_CLASS), **COMMON)

    @numba.njit
    def outer(address, *arguments):
        rng = at(rng_type, address)
        return inner(rng, *arguments), rng.random()

    def in_python(*arguments):
        rng = streams.generators(1, 0)[streams.GENERATORS[0]]
        return function(rng, *arguments), rng.random()

    def compiled(*arguments):
        words = np.append(streams.states(1, range(1))[0, 0], np.uint64(0))
        return outer(words.ctypes.data, *arguments)

    return in_python, compiled


def answers(forms, *arguments):
    return [form(*arguments) for form in forms]


@both_ways
def argmax(rng, scores):
    return best(scores, rng), best_bound(scores, 0.5, np.arange(len(scores)) % 2.0, scores.copy(), rng)


@both_ways
def sample(rng, scores):
    out = np.empty_like(scores)
    softmax(scores, 0.7, out)
    return pick(out, rng)


@both_ways
def ranked(rng, scores):
    out = np.empty_like(scores)
    sort_descending(scores, out)
    return [x for x in out]  # noqa: C416


@both_ways
def draws(rng, a, b):
    normals, betas = np.empty_like(a), np.empty_like(a)
    draw_normals(a, b, rng, normals)
    draw_betas(a, b, rng, betas)
    return normals, betas


@both_ways
def binomials(rng, trials, chances):
    return [rng.binomial(trials[i], chances[i]) for i in range(len(trials))]


@both_ways
def small_integers(rng):
    return [rng.integers(0, n) + rng.integers(n) + rng.choice(n) for n in range(1, 500)]


@given(SCORES)
def test_best_agrees_ties_included(scores):
    python, compiled = answers(argmax, np.array(scores))
    assert python == compiled
    assert scores[python[0][0]] == max(scores)


@given(SCORES, st.integers(0, 69))
def test_best_rejects_nan_anywhere(scores, position):
    scores = np.array(scores)
    scores[position % len(scores)] = np.nan
    for form in argmax:
        with pytest.raises(ValueError, match="NaN"):
            form(scores)


@given(st.lists(st.floats(-9, 9), min_size=1, max_size=70))
def test_softmax_pick_and_sort_agree(scores):
    for function in (sample, ranked):
        python, compiled = answers(function, np.array(scores))
        assert python == compiled


def test_a_million_normals_and_betas_are_numpys():
    shapes = np.random.default_rng(0).choice([1e-3, 0.5, 1, 1.01, 2, 7, 300, 1e7], (2, 1_000_000))
    ((normals, betas), after), ((compiled_normals, compiled_betas), compiled_after) = answers(draws, *shapes)
    assert after == compiled_after
    assert (normals == compiled_normals).all()
    np.testing.assert_allclose(betas, compiled_betas, rtol=1e-12, atol=1e-300)


def test_binomials_are_numpys():
    rng = np.random.default_rng(0)
    trials, chances = rng.choice([1, 10, 70, 1000, 10**6], 200_000), rng.choice([0, 0.01, 0.3, 0.5, 0.9, 1], 200_000)
    python, compiled = answers(binomials, trials, chances)
    assert python == compiled


def test_integers_are_numpys():
    python, compiled = answers(small_integers)
    assert python == compiled
