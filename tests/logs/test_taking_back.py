"""A step whose row is rejected leaves no trace in the rule."""

import itertools

import numpy as np
import pandas as pd
import pytest

from bandit_abm import BanditAgent, InputError, PerArm, State, TestbedModel, evaluate
from bandit_abm.engine.replay.undo import fields_to_restore
from bandit_abm.spec.registry import is_builtin

# Arm 1 pays 1, and arm 0 nothing. A rule that stays true to its own count of steps plays only arm 1.
ARMS = np.random.default_rng(0).choice(2, 400, p=[0.7, 0.3])
LOG = pd.DataFrame({"arm": ARMS, "reward": ARMS, "p": np.where(ARMS, 0.3, 0.7)})


def count_pull(agent):
    agent.pulls[1] += 1


class BookkeeperAgent(BanditAgent):
    pulls: State[PerArm]
    history: State[np.ndarray]
    turns: State[int]
    rate: float = 0

    def start(self, rng):
        self.history = np.zeros(0)

    def choose(self, rng):
        count_pull(self)
        self.history = np.concatenate((self.history, np.ones(1)))
        self.turns += 1
        self.rate += 1
        return int(self.pulls[1] == len(self.history) == self.turns == self.rate == self.t)


class Notes:
    def __init__(self):
        self.tries = {"all": []}


class HoarderAgent(BookkeeperAgent):
    def __init__(self, model):
        super().__init__(model)
        self.notes = Notes()

    def choose(self, rng):
        self.notes.tries["all"].append(1)
        self.calls = getattr(self, "calls", 0) + 1
        return super().choose(rng) * int(len(self.notes.tries["all"]) == self.calls == self.t)


@pytest.mark.parametrize(("rule", "notes"), [("bookkeeper", 0), ("hoarder", 1)])
def test_all_that_choose_changed_is_taken_back(rule, notes, capsys):
    (found,) = evaluate(rule, LOG, propensity="p", replays=1).summary.iloc
    assert (found.reward, found.matched) == (1, ARMS.sum())
    assert capsys.readouterr().err.count("runs in Python") == notes


def test_a_step_that_matches_and_is_not_learnt_is_taken_back_too():
    class AlternatingAgent(BanditAgent):
        pulls: State[PerArm]

        def choose(self, rng):
            arm = int(self.pulls.argmin())
            self.pulls[arm] += 1
            return arm if self.pulls.sum() == self.t else 0

    assert evaluate("alternating", LOG, propensity="p").summary.reward[0] == pytest.approx(0.5, abs=0.03)


def test_an_iterator_cannot_be_taken_back():
    class CyclingAgent(BanditAgent):
        def __init__(self, model):
            super().__init__(model)
            self.turns = itertools.cycle([0, 1])

        def choose(self, rng):
            return next(self.turns)

    with pytest.raises(InputError, match="the iterator turns"):
        evaluate("cycling", LOG, propensity="p")


@pytest.mark.parametrize("name", [name for name, cls in BanditAgent.registry.items() if is_builtin(cls)])
def test_compiled_code_puts_back_all_that_a_built_in_rule_changes_as_it_chooses(name):
    rule = {"musical_chairs": "musical_chairs(5)", "explore_then_commit": "explore_then_commit(5)"}.get(name, name)
    model = TestbedModel(population=rule, arms="bernoulli([0, 1])")
    (agent,), rng, changed = model.agents, np.random.default_rng(0), set()
    kinds = int | float | np.ndarray
    for _ in range(60):
        before = {key: np.copy(value) for key, value in vars(agent).items() if isinstance(value, kinds)}
        agent._as_itself(agent.choose, rng)
        changed |= {key for key, value in before.items() if not np.array_equal(value, getattr(agent, key))}
        model.step()
    assert changed <= fields_to_restore(type(agent))


class Tally:
    __slots__ = ("n",)

    def __init__(self):
        self.n = 0


@pytest.mark.parametrize("kind", ["DataFrame", "Tally"])
def test_what_cannot_be_taken_back_may_be_read_but_not_changed(kind):
    class LedgerAgent(BanditAgent):
        writes: str = ""

        def start(self, rng):
            self.table, self.tally = pd.DataFrame({"n": [0, 0], "x": [0.5, 1.0]}), Tally()

        def choose(self, rng):
            if self.writes == "DataFrame":
                self.table.loc[0, "n"] += 1
            self.tally.n += self.writes == "Tally"
            return int(self.table.loc[0, "n"] + self.tally.n) % 2

    log = pd.DataFrame({"arm": [0, 1] * 40, "reward": [1, 0] * 40})
    assert evaluate("ledger", log, replays=1).summary.reward[0] == 1
    with pytest.raises(InputError, match=f"changes a {kind} as it chooses"):
        evaluate(f"ledger({kind!r})", log, replays=1)
