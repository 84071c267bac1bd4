"""`compare` against the NumPy baseline and pymab, and users' versions of the same rules."""

from functools import partial

import numpy as np
import pymab
import users_rules
from numpy_baseline import mean_reward
from pymab import policies
from timing import fastest, job, print_table

RULES = {
    "epsilon_greedy": ("epsilon_greedy", "gaussian"),
    "ucb": ("ucb", "gaussian"),
    "thompson": ("thompson", "gaussian"),
    "beta_thompson": ("thompson", "bernoulli"),
}
PEERS = {
    "epsilon_greedy": policies.EpsilonGreedyPolicy,
    "ucb": policies.UCBPolicy,
    "beta_thompson": policies.BernoulliThompsonSamplingPolicy,
}
RUNS, STEPS, PEER_RUNS = 2000, 1000, 100


def peer(rule: str) -> None:
    rng = np.random.default_rng(0)
    if rule == "beta_thompson":
        arms = pymab.BanditEnvironment(means=rng.random(10), reward_model=pymab.BernoulliReward())
    else:
        arms = pymab.BanditEnvironment(means=rng.standard_normal(10))
    config = pymab.ExperimentConfig(horizon=STEPS, n_replicates=PEER_RUNS, seed=0)
    pymab.Experiment(environment=arms, policies={rule: PEERS[rule](n_arms=10)}, config=config).run()


def row(rule: str) -> list[str]:
    population, arms = RULES[rule]
    ours = [job(population, RUNS, STEPS, workers=workers, arms=arms) for workers in (1, 2)]
    baseline, one, two = fastest(partial(mean_reward, rule, RUNS, STEPS), *ours, repeats=9)
    against_peer = ""
    if rule in PEERS:
        against_peer = f"{fastest(partial(peer, rule), repeats=2)[0] * RUNS / PEER_RUNS / two:,.0f}"
    rates = [f"{RUNS * STEPS / seconds / 1e6:.1f}" for seconds in (baseline, two)]
    return [rule, *rates, f"{baseline / one:.2f}", f"{baseline / two:.2f}", against_peer]


def users_row(version: type) -> list[str]:
    rule = users_rules.VERSIONS[version]
    population, arms = RULES[rule]
    both = [job(each, RUNS, STEPS, workers=1, arms=arms) for each in (version, population)]
    baseline, theirs, ours = fastest(partial(mean_reward, rule, RUNS, STEPS), *both, repeats=9)
    return [f"{rule}: {version.__doc__}", f"{baseline / theirs:.2f}", f"{theirs / ours:.2f}"]


def main() -> None:
    headings = ["rule", "baseline, M pulls/s", "two cores, M pulls/s", "x baseline, one core", "two cores", "x pymab"]
    print_table(headings, map(row, RULES))
    print_table(
        ["a user's version", "x baseline, one core", "its time over ours"], map(users_row, users_rules.VERSIONS)
    )


if __name__ == "__main__":
    main()
