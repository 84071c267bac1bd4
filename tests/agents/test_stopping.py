import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from bandit_abm import Arms, BanditAgent, InputError, RandomAgent, TestbedModel, compare, table

REVENUE = pd.DataFrame({"arm": np.repeat(["A", "B"], 200), "reward": np.tile([25] + [0] * 199, 2)})


def told(agent_of, test, rewards, **world):
    """The test of an agent that has had these rewards from each arm."""
    test = agent_of(f"random(until={test})", **world).stopping_test
    for arm, own in enumerate(rewards):
        for reward in own:
            test.add(arm, reward)
    return test


def assert_share(flags, reference):
    assert abs(flags.mean() - reference) <= 4 * math.hypot(flags.sem(), 0.003 / 2)


def test_peeking_stops_by_mistake_as_often_as_the_reference():
    rules = {"often": "random(until=peek(every=100))", "once": "random(until=peek(every=1000))"}
    runs = compare(rules, 20_000, arms="bernoulli([0.5, 0.5])").runs.set_index("population")
    assert_share(runs.stopped["often"], 0.199)
    assert_share(runs.stopped["once"], 0.051)
    assert set(runs.stopped_at["often"].dropna()) == set(range(100, 1001, 100))


def test_peeking_and_sure_stop_when_the_reference_does():
    at = compare("random(until=peek)", 8000, 3000, arms="bernoulli([0.45, 0.55])").runs.stopped_at
    assert abs(at.mean() - 455) <= 4 * math.hypot(at.sem(), 2)
    (sure,) = compare("random(until=sure)", 1000, 6000, arms="bernoulli([0.4, 0.55])").summary.itertuples()
    assert sure.stopped == 1 and sure.stopped_at_high < 1600 and sure.shipped_best > 0.95


@pytest.mark.parametrize(
    "arms",
    ["bernoulli([0.01, 0.01])", "bernoulli([0.5, 0.5])", "binomial([0.3, 0.3, 0.3])", "gaussian([7, 7], sd=[1, 3])"],
)
def test_sure_keeps_its_promise_on_equal_arms(arms):
    rules = ["random(until=sure)", "thompson(until=sure)", "random(until=peek(every=10))"]
    stopped = compare(rules, 1000, 5000, arms=arms).summary.set_index("population")
    assert (stopped.stopped_high[rules[:2]] < 0.05).all()
    assert stopped.stopped_low[rules[2]] > 0.05  # so these runs are long enough to show a broken promise


class JackpotArms(Arms):
    family = "gaussian"

    def pay(self, arm, rng):
        return self.means[arm] * 200 * (rng.random() < 1 / 200)


@pytest.mark.parametrize(
    ("population", "world"),
    [
        ("random(until=sure(0.01))", {"arms": table(REVENUE, exact=True)}),
        ("random(until=sure(0.01))", {"arms": "jackpot([0.125, 0.125])", "std_dev": 1.76}),
        ("random(until=sure(0.01))", {"arms": "jackpot([1, 1])"}),  # whose noise is 14 times what it states
        ("2*random(until=sure(0.01))", {"arms": "gaussian([7, 7])", "collisions": "zero"}),
    ],
)
def test_sure_keeps_its_promise_where_the_noise_is_not_normal(population, world):
    assert compare(population, 2000, 1000, **world).summary.stopped_high[0] < 0.01


def test_sure_on_revenue_on_paper_and_it_still_finds_a_lift(agent_of):
    # The variance is 3.125, and a reward is at most 24.875 from its mean.
    test = told(agent_of, "sure", [[25, 0, 0, 0, 0], [0] * 4], arms=table(REVENUE))
    assert test.evidence(0, 1) == pytest.approx(25 / (2 * 3.125 * (6 / 25 + 5 / 16) + 2 * 5 * 24.875 / (3 * 4)))
    doubled = REVENUE.assign(reward=np.r_[[25] * 2, [0] * 198, REVENUE.reward[200:]])
    (found,) = compare("random(until=sure)", 50, 100_000, arms=table(doubled, exact=True)).summary.itertuples()
    assert found.stopped == found.shipped_best == 1


def test_sure_on_paper(agent_of):
    # 18 of 20 against 4 of 20: 40 H(0.55) - 20 H(0.9) - 20 H(0.2) = 11.016. The threshold is ln(80 / risk).
    rewards, arms = [[1] * 18 + [0] * 2, [1] * 4 + [0] * 16], "bernoulli([0.5, 0.5])"
    assert told(agent_of, "sure", rewards, arms=arms).evidence(0, 1) == pytest.approx(11.016, abs=1e-3)
    assert told(agent_of, "sure(0.0014)", rewards, arms=arms).passes(40)
    assert not told(agent_of, "sure(0.0013)", rewards, arms=arms).passes(40)
    # A gap of 3, with 4 results of sd 1 and 2 of sd 2: 9 / (2 (5 / 16 + 4 x 3 / 4)).
    gaussian = told(agent_of, "sure", [[3] * 4, [0] * 2], arms="gaussian([0, 0], sd=[1, 2])")
    assert gaussian.evidence(0, 1) == pytest.approx(9 / 6.625)


