"""The draws that bandits make most. They give NumPy's very numbers, in about half the time that numba's own take."""

import math
from typing import Any

import numpy as np
from numba.np.random import distributions
from numba.np.random._constants import ke_double, ki_double, we_double, wi_double

from bandit_abm.engine.compiled.layout import Uncompilable
from bandit_abm.engine.compiler.forms.bits import next_half, next_word, on_stack, put_back, uniform, words_of
from bandit_abm.engine.compiler.forms.builtins import of_c
from bandit_abm.engine.compiler.functions import rare

# The ziggurat's tables, with the sign bit folded into the index: a branch on it could not be predicted.
WIDTHS = np.concatenate([wi_double, -wi_double])
INNER = np.concatenate([ki_double, ki_double]).astype(np.int64)
INNER_OF_EXPONENTIAL = ke_double.astype(np.int64)
c_log = of_c("log", is_checked=False)


def seldom(draw: Any) -> Any:
    """A draw that is kept out of line. It works on a copy, so that the generator can stay in registers."""
    apart = rare(draw)

    def form(rng: Any, a: float, b: float) -> float:
        spare = on_stack(rng)
        drawn = apart(spare, a, b)
        put_back(spare, rng)
        return drawn

    return form


outer_normal = seldom(lambda rng, a, b: distributions.random_standard_normal(rng))
outer_exponential = seldom(lambda rng, a, b: distributions.random_standard_exponential(rng))
small_gamma = seldom(lambda rng, a, b: distributions.random_standard_gamma(rng, a))


def normal(rng: Any) -> float:
    """99% of draws end in the ziggurat's first test. For the rest, numba starts again from the same state."""
    words = words_of(rng)
    bits = words[0] + words[1] + words[3]
    layer, size = bits & 0x1FF, (bits >> 9) & 0xFFFFFFFFFFFFF
    if size >= INNER[layer]:
        return outer_normal(rng, 0.0, 0.0)
    next_word(rng)
    return size * WIDTHS[layer]


def exponential(rng: Any) -> float:
    """As `normal`. It is the gamma of an arm that has yet to succeed, under a flat prior."""
    words = words_of(rng)
    bits = words[0] + words[1] + words[3]
    layer, size = (bits >> 3) & 0xFF, (bits >> 11) & 0x1FFFFFFFFFFFFF
    if size >= INNER_OF_EXPONENTIAL[layer]:
        return outer_exponential(rng, 0.0, 0.0)
    next_word(rng)
    return size * we_double[layer]


def gamma(rng: Any, shape: float) -> float:
    return scaled_gamma(rng, shape, spread_of(shape))


def spread_of(shape: Any) -> Any:
    return 1 / np.sqrt(9 * (shape - 1 / 3))


def scaled_gamma(rng: Any, shape: float, spread: float) -> float:
    """Marsaglia and Tsang's method."""
    if shape <= 1:
        return exponential(rng) if shape == 1 else small_gamma(rng, shape, 0.0)
    d = shape - 1 / 3
    while True:
        x = normal(rng)
        t = spread * x
        if 1 + t > 0:
            v, u = (1 + t) * (1 + t) * (1 + t), uniform(rng)
            # The first test implies the second, by the series of ln(1 + t), and nearly always spares it.
            if (1 - u) * (1 - abs(t)) > 0.75 * d * (t * t) * (t * t):
                return d * v
            if c_log(u) < 0.5 * x * x + d * (1 - v + c_log(v)):
                return d * v


def beta(rng: Any, a: float, b: float) -> float:
    part, whole = beta_as_ratio(rng, a, b, spread_of(a), spread_of(b))
    return part / whole


def beta_as_ratio(rng: Any, a: float, b: float, spread_a: float, spread_b: float) -> tuple[float, float]:
    if a > 1 or b > 1:
        x = scaled_gamma(rng, a, spread_a)
        return x, x + scaled_gamma(rng, b, spread_b)
    return small_beta(rng, a, b), 1.0


@seldom
def small_beta(rng: Any, a: float, b: float) -> float:
    """Johnk's method. numba's own differs from NumPy's where a power underflows."""
    if a < 3e-103 and b < 3e-103:
        return 1.0 if (a + b) * uniform(rng) < a else 0.0
    while True:
        u, v = uniform(rng), uniform(rng)
        x, y = (u, v) if a == b == 1 else (u ** (1 / a), v ** (1 / b))
        if x + y <= 1 and u + v > 0:
            if x > 0 and y > 0:
                return x / (x + y)
            log_odds = c_log(u) / a - c_log(v) / b
            return math.exp(min(log_odds, 0.0) - math.log1p(math.exp(-abs(log_odds))))


def below(rng: Any, n: int) -> int:
    """A whole number from 0 to n - 1, by Lemire's method."""
    if n == 1:
        return 0
    if not 0 < n < 2**31:
        raise Uncompilable("draws an integer from an empty range, or from one past 2**31")
    scaled = next_half(rng) * n
    if scaled & 0xFFFFFFFF < n:
        while scaled & 0xFFFFFFFF < (2**32 - n) % n:
            scaled = next_half(rng) * n
    return scaled >> 32


def up_to(rng: Any, top: int) -> int:
    """A whole number from 0 to `top`, as NumPy draws it when it shuffles."""
    mask = 1
    while mask < top:
        mask = 2 * mask + 1
    while True:
        drawn = next_half(rng) & mask
        if drawn <= top:
            return drawn
