"""Jobs that run in the Mesa model: a subclass of it, and classes that do not compile."""

import os

import numpy as np
import pandas as pd
import pytest

from bandit_abm import BanditAgent, InputError, RandomAgent, TestbedModel, UCBAgent, compare
from bandit_abm.engine.scheduling import scheduler


class PlainModel(TestbedModel):
    pass


class InvadedModel(TestbedModel):
    def __init__(self, arrival=3, **arguments):
        super().__init__(arms="gaussian([0, 1], sd=0)", **arguments)
        self.arrival = arrival

    def step(self):
        if self.t == self.arrival and self.run % 2:
            RandomAgent(self, group="invaders")
        super().step()


@pytest.mark.parametrize("population", ["ucb", "2*ucb + thompson"])
def test_a_subclass_that_changes_nothing_gives_the_compiled_tables(population, capsys):
    settings = {"measure_from": 4, "keep_agents": True, "drift": "random_walk", "collisions": "split"}
    python, compiled = (compare(population, 5, 20, model=model, **settings) for model in (PlainModel, TestbedModel))
    for table in ("summary", "curves", "runs", "pulls", "agents"):
        pd.testing.assert_frame_equal(getattr(python, table), getattr(compiled, table), rtol=1e-9, atol=1e-8)
    assert isinstance(python.model(), PlainModel) and capsys.readouterr().err == ""


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_subclass_may_take_arguments_and_bring_in_groups(played):
    result = compare("greedy(initial_value=[0, 9])", 6, 10, model=InvadedModel, arrival=5, keep_agents=True)
    invaders = result.runs.query("group == 'invaders'")
    assert list(invaders.reward.isna()) == [True, False] * 3
    assert invaders.regret.iloc[3] == played(10, result.model(run=3)).measures["avg_regret[invaders]"]
    assert list(result.curves.query("group == 'invaders'").reward.isna()) == [True] * 4 + [False] * 6
    assert result.summary.query("group == 'invaders'").reward.item() == pytest.approx(invaders.reward.mean())
    assert list(result.agents.query("group == 'invaders'").reward) == list(invaders.reward.dropna())
    assert "invaders" in str(result) and result.plot()


class DeafModel(TestbedModel):
    def __init__(self, **arguments):
        super().__init__()


class NarrowModel(TestbedModel):
    def __init__(self, population):
        super().__init__(population=population)


class IdleModel(TestbedModel):
    def step(self):
        self.arms.means += 1


class SkippingModel(TestbedModel):
    def step(self):
        if self.t != 3:
            super().step()


class GenerousModel(TestbedModel):
    def get_reward(self, arm):
        return 100.0


class QuittingModel(TestbedModel):
    def step(self):
        super().step()
        self.running = False


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"model": DeafModel}, "does not pass on"),
        ({"model": NarrowModel}, "does not take horizon"),
        ({"model": QuittingModel}, "stopped after step 1"),
        ({"model": InvadedModel, "arival": 2}, "Did you mean 'arrival'"),
        ({"model": IdleModel}, r"overrides step without calling super\(\).step\(\)"),
        ({"model": SkippingModel}, "in step 3 it did not"),
        ({"model": GenerousModel}, r"overrides get_reward.*define pay\(self, arm, rng\)"),
        ({"model": dict}, "subclass of TestbedModel"),
    ],
)
def test_a_model_that_cannot_be_compared_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        compare("ucb", 2, 5, **arguments)


class HomesickAgent(BanditAgent):
    home: int = 0

    def choose(self, rng):
        return int(os.getpid() == self.home) + 2 * (self.t % 2) * self.model.run % 2


@pytest.mark.parametrize("is_patched", [False, True])
def test_a_long_job_uses_other_processes_unless_they_would_lack_a_patch(monkeypatch, is_patched):
    monkeypatch.setattr(scheduler, "WORTH_PROCESSES", 0)
    if is_patched:
        monkeypatch.setattr(UCBAgent, "choose", lambda self, rng: self.model.run % 2)
    population = f"homesick(home={os.getpid()}, label='pid') + ucb"
    runs = compare(population, 64, 600, workers=2, arms="gaussian([0, 1], sd=0)").runs
    assert set(runs.query("group == 'pid'").reward) == ({1} if is_patched else {0, 1})
    assert (list(runs.query("group == 'ucb'").reward) == list(np.arange(64) % 2)) == is_patched


ENDLESS = """
import os, signal, threading, time
from bandit_abm import BanditAgent, compare
class EndlessAgent(BanditAgent):
    def choose(self, rng):
        while self.t == {step} and {condition}:
            self.values[0] += 1
        return 0
def interrupt():
    global sent
    sent = time.time()
    os.kill(os.getpid(), signal.SIGINT)
compare("endless", 4, 2)
threading.Timer(0.7, interrupt).start()
try:
    compare("endless", 4, 100_000)
except KeyboardInterrupt:
    print(time.time() - sent < 2, len(compare("endless", 4, 2).runs))
"""


@pytest.mark.skipif(os.name != "posix", reason="it sends itself a signal")
@pytest.mark.parametrize(("step", "condition"), [(30_000, "True"), (3, "True"), (30_000, "self.model")])
def test_the_first_ctrl_c_ends_an_endless_loop(python, step, condition):
    assert python("-c", ENDLESS.format(step=step, condition=condition), timeout=60).stdout == "True 4\n"
