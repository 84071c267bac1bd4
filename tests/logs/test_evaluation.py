import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from bandit_abm import BanditAgent, GreedyAgent, InputError, RandomAgent, State, compare, evaluate, table
from bandit_abm.logs.intervals import score_interval

MEANS = np.array([0.005, 0.01, 0.015])


def test_a_rule_learns_on_an_uneven_log_as_it_would_live(uneven_log):
    # Learning from every match, it waits 9 rows for the worse arm and 1 for the better, and seems to earn 0.42.
    (found,) = evaluate("ucb", uneven_log([0.5, 0.3], [0.9, 0.1], 40_000), propensity="p", replays=20).summary.iloc
    live = compare("ucb", 100, 4000, arms="bernoulli([0.5, 0.3])").summary.reward[0]
    assert found.matched == pytest.approx(4000, rel=0.02)
    assert found.low < live < found.high < found.low + 0.03


@pytest.mark.parametrize(("means", "shares"), [([0.3, 0.4, 0.5], [0.8, 0.1, 0.1]), ([0.02, 0.04, 0.06], [1 / 3] * 3)])
def test_the_interval_holds_a_rule_s_luck(uneven_log, means, shares):
    truth = compare("greedy", 5000, round(2000 * min(shares)), arms=f"bernoulli({means})").summary.reward[0]
    logs = (uneven_log(means, shares, 2000, seed) for seed in range(40))
    found = pd.concat([evaluate("greedy", log, propensity="p", workers=1).summary for log in logs])
    assert ((found.low < truth) & (truth < found.high)).sum() >= 36  # at 95%, fewer has a chance of 1 in 20
    assert (found.high - found.low).mean() < 2 * 3.92 * found.reward.std()


def test_the_halves_widen_the_interval_of_a_rule_that_luck_decides(even_log):
    (found,) = evaluate("greedy", even_log([0.2, 0.5, 0.8], 20_000)).summary.iloc
    assert found.high - found.low > 3 * 3.92 * np.sqrt(0.25 / found.effective)


@pytest.mark.parametrize("draw", [lambda rng: rng.integers(2, size=4000), lambda rng: 1 * (rng.random(4000) < 0.5)])
def test_the_halves_owe_nothing_to_the_numbers_that_made_up_the_log(draw):
    arms = draw(np.random.default_rng(0))
    (found,) = evaluate("ucb", pd.DataFrame({"arm": arms, "reward": arms}), seed=0).summary.iloc
    assert found.high - found.low < 0.03


def test_replays_do_not_share_the_luck_of_the_first_rows(even_log):
    # In the log's own order, the first click is on the poor arm, and greedy would stay there in every replay.
    log = even_log([0.1, 0.9], 3000)
    log.loc[:11, ["arm", "reward"]] = [0, 1]
    assert evaluate("greedy", log).summary.reward[0] > 0.4


def test_a_rule_may_follow_a_change_in_the_log(even_log):
    log = pd.concat([even_log([0.2, 0.8][::way], 2000, seed) for seed, way in enumerate([1, -1] * 2)])
    assert evaluate("epsilon_greedy(step_size=0.2)", log, replays=20).summary.low[0] > 0.7


def test_a_fixed_split_is_the_weighted_mean_whatever_the_seed(uneven_log):
    log = uneven_log([0.5, 0.3], [0.9, 0.1], 2000).replace({"arm": {0: "A", 1: "B"}})
    for rule, chance in {"random": 0.5 + 0 * log.p, "fixed({'B': 1})": log.arm == "B"}.items():
        weights = chance / log.p
        expected = [np.average(log.reward, weights=weights), chance.sum(), weights.sum() ** 2 / (weights**2).sum()]
        for seed in (0, 1):
            found = evaluate(rule, log, propensity="p", seed=seed).summary
            assert list(found.loc[0, ["reward", "matched", "effective"]]) == pytest.approx(expected, rel=1e-12)


def test_a_user_s_rule_that_does_not_learn_may_go_by_the_context(even_log):
    class ByDeviceAgent(BanditAgent):
        learns = False

        def choose(self, rng):
            return int(self.context[1] > 0)

    log = even_log([[0.6, 0.2], [0.2, 0.6]], 2000).assign(phone=lambda log: log.device == "phone", p=0.5)
    found = evaluate("by_device", log, context="phone", propensity="p", replays=2).summary
    assert found.reward[0] == pytest.approx(log.reward[log.arm == log.phone].mean())