@pytest.mark.parametrize(
    ("rewards", "passes"),
    [
        ([[3, 5], [0, 2]], True),  # z = 3 / sqrt(2), which is 2.12
        ([[2.7, 4.7], [0, 2]], False),  # 1.91
        ([[3, 5], [0, 2], [3, 4]], False),  # the third arm is too close
        ([[3, 5], [0]], False),
        ([[3, 3], [0, 0]], False),  # the error is zero
    ],
)
def test_peek_on_paper(agent_of, rewards, passes):
    test = told(agent_of, "peek(every=4)", rewards, num_arms=len(rewards))
    assert (test.passes(8), test.passes(9)) == (passes, False)


def test_an_agent_stops_on_the_results_that_have_reached_it_and_ships_for_good(played):
    population = "random(until=peek(every=7, alpha=0.01)) + ucb"
    model = played(300, population=population, arms="gaussian([0, 0.6])", network="complete", delay=5, batch=3)
    pulls = model.datacollector.get_agent_vars_dataframe().reset_index()

    def is_clear(t):
        a, b = (pulls.reward[(pulls.arm == arm) & (pulls.Step <= t // 3 * 3 - 5)] for arm in (0, 1))
        return abs(a.mean() - b.mean()) > stats.norm.isf(0.005) * math.hypot(a.sem(), b.sem())

    agent, other = model.agents
    assert agent.stopped_at == next(filter(is_clear, range(7, 300, 7))) and other.stopped_at is None
    own = pulls.query("AgentID == 1").set_index("Step").arm
    assert set(own.loc[agent.stopped_at + 1 :]) == {1} and set(own.loc[: agent.stopped_at]) == {0, 1}
    assert list(agent.choice_probabilities()) == [0, 1]
    stopped = model.datacollector.get_model_vars_dataframe().set_index("step").stopped
    assert list(stopped.loc[agent.stopped_at - 1 : agent.stopped_at]) == [0, 0.5]


class RoundRobinAgent(BanditAgent):
    def choose(self, rng):
        return self.t % self.num_arms


@pytest.mark.parametrize(
    "world", [{"delay": 3, "batch": 4}, {"network": "cycle", "evolution": "turnover(rate=0.01)"}], ids=str
)
def test_the_model_and_the_engine_measure_stopping_alike(world):
    class Subclass(TestbedModel):
        pass

    population = "2*round_robin(until=sure) + 2*random(until=peek(every=20)) + ucb"
    compiled, python = (
        compare(population, 3, 150, arms="gaussian([0, 0.2, 1])", keep_agents=True, model=model, **world)
        for model in (TestbedModel, Subclass)
    )
    assert not compiled.outcomes[population].note and 0 < compiled.agents.stopped.mean() < 1
    for name in ("runs", "agents"):
        both = (getattr(each, name)[["stopped", "stopped_at", "shipped_best"]] for each in (compiled, python))
        np.testing.assert_array_equal(*both)


def test_a_class_may_have_an_until_of_its_own():
    class EarlyAgent(BanditAgent):
        until: int = 3

        def choose(self, rng):
            return int(self.t <= self.until)

    assert compare("early(until=5)", 2, 10, arms="gaussian([1, 0])").summary.regret[0] == 5


@pytest.mark.parametrize(
    ("population", "world", "message"),
    [
        ("random(until=pek)", {}, "Did you mean 'peek'"),
        ("random(untill=peek)", {}, "until"),
        ("random(until=peek(alpha=1))", {}, "alpha must be less than 1"),
        ("random(until=500)", {}, "until must be a test, such as"),
        ("random(until=sure(risk=uniform(0, 1)))", {}, "uniform is for agents"),
        ("random(until=sure)", {"num_arms": 1}, "nothing to test"),
    ],
)
def test_a_bad_test_is_refused(population, world, message):
    with pytest.raises(InputError, match=message):
        TestbedModel(population=population, **world)


def test_a_newcomer_may_have_a_test_and_none_may_change_it(played):
    model = played(3, population="ucb", arms="gaussian([0, 5])")
    newcomer = RandomAgent(model, until="sure")
    assert played(40, model).datacollector.model_vars["stopped"][-1] == 0.5
    newcomer.until = None
    with pytest.raises(InputError, match="until cannot change"):
        model.step()
