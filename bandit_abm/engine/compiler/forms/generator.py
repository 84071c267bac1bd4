"""The methods of `rng`. Each takes numbers or arrays, and checks them, as NumPy's does."""

from typing import Any

import numpy as np
from numba import types
from numba.np.random import distributions as numbas

from bandit_abm.engine.compiler.codegen.operations import INT, dimensions, plain
from bandit_abm.engine.compiler.forms import draws
from bandit_abm.engine.compiler.forms.algebra import cholesky, matmul, root_by_svd
from bandit_abm.engine.compiler.forms.arrays import asarray, flat, floats, full, new
from bandit_abm.engine.compiler.forms.bits import on_stack, put_back, uniform
from bandit_abm.engine.compiler.functions import by_types, writes

BAD = "rng was given a parameter outside its range"


def broadcasting(one: Any, is_valid: Any = lambda a, b: True, zero: float = 0.0) -> Any:
    """A draw for each item of its two parameters, or of `size`, from a function that makes one."""

    def single(rng: Any, a: Any, b: Any, size: Any) -> Any:
        if not is_valid(a, b):
            raise ValueError(BAD)
        return one(rng, a, b)

    def several(rng: Any, a: Any, b: Any, size: Any) -> Any:
        drawn, local = new(shape_of(a, b, size), zero), on_stack(rng)
        items, first, second = flat(drawn), stretched(a, drawn), stretched(b, drawn)
        for i in range(len(items)):
            items[i] = single(local, item(first, i), item(second, i), None)
        put_back(local, rng)
        return drawn

    @by_types
    def form(rng: Any, a: Any, b: Any, size: Any) -> Any:
        return several if dimensions(a) or dimensions(b) or size != types.none else single

    return form


@by_types
def shape_of(a: Any, b: Any, size: Any) -> Any:
    if size != types.none:
        return lambda a, b, size: size
    if dimensions(a) and dimensions(b):
        return lambda a, b, size: (asarray(a) == asarray(b)).shape
    return (lambda a, b, size: asarray(a).shape) if dimensions(a) else lambda a, b, size: asarray(b).shape


@by_types
def stretched(a: Any, like: Any) -> Any:
    if not dimensions(a):
        return lambda a, like: a
    if dimensions(a) == like.ndim:
        return lambda a, like: flat(a) if asarray(a).shape == like.shape else flat(full(like.shape, asarray(a)))
    return lambda a, like: flat(full(like.shape, asarray(a)))


@by_types
def item(a: Any, i: int) -> Any:
    return (lambda a, i: a[i]) if dimensions(a) else lambda a, i: a


def located(one: Any) -> Any:
    draw = broadcasting(one, lambda loc, scale: scale >= 0)
    return lambda rng, loc=0.0, scale=1.0, size=None: draw(rng, loc, scale, size)


def standard(one: Any) -> Any:
    draw = broadcasting(one)
    return lambda rng, size=None: draw(rng, 0.0, 0.0, size)


def positive(a: float, b: float) -> bool:
    return a > 0 and b > 0


def betas(rng: Any, a: Any, b: Any, size: Any) -> Any:
    """For a row of arms, the square roots and the divisions are done in one go."""
    first, second = floats(a), floats(b)
    if len(first) != len(second):
        return any_beta(rng, first, second, None)
    if not ((first > 0) & (second > 0)).all():
        raise ValueError(BAD)
    parts, wholes, local = draws.spread_of(first), draws.spread_of(second), on_stack(rng)
    for i in range(len(parts)):
        parts[i], wholes[i] = draws.beta_as_ratio(local, first[i], second[i], parts[i], wholes[i])
    put_back(local, rng)
    return parts / wholes


@by_types
def beta(rng: Any, a: Any, b: Any, size: Any = None) -> Any:
    return betas if dimensions(a) == dimensions(b) == 1 and size == types.none else any_beta


any_beta = broadcasting(lambda rng, a, b: draws.beta(rng, a * 1.0, b * 1.0), positive)
between = broadcasting(lambda rng, a, b: a + (b * 1.0 - a) * uniform(rng), lambda a, b: 0 <= b - a < np.inf)
gamma = broadcasting(lambda rng, a, b: b * draws.gamma(rng, a * 1.0), lambda a, b: a >= 0 and b >= 0)
exponential = broadcasting(lambda rng, a, b: a * draws.exponential(rng), lambda a, b: a >= 0)
lognormal = broadcasting(lambda rng, a, b: numbas.random_lognormal(rng, a * 1.0, b * 1.0), lambda a, b: b >= 0)
binomial = broadcasting(
    lambda rng, a, b: numbas.random_binomial(rng, a | 0, b * 1.0), lambda a, b: a >= 0 and 0 <= b <= 1, 0
)
poisson = broadcasting(lambda rng, a, b: numbas.random_poisson(rng, a * 1.0), lambda a, b: 0 <= a < 1e15, 0)
geometric = broadcasting(lambda rng, a, b: int(numbas.random_geometric(rng, a * 1.0)), lambda a, b: 0 < a <= 1, 0)
student = broadcasting(lambda rng, a, b: numbas.random_standard_t(rng, a * 1.0), positive)
pareto = broadcasting(lambda rng, a, b: numbas.random_pareto(rng, a * 1.0), positive)
weibull = broadcasting(lambda rng, a, b: numbas.random_weibull(rng, a * 1.0), positive)
whole = broadcasting(lambda rng, a, b: (a | 0) + draws.below(rng, (b | 0) - a), zero=0)


