"""Feeds one rule a log, compiled where that agrees with Python."""

import sys
import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bandit_abm.agents import BanditAgent
from bandit_abm.agents.thompson import PosteriorAgent
from bandit_abm.data.log import Log
from bandit_abm.engine.compiled import cache, scratch
from bandit_abm.engine.compiled.block import UNIT
from bandit_abm.engine.compiled.layout import NUMBERS, Arrays, Layout, Uncompilable, arrays_of
from bandit_abm.engine.compiled.memory import Records, Template
from bandit_abm.engine.job import Job
from bandit_abm.engine.replay.reader import Reader
from bandit_abm.engine.scheduling.scheduler import BLOCK_BYTES, IN_MESA, PREPARING
from bandit_abm.engine.verify import snapshots, users_code
from bandit_abm.engine.verify.agreement import ONLY_IN_PYTHON
from bandit_abm.spec.fields import fields_of
from bandit_abm.spec.parts import Commons, Part, shared
from bandit_abm.spec.registry import users_members
from bandit_abm.world import streams

TRIAL_ROWS = 1_000


@dataclass
class Passes:
    """Fresh agents, each with its own rows, generator and drawn parameters."""

    spans: np.ndarray  # the first row of each, and the one after its last
    states: np.ndarray
    parameters: dict[str, np.ndarray]

    def __getitem__(self, some: slice) -> "Passes":
        return Passes(self.spans[some], self.states[some], {k: v[some] for k, v in self.parameters.items()})

    @classmethod
    def of(cls, job: Job, runs: range, rows: int) -> "Passes":
        """The agents of these runs of a job, on the log's first rows."""
        drawn = job.config.drawn_parameters(0, job.seed, runs)
        states = streams.states(job.seed, streams.CHOICES, runs, 1)[:, 0]
        return cls(np.tile([0, rows], (len(runs), 1)), states, {name: v[:, 0] for name, v in drawn.items()})


