"""The set-up: who plays and in what world, as controls, and the model's arguments that they give."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import count
from typing import Annotated, Any, Literal, NewType

from pydantic import Field

from bandit_abm.agents import BanditAgent
from bandit_abm.charts.style import COLORS
from bandit_abm.config import Config, is_none
from bandit_abm.dashboard import limits
from bandit_abm.dashboard.controls.choice import Choice
from bandit_abm.dashboard.controls.inputs import Inputs, blamed
from bandit_abm.errors import InputError, past_horizon
from bandit_abm.population import DEFAULT, Group, Population, check_label
from bandit_abm.spec.fields import Count, NonNegative
from bandit_abm.spec.limits import SEED, whole
from bandit_abm.spec.notation import Spec, blaming, parse
from bandit_abm.spec.registry import is_builtin
from bandit_abm.world import Arms, Drift, GameArms, Network, SegmentsArms
from bandit_abm.world.evolution.turnover import Evolution
from bandit_abm.world.stopping import StoppingTest

Seed = NewType("Seed", int)  # a plain int field ends at 2**53

COUNT_THEIR_OWN = (SegmentsArms, *filter(is_builtin, GameArms.__subclasses__()))  # arms, so num_arms is hidden


class Settings:
    """The model's arguments that are not written in the notation, and which of its runs to watch."""

    num_arms: Annotated[int, Field(ge=1, le=limits.ARMS)] = 10
    mean_reward: float = 0
    std_dev: NonNegative = 1
    delay: Annotated[int, Field(ge=0, le=limits.LATENESS)] = 0
    batch: Annotated[int, Field(ge=1, le=limits.LATENESS)] = 1
    collisions: Literal["none", "zero", "split", "lottery"] = "none"
    placement: Literal["random", "hubs", "ordered"] = "random"
    horizon: Count | None = None
    seed: Annotated[Seed, Field(ge=0, le=SEED, strict=True)] = Seed(0)
    run: Annotated[int, Field(ge=0)] = 0
    stop_at: Count | None = None  # where Watch ends, if not at the horizon


class Members:
    count: Annotated[int, Field(ge=1, le=limits.AGENTS)] = 1
    label: str | None = None
    cost: float = 0


def choice(family: Any, text: Any, optional: bool = True) -> Choice:
    return Choice(family, None if optional and is_none(text) else parse(family, text), optional)


class GroupInputs:
    def __init__(self, group: Group) -> None:
        self.rule = Choice(BanditAgent, group.spec)
        self.until = choice(StoppingTest, group.spec.parameters["until"] if self.rule.takes_test else None)
        named = group.label != group.text
        self.members = Inputs(Members, {"count": group.count, "label": group.label if named else None})
        if group.cost:
            self.members.edit("cost", repr(group.cost))

    def test(self) -> Spec | None:
        return self.until.spec() if self.rule.takes_test else None

    def group(self) -> Group:
        test, label = self.test(), self.members.value("label")
        is_said = test or (self.rule.takes_test and self.rule.cls.until)  # "none" overrules a class's own default
        spec = self.rule.spec(**{"until": test and test.text} if is_said else {})
        assert spec is not None
        if test:  # as people write it, with no quotes for a shell to escape
            spec.text = spec.text.removesuffix(f"{test.text!r})") + f"{test})"
        return Group(spec, self.members.value("count"), check_label(label) if label else "", self.members.value("cost"))


