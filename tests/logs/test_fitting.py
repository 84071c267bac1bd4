import math

import numpy as np
import pandas as pd
import pytest

from bandit_abm import BanditAgent, InputError, PerArm, Probability, SoftmaxAgent, State, TestbedModel, compare, fit
from bandit_abm.engine.scheduling import scheduler
from bandit_abm.logs.fitting import search
from bandit_abm.logs.fitting.search import height_and_slope, highest, settle

FREE = "softmax(temperature=uniform(0.1, 50), step_size=uniform(0.01, 1))"
NO_MARKS = np.empty((0, 2))
THREE = pd.DataFrame({"arm": [1, 1, 2], "reward": [2.0, 0.0, 1.0]})


def log_logistic(x):
    return -math.log1p(math.exp(-x))


def likelihood(rule, data=THREE, **columns):
    return fit(rule, data, **columns).subjects.log_likelihood.item()


@pytest.fixture(scope="module")
def people(played):
    """Four subjects, whose rows are interleaved."""
    rule = "4*softmax(temperature=each([0.5, 1, 2, 4]), step_size=each([0.2, 0.4, 0.6, 0.8]))"
    model = played(1500, population=rule, arms="gaussian([0, 1])", std_dev=3)
    return model.datacollector.get_agent_vars_dataframe().reset_index()[["AgentID", "arm", "reward"]]


@pytest.fixture(scope="module")
def fits(people):
    return fit({"learner": FREE, "guesser": "random"}, people, subject="AgentID")


def test_the_likelihood_is_the_one_on_paper():
    # Q of the first arm goes 0, 1, 0.5, and the second's stays 0.
    on_paper = math.log(0.5) + log_logistic(1 / 2 + 0.7) + log_logistic(-0.5 / 2 - 0.7)
    assert likelihood("softmax(temperature=2, step_size=0.5, stickiness=0.7)") == pytest.approx(on_paper)


def test_kalman_s_likelihood_is_the_one_on_paper():
    # The first arm's mean and variance go (1, 1), (3/2, 1/2 + 1), (3/5, 3/5 + 1). The second's variance goes 1, 2, 3.
    second = (1.5 + 2 * 1.5**0.5 - 1 - 2 * 2**0.5) / 4 + 0.3
    third = (1 + 2 * 3**0.5 - 0.6 - 2 * 1.6**0.5) / 4 - 0.3
    rule = "kalman(temperature=4, bonus=2, stickiness=0.3, prior_mean=1, diffusion=1)"
    assert likelihood(rule) == pytest.approx(math.log(0.5) + log_logistic(second) + log_logistic(third))


def test_a_rule_that_notes_its_chances_as_it_chooses_learns_from_them():
    # Without a baseline, a reward of 1 widens the gap between the preferences by twice the other arm's chance.
    on_paper = math.log(0.5) + log_logistic(1) + log_logistic(-1 - 2 / (1 + math.e))
    assert likelihood("gradient(step_size=1, baseline=False)", THREE.assign(reward=1)) == pytest.approx(on_paper)


def test_memory_starts_afresh_in_each_block_and_blanks_are_counted():
    rule, rest = "softmax(temperature=2, step_size=0.5)", pd.DataFrame({"arm": [None, 2, 2], "reward": [9, None, 1]})
    found = fit(rule, pd.concat([THREE.assign(b="x"), rest.assign(b="y")]), block="b")
    assert found.subjects.log_likelihood.item() == pytest.approx(likelihood(rule) + 2 * math.log(0.5))
    assert found.subjects.trials.item() == 5
    assert "In 1 row with no choice" in repr(found) and "Nothing is learnt from 1 choice" in repr(found)
    assert "come back" not in repr(found) and "come back" in repr(fit(rule, THREE.assign(b=[1, 2, 1]), block="b"))


