"""`lin_ucb` against the NumPy baseline and pymab, and its growth with arms and features. All on one core."""

from functools import partial

import numpy as np
import pymab
from linear_baseline import regret
from timing import fastest, job, print_table

RUNS, STEPS, PEER_RUNS = 500, 1000, 5


def peer(dims: int) -> None:
    theta = np.random.default_rng(0).normal(0, (dims + 1) ** -0.5, (10, dims + 1))
    arms = pymab.LinearContextualEnvironment(
        theta, lambda rng: np.tile(np.append(1, rng.standard_normal(dims)), (10, 1))
    )
    policy = pymab.policies.LinUCBPolicy(n_arms=10, n_features=dims + 1)
    config = pymab.ExperimentConfig(horizon=STEPS, n_replicates=PEER_RUNS, seed=0)
    pymab.Experiment(environment=arms, policies={"lin_ucb": policy}, config=config).run()


def against_others(dims: int) -> list[str]:
    ours = job("lin_ucb", RUNS, STEPS, workers=1, arms=f"linear({dims})")
    baseline, one, theirs = fastest(partial(regret, RUNS, STEPS, dims=dims), ours, partial(peer, dims))
    times = [f"{seconds / RUNS / STEPS * 1e9:,.0f}" for seconds in (baseline, one)]
    return [str(dims), *times, f"{baseline / one:.2f}", f"{theirs / PEER_RUNS * RUNS / one:,.0f}"]


def growth(arms: int, dims: int) -> list[str]:
    runs = max(2, 400_000 // (arms * dims**2))
    (seconds,) = fastest(job("lin_ucb", runs, STEPS, workers=1, num_arms=arms, arms=f"linear({dims})"), repeats=3)
    pull = seconds / runs / STEPS * 1e9
    return [str(arms), str(dims), f"{pull:,.0f}", f"{pull / arms / (dims + 1) ** 2:.3f}"]


def main() -> None:
    headings = ["features", "baseline, ns a pull", "`lin_ucb`, ns a pull", "x baseline", "x pymab"]
    print_table(headings, map(against_others, (5, 20)))
    sizes = [(10, 5), (100, 5), (10, 20), (100, 20), (10, 100), (10, 300)]
    print_table(["arms", "features", "ns a pull", "over arms x (features + 1)²"], (growth(*size) for size in sizes))


if __name__ == "__main__":
    main()
