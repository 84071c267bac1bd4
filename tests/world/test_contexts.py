import numpy as np
import pandas as pd
import pytest
from scipy import special

from bandit_abm import BanditAgent, BernoulliArms, Drift, InputError, State, TestbedModel, compare
from bandit_abm.world import ContextualArms
from bandit_abm.world.arms.labelled import labelled

VISITORS = "segments({'phone': {'old': 0.1, 'new': 0.6}, 'desk': {'new': 0.2, 'old': 0.5}}, shares=[0.7, 0.3])"
FRUIT = "id,weight,colour,constant,fruit\n" + "".join(
    f"{i + 100},{10 * (i % 3)},{'red' if i % 2 else 'green'},5,{('fig', 'plum', 'pear')[i % 3]}\n" for i in range(30)
)


class DiaristAgent(BanditAgent):
    def start(self, rng):
        self.chosen, self.learnt = {}, []

    def choose(self, rng):
        self.chosen[self.t] = self.context
        return self.any_arm(rng)

    def learn(self, arm, reward):
        self.learnt.append((self.context, arm, reward))


@pytest.mark.parametrize("world", [{}, {"network": "cycle"}, {"network": "cycle", "delay": 3, "batch": 2}], ids=str)
def test_a_result_is_learnt_with_the_context_of_its_pull(played, world):
    model = played(20, population="3*diarist", arms="linear(2, sd=0)", **world)
    for agent in model.agents:
        assert len(agent.learnt) == (17 if "delay" in world else 20) * (3 if world else 1)
        for context, arm, reward in agent.learnt:
            assert context[0] == 1 and reward == pytest.approx(model.arms.theta[arm] @ context)
        assert list(agent.context) == list(agent.chosen[20])


@pytest.mark.parametrize(("arms", "link"), [("linear", lambda x: x), ("logistic", special.expit)])
def test_regret_goes_by_the_best_arm_for_the_context(played, arms, link):
    model = played(30, population="diarist", arms=arms)
    (agent,) = model.agents
    means = link(np.array([model.arms.theta @ context for context, _, _ in agent.learnt]))
    gaps = means.max(1) - means[np.arange(30), [arm for _, arm, _ in agent.learnt]]
    assert agent.regret == pytest.approx(gaps.sum())
    assert model.datacollector.model_vars["avg_optimal"] == list(gaps == 0)
    assert list(model.world.payment.means) == pytest.approx(list(means.mean(0)))


def test_on_other_arms_the_context_is_a_lone_1(played):
    assert list(played(1, population="ucb").agents[0].context) == [1]


def test_segments_come_in_their_shares_alike_for_every_population():
    result = compare(["lin_ucb", "thompson"], 20, 2000, arms=VISITORS)
    aware, blind = (result.trials(label) for label in result.jobs)
    assert aware["context[phone]"].equals(blind["context[phone]"])
    assert aware["context[phone]"].mean() == pytest.approx(0.7, abs=0.01)
    rates = aware.groupby(["context[phone]", "arm"]).reward.agg(["mean", "sem"])
    assert (abs(rates["mean"] - [0.5, 0.2, 0.1, 0.6]) < 4 * rates["sem"]).all()
    # With the context 0.7 x 0.6 + 0.3 x 0.5 can be had, and without it 0.7 x 0.6 + 0.3 x 0.2.
    assert list(result.summary.reward) == pytest.approx([0.57, 0.48], abs=0.015)


def test_drift_moves_theta(played):
    still, walked, redrawn = (
        played(10, population="random", arms="logistic", num_arms=40, drift=drift).arms.theta
        for drift in (None, "random_walk(sd=1)", "redraw(chance=0.05)")
    )
    assert (walked - still).std() == pytest.approx(np.sqrt(10), rel=0.2)
    assert set((redrawn != still).sum(1)) == {0, 6}
    rates = played(50, population="random", arms=VISITORS, drift="random_walk(sd=1)").arms.theta
    assert ((rates > 0) & (rates < 1)).all()


def test_labelled_rows_pay_for_their_label(tmp_path):
    (file := tmp_path / "fruit.csv").write_text(FRUIT)
    arms = (f"labelled({str(file)!r}, label='fruit')", labelled(pd.read_csv(file), "fruit"))
    one, other = (compare("lin_ucb", 2, 200, arms=each).trials() for each in arms)
    pd.testing.assert_frame_equal(one, other)
    assert [name[8:-1] for name in one.columns[6:]] == ["weight", "constant", "colour=green", "colour=red"]
    assert set(one["context[constant]"]) == {0}
    assert list(one.reward) == list(one.arm == 1 + np.rint(one["context[weight]"] / np.sqrt(1.5)))
    chosen = TestbedModel(arms=f"labelled({str(file)!r}, 'fruit', features=['colour'])")
    assert (chosen.arms.names, len(chosen.agents[0].context)) == (("fig", "plum", "pear"), 3)


