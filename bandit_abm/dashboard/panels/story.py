"""An agent's last choice in words. A reason is given only if the agent was seen to act on it."""

import numpy as np

from bandit_abm.agents import CopierAgent, ExploreThenCommitAgent, LinThompsonAgent, ThompsonAgent
from bandit_abm.dashboard.panels.echarts import number
from bandit_abm.dashboard.watch.decisions import Decision
from bandit_abm.errors import counted
from bandit_abm.model import TestbedModel


def story(seen: Decision, model: TestbedModel) -> str:
    arm, seat, test = seen.agent.arm, seen.agent.world_seat, seen.agent.stopping_test
    if seen.had_stopped:
        why = f"which it shipped when its test passed at step {seat.joined + test.stopped_at:,}"
        return f"Pulled {called(arm, model)}, {why}. {outcome(seen, model)}"
    blind = ", without looking at the visitor" * bool(seat.visitor and not seen.read_context)
    odds = "" if seen.chances is None else f" The chance of that pull was {chance(seen, arm)}."
    stops = f" Then its test passed, and it shipped {called(test.shipped_arm, model)}." if test.stopped_at else ""
    pulled = f"Pulled {called(arm, model)}{reason(seen, arm)}{blind}."
    return f"{pulled} {outcome(seen, model)}{aside(seen)}{reply(seen, model)}{odds}{stops}"


def aside(seen: Decision) -> str:
    """What the helpers do not show, for rules of ours. A subclass may choose in another way."""
    agent = seen.agent
    if type(agent) is CopierAgent and not seen.was_random:
        return " The agent copied a neighbour."
    if type(agent) is ExploreThenCommitAgent:
        testing = f" The agent is testing the arms in turn, until each has {counted(agent.pulls, 'result')}."
        return " The trial is over, and the agent has committed to this arm." if agent.committed else testing
    if type(agent) in (ThompsonAgent, LinThompsonAgent) and seen.scores is not None and np.isfinite(seen.scores).all():
        return " Each score is a random draw from the arm's bar."
    return ""


def reply(seen: Decision, model: TestbedModel) -> str:
    if seen.faced is None:
        return ""
    seat = seen.agent.world_seat
    if seat.optimal:
        return " That was a best reply to the others."
    better = called(int(seen.faced.argmax()), model)
    return f" That was not a best reply: the mean of {better} was {number(seat.gap)} higher."


def called(arm: int, model: TestbedModel) -> str:
    name = model.arms.names[arm]
    return f"arm {arm}" if name == str(arm) else f"“{name}”"


def reason(seen: Decision, arm: int) -> str:
    if seen.was_random:
        return " at random"
    scores = seen.scores
    if scores is None:
        return ""
    by_estimate = np.array_equal(scores, seen.estimates)
    if seen.untried[arm] and (np.isinf(scores[arm]) or (by_estimate and scores[arm] == 0)):
        return ", from which it had no result yet"
    by_bound = np.array_equal(scores, seen.highs) and np.array_equal(seen.lows, seen.estimates)  # not an interval's end
    what = "estimate" if by_estimate else seen.meaning if by_bound else "score"
    return f", which {'tied for' if (scores == scores[arm]).sum() > 1 else 'had'} the highest {what}"


def outcome(seen: Decision, model: TestbedModel) -> str:
    seat, plan = seen.agent.world_seat, model.config
    paid = f"{seat.reward:.0f}" if seat.reward in (0, 1) else number(seat.reward)
    shared = " in a collision" * bool(plan.collisions and seat.collided)
    late = ", which the agent learns later" * bool(plan.delay or model.t % plan.batch)
    return f"It paid {paid}{shared}{late}."


def chance(seen: Decision, arm: int) -> str:
    """Only what is sure reads as 0% or 100%."""
    assert seen.chances is not None
    share = seen.chances[arm]
    if not 0.005 < share < 0.995 and not (seen.is_exact and share in (0, 1)):
        return "under 1%" if share < 0.5 else "over 99%"
    return f"{'about ' * (not seen.is_exact)}{share:.0%}"
