"""Agents whose rule has an `until`: when they stopped, and what they shipped."""

import numpy as np

from bandit_abm.dashboard.live import Live
from bandit_abm.dashboard.panels import echarts as e
from bandit_abm.dashboard.panels.arms import agents_by_arm


def stopped(live: Live, x_axis: e.Option) -> e.Option:
    seats, steps, series = [agent.world_seat for agent in live.agents], live.history.steps, []
    when = np.array([seat.joined + seat.stopped_at if seat.stopped_at else np.inf for seat in seats])
    for g, (label, part) in enumerate(zip(live.spans, live.model.config.agents, strict=True)):
        if part.values["stopping_test"] and len(own := when[np.equal(live.group_of, g)]):
            series.append(e.line(label, steps, (own <= steps[:, None]).mean(axis=1), e.look(g)["color"]))
    note = f"Share of each group{"'s living" * bool(live.model.lineages)} whose test has passed."
    return e.panel("stopped", "Stopped", note, x_axis, e.value_axis([0, 1], percent=True), series)


def shipped(live: Live) -> e.Option:
    arms = [agent.world_seat.shipped_arm if agent.world_seat.stopped_at else -1 for agent in live.agents]
    testing = sum(agent.stopping_test is not None for agent in live.agents)
    count = sum(arm >= 0 for arm in arms)
    note = f"Stopped: {count} of the {testing} with a test. They play these arms for good."
    return agents_by_arm(live, arms, "shipped", "What was shipped", note, max(count, 5))