def test_labels_that_are_numbers_come_in_their_order():
    frame = pd.DataFrame({"digit": [10, 2, 1, None] * 5, "x": np.arange(20) % 7})
    spec = labelled(frame, "digit")
    assert [float(name) for name in spec.data.names] == [1, 2, 10]
    assert "Skipped 5 rows with no label" in spec.data.describe()


class DoseArms(ContextualArms, BernoulliArms):
    def draw_context(self, rng):
        return rng.random(1)

    def means_given(self, context):
        return np.array([context[1], 1 - context[1], 0.6])


class RidgeAgent(BanditAgent):
    a: State[np.ndarray]
    b: State[np.ndarray]

    def start(self, rng):
        self.a = np.tile(np.eye(len(self.context)), (self.num_arms, 1, 1))
        self.b = np.zeros((self.num_arms, len(self.context)))

    def choose(self, rng):
        x = self.context
        scores = [np.linalg.solve(self.a[arm], self.b[arm]) @ x for arm in range(self.num_arms)]
        return self.best(np.array(scores) + 0.1 * rng.standard_normal(self.num_arms), rng)

    def learn(self, arm, reward):
        self.a[arm] += np.outer(self.context, self.context)
        self.b[arm] += reward * self.context


@pytest.mark.parametrize("world", [{}, {"network": "cycle", "delay": 2}], ids=str)
def test_a_users_rule_on_a_users_arms_compiles(assert_twins, world):
    result = compare("2*ridge + lin_ucb" if world else "ridge", 2, 60, arms="dose", keep_agents=True, **world)
    assert_twins(result, run=1)
    assert not result.outcomes[result.ranking[0]].note and result.job.config.num_arms == 3


class SlidingDrift(Drift):
    def move(self, arms, t, rng):
        arms.means[0] += 1


class ForgetfulArms(BernoulliArms):
    def draw_context(self, rng):
        return rng.random(2)


class MeanlessArms(ContextualArms, BernoulliArms):
    def draw_context(self, rng):
        return rng.random(2)


@pytest.mark.parametrize(
    ("world", "message"),
    [
        ({"arms": "linear", "collisions": "zero"}, "collisions cannot be used with contexts"),
        ({"arms": "linear(dims=501)"}, "dims is 501, past the limit of 500"),
        ({"arms": "linear", "mean_reward": 4}, "has no effect"),
        ({"arms": "linear", "drift": "schedule({5: [1, 2]})", "num_arms": 2}, "Move their theta"),
        ({"arms": "linear", "drift": "sliding"}, "Move their theta"),
        ({"arms": VISITORS, "drift": "redraw"}, "Try random_walk"),
        ({"arms": "dose", "drift": "random_walk"}, "has none"),
        ({"arms": "dose", "num_arms": 4}, "gives 3 means, and there are 4 arms"),
        ({"arms": "forgetful"}, "subclass ContextualArms"),
        ({"arms": "meanless"}, "must define means_given"),
        ({"arms": "segments({'a': [0.1, 0.2], 'b': [0.1]})"}, "have different arms"),
        ({"arms": "segments({'a': [0.1, 2]})"}, "between 0 and 1"),
        ({"arms": "segments({'a': 0.1})"}, "a list of rates for each segment"),
        ({"arms": "segments({'a': [0.1], 'b': [0.2]}, shares=[0.7, 0.2])"}, "add up to 1"),
    ],
    ids=str,
)
def test_what_makes_no_sense_is_refused(world, message):
    with pytest.raises(InputError, match=message):
        TestbedModel(**world)


def test_calling_a_class_of_arms_says_what_to_write():
    with pytest.raises(InputError, match=r"Spec\(DoseArms, name=value\)"):
        DoseArms(dims=2)


def test_a_column_of_ids_is_no_label():
    with pytest.raises(InputError, match="'name' has 50 values in 50 rows"):
        labelled(pd.DataFrame({"name": [f"n{i}" for i in range(50)], "x": np.arange(50) % 3}), "name")


def test_a_wide_context_lowers_the_limit_on_the_rows_of_trials():
    with pytest.raises(InputError, match=r"1,000,000 rows, past the limit of 592,885. .* runs=range\(592\)"):
        compare("random", 1, 1000, arms="linear(500)", num_arms=2).trials(runs=[0] * 1000)


@pytest.mark.parametrize(
    ("declared", "message"),
    [
        ({"feature_names": ("weight", "height")}, "gives 1 feature, and feature_names has 2"),
        ({"names": ("low", "middle", "high")}, "gives 2 means, and there are 3 arms"),
    ],
)
def test_names_must_fit_the_contexts_and_the_means(declared, message):
    methods = {"draw_context": lambda self, rng: rng.random(1), "means_given": lambda self, context: context / 2}
    with pytest.raises(InputError, match=message):
        TestbedModel(arms=type("MisnamedArms", (ContextualArms, BernoulliArms), methods | declared))
