"""A model's arguments, checked and worked out. The Mesa model and the engine both build from this."""

import inspect
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from bandit_abm.agents import BanditAgent, Conditions
from bandit_abm.errors import InputError, caused, counted, suggestion
from bandit_abm.measures.base import Measure, declared_by
from bandit_abm.measures.builtin import ours
from bandit_abm.measures.names import by_name, measures_of_world
from bandit_abm.population import ALL, DEFAULT, Population
from bandit_abm.spec import limits
from bandit_abm.spec.checks import check_class
from bandit_abm.spec.fields import Each, does_watch, fields_of, is_common, own_hints
from bandit_abm.spec.notation import Spec, blaming, parse
from bandit_abm.spec.parts import Part, zeros
from bandit_abm.spec.registry import is_builtin, users_part
from bandit_abm.world import Arms, Drift, Network, TableArms, streams
from bandit_abm.world.arms.drift import plan_drift
from bandit_abm.world.arms.table import parse_arms
from bandit_abm.world.delivery import plan_delivery
from bandit_abm.world.evolution.traits import Trait, draw_parameters, traits_of
from bandit_abm.world.evolution.turnover import Evolution, Lineage, TurnoverEvolution
from bandit_abm.world.neighbors import NoNeighbors
from bandit_abm.world.networks.wiring import Wiring, check_placement, nodes_to_fill, parse_network
from bandit_abm.world.seat import Seat
from bandit_abm.world.stopping import NoTest, StoppingTest
from bandit_abm.world.world import World

FAMILIES: dict[str, Any] = {
    "agents": BanditAgent,
    "tests": StoppingTest,
    "arms": Arms,
    "drifts": Drift,
    "networks": Network,
    "evolution": Evolution,
}


