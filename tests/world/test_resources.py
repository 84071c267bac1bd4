"""Worlds in which the agents' pulls change the means."""

import numpy as np
import pytest

from bandit_abm import BanditAgent, Drift, GaussianArms, InputError, compare, run_study


class StayingAgent(BanditAgent):
    def choose(self, rng):
        return 0


class RovingAgent(BanditAgent):
    def choose(self, rng):
        return self.t % self.num_arms


class HalvingArms(GaussianArms):
    def pay(self, arm, rng):
        reward = self.means[arm]
        self.means[arm] /= 2
        return reward


class RegrowDrift(Drift):
    def move(self, arms, t, rng):
        arms.means += 0.01 * (np.array([1.0, 0.01, 0.01]) - arms.means)


class NosyDrift(Drift):
    def move(self, arms, t, rng):
        arms.means -= arms.crowd


def test_populations_that_turn_out_to_meet_other_means_are_ranked_by_reward(tmp_path):
    class GrazingDrift(Drift):
        def move(self, arms, t, rng):
            arms.means[:] = np.minimum(arms.means + 0.05, 1.0)

    world = {"arms": "halving([1, 1, 1])", "drift": "grazing"}
    result = compare(["staying", "roving", "random"], 30, 200, **world)
    assert result.metric.name == "reward" and result.summary.reward.is_monotonic_decreasing
    assert "reward ranks them, and not regret" in result.verdict()
    rewards = result.summary.set_index("population").reward
    assert result.gains().set_index("population").gain["staying"] == pytest.approx(
        200 * (rewards.staying - rewards.random)
    )
    study = run_study({"populations": ["staying", "roving"], "runs": 3, "steps": 20} | world, tmp_path)
    assert study.record["metric"] == "reward"


def test_populations_that_meet_the_same_moving_means_are_still_ranked_by_regret():
    class InPythonAgent(RovingAgent):
        def choose(self, rng):
            return self.model.t % 3

    assert compare(["staying", "in_python", "3*ucb"], 5, 50, num_arms=3, drift="regrow").metric.name == "regret"
    assert compare(["staying", "in_python"], 5, 50, num_arms=3).metric.name == "regret"


def test_a_pay_that_changes_the_means_is_refused_with_several_agents(played):
    with pytest.raises(InputError, match=r"(?s)HalvingArms.pay changes means.*uses_crowd = True"):
        compare("2*staying", 2, 5, arms="halving([1, 1])")
    assert played(2, population="staying", arms="halving([1, 1])").arms.means[0] == 0.25


def test_deplete_takes_a_share_for_each_pull_and_then_regrows(played):
    model = played(1, population="2*staying", arms="gaussian([1, 0.5], sd=0)", drift="deplete(use=0.5, regrow=0.2)")
    assert list(model.arms.crowd) == [2, 0] and list(model.arms.means) == [0.25 + 0.2 * 0.75, 0.5]


@pytest.mark.parametrize(("epsilon", "reward"), [(0.05, 0.2140), (0.5, 0.2234)])
def test_deplete_has_its_reference_values(epsilon, reward):
    population, arms = f"5*epsilon_greedy(epsilon={epsilon}, step_size=0.3)", "gaussian([1, 0.8, 0.6, 0.4], sd=0.1)"
    result = compare(population, 1000, 500, arms=arms, drift="deplete")
    assert result.metric.name == "reward"
    assert result.runs.reward.mean() == pytest.approx(reward, abs=4 * np.hypot(0.0001, result.runs.reward.sem()))


@pytest.mark.parametrize(
    ("world", "message"),
    [
        ({"drift": "deplete"}, "negative mean"),
        ({"drift": "deplete", "arms": "gaussian([1, -1])"}, "negative mean"),
        ({"drift": "deplete", "arms": "linear"}, "depend on the context"),
        ({"drift": "nosy"}, "declares uses_crowd = True"),
    ],
)
def test_bad_input_is_refused(world, message):
    with pytest.raises(InputError, match=message):
        compare("ucb", 2, 5, **world)
