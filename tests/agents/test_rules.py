"""Each rule against numbers worked out on paper."""

import math

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import optimize, special

from bandit_abm import BanditAgent, InputError, TestbedModel, compare
from bandit_abm.agents.kl_ucb import bernoulli_bound
from bandit_abm.spec.registry import is_builtin

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
RULES = [name for name, cls in BanditAgent.registry.items() if is_builtin(cls)]
TWO = {"arms": "bernoulli([0.5, 0.5])"}


def shares(agent, draws=10_000):
    rng = np.random.default_rng(0)
    return np.bincount([agent.choose(rng) for _ in range(draws)], minlength=len(agent.values)) / draws


def bounds(agent):
    """Each arm's score, as `choose` hands it to `best`."""
    seen = []
    agent.best = lambda scores, rng: seen.append(list(scores))
    agent.choose(np.random.default_rng(0))
    del agent.best
    return seen[0]


def posterior(agent):
    means, variances = agent.normal_posterior()
    return list(means), list(np.sqrt(variances))


def test_exploring_includes_the_best_arm(agent_of):
    assert shares(agent_of("epsilon_greedy(epsilon=0.5)", [(1, 1)], **TWO)) == pytest.approx([0.25, 0.75], abs=0.018)


def test_the_last_arm_is_explored_as_often_as_the_first(agent_of):
    assert shares(agent_of("epsilon_greedy(epsilon=1)", [(0, 1)])) == pytest.approx([0.1] * 10, abs=0.012)


def test_epsilon_decays(agent_of):
    agent = agent_of("epsilon_greedy(epsilon=1, decay=0.5)", [(1, 1)], **TWO)
    agent.t = 7
    assert shares(agent) == pytest.approx([0.125, 0.875], abs=0.014)


@pytest.mark.parametrize("rule", [rule for rule in RULES if rule != "explore_then_commit"])
def test_ties_do_not_go_to_the_first_arm(agent_of, rule):
    assert shares(agent_of(rule, **TWO), 2500) == pytest.approx([0.5, 0.5], abs=0.04)


@pytest.mark.parametrize(
    ("rule", "rewards", "value"),
    [
        ("greedy(initial_value=5, step_size=0.1)", [0], 4.5),
        ("greedy(initial_value=5)", [2], 2),
        ("greedy(initial_value=5)", [1, 2, 6], 3),
        ("softmax(step_size=0.5)", [1, 1], 0.75),
        ("ucb", [1, 2, 6], 3),
    ],
)
def test_values_follow_the_rewards(agent_of, rule, rewards, value):
    assert agent_of(rule, [(0, reward) for reward in rewards]).values[0] == value


def test_ucb_has_a_natural_logarithm_and_refreshes_every_bonus(agent_of):
    agent = agent_of("ucb(c=2)", [(0, 0)] * 2 + [(1, 0)] * 7, num_arms=3)
    assert bounds(agent) == pytest.approx([2.146, 1.147, math.inf], abs=5e-4)


def test_smoothing_makes_an_untried_arm_finite(agent_of):
    assert bounds(agent_of("ucb(c=1, smoothing=1)", [(0, 1)] * 3, **TWO)) == pytest.approx([1.5887, 1.1774], abs=1e-4)


@pytest.mark.parametrize(
    "rule", ["ucb", "ucb(c=0)", "ucb_tuned", "kl_ucb", "imed", "moss", "thompson", "bayes_greedy", "bayes_ucb"]
)
def test_every_arm_is_tried_first_however_good_the_first_looks(played, rule):
    (agent,) = played(4, population=rule, arms="gaussian([50, 60, 70, 80])").agents
    assert list(agent.counts) == [1, 1, 1, 1]


def test_ucb_tuned_uses_the_variance(agent_of):
    agent = agent_of("ucb_tuned", [(0, 0.5)] * 999 + [(1, 0), (1, 1)] * 500, **TWO)
    assert bounds(agent) == pytest.approx([0.5306, 0.5436], abs=1e-4)


def test_moss_gives_no_bonus_past_an_even_share(agent_of):
    assert bounds(agent_of("moss", [(0, 0)] + [(1, 1)] * 8, **TWO)) == pytest.approx([math.sqrt(math.log(5)), 1])


