"""Values from separate simulations, several of them published.

A check allows four standard errors of its own runs, plus the error of the reference: 0.01 on a reward or
a share, and 2% on a regret.
"""

import numpy as np
import pytest

from bandit_abm import compare

NINE = "bernoulli([0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9])"
RARE = "bernoulli([0.1, 0.05, 0.05, 0.05, 0.02, 0.02, 0.02, 0.01, 0.01, 0.01])"


def assert_agrees(result, metric, expected):
    values = result.runs[metric].astype(float)
    own_error = 0.02 * expected if metric == "regret" else 0.01
    assert abs(values.mean() - expected) <= 4 * values.sem() + own_error


@pytest.mark.parametrize(
    ("population", "mean_reward", "overall", "late", "late_optimal"),
    [
        ("greedy", 0, 1.028, 1.037, 0.360),
        ("epsilon_greedy(epsilon=0.01)", 0, 1.194, 1.312, 0.593),
        ("epsilon_greedy(epsilon=0.1)", 0, 1.303, 1.367, 0.797),
        ("greedy(initial_value=5, step_size=0.1)", 0, 1.297, 1.502, 0.857),
        ("epsilon_greedy(epsilon=0.1, step_size=0.1)", 0, 1.250, 1.350, 0.756),
        ("ucb(c=2)", 0, 1.389, 1.486, 0.855),
        ("ucb(c=1)", 0, 1.478, 1.524, 0.924),
        ("gradient(step_size=0.1)", 4, 5.355, 5.505, 0.849),
        ("gradient(step_size=0.4)", 4, 5.387, 5.446, 0.731),
        ("gradient(step_size=0.1, baseline=False)", 4, 5.087, 5.213, 0.490),
        ("gradient(step_size=0.4, baseline=False)", 4, 4.743, 4.795, 0.281),
    ],
)
def test_the_ten_armed_testbed(population, mean_reward, overall, late, late_optimal):
    result = compare(population, runs=8000, measure_from=901, mean_reward=mean_reward)
    assert_agrees(result, "reward", late)
    assert_agrees(result, "optimal", late_optimal)
    end = result.curves.iloc[-1]
    assert abs(end.average_reward - overall) <= 4 * end.average_reward_se + 0.01


def test_ucb_spikes_at_step_eleven():
    curves = compare("ucb(c=2)", runs=100_000, steps=12).curves.set_index("step")
    for step, metric, expected in [(11, "reward", 1.088), (11, "optimal", 0.432), (12, "reward", 0.921)]:
        assert abs(curves.loc[step, metric] - expected) <= 4 * curves.loc[step, f"{metric}_se"] + 0.01


@pytest.mark.parametrize(
    ("rule", "first", "rewards"),
    [
        ("epsilon_greedy(epsilon={})", 1 / 128, [1.167, 1.238, 1.303, 1.328, 1.279, 1.116]),
        ("gradient(step_size={})", 1 / 32, [1.093, 1.278, 1.375, 1.399, 1.376, 1.280, 1.120, 0.937]),
        ("ucb(c={})", 1 / 16, [1.416, 1.427, 1.451, 1.481, 1.479, 1.390, 1.166]),
        ("greedy(step_size=0.1, initial_value={})", 1 / 4, [1.319, 1.399, 1.454, 1.412, 1.325]),
    ],
)
def test_the_parameter_study(rule, first, rewards):
    for doublings, expected in enumerate(rewards):
        assert_agrees(compare(rule.format(first * 2**doublings), runs=4000), "reward", expected)


@pytest.mark.parametrize(
    ("arms", "steps", "runs", "regrets"),
    [
        ("gaussian", 1000, 4000, {"thompson": 68.9}),
        ("bernoulli([0.7, 0.8, 0.9])", 1000, 4000, {"thompson": 11.07, "bayes_greedy": 74.9}),
        (
            "bernoulli",
            1000,
            2000,
            {"thompson": 28.1, "ucb(c=1.41421)": 130.4, "ucb_tuned": 36.2, "kl_ucb": 33.4, "moss": 46.6},
        ),
        (
            "bernoulli([0.9, 0.8])",
            10_000,
            500,
            {"thompson": 10.2, "ucb(c=1.41421)": 87.1, "ucb_tuned": 18.5, "kl_ucb": 14.9},
        ),
        (RARE, 10_000, 300, {"thompson": 83.2, "ucb(c=1.41421)": 501, "ucb_tuned": 204, "kl_ucb": 113}),
    ],
)
def test_final_regret(arms, steps, runs, regrets):
    for population, expected in regrets.items():
        assert_agrees(compare(population, runs, steps, arms=arms), "regret", expected)


@pytest.mark.parametrize(("step_size", "reward", "optimal"), [(None, 1.062, 0.450), (0.1, 1.319, 0.762)])
def test_a_step_size_tracks_a_random_walk(step_size, reward, optimal):
    world = {"arms": f"gaussian({[0] * 10})", "drift": "random_walk(sd=0.01)", "measure_from": 9001}
    result = compare(f"epsilon_greedy(epsilon=0.1, step_size={step_size})", 1500, 10_000, **world)
    assert_agrees(result, "reward", reward)
    assert_agrees(result, "optimal", optimal)


