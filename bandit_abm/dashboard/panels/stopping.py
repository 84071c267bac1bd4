"""Agents whose rule has an `until`: when they stopped, and what they shipped."""

import numpy as np

from bandit_abm.dashboard.panels import echarts as e
from bandit_abm.dashboard.panels.arms import agents_by_arm
from bandit_abm.dashboard.watch.live import Live
from bandit_abm.world.stopping import NoTest


def stopped(live: Live, x_axis: e.Option) -> e.Option:
    steps, series = live.history.steps, []
    when = np.array([agent.world_seat.joined + (agent.stopping_test.stopped_at or np.inf) for agent in live.agents])
    for g, (label, part) in enumerate(zip(live.spans, live.model.config.agents, strict=True)):
        if part.values["stopping_test"].cls is not NoTest and len(own := when[np.equal(live.group_of, g)]):
            series.append(e.line(label, steps, (own <= steps[:, None]).mean(axis=1), e.look(g)["color"]))
    note = f"Share of each group{"'s living" * bool(live.model.config.evolution)} whose test has passed."
    return e.panel("stopped", "Stopped", note, x_axis, e.value_axis([0, 1], percent=True), series)


def shipped(live: Live) -> e.Option:
    arms = [agent.stopping_test.overrule(-1) for agent in live.agents]
    testing = sum(not isinstance(agent.stopping_test, NoTest) for agent in live.agents)
    count = sum(arm >= 0 for arm in arms)
    note = f"Stopped: {count} of the {testing} with a test. They play these arms for good."
    return agents_by_arm(live, arms, "shipped", "What was shipped", note, max(count, 5))
