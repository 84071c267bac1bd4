"""The phases that a job's runs go through: those of `TestbedModel.step`, without any that would do nothing."""

from itertools import batched
from typing import Any, NamedTuple, Self

import numpy as np

from bandit_abm.engine.compiled import cache
from bandit_abm.engine.compiled.births import breeder_of
from bandit_abm.engine.compiled.kernels import state
from bandit_abm.engine.compiled.kernels.state import FIRST_GROUP, LANES, WORLDS
from bandit_abm.engine.compiled.layout import Findings, Layout
from bandit_abm.engine.compiled.memory import Template
from bandit_abm.engine.compiled.scratch import WIDTH
from bandit_abm.engine.compiled.templates import Templates
from bandit_abm.engine.job import Job
from bandit_abm.measures.base import Measure, declared_by, rules_measures
from bandit_abm.measures.builtin import COLLISION_RATE, CONSENSUS, REGRET, REWARD, SHARE
from bandit_abm.spec.parts import Part
from bandit_abm.spec.registry import is_builtin
from bandit_abm.world.arms.drift import Drift
from bandit_abm.world.delivery import Delivery
from bandit_abm.world.payment.alone import Payment

TRACES = {"arms": "trace.pool_arms", "trials": "trace.list_trials"}


class Phase(NamedTuple):
    unit: cache.Unit
    function: int  # its index there
    target: int


