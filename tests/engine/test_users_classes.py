"""A user's class runs compiled where that means the same, and in the Mesa model where it does not."""

import math
import random
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from bandit_abm import Arms, BanditAgent, PerArm, State, UCBAgent, compare
from bandit_abm.spec.fingerprint import fingerprint

FAVOURITE = 0
TABLE = np.zeros(1, int)
SETTINGS = SimpleNamespace(arm=0)


def tilted(values, counts):
    return values + 1 / np.sqrt(counts + 1)


class PatientAgent(BanditAgent):
    patience: int = 3
    losses: State[int] = 0

    def choose(self, rng):
        if self.t > 1 and self.losses < self.patience:
            return self.arm
        self.losses = 0
        return self.any_arm(rng)

    def learn(self, arm, reward):
        super().learn(arm, reward)
        self.losses += reward <= 0


class EclecticAgent(PatientAgent):
    LIMIT = 3

    bias: PerArm = 0.1
    cap: float | None = None
    trace: State[PerArm]
    last_seen: State[float | None]

    def start(self, rng):
        self.trace[:] = rng.normal(0, 1, len(self.trace))

    def choose(self, rng):
        if self.cap is None and self.t % self.LIMIT == 0 and self.t < self.horizon:
            return super().choose(rng)
        if self.last_seen is None:
            return rng.integers(len(self.values))
        if self.t % 5 == 0:
            return rng.choice(len(self.values), p=(self.counts + 1) / (self.counts + 1).sum())
        return self.best(tilted(self.values, self.counts) + self.trace + self.bias + self.neighbor_counts, rng=rng)

    def learn(self, arm, reward):
        super().learn(arm, reward)
        self.trace *= 0.9

    def observe(self, arm, reward):
        self.last_seen = reward


class SamplingAgent(BanditAgent):
    def choose(self, rng):
        draws = rng.beta(1 + self.counts, 2) + rng.normal(self.values, 0.1)
        return self.best([draw + math.log(self.t) for draw in draws], rng)

    def learn(self, arm, reward):
        BanditAgent.learn(self, arm, 2 * reward)


class FadingAgent(UCBAgent):
    def learn(self, arm, reward):
        super().learn(arm, reward)
        self.counts *= 0.5


class TiringArms(Arms):
    family = "gaussian"
    wear: float = 0.01

    def pay(self, arm, rng):
        self.means[arm] -= self.wear
        return self.means[arm] + rng.laplace()


def compared(population, steps=60, **world):
    return compare(population, 3, steps, keep_agents=True, **world)


@pytest.mark.parametrize(
    ("population", "world"),
    [
        ("patient(patience=5)", {}),
        ("2*eclectic(patience=uniform(1, 4)) + ucb + eclectic(cap=1)", {"network": "cycle", "delay": 2}),
        ("fading", {}),
        ("replacing", {}),
        ("sampling", {}),
        ("thompson", {"arms": "tiring(wear=0.1)"}),
    ],
)
def test_ordinary_classes_compile(assert_twins, capsys, population, world):
    result = compared(population, **world)
    assert capsys.readouterr().err == ""
    assert_twins(result, run=2, rel=1e-12)


def test_a_rule_goes_by_the_counts_that_its_subclass_edits(played):
    (agent,) = played(30, population="fading", num_arms=2).agents
    bonus = 2 * np.sqrt(math.log(1 + agent.counts.sum()) / agent.counts)
    assert agent.beliefs()[3] == pytest.approx(agent.values + bonus)


class NosyAgent(BanditAgent):
    def choose(self, rng):
        return int(self.model.arms.means.argmax())


class NotingAgent(BanditAgent):
    notes: State[dict] = {}  # noqa: RUF012

    def choose(self, rng):
        self.notes[self.t] = self.any_arm(rng)
        return len(self.notes) % 10


class ReplacingAgent(PatientAgent):
    def learn(self, arm, reward):
        self.values = self.values * 0.9


class TruncatingAgent(PatientAgent):
    def learn(self, arm, reward):
        if self.t > 1050:
            self.losses += 0.5


class AddingAgent(BanditAgent):
    def choose(self, rng):
        return int((self.counts[0] >= 0) + (self.counts[1] >= 0))


