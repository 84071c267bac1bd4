"""The best alternative: the testbed vectorised over runs in NumPy.

It does less than `compare` on purpose: one agent, no tie-breaking, and the mean reward only.
"""

import numpy as np


def mean_reward(rule: str, runs: int = 2000, steps: int = 1000, num_arms: int = 10) -> np.ndarray:
    """Mean reward at each step. `beta_thompson` plays Bernoulli arms, the others Gaussian arms."""
    rng = np.random.Generator(np.random.SFC64(0))
    shape, bernoulli = (runs, num_arms), rule == "beta_thompson"
    means = (rng.random(shape) if bernoulli else rng.standard_normal(shape)).ravel()
    counts, sums, values = np.zeros((3, *shape))
    first, curve = np.arange(runs) * num_arms, np.empty(steps)
    for t in range(steps):
        if rule == "epsilon_greedy":
            arms = np.where(rng.random(runs) < 0.1, rng.integers(num_arms, size=runs), values.argmax(1))
        elif rule == "ucb":
            arms = t if t < num_arms else (values + 2 * np.sqrt(np.log(t + 1) / counts)).argmax(1)
        elif rule == "thompson":
            arms = ((sums + np.sqrt(counts + 1) * rng.standard_normal(shape)) / (counts + 1)).argmax(1)
        else:
            arms = rng.beta(1 + sums, 1 + counts - sums).argmax(1)
        pulled = first + arms
        rewards = rng.random(runs) < means[pulled] if bernoulli else means[pulled] + rng.standard_normal(runs)
        counts.ravel()[pulled] += 1
        sums.ravel()[pulled] += rewards
        values.ravel()[pulled] = sums.ravel()[pulled] / counts.ravel()[pulled]
        curve[t] = rewards.mean()
    return curve