def test_kl_ucb_follows_the_family(agent_of):
    results = [(0, 0)] * 4 + [(1, 1)] * 5
    assert bounds(agent_of("kl_ucb", results, **TWO)) == pytest.approx([1 - 10**-0.25, 1])
    assert bounds(agent_of("kl_ucb", results, arms="binomial([0.5, 0.5], trials=2)"))[0] == pytest.approx(
        1 - 10**-0.125
    )
    assert bounds(agent_of("kl_ucb", results, num_arms=2, std_dev=3))[0] == pytest.approx(3.219, abs=1e-3)


@given(st.floats(1e-6, 0.999), st.floats(1e-7, 0.01) | st.floats(0.01, 20))
def test_the_kl_bound_is_the_root(p, divergence):
    def excess(q):
        return special.rel_entr(p, q) + special.rel_entr(1 - p, 1 - q) - divergence

    top = 1 - 1e-13
    root = optimize.brentq(excess, p, top, xtol=1e-15) if excess(top) > 0 else 1
    assert bernoulli_bound(np.array([p]), np.array([divergence]))[0] == pytest.approx(root, abs=1e-9)


@pytest.mark.parametrize("rule", ["ucb", "ucb_tuned", "moss", "kl_ucb"])
def test_the_highest_bound_that_is_shown_is_the_one_pulled(rule):
    model = TestbedModel(population=rule, arms="bernoulli", rng=3)
    (agent,) = model.agents
    for _ in range(200):
        before = agent.beliefs()[3]
        model.step()
        assert before[agent.arm] == max(before)


@pytest.mark.parametrize(("lead", "arm"), [(0.99, 0), (1.01, 1)])
def test_ucb_turns_where_the_lead_outweighs_the_bonus(agent_of, lead, arm):
    # With n = 10, the bonuses are 2.146 and 1.147.
    assert shares(agent_of("ucb(c=2)", [(0, 0)] * 2 + [(1, lead)] * 7, num_arms=2), 20)[arm] == 1


def test_ucb_explores_with_its_epsilon(agent_of):
    agent = agent_of("ucb(c=0, epsilon=0.5)", [(0, 0), (1, 1)], **TWO)
    assert shares(agent) == pytest.approx([0.25, 0.75], abs=0.018)


def test_the_normal_posterior_shrinks_as_the_root_of_n(agent_of):
    agent = agent_of("thompson", [(0, 6)] * 3, mean_reward=2, num_arms=2)
    assert posterior(agent) == ([5, 2], [0.5, 1])


def test_thompson_plays_an_arm_as_often_as_it_is_the_best(agent_of):
    # Normal(0.75, 0.5) beats Normal(0, 1) with probability ndtr(0.75 / sqrt(1.25)).
    # Beta(2, 1) beats Beta(1, 2) with probability 5/6.
    assert shares(agent_of("thompson", [(0, 1)] * 3, num_arms=2))[0] == pytest.approx(0.7488, abs=0.018)
    assert shares(agent_of("thompson", [(0, 1), (1, 0)], **TWO))[0] == pytest.approx(5 / 6, abs=0.015)


def test_thompson_draws_with_each_posteriors_spread(agent_of):
    agent = agent_of("thompson", [(0, 6)] * 3, mean_reward=2, num_arms=2)
    assert bounds(agent) == pytest.approx([5, 2] + [0.5, 1] * np.random.default_rng(0).standard_normal(2))


def test_the_prior_is_flat_for_given_means_unless_overridden(agent_of):
    world = {"arms": "gaussian([1, 2], sd=[2, 0])", "results": [(0, 6)] * 4 + [(1, 2)]}
    assert posterior(agent_of("thompson", **world)) == ([6, 2], [1, 0])
    assert bounds(agent_of("bayes_greedy(prior_mean=0, prior_sd=1)", **world)) == [3, 2]


def test_the_beta_posterior_counts_every_trial(agent_of):
    agent = agent_of("bayes_greedy(prior_alpha=[2, 3])", [(0, 0.25)], arms="binomial([0.5, 0.5], trials=8)")
    assert bounds(agent) == [4 / 11, 3 / 4]


