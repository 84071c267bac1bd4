"""imed, bayes_ucb, top_two, elimination and cusum_ucb: each against paper, and against its purpose."""

import math

import numpy as np
import pytest
from scipy import special, stats

from bandit_abm import compare

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture
def knowing(agent_of):
    """Makes an agent, and writes its estimates and counts in."""

    def make(rule, values, counts, arms="bernoulli"):
        agent = agent_of(rule, arms=arms, num_arms=len(values))
        agent.values[:], agent.counts[:] = values, counts
        return agent

    return make


def scores(agent):
    agent.best = lambda scores, rng: list(scores)
    return agent.choose(np.random.default_rng(0))


def shares(agent, draws):
    rng = np.random.default_rng(0)
    return np.bincount([agent.choose(rng) for _ in range(draws)], minlength=agent.num_arms) / draws


@pytest.mark.parametrize(
    ("arms", "divergence"),
    [("bernoulli", 0.130812), ("binomial(trials=3)", 3 * 0.130812), ("gaussian(sd=0.5)", 0.125)],
)
def test_imed_weighs_the_divergence_from_the_leader(knowing, arms, divergence):
    # KL(1/4, 1/2) = ln(1/2) / 4 + 3 ln(3/2) / 4.
    agent = knowing("imed", [0.25, 0.5, 0], [4, 10, 0], arms)
    assert scores(agent) == pytest.approx([-4 * divergence - math.log(4), -math.log(10), math.inf], abs=1e-5)


def test_bayes_ucb_takes_the_quantile(knowing):
    # With n = 4: Beta(3, 1) has the distribution function q^3, and Beta(1, 2) has 1 - (1 - q)^2.
    assert scores(knowing("bayes_ucb", [1, 0], [2, 1])) == pytest.approx([0.75 ** (1 / 3), 0.5])
    assert scores(knowing("bayes_ucb", [4, 0], [3, 0], "gaussian")) == pytest.approx([3.33724, 0.67449], abs=1e-5)


def test_imed_and_bayes_ucb_are_near_kl_ucb():
    result = compare(["kl_ucb", "imed", "bayes_ucb", "ucb"], 60, 1000, arms="bernoulli([0.3, 0.5, 0.6])")
    regret = result.summary.set_index("population").regret
    assert list(regret[["imed", "bayes_ucb"]]) == pytest.approx([regret.kl_ucb] * 2, rel=0.3)
    assert regret.ucb > 2 * regret.kl_ucb


def test_top_two_plays_the_leader_with_its_beta(knowing):
    # Beta(2, 1) beats Beta(1, 2) with probability 5/6, and with two arms the challenger is the other.
    assert shares(knowing("top_two(beta=0.8)", [1, 0], [1, 1]), 3000)[0] == pytest.approx(0.7, abs=0.03)


@pytest.mark.parametrize("arms", ["bernoulli", "gaussian([0, 0, 0], sd=0.5)"])
def test_a_sure_top_two_goes_on_challenging_with_the_likeliest_arm(knowing, arms):
    # The last arm looks worst, and yet has by far the best chance of beating the first.
    agent = knowing("top_two(beta=0)", [0.6, 0.5, 0.3], [1e6, 1e6, 200], arms)
    assert list(shares(agent, 100)) == [0, 0, 1]


def test_top_two_shares_rare_challenges_as_redrawing_would(knowing):
    # The leader is all but known, so the challengers' chances are those of passing 0: z is 3 and 3.3.
    agent = knowing("top_two(beta=0)", [0, -3, -3.3], [1e9, 1, 1], "gaussian([0, 0, 0])")
    chances = special.ndtr([-3, -3.3])
    assert shares(agent, 1000)[1:] == pytest.approx(chances / chances.sum(), abs=0.045)


@pytest.mark.parametrize(
    ("clicks", "views"),
    [
        ([200, 160, 0], [10_000, 10_000, 200]),  # the last arm's posterior is far from Normal
        ([18, 600, 570], [700, 50_000, 50_000]),  # whenever the last arm beats the leader, the second does too
    ],
)
def test_top_two_s_challengers_have_their_exact_chances_at_low_rates(knowing, clicks, views):
    clicks, views = np.array(clicks), np.array(views)
    posteriors, rates = stats.beta(1 + clicks, 1 + views - clicks), np.linspace(0.002, 0.06, 5000)[:, None]
    below = posteriors.logcdf(rates)
    best = np.exp(posteriors.logpdf(rates) + below.sum(1, keepdims=True) - below).sum(0)
    agent, rng = knowing("top_two", clicks / views, views), np.random.default_rng(0)
    found = np.bincount([agent.rare_challenger(0, rng) for _ in range(3000)], minlength=3) / 3000
    assert found[1:] == pytest.approx(best[1:] / best[1:].sum(), abs=0.04)  # half of the pulls are challenges


@pytest.mark.parametrize(("arms", "gap"), [("bernoulli", 0.5347), ("gaussian(sd=2)", 2.1387)])
def test_elimination_drops_an_arm_once_the_intervals_part(knowing, arms, gap):
    # With 100 results for each of two arms, the radius is s sqrt(2 ln(1,600,000) / 100) = 0.5345 s.
    assert shares(knowing("elimination", [gap, 0], [100, 100], arms), 50)[1] == 0
    assert shares(knowing("elimination", [gap * 0.999, 0], [100, 100], arms), 50)[1] > 0


def test_a_dropped_arm_stays_out_until_it_leads_or_is_forgotten(knowing):
    for values, counts, is_back in [([0.6, 0.5], 100, False), ([0.5, 0.6], 100, True), ([0.9, 0], [100, 0], True)]:
        agent = knowing("elimination", [0.9, 0.1], [100, 100])
        agent.choose(np.random.default_rng(0))
        agent.values[:], agent.counts[:] = values, counts
        assert (shares(agent, 50)[1] > 0) == is_back


def test_elimination_splits_a_batch_evenly_and_ends_on_the_best_arm():
    result = compare("elimination", 50, 3000, arms="bernoulli([0.2, 0.8, 0.5])", batch=300)
    regret = result.curves.set_index("step").regret
    assert regret[300] == pytest.approx(100 * (0.6 + 0.3)) and regret[2700] == regret[3000]


def test_cusum_ucb_forgets_at_the_threshold(knowing):
    # Each 0 adds Q - 1/8 to a sum that must pass 10, and Q stays close to 0.9: that takes 13.
    agent = knowing("cusum_ucb", [0.9, 0.5], [10_000, 7])
    for _ in range(12):
        agent.learn(0, 0)
    assert agent.counts[0] == 10_012
    agent.learn(0, 0)
    assert (list(agent.values), list(agent.counts)) == ([0, 0.5], [1, 7])


def test_cusum_ucb_notices_a_rise_in_units_of_the_noise(knowing):
    for reward, count in [(202, 6), (203, 1)]:
        agent = knowing("cusum_ucb", [0, 0], [5, 5], "gaussian(sd=10)")
        agent.learn(0, reward)
        assert agent.counts[0] == count


def test_cusum_ucb_recovers_from_a_swap_that_traps_thompson():
    world = {"arms": "bernoulli([0.8, 0.2])", "drift": "schedule({3000: [0.2, 0.8]})", "measure_from": 3301}
    optimal = compare(["cusum_ucb", "thompson"], 100, 3600, **world).summary.set_index("population").optimal
    assert optimal.cusum_ucb > 0.9 and optimal.thompson < 0.5
