"""The note for a rule that runs in Python names the cause, the line, and what to write."""

import numpy as np
import pytest

from bandit_abm import GreedyAgent, PerArm, State, compare


class PoolingAgent(GreedyAgent):
    pool = np.zeros(10)

    def learn(self, arm, reward):
        self.pool[arm] += reward


class EvaporatingAgent(GreedyAgent):
    pool = np.ones(10)

    def learn(self, arm, reward):
        self.pool *= 0.9


class WholeValuesAgent(GreedyAgent):
    def start(self, rng):
        self.values = np.zeros(self.num_arms, int)


class WholeTraceAgent(GreedyAgent):
    trace: State[PerArm]

    def start(self, rng):
        self.trace = np.full(self.num_arms, 0)


class ResettingTraceAgent(GreedyAgent):
    trace: State[PerArm]

    def learn(self, arm, reward):
        if self.t > 10**6:
            self.trace = np.full(self.num_arms, 0)


@pytest.mark.parametrize(
    ("rule", "cause", "remedy", "line"),
    [
        (PoolingAgent, "self.pool, an array on the class", "pool: State[np.ndarray]", "self.pool[arm] += reward"),
        (EvaporatingAgent, "self.pool, an array on the class", "pool: State[np.ndarray]", "self.pool *= 0.9"),
        (WholeValuesAgent, "integers in self.values, which is PerArm", "dtype=float", "self.values = np.zeros("),
        (WholeTraceAgent, "integers in self.trace, which is PerArm", "0.0", "self.trace = np.full("),
        (ResettingTraceAgent, "integers in self.trace, which is PerArm", "0.0", "self.trace = np.full("),
    ],
)
def test_it_says_what_to_write(capsys, rule, cause, remedy, line):
    compare(rule, 2, 20)
    (note,) = capsys.readouterr().err.splitlines()
    assert cause in note and remedy in note and line in note
