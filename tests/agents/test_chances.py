import copy

import numpy as np
import pytest

from bandit_abm import BanditAgent, SoftmaxAgent, State, compare
from bandit_abm.agents import chances

EXACT = [
    "random",
    "greedy",
    "epsilon_greedy(epsilon=0.9, decay=1)",
    "softmax(temperature=0.5)",
    "gradient",
    "exp3",
    "conformist",
]


@pytest.mark.parametrize("rule", EXACT)
def test_stated_probabilities_are_those_of_choose(played, rule):
    agent, *_ = played(2, population=f"3*{rule}", arms="bernoulli([0.9, 0.5, 0.8])", network="complete").agents
    assert chances.are_exact(type(agent)) and agent.choice_probabilities().sum() == pytest.approx(1)
    assert agent.choice_probabilities() == pytest.approx(chances.estimate(agent), abs=0.032)


def test_they_are_of_the_next_choice(played):
    (agent,) = played(3, population="epsilon_greedy(epsilon=1, decay=1)", num_arms=2).agents
    assert sorted(agent.choice_probabilities()) == [1 / 8, 7 / 8]


class RestlessAgent(BanditAgent):
    visits: State[list] = []  # noqa: RUF012

    def choose(self, rng):
        self.visits.append(self.t)
        self.values += 1
        return self.t % 3 if self.random.random() + self.rng.random() + rng.random() < 3 else 0


def test_an_estimate_changes_nothing(played):
    model = played(4, population="restless", num_arms=3)
    (agent,), (untouched,) = model.agents, copy.deepcopy(model).agents
    assert list(agent.choice_probabilities()) == [0, 0, 1]
    for each in (agent, untouched):
        played(1, each.model)
    assert (agent.visits, list(agent.values)) == (untouched.visits, list(untouched.values))
    assert (agent.random.random(), agent.rng.random()) == (untouched.random.random(), untouched.rng.random())


def test_a_subclass_that_chooses_otherwise_is_estimated(agent_of):
    class LapsingAgent(SoftmaxAgent):
        def choose(self, rng):
            return 0 if rng.random() < 0.5 else super().choose(rng)

    assert agent_of("lapsing", num_arms=2).choice_probabilities() == pytest.approx([0.75, 0.25], abs=0.03)


def test_a_rule_may_state_its_probabilities_and_nothing_else(capsys):
    class BiasedAgent(BanditAgent):
        def choice_probabilities(self):
            return np.arange(self.num_arms) / 3

    pulls = compare("biased", 1000, 10, num_arms=3).pulls
    assert list(pulls.groupby("arm").share.mean()) == pytest.approx([0, 1 / 3, 2 / 3], abs=0.02)
    assert capsys.readouterr().err == ""


def test_the_name_of_a_methods_self_makes_no_difference(played):
    class FirstAgent(SoftmaxAgent):
        def choose(self, rng):
            return int(self.choice_probabilities().argmax())

        def learn(self, arm, reward):
            self.noted = list(self.choice_probabilities())

    class RenamedAgent(SoftmaxAgent):
        def choose(this, rng):
            return int(this.choice_probabilities().argmax())

        def learn(this, arm, reward):
            this.noted = list(this.choice_probabilities())

    for agent in played(1, population="first + renamed", num_arms=3).agents:
        assert agent.noted == [1 / 3] * 3 and list(agent.choice_probabilities()) == [1, 0, 0]


def test_a_choice_that_is_made_by_hand_builds_on_the_parents_formula(agent_of):
    class SlippingAgent(SoftmaxAgent):
        def choose(self, rng):
            return 0 if rng.random() < 0.5 else super().choose(rng)

    agent, rng = agent_of("slipping", num_arms=2), np.random.default_rng(0)
    assert np.mean([agent.choose(rng) for _ in range(2000)]) == pytest.approx(0.25, abs=0.04)