class Program(Templates):
    def __init__(self, job: Job, findings: Findings) -> None:
        super().__init__(job, findings)
        config, self.groups = job.config, range(len(self.agents))
        self.is_one = config.num_agents == len(self.agents) == 1
        self.helpers: list[Template] = []  # single records, which reach all else through the stage
        self.targets: list[tuple[int, int]] = []  # after the groups': a helper's index, and the count that it is told
        self.pages: list[tuple[Measure, ...]] = []  # the measures that have curves, an accumulator's worth at a time

        self.whole_world = self.world_view("arms", "drift", "payment", seats=self.seat_view("neighbors"))
        names = "step.draw", "step.greet", "step.survey", "step.pay_one" if self.is_one else "step.pay", "step.move"
        draw, greet, survey, pay, move = ([phase] for phase in phases(WORLDS, self.whole_world, *names))
        greet *= job.world.values["payment"].cls.greet is not Payment.greet
        move *= config.drift.cls.move is not Drift.move  # type: ignore[attr-defined]
        self.are_still = not move and is_builtin(config.arms.cls)  # and so one look at the means serves
        survey_once, survey = (survey, []) if self.are_still else ([], survey)
        by_group = list(map(self.of_agents, self.groups))
        self.starts, choose, send, learn, show = ([phase for own in by_group for phase in own[i]] for i in range(5))
        self.closing: list[Phase] = []
        recording = dict.fromkeys(TRACES, self.of_trace) | {"rows": self.of_rows}
        record = recording.get(job.detail, self.of_measures)()
        found, *turn_over = self.of_evolution() if config.evolution else [None]

        self.opening = [*filter(None, [found]), *draw, *self.starts, *show, *survey_once]
        self.each_step = [*greet, *choose, *survey, *pay, *send, *learn, *show, *record, *turn_over, *move]
        self.play = phases(-1, self.stage_view(), "step.play")

    def of_agents(self, group: int) -> list[list[Phase]]:
        """Its phases to start, choose, send, learn and show."""
        target, choosing = FIRST_GROUP + group, self.seat_view(group=group).linking(world=self.world_view())
        start, choose = phases(target, choosing, "step.start", "step.choose")
        world = self.world_view("delivery", payment=Layout(Part.of(Payment, 1), {}))  # which every payment begins as
        seat = self.seat_view("neighbors", "outbox", group=group).linking(world=world)
        if not self.job.config.wiring:
            return [[start], [choose], [], phases(target, seat, "step.send_and_learn"), []]
        signals = ("step.show_signal", bool(self.findings.signal_shape))
        showing = ["step.show"] * self.shows + [signals] * self.shows_signals
        send, learn, *show = phases(target, seat, "step.send", "step.learn", *showing)
        return [[start], [choose], [send] * (world.part("delivery").cls is not Delivery), [learn], show]

    def of_measures(self) -> list[Phase]:
        """The phases of each step. Those that read the measures that have no curve come after the last."""
        config = self.job.config
        # In the order of the seat's fields, which are then loaded as one, and in pages of a vector each.
        measures = sorted(config.measures.values(), key=lambda each: each not in (REWARD, COLLISION_RATE))
        self.pages += batched((each for each in measures if each.title and each.of != "world"), WIDTH)
        self.pages += batched((each for each in measures if each.of == "world"), WIDTH)
        self.read_last = [each for each in measures if not each.title]

        arrays = {"tally": np.zeros(config.num_arms, int), "consensus": np.zeros((LANES, len(config.reported_spans)))}
        pulls = state.outside(float if config.evolution else int, 3)
        self.counter = self.helper(Part.of(state.PullCounter, 0, pulls=pulls, **arrays))
        each_step = [] if self.is_one else self.on(self.counter, ("measures.count_pulls", bool(config.evolution)))
        each_step += [phase for page in self.pages for phase in self.of_page(page)]
        reading = "measures.read_last", tuple(each.name for each in self.read_last)
        seats = [self.seat_view(group=group if config.tests else None) for group in self.groups]
        self.closing += [phases(FIRST_GROUP + group, seats[group], reading)[0] for group in self.groups]
        return each_step

    def of_page(self, page: tuple[Measure, ...]) -> list[Phase]:
        config, names, is_mixed = self.job.config, tuple(each.name for each in page), len(self.agents) > 1
        flags = np.full((5, WIDTH), np.nan)
        for i, each in enumerate(page):
            facts = each.per_pull, each.running, each.running == "mean", each is CONSENSUS, each is SHARE
            flags[list(map(bool, facts)), i] = 1.0
        helper = self.helper(Part.of(state.Accumulator, 0, flags=flags.ravel()))

        def adding(function: Any, stage: Layout, group: int = 0) -> list[Phase]:
            return self.on(helper, function, count=group + 1, stage=stage, counter=self.helpers[self.counter].layout)

        if page[0].of == "world":
            return adding(("measures.add_world", names, self.holders(page)), self.worlds_stage())
        found = []
        for group in self.groups:
            own, stage = self.reading(page, group)
            add = ("measures.add_alone", own) if self.is_one else ("measures.add_group", own, bool(config.evolution))
            found += adding(add, stage, group + is_mixed)
            found += adding(("measures.add_agents", own), stage, group + is_mixed) if self.job.keep_agents else []
        return found + (adding(("measures.add_everyone", names), self.stage_view()) if is_mixed else [])

    def holders(self, page: tuple[Measure, ...]) -> tuple[str, ...]:
        of_arms = declared_by(self.job.config.arms.cls, "world")
        return tuple("arms" if each in of_arms else "drift" for each in page)

    def worlds_stage(self) -> Layout:
        return self.stage_view().linking(worlds=self.whole_world)

    def reading(self, page: tuple[Measure, ...], group: int) -> tuple[tuple[str, ...], Layout]:
        """The names of those measures that a group has, and the view of the stage that it takes to read them."""
        config, declared = self.job.config, rules_measures(self.job.config.agents[group].cls)
        needs_agent = any(each.of_stopping or (each.is_users and each.name in declared) for each in page)
        seat = self.seat_view(*["lineage"] * bool(config.evolution), group=group if needs_agent else None)
        return tuple(each.name if each.read or each.name in declared else "" for each in page), self.stage_view(seat)

    def of_rows(self) -> list[Phase]:
        config, recorder = self.job.config, self.helper(Part.of(state.Recorder, 0))
        measures = [each for each in config.measures.values() if each.over_run and each is not REGRET]
        self.pages += batched((each for each in measures if each.of != "world"), WIDTH)
        self.pages += batched((each for each in measures if each.of == "world"), WIDTH)
        stage = self.stage_view(self.seat_view(*["lineage"] * bool(config.evolution)))
        found = self.on(recorder, "rows.add_regrets", ("rows.note_seats", bool(config.evolution)), stage=stage)
        for i, page in enumerate(self.pages):
            if page[0].of == "world":
                noting = "rows.note_world", tuple(each.name for each in page), self.holders(page), WIDTH * i
                found += self.on(recorder, noting, stage=self.worlds_stage())
            for group in () if page[0].of == "world" else self.groups:
                own, stage = self.reading(page, group)
                found += self.on(recorder, ("rows.note_measures", own, WIDTH * i), count=group + 1, stage=stage)
        return found

    def of_trace(self) -> list[Phase]:
        return self.on(self.helper(Part.of(state.Tracer, 0)), TRACES[self.job.detail])

    def of_evolution(self) -> list[Any]:
        assert self.job.config.evolution
        self.turnover = self.template(self.job.config.evolution)
        breeder = self.helper(breeder_of(self.job, self.agents))
        stage = self.stage_view(self.seat_view("neighbors", "lineage"))
        functions = "evolution.found", "evolution.add_traits", "evolution.turn_over"
        return self.on(breeder, *functions, stage=stage, turnovers=self.turnover.layout)

    def helper(self, part: Part) -> int:
        self.helpers.append(self.template(part))
        return len(self.helpers) - 1

    def on(self, helper: int, *functions: Any, count: int = 1, **links: Layout) -> list[Phase]:
        """Phases that work on a helper."""
        self.targets.append((helper, count))
        layout = self.helpers[helper].layout.linking(**links or {"stage": self.stage_view()})
        return phases(FIRST_GROUP + len(self.agents) + len(self.targets) - 1, layout, *functions)

    def units(self) -> list[cache.Unit]:
        return list({id(p.unit): p.unit for p in (*self.play, *self.opening, *self.each_step, *self.closing)}.values())

    def load(self) -> Self:
        """Find the address of each phase's function, compiling it if need be."""
        found = {id(unit): cache.addresses(*unit) for unit in self.units()}
        self.tables = {
            name: np.array([(found[id(p.unit)][p.function], p.target) for p in getattr(self, name)], int).reshape(-1, 2)
            for name in ("play", "opening", "each_step", "closing", "starts")
        }
        return self


def phases(target: int, layout: Layout, *functions: Any) -> list[Phase]:
    """Functions that are compiled together."""
    unit = functions, layout
    return [Phase(unit, index, target) for index in range(len(functions))]
