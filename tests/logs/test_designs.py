"""Experiments with offers, forced choices, other people, contexts and missed trials."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

from bandit_abm import BanditAgent, InputError, RescorlaWagnerAgent, SoftmaxAgent, State, compare, fit
from bandit_abm.cli import app

RULE = "rescorla_wagner(temperature=1, step_size=0.5)"
PAIRS = pd.DataFrame({"a": [1, 1, 3], "b": [2, 3, 4], "arm": [1, 3, 3], "reward": [4.0, 2.0, 0.0]})


def logistic(x):
    return 1 / (1 + math.exp(-x))


def chances(rule, data, **columns):
    fits = fit(rule, data, **columns)
    found = fits.trials().probability
    assert np.log(found).sum() == pytest.approx(fits.subjects.log_likelihood.sum())
    assert found.count() == fits.subjects.trials.sum()
    return found.tolist()


def approx(values):
    return pytest.approx(values, nan_ok=True)


def test_only_the_arms_on_offer_are_scored():
    assert chances(RULE, PAIRS, offered=["a", "b"]) == approx([0.5, logistic(-2), logistic(1)])
    assert chances("random", PAIRS.assign(c=[None, 4, 4]), offered=["a", "b", "c"]) == approx([1 / 2, 1 / 3, 1 / 2])
    assert "Every arm was taken to be on offer" in repr(fit(RULE, PAIRS))
    printed = repr(fit(RULE, PAIRS, offered=["a", "b"]))
    assert "Every arm" not in printed and "On offer, and never chosen: 2, 4." in printed


def test_an_absent_arm_that_dwarfs_those_on_offer_leaves_their_odds_alone():
    data = PAIRS.assign(a=[1, 2, 3], reward=[1e6, 2, 0])
    assert chances(RULE, data, offered=["a", "b"]) == approx([0.5, 0.5, logistic(1)])


def test_a_forced_choice_is_learnt_from_but_not_scored():
    data = pd.DataFrame({"arm": [1, 2, 1], "reward": [4, 2, 0], "told": ["TRUE", "yes", "0"]})
    assert chances(RULE, data, forced="told") == approx([np.nan, np.nan, logistic(1)])
    (found,) = fit("softmax(temperature=uniform(1, 2))", data, forced="told").subjects.iloc
    assert found.bic == pytest.approx(-2 * math.log(logistic(2)))  # the logarithm of one trial is 0


@pytest.mark.parametrize(
    ("gap", "missing"), [("", None), ("None", None), ("NaN", None), ("-1", -1), ("slow", ["Slow", 9])]
)
def test_on_a_missed_trial_all_arms_forget_and_stickiness_stays(tmp_path, gap, missing):
    (file := tmp_path / "keys.csv").write_text(f"n,arm,reward\n1,left,8\n2,{gap},{gap}\n3,right,0\n")
    rule = "rescorla_wagner(temperature=1, step_size=0.5, forgetting=0.25, stickiness=0.3)"
    assert chances(rule, file, missing=missing) == approx([0.5, np.nan, logistic(-3 - 0.3)])


def test_none_is_an_arm_if_it_is_listed_and_a_code_that_never_occurs_is_noted():
    fits = fit("random", pd.DataFrame({"arm": ["drug", "none"], "reward": 1}), arms=["none", "drug"], missing="x")
    assert fits.subjects.trials.item() == 2 and "'x' was given as missing, and never" in repr(fits)


@pytest.mark.parametrize("reward", [None, 0])
@pytest.mark.parametrize("arms", [["timeout", "f", "j"], [0, 1, 2], [-1, 1, 2], [99, 0, 1]])
def test_a_code_for_a_missed_trial_is_not_taken_for_a_third_arm(arms, reward):
    data = pd.DataFrame({"arm": arms * 5, "reward": [reward, 1, -1] * 5})
    with pytest.raises(InputError, match=f"{arms[0]!r} in 'arm' is never rewarded, in 5 rows.*missing=.*arms="):
        fit("random", data)
    assert fit("random", data, missing=arms[0]).summary.log_likelihood.item() == pytest.approx(10 * math.log(1 / 2))
    assert fit("random", data, arms=arms).summary.log_likelihood.item() == pytest.approx(15 * math.log(1 / 3))


@pytest.mark.parametrize(("arms", "rewards"), [([0, 1], [0, 1]), ([0, 1, 2], [0, 0, 1]), ([1, 2, 3], [0, 1, 1])])
def test_an_arm_that_is_only_poor_stays_an_arm(arms, rewards):
    found = fit("random", pd.DataFrame({"arm": arms * 5, "reward": rewards * 5})).summary.log_likelihood.item()
    assert found == pytest.approx(-5 * len(arms) * math.log(len(arms)))


def test_a_subject_with_no_free_choice_is_named():
    data = pd.DataFrame({"who": ["s1", "s2", "s1", "s3"], "arm": [1, None, 2, 2], "reward": 1, "f": [0, 0, 0, 1]})
    fits = fit(RULE, data, subject="who", forced="f")
    assert fits.subjects.subject.tolist() == ["s1"] and "Left out 2 subjects with no free choice: s2, s3." in repr(fits)


def test_the_trials_show_values_before_the_choice_in_the_data_s_order_and_rewards_are_added():
    columns = {"id": 7, "day": ["a", "b", "a", "a"], "arm": ["x", "y", None, "x"], "win": [6, 1, 9, 1]}
    fits = fit(RULE, pd.DataFrame(columns | {"loss": [-2, None, 0, 0]}), subject=["id", "day"], reward=["win", "loss"])
    expected = {
        "id": 7, "day": ["a", "b", "a", "a"], "block": 1, "trial": [1, 1, 2, 3], "arm": ["x", "y", None, "x"],
        "reward": [4, 1, None, 1], "probability": [0.5, 0.5, None, logistic(2)], "prediction_error": [4, 1, None, -1],
        "values[x]": [0, 0, 2, 2], "values[y]": 0,
    }  # fmt: skip
    found = fits.trials().astype({"arm": object}).fillna({"arm": ""})
    pd.testing.assert_frame_equal(found, pd.DataFrame(expected).fillna({"arm": ""}), check_dtype=False)
    assert fits.subjects[["id", "day"]].to_numpy().tolist() == [[7, "a"], [7, "b"]]
    assert fits.parameters().index.names == ["id", "day"] and fits.summary.wins.item() == 2


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(-1, 2), st.integers(-3, 3), st.booleans()), max_size=25))
def test_any_experiment_is_scored_as_a_plain_loop_scores_it(rows):
    rows = [(0, 0, 1, False), *rows]
    expected, values, last = [], np.ones((3, 3)), [-1] * 3
    for block, arm, reward, forced in rows:
        q, other = values[block], (arm + 1) % 3
        pull = (q[arm] - q[other]) / 2 + 0.4 * ((arm == last[block]) - (other == last[block]))
        expected.append(np.nan if forced or arm < 0 else logistic(pull))
        for each in range(3):
            q[each] += (reward - q[each]) * (0.5 if reward >= q[each] else 0.2) if each == arm else 0.1 * (1 - q[each])
        last[block] = arm if arm >= 0 else last[block]
    data = pd.DataFrame(rows, columns=["block", "arm", "reward", "forced"]).eval("a = arm \n b = (arm + 1) % 3")
    columns = {"block": "block", "forced": "forced", "offered": ["a", "b"], "missing": -1, "arms": range(3)}
    assert chances("rescorla_wagner(2, 0.5, 0.2, 1, 0.1, 0.4)", data, **columns) == approx(expected)


@pytest.fixture(scope="module")
def crowd():
    rule = "6*conformist(copy_rate=0.6, conformity=2, temperature=1)"
    trials = compare(rule, 30, 40, arms="gaussian([0, 0.5])", network="complete").trials()
    for arm in (0, 1):
        own = trials.arm.eq(arm)
        others = own.groupby([trials.run, trials.step]).transform("sum") - own
        trials[f"n{arm}"] = others.groupby([trials.run, trials.agent]).shift()
    return trials


def test_the_copy_rate_of_people_who_saw_each_other_is_recovered(crowd):
    rule = "conformist(copy_rate=uniform(0, 1), conformity=uniform(-2, 6), temperature=1)"
    found = fit(rule, crowd, block=["run", "agent"], others=["n0", "n1"]).parameters()
    assert found.copy_rate.item() == pytest.approx(0.6, abs=0.1) and found.conformity.item() == pytest.approx(
        2, abs=0.6
    )


def test_others_are_matched_to_named_arms_whichever_was_chosen_first():
    data = pd.DataFrame({"arm": ["right", "left"], "reward": 0, "n_left": [3, 1], "n_right": [0, 2]})
    assert chances("conformist(copy_rate=1)", data, others=["n_left", "n_right"]) == approx([0.1 / 3.2, 1.1 / 3.2])


class CuedAgent(RescorlaWagnerAgent):
    """It learns the crowd, which in a simulation is that of the step that has just ended."""

    weight: float = 1

    def choice_probabilities(self):
        scores = np.exp(self.values + self.weight * self.context[1] * (np.arange(self.num_arms) == 0))
        return scores / scores.sum()

    def learn(self, arm, reward):
        self.values[:] = self.neighbor_counts


class SlowCuedAgent(CuedAgent):
    seen: State[dict] = {}  # noqa: RUF012

    def start(self, rng):
        self.seen[0] = 1


@pytest.mark.parametrize("rule", ["cued", "slow_cued"])
def test_a_user_s_rule_reads_contexts_as_they_stand_and_the_others(rule, capsys):
    data = PAIRS.assign(cue=[3, -1, 50], n1=[0, 4, 0], n2=0, n3=[0, 1, 2], n4=0)
    found = chances(rule, data, context="cue", others=["n1", "n2", "n3", "n4"], offered=["a", "b"])
    assert found == approx([logistic(3), logistic(1 - 4 + 1), logistic(2)])
    assert ("runs in Python" in capsys.readouterr().err) == (rule == "slow_cued")
    assert "No rule's methods read self.context" in repr(fit(RULE, data, context="cue"))


def test_a_rule_that_reads_neighbours_only_late_is_still_refused():
    class LateAgent(BanditAgent):
        def choice_probabilities(self):
            weights = np.ones(2) + self.neighbor_counts if self.t > 1100 else np.ones(2)
            return weights / weights.sum()

    with pytest.raises(InputError, match=r"late reads neighbor_counts.*others="):
        fit("late", pd.DataFrame({"arm": [1, 2] * 600, "reward": 0}))


@pytest.mark.parametrize(
    ("rule", "changes", "columns", "message"),
    [
        (RULE, {"arm": [1, 2, 3]}, {"offered": ["a", "b"]}, "row 2 has '2' in column 'arm', which was not on offer"),
        (RULE, {"arm": [1, 1, 9]}, {"offered": ["a", "b"]}, "row 3 has '9' in column 'arm'"),
        (RULE, {}, {"offered": ["a", "b"], "arms": [1, 2, 3]}, "row 3 has '4' in column 'b'"),
        (RULE, {}, {"offered": "a"}, "two or more columns"),
        ("epsilon_greedy", {}, {"offered": ["a", "b"]}, "cannot be fitted with offered"),
        ("gradient", {}, {"offered": ["a", "b"]}, "cannot be fitted with offered"),
        (RULE, {"f": ["no", "maybe", "no"]}, {"forced": "f"}, "row 2 has 'maybe' in column 'f', but forced must be"),
        (RULE, {"f": [0, None, 1]}, {"forced": "f"}, "row 2 has '' in column 'f'"),
        (RULE, {"f": True}, {"forced": "f"}, "every choice is forced"),
        (
            RULE,
            {"a": [0, 0, -1]},
            {"others": ["a", "b"]},
            "row 3 has '-1' in column 'a', but a count can't be negative",
        ),
        (RULE, {}, {"others": ["a"]}, "a column for each of the arms 1, 3"),
        (RULE, {"arm": list("xyx")}, {"others": ["a", "b"]}, "which arm.*arms="),
        (RULE, {"arm": list("aba")}, {"others": ["a", "b"], "arms": ["b", "a"]}, "must be in the order"),
        ("conformist", {}, {}, "conformist reads neighbor_counts.*others="),
        ("copier", {}, {"others": ["a", "b"]}, "copier reads neighbor_arms.*others="),
        (RULE, {"a": [1, None, 1]}, {"context": "a"}, "row 2 has '' in column 'a'"),
        (RULE, {}, {"context": "reward"}, "known before the choice"),
        (RULE, {}, {"missing": 1, "arms": [1, 3]}, "both as an arm and as missing"),
        (RULE, {"trial": 1}, {"subject": ["a", "trial"]}, "two columns called trial"),
        (RULE, {}, {"pooled": True}, "two or more subjects"),
    ],
)
def test_bad_input_names_its_cause(rule, changes, columns, message):
    with pytest.raises(InputError, match=message):
        fit(rule, PAIRS.assign(**changes), arm="arm", **columns)


def test_the_command_takes_every_column(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = PAIRS.assign(cue=[3, -1, 5], n1=[0, 4, 0], n2=0, n3=[0, 1, 2], n4=0, told=[1, 0, 0], loss=-1)
    data.to_csv("log.csv", index=False)
    words = "--offered a --offered b --forced told --context cue --reward reward --reward loss --out out"
    app(["fit", "cued", "log.csv", *words.split(), *(f"--others=n{i}" for i in range(1, 5))], standalone_mode=False)
    trials = pd.read_csv("out/trials.csv")
    assert trials.probability.tolist() == approx([np.nan, logistic(-2), logistic(2)])
    assert trials.reward.tolist() == [3, 1, -1]


def test_a_subclass_that_states_its_own_chances_may_take_offers():
    class LapsingAgent(SoftmaxAgent):
        def choice_probabilities(self):
            return np.array([0.1, 0.2, 0.3, 0.4])

    assert chances("lapsing", PAIRS, offered=["a", "b"]) == approx([1 / 3, 3 / 4, 3 / 7])
