"""A job as the rows that its runs start from, and the phases that they go through."""

from collections.abc import Iterable
from itertools import batched
from typing import Any, NamedTuple, Self

import numpy as np

from bandit_abm.engine.compiled import cache
from bandit_abm.engine.compiled.births import breeder_values
from bandit_abm.engine.compiled.kernels import state
from bandit_abm.engine.compiled.kernels.state import FIRST_GROUP, LANES, WORLDS
from bandit_abm.engine.compiled.layout import Findings, Layout
from bandit_abm.engine.compiled.memory import Template
from bandit_abm.engine.compiled.scratch import WIDTH
from bandit_abm.engine.job import Job
from bandit_abm.engine.verify.users_code import names_read_by
from bandit_abm.measures.base import Measure, declared_by, rules_measures
from bandit_abm.measures.builtin import COLLISION_RATE, CONSENSUS, REWARD, SHARE
from bandit_abm.spec.parts import Part, shared
from bandit_abm.spec.registry import is_builtin
from bandit_abm.world.arms.drift import Drift
from bandit_abm.world.delivery import Delivery
from bandit_abm.world.neighbors import Neighbors
from bandit_abm.world.payment.alone import Payment

CACHE_BYTES = 16_384  # the part of the fastest cache that the agents of the runs under way may take
ENTRIES = {"neighbor_arms", "neighbor_rewards", "neighbor_signals"}
TRACES = {"arms": "trace.pool_arms", "trials": "trace.list_trials"}


class Phase(NamedTuple):
    unit: cache.Unit
    function: int  # its index there
    target: int