@by_types
def integers(rng: Any, low: Any, high: Any = None, size: Any = None, *, endpoint: bool = False) -> Any:
    if high == types.none:
        return lambda rng, low, high, size, endpoint: whole(rng, 0, low + int(endpoint), size)
    return lambda rng, low, high, size, endpoint: whole(rng, low, high + int(endpoint), size)


def weighted(rng: Any, n: int, p: Any) -> int:
    chances = floats(p)
    passed = np.cumsum(chances)
    if len(passed) != n or n == 0 or not abs(passed[n - 1] - 1) < 1e-8 or (chances < 0).any():
        raise ValueError("p is not a probability for each choice")
    return (passed / passed[n - 1] <= uniform(rng)).sum()


def draw_arm(agent: Any, probabilities: Any, rng: Any) -> int:
    return weighted(rng, len(agent.values), probabilities)


@by_types
def choice(rng: Any, a: Any, size: Any = None, *, p: Any = None) -> Any:
    if dimensions(a) > 1:  # a row is a copy
        return lambda rng, a, size, p: np.copy(asarray(a)[choice(rng, len(a), size, p=p)])
    if plain(a) != INT:
        return lambda rng, a, size, p: asarray(a)[choice(rng, len(a), size, p=p)]
    if p == types.none:
        return lambda rng, a, size, p: whole(rng, 0, a, size)
    if size == types.none:
        return lambda rng, a, size, p: weighted(rng, a, p)
    return lambda rng, a, size, p: asarray([weighted(rng, a, p) for _ in range(size)], int)


@by_types
def shuffle(rng: Any, x: Any) -> Any:
    @writes
    def form(rng: Any, x: Any) -> None:
        for i in range(len(x) - 1, 0, -1):
            j = draws.up_to(rng, i)
            x[i], x[j] = x[j], x[i]

    return form if dimensions(x) == 1 else None


@by_types
def permutation(rng: Any, x: Any) -> Any:
    def form(rng: Any, x: Any) -> Any:
        items = np.array(x)
        shuffle(rng, items)
        return items

    return (lambda rng, x: permutation(rng, np.arange(x))) if plain(x) == INT else form


def dirichlet(rng: Any, alpha: Any) -> Any:
    if np.max(alpha) < 0.1:
        raise NotImplementedError("dirichlet with every alpha under 0.1")
    drawn, total = gamma(rng, floats(alpha), 1.0, None), 0.0
    for each in drawn:
        total += each
    return drawn * (1 / total)


@by_types
def multivariate_normal(rng: Any, mean: Any, cov: Any, *, method: Any = "svd") -> Any:
    root = {"svd": root_by_svd, "cholesky": cholesky}.get(getattr(method, "literal_value", ""))

    def form(rng: Any, mean: Any, cov: Any, method: Any) -> Any:
        if len(mean) != len(cov):
            raise ValueError("mean and cov must have the same length")
        return floats(mean) + matmul(rng.standard_normal((1, len(mean))), root(floats(cov)).T)[0]  # type: ignore[misc]

    return form if root and (dimensions(mean), dimensions(cov)) == (1, 2) else None


METHODS = {
    "random": standard(lambda rng, a, b: uniform(rng)),
    "standard_normal": standard(lambda rng, a, b: draws.normal(rng)),
    "standard_exponential": standard(lambda rng, a, b: draws.exponential(rng)),
    "standard_cauchy": standard(lambda rng, a, b: draws.normal(rng) / draws.normal(rng)),
    "normal": located(lambda rng, a, b: a + b * draws.normal(rng)),
    "laplace": located(lambda rng, a, b: numbas.random_laplace(rng, a * 1.0, b * 1.0)),
    "logistic": located(lambda rng, a, b: numbas.random_logistic(rng, a * 1.0, b * 1.0)),
    "gumbel": located(lambda rng, a, b: a - b * draws.c_log(-draws.c_log(1 - uniform(rng)))),
    "uniform": lambda rng, low=0.0, high=1.0, size=None: between(rng, low, high, size),
    "gamma": lambda rng, shape, scale=1.0, size=None: gamma(rng, shape, scale, size),
    "standard_gamma": lambda rng, shape, size=None: gamma(rng, shape, 1.0, size),
    "chisquare": lambda rng, df, size=None: gamma(rng, df / 2, 2.0, size),
    "exponential": lambda rng, scale=1.0, size=None: exponential(rng, scale, 0.0, size),
    "lognormal": lambda rng, mean=0.0, sigma=1.0, size=None: lognormal(rng, mean, sigma, size),
    "binomial": lambda rng, n, p, size=None: binomial(rng, n, p, size),
    "poisson": lambda rng, lam=1.0, size=None: poisson(rng, lam, 0.0, size),
    "geometric": lambda rng, p, size=None: geometric(rng, p, 0.0, size),
    "standard_t": lambda rng, df, size=None: student(rng, df, 1.0, size),
    "pareto": lambda rng, a, size=None: pareto(rng, a, 1.0, size),
    "weibull": lambda rng, a, size=None: weibull(rng, a, 1.0, size),
} | {each.__name__: each for each in (beta, integers, choice, shuffle, permutation, dirichlet, multivariate_normal)}
