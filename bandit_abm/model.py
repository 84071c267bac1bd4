"""The Mesa model."""

from collections import Counter
from typing import Any

import mesa
import networkx as nx
from mesa.discrete_space import Network

from bandit_abm import collector
from bandit_abm.agents import BanditAgent
from bandit_abm.config import ARGUMENTS, Config
from bandit_abm.lineages import Lineages
from bandit_abm.metrics import STOPPING, EvolvingScoreboard, Scoreboard
from bandit_abm.population import check_label
from bandit_abm.spec import limits
from bandit_abm.spec.notation import Spec
from bandit_abm.spec.parts import Commons
from bandit_abm.spec.registry import watched
from bandit_abm.world import Arms, Drift
from bandit_abm.world.networks.wiring import Wiring
from bandit_abm.world.open_world import OpenWorld
from bandit_abm.world.seat import Seat
from bandit_abm.world.streams import RunStreams


@watched
class TestbedModel(mesa.Model):
    """A population of agents on a multi-armed bandit.

    Args:
        num_arms: 10, unless `arms` gives the means.
        mean_reward: drawn Gaussian means are Normal(`mean_reward`, 1).
        std_dev: the noise of Gaussian rewards.
        num_agents: the total, shared among the groups in proportion. By default, as written, or the
            size of a given network if no counts are written.
        population: who plays. By default, "epsilon_greedy + ucb + thompson".
        arms: what they play, such as "bernoulli([0.7, 0.8])".
        drift: how the true means move, such as "random_walk(sd=0.01)".
        delay: the steps that a reward takes to arrive.
        batch: rewards arrive only at multiples of this step.
        network: who sees whose pulls: a name such as "cycle", or a networkx graph.
        collisions: what a shared arm pays: "zero", "split" or "lottery".
        evolution: how agents die and are born, such as "turnover(rate=0.02)".
        placement: how agents take the network's nodes: "random", "hubs" or "ordered".
        horizon: the number of steps, for rules that need it. `batch_run` and `run_model` stop there.
        rng: a seed, or anything else that Mesa takes. The integer that repeats the run is kept as `seed`.
        run: which run of that seed this is.
        collect_agents: false collects the model's columns only, which takes far less memory.
    """

    __test__ = False  # or pytest collects it by its name

    def __init__(
        self,
        num_arms: int | None = None,
        mean_reward: float = 0,
        std_dev: float = 1,
        num_agents: int | None = None,
        *,
        population: Any = None,
        arms: Any = "gaussian",
        drift: Any = None,
        delay: int = 0,
        batch: int = 1,
        network: Any = None,
        collisions: str | None = None,
        evolution: Any = None,
        placement: str = "random",
        horizon: int | None = None,
        rng: Any = None,
        run: int = 0,
        collect_agents: bool = True,
    ) -> None:
        given = locals()
        self.config = config = Config(**{name: given[name] for name in ARGUMENTS})
        self.streams = RunStreams(rng, run, config.num_agents)
        super().__init__(rng=self.streams.for_mesa)
        self.seed, self.run = self.streams.seed, self.streams.run
        self.num_arms, self.num_agents, self.horizon = config.num_arms, config.num_agents, config.horizon

        self.commons = Commons()
        self.world: OpenWorld = config.world.build(self.commons, OpenWorld, **self.streams.for_world())
        self.lineages = Lineages(self) if config.evolution else None
        scoreboard = EvolvingScoreboard(config.trait_names) if self.lineages else Scoreboard()
        self.world.open(config.last_step, scoreboard, evolves=self.lineages is not None)
        self.datacollector = collector.make(scoreboard.columns, config.num_agents > 1, collect_agents)
        self.turns: Counter[str] = Counter()  # how many agents each group has had

        players = [
            group.spec.cls.from_population(self, group.spec, group.label, drawn)
            for group, drawn in config.members(self.seed, self.run)
        ]
        if config.wiring:
            self.place(players, config.wiring)
        for agent in players:
            self.world.start(agent, agent.world_seat)
        if config.wiring:
            self.world.show(agent.world_seat for agent in players)

    def step(self) -> None:
        self.agents.do("step")  # everyone chooses
        self.world.pay()
        self.agents.do("advance")  # everyone learns
        if self.world.has_cells:
            self.world.show(self.world.seats)
        self.datacollector.collect(self)
        if self.lineages:
            self.lineages.turn_over()  # some die, and others are born
        self.world.move()
        if self.t == self.horizon:
            self.running = False

    @property
    def t(self) -> int:
        """The current step, from 1."""
        return self.steps

    @property
    def arms(self) -> Arms:
        return self.world.arms

    @property
    def drift(self) -> Drift:
        return self.world.drift

    @property
    def measures(self) -> dict[str, float]:
        """The latest step's row of the model's columns."""
        return self.world.scoreboard.row | self.world.scoreboard.stopping()

    def get_reward(self, arm: int) -> float:
        """A sample of the arm's reward. It leaves the run's own random numbers alone."""
        return float(self.arms.pay(limits.whole("arm", arm, 0, self.num_arms - 1), self.rng))

    def forget_history(self) -> None:
        """Empty the collector, so that a long run's memory stays bounded. It keeps its reporters."""
        collector.empty(self.datacollector)

    def place(self, players: list[BanditAgent], wiring: Wiring) -> None:
        self.grid = Network(wiring.sight(self.seed, self.run), random=self.random, layout=nx.circular_layout)
        cells = list(self.grid)
        for agent, node in zip(players, wiring.places(self.seed, range(self.run, self.run + 1))[0], strict=True):
            agent.cell = cells[node]

    def equip(self, agent: BanditAgent, rule: Spec, group: str, drawn: dict[str, Any] | None) -> Seat:
        """Give a new agent its fields, and return its seat. Its own `__init__` calls this."""
        part, rng = self.config.part_of(rule), self.streams.for_next_agent()
        self.add_group(group)
        drawn = self.config.drawn_by(part, rng, drawn or {}, self.turns[group])
        self.turns[group] += 1
        part.fill(agent, self.commons, **drawn)
        seat = self.config.seat.build(self.commons, agent=agent, group=group, rng=rng, place=self.streams.agents_made)
        seat.until = agent.until
        if seat.visitor:
            seat.visitor.rng = self.streams.for_its_visitors()
        if agent.stopping_test:
            self.world.scoreboard.stops = True
            collector.add_columns(self.datacollector, (each.name for each in STOPPING), collector.of_stopping)
        if self.lineages:
            self.lineages.enrol(seat, rule, drawn)
        return seat

    def register_agent(self, agent: mesa.Agent) -> None:
        super().register_agent(agent)
        if not isinstance(agent, BanditAgent):
            collector.allow_any_agent(self.datacollector)

    def add_group(self, label: str) -> None:
        if label not in self.world.scoreboard.groups:
            collector.add_columns(self.datacollector, self.world.scoreboard.add_group(check_label(label)))
        if self.streams.agents_made == 2:
            collector.add_society(self.datacollector)