class Program:
    """Each unit's layout hides what it does not use, so that it is not compiled anew when that changes."""

    def __init__(self, job: Job, findings: Findings) -> None:
        self.job, self.findings, config = job, findings, job.config
        self.names_read = [names_read_by(part.cls) for part in config.agents]
        self.shows = bool(config.wiring) and any(names & ENTRIES for names in self.names_read)
        self.is_one = config.num_agents == len(config.agents) == 1
        # In the order of the seat's fields, which are then loaded as one.
        measures = sorted(config.measures.values(), key=lambda each: each not in (REWARD, COLLISION_RATE))
        # Measures are added up in pages of a vector each. Those without a curve are read once, after the last step.
        self.pages = pages(each for each in measures if each.title and each.of != "world")
        self.pages += pages(each for each in measures if each.of == "world")
        self.read_last = [each for each in measures if not each.title]

        self.world, self.seat = self.template(job.world), self.template(self.seat_part())
        self.agents = list(map(self.template, config.agents))
        self.stage = self.template(self.stage_part())
        self.helpers: list[Template] = []  # single records, which reach all else through the stage
        self.targets: list[tuple[int, int]] = []  # after the groups': a helper's index, and the count that it is told
        self.bare_seat = self.seat.layout.linking(neighbors=None, outbox=None, lineage=None)
        self.bare_world = self.world.layout.linking(arms=None, drift=None, payment=None, delivery=None)
        self.plan_phases()

    def plan_phases(self) -> None:
        """Those of `TestbedModel.step`, without any that would do nothing."""
        config, parts = self.job.config, self.job.world.values
        world = self.world.layout.linking(seats=self.bare_seat, delivery=None)
        names = "step.draw", "step.greet", "step.survey", "step.pay_one" if self.is_one else "step.pay", "step.move"
        draw, greet, survey, pay, move = ([phase] for phase in phases(WORLDS, world, *names))
        greet *= parts["payment"].cls.greet is not Payment.greet
        move *= parts["drift"].cls.move is not Drift.move
        self.are_still = not move and is_builtin(config.arms.cls)  # and so one look at the means serves
        survey_once, survey = (survey, []) if self.are_still else ([], survey)

        by_group = list(map(self.of_agents, range(len(self.agents))))
        self.starts, choose, send, learn, show = ([phase for own in by_group for phase in own[i]] for i in range(5))
        record, self.closing = self.of_trace() if self.job.detail in TRACES else self.of_measures(world)
        found, turn_over = self.of_evolution() if config.evolution else ([], [])
        self.opening = found + draw + self.starts + show + survey_once
        self.each_step = greet + choose + survey + pay + send + learn + show + record + turn_over + move
        (self.play,) = phases(-1, self.stage_layout(), "step.play")

    def of_agents(self, group: int) -> list[list[Phase]]:
        """Its phases to start, choose, send, learn and show."""
        seat, target = self.seat_of(group), FIRST_GROUP + group
        start, choose = phases(target, seat.linking(world=self.bare_world), "step.start", "step.choose")
        payment = Layout(Part.of(Payment, 1), {})  # the fields that every kind has
        world = self.world.layout.linking(arms=None, drift=None, payment=payment)
        shown: list[Any] = ["step.show"] * self.shows
        if self.shows and "neighbor_signals" in set().union(*self.names_read):
            shown.append(("step.show_signal", bool(self.findings.signal_shape)))
        seat = self.with_neighbors(self.seat.layout.linking(lineage=None))
        seat = seat.linking(agent=self.agents[group].layout.linking(world_seat=seat), world=world)
        if self.job.config.wiring:
            send, learn, *show = phases(target, seat, "step.send", "step.learn", *shown)
            return [[start], [choose], [send] * (self.job.world.values["delivery"].cls is not Delivery), [learn], show]
        return [[start], [choose], [], phases(target, seat, "step.send_and_learn"), []]

    def of_measures(self, world: Layout) -> tuple[list[Phase], list[Phase]]:
        """The phases of each step, and those after the last."""
        config, groups = self.job.config, range(len(self.agents))
        self.counter = self.helper(self.counter_part())
        each_step = [] if self.is_one else self.on(self.counter, ("measures.count_pulls", bool(config.evolution)))
        for page in self.pages:
            each_step += self.of_page(page, world)
        reading = "measures.read_last", tuple(each.name for each in self.read_last)
        seats = [self.seat_of(group) if config.tests else self.bare_seat for group in groups]
        return each_step, [phase for g in groups for phase in phases(FIRST_GROUP + g, seats[g], reading)]

    def of_page(self, page: tuple[Measure, ...], world: Layout) -> list[Phase]:
        config, helper = self.job.config, self.helper(self.accumulator_part(page))
        names, is_mixed = tuple(each.name for each in page), len(self.agents) > 1
        if page[0].of == "world":
            of_arms = {each.name for each in declared_by(config.arms.cls, "world")}
            holders = tuple("arms" if name in of_arms else "drift" for name in names)
            return self.on(
                helper, ("measures.add_world", names, holders), stage=self.stage_layout().linking(worlds=world)
            )
        found = []
        for group, part in enumerate(config.agents):
            own = tuple(each.name if each.read or each.name in rules_measures(part.cls) else "" for each in page)
            seat = self.seat_of(group) if rules_measures(part.cls).keys() & own else self.bare_seat
            if config.evolution:
                seat = self.seat.layout.linking(outbox=None, neighbors=None, agent=seat.slots["agent"].layout)
            adding = ("measures.add_alone", own) if self.is_one else ("measures.add_group", own, bool(config.evolution))
            for function in [adding, *[("measures.add_agents", own)] * self.job.keep_agents]:
                found += self.on(helper, function, count=group + 1 + is_mixed, stage=self.stage_layout(seat))
        return found + (self.on(helper, ("measures.add_everyone", names)) if is_mixed else [])

    def of_trace(self) -> tuple[list[Phase], list[Phase]]:
        return self.on(self.helper(Part.of(state.Tracer, 0, rows=np.zeros((0, 0, 0)))), TRACES[self.job.detail]), []

    def of_evolution(self) -> tuple[list[Phase], list[Phase]]:
        assert self.job.config.evolution
        self.turnover = self.template(self.job.config.evolution)
        breeder = Part.of(state.Breeder, 0, **breeder_values(self.job, self.agents))
        seat = self.with_neighbors(self.seat.layout.linking(outbox=None))
        functions = "evolution.found", "evolution.add_traits", "evolution.turn_over"
        found, *each_step = self.on(
            self.helper(breeder), *functions, stage=self.stage_layout(seat), turnovers=self.turnover.layout
        )
        return [found], each_step

    def helper(self, part: Part) -> int:
        self.helpers.append(self.template(part))
        return len(self.helpers) - 1

    def on(self, helper: int, *functions: Any, count: int = 1, **links: Layout) -> list[Phase]:
        """Phases that work on a helper."""
        self.targets.append((helper, count))
        if self.helpers[helper].layout.cls is state.Accumulator:
            links["counter"] = self.helpers[self.counter].layout
        layout = self.helpers[helper].layout.linking(**{"stage": self.stage_layout()} | links)
        return phases(FIRST_GROUP + len(self.agents) + len(self.targets) - 1, layout, *functions)

    def stage_layout(self, seat: Layout | None = None) -> Layout:
        seat = seat or self.bare_seat
        return self.stage.layout.linking(roster=seat, worlds=self.bare_world.linking(seats=seat))

    def seat_of(self, group: int) -> Layout:
        """With its agent, and with its neighbours if the rule may ask about them."""
        seat = self.bare_seat
        if self.names_read[group] & {*ENTRIES, "sender"}:
            seat = self.with_neighbors(self.seat.layout.linking(outbox=None, lineage=None))
        return seat.linking(agent=self.agents[group].layout.linking(world_seat=seat))

    def with_neighbors(self, seat: Layout) -> Layout:
        neighbors = seat.part("neighbors")
        if "neighbor_signals" not in set().union(*self.names_read):  # so that a reader that was missed cannot compile
            neighbors = neighbors.linking(signal_view=None)
        return seat.linking(neighbors=neighbors.linking(seen=seat))

    def template(self, part: Part) -> Template:
        return Template(part, Layout(part, self.findings.arrays), self.job.config.num_arms)

    def seat_part(self) -> Part:
        config, shape = self.job.config, self.findings.signal_shape
        values: dict[str, Any] = config.seat.values | {"readings": np.zeros(WIDTH)}
        if self.shows:
            entries = {"arm": np.zeros(0, int), "reward": np.zeros(0), "signal": np.zeros((0, *shape))}
            arrays = {f"{name}_entries": array for name, array in entries.items()}
            arrays |= {f"{name}_view": shared(array, array.dtype.type) for name, array in entries.items()}
            arrays |= {"own_signal": np.zeros((1, *shape)), "has_shape": np.zeros(0, int)}
            values["neighbors"] = Part.of(state.WatchedNeighbors, 0, **arrays)
        elif config.wiring:
            values["neighbors"] = Part.of(Neighbors, 0)
        if config.evolution:
            rooms = np.zeros(2 * max(len(self.template(part).arrays) for part in config.agents), int)
            values["lineage"] = Part.of(state.KernelLineage, 0, **values["lineage"].values | {"rooms": rooms})
        return Part.of(state.KernelSeat, 0, **values)

    def stage_part(self) -> Part:
        job, config = self.job, self.job.config
        sizes = (agent.size * group.count for agent, group in zip(self.agents, config.population.groups, strict=True))
        # Contextual rules read all their memory in each step. Others that are large, as with a window, do not.
        lanes = min(max(CACHE_BYTES // (8 * sum(sizes)), 1), LANES) if config.payout.features else LANES
        tables = dict.fromkeys(("opening", "each_step", "closing", "targets"), np.zeros((0, 0), int))
        lists = dict.fromkeys(("kept_steps", "roster_addresses", "starts"), np.zeros(0, int))
        numbers = {"final_step": job.steps, "most_lanes": lanes, "num_groups": len(self.agents)}
        return Part.of(state.Stage, 0, **tables, **lists, **numbers)

    def counter_part(self) -> Part:
        config, tally = self.job.config, np.zeros(self.job.config.num_arms, int)
        pulls, consensus = (
            np.zeros((0, 0, 0), float if config.evolution else int),
            np.zeros((LANES, len(config.reported_spans))),
        )
        arrays = {"pulls": pulls, "consensus": consensus, "tally": tally}
        return Part.of(state.PullCounter, 0, pull_rows=np.zeros(0, int), **arrays)

    def accumulator_part(self, page: tuple[Measure, ...]) -> Part:
        flags = np.full((5, WIDTH), np.nan)
        for i, each in enumerate(page):
            facts = each.per_pull, each.running, each.running == "mean", each is CONSENSUS, each is SHARE
            flags[np.array(list(map(bool, facts))), i] = 1.0
        arrays = dict.fromkeys(("by_group", "by_agent", "moments"), np.zeros((0, 0, 0)))
        arrays |= {"everyone": np.zeros((LANES, state.LAST))}
        return Part.of(state.Accumulator, 0, flags=flags.ravel(), **arrays)

    def units(self) -> list[cache.Unit]:
        return list({id(p.unit): p.unit for p in (self.play, *self.opening, *self.each_step, *self.closing)}.values())

    def load(self) -> Self:
        """Find the address of each phase's function, compiling it if need be."""
        found = {id(unit): cache.addresses(*unit) for unit in self.units()}
        lists = {name: getattr(self, name) for name in ("opening", "each_step", "closing", "starts")}
        self.tables = {
            name: np.array([(found[id(p.unit)][p.function], p.target) for p in own], np.int64).reshape(-1, 2)
            for name, own in (lists | {"play": [self.play]}).items()
        }
        return self


def phases(target: int, layout: Layout, *functions: Any) -> list[Phase]:
    """Functions that are compiled together."""
    unit = functions, layout
    return [Phase(unit, index, target) for index in range(len(functions))]


def pages(measures: Iterable[Measure]) -> list[tuple[Measure, ...]]:
    return list(batched(measures, WIDTH))