def test_parameters_are_recovered_and_the_right_rule_wins(fits):
    found = fits.parameters("learner")
    assert list(found.index) == [1, 2, 3, 4]
    assert list(found.temperature) == pytest.approx([0.5, 1, 2, 4], rel=0.25)
    assert list(found.step_size) == pytest.approx([0.2, 0.4, 0.6, 0.8], rel=0.25)
    assert fits.summary.wins.tolist() == [4, 0] and fits.subjects.settled.all()
    assert list(fits.subjects.bic[:4]) == pytest.approx(2 * math.log(1500) - 2 * fits.subjects.log_likelihood[:4])
    assert fits.summary.bic[1] == pytest.approx(2 * 6000 * math.log(2))


def test_a_fit_repeats_for_a_seed_in_other_processes(fits, people, monkeypatch):
    monkeypatch.setattr(scheduler, "WORTH_PROCESSES", 0)
    again = fit({"learner": FREE, "guesser": "random"}, people, subject="AgentID", workers=2)
    pd.testing.assert_frame_equal(again.subjects, fits.subjects, check_exact=True)


def test_the_fitted_people_can_play(fits):
    model = TestbedModel(population=fits.population("softmax"), network="cycle", rng=0)
    assert [agent.temperature for agent in model.agents] == list(fits.parameters("learner").temperature)
    assert compare(fits.population("learner"), 2, 5).summary.population[0] == "fitted learner"
    assert fits.parameters("softmax").equals(fits.parameters("learner"))
    for ask in (fits.population, lambda: fits.parameters("kalman")):
        with pytest.raises(InputError, match="say which fitted rule"):
            ask()


def test_a_parameter_on_its_bound_is_named(people):
    found = fit("softmax(temperature=uniform(2, 9), step_size=uniform(0, 1))", people[:1200:4], workers=1)
    assert (found.subjects.temperature.item(), found.subjects.at_bound.item()) == (2, "temperature")
    assert "temperature: median 2, and on a bound for 1 subject." in repr(found)


def test_the_search_finds_a_narrow_peak_beside_a_broad_hill_and_a_step_with_no_slope():
    def hills(x):
        return np.maximum(-10 * ((x - 0.25) ** 2).sum(1), 1 - 200 * ((x - [0.8, 0.7]) ** 2).sum(1))

    def step(x):
        return (abs(x[:, 0] - 0.613) < 0.002) - (x[:, 1] - 0.3) ** 2

    for seed in range(5):
        assert highest(hills, NO_MARKS, seed) == pytest.approx([0.8, 0.7], abs=1e-3)
        assert highest(step, NO_MARKS, seed) == pytest.approx([0.613, 0.3], abs=3e-3)


def test_a_search_goes_on_up_a_staircase_and_says_when_it_has_not_settled():
    def stairs(x):  # it rises only as all six axes move together
        return -np.ceil(20 * np.abs(x - 0.37).max(axis=1))

    def noise(x):
        return 1000 * np.sin(np.floor(1e4 * x) @ [1e3, 1.7, 0.3]) * np.cos(np.floor(1e4 * x) @ [5.1, 2e3, 7.7]) ** 99

    marks = np.empty((0, 6))
    best, is_settled = settle(stairs, marks, 0)
    assert is_settled and stairs(best[None]) == -1 > stairs(highest(stairs, marks, 0)[None])
    assert not settle(noise, marks[:, :3], 0)[1]


def test_a_subject_whose_fit_has_not_settled_is_named(people, monkeypatch):
    monkeypatch.setattr(search, "MOST_SEARCHES", 1)
    found = fit(FREE, people[:80], subject="AgentID", workers=1)
    assert not found.subjects.settled.any() and "a higher likelihood may exist, for 4 subjects: 1, 2, 3, 4" in repr(
        found
    )


