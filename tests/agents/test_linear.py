import math

import numpy as np
import pytest

from bandit_abm import ContextualArms, GaussianArms, compare
from bandit_abm.engine.compiled.block import Block
from bandit_abm.engine.compiled.layout import Findings
from bandit_abm.engine.compiled.program import Program
from bandit_abm.engine.verify import snapshots
from bandit_abm.experiments.compare import plan

HISTORY = [
    ([0.5, -1], 0, 1.2), ([2, 0], 0, 2.5), ([-1, 1], 1, -0.3), ([0, 0.3], 1, 0.4),
    ([1, 1], 2, 0.9), ([-2, 0.5], 0, -1.7), ([0.1, 0.2], 1, 0.6),
]  # fmt: skip


def taught(agent_of, rule, history, context, **world):
    agent = agent_of(rule, arms=f"linear({len(context)})", **world)
    for features, arm, reward in history:
        agent.world_seat.visitor.context[1:] = features
        agent.learn(arm, reward)
    agent.world_seat.visitor.context[1:] = context
    return agent


@pytest.mark.parametrize(
    ("ridge", "scores"),
    [(1, [1.91451888, 1.88675160, 1.95438899, 1.92678489]), (2, [1.71164275, 1.44544418, 1.4489074])],
)
def test_lin_ucb_gives_the_scores_of_mabwiser_2_7_4(agent_of, ridge, scores):
    agent = taught(agent_of, f"lin_ucb(c=1.5, ridge={ridge})", HISTORY, [0.7, -0.4], num_arms=len(scores))
    assert list(agent.index()) == pytest.approx(scores)
    assert agent.choose(np.random.default_rng(0)) == np.argmax(scores)


def test_the_chances_of_the_other_two_on_paper(agent_of):
    # After x = (1, 1) paid 3, arm 0 has the estimate 2 there, and the variance 2 / 3. Arm 1 has 0 and 2.
    for rule, chance in (("lin_thompson(scale=2)", 0.7299), ("lin_greedy(epsilon=0.4)", 0.8)):
        agent = taught(agent_of, rule, [([1], 0, 3)], [1], num_arms=2)
        assert agent.choice_probabilities()[0] == pytest.approx(chance, abs=4 * 0.007)


@pytest.mark.parametrize(
    ("population", "world", "regret", "error"),
    [
        ("lin_ucb", {}, 201.8, 0.6),
        ("lin_thompson", {}, 305.7, 0.6),
        ("lin_greedy", {}, 336.3, 1.2),
        ("lin_ucb", {"delay": 50}, 289.1, 0.7),
        ("5*lin_ucb", {"network": "complete", "steps": 200}, 41.27, 0.13),
    ],
)
def test_the_reference_regrets(population, world, regret, error):
    found = compare(population, arms="linear", **world).runs.regret
    assert abs(found.mean() - regret) <= 4 * math.hypot(found.sem(), error)


@pytest.mark.parametrize("arms", ["linear(3)", "segments({'a': [0.02, 0.03], 'b': [0.05, 0.04]})"])
def test_a_million_updates_agree_with_a_direct_solve(arms):
    (job,) = plan("lin_ucb(ridge=0.5)", 1, 10**6, arms=arms, num_arms=2).values()
    block, model = Block(Program(job, Findings()).load(), range(1)), job.make_model(0)
    block.play(1, job.steps)
    snapshots.copy(block, model)
    (agent,), trials = model.agents, compare("lin_ucb(ridge=0.5)", 1, 10**6, arms=arms, num_arms=2).trials(runs=[0])
    for arm, own in trials.groupby("arm"):
        x = np.column_stack([np.ones(len(own)), own.filter(like="context")])
        a = 0.5 * np.eye(x.shape[1]) + x.T @ x
        weights = np.linalg.solve(a, x.T @ (own.reward - agent.centre) / agent.unit)
        np.testing.assert_allclose(x[:50] @ agent.weights[arm], x[:50] @ weights, rtol=1e-6)
        variances = [((x[:50] @ inverse) * x[:50]).sum(1) for inverse in (agent.inverses[arm], np.linalg.inv(a))]
        np.testing.assert_allclose(*variances, rtol=1e-6)


def test_the_unit_of_the_rewards_makes_no_difference():
    small, large = (
        compare("lin_thompson", 20, 100, arms=arms).runs.optimal
        for arms in ("gaussian([0, 0.5, 1])", "gaussian([300, 325, 350], sd=50)")
    )
    assert list(small) == list(large)


def test_untried_arms_stay_tied_with_many_features():
    first = compare("lin_ucb", 3000, 1, arms="linear(20)").pulls.share
    assert list(first) == pytest.approx([0.1] * 10, abs=4 * math.sqrt(0.09 / 3000))


@pytest.mark.parametrize(("centre", "width"), [(2020, 3), (1.7e9, 1e6)])
def test_a_users_features_are_standardised_and_the_context_stays_raw(played, centre, width):
    class DatedArms(ContextualArms, GaussianArms):
        centre: float = 0
        width: float = 1

        def draw_context(self, rng):
            return self.centre + self.width * rng.standard_normal(1)

        def means_given(self, context):
            return np.array([-1.0, 1.0]) * (context[1] - self.centre) / self.width

    rules, arms = ["lin_ucb", "lin_thompson", "lin_greedy"], f"dated(centre={centre}, width={width})"
    far, standard = (compare(rules, 20, 300, arms=each).summary for each in (arms, "dated"))
    assert list(far.optimal) == pytest.approx(list(standard.optimal), abs=1e-3) and far.optimal.min() > 0.85
    assert played(1, population="lin_ucb", arms=arms).agents[0].context[1] == pytest.approx(centre, abs=5 * width)
