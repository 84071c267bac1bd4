"""Normal and Beta draws that give NumPy's very numbers, in about half the time that numba's own take."""

import math

import numpy as np
from numba.np.random._constants import ki_double, wi_double
from numpy.random import Generator

from bandit_abm.engine.rng import advance, words_of
from bandit_abm.primitives import aside

# The ziggurat's tables, with the sign bit folded into the index: a branch on it could not be predicted.
WIDTHS = np.concatenate([wi_double, -wi_double])
INNER = np.concatenate([ki_double, ki_double]).astype(np.int64)


def normal(rng: Generator) -> float:
    """99% of draws end in the ziggurat's first test. For the rest, numba starts again from the same state."""
    words = words_of(rng)
    bits = np.int64(words[0] + words[1] + words[3])
    layer, size = bits & 0x1FF, (bits >> 9) & 0xFFFFFFFFFFFFF
    if size >= INNER[layer]:
        return outer_normal(rng)
    advance(rng)
    return size * WIDTHS[layer]


@aside
def outer_normal(rng: Generator) -> float:
    return rng.standard_normal()


def gamma(shape: float, rng: Generator) -> float:
    """Marsaglia and Tsang's method."""
    if shape <= 1:
        return rng.standard_exponential() if shape == 1 else small_gamma(shape, rng)
    d = shape - 1 / 3
    c = 1 / math.sqrt(9 * d)
    while True:
        x = normal(rng)
        t = c * x
        if 1 + t > 0:
            v, u = (1 + t) * (1 + t) * (1 + t), rng.random()
            # The first test implies the second, by the series of ln(1 + t), and nearly always spares it.
            if (1 - u) * (1 - abs(t)) > 0.75 * d * (t * t) * (t * t):
                return d * v
            if math.log(u) < 0.5 * x * x + d * (1 - v + math.log(v)):
                return d * v


@aside
def small_gamma(shape: float, rng: Generator) -> float:
    return rng.standard_gamma(shape)


def beta(a: float, b: float, rng: Generator) -> float:
    if a > 1 or b > 1:
        x = gamma(a, rng)
        return x / (x + gamma(b, rng))
    return small_beta(a, b, rng)


def small_beta(a: float, b: float, rng: Generator) -> float:
    """Johnk's method. numba's own differs from NumPy's where a power underflows."""
    if a < 3e-103 and b < 3e-103:
        return 1.0 if (a + b) * rng.random() < a else 0.0
    while True:
        u, v = rng.random(), rng.random()
        x, y = (u, v) if a == b == 1 else (u ** (1 / a), v ** (1 / b))
        if x + y <= 1 and u + v > 0:
            if x > 0 and y > 0:
                return x / (x + y)
            log_odds = math.log(u) / a - math.log(v) / b
            return math.exp(min(log_odds, 0.0) - math.log1p(math.exp(-abs(log_odds))))