def test_softmax_does_not_overflow(agent_of):
    agent = agent_of("softmax(temperature=1)", [(0, 1000), (1, 1001)], num_arms=2)
    assert shares(agent) == pytest.approx([0.269, 0.731], abs=0.018)
    assert agent.choice_probabilities() == pytest.approx([0.269, 0.731], abs=5e-4)


def test_the_gradient_baseline_includes_this_reward(agent_of):
    agent = agent_of("gradient(step_size=0.1)", num_arms=2)
    for reward, preferences in [(4, [0, 0]), (8, [0.1, -0.1])]:
        agent.choose(np.random.default_rng(0))
        agent.learn(0, reward)
        assert agent.preferences == pytest.approx(preferences)
    agent.preferences[:] = 0, math.log(3)
    assert shares(agent) == pytest.approx([0.25, 0.75], abs=0.018)


def test_exp3_weighs_a_reward_by_its_probability(agent_of):
    agent, rng = agent_of("exp3(gamma=0.2)", **TWO), np.random.default_rng(0)
    agent.choose(rng)
    agent.learn(0, 1)
    assert agent.choice_probabilities() == pytest.approx([0.5399, 0.4601], abs=1e-4)
    assert shares(agent) == pytest.approx([0.5399, 0.4601], abs=0.02)


def test_a_late_reward_is_weighed_as_when_it_was_pulled(played):
    # All three pulls were made at even odds, before any reward had arrived.
    model = played(5, population="exp3(gamma=0.2)", arms="bernoulli([1, 1])", delay=2)
    assert model.agents.get("preferences")[0].sum() == pytest.approx(0.6)


def test_explore_then_commit_takes_turns_then_never_moves(played):
    world = {"arms": "gaussian([0, 5, 1], sd=0)", "drift": "schedule({6: [9, -9, 9]})"}
    model = played(30, population="60*explore_then_commit(pulls=2)", **world)
    arms = model.datacollector.get_agent_vars_dataframe().arm.unstack().to_numpy()
    assert set(arms[0]) == {0, 1, 2}
    assert (arms[1:6] == (arms[:5] + 1) % 3).all()
    assert (arms[6:] == 1).all()


def test_a_conformist_copies_in_proportion(agent_of):
    agent = agent_of("conformist(copy_rate=1, conformity=2)", **TWO)
    agent.neighbor_counts[:] = 0.9, 2.9
    assert shares(agent) == pytest.approx([0.1, 0.9], abs=0.012)


@pytest.mark.parametrize(
    ("population", "arms", "message"),
    [
        ("exp3", "gaussian", "needs rewards between 0 and 1"),
        ("thompson(prior_alpha=2)", "gaussian", "prior_alpha has no effect"),
        ("thompson(prior_sd=2)", "bernoulli", "prior_sd has no effect"),
        ("thompson(prior_mean=2)", "gaussian([1, 2])", "needs a prior_sd"),
        ("ucb(window=5, discount=0.9)", "gaussian", "not both"),
        ("greedy(initial_value=[1, 2])", "gaussian", "2 values, and there are 10 arms"),
    ],
)
def test_a_rule_refuses_what_does_not_suit_it(population, arms, message):
    with pytest.raises(InputError, match=message):
        TestbedModel(population=population, arms=arms)


def test_every_rule_stays_finite_on_large_rewards():
    result = compare([rule for rule in RULES if rule != "exp3"], 4, 2000, arms="gaussian([1e9, 2e9], sd=1e8)")
    assert np.isfinite(result.curves.select_dtypes("number")).all(axis=None)


def test_every_rule_keeps_learning_over_a_million_steps():
    forgetful = ["ucb(c=1, discount=0.999)", "kl_ucb(window=500)", "thompson(discount=0.5)", "moss(discount=0.99)"]
    rules = [rule for rule in RULES if rule not in ("random", "fixed", "greedy", "copier", "top_two")] + forgetful
    result = compare(rules, 1, 1_000_000, arms="bernoulli([0, 1])", measure_from=999_001)
    assert result.summary.optimal.min() > 0.7
