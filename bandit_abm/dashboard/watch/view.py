"""One live model, and the panels that show it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bandit_abm.dashboard.advice import explained
from bandit_abm.dashboard.panels import arms, echarts, stopping
from bandit_abm.dashboard.panels.closeup import closeup
from bandit_abm.dashboard.panels.curves import live_curves
from bandit_abm.dashboard.panels.network import network
from bandit_abm.dashboard.watch.live import Live
from bandit_abm.dashboard.watch.visitors import described, meeting, visitor_of
from bandit_abm.model import TestbedModel


class Watch:
    """`make` gives the same run each time. `replay` says which run of a comparison it is, if any."""

    def __init__(
        self,
        make: Callable[[], TestbedModel],
        command: str,
        replay: str = "",
        chosen: int = 0,
        stop_at: int | None = None,
        alone: str = "",
    ) -> None:
        self.make, self.alone = make, alone
        self.live = live = Live(make(), chosen, stop_at, alone)
        self.outlines = arms.outlines(live.model)
        # What stays the same while it plays.
        self.scene = {
            "command": command,
            "replay": replay,
            "last_step": live.last_step,
            "legend": echarts.legend(list(live.spans)),
            "groups": live.group_of,
            "arms": echarts.arm_tags(live.model.arms.names),
            "long_names": live.model.arms.names if echarts.are_long(live.model.arms.names) else [],
            "network": network(live),
        }

    def reset(self) -> None:
        self.live = Live(self.make(), self.live.chosen, self.live.last_step, self.alone)

    def frame(self) -> dict[str, Any]:
        live, top = self.live, []
        try:
            top = [*self.beliefs(), *arms.pulls(live)]
        except Exception as error:  # a user's own `beliefs` may fail
            live.error = live.error or explained(error)
        if (live.model.config.collisions or live.model.config.payout.is_game) and not self.scene["network"]:
            top.insert(0, arms.crowd(live))
        if live.model.config.tests:
            top.append(stopping.shipped(live))
        return {
            "step": live.history.t,
            "ended": live.steps_left < 1,
            "error": live.error,
            "chosen": live.chosen,
            "pulled": [int(agent.arm) for agent in live.agents],
            "groups": live.group_of if live.model.config.evolution else None,
            "born": live.born,
            # As text, which the browser can see to be unchanged.
            "stopped": "".join(str(int(agent.stopping_test.stopped_at > 0)) for agent in live.agents),
            "totals": self.totals(),
            "rows": [top, *live_curves(live)],
        }

    def beliefs(self) -> list[echarts.Option]:
        live = self.live
        if live.model.config.payout.is_game:
            return self.in_game()
        visitor = visitor_of(live.agents[live.chosen])
        means = visitor.means if visitor else live.model.arms.means
        with meeting(live.agents, visitor):
            panels = [arms.truth_and_beliefs(live, means, self.outlines), closeup(live, means)]
        if visitor is None:
            return panels
        leads, context = ("For this visitor:", "Its visitor:"), described(visitor, live.model)
        return [panel | {"lead": lead, "context": context} for panel, lead in zip(panels, leads, strict=True)]

    def in_game(self) -> list[echarts.Option]:
        """The true means are those that the chosen agent faced, and are unknown until it has played."""
        live, seen = self.live, self.live.decisions.get(self.live.chosen)
        means = np.full(live.model.num_arms, np.nan) if seen is None else np.array(seen.faced)
        lead = {"lead": "As met by", "context": f"agent {live.chosen + 1}"}
        return [arms.truth_and_beliefs(live, means, self.outlines) | lead, closeup(live, means)]

    def totals(self) -> dict[str, str]:
        """The run so far, as a comparison would report it."""
        history = self.live.history
        if history.t == 0:
            return dict.fromkeys(run_totals(0, 0, 0, False), "\N{EN DASH}")
        reward, optimal = (history.mean_so_far(name)[-1] for name in ("avg_reward", "avg_optimal"))
        return run_totals(reward, optimal, history.last("avg_regret")[-1], self.live.pays_successes)


def run_totals(reward: float, optimal: float, regret: float, successes: bool) -> dict[str, str]:
    return {
        "reward": echarts.number(reward, successes),
        "optimal": echarts.number(optimal, percent=True),
        "regret": echarts.number(regret),
    }
