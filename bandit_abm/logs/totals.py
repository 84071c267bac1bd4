"""Tells a rule of totals, if the order of its results makes no difference to it."""

from typing import Any

import numpy as np

from bandit_abm.agents import chances
from bandit_abm.data.log import Log
from bandit_abm.data.rewards import ArmData
from bandit_abm.engine.job import Job
from bandit_abm.engine.replay.replay import Passes, Replay, results_of
from bandit_abm.errors import InputError
from bandit_abm.spec import limits
from bandit_abm.spec.fingerprint import fingerprint

PROBE_ROWS = 400
MOST_ROWS = 10_000_000  # that totals are written out as, for a rule with a memory of its own


def agent_after(job: Job, log: Log, compiled: bool = True) -> Any:
    """The agent that has followed the whole log, and is about to choose."""
    one = Passes.of(job, range(1), len(log.arms))
    replay = Replay(job, log, "follow", lambda replay, _: replay.agent_after(one), [0], 1)
    agent = results_of(replay, 1)[0] if compiled else replay.read_in_python(one, None).agent
    agent.t += 1
    return agent


def agent_after_totals(job: Job, data: ArmData) -> Any:
    """The rule is first tried on a made-up log, forwards and backwards, which shows what it keeps."""
    names, rows = list(data.names), np.arange(min(PROBE_ROWS, job.steps - 1))
    arms = rows % min(len(names), 2)
    probe = Log(names, arms, ((rows < len(rows) / 3) == (arms == 0)) * 1.0)
    told, backwards = (agent_after(job, log, False) for log in both_ways(probe))
    refusal = InputError(
        f"{job.config.population} depends on the order of its results, and totals have none. Give a log with a row for"
        " each pull, with arm= and reward=, or a rule such as thompson, with no window, discount, step_size or until."
    )
    if job.config.tests or not remember_alike(told, backwards):
        raise refusal
    agents = [agent_after(job, Log(names, arms[:0], probe.rewards[:0]), False) for _ in range(2)]
    if remember_alike(told, tell(agents[0], probe.totals)):  # so counts and values are all that it keeps
        agents = [tell(agent, data) for agent in agents]
    else:
        agents = [agent_after(job, log) for log in both_ways(written_out(data))]
    agents[0].arm, agents[0].reward, agents[1].arm, agents[1].reward = 0, 0.0, len(names) - 1, 1.0
    shares = [a.choice_probabilities() if chances.are_exact(type(a)) else chances.estimate(a, 400) for a in agents]
    if not np.allclose(shares[0], shares[1], atol=1e-3):
        raise refusal
    return agents[0]


def both_ways(log: Log) -> list[Log]:
    return [log, Log(log.names, log.arms[::-1], log.rewards[::-1])]


def tell(agent: Any, data: ArmData) -> Any:
    agent.counts[:], agent.t = data.counts, int(data.counts.sum()) + 1
    agent.values[data.counts > 0] = data.means[data.counts > 0]
    return agent


def remember_alike(one: Any, other: Any) -> bool:
    """Whether two agents hold the same, apart from their last pull."""

    def alike(a: Any, b: Any) -> bool:
        if isinstance(a, np.ndarray | float) and isinstance(b, np.ndarray | float):
            return np.shape(a) == np.shape(b) and np.allclose(a, b, 1e-9, 1e-12, equal_nan=True)
        return fingerprint(a) == fingerprint(b)

    names = vars(one).keys() - {"arm", "reward", "world_seat", "model", "unique_id"}
    return all(alike(getattr(one, name), getattr(other, name, None)) for name in names)


def written_out(data: ArmData) -> Log:
    limits.at_most("for a rule that must be told of each pull, their number", int(data.counts.sum()), MOST_ROWS)
    counts = data.counts.astype(int)
    successes = np.round(data.means * counts).astype(int)
    outcomes = np.column_stack([successes, counts - successes]).ravel()
    rewards = np.tile([1.0, 0.0], len(counts)).repeat(outcomes) if data.binary else data.rows
    return Log(list(data.names), np.arange(len(counts)).repeat(counts), rewards)
