"""With contexts, the panels show the arms as they are for one visitor: the chosen agent's latest."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from bandit_abm.dashboard.panels.echarts import number
from bandit_abm.model import TestbedModel
from bandit_abm.world import LabelledArms, SegmentsArms
from bandit_abm.world.arms.contextual import NormalContextArms
from bandit_abm.world.payment.contexts import Visitor

NAMED = 12  # features


def visitor_of(agent: Any) -> Visitor | None:
    """Before the first step, the one that is about to come. Copies leave the run's numbers alone."""
    visitor = agent.world_seat.visitor
    if visitor and agent.model.t == 0:
        visitor = copy.deepcopy(visitor)
        visitor.arrive(copy.deepcopy(agent.model.arms))
    return visitor


@contextmanager
def meeting(agents: list[Any], visitor: Visitor | None) -> Iterator[None]:
    """Meanwhile, all of these agents' beliefs are about this visitor."""
    own = {agent.world_seat: agent.world_seat.visitor for agent in agents} if visitor else {}
    for seat in own:
        seat.visitor = visitor
    try:
        yield
    finally:
        for seat in own:
            seat.visitor = own[seat]


def segments_of(model: TestbedModel) -> tuple[str, ...]:
    return model.config.payout.features if isinstance(model.arms, SegmentsArms) else ()


def segment_of(visitor: Visitor) -> int:
    return int(visitor.context[1:].argmax())


def described(visitor: Visitor, model: TestbedModel) -> str:
    """Such as "phone", "x = 0.26, -1.85" or "age = 0.53, city=Rome". Named features that are 0 are left out."""
    if segments := segments_of(model):
        return segments[segment_of(visitor)]
    context = dict(zip(model.config.payout.features, visitor.context[1:], strict=True))
    if isinstance(model.arms, NormalContextArms):
        parts = ["x = " * (name == "1") + f"{x:z.2f}" for name, x in context.items()]
    else:
        parts = [name if x == 1 and "=" in name else f"{name} = {number(x)}" for name, x in context.items() if x]
    if isinstance(model.arms, LabelledArms):
        parts.insert(0, f"a row labelled “{model.arms.names[visitor.means.argmax()]}”")
    return ", ".join(parts[:NAMED] + ["…"] * (len(parts) > NAMED)) or "every feature is 0"
