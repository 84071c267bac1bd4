"""The model that is being watched, and what the panels need to remember of it."""

import time
from dataclasses import replace
from typing import Any

import numpy as np

from bandit_abm.config import Config
from bandit_abm.dashboard import limits
from bandit_abm.dashboard.advice import explained
from bandit_abm.dashboard.watch.decisions import Decision, witnessed
from bandit_abm.dashboard.watch.history import History
from bandit_abm.dashboard.watch.visitors import segment_of, segments_of
from bandit_abm.model import TestbedModel
from bandit_abm.world.arms.base import sampled

TICK_SECONDS = 0.03  # of stepping between two redraws, so that a high speed never stalls the page
FEW_AGENTS = 100  # up to here, all agents' beliefs are noted before a step; beyond, only the chosen one's


def usual_means(plan: Config) -> np.ndarray | None:
    """Where the arms' own means change with every pull."""
    if plan.payout.is_game:
        return np.array([plan.payout.scale()[0]])
    return sampled(plan.arms)[0].mean((0, 1)) if plan.payout.features else None


class Alone:
    """The same run, with one group as the whole population."""

    def __init__(self, model: TestbedModel, label: str) -> None:
        group = next(group for group in model.config.population.groups if group.label == label)
        arguments: dict[str, Any] = model.config.arguments | {"population": replace(group, count=model.num_agents)}
        self.model = TestbedModel(**arguments, rng=model.seed, run=model.run, collect_agents=False)
        self.label, self.history = label, History(["avg_fitness"])

    def step(self) -> None:
        self.model.step()
        self.history.add(self.model.datacollector.model_vars)
        self.model.forget_history()


class Live:
    def __init__(self, model: TestbedModel, chosen: int = 0, stop_at: int | None = None, alone: str = "") -> None:
        self.model, self.last_step = model, stop_at or model.horizon
        self.agents: list[Any] = list(model.agents)  # those who played the last step, each in its seat
        self.born: list[int] = []  # the seats that have had a birth since the last redraw
        self.spans = model.config.spans
        self.group_of = [g for g, span in enumerate(self.spans.values()) for _ in span]
        self.history = History(list(model.datacollector.model_reporters))
        self.crowds = History(list(map(str, range(model.num_arms))))  # in a game, each arm's share of the agents
        is_one_of_several = model.config.evolution and alone in self.spans and len(self.spans) > 1
        self.alone = Alone(model, alone) if is_one_of_several else None
        self.segments = segments_of(model)
        self.pulls = [[[0] * model.num_arms for _ in self.spans] for _ in self.segments or ["all"]]
        self.usual_means = usual_means(model.config)
        self.chosen = chosen if chosen < len(self.agents) else 0
        self.decisions: dict[int, Decision] = {}  # of the last step
        self.error = ""

    @property
    def steps_left(self) -> float:
        return 0 if self.error else (self.last_step or np.inf) - self.model.t

    @property
    def pays_successes(self) -> bool:
        return self.model.config.payout.family == "bernoulli"

    def advance(self, steps: int, slowly: bool = False) -> None:
        """Take up to `steps` steps: as many as fit in a tick, and at least one.

        Going `slowly` leaves time to estimate the chosen agent's chances, if its rule does not state them.
        """
        steps, deadline = int(min(steps, self.steps_left)), time.perf_counter() + TICK_SECONDS
        if steps < 1:
            return
        before = self.agents
        try:
            while steps > 1 and time.perf_counter() < deadline:
                self._step()
                steps -= 1
            noted = range(len(self.agents)) if len(self.agents) <= FEW_AGENTS else [self.chosen]
            has_time = slowly and limits.matrix_size(self.model.config) <= limits.COPIED_MATRIX
            with witnessed(self.model.world, noted, self.chosen if has_time else None) as self.decisions:
                self._step()
        except Exception as error:
            self.decisions = {}
            self.error = f"The run stopped at step {self.model.t:,}. {explained(error)}"
        self.born = [i for i, agent in enumerate(self.agents) if agent is not before[i]]
        self.history.add(self.model.datacollector.model_vars)
        self.model.forget_history()

    def _step(self) -> None:
        self.model.step()
        if self.alone:
            self.alone.step()
        if self.model.config.payout.is_game:
            self.crowds.add_row(self.model.arms.crowd / self.model.num_agents)
        if self.model.config.evolution:
            self.agents = [seat.agent for seat in self.model.world.seats]
            self.group_of = [seat.lineage.kind for seat in self.model.world.seats]
        for group, agent in zip(self.group_of, self.agents, strict=True):
            self.pulls[segment_of(agent.world_seat.visitor) if self.segments else 0][group][agent.arm] += 1
