"""`compare` against the NumPy baseline and pymab, and a user's rule against ours."""

from functools import partial

import numpy as np
import pymab
from numpy_baseline import mean_reward
from pymab import policies
from timing import fastest, job, print_table

from bandit_abm import BanditAgent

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


class HomemadeAgent(BanditAgent):
    epsilon: float = 0.1

    def choose(self, rng):
        return self.any_arm(rng) if rng.random() < self.epsilon else self.best(self.values, rng)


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


def main() -> None:
    headings = ["rule", "baseline, M pulls/s", "two cores, M pulls/s", "x baseline, one core", "two cores", "x pymab"]
    print_table(headings, map(row, RULES))
    theirs, ours = fastest(job("homemade", RUNS, STEPS), job("epsilon_greedy", RUNS, STEPS), repeats=9)
    print(f"A user's own epsilon-greedy takes {theirs / ours:.2f} times as long as ours, once compiled.\n")


if __name__ == "__main__":
    main()