class WrappingAgent(BanditAgent):
    def choose(self, rng):
        return (self.t + 1000) ** 9 % 7


class BuildingAgent(PatientAgent):
    def __init__(self, model):
        super().__init__(model)
        self.losses = 99


class UndeclaredAgent(BanditAgent):
    turn = 0

    def choose(self, rng):
        self.turn += 1
        return self.turn % 10


class FormattingAgent(BanditAgent):
    def choose(self, rng):
        return sorted(range(3), key=str.lower if self.t < 0 else None)[0]


@pytest.mark.parametrize(
    ("population", "steps", "reason"),
    [
        ("nosy", 30, "uses self.model"),
        ("undeclared", 30, "uses self.turn"),
        ("noting", 30, "uses self.notes"),
        ("truncating", 1200, "self.losses, which is declared int64"),
        ("adding", 30, "adds two truth values"),
        ("wrapping", 30, "past 64 bits"),
        ("building", 30, "defines __init__"),
        ("formatting", 30, "return sorted("),
    ],
)
def test_other_classes_fall_back_with_one_line(assert_twins, capsys, population, steps, reason):
    result = compared([population, "ucb"], steps)
    (line,) = capsys.readouterr().err.splitlines()
    assert reason in line and "Mesa model" in line
    assert_twins(result, run=2, in_python=[population])


@pytest.mark.parametrize("module", [np.random, random])
def test_a_global_generator_is_noticed_on_a_line_that_no_trial_reaches(capsys, module):
    class UnseededAgent(BanditAgent):
        def choose(self, rng):
            return int(module.random() * 10) if self.t > 10**6 else 0

    compared("unseeded", 5)
    assert "global random generator" in capsys.readouterr().err


class LateMistakeAgent(BanditAgent):
    mistake: int = 0

    def choose(self, rng):
        if self.t < 1100:
            return 0
        if self.mistake == 0:
            return int(self.values[10])
        if self.mistake == 3:
            return int(math.log(self.counts[1]) > 0)
        if self.mistake == 4:
            return int(1 / self.arm > 0)
        return 10 if self.mistake == 1 else self.best(self.values * np.nan, rng)


@pytest.mark.parametrize(
    ("mistake", "error"), list(enumerate([IndexError, IndexError, ValueError, ValueError, ZeroDivisionError]))
)
def test_a_mistake_after_the_trial_raises_pythons_own_error(mistake, error):
    with pytest.raises(error):
        compare(f"late_mistake({mistake})", 2, 1200)


def favourite():
    return FAVOURITE


class SuggestibleAgent(BanditAgent):
    def choose(self, rng):
        return favourite() + TABLE[0] if self.t > 1100 else 0


def test_nothing_is_served_stale(monkeypatch):
    def last_reward():
        return compare("suggestible", 2, 1101, arms="gaussian([0, 1, 2], sd=0)").curves.reward.iloc[-1]

    assert last_reward() == 0
    monkeypatch.setattr(sys.modules[__name__], "FAVOURITE", 1)
    assert last_reward() == 1
    TABLE[0] = 1
    assert last_reward() == 2


def test_the_fingerprint_follows_objects_closures_and_class_attributes(monkeypatch):
    def make(arm):
        class ReadingAgent(BanditAgent):
            extra = 0

            def choose(self, rng):
                return SETTINGS.arm + arm + self.extra

        return ReadingAgent

    prints = [fingerprint(make(0)), fingerprint(make(0)), fingerprint(make(1))]
    changed = make(0)
    changed.extra = 1
    prints.append(fingerprint(changed))
    monkeypatch.setattr(SETTINGS, "arm", 1)
    prints.append(fingerprint(make(0)))
    assert prints[0] == prints[1] and len(set(prints)) == 4


def test_a_class_typed_at_a_prompt_compiles(python):
    done = python(input="""
from bandit_abm import GreedyAgent, compare
class TypedAgent(GreedyAgent):
    def learn(self, arm, reward):
        super().learn(arm, reward)
print(compare(["typed", "greedy"], 50, 50).differences().difference[0])
""")  # fmt: skip
    assert (done.stdout, done.stderr) == ("0.0\n", "")
