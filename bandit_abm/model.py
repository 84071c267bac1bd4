"""The Mesa model."""

from typing import Any

import mesa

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
from bandit_abm.world.networks.space import Space
from bandit_abm.world.networks.wiring import Wiring
from bandit_abm.world.open_world import OpenWorld
from bandit_abm.world.streams import RunStreams, seed_of


@watched
class TestbedModel(mesa.Model):
    """A Mesa model of a population of agents on a multi-armed bandit.

    In each step every agent chooses an arm, the arms pay, every agent learns, the measures are collected, and the
    means drift. `population`, `arms`, `drift`, `network` and `evolution` each take text in the notation, a class or a
    `Spec`. A wrong argument, or one that would have no effect, raises `InputError`.

    Args:
        num_arms: The number of arms. It is 10, unless `arms` implies another.
        mean_reward: Gaussian means that are not given are drawn from Normal(`mean_reward`, 1).
        std_dev: The standard deviation of Gaussian rewards.
        num_agents: The number of agents, shared among the groups in proportion to their counts. By default the counts
            are as written, and a population without any fills a network that has a size of its own.
        population: Who plays, such as "3*ucb(c=1) + 7*thompson", or a `Population` or `Group`. By default it is
            "epsilon_greedy + ucb + thompson".
        arms: What they play, such as "bernoulli([0.7, 0.8])". It may be a contextual bandit, a game or a DataFrame.
        drift: How the true means move in a non-stationary bandit, such as "random_walk(sd=0.01)".
        delay: The number of steps that a reward takes to arrive, for delayed feedback.
        batch: Rewards arrive only in steps that are multiples of this, for batched feedback.
        network: Who sees whose pulls. It is a name such as "cycle", a networkx graph, or a function of `n` and `rng`
            that makes each run's graph.
        collisions: What an arm pays when several agents pull it, in a multi-player bandit. "zero" pays none of them,
            "split" shares one reward equally, and "lottery" pays one at random. By default each is paid in full.
        evolution: How agents die and are born, such as "turnover(rate=0.02)".
        placement: How agents, in the population's order, take the network's nodes: at "random", by falling degree
            ("hubs"), or in the graph's order ("ordered").
        horizon: The number of steps, for rules that need to know it. `batch_run` and `run_model` stop there.
        rng: A seed, or anything else that Mesa takes as `rng`. By default a seed is drawn.
        run: Which of that seed's independent runs to play, as `compare` numbers them.
        collect_agents: Whether the collector has a row for each agent in each step. False takes far less memory.

    Attributes:
        agents: Mesa's set of the living agents.
        datacollector: Mesa's `DataCollector`, which has the measures of every step so far.
        grid: Mesa's network space, which only a model with a `network` has.
        seed: The integer that repeats this run, when it is given as `rng` with the same `run`.
        run: The number of this run.
        num_arms: The number of arms.
        num_agents: The number of agents that the model started with.
        horizon: The number of steps, or None.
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
        self.world.open(config.last_step, scoreboard_of(config, self.arms, self.drift, self), Entry(self))
        self.datacollector = collector.make(collect_agents)
        self.lineages = Lineages(self) if config.evolution else NoLineages()

        groups = config.population.groups
        players = [
            self.world.entry.make_agent(Recipe(groups[kind].spec, groups[kind].label, drawn, kind))
            for kind, drawn in config.members(self.seed, self.run)
        ]
        if config.wiring:
            self._place(players, config.wiring)
        for agent in players:
            agent._begin()
        self.world.show(agent.world_seat for agent in players)
        collector.add_columns(self.datacollector, self.world.scoreboard)
        for text in config.notes:
            note_once(text)

    def step(self) -> None:
        """Play one step. A subclass that overrides it must call `super().step()` once."""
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
        """The step that is being played or was played last, counted from 1. It is 0 before the first."""
        return int(self.time)

    @property
    def arms(self) -> Arms:
        """The run's arms, whose `means` are the true means and whose `names` are their names."""
        return self.world.arms

    @property
    def drift(self) -> Drift:
        """The run's drift. Without one, it is a `Drift` that moves nothing."""
        return self.world.drift

    @property
    def measures(self) -> dict[str, float]:
        """The latest step's measures by their columns in the collector, such as "avg_regret" and "step"."""
        return self.world.scoreboard.row

    def get_reward(self, arm: int) -> float:
        """Return a sample of the arm's reward. It pays no agent, and changes none of the run's own rewards.

        It is refused in a game, where a reward depends on what the others choose.
        """
        if self.config.payout.is_game:
            raise InputError("in a game a reward depends on the others. Call model.arms.means_given(others).")
        return float(self.arms.pay(limits.whole("arm", arm, 0, self.num_arms - 1), self.rng))

    def reset_rng(self, rng: Any = None) -> None:
        """Restart every stream of random numbers as in a new model, from the seed `rng` or else the model's own."""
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

    def _place(self, players: list[BanditAgent], wiring: Wiring) -> None:
        self.grid = Space(wiring.sight(self.seed, self.run), self.random)
        cells = list(self.grid)
        for agent, node in zip(players, wiring.places(self.seed, range(self.run, self.run + 1))[0], strict=True):
            agent.cell = cells[node]

    def register_agent(self, agent: mesa.Agent) -> None:
        """Add an agent to the model. Mesa calls it, and other kinds of Mesa agent get empty rows in the collector."""
        super().register_agent(agent)
        if not isinstance(agent, BanditAgent):
            collector.allow_any_agent(self.datacollector)


def scoreboard_of(config: Config, *holders: Any) -> Scoreboard:
    """`holders` are the arms, the drift and the model, whose methods may be measures."""
    of_world = {each.name: holder for holder in holders for each in measures_of_world(type(holder))}
    measures = [*config.measures.values(), *measures_of_world(*map(type, holders))]
    evolves, is_society = config.evolution is not None, config.num_agents > 1
    return Scoreboard(measures, of_world, config.spans, evolves, is_society, trait_columns(config))
