"""The search for the highest point in a unit cube. A call costs far more than a point, so points go in batches."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

import numpy as np
from scipy import optimize, spatial
from scipy.stats import qmc

type Height = Callable[[np.ndarray], np.ndarray]  # of each row
STEP = 1e-6  # of the differences that give the slope
SCALE = 100  # about a likelihood's curvature, which the optimiser first takes to be 1
NEAR = 0.05  # a climb that comes so near to another, from below, would end where that did
GAIN = 1e-4  # the least that is worth another climb
MOST_ROUNDS = 20


def highest(height: Height, dims: int, seed: int) -> np.ndarray:
    """Screen the cube, climb each hill that shows, and go on for as long as a look around finds a higher point."""
    points, neighbors = screen(dims, seed)
    found, rng = height(points), np.random.default_rng(seed)
    hills = np.flatnonzero(found >= found[neighbors].max(axis=1))
    trail = np.empty((0, 1 + dims))
    for start in points[hills[np.argsort(-found[hills], kind="stable")][: 2 * dims]]:
        trail = np.vstack([trail, climb(height, start, trail)])
    best = trail[trail[:, 0].argmax(), 1:]
    for _ in range(MOST_ROUNDS):
        found = height(near := around(height, best, rng))
        if found.max() < found[0] + GAIN:
            break
        best = climb(height, near[found.argmax()], trail[:0])[-1, 1:]
    return best


@lru_cache(maxsize=1)
def screen(dims: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Points that fill the cube evenly, and the nearest ones to each."""
    points = qmc.Sobol(dims, rng=seed).random_base2(min(max(2 * dims + 2, 5), 11))
    points = np.unique(np.clip(1.2 * points - 0.1, 0, 1), axis=0)  # many a maximum lies on a bound
    return points, spatial.KDTree(points).query(points, dims + 2)[1]


def climb(height: Height, start: np.ndarray, trail: np.ndarray) -> np.ndarray:
    """A row of height and place for each step up. It ends early if it joins the `trail` of earlier climbs."""
    steps_up: list[list[float]] = []

    def depth_and_slope(point: np.ndarray) -> tuple[float, np.ndarray]:
        here, slope = height_and_slope(height, point)
        if not steps_up or here > steps_up[-1][0]:
            steps_up.append([here, *point])
            if ((np.abs(trail[:, 1:] - point).max(axis=1) < NEAR) & (trail[:, 0] > here)).any():
                raise StopIteration
        return -here / SCALE, -slope / SCALE

    with suppress(StopIteration):  # L-BFGS-B does as well, but wakes BLAS's threads, which then fight with ours
        optimize.minimize(depth_and_slope, start, jac=True, method="SLSQP", bounds=optimize.Bounds(0, 1), tol=1e-8)
    return np.array(steps_up)


def height_and_slope(height: Height, point: np.ndarray) -> tuple[float, np.ndarray]:
    steps = np.where(point < 0.5, STEP, -STEP)
    found = height(point + np.eye(len(point) + 1, len(point), -1) * steps)
    return found[0], (found[1:] - found[0]) / steps


def around(height: Height, point: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The point, a cloud, and a line across the cube along each axis: a fine one where there is no slope to follow."""
    dims, sizes = len(point), np.where(height_and_slope(height, point)[1] == 0, 1025, 9)
    lines = [
        np.where(np.arange(dims) == axis, np.sin(np.linspace(0, np.pi / 2, n))[:, None] ** 2, point)
        for axis, n in enumerate(sizes)
    ]
    cloud = point + np.geomspace(0.01, 0.3, 4 * dims)[:, None] * rng.standard_normal((4 * dims, dims))
    return np.vstack([point, *lines, np.clip(cloud, 0, 1)])
