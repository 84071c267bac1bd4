"""The loop form of each function in `bandit_abm.primitives`. They allocate nothing."""

import math
from typing import Any

import numpy as np
from numpy.random import Generator

from bandit_abm import primitives


def each_arm(values: np.ndarray) -> range:
    return range(len(values))


def best(scores: Any, rng: Generator) -> int:
    # Two passes with no branch beat one with a branch that cannot be predicted.
    top = scores[0]
    for i in range(1, len(scores)):
        top = scores[i] if scores[i] > top else top
    ties = arm = 0
    for i in range(len(scores)):
        tied = not scores[i] < top  # true of NaN too
        ties += tied
        arm += i * tied
    return arm if ties == 1 and top == top else any_tied(scores, top, ties, rng)


def any_tied(scores: Any, top: float, ties: int, rng: Generator) -> int:
    arm, skip = 0, int(rng.random() * ties)
    for i in range(len(scores)):
        if scores[i] != scores[i]:
            raise ValueError("a score is NaN, so no arm is best")
        arm = i if skip == 0 and scores[i] == top else arm
        skip -= scores[i] == top
    return arm


def pick(probabilities: np.ndarray, rng: Generator) -> int:
    u, passed, arm = rng.random(), 0.0, 0
    for i in range(len(probabilities) - 1):
        passed += probabilities[i]
        arm += passed <= u
    return arm


def softmax(scores: np.ndarray, temperature: float, out: np.ndarray) -> None:
    top, total = scores[0], 0.0
    for i in range(1, len(scores)):
        top = scores[i] if scores[i] > top else top
    for i in range(len(scores)):
        out[i] = math.exp((scores[i] - top) / temperature)
        total += out[i]
    for i in range(len(scores)):
        out[i] /= total


def draw_normals(rng: Generator, out: np.ndarray) -> None:
    for i in range(len(out)):
        out[i] = rng.standard_normal()


def draw_betas(alphas: np.ndarray, betas: np.ndarray, rng: Generator, out: np.ndarray) -> None:
    for i in range(len(out)):
        if alphas[i] > 1 or betas[i] > 1:
            x = rng.standard_gamma(alphas[i])
            out[i] = x / (x + rng.standard_gamma(betas[i]))
        else:
            out[i] = small_beta(alphas[i], betas[i], rng)


def small_beta(a: float, b: float, rng: Generator) -> float:
    """Johnk's method. numba's own differs from NumPy's where a power underflows."""
    if a < 3e-103 and b < 3e-103:
        return 1.0 if (a + b) * rng.random() < a else 0.0
    while True:
        u, v = rng.random(), rng.random()
        x, y = u ** (1 / a), v ** (1 / b)
        if x + y <= 1 and u + v > 0:
            if x > 0 and y > 0:
                return x / (x + y)
            log_odds = math.log(u) / a - math.log(v) / b
            return math.exp(min(log_odds, 0.0) - math.log1p(math.exp(-abs(log_odds))))


def copy_and_max(values: np.ndarray, out: np.ndarray) -> float:
    top = values[0]
    for i in range(len(values)):
        out[i] = values[i]
        top = values[i] if values[i] > top else top
    return top


def sort_descending(values: np.ndarray, out: np.ndarray) -> None:
    """Shell's sort, since numba's own sort allocates."""
    copy_and_max(values, out)
    gap = len(out)
    while gap > 1:
        gap = max(gap * 5 // 11, 1)
        for i in range(gap, len(out)):
            value, j = out[i], i
            while j >= gap and out[j - gap] < value:
                out[j] = out[j - gap]
                j -= gap
            out[j] = value


def chosen_arm(agent: Any, arm: int) -> int:
    if not 0 <= arm < len(agent.counts):
        raise IndexError("choose returned an arm that does not exist")
    return arm | 0  # does not compile unless it is an integer


FORMS = {
    getattr(primitives, form.__name__): form
    for form in (
        each_arm, best, pick, softmax, draw_normals, draw_betas, copy_and_max, sort_descending, chosen_arm
    )
}  # fmt: skip
