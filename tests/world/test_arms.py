import numpy as np
import pytest

from bandit_abm import Arms, InputError, TestbedModel, compare


@pytest.fixture
def table(tmp_path):
    def write(text, options=""):
        (tmp_path / "data.csv").write_text(text)
        return f"table({str(tmp_path / 'data.csv')!r}, {options})"

    return write


def samples(model, arm):
    return np.array([model.get_reward(arm) for _ in range(4000)])


@pytest.mark.parametrize(
    ("arms", "mean", "sd"),
    [
        ("gaussian([0, 2], sd=[9, 0.5])", 2, 0.5),
        ("bernoulli([1, 0.2])", 0.2, 0.4),
        ("binomial([1, 0.5], trials=25)", 0.5, 0.1),
    ],
)
def test_rewards_have_their_arms_mean_and_sd(arms, mean, sd):
    rewards = samples(TestbedModel(arms=arms, rng=0), 1)
    assert (rewards.mean(), rewards.std()) == pytest.approx((mean, sd), abs=4 * sd / 4000**0.5)


def test_drawn_means_follow_mean_reward():
    means = TestbedModel(4000, mean_reward=4, population="random", rng=0).arms.means
    assert (means.mean(), means.std()) == pytest.approx((4, 1), abs=0.065)


def test_thin_totals_give_each_run_its_own_means(table):
    arms = table("arm,won,seen\na,1,4\nb,500,1000\n", "arm='arm', successes='won', trials='seen'")
    means = np.array([TestbedModel(arms=arms, rng=0, run=run).arms.means for run in range(600)])
    assert means[:, 0].mean() == pytest.approx(2 / 6, abs=0.03)  # about Beta(2, 4), at a pooled rate of a half
    assert means.std(0) == pytest.approx([0.178, 0.0158], rel=0.12)


def test_other_rewards_are_the_arms_own_rows_shifted(table):
    arms = "arm,pay\na,1\nb,10\na,3\nb,20\nb,60\n"
    exact = TestbedModel(population="thompson", arms=table(arms, "arm='arm', reward='pay', exact=True"), rng=0)
    assert (exact.arms.names, list(exact.arms.means), set(samples(exact, 1))) == (("a", "b"), [2, 30], {10, 20, 60})
    assert exact.agents.get("noise")[0] == pytest.approx([2**0.5, 700**0.5])
    drawn = TestbedModel(arms=table(arms, "arm='arm', reward='pay'"), rng=0)
    assert drawn.arms.means[0] != 2
    assert sorted(set(samples(drawn, 0))) == pytest.approx(drawn.arms.means[0] + np.array([-1, 1]))


def test_a_table_cannot_drift(table):
    with pytest.raises(InputError, match="drift cannot be used with a table"):
        TestbedModel(arms=table("a,b\n0,1\n1,1\n0,0\n", "columns='all'"), drift="random_walk")


def test_a_result_replays_its_runs_after_the_file_has_gone(table, tmp_path, assert_twins):
    result = compare("ucb", 2, 30, arms=table("a,b\n0,1\n1,1\n0,0\n", "columns=['a', 'b']"), keep_agents=True)
    (tmp_path / "data.csv").unlink()
    assert_twins(result, run=1)


class FlatArms(Arms):
    width: float = 1.0

    def pay(self, arm, rng):
        return self.means[arm] + self.width * (rng.random() - 0.5)


class OverflowingArms(FlatArms):
    family = "bernoulli"


@pytest.mark.parametrize("rule", ["thompson", "kl_ucb"])
def test_rules_that_need_a_family_refuse_arms_without_one(rule):
    with pytest.raises(InputError, match="declare none"):
        TestbedModel(population=rule, arms="flat")


def test_a_beta_posterior_is_never_fed_a_reward_outside_0_to_1(played):
    with pytest.raises(ValueError, match="outside"):
        played(50, population="thompson", arms="overflowing([0.9, 0.9])")


class PaintArms(FlatArms):
    names = ("red", "blue")


@pytest.mark.parametrize(
    ("arms", "names"),
    [("paint", ("red", "blue")), ("paint([1, 2])", ("red", "blue")), ("paint({'green': 1})", ("green",))],
)
def test_a_class_may_name_its_arms(arms, names):
    model = TestbedModel(population="ucb", arms=arms)
    assert (model.arms.names, model.num_arms) == (names, len(names))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"arms": "paint([1, 2, 3])"}, "2 names for 3 means"), ({"arms": "paint", "num_arms": 3}, "contradicts the 2")],
)
def test_names_must_fit_the_number_of_arms(arguments, message):
    with pytest.raises(InputError, match=message):
        TestbedModel(population="ucb", **arguments)