class Config:
    """Takes the arguments of `TestbedModel` that are the same in every run."""

    def __init__(
        self,
        num_arms: int | None = None,
        mean_reward: float = 0,
        std_dev: float = 1,
        num_agents: int | None = None,
        population: Any = None,
        arms: Any = "gaussian",
        drift: Any = None,
        delay: int = 0,
        batch: int = 1,
        network: Any = None,
        collisions: str | None = None,
        horizon: int | None = None,
        evolution: Any = None,
        placement: str = "random",
    ) -> None:
        self.population = Population.parse(DEFAULT if population is None else population)
        if is_none(evolution):  # or a mutant may join them
            self.population = self.population.without_empty_groups()
        self.network_spec = None if is_none(network) else parse_network(network)
        if num_agents is None and not self.population.has_counts:
            num_agents = nodes_to_fill(self.network_spec, 1 if population is None else self.population.size)
        if num_agents is not None:
            total = limits.whole("num_agents", num_agents, 1, limits.AGENTS)
            self.population = self.population.resized(total, may_drop=population is None)
        self.num_agents = self.population.size
        self.horizon = None if horizon is None else limits.whole("horizon", horizon, 1, limits.STEPS)
        self.delay = limits.whole("delay", delay, 0, limits.STEPS)
        self.batch = limits.whole("batch", batch, 1, limits.STEPS)
        self.collisions = None if is_none(collisions) else collisions
        self.mean_reward = limits.number("mean_reward", mean_reward)
        self.std_dev = limits.number("std_dev", std_dev, 0)

        self.arms_spec = parse_arms(arms)
        check_class(self.arms_spec.cls)
        self.arms, self.payout = self.arms_spec.cls.plan(self.arms_spec, num_arms, self.mean_reward, self.std_dev)
        self.num_arms: int = self.payout.num_arms
        self.drift_spec = None if is_none(drift) else parse(Drift, drift)
        self.placement = check_placement(placement, self.network_spec)
        self.wiring = Wiring(self.network_spec, self.num_agents, placement) if self.network_spec else None
        self.payout = self.arms.cls.plan_players(self.arms, self.payout, self.num_agents, self.wiring, self.drift_spec)
        self.drift = plan_drift(self.drift_spec, self.arms, self.payout)
        # Room for late results is cut to the horizon, so the run must end there.
        self.last_step = self.horizon if self.horizon and self.delay + self.batch > self.horizon else None
        waiting, names = self.last_step or self.delay + self.batch, self.arms.values["names"]
        self.conditions = Conditions(
            self.payout, names, self.batch, waiting, self.num_agents, bool(self.wiring), self.horizon
        )
        self._parts: dict[tuple[type, str], Part] = {}
        self.agents = [self.part_of(group.spec) for group in self.population.groups]
        self.evolution_spec = None if is_none(evolution) else parse(Evolution, evolution)
        self.evolution = self._plan_evolution(self.evolution_spec)
        self.world, self.seat = self._plan_parts(waiting)
        self.measures = self._plan_measures()
        limits.at_most("the memory of one run, in bytes,", self.run_bytes, limits.RUN_BYTES)

    def __reduce__(self) -> tuple[Any, ...]:
        # Built anew, since pickle would make the arrays that runs share writeable, and so copied.
        return partial(Config, **self.arguments), ()

    @property
    def arguments(self) -> dict[str, Any]:
        """Arguments that give this config again, with no file read and no name looked up."""
        arguments = {name: getattr(self, f"{name}_spec", getattr(self, name, None)) for name in ARGUMENTS}
        return arguments | {"num_agents": None}  # the population has its counts by now

    @property
    def spans(self) -> dict[str, range]:
        """The agents of each group, by their index."""
        spans, first = {}, 0
        for group in self.population.groups:
            spans[group.label] = range(first, first + group.count)
            first += group.count
        return spans

    @property
    def reported_spans(self) -> dict[str, range]:
        """The agents that results have rows for: all of them, and each group if there are several."""
        return {ALL: range(self.num_agents)} | (self.spans if len(self.agents) > 1 else {})

    @cached_property
    def traits(self) -> list[list[Trait]]:
        return [traits_of(part, self.num_arms) for part in self.agents]

    @property
    def trait_names(self) -> dict[str, list[str]]:
        """Of each group's drawn parameters."""
        return {label: [trait.name for trait in own] for label, own in zip(self.spans, self.traits, strict=True)}

    @property
    def watchers(self) -> list[bool]:
        """For each group, whether it learns from its neighbours' results."""
        return [does_watch(part.cls, part.values.get("watches")) for part in self.agents]

    @property
    def own_numbers(self) -> list[list[str]]:
        """For each group, the numbers that a user's class declares as `State`."""
        return [own_numbers(part.cls) for part in self.agents]

    @property
    def tests(self) -> list[Part]:
        """Of the groups that have an `until`."""
        return [test for part in self.agents if (test := part.values["stopping_test"]).cls is not NoTest]

    @property
    def num_edges(self) -> int:
        return self.wiring.num_edges if self.wiring else 0

    @property
    def agents_meet(self) -> bool:
        """Whether they see each other, compete for arms, or play a game."""
        return bool(self.wiring or self.collisions or self.payout.is_game)

    @property
    def means_are_estimates(self) -> bool:
        """Whether the arms come from data, and each run draws the means that might be behind them."""
        return issubclass(self.arms.cls, TableArms) and self.arms.values["draws_means"]

    @property
    def users_classes(self) -> list[type]:
        parts = [*self.agents, *self.tests, self.arms, self.drift]
        return list(dict.fromkeys(part.cls for part in parts if not is_builtin(part.cls)))

    @property
    def affects_means(self) -> bool:
        """Whether it is known beforehand that agents' pulls change the arms' means."""
        return self.arms.values["_crowd"] is not None

    @property
    def notes(self) -> list[str]:
        """On what is allowed, but may not be meant."""
        notes = (group.spec.cls._note(group.spec.parameters, self.conditions) for group in self.population.groups)
        return list(dict.fromkeys(filter(None, notes)))

    @property
    def run_bytes(self) -> int:
        groups = zip(self.agents, self.population.groups, strict=True)
        agents = sum(part.size(self.num_arms) * group.count for part, group in groups)
        if self.evolution:  # any seat may come to hold the largest
            agents = max(part.size(self.num_arms) for part in self.agents) * self.num_agents
        return agents + 16 * self.num_edges + self.world.size(0) + self.seat.size(0) * self.num_agents

    def part_of(self, rule: Spec) -> Part:
        """The fields that an agent of this rule starts with."""
        if (key := (rule.cls, rule.text)) not in self._parts:
            check_class(rule.cls)
            with blaming(rule.cls.notation_name):
                values = rule.cls.starting_values(rule.parameters, self.conditions)
                values = values | {"horizon": self.horizon, "stopping_test": self._plan_test(rule)}
                self._parts[key] = Part.of(rule.cls, self.num_arms, **values)
        return self._parts[key]

    def members(self, seed: int, run: int) -> Iterator[tuple[int, dict[str, Any]]]:
        """The number of each agent's group, and its `uniform` parameters in this run."""
        for g, group in enumerate(self.population.groups):
            drawn = self.drawn_parameters(g, seed, range(run, run + 1))
            for i in range(group.count):
                yield g, {name: v[0, i] if v.ndim == 3 else v[0, i].item() for name, v in drawn.items()}

    def drawn_parameters(self, group: int, seed: streams.Source, runs: range) -> dict[str, np.ndarray]:
        """The group's `uniform` parameters, each by run and agent, and by arm if it is per arm."""
        count = self.population.groups[group].count
        return draw_parameters(
            self.agents[group],
            self.num_arms,
            lambda i, shape: streams.uniforms(seed, (streams.PARAMETERS, group, i), runs, (count, *shape)),
            np.tile(np.arange(count), (len(runs), 1)),
        )

    def drawn_by(self, part: Part, rng: np.random.Generator, drawn: dict[str, Any], turn: int) -> dict[str, Any]:
        """One agent's `uniform` parameters: those that were `drawn` with its population, and any others from `rng`."""
        missing = Part(part.cls, {name: value for name, value in part.values.items() if name not in drawn})
        own = draw_parameters(missing, self.num_arms, lambda _, shape: rng.random(shape), turn)
        return drawn | {name: value if value.ndim else value.item() for name, value in own.items()}

    def _plan_test(self, rule: Spec) -> Part:
        if not is_common(rule.cls, "until") or is_none(rule.parameters["until"]):
            return Part.of(NoTest, 0)
        spec = parse(StoppingTest, rule.parameters["until"])
        with blaming(f"until={spec}"):
            if self.payout.is_game:
                raise caused(
                    "test in a game", "a test looks for the best arm, and a game has none.", "Leave until out."
                )
            is_mixed = self.collisions or self.payout.features  # these add noise of another shape than the arms' own
            return spec.cls.plan(spec, replace(self.payout, reach=None) if is_mixed else self.payout)

    def _plan_evolution(self, spec: Spec | None) -> Part | None:
        if spec:
            with blaming(spec.cls.notation_name):
                return TurnoverEvolution.plan(spec, self.agents, self.num_arms, self.wiring is not None)
        for group in self.population.groups:
            if group.cost:
                raise caused(
                    "idle cost",
                    f"cost={group.cost:g} has no effect without evolution.",
                    "Add evolution='turnover'.",
                    label=group.label,
                )
            for name, value in group.spec.parameters.items():
                if isinstance(value, Each) and len(value.values) > group.count:
                    raise caused(
                        "more values than agents",
                        f"{name}={value} has {len(value.values)} values, for {counted(group.count, 'agent')}.",
                        f"Write {len(value.values)}*{group.spec}, or a population for each value.",
                        count=len(value.values),
                    )
        return None

    def _plan_parts(self, steps_waiting: int) -> tuple[Part, Part]:
        """The world with its parts, and a seat with what they keep on it."""
        payment = self.arms.cls.plan_payment(self.arms, self.payout, self.collisions)
        kept = payment.cls.on_each_seat(self.payout) | {"neighbors": Part.of(NoNeighbors, 0)}
        delivery, outbox = plan_delivery(self.delay, self.batch, steps_waiting, kept.get("context"))
        if self.evolution:
            traits = zeros(max(map(len, self.traits)))
            kept["lineage"] = Part.of(Lineage, 0, traits=traits, heir_traits=traits)
        world = Part.of(World, 0, arms=self.arms, drift=self.drift, payment=payment, delivery=delivery)
        return world, Part.of(Seat, 0, **kept, **outbox)

    def _plan_measures(self) -> dict[str, Measure]:
        own = [each for part in self.agents for each in declared_by(part.cls, "rule")]
        own += measures_of_world(self.arms.cls, self.drift.cls)
        traits = [trait.name for traits in self.traits for trait in traits]
        return by_name([*ours(self.evolution is not None, bool(self.tests)), *own], [*ARGUMENTS, *traits])


