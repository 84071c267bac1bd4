from dataclasses import replace

import numpy as np
import pytest

from bandit_abm import BanditAgent, InputError, TestbedModel, compare
from bandit_abm.engine import details

WORLDS = [
    {"arms": "gaussian([0, 1, 2], sd=[1, 2, 0.5])", "delay": 2},
    {"arms": "logistic(2)", "network": "cycle", "evolution": "turnover(rate=0.2)"},
]
FAVOURITE = [0]


class Subclass(TestbedModel):
    pass


@pytest.mark.parametrize("world", WORLDS, ids=str)
def test_the_details_are_those_of_the_models_runs(world):
    result = compare("2*random + ucb", 20, 30, **world)
    jobs = [result.job, compare("2*random + ucb", 20, 30, model=Subclass, **world).job]
    compiled, python = (details.trials(job, [17, 3, 4]) for job in jobs)
    np.testing.assert_equal(compiled, python)
    assert list(compiled["run"][::90]) == [17, 3, 4]
    for level in (False, True):
        pooled = details.pooled([replace(job, is_level=level) for job in jobs])
        np.testing.assert_equal(*map(vars, pooled))
    (steps, curves), (_, pythons) = details.curves(jobs, 20)
    for name, values in curves.items():
        np.testing.assert_allclose(values[..., 0], pythons[name][..., 0], atol=1e-12)
        assert list(values[..., 0].mean(0)) == pytest.approx(list(result.curves.query("group == 'all'")[name]))
    np.testing.assert_allclose(curves["reward"], pythons["reward"], atol=1e-12)
    assert list(steps) == list(range(1, 31))


def test_a_level_job_has_the_first_mean_and_each_arms_own_noise():
    (found,) = details.pooled([replace(compare("random", 200, 600, **WORLDS[0]).job, is_level=True)])
    assert list(found.means.mean(0)) == pytest.approx([0, 0, 0], abs=0.04)
    assert list(found.variances.mean(0)) == pytest.approx([1, 4, 0.25], rel=0.03)


def test_a_class_that_has_changed_since_is_not_played_again(monkeypatch):
    class LoyalAgent(BanditAgent):
        def choose(self, rng):
            return FAVOURITE[0]

    job = compare("loyal", 2, 5).job
    monkeypatch.setitem(globals(), "FAVOURITE", [1])
    with pytest.raises(InputError, match="has changed since the comparison"):
        details.trials(job, [0])