def test_a_likelihood_that_jumps_at_a_round_step_size_is_fitted_there():
    # Only 0.5 makes a reward of 2 tie with rewards of 4 and 0, so that neither last choice counts as exploring.
    blocks = [[(0, 2), (1, 4), (1, 0), (last, 0)] for last in (0, 1)] + [[(0, 1), *[(0, 1)] * 60]]
    data = pd.DataFrame([(b, *row) for b, rows in enumerate(blocks) for row in rows], columns=["b", "arm", "reward"])
    (found,) = fit("epsilon_greedy(epsilon=uniform(0, 1), step_size=uniform(0.01, 1))", data, block="b").subjects.iloc
    assert (found.step_size, found.epsilon) == (0.5, pytest.approx(2 * 2 / 64, abs=1e-3))


def test_a_jump_at_a_bound_is_not_taken_for_a_slope():
    height, slope = height_and_slope(lambda x: 5 * (x[:, 0] == 1) + 3 * x[:, 1], np.array([1, 0.5]))
    assert (height, *slope) == pytest.approx((6.5, 0, 3))


def test_an_impossible_choice_gives_no_fit_and_does_not_trap_the_search():
    found = fit(["epsilon_greedy(epsilon=uniform(0, 1))", "epsilon_greedy(epsilon=0)"], THREE)
    # After the tie, one greedy choice and one other: (1 - epsilon / 2) (epsilon / 2) is highest at 1.
    assert found.subjects.epsilon[0] == 1 and found.subjects.log_likelihood[1] == -math.inf
    assert found.summary.wins.tolist() == [1, 0] and "No fit for 1 subject" in repr(found)


class LeaningAgent(BanditAgent):
    lean: PerArm = 0
    lapse: Probability = 0
    patience: int = 0

    def choice_probabilities(self):
        weights = np.exp(self.lean) if self.t > self.patience else np.ones(self.num_arms)
        return self.lapse / self.num_arms + (1 - self.lapse) * weights / weights.sum()


class ListedAgent(LeaningAgent):
    seen: State[list] = []  # noqa: RUF012

    def learn(self, arm, reward):
        self.seen.append(arm)


def test_a_user_s_rule_is_fitted_compiled_or_else_in_python_and_in_other_processes(capsys, monkeypatch):
    data = pd.DataFrame({"arm": list("abababaaaaaaaaa") * 3, "reward": 0, "who": np.repeat([1, 2, 3], 15)})
    parameters = "(lean=uniform(0, 5), patience=uniform(0, 10))"
    compiled = fit("leaning" + parameters, data[:15]).subjects
    assert capsys.readouterr().err == ""
    assert compiled.loc[0, ["lean[0]", "lean[1]", "patience"]].tolist() == [5, 0, 6]
    monkeypatch.setattr(scheduler, "WORTH_PROCESSES", 0)
    in_python = fit("listed(lean=[5, 0], patience=6, lapse=uniform(0, 1))", data, subject="who", workers=2).subjects
    assert "ListedAgent runs in Python" in capsys.readouterr().err
    assert list(in_python.log_likelihood) == pytest.approx([compiled.log_likelihood.item()] * 3)


def test_a_rule_whose_memory_follows_its_own_draws_is_refused(people):
    class ForgetsWhoseAgent(SoftmaxAgent):
        def choose(self, rng):
            self.values[self.any_arm(rng)] += len(str(self.t))
            return 0

        def choice_probabilities(self):
            return super().choice_probabilities()

    with pytest.raises(InputError, match="depend on what it drew at random"):
        fit("forgets_whose(temperature=9)", people[:20])


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (
            "thompson",
            r"no exact choice probabilities.*softmax, rescorla_wagner, kalman.*define choice_probabilities\(self\)",
        ),
        ("3*softmax", "one rule with no count"),
        ("softmax(temperature=each([1, 2]))", "needs several agents"),
        ("softmax(until=peek)", "Leave out until="),
    ],
)
def test_rules_that_cannot_be_fitted_are_refused(rule, message):
    with pytest.raises(InputError, match=message):
        fit(rule, THREE)
