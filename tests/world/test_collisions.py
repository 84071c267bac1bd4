from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

from bandit_abm import BanditAgent, compare

RULES = st.sampled_from(["zero", "split", "lottery"])


class LoyalAgent(BanditAgent):
    favourite: int = 0

    def choose(self, rng):
        return self.favourite


def loyal(*arms):
    return " + ".join(f"loyal({arm}, label='agent {i}')" for i, arm in enumerate(arms))


def expected_total(rule, means, assignment):
    crowds = np.bincount(assignment, minlength=len(means))
    return np.array(means)[(crowds == 1) if rule == "zero" else (crowds > 0)].sum()


def test_two_agents_can_earn_1_4_and_not_1_8(played):
    world = {"arms": "bernoulli([0.1, 0.5, 0.9])", "collisions": "zero"}
    apart, together = (played(1, population=loyal(*arms), **world).measures for arms in ((1, 2), (2, 2)))
    assert (apart["avg_regret"], apart["avg_optimal"]) == pytest.approx((0, 1))
    assert apart["avg_regret[agent 1]"] == pytest.approx(-0.2)
    assert (together["avg_regret"], together["avg_optimal"], together["avg_reward"]) == (0.7, 0, 0)


@given(RULES, st.lists(st.integers(-3, 3), min_size=1, max_size=4), st.lists(st.integers(0, 3), min_size=1, max_size=5))
def test_the_best_assignment_matches_brute_force(played, rule, means, picks):
    picks = [pick % len(means) for pick in picks]
    model = played(1, population=loyal(*picks), arms=f"gaussian({means})", collisions=rule)
    totals = {each: expected_total(rule, means, each) for each in product(range(len(means)), repeat=len(picks))}
    most = max(totals.values())
    assert model.measures["avg_regret"] * len(picks) == pytest.approx(most - expected_total(rule, means, picks))
    paying = {a for each in totals if totals[each] == most for a in each if rule != "zero" or each.count(a) == 1}
    optimal = model.datacollector.get_agent_vars_dataframe().optimal
    assert list(optimal) == [picks.count(pick) == 1 and pick in paying for pick in picks]


def rewards_of_three_on_one_arm(played, rule):
    model = played(1500, population=loyal(0, 0, 0, 1), arms="gaussian([6, 1])", collisions=rule)
    rewards = model.datacollector.get_agent_vars_dataframe().reward.unstack().to_numpy()
    assert [agent.values.max() for agent in model.agents] == pytest.approx(list(rewards.mean(0)))
    return rewards[:, :3]


def test_a_split_shares_one_draw(played):
    rewards = rewards_of_three_on_one_arm(played, "split")
    assert (rewards == rewards[:, :1]).all()
    assert (rewards.sum(1).mean(), rewards.sum(1).std()) == pytest.approx((6, 1), abs=0.11)


def test_a_lottery_pays_one_at_random(played):
    winners = rewards_of_three_on_one_arm(played, "lottery") != 0
    assert (winners.sum(1) == 1).all()
    assert winners.mean(0) == pytest.approx([1 / 3] * 3, abs=0.05)


@given(RULES, st.sampled_from(["gaussian", "gaussian([-2, -1, -1])", "bernoulli"]), st.integers(0, 1000))
def test_one_agent_with_collisions_is_as_without(rule, arms, seed):
    results = (compare("ucb", 3, 40, seed, arms=arms, drift="random_walk", collisions=c) for c in (rule, None))
    pd.testing.assert_frame_equal(*(result.curves for result in results), check_exact=True)


@pytest.mark.parametrize(
    "world", [{"collisions": "lottery"}, {"collisions": "split"}, {"network": "star"}, {"network": "scale_free(m=1)"}]
)
def test_no_group_gains_from_its_place_in_the_text(world):
    runs = compare("3*ucb(label='first') + 3*ucb(label='last')", 3000, 60, num_arms=3, **world).runs
    gaps = runs.pivot(index="run", columns="group", values="reward").eval("first - last")
    assert abs(gaps.mean()) < 4 * gaps.sem()


def test_the_measures_of_a_society(played):
    measures = played(2, population=loyal(0, 0, 0, 1), arms="gaussian([0, 4], sd=0)").measures
    assert [measures[name] for name in ("consensus", "collision_rate", "inequality")] == [0.75, 0.75, 0.75]
    assert not measures["all_found_best"]
    assert played(1, population=loyal(1, 1), arms="gaussian([0, 4], sd=0)").measures["all_found_best"]
