"""The commonest draws in a user's rule, in the forms that numba lacks.

numba compares the signature of each overload with its implementation's, annotations included, so they have none.
"""
# mypy: allow-untyped-defs

import numpy as np
from numba import types
from numba.extending import overload_method
from numba.np.numpy_support import is_nonelike
from numba.np.random import generator_methods as numbas

from bandit_abm.engine.rng import Rng


@overload_method(Rng, "integers", strict=False)
def integers(rng, low, high=None, size=None, dtype=np.int64, endpoint=False):
    if is_nonelike(high):
        return lambda rng, low, high=None, size=None, dtype=np.int64, endpoint=False: rng.integers(
            0, low, size, dtype, endpoint
        )
    return numbas.NumPyRandomGeneratorType_integers(rng, low, high, size, dtype, endpoint)


@overload_method(Rng, "choice")
def choice(rng, a, size=None, p=None):
    def any_index(rng, a, size=None, p=None):
        return rng.integers(0, a)

    def weighted_index(rng, a, size=None, p=None):
        passed = np.cumsum(p)
        if len(p) != a or not abs(passed[-1] - 1) < 1e-8 or p.min() < 0:
            raise ValueError("p is not a probability for each choice")
        return np.sum(passed / passed[-1] <= rng.random())

    if not is_nonelike(size):
        return None
    if isinstance(a, types.Integer):
        return any_index if is_nonelike(p) else weighted_index
    return lambda rng, a, size=None, p=None: a[rng.choice(len(a), p=p)]


@overload_method(Rng, "beta", strict=False)
def beta(rng, a, b, size=None):
    def for_each(rng, a, b, size=None):
        alphas, betas = a + 0.0 * b, b + 0.0 * a
        return np.array([rng.beta(alphas[i], betas[i]) for i in range(len(alphas))])

    return for_each if has_array(a, b) and is_nonelike(size) else numbas.NumPyRandomGeneratorType_beta(rng, a, b, size)


@overload_method(Rng, "normal", strict=False)
def normal(rng, loc=0.0, scale=1.0, size=None):
    def for_each(rng, loc=0.0, scale=1.0, size=None):
        return loc + scale * rng.standard_normal(len(loc + scale))

    if has_array(loc, scale) and is_nonelike(size):
        return for_each
    return numbas.NumPyRandomGeneratorType_normal(rng, loc, scale, size)


def has_array(*arguments):
    return any(isinstance(argument, types.Array) and argument.ndim == 1 for argument in arguments)
