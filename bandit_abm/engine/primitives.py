"""The loop form of each function in `bandit_abm.primitives`. They allocate nothing."""

import math
from typing import Any

import numpy as np
from numpy.random import Generator

from bandit_abm import primitives
from bandit_abm.engine.argmax import best, best_bound, vector_best, vector_best_bound
from bandit_abm.engine.draws import beta, normal
from bandit_abm.primitives import aside

# Working one out would be a fifth of a UCB pull.
ROOT_LOGS = np.array([math.nan, *map(primitives.root_log, range(1, 16384))])


def each_arm(values: np.ndarray) -> range:
    return range(len(values))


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


def draw_normals(means: np.ndarray, sds: np.ndarray, rng: Generator, out: np.ndarray) -> None:
    for i in range(len(out)):
        out[i] = normal(rng)
    for i in range(len(out)):
        out[i] = means[i] + sds[i] * out[i]


def draw_betas(alphas: np.ndarray, betas: np.ndarray, rng: Generator, out: np.ndarray) -> None:
    for i in range(len(out)):
        out[i] = beta(alphas[i], betas[i], rng)


def root_log(n: float) -> float:
    whole = int(n)
    return ROOT_LOGS[whole] if whole == n and whole < len(ROOT_LOGS) else math.sqrt(math.log(n))


@aside
def copy_and_max(values: np.ndarray, out: np.ndarray) -> float:
    top = values[0]
    for i in range(len(values)):
        out[i] = values[i]
        top = values[i] if values[i] > top else top
    return top


@aside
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
        each_arm, best, best_bound, pick, softmax, normal, draw_normals, draw_betas, root_log, copy_and_max,
        sort_descending, chosen_arm,
    )
}  # fmt: skip
# These need arrays of floats, which only our own rules are sure to pass.
OWN_FORMS = FORMS | {primitives.best: vector_best, primitives.best_bound: vector_best_bound}
