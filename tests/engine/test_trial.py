"""Faults that would give wrong numbers without a word."""

import numpy as np
import pandas as pd
import pytest

from bandit_abm import Arms, BanditAgent, GaussianArms, InputError, TestbedModel, UCBAgent, compare, run_study
from bandit_abm.engine.compiler.codegen import arithmetic

LOG = []
RNG = np.random.default_rng(0)


class PoolAgent(BanditAgent):
    pool = np.zeros(10)

    def choose(self, rng):
        return self.best(-self.pool, rng)

    def learn(self, arm, reward):
        self.pool[arm] += 1 + abs(reward)


def test_an_array_on_the_class_is_shared_within_a_run_and_fresh_in_each(played, assert_twins):
    first, second = played(5, population="2*pool").agents
    assert first.pool is second.pool and first.pool.sum() > 10
    assert_twins(compare("2*pool", 4, 30, keep_agents=True), run=3)
    assert not PoolAgent.pool.any()


def by_class(self, rng):
    type(self).seen[0] += 1
    return 0


def by_global(self, rng):
    if self.t > 40_000:
        LOG.append(0)
    return 0


@pytest.mark.parametrize(
    ("choose", "name"), [(by_class, "seen"), (by_global, "LOG"), (lambda self, rng: int(RNG.integers(2)), "RNG")]
)
def test_anything_else_that_outlives_a_run_is_refused(choose, name):
    leaky = type("LeakyAgent", (BanditAgent,), {"choose": choose, "seen": np.zeros(1), "__module__": __name__})
    with pytest.raises(InputError, match=f"LeakyAgent changes {name}, which outlives a run"):
        compare(leaky, 1, 40_001)


@pytest.mark.parametrize(
    ("owner", "name", "patch"),
    [
        (UCBAgent, "choose", lambda self, rng: 0),
        (UCBAgent, "index", lambda self: -self.values),
        (BanditAgent, "best", lambda self, scores, rng: 0),
        (GaussianArms, "draw", lambda self, rng: self.means.fill(1)),
        (TestbedModel, "step", lambda self, step=TestbedModel.step: (self.arms.means.fill(1), step(self))),
    ],
)
def test_a_patch_on_a_built_in_class_counts_until_it_is_taken_off(
    monkeypatch, assert_twins, tmp_path, owner, name, patch
):
    def study():
        return run_study({"populations": ["ucb"], "runs": 2, "steps": 30}, out=tmp_path).summary.regret.item()

    before, studied = compare("ucb", 2, 30).runs, study()
    with monkeypatch.context() as patched:
        patched.setattr(owner, name, patch)
        result = compare("ucb", 2, 30, keep_agents=True)
        assert_twins(result, run=1)
        assert (result.runs.regret != before.regret).all() and study() != studied
    pd.testing.assert_frame_equal(compare("ucb", 2, 30).runs, before)


def arms_that_pay(pay):
    return type("OwnArms", (Arms,), {"pay": pay, "__module__": __name__})


@pytest.mark.parametrize(
    "pay",
    [
        lambda self, arm, rng: min(max(self.means[arm] + rng.normal(), 0.0), 1.0),
        lambda self, arm, rng: rng.lognormal(self.means[arm]),
        lambda self, arm, rng: self.means[arm] * float(self.names[0] == "") + 0.25,
    ],
)
def test_arms_that_do_not_pay_their_means_are_refused(pay):
    arms_that_pay(pay)
    with pytest.raises(InputError, match=r"OwnArms.pay averages [\d.]+ on arm 0, whose mean is 0.2\."):
        compare("ucb", 2, 5, arms="own([0.2, 0.9])")


@pytest.mark.parametrize(
    "pay",
    [
        lambda self, arm, rng: self.means[arm] * 1e4 * (rng.random() < 1e-4),
        lambda self, arm, rng: self.means[arm] * 0.2 * rng.pareto(1.2),
        lambda self, arm, rng: self.means[arm] + rng.standard_t(1.5),
    ],
)
def test_rare_or_wild_rewards_are_not_taken_for_a_mismatch(pay):
    arms_that_pay(pay)
    assert len(compare("random", 2, 5, arms="own([0.2, 0.9])").runs) == 2


@pytest.mark.parametrize(("late", "steps"), [(0, 100), (9_000, 20_000), (19_990, 20_000)])
def test_the_trial_catches_a_compiler_that_goes_wrong(monkeypatch, capsys, late, steps):
    class CubingAgent(BanditAgent):
        def choose(self, rng):
            return int(self.t > late and (self.t + 0.5) ** 3 > 0)

    monkeypatch.setattr(arithmetic, "float_power", lambda context, builder, values, may_raise: values[0].type(0))
    assert compare("cubing", 1, steps, arms="gaussian([0, 1], sd=0)").runs.regret.item() == late
    assert "other numbers compiled" in capsys.readouterr().err


def test_the_trial_plays_the_jobs_own_population(monkeypatch, capsys):
    class CrowdedAgent(BanditAgent):
        def choose(self, rng):
            return int(self.neighbor_counts.sum() > 20 and 2.0**self.t > 0)

    monkeypatch.setattr(arithmetic, "float_power", lambda context, builder, values, may_raise: values[0].type(0))
    compare("30*crowded", 1, 5, network="complete")
    assert "other numbers compiled" in capsys.readouterr().err
