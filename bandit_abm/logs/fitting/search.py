"""The search for the highest point in a unit cube. A call costs far more than a point, so points go in batches."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

import numpy as np
from scipy import optimize, spatial
from scipy.stats import qmc

type Height = Callable[[np.ndarray], np.ndarray]  # of each row
STEP = 1e-6  # of the differences that give the slope
JUMP = 0.005  # the least rise over one such step that is taken for a jump
SCALE = 100  # about a likelihood's curvature, which the optimiser first takes to be 1
NEAR = 0.05  # a climb that comes so near to another, from below, would end where that did
RIVAL, FAR = 2.0, 0.3  # a point that is so nearly the highest, and so far from it, calls for a finer screen
GAIN = 1e-4  # the least that is worth another climb
MOST_ROUNDS = 20
AGREEMENT = 0.01  # two searches that end so nearly as high have found the same height
WITNESSES, MOST_SEARCHES, GENERATIONS = 4, 8, 200
LINE = np.sin(np.linspace(0, np.pi / 2, 1025)) ** 2  # from 0 to 1, and closest near the ends


def settle(height: Height, marks: np.ndarray, seed: int) -> tuple[np.ndarray, bool]:
    """The highest point, and whether searches from other points came as high."""
    dims, rng = marks.shape[1], np.random.default_rng([seed, 1])
    ends = [highest(height, marks, seed)]
    # A height that moves in steps along several axes has wide plateaus, on which two searches may meet by chance.
    in_steps = np.count_nonzero(height_and_slope(height, ends[0])[1] == 0) > 1

    def agree() -> bool:
        found = height(np.array(ends))
        return bool((found > found.max() - AGREEMENT).sum() >= (WITNESSES if in_steps else 2))

    while len(ends) < MOST_SEARCHES and not agree():
        is_hard = in_steps or len(ends) > 1
        start = evolve(height, dims, rng) if is_hard else starts(height, dims, seed + 1, False)[0]
        ends.append(climb(height, start)[-1, 1:])
        if is_hard or not agree():
            ends[-1] = look_around(height, ends[-1], marks, rng)
    return ends[height(np.array(ends)).argmax()], agree()


def evolve(height: Height, dims: int, rng: np.random.Generator) -> np.ndarray:
    """Differential evolution, which needs no slope."""
    in_batches = {"vectorized": True, "updating": "deferred", "polish": False}
    ending = {"maxiter": GENERATIONS, "tol": 0, "atol": AGREEMENT}
    return optimize.differential_evolution(
        lambda points: -height(points.T),
        [(0, 1)] * dims,
        strategy="rand1bin",
        recombination=0.9,
        rng=rng,
        **in_batches,
        **ending,
    ).x


def highest(height: Height, marks: np.ndarray, seed: int) -> np.ndarray:
    """Screen the cube, climb each hill that shows, and go on for as long as a look around finds a higher point.

    `marks` has a column for each axis, of places at which a height that moves in steps may have a spike.
    """
    dims, rng = marks.shape[1], np.random.default_rng(seed)
    trail, best = np.empty((0, 1 + dims)), np.zeros(dims)
    for is_fine in (False, True):
        for start in starts(height, dims, seed, is_fine):
            # On a plane, a start from which the straight way to the best point only rises is on the same hill.
            if is_fine or dims > 2 or not len(trail) or (np.diff(height(np.linspace(start, best, 6))) <= 0).any():
                trail = np.vstack([trail, climb(height, start, trail)])
            best = trail[trail[:, 0].argmax(), 1:]
        if np.abs(trail[trail[:, 0] > trail[:, 0].max() - RIVAL, 1:] - best).max() < FAR:
            break
    return look_around(height, best, marks, rng)


def look_around(height: Height, best: np.ndarray, marks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    for _ in range(MOST_ROUNDS):
        found = height(near := around(height, best, marks, rng))
        if found.max() < found[0] + GAIN:
            break
        best = climb(height, near[found.argmax()])[-1, 1:]
    return best


@lru_cache(maxsize=4)
def screen(dims: int, seed: int, is_fine: bool) -> tuple[np.ndarray, np.ndarray]:
    """Points that fill the cube evenly, and the nearest ones to each."""
    points = qmc.Sobol(dims, rng=seed).random_base2(min(2 * dims + 5, 13) if is_fine else min(max(2 * dims + 2, 5), 11))
    points = np.unique(np.clip(1.2 * points - 0.1, 0, 1), axis=0)  # many a maximum lies on a bound
    return points, spatial.KDTree(points).query(points, dims + 2)[1]


def starts(height: Height, dims: int, seed: int, is_fine: bool) -> np.ndarray:
    """The highest hills. A fine search adds the best of each face, whose own hill may be too narrow to show."""
    points, neighbors = screen(dims, seed, is_fine)
    found = height(points)
    hills = np.flatnonzero(found >= found[neighbors].max(axis=1))
    chosen = list(hills[np.argsort(-found[hills], kind="stable")][: 2 * dims])
    if is_fine:
        faces = np.where(np.hstack([points == 0, points == 1]), found[:, None], -np.inf).argmax(axis=0)
        chosen += [face for face in np.setdiff1d(faces, chosen) if found[face] > found.max() - 2 * RIVAL]
    return points[chosen]


def climb(height: Height, start: np.ndarray, trail: np.ndarray | None = None) -> np.ndarray:
    """A row of height and place for each step up. It ends early if it joins the `trail` of earlier climbs."""
    steps_up: list[list[float]] = []

    def depth_and_slope(point: np.ndarray) -> tuple[float, np.ndarray]:
        here, slope = height_and_slope(height, point)
        if not steps_up or here > steps_up[-1][0]:
            steps_up.append([here, *point])
            if trail is not None and ((np.abs(trail[:, 1:] - point).max(axis=1) < NEAR) & (trail[:, 0] > here)).any():
                raise StopIteration
        return -here / SCALE, -slope / SCALE

    with suppress(StopIteration):  # L-BFGS-B does as well, but wakes BLAS's threads, which then fight with ours
        optimize.minimize(depth_and_slope, start, jac=True, method="SLSQP", bounds=optimize.Bounds(0, 1), tol=1e-8)
    return np.array(steps_up)


def height_and_slope(height: Height, point: np.ndarray) -> tuple[float, np.ndarray]:
    steps = np.where(point < 0.5, STEP, -STEP)
    found = height(point + np.eye(len(point) + 1, len(point), -1) * steps)
    rises = found[1:] - found[0]
    if np.abs(rises).max() > JUMP:  # the height jumps at this very point, so take the slope just beside it
        rises = height(point + np.diag(2 * steps)) - found[1:]
    return found[0], rises / steps


def around(height: Height, point: np.ndarray, marks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The point, a cloud, and a line across the cube along each axis: a fine one where there is no slope to follow."""
    dims, lines = len(point), []
    for axis, slope in enumerate(height_and_slope(height, point)[1]):
        places = LINE[::128] if slope else np.append(LINE, marks[:, axis])
        lines.append(np.where(np.arange(dims) == axis, places[:, None], point))
    cloud = point + np.geomspace(0.01, 0.3, 4 * dims)[:, None] * rng.standard_normal((4 * dims, dims))
    return np.vstack([point, *lines, np.clip(cloud, 0, 1)])
