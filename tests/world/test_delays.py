import math

from hypothesis import given, strategies as st

from bandit_abm import BanditAgent, State


class ClerkAgent(BanditAgent):
    learnt: State[list] = []  # noqa: RUF012
    observed: State[list] = []  # noqa: RUF012

    def choose(self, rng):
        return self.any_arm(rng)

    def learn(self, arm, reward):
        self.learnt.append((self.t, arm, reward))

    def observe(self, arm, reward):
        self.observed.append((self.t, arm, reward))


@given(st.integers(0, 9), st.integers(1, 7), st.integers(1, 40), st.sampled_from([None, "complete"]))
def test_a_reward_is_learnt_exactly_once_and_never_early(played, delay, batch, steps, network):
    model = played(steps, population="2*clerk", delay=delay, batch=batch, network=network)
    pulls = model.datacollector.get_agent_vars_dataframe()
    for agent, other in zip(model.agents, list(model.agents)[::-1], strict=True):
        own = pulls.xs(agent.unique_id, level="AgentID").itertuples()
        due = [(math.ceil((pull.Index + delay) / batch) * batch, pull.arm, pull.reward) for pull in own]
        assert agent.learnt == [result for result in due if result[0] <= steps]
        assert other.observed == (agent.learnt if network else [])
        assert agent.reward == (agent.learnt[-1][2] if agent.learnt else 0)


def test_a_reward_on_its_way_is_not_a_failure(played):
    model = played(10, population="thompson", arms="bernoulli([1, 1])", delay=10)
    (agent,) = model.agents
    assert [list(each) for each in agent.beta_posterior()] == [[1, 1], [1, 1]]
    assert model.datacollector.model_vars["avg_reward"] == [1] * 10