@pytest.mark.parametrize(("population", "regret"), [("thompson", 494), ("kl_ucb", 277), ("kl_ucb(window=206)", 177)])
def test_regret_under_abrupt_changes(population, regret):
    changes = {1000: [0.3, 0.2, 0.9], 2000: [0.3, 0.2, 0.1], 3000: [0.7, 0.2, 0.1], 4000: [0.7, 0.5, 0.1]}
    result = compare(population, 1000, 5000, arms="bernoulli([0.3, 0.5, 0.9])", drift=f"schedule({changes})")
    assert_agrees(result, "regret", regret)


@pytest.mark.parametrize(
    ("network", "early", "late"), [("cycle", 0.326, 0.928), ("wheel", 0.503, 0.835), ("complete", 0.598, 0.608)]
)
def test_the_zollman_effect(network, early, late):
    scientists = "10*bayes_greedy(prior_alpha=uniform(0, 4), prior_beta=uniform(0, 4))"
    world = {"arms": "binomial([0.5, 0.499], trials=1000)", "network": network}
    assert_agrees(compare(scientists, 4000, 100, **world), "all_found_best", early)
    assert_agrees(compare(scientists, 400, 10_000, **world), "all_found_best", late)


@pytest.mark.parametrize(("agents", "total_regret"), [(3, 1246), (6, 3779), (9, 12_381)])
def test_selfish_ucb_under_collisions(agents, total_regret):
    result = compare(f"{agents}*ucb(c=1.41421)", 200, 10_000, arms=NINE, collisions="zero")
    assert_agrees(result, "regret", total_regret / agents)


def test_the_best_of_ten_means_averages_1_539():
    # A random player earns 0 on average, so its regret in one step is the best mean.
    regrets = compare("random", runs=200_000, steps=1).runs.regret
    assert abs(regrets.mean() - 1.539) <= 4 * regrets.std() / np.sqrt(len(regrets))


LEARNER = "epsilon_greedy(epsilon=0.1, step_size=0.3, watches=False, cost=0.05, label='learners')"
EVOLVING = {"arms": "bernoulli", "steps": 2000, "measure_from": 1001}


def assert_within_errors(values, expected, error):
    """Four standard errors, of these runs and of the reference together."""
    assert abs(values.mean() - expected) <= 4 * np.hypot(values.sem(), error)


@pytest.mark.parametrize(
    ("population", "runs", "share", "reward", "fitness"),
    [
        (f"60*{LEARNER}", 64, (1, 0), (0.696, 0.002), (0.646, 0.002)),
        (f"30*{LEARNER} + 30*copier", 64, (0.056, 0.002), (0.652, 0.003), (0.649, 0.003)),
        (f"30*{LEARNER} + 30*copier(success_bias=2)", 32, (0.0145, 0.0003), (0.792, 0.003), (0.791, 0.003)),
    ],
)
def test_rogers_paradox(population, runs, share, reward, fitness):
    world = {"network": "complete", "drift": "redraw(chance=0.005)", "evolution": "turnover"}
    groups = dict(list(compare(population, runs, **world, **EVOLVING).runs.groupby("group")))
    assert_within_errors(groups.get("learners", groups["all"]).share, *share)
    assert_within_errors(groups["all"].reward, *reward)
    assert_within_errors(groups["all"].fitness, *fitness)


@pytest.mark.parametrize(
    ("rate", "epsilon", "reward"), [(0.05, (0.166, 0.004), (0.658, 0.004)), (0.01, (0.157, 0.003), (0.747, 0.004))]
)
def test_exploration_evolves(rate, epsilon, reward):
    population = "100*epsilon_greedy(epsilon=uniform(0, 1))"
    result = compare(population, 128, evolution=f"turnover(rate={rate})", keep_agents=True, **EVOLVING)
    by_run = result.agents.groupby("run").epsilon.mean()
    assert result.traits["mean"].iloc[-1] == pytest.approx(by_run.mean())
    assert_within_errors(by_run, *epsilon)
    assert_within_errors(result.runs.reward, *reward)


def test_without_selection_a_group_takes_over_as_often_as_its_share():
    neutral = "turnover(rate=0.5, rivals=1, mutation=0)"
    result = compare("3*ucb + 7*greedy(cost=9)", 2000, 200, measure_from=200, evolution=neutral)
    shares = result.runs.query("group == 'ucb'").share
    assert set(shares) == {0, 1}
    assert_within_errors(shares, 0.3, 0)
    curve = result.curves.query("group == 'ucb'")
    assert ((curve.share - 0.3).abs() <= 4 * curve.share_se + 1e-12).all()
    assert curve.share_se.iloc[-1] == pytest.approx(shares.sem())
