"""Rules as people write them compile, and give the Mesa model's numbers."""

import inspect
import re
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from bandit_abm import BanditAgent, Drift, IndexAgent, PerArm, State, compare
from bandit_abm.spec import plugins
from bandit_abm.spec.registry import is_builtin


class QuantileAgent(IndexAgent):
    def index(self):
        wins = self.counts * np.clip(self.values, 0, 1)
        return special.betaincinv(1 + wins, 1 + self.counts - wins, 1 - 1 / (self.t + 1))


class HedgeAgent(BanditAgent):
    weights: State[PerArm] = 1
    chances: State[PerArm]

    def choose(self, rng):
        self.chances = 0.9 * self.weights / self.weights.sum() + 0.1 / self.num_arms
        return rng.choice(self.num_arms, p=self.chances)

    def learn(self, arm, reward):
        estimate = np.zeros(self.num_arms)
        estimate[arm] = np.clip(reward, 0, 1) / self.chances[arm]
        self.weights = self.weights * np.exp(0.05 * estimate)


class EliminatingAgent(BanditAgent):
    alive: State[np.ndarray]

    def start(self, rng):
        self.alive = np.ones(self.num_arms, dtype=bool)

    def choose(self, rng):
        with np.errstate(divide="ignore"):
            radius = np.sqrt(0.3 / self.counts)
        self.alive &= self.values + radius >= (self.values - radius)[self.alive].max()
        return min(np.flatnonzero(self.alive), key=lambda arm: self.counts[arm])


class ListingAgent(BanditAgent):
    @property
    def total(self):
        return sum(self.counts)

    def choose(self, rng):
        pairs = zip(self.values, self.counts, strict=True)
        return self.best([q + np.sqrt(np.log(self.total) / n) if n else float("inf") for q, n in pairs], rng)


class CorrelatedAgent(BanditAgent):
    """A Kalman filter over all arms at once, with a matrix for each arm besides."""

    FEATURES = np.array([1.0, 0.5])

    covariance: State[np.ndarray]
    designs: State[np.ndarray]
    recent: State[np.ndarray] = np.zeros(0)

    def start(self, rng):
        arms = np.arange(self.num_arms)
        self.covariance = np.exp(-np.abs(arms[:, None] - arms))
        self.designs = np.tile(np.eye(2), (self.num_arms, 1, 1))

    def choose(self, rng):
        widths = np.linalg.inv(self.designs) @ self.FEATURES @ self.FEATURES
        draw = np.linalg.cholesky(self.covariance) @ rng.standard_normal(self.num_arms)
        return np.argmax(self.values + draw + widths / (1 + self.recent.sum() ** 2))

    def learn(self, arm, reward):
        gain = self.covariance[arm] / (1 + self.covariance[arm, arm])
        self.values += gain * (reward - self.values[arm])
        self.covariance = self.covariance - np.outer(gain, self.covariance[arm])
        self.designs[arm] += np.outer(self.FEATURES, self.FEATURES)
        self.recent = np.append(self.recent, reward)[-20:]


class CoolingAgent(BanditAgent):
    def choose(self, rng):
        epsilon = 1.0 if self.t <= 200 else 50 * (self.t - 150) ** -1
        above = self.values > self.values.mean()
        return self.any_arm(rng) if rng.random() < epsilon else self.best(above, rng)


class RotatingDrift(Drift):
    def move(self, arms, t, rng):
        arms.means = np.roll(arms.means, t % 50 == 0)


@pytest.mark.parametrize("rule", ["quantile", "hedge", "eliminating", "listing", "correlated", "6*cooling"])
def test_it_compiles(assert_twins, capsys, rule):
    result = compare(rule, 18, 300, arms="bernoulli", keep_agents=True)
    assert capsys.readouterr().err == ""
    assert_twins(result, run=17)


def test_a_users_drift_compiles(assert_twins, capsys):
    assert_twins(compare("random", 2, 120, drift="rotating", keep_agents=True), run=1)
    assert capsys.readouterr().err == ""


def test_a_matrix_may_be_a_parameter(capsys):
    class MarkovAgent(BanditAgent):
        moves: np.ndarray = np.eye(2)

        def choose(self, rng):
            return rng.choice(2, p=self.moves[max(self.arm, 0)])

    result = compare(["markov", "markov(moves=[[0, 1], [1, 0]])"], 1, 10, arms="gaussian([1, 0], sd=0)")
    assert list(result.runs.regret) == [0, 5] and capsys.readouterr().err == ""


def test_the_note_for_scipy_stats_names_the_special_function(capsys):
    class StatisticalAgent(BanditAgent):
        def choose(self, rng):
            return self.best(stats.beta.ppf(0.9, 1 + self.counts, 2), rng)

    compare("statistical", 1, 2)
    note = capsys.readouterr().err
    assert "use scipy.special.betaincinv(a, b, q)" in note and "return self.best(stats.beta.ppf(" in note


RULES = [cls for cls in BanditAgent.registry.values() if is_builtin(cls)]


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.notation_name)
def test_a_copy_of_a_built_in_file_compiles_and_gives_the_same_numbers(tmp_path, capsys, rule):
    source = inspect.getsource(sys.modules[rule.__module__])
    source = re.sub(r', name="\w+"', "", source)
    for name in re.findall(r"^class (\w+)", source, re.MULTILINE):
        source = re.sub(rf"\b{name}\b", f"Copied{name}", source)
    (tmp_path / "mine.py").write_text(source)
    copy = getattr(plugins.load(tmp_path / "mine.py"), f"Copied{rule.__name__}")
    delay = int(not rule.__module__.endswith("sharing"))
    ours, theirs = (compare(each, 2, 150, arms="bernoulli", delay=delay).runs for each in (rule, copy))
    pd.testing.assert_series_equal(ours.regret, theirs.regret, check_exact=True)
    assert "runs in" not in capsys.readouterr().err
