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
RIVAL, FAR = 2.0, 0.3  # a point that is so nearly the highest, and so far from it, calls for a finer screen
GAIN = 1e-4  # the least that is worth another climb
MOST_ROUNDS = 20
LINE = np.sin(np.linspace(0, np.pi / 2, 1025)) ** 2  # from 0 to 1, and closest near the ends


def highest(height: Height, marks: np.ndarray, seed: int) -> np.ndarray:
    """Screen the cube, climb each hill that shows, and go on for as long as a look around finds a higher point.

    `marks` has a column for each axis, of places at which a height that moves in steps may have a spike.
    """
    dims, rng = marks.shape[1], np.random.default_rng(seed)
    trail = np.empty((0, 1 + dims))
    for doublings in (0, 3):
        for start in starts(height, *screen(dims, seed, doublings)):
            trail = np.vstack([trail, climb(height, start, trail)])
        best = trail[trail[:, 0].argmax(), 1:]
        if np.abs(trail[trail[:, 0] > trail[:, 0].max() - RIVAL, 1:] - best).max() < FAR:
            break
    for _ in range(MOST_ROUNDS):
        found = height(near := around(height, best, marks, rng))
        if found.max() < found[0] + GAIN:
            break
        best = climb(height, near[found.argmax()], trail[:0])[-1, 1:]
    return best


@lru_cache(maxsize=2)
def screen(dims: int, seed: int, doublings: int) -> tuple[np.ndarray, np.ndarray]:
    """Points that fill the cube evenly, and the nearest ones to each."""
    points = qmc.Sobol(dims, rng=seed).random_base2(min(max(2 * dims + 2, 5), 11) + doublings)
    points = np.unique(np.clip(1.2 * points - 0.1, 0, 1), axis=0)  # many a maximum lies on a bound
    return points, spatial.KDTree(points).query(points, dims + 2)[1]


def starts(height: Height, points: np.ndarray, neighbors: np.ndarray) -> np.ndarray:
    """The highest hills, and any rival on a face of the cube, whose own hill may be too narrow to show."""
    found = height(points)
    hills = np.flatnonzero(found >= found[neighbors].max(axis=1))
    hills = hills[np.argsort(-found[hills], kind="stable")][: 2 * points.shape[1]]
    faces = np.where(np.hstack([points == 0, points == 1]), found[:, None], -np.inf).argmax(axis=0)
    return points[list(dict.fromkeys([*hills, *faces[found[faces] > found.max() - 2 * RIVAL]]))]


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
    """The slope is taken just beside the point, since the height may jump at the point itself."""
    steps = np.where(point < 0.5, STEP, -STEP)
    found = height(np.vstack([point, point + np.diag(steps), point + np.diag(2 * steps)]))
    near, far = found[1:].reshape(2, -1)
    return found[0], (far - near) / steps


def around(height: Height, point: np.ndarray, marks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The point, a cloud, and a line across the cube along each axis: a fine one where there is no slope to follow."""
    dims, lines = len(point), []
    for axis, slope in enumerate(height_and_slope(height, point)[1]):
        places = LINE[::128] if slope else np.append(LINE, marks[:, axis])
        lines.append(np.where(np.arange(dims) == axis, places[:, None], point))
    cloud = point + np.geomspace(0.01, 0.3, 4 * dims)[:, None] * rng.standard_normal((4 * dims, dims))
    return np.vstack([point, *lines, np.clip(cloud, 0, 1)])
