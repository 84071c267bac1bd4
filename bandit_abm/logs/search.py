"""The search for the highest point in a unit cube. A call costs far more than a point, so points go in batches."""

from collections.abc import Callable

import numpy as np
from scipy import optimize
from scipy.stats import qmc

type Height = Callable[[np.ndarray], np.ndarray]  # of each row
STARTS = 4
APART = 0.2  # two starts differ by this much in some coordinate, so that they may lie on different hills
STEP = 1e-6  # of the differences that give the slope
GAIN = 1e-4  # the least that is worth another climb
MOST_ROUNDS = 20


def highest(height: Height, dims: int, seed: int) -> np.ndarray:
    """Screen the cube, climb from its best few points, and go on for as long as a look around finds a better one."""
    points = qmc.Sobol(dims, rng=seed).random_base2(min(6 + dims, 11))
    points = np.clip(1.2 * points - 0.1, 0, 1)  # many a maximum lies on a bound
    ranked = points[np.argsort(-height(points), kind="stable")]
    tops: list[np.ndarray] = []
    while len(ranked) and len(tops) < STARTS:
        tops.append(climb(height, ranked[0]))
        ranked = ranked[np.abs(ranked - ranked[0]).max(axis=1) > APART]
    best, rng = np.array(tops)[height(np.array(tops)).argmax()], np.random.default_rng(seed)
    for _ in range(MOST_ROUNDS):
        found = height(near := around(best, rng))
        if found.max() < found[0] + GAIN:
            break
        best = climb(height, near[found.argmax()])
    return best


def climb(height: Height, start: np.ndarray) -> np.ndarray:
    """The highest point on the way. L-BFGS-B does as well, but wakes BLAS's threads, which then fight with ours."""
    seen = []

    def depth_and_slope(point: np.ndarray) -> tuple[float, np.ndarray]:
        steps = np.where(point < 0.5, STEP, -STEP)
        found = -height(np.vstack([point, point + np.diag(steps)]))
        seen.append((found[0], point.tolist()))
        return found[0], (found[1:] - found[0]) / steps

    optimize.minimize(depth_and_slope, start, jac=True, method="SLSQP", bounds=[(0, 1)] * len(start))
    return np.array(min(seen)[1])


def around(point: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The point, a line across the cube along each axis, and a cloud. They find what has no slope, such as a step."""
    dims, line = len(point), np.linspace(0, 1, 65)
    lines = np.where(np.eye(dims, dtype=bool)[:, None], line[:, None], point).reshape(-1, dims)
    cloud = point + np.geomspace(0.003, 0.3, 16 * dims)[:, None] * rng.standard_normal((16 * dims, dims))
    return np.vstack([point, lines, np.clip(cloud, 0, 1)])
