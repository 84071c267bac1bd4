"""The Mesa model."""

from typing import Any

import mesa
import networkx as nx
from mesa.discrete_space import Network

from bandit_abm import collector
from bandit_abm.agents import BanditAgent
from bandit_abm.config import ARGUMENTS, Config
from bandit_abm.entry import Entry, Recipe
from bandit_abm.errors import InputError, note_once
from bandit_abm.lineages import Lineages, NoLineages, trait_columns
from bandit_abm.measures.names import measures_of_world
from bandit_abm.measures.scoreboard import Scoreboard
from bandit_abm.spec import limits
from bandit_abm.spec.checks import check_model
from bandit_abm.spec.parts import Commons
from bandit_abm.spec.registry import watched
from bandit_abm.world import Arms, Drift
from bandit_abm.world.networks.wiring import Wiring
from bandit_abm.world.open_world import OpenWorld
from bandit_abm.world.streams import RunStreams, seed_of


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
        network: who sees whose pulls: a name such as "cycle", a networkx graph, or a function of `n` and `rng`
            that makes each run's.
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
        check_model(type(self), TestbedModel)
        self.config = config = Config(**{name: given[name] for name in ARGUMENTS})
        self.streams = RunStreams(rng, run, config.num_agents)
        super().__init__(rng=self.streams.for_mesa)
        self.seed, self.run = self.streams.seed, self.streams.run
        self.num_arms, self.num_agents, self.horizon = config.num_arms, config.num_agents, config.horizon

        self.commons = Commons()
        self.world: OpenWorld = config.world.build(self.commons, OpenWorld, **self.streams.for_world())
        self.world.open(config.last_step, self._make_scoreboard(), Entry(self))
        self.datacollector = collector.make(collect_agents)
        self.lineages = Lineages(self) if config.evolution else NoLineages()

        groups = config.population.groups
        players = [
            self.world.entry.make_agent(Recipe(groups[kind].spec, groups[kind].label, drawn, kind))
            for kind, drawn in config.members(self.seed, self.run)
        ]
        if config.wiring:
            self.place(players, config.wiring)
        for agent in players:
            agent._begin()
        self.world.show(agent.world_seat for agent in players)
        collector.add_columns(self.datacollector, self.world.scoreboard)
        for text in config.notes:
            note_once(text)

    def step(self) -> None:
        self.agents.do("step")  # everyone chooses
        self.world.pay()
        self.agents.do("advance")  # everyone learns
        self.world.show(self.world.seats)
        self.world.scoreboard.read(self.world.t, self.world.seats)
        self.datacollector.collect(self)
        self.lineages.turn_over()
        self.world.move()
        self.commons.check()
        if self.t == self.horizon:
            self.running = False

    @property
    def t(self) -> int:
        """The current step, from 1."""
        return int(self.time)

    @property
    def arms(self) -> Arms:
        return self.world.arms

    @property
    def drift(self) -> Drift:
        return self.world.drift

    @property
    def measures(self) -> dict[str, float]:
        """The latest step's row of the model's columns."""
        return self.world.scoreboard.row

    def get_reward(self, arm: int) -> float:
        """A sample of the arm's reward. It leaves the run's own random numbers alone."""
        if self.config.payout.is_game:
            raise InputError("in a game a reward depends on the others. Call model.arms.means_given(others).")
        return float(self.arms.pay(limits.whole("arm", arm, 0, self.num_arms - 1), self.rng))

    def reset_rng(self, rng: Any = None) -> None:
        """Start every stream of random numbers as a new model would, from this seed or else from the model's own."""
        self.seed = self.seed if rng is None else seed_of(rng)
        self.streams = RunStreams(self.seed, self.run, self.config.num_agents)
        fresh = mesa.Model(rng=self.streams.for_mesa)  # each version of Mesa seeds `random` in its own way
        self.rng = fresh.rng
        self.random.setstate(fresh.random.getstate())  # in place, since agent sets and the grid hold it too
        vars(self.world).update(self.streams.for_world())
        self.lineages.reseed()
        for agent in self.agents.select(agent_type=BanditAgent):
            self.streams.give_generators(agent.world_seat)

    def forget_history(self) -> None:
        """Empty the collector, so that a long run's memory stays bounded. It keeps its reporters."""
        collector.empty(self.datacollector)

    def place(self, players: list[BanditAgent], wiring: Wiring) -> None:
        self.grid = Network(wiring.sight(self.seed, self.run), random=self.random, layout=nx.circular_layout)
        cells = list(self.grid)
        for agent, node in zip(players, wiring.places(self.seed, range(self.run, self.run + 1))[0], strict=True):
            agent.cell = cells[node]

    def register_agent(self, agent: mesa.Agent) -> None:
        super().register_agent(agent)
        if not isinstance(agent, BanditAgent):
            collector.allow_any_agent(self.datacollector)

    def _make_scoreboard(self) -> Scoreboard:
        config, holders = self.config, (self.arms, self.drift, self)
        of_world = {each.name: holder for holder in holders for each in measures_of_world(type(holder))}
        measures = [*config.measures.values(), *measures_of_world(*map(type, holders))]
        evolves, is_society = config.evolution is not None, config.num_agents > 1
        return Scoreboard(measures, of_world, config.spans, evolves, is_society, trait_columns(config))