def test_a_rule_that_learns_is_replayed_whatever_it_calls_learns(even_log):
    class HeirAgent(RandomAgent):
        def choose(self, rng):
            return self.best(self.values, rng)

    class MistakenAgent(GreedyAgent):
        learns = False

    class CountingAgent(GreedyAgent):
        learns: State[bool] = False

    rules = ["greedy", "heir", "mistaken", "counting"]
    found = evaluate(rules, even_log([0.1, 0.9], 600), replays=10).summary
    assert found.reward.nunique() == found.matched.nunique() == 1


def test_under_30_results_give_no_number_but_a_call_that_simulates(uneven_log):
    data = uneven_log([0.5, 0.3], [0.99, 0.01], 2000)
    found = evaluate(["ucb(c=1)", "random"], data, propensity="p")
    assert found.summary.reward.isna().tolist() == [True, False] and found.summary.matched[0] < 30
    call = re.search(r"compare\(.*", repr(found))[0].replace("steps=", "runs=2, steps=")
    assert list(eval(call, {"compare": compare, "table": table, "data": data}).summary.population) == ["ucb(c=1)"]


def test_a_few_successes_give_no_interval(even_log):
    found = evaluate(["random", "thompson"], even_log([0.002, 0.002], 2000))
    assert found.summary.reward.notna().all() and found.summary.low.isna().all() and "few successes" in repr(found)


def test_an_arm_with_no_purchase_is_not_known_to_pay_exactly_nothing(uneven_log):
    log = uneven_log([0.1, 0], [0.5, 0.5], 1000).assign(reward=lambda log: 25 * log.reward)
    found = evaluate(["fixed([0, 1])", "random"], log, propensity="p").summary
    assert found.low.isna().tolist() == [True, False]


def test_differences_are_paired_and_the_best_is_named_only_where_they_bear_it_out(even_log):
    log = even_log([0.3, 0.5], 4000)
    near = evaluate({"even": "random", "tilted": "fixed([0.48, 0.52])"}, log)
    (pair,) = near.differences().itertuples()
    a, b = (log.reward[log.arm == arm] for arm in (0, 1))
    assert (pair.a, pair.b, pair.difference) == ("tilted", "even", pytest.approx(0.02 * (b.mean() - a.mean())))
    assert pair.high - pair.difference == pytest.approx(0.02 * 1.96 * np.hypot(a.sem(), b.sem()), rel=0.05)
    assert "tilted is the best" in repr(near) and near.summary.high[0] > near.summary.low[1]
    close = repr(evaluate(["random", "thompson", "kl_ucb"], log, replays=20))
    assert "is the best" not in close and re.search(r"does not tell \w+ from (thompson|kl_ucb)\.", close)


def test_progress_rises_to_one(even_log):
    shares = []
    evaluate(["random", "ucb"], even_log([0.3, 0.5], 500), progress=shares.append)
    assert shares == sorted(shares) and shares[-1] == 1 and len(shares) > 2


def test_a_rule_that_gives_up_late_in_compiled_code_goes_on_in_python_and_no_row_counts_twice(even_log, capsys):
    class DoublingAgent(BanditAgent):
        def choose(self, rng):
            return 0 if self.t < 700 else (2**40 * self.t**3) % 2

    log = even_log([0.5, 0.5], 2000)
    assert evaluate("doubling", log.assign(p=0.5), propensity="p", replays=1).summary.matched[0] == sum(log.arm == 0)
    assert capsys.readouterr().err.count("runs in Python") == 1


def test_a_propensity_too_small_to_invert_takes_all_the_weight():
    log = pd.DataFrame({"arm": [0, 1, 1], "reward": [1, 5, 2], "p": [0.5, 1e-320, 0.5]})
    assert evaluate("random", log, propensity="p").summary.reward[0] == 5


def test_the_interval_of_clicks_is_wilson_s():
    for clicks in (0, 7):
        wilson = stats.binomtest(clicks, 200).proportion_ci(method="wilson")
        assert score_interval(np.arange(200) < clicks, np.full(200, 3.0), True) == pytest.approx(tuple(wilson))


