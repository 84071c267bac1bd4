import numpy as np
import pandas as pd
import pytest
from scipy import stats

from bandit_abm import BanditAgent, InputError, State, compare, evaluate
from bandit_abm.logs.evaluation import weighted_mean

MEANS = np.array([0.005, 0.01, 0.015])


class TakingTurnsAgent(BanditAgent):
    turns: State[int]

    def choose(self, rng):
        self.turns += 1
        return self.turns % 2 if self.turns == self.t else 0


class InPythonAgent(TakingTurnsAgent):
    def __init__(self, model):
        super().__init__(model)


def test_a_replay_is_the_one_on_paper_and_a_choice_that_does_not_match_is_taken_back(capsys):
    # It wants arm 1, then 0, then 1, then 0, each until a row has it: rows 2, 4, 5 and 6.
    log = pd.DataFrame({"arm": [0, 1, 1, 0, 1, 0], "reward": [9, 1, 9, 2, 3, 4], "p": [1, 0.5, 1, 1, 0.25, 1]})
    found = evaluate(["taking_turns", "in_python"], log, propensity="p", replays=3)
    for row in found.summary.itertuples():
        assert (row.reward, row.matched, row.effective) == pytest.approx(((2 + 2 + 12 + 4) / 8, 4, 64 / 22))
        assert np.isnan(row.low) and f"too thin for {row.rule}" in repr(found)
    assert capsys.readouterr().err.count("runs in Python") == 1


def test_a_rule_that_gives_up_late_in_compiled_code_goes_on_in_python_and_no_row_counts_twice(even_log, capsys):
    class DoublingAgent(BanditAgent):
        def choose(self, rng):
            return 0 if self.t < 700 else (2**40 * self.t**3) % 2

    log = even_log([0.5, 0.5], 2000)
    assert evaluate("doubling", log, replays=2).summary.matched[0] == (log.arm == 0).sum()
    assert capsys.readouterr().err.count("runs in Python") == 1


def test_a_propensity_too_small_to_invert_takes_all_the_weight():
    log = pd.DataFrame({"arm": [0, 1, 0], "reward": [1, 5, 2], "p": [0.5, 1e-320, 0.5]})
    assert evaluate("random", log, propensity="p").summary.reward[0] == 5


def test_the_interval_of_clicks_is_wilson_s():
    for clicks in (0, 7):
        wilson = stats.binomtest(clicks, 200).proportion_ci(method="wilson")
        found = weighted_mean(np.arange(200) < clicks, np.full(200, 3.0), True)
        assert found == pytest.approx((clicks / 200, *wilson, 200))


@pytest.mark.parametrize("is_binary", [True, False])
@pytest.mark.parametrize("late_chances", [[1 / 3] * 3, [0.05, 0.15, 0.8]])
def test_the_interval_covers_an_even_split_s_reward_when_rewards_are_rare(late_chances, is_binary):
    rng, rows, covered = np.random.default_rng(0), 4000, []
    chances = np.linspace([1 / 3] * 3, late_chances, rows)
    for _ in range(1000):
        arms = (rng.random((rows, 1)) > chances.cumsum(axis=1)[:, :2]).sum(axis=1)
        rewards = (rng.random(rows) < MEANS[arms]) * (1 if is_binary else rng.uniform(0, 2, rows))
        weights = rng.binomial(100, 1 / 3, rows) / chances[np.arange(rows), arms]
        _, low, high, _ = weighted_mean(rewards, weights, is_binary)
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
    assert "chances are uneven" in repr(found)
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


def test_exp3_takes_a_log_of_fractions():
    log = pd.DataFrame({"arm": [0, 1] * 200, "reward": [0.25, 0.75] * 200})
    assert 0.5 < evaluate("exp3", log, replays=20).summary.reward[0] < 0.75
