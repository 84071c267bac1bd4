"""The Mesa model."""

import secrets
from collections.abc import Iterator
from typing import Any

import mesa
import networkx as nx
from mesa.discrete_space import Network

from bandit_abm import metrics
from bandit_abm.agents import BanditAgent
from bandit_abm.collector import Collector
from bandit_abm.config import Config
from bandit_abm.errors import InputError
from bandit_abm.metrics import Seat
from bandit_abm.spec import limits
from bandit_abm.spec.parts import Part
from bandit_abm.world import BernoulliArms, GaussianArms, streams
from bandit_abm.world.contacts import Wiring, by_agent


class TestbedModel(mesa.Model):
    """A population of agents on a multi-armed bandit.

    Args:
        num_arms: 10, unless `arms` gives the means.
        mean_reward: drawn Gaussian means are Normal(`mean_reward`, 1).
        std_dev: the noise of Gaussian rewards.
        num_agents: the total, shared among the groups in proportion. By default, as written.
        population: who plays. By default, "epsilon_greedy + ucb + thompson".
        arms: what they play, such as "bernoulli([0.7, 0.8])".
        drift: how the true means move, such as "random_walk(sd=0.01)".
        delay: the steps that a reward takes to arrive.
        batch: rewards arrive only at multiples of this step.
        network: who sees whose pulls: a name such as "cycle", or a networkx graph.
        collisions: what a shared arm pays: "zero", "split" or "lottery".
        horizon: the number of steps, for rules that need it. `batch_run` and `run_model` stop there.
        rng: an integer seed. The one used is kept as `seed`.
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
        horizon: int | None = None,
        rng: int | None = None,
        run: int = 0,
        collect_agents: bool = True,
    ) -> None:
        self.seed = secrets.randbits(48) if rng is None else limits.whole("rng", rng, 0, limits.SEED)
        self.run = limits.whole("run", run, 0, limits.SEED)
        # Mesa's own generators, which an agent may use, must differ between runs too.
        super().__init__(rng=self.seed + self.run * (limits.SEED + 1))
        self.config = plan = Config(
            num_arms, mean_reward, std_dev, num_agents, population, arms, drift, delay, batch, network,
            collisions, horizon,
        )  # fmt: skip
        self.num_arms, self.num_agents, self.horizon = plan.num_arms, plan.num_agents, plan.horizon
        self.t = 0
        self.arms, self.drift = plan.arms.build(), plan.drift.build()
        # A user may change `arms.means` between steps, so the world reads them at every step.
        self.world = plan.world.build(seats=[], means_move=True, **streams.generators(self.seed, self.run))
        if plan.arms.cls in (GaussianArms, BernoulliArms) and plan.collisions != "lottery":
            self.world.rewards_rng = streams.Batched(self.world.rewards_rng)
        self.world.draw(self.arms)
        self._admitting: tuple[str, Part, dict[str, Any]] | None = None
        self._create_agents()
        if plan.wiring:
            self._place_agents(plan.wiring)
        for agent in self._players:
            self.world.start(agent)
        self.measures = self._measure()
        self.datacollector = Collector(self.measures, collect_agents)

    def step(self) -> None:
        self.config.check_step(self.t + 1)
        self.t += 1
        for agent in self._players:
            agent.step()
        self.world.pay(self.arms, self.t)
        self.world.settle(self.t)
        for agent in self._players:
            agent.advance()
        self.measures = self._measure()
        self.datacollector.collect(self)
        self.world.move(self.arms, self.drift, self.t)
        if self.t == self.horizon:
            self.running = False

    def get_reward(self, arm: int) -> float:
        """A sample of the arm's reward. It leaves the run's own random numbers alone."""
        return float(self.arms.pay(limits.whole("arm", arm, 0, self.num_arms - 1), self.rng))

    def forget_history(self) -> None:
        """Empty the collector, so that a long run's memory stays bounded."""
        self.datacollector = Collector(self.measures, bool(self.datacollector.agent_reporters))

    def admit(self, agent: BanditAgent) -> tuple[str, Seat]:
        """Give a new agent its fields. Returns the label of its group, and its seat."""
        if self._admitting is None:
            raise InputError("an agent cannot join a TestbedModel that is built. Put it in the population.")
        (label, part, drawn), self._admitting = self._admitting, None
        part.fill(agent, **drawn)
        self.world.seats.append(Seat(len(self.world.seats)))
        return label, self.world.seats[-1]

    def _create_agents(self) -> None:
        self._players: list[BanditAgent] = []
        for label, part, drawn in self._recruits():
            self._admitting = label, part, drawn
            self._players.append(part.cls(self))
        spans = {"": range(self.num_agents)} | {f"[{label}]": s for label, s in self.config.spans.items()}
        self._columns = [(s, f"avg_reward{tag}", f"avg_optimal{tag}", f"avg_regret{tag}") for tag, s in spans.items()]
        self._tally = [0] * self.num_arms

    def _recruits(self) -> Iterator[tuple[str, Part, dict[str, Any]]]:
        plan = self.config
        for g, (group, part) in enumerate(zip(plan.population.groups, plan.agents, strict=True)):
            drawn = plan.drawn_parameters(g, self.seed, range(self.run, self.run + 1))
            for i in range(group.count):
                own = {name: v[0, i] if v.ndim == 3 else v[0, i].item() for name, v in drawn.items()}
                yield group.label, part, own

    def _place_agents(self, wiring: Wiring) -> None:
        graph, links = wiring.graph(self.seed, self.run)
        places = wiring.places(self.seed, range(self.run, self.run + 1))
        starts, seen = by_agent([links], places)
        self.world.contacts.starts, self.world.contacts.seen = starts[0].tolist(), seen.tolist()
        # In Mesa a cell's neighbours are its successors, and they should be those that it sees.
        sight = graph.reverse() if graph.is_directed() else graph
        self.grid = Network(sight, capacity=1, random=self.random, layout=nx.circular_layout)
        nodes = list(graph)
        for agent, node in zip(self._players, places[0], strict=True):
            agent.cell = self.grid[nodes[node]]

    def _measure(self) -> dict[str, float]:
        seats, n = self.world.seats, self.num_agents
        measures: dict[str, float] = {"step": self.t}
        for span, reward, optimal, regret in self._columns:
            sums, size = metrics.totals(seats, span.start, span.stop), len(span)
            measures[reward], measures[optimal], measures[regret] = sums[0] / size, sums[1] / size, sums[2] / size
        if n > 1:
            agreeing, collided = metrics.crowding(seats, 0, n, self._tally)
            measures["consensus"], measures["collision_rate"] = agreeing / n, collided / n
            measures["inequality"] = metrics.inequality(sorted([seat.total_reward for seat in seats]))
            measures["all_found_best"] = measures["avg_optimal"] == 1
        return measures