class Replay:
    """`way` names one of the reader's methods. `job` has one agent, on arms that are like the log's."""

    def __init__(self, job: Job, log: Log, way: str, compiled: bool = True) -> None:
        self.job, self.log, self.way, self.rule = job, log, way, job.config.agents[0]
        cls, self.is_compiled, self.kept_bytes = job.config.population.groups[0].spec.cls, compiled, 0
        own = [f for f in fields_of(cls).values() if f.name not in fields_of(BanditAgent)]
        self.numbers = ["t", *(f.name for f in own if f.is_state and f.kind in NUMBERS)]
        only_draws = issubclass(cls, PosteriorAgent) and not job.config.users_classes  # slowly, and notes nothing
        self.values = job.config.seat.values | {
            "arms": shared(log.arms, np.int64),
            "rewards": shared(log.rewards, float),
            "contexts": shared(log.contexts, float),
            "visitor": None,
            "must_choose": cls.choose is not BanditAgent.choose and not only_draws,
            "matches": np.zeros(0, int),
            "neighbor_arms": np.zeros(0, int),
            "neighbor_rewards": np.zeros(0),
            "neighbor_signals": np.zeros(0),
        }
        try:
            if compiled:
                self.try_both_ways() if job.config.users_classes else self.compile({})
        except Uncompilable as objection:
            self.give_up(objection)

    def play(self, passes: Passes, matches: np.ndarray | None = None) -> np.ndarray:
        """Each pass's log-likelihood and number of impossible choices, as two rows. It adds to `matches`."""
        found, before = np.zeros((2, len(passes.spans))), matches is not None and matches.copy()
        try:
            if self.is_compiled:
                size = max(1, BLOCK_BYTES // (8 * (self.agent.size + self.reader.size) + self.kept_bytes))
                for some in (slice(first, first + size) for first in range(0, len(passes.spans), size)):
                    readers = self.play_compiled(passes[some], matches)
                    found[:, some] = readers["log_likelihood"], readers["impossible"]
                return found
        except Uncompilable as objection:
            self.give_up(objection)
            if matches is not None:
                matches[:] = before
        for i in range(len(passes.spans)):
            reader = self.play_in_python(passes[i : i + 1], matches)
            found[:, i] = reader.log_likelihood, reader.impossible
        return found

    def agent_after(self, one: Passes) -> BanditAgent:
        """The agent of one pass as it ends, in Python."""
        try:
            if self.is_compiled:
                readers = self.play_compiled(one, None)
                agent = self.play_in_python(Passes(0 * one.spans, one.states, one.parameters), None).agent
                for owner, name, value in snapshots.fields_at(readers["agent"][0], self.agent.layout, agent):
                    setattr(owner, name, value)
                for name in ("stopped_at", "shipped_arm", "total_reward"):
                    setattr(agent.world_seat, name, readers[name].item())
                return agent
        except Uncompilable as objection:
            self.give_up(objection)
        return self.play_in_python(one, None).agent

    def give_up(self, objection: Uncompilable) -> None:
        with PREPARING:
            if self.is_compiled:
                name, self.is_compiled = self.rule.cls.__name__, False
                print(
                    f"note: {name} runs in Python, which is far slower, because {objection.explain()}", file=sys.stderr
                )

    @cached_property
    def model(self) -> Any:
        return self.job.make_model(0, collect_agents=False)

    def play_in_python(self, one: Passes, matches: np.ndarray | None) -> Reader:
        (group,), ((first, last),) = self.job.config.population.groups, one.spans.tolist()
        drawn = {name: v[0].copy() if v.ndim > 1 else v[0].item() for name, v in one.parameters.items()}
        with IN_MESA, np.errstate(all="ignore"):
            self.model.commons = Commons()
            agent = group.spec.cls.from_population(self.model, group.spec, group.label, drawn)
            own = {"agent": agent, "rng": streams.generator(one.states[0]), "matches": matches}
            reader = agent.world_seat = Part.of(Reader, 0, **self.values).build(Commons(), **own)
            reader.begin()
            for row in range(first, last):
                kept = {name: getattr(agent, name) for name in self.numbers}
                if getattr(reader, self.way)(row) is False:
                    vars(agent).update(kept)
            agent.remove()
        return reader

    def compile(self, arrays: Arrays) -> None:
        k = self.job.config.num_arms
        self.agent = Template(self.rule, Layout(self.rule, arrays), k)
        slots = [slot for name, slot in self.agent.layout.slots.items() if name in self.numbers]
        words = np.array([slot.offset + i for slot in slots for i in range(slot.words)], np.int64)
        with PREPARING:
            part = Part.of(Reader, 0, **self.values, numbers=shared(words, np.int64), kept=words)
            self.reader = Template(part, layout := Layout(part, {}), k)
            layout = layout.linking(agent=self.agent.layout.linking(world_seat=layout))
            self.unit = UNIT(*cache.addresses((self.way,), layout))

    def play_compiled(self, passes: Passes, matches: np.ndarray | None) -> Records:
        """The readers. The arrays that their agents made are valid until this thread next plays."""
        count, memory, result = len(passes.spans), scratch.fresh(), np.zeros(1)
        readers, agents = Records(self.reader, count), Records(self.agent, count)
        readers.borrowed.append(agents)
        agents.set("world_seat", readers.addresses)
        for name, values in passes.parameters.items():
            agents.set(name, np.ascontiguousarray(values))
        first, last = passes.spans.T
        for name, values in {"agent": agents.addresses, "rng": passes.states, "first": first, "last": last}.items():
            readers.set(name, values)
        if matches is not None:
            readers.point("matches", matches, 0, len(matches))
        if self.unit(result.ctypes.data, memory.ctypes.data, readers.addresses.ctypes.data, count) > 0:
            raise Uncompilable(*scratch.last_error(memory))
        self.kept_bytes = max(self.kept_bytes, scratch.kept_bytes(memory) // count)
        return readers

    def try_both_ways(self) -> None:
        """Compare the two on the log's first rows, in stretches no longer than the rule's horizon."""
        rows = min(TRIAL_ROWS, self.job.steps)
        passes = Passes.of(self.job, range(min(TRIAL_ROWS, len(self.log.arms)) // rows), rows)
        passes.spans += rows * np.arange(len(passes.spans))[:, None]
        matches = np.zeros((2, TRIAL_ROWS), int)
        # Python goes first, so that a plain mistake in a class is met as Python's own error.
        with users_code.leaving_no_trace(self.job), warnings.catch_warnings(action="ignore"):
            pythons = [self.play_in_python(passes[i : i + 1], matches[0]) for i in range(len(passes.spans))]
        for name in ONLY_IN_PYTHON.keys() & users_members(self.rule.cls)[0].keys():
            raise Uncompilable(ONLY_IN_PYTHON[name])
        self.compile({self.rule.cls: dict(form for reader in pythons for form in arrays_of(reader.agent))})
        readers = self.play_compiled(passes, matches[1])
        pairs: list[tuple[Any, ...]] = [("choices", *matches)]
        pairs.append(("likelihood", [reader.log_likelihood for reader in pythons], readers["log_likelihood"]))
        for reader, record in zip(pythons, readers["agent"], strict=True):
            fields = snapshots.fields_at(record, self.agent.layout, reader.agent)
            pairs += [(name, getattr(owner, name), value) for owner, name, value in fields]
        for name, *both in pairs:
            a, b = (np.array(each, float) for each in both)
            if a.shape != b.shape or not np.allclose(a, b, rtol=1e-9, atol=0, equal_nan=True):
                raise Uncompilable(f"gave other numbers compiled than in Python ({name}), in a trial on the first rows")