class Setup:
    """Starts from the arguments of a preset or of the command line."""

    def __init__(self, arguments: Mapping[str, Any]) -> None:
        population = Population.parse(arguments.get("population", DEFAULT))
        if "num_agents" in arguments:
            total = whole("num_agents", arguments["num_agents"], 1, limits.AGENTS)
            population = population.resized(total, may_drop="population" not in arguments)
        # A group keeps its number, so that a late or repeated request never reaches another group.
        self.numbers = count()
        self.groups = {next(self.numbers): GroupInputs(group) for group in population.groups}
        self.arms = choice(Arms, arguments.get("arms", "gaussian"), optional=False)
        self.drift = choice(Drift, arguments.get("drift"))
        self.network = choice(Network, arguments.get("network"))
        self.evolution = choice(Evolution, arguments.get("evolution"))
        self.settings = Inputs(Settings, arguments)
        self.population = Inputs(object)  # it has no controls, only messages

    @property
    def owners(self) -> dict[str, Inputs]:
        """Every set of controls, by the key that the browser knows it by."""
        owners = {
            key: getattr(self, key) for key in ("arms", "drift", "network", "evolution", "settings", "population")
        }
        for i, group in self.groups.items():
            owners |= {f"rule{i}": group.rule, f"members{i}": group.members}
            owners |= {f"until{i}": group.until} if group.rule.takes_test else {}
        return owners

    def add_group(self) -> None:
        """Add a rule that is not in use, so that the labels differ."""
        if len(self.groups) < limits.GROUPS:
            used = {group.rule.cls.notation_name for group in self.groups.values()}
            usual = ("epsilon_greedy", "ucb", "thompson", "greedy", "softmax", "gradient", "random")
            name = next(name for name in usual if name not in used)
            self.groups[next(self.numbers)] = GroupInputs(Group(Spec(BanditAgent.registry[name])))

    def remove_group(self, number: int) -> None:
        if len(self.groups) > 1:
            self.groups.pop(number, None)

    def everyone(self) -> Population:
        return Population([group.group() for group in self.groups.values()])

    @property
    def nodes(self) -> int:
        """Those of a network from a file, or 0."""
        return len(self.network.source.data or ()) if self.network.source else 0

    def fill_network(self) -> None:
        """Give each node an agent, keeping the groups' proportions."""
        if self.nodes:
            for inputs, group in zip(self.groups.values(), self.everyone().resized(self.nodes).groups, strict=True):
                inputs.members.edit("count", str(group.count))

    @property
    def digests(self) -> dict[str, str]:
        """Of the files in use, since two files may have one name."""
        sources = {"arms'": self.arms.source, "network's": self.network.source}
        return {f"the {whose} file": source.digest for whose, source in sources.items() if source}

    def arguments(self) -> dict[str, Any]:
        """The model's arguments, with `seed`, `run` and `stop_at`. Each error's message is put beside its cause."""
        if wrong := [owner for owner in self.owners.values() if not owner.check()]:
            raise InputError(next(iter(wrong[0].errors.values())))
        world = self.settings.given()
        which = {"seed": world.pop("seed", 0), "run": world.pop("run", 0), "stop_at": world.pop("stop_at", None)}
        placement = world.pop("placement", None)

        # A game cannot be tried without players, who may need a network.
        players = max(2, sum(group.members.value("count") for group in self.groups.values()))
        stand_ins: Any = {"num_agents": players, "network": "line"} if issubclass(self.arms.cls, GameArms) else {}

        def extend(**more: Any) -> Config:
            """The world grows one part at a time, which shows the part that does not fit."""
            world.update((name, value) for name, value in more.items() if value is not None)
            limits.check_model(plan := Config(**stand_ins | world))
            return plan

        with blamed(self.arms, self.settings):
            extend(population="random", arms=self.arms.spec())
        with blamed(self.drift):
            extend(drift=self.drift.spec())
        for group in self.groups.values():
            with blamed(group.until):
                group.test()
            with blamed(group.rule, group.members):
                extend(population=replace(group.group(), cost=0))
        with blamed(self.population):  # costs wait for evolution, which may need the network
            everyone = self.everyone()
            stand_ins.pop("num_agents", None)
            extend(population=Population([replace(group, cost=0) for group in everyone.groups]))
        with blamed(self.network, self.settings):
            stand_ins.clear()
            extend(network=self.network.spec(), placement=placement)
        with blamed(self.evolution):
            plan = extend(population=everyone, evolution=self.evolution.spec())
        if plan.num_agents != world["population"].size:  # lone agents fill a given network, which the counts must show
            self.fill_network()
            world["population"] = self.everyone()
        with blamed(self.settings), blaming("stop_at"):
            if plan.last_step and (which["stop_at"] or 0) > plan.last_step:
                raise past_horizon(which["stop_at"], plan.last_step)
        return {"population": world.pop("population"), "arms": world.pop("arms")} | world | which

    def view(self) -> dict[str, Any]:
        groups = [
            {"number": number, "rule": group.rule.view(), "members": group.members.controls(), "color": color}
            | {"until": group.until.view() if group.rule.takes_test else None}
            for (number, group), color in zip(self.groups.items(), COLORS, strict=False)
        ]
        return {
            "groups": groups,
            "may_add": len(groups) < limits.GROUPS,
            "error": self.population.errors.get("", ""),
            "arms": self.arms.view(),
            "draws_means": not (
                self.arms.texts.get("means") or self.arms.cls.reads_files or self.arms.cls in COUNT_THEIR_OWN
            ),
            "users_arms": not is_builtin(self.arms.cls),
            "drift": self.drift.view(),
            "network": self.network.view(),
            "evolution": self.evolution.view(),
            "nodes": self.nodes if len(groups) <= self.nodes <= limits.AGENTS else 0,
            "settings": self.settings.controls(),
            "upload_bytes": limits.UPLOAD_BYTES,
        }