ARGUMENTS = tuple(inspect.signature(Config).parameters)
NOT_OF_CONFIG = ("run", "rng", "collect_agents")  # the model's other arguments


def own_numbers(cls: type) -> list[str]:
    own = {name for owner in users_part(cls) for name in own_hints(owner)}
    return [
        name
        for name, f in fields_of(cls).items()
        if name in own and f.is_state and f.type in (float, int, bool) and f.kind != "per_arm"
    ]


def check_argument_names(names: Any, others: tuple[str, ...] = ()) -> None:
    """Refuse a name that is neither a model argument nor one of `others`."""
    for name in names:
        if name not in ARGUMENTS:
            raise InputError(f"unknown argument {name!r}.{suggestion(name, ARGUMENTS + others)}")


def parse_world(arguments: dict[str, Any]) -> dict[str, Any]:
    """`arguments` with the arms and the network parsed, so that configs can share one reading of a file."""
    parsers: dict[str, Any] = {"arms": parse_arms, "network": parse_network}
    return {k: parsers[k](v) if k in parsers and not is_none(v) else v for k, v in arguments.items()}


def is_none(value: Any) -> bool:
    """The word counts too, since a command and a TOML file have no None."""
    return value is None or (isinstance(value, str) and value.strip().lower() == "none")
