import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

from bandit_abm import BanditAgent, InputError, PerArm, State, allocate

TOTALS = pd.DataFrame({"ad": ["old", "new"], "clicks": [20, 2], "views": [1980, 20]})
COLUMNS = {"arm": "ad", "successes": "clicks", "trials": "views"}


def chance_that_second_is_best(first, second):
    return integrate.quad(lambda u: stats.beta(*second).sf(stats.beta(*first).ppf(u)), 0, 1, epsabs=1e-4)[0]


def test_thompson_s_shares_are_each_arm_s_chance_of_being_best_under_the_pooled_or_the_given_prior(capsys):
    pooled = allocate("thompson", TOTALS, **COLUMNS)
    assert "Beta(1, 89.91)" in capsys.readouterr().err
    assert pooled["new"] == pytest.approx(chance_that_second_is_best((21, 2049.91), (3, 107.91)), abs=0.01)
    assert "40,000 choices, so each may be off by 0.5%" in pooled.attrs["report"]
    given = allocate("thompson(prior_alpha=1)", TOTALS, **COLUMNS)
    assert capsys.readouterr().err == ""
    assert given["new"] == pytest.approx(chance_that_second_is_best((21, 1961), (3, 19)), abs=0.005)


def test_a_log_is_followed_in_order_and_may_lack_an_arm():
    log = pd.DataFrame({"arm": ["b", "a", "b"], "reward": [4, 2, 0]})
    shares = allocate("softmax(temperature=1, step_size=0.5, stickiness=2)", log, arms=["a", "b", "c"])
    weights = np.exp([1, 1 + 2, 0])
    assert shares.to_dict() == pytest.approx(dict(zip("abc", weights / weights.sum(), strict=True)))


class TallyingAgent(BanditAgent):
    wins: State[PerArm]

    def learn(self, arm, reward):
        self.wins[arm] += reward

    def choice_probabilities(self):
        return (self.wins + 1) / (self.wins + 1).sum()


def test_totals_of_any_size_suit_a_rule_that_averages_and_smaller_ones_any_that_ignores_order():
    huge = TOTALS.assign(clicks=TOTALS.clicks * 10**9, views=TOTALS.views * 10**9)
    assert list(allocate("epsilon_greedy", huge, **COLUMNS)) == pytest.approx([0.05, 0.95])
    assert list(allocate("tallying", TOTALS, **COLUMNS)) == pytest.approx([21 / 24, 3 / 24])
    with pytest.raises(InputError, match="past the limit"):
        allocate("tallying", huge, **COLUMNS)


@pytest.mark.parametrize(
    "rule",
    [
        "thompson(window=5000)",
        "ucb(discount=0.999)",
        "greedy(step_size=0.1)",
        "softmax(stickiness=1)",
        "gradient",
        "random(until=peek)",
    ],
)
def test_totals_are_refused_for_a_rule_that_depends_on_order(rule):
    with pytest.raises(InputError, match="depends on the order"):
        allocate(rule, TOTALS, **COLUMNS)


def test_totals_whose_arms_are_all_blank_are_refused():
    with pytest.raises(InputError, match="names no arms"):
        allocate("thompson", TOTALS.assign(ad=""), **COLUMNS)


def test_a_rule_whose_test_has_passed_ships_its_winner(even_log):
    assert list(allocate("random(until=peek)", even_log([0.2, 0.6], 500))) == [0, 1]
    assert list(allocate("random(until=peek)", even_log([0.2, 0.6], 99))) == [0.5, 0.5]


def test_a_row_with_no_trials_or_a_name_in_arms_is_a_new_arm():
    launched = pd.concat([TOTALS, pd.DataFrame({"ad": ["C"], "clicks": [0], "views": [0]})])
    shares = allocate("thompson", launched, **COLUMNS)
    posteriors = stats.beta([21, 3, 1], np.array([1960, 18, 0]) + 89.91)
    assert shares["C"] == pytest.approx(np.mean(posteriors.rvs((40_000, 3), 0).argmax(1) == 2), abs=0.014)
    assert "New, with no results yet: 'C'" in shares.attrs["report"]
    pd.testing.assert_series_equal(allocate("thompson", TOTALS, arms=["old", "new", "C"], **COLUMNS), shares)
    assert list(allocate("greedy", TOTALS.assign(clicks=0, views=0), **COLUMNS)) == [0.5, 0.5]


def test_arms_puts_rewards_of_any_size_in_its_order():
    spend = pd.DataFrame({"a": [1, 3], "b": [5, 9], "c": [None, None]})
    shares = allocate("tallying", spend, columns=["a", "b", "c"], arms=["d", "b", "c", "a"])
    assert shares.to_dict() == pytest.approx({"d": 1 / 22, "b": 15 / 22, "c": 1 / 22, "a": 5 / 22})


def test_a_floor_holds_for_an_arm_that_making_room_would_push_under_it():
    log = pd.DataFrame({"arm": list("abcd"), "reward": 1})
    shares = allocate("fixed([0, 0.105, 0.295, 0.6])", log, floor=0.1)
    assert list(shares) == pytest.approx([0.1, 0.1, 0.8 * 0.295 / 0.895, 0.8 * 0.6 / 0.895])
    assert list(allocate("fixed({'a': 1})", log, floor=0.25)) == pytest.approx([0.25] * 4)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"flor": 0.1}, "no argument 'flor'. Did you mean 'floor'"),
        ({"floor": 0.6}, "from 0 to 1/2"),
        ({"floor": -0.1}, "from 0 to 1/2"),
        ({"floor": "2%"}, "floor must be"),
        ({"arms": ["old", "C"]}, "lacks 'new'"),
    ],
)
def test_a_bad_argument_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        allocate("thompson", TOTALS, **COLUMNS, **given)
