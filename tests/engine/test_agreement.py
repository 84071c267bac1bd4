"""Faults that would give wrong numbers without a word."""

import os
from pathlib import Path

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
    assert_twins(compare("2*pool", 4, 30, keep_agents=True), run=3, in_python=["2*pool"])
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
        assert_twins(result, run=1, in_python=["ucb"])
        assert f"has a patch on {owner.__name__}.{name}" in result.outcomes["ucb"].note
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


def test_the_check_samples_several_runs(monkeypatch, capsys):
    class FussyAgent(BanditAgent):
        taste: float = 0

        def choose(self, rng):
            return int(self.taste > 0.75 and 2.0**self.t > 0)

    monkeypatch.setattr(arithmetic, "float_power", lambda context, builder, values, may_raise: values[0].type(0))
    result = compare("fussy(taste=uniform(0, 1))", 8, 5, seed=1, keep_agents=True, arms="gaussian([0, 1], sd=0)")
    tastes = result.agents.taste
    assert tastes[0] < 0.75 < tastes.max() and list(result.runs.reward) == list(tastes > 0.75)
    assert "other numbers compiled" in capsys.readouterr().err


def test_a_mention_of_type_does_not_make_a_list_on_the_class_outlive_a_model(played):
    class DiaristAgent(BanditAgent):
        diary = []  # noqa: RUF012

        def choose(self, rng):
            self.diary.append(self.t)
            return 0

        def __repr__(self):
            return type(self).__name__

    assert [played(2, population="diarist").agents[0].diary for _ in range(2)] == [[1, 2]] * 2


@pytest.mark.parametrize("writes_to_class", [True, False])
def test_a_list_that_is_reached_both_through_self_and_through_the_class_is_refused(played, writes_to_class):
    class TornAgent(BanditAgent):
        notes = []  # noqa: RUF012

        def choose(self, rng):
            (type(self).notes if writes_to_class else self.notes).append(0)
            return 0

    with pytest.raises(InputError, match=r"Write self\.notes everywhere"):
        played(1, population="torn")


def test_a_library_outside_site_packages_is_not_taken_for_the_users_code(python, tmp_path):
    (tmp_path / "libraries").mkdir()
    for folder in Path(np.__file__).parents[1].glob("numpy*"):
        (tmp_path / "libraries" / folder.name).symlink_to(folder)
    code = """
import numpy as np
from bandit_abm import GreedyAgent, compare
class MedianAgent(GreedyAgent):
    def choose(self, rng):
        return self.best(np.clip(self.values, np.median(self.values), 9), rng)
print("libraries" in np.__file__, len(compare("median", 2, 5).runs))
"""
    done = python("-c", code, env=os.environ | {"PYTHONPATH": str(tmp_path / "libraries")})
    assert (done.stdout, done.stderr) == ("True 2\n", "")
