import numpy as np
import pytest

from bandit_abm import InputError, SoftmaxAgent


def test_softmax_s_values_keep_their_order(agent_of):
    agent = agent_of("softmax(2, 0.5)")
    assert (agent.temperature, agent.step_size, agent.stickiness) == (2, 0.5, 0)


def test_a_subclass_s_own_stickiness_does_not_count_twice_and_a_new_default_counts(agent_of):
    class HabitAgent(SoftmaxAgent):
        stickiness: float = 0.5

        def choice_probabilities(self):
            return (1 - self.stickiness) * super().choice_probabilities() + self.stickiness * np.eye(2)[self.arm]

    class StickierAgent(SoftmaxAgent):
        stickiness: float = np.log(4)

    for rule, expected in (("habit", [0.25, 0.75]), ("stickier", [0.2, 0.8])):
        agent = agent_of(rule, num_arms=2)
        agent.arm = 1
        assert list(agent.choice_probabilities()) == pytest.approx(expected)


def test_kalman_forgets_an_arm_whose_count_is_zero(played):
    (agent,) = played(30, population="kalman(prior_sd=3)", num_arms=2).agents
    agent.counts[0] = 0
    assert list(agent.uncertainty()) == pytest.approx([9, 1 / (1 / 9 + agent.counts[1])])


def test_a_stickiness_that_may_or_may_not_be_the_subclass_s_own_is_refused(agent_of):
    class LapsingAgent(SoftmaxAgent):
        stickiness: float = 2

        def choose(self, rng):
            return 0 if rng.random() < 0.1 else super().choose(rng)

    with pytest.raises(InputError, match="If it is a new default, set it in a parent class"):
        agent_of("lapsing")


def test_rescorla_wagner_learns_by_the_error_s_sign_and_forgets_the_other_arms(agent_of):
    agent = agent_of("rescorla_wagner(1, 0.5, 0.25, 2, 0.1)", num_arms=3)
    agent.before_start()
    for agent.arm, reward in [(0, 6), (1, -2), (1, 3)]:
        agent.before_learning()
        agent.learn(agent.arm, reward)
    # The first arm goes 4, 3.8, 3.62, and the second 2, 1, 2.
    assert list(agent.values) == pytest.approx([3.62, 2, 2])