@pytest.mark.parametrize("is_binary", [True, False])
@pytest.mark.parametrize("late_chances", [[1 / 3] * 3, [0.05, 0.15, 0.8]])
def test_the_interval_covers_an_even_split_s_reward_when_rewards_are_rare(late_chances, is_binary):
    rng, rows, covered = np.random.default_rng(0), 4000, []
    chances = np.linspace([1 / 3] * 3, late_chances, rows)
    for _ in range(1000):
        arms = (rng.random((rows, 1)) > chances.cumsum(axis=1)[:, :2]).sum(axis=1)
        rewards = (rng.random(rows) < MEANS[arms]) * (1 if is_binary else rng.uniform(0, 2, rows))
        weights = rng.binomial(100, 1 / 3, rows) / chances[np.arange(rows), arms]
        low, high = score_interval(rewards, weights, is_binary)
        covered.append(low <= MEANS.mean() <= high)
    assert 0.93 <= np.mean(covered) <= 0.975


def test_a_rule_earns_on_a_log_what_it_earns_in_as_many_steps_as_it_matched(even_log):
    log, rules = even_log([0.2, 0.3, 0.5], 30_000), ["random", "thompson", "random(until=peek)"]
    found = evaluate(rules, log, replays=20).summary
    simulated = compare(rules, 20, 10_000, arms="bernoulli([0.2, 0.3, 0.5])").summary.set_index("population").reward
    assert list(found.matched) == pytest.approx([10_000] * 3, rel=0.03)
    assert list(found.reward) == pytest.approx(list(simulated[rules]), abs=0.02)
    pd.testing.assert_frame_equal(evaluate(rules, log, replays=20, workers=1).summary, found, check_exact=True)


def test_an_adaptive_log_needs_its_propensities_and_they_remove_its_bias():
    rng, chance = np.random.default_rng(0), np.linspace(0.5, 0.95, 20_000)
    best = rng.random(len(chance)) < chance
    log = pd.DataFrame({"arm": best * 1, "reward": best * 1, "p": np.where(best, chance, 1 - chance)})
    found = evaluate("random", log, propensity="p")
    assert found.summary.reward[0] == pytest.approx(0.5, abs=0.02) and found.logged > 0.7
    with pytest.raises(InputError, match=r"shares change.*propensity="):
        evaluate("random", log)


def test_a_steady_log_whose_rows_come_in_clumps_is_accepted(even_log):
    log = even_log([0.5] * 40, 4000)
    assert evaluate("random", log.loc[log.index.repeat(2)], replays=2).summary.matched[0] > 100


def test_a_contextual_rule_is_ahead_only_where_context_matters(even_log):
    def gap(means):
        plain, linear = evaluate(
            ["thompson", "lin_ucb"], even_log(means, 40_000), context="device", replays=4
        ).summary.iloc
        return linear.low - plain.high

    assert gap([[0.02, 0.06], [0.06, 0.02]]) > 0 > gap([0.02, 0.06])


def test_the_interval_of_clicks_widens_where_the_heavy_rows_vary_most(uneven_log):
    (found,) = evaluate("random", uneven_log([0, 0.1], [0.95, 0.05], 40_000), propensity="p").summary.iloc
    error = np.sqrt(0.1 * 0.9 / 2000) / 2  # Wilson's variance is about half of this one
    assert found.high - found.low == pytest.approx(3.92 * error, rel=0.12)


def test_an_arm_that_was_all_but_dropped_leaves_no_estimate_for_a_rule_that_needs_it():
    # The poor arm is shown in every other row at first, and then once at 1%. Its weights make up a fifth of their due.
    rng, row = np.random.default_rng(0), np.arange(2000)
    chance, poor = np.where(row < 300, 0.5, 0.01 * 0.9 ** (row - 300.0).clip(0)), (row <= 300) & (row % 2 == 0)
    clicks = 1 * (rng.random(2000) < np.where(poor, 0.1, 0.9))
    log = pd.DataFrame({"arm": 1 * poor, "reward": clicks, "p": np.where(poor, chance, 1 - chance)})
    found = evaluate(["random", "fixed({'0': 1})"], log, propensity="p")
    rewards = found.summary.set_index("rule").reward
    assert np.isnan(rewards["random"]) and "all but dropped arm 1," in repr(found)
    assert rewards["fixed({'0': 1})"] == pytest.approx(0.9, abs=4 * 0.3 / 1800**0.5)


def test_exp3_takes_a_log_of_fractions():
    log = pd.DataFrame({"arm": [0, 1] * 200, "reward": [0.25, 0.75] * 200})
    assert 0.5 < evaluate("exp3", log, replays=20).summary.reward[0] < 0.75
