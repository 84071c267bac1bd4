"""Feeds one rule a log, compiled where that agrees with Python."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from bandit_abm.agents import BanditAgent
from bandit_abm.agents.thompson import PosteriorAgent
from bandit_abm.data.log import Log
from bandit_abm.engine.compiled import cache, scratch
from bandit_abm.engine.compiled.layout import Findings, Layout
from bandit_abm.engine.compiled.memory import Records, Template
from bandit_abm.engine.job import Job, Progress, Report
from bandit_abm.engine.replay.reader import Reader
from bandit_abm.engine.runs import BLOCK_BYTES
from bandit_abm.engine.scheduling import scheduler
from bandit_abm.engine.scheduling.work import Work
from bandit_abm.engine.verify import snapshots
from bandit_abm.engine.verify.agreement import Check, Verdict, require_same
from bandit_abm.entry import Recipe
from bandit_abm.spec.parts import Commons, Part, shared
from bandit_abm.world import streams

CHECKED_ROWS = 1_000
SLOW_PIECES = 50  # of work in Python. Each that goes to another process carries a copy of the log


@dataclass
class Passes:
    """Fresh agents, each with its own rows, generator and drawn parameters."""

    spans: np.ndarray  # the first row of each, and the one after its last
    states: np.ndarray
    parameters: dict[str, np.ndarray]
    settings: dict[str, np.ndarray] = field(default_factory=dict)  # whole numbers, for fields of their readers

    def __getitem__(self, some: slice | np.ndarray) -> "Passes":
        parameters, settings = ({k: v[some] for k, v in each.items()} for each in (self.parameters, self.settings))
        return Passes(self.spans[some], self.states[some], parameters, settings)

    @classmethod
    def of(cls, job: Job, runs: range, rows: int) -> "Passes":
        """The agents of these runs of a job, on the log's first rows."""
        drawn = job.config.drawn_parameters(0, job.seed, runs)
        states = streams.states(job.seed, streams.CHOICES, runs, 1)[:, 0]
        return cls(np.tile([0, rows], (len(runs), 1)), states, {name: v[:, 0] for name, v in drawn.items()})


class Replay(Work):
    """The work of `task(replay, some_items)` for all the items.

    `job` has one agent, on arms that are like the log's, and `way` names one of the reader's methods. A compiled piece
    has `at_once` items. Without that, the task is taken to be mostly Python, whatever the rule.
    """

    seat: type[Reader] = Reader
    outputs: tuple[str, ...] = ()  # of the reader's fields
    row_shape: tuple[int, ...] = ()  # of what it notes of a row
    hidden: tuple[str, ...] = ()  # the agent's fields that the log cannot fill

    def __init__(
        self, job: Job, log: Log, way: str, task: Callable[..., Any], items: Sequence[Any], at_once: int | None = None
    ) -> None:
        super().__init__(job, len(items))
        self.log, self.way, self.task, self.items, self.at_once = log, way, task, items, at_once
        self.rule, self.kept_bytes, self.is_checked = job.config.agents[0], 0, False

    @property
    def holds_lock(self) -> bool:
        return self.in_python or self.at_once is None

    def verify(self) -> Verdict:
        was_checked, self.is_checked = self.is_checked, True
        return self.verdict if was_checked else LogCheck(self).verdict()

    def pieces(self) -> Iterator[Sequence[Any]]:
        size = -(-len(self.items) // SLOW_PIECES) if self.holds_lock else max(self.at_once or 1, 1)
        return (self.items[first : first + size] for first in range(0, len(self.items), size))

    def play(self, items: Sequence[Any], report: Report) -> Any:
        result = self.task(self, items)
        report(len(items))
        return result

    def read(self, passes: Passes, by_row: np.ndarray | None = None) -> np.ndarray:
        """A row for each of `outputs`, with a column for each pass. The readers' notes go in `by_row`."""
        found = np.zeros((len(self.outputs), len(passes.spans)))
        if self.in_python:
            for i in range(len(passes.spans)):
                reader = self.read_in_python(passes[i : i + 1], by_row)
                found[:, i] = [getattr(reader, name) for name in self.outputs]
            return found
        agent, reader_template, _ = self.compiled
        size = max(1, BLOCK_BYTES // (8 * (agent.size + reader_template.size) + self.kept_bytes))
        for some in (slice(first, first + size) for first in range(0, len(passes.spans), size)):
            readers = self.read_compiled(passes[some], by_row)
            found[:, some] = [readers[name] for name in self.outputs]
        return found

    def agent_after(self, one: Passes) -> BanditAgent:
        """The agent of one pass as it ends, in Python."""
        if self.in_python:
            return self.read_in_python(one, None).agent
        readers = self.read_compiled(one, None)
        agent = self.read_in_python(Passes(0 * one.spans, one.states, one.parameters), None).agent
        for owner, name, value in snapshots.fields_at(readers["agent"][0], self.compiled[0].layout, agent):
            setattr(owner, name, value)
        agent.world_seat.total_reward = readers["total_reward"].item()
        return agent

    @cached_property
    def model(self) -> Any:
        return self.job.make_model(0, collect_agents=False)

    @cached_property
    def values(self) -> dict[str, Any]:
        """That a reader starts with."""
        cls, log = self.rule.cls, self.log
        only_draws = issubclass(cls, PosteriorAgent) and not self.job.config.users_classes  # slowly, and notes nothing
        return {
            "neighbors": self.job.config.seat.values["neighbors"],
            "arms": shared(log.arms, np.int64),
            "rewards": shared(log.rewards, float),
            "contexts": shared(log.contexts, float),
            "must_choose": cls.choose is not BanditAgent.choose and not only_draws,  # type: ignore[attr-defined]
            "by_row": np.zeros((0, *self.row_shape)),
        }

    def read_in_python(self, one: Passes, by_row: np.ndarray | None) -> Reader:
        (group,), ((first, last),) = self.job.config.population.groups, one.spans.tolist()
        drawn = {name: v[0].copy() if v.ndim > 1 else v[0].item() for name, v in one.parameters.items()}
        self.model.commons = Commons()
        agent = self.model.world.entry.make_agent(Recipe(group.spec, group.label, drawn))
        for name in self.hidden:
            delattr(agent, name)
        own = {"agent": agent, "rng": streams.generator(one.states[0]), "first": first, "last": last}
        own |= {name: v[0].item() for name, v in one.settings.items()} | ({} if by_row is None else {"by_row": by_row})
        reader = agent.world_seat = Part.of(self.seat, 0, **self.values).build(Commons(), **own)
        with np.errstate(all="ignore"):
            agent._as_itself(reader.begin)
            agent._as_itself(self.walk, reader)
        self.model.commons.check()
        agent.remove()
        return reader

    def walk(self, reader: Any) -> None:
        """What the kernel of its `way` does, in Python."""
        for row in range(reader.first, reader.last):
            getattr(reader, self.way)(row)

    def compiled_values(self, agent: Layout) -> dict[str, Any]:
        return self.values

    def load(self) -> None:
        k = self.job.config.num_arms
        agent = Template(
            self.rule, Layout(self.rule, self.verdict.findings.arrays).linking(**dict.fromkeys(self.hidden)), k
        )
        part = Part.of(self.seat, 0, **self.compiled_values(agent.layout))
        reader = Template(part, layout := Layout(part, {}), k)
        layout = layout.linking(agent=agent.layout.linking(world_seat=layout))
        self.compiled = agent, reader, *cache.addresses((f"log.{self.way}",), layout)

    def read_compiled(self, passes: Passes, by_row: np.ndarray | None) -> Records:
        """The readers. The arrays that their agents made are valid until this thread next plays."""
        (agent, reader, function), count, memory = self.compiled, len(passes.spans), scratch.fresh()
        readers, agents = Records(reader, count), Records(agent, count)
        readers.pointed["agent"] = agents.rows
        agents.set("world_seat", readers.addresses)
        for name, values in passes.parameters.items():
            agents.set(name, np.ascontiguousarray(values))
        first, last = passes.spans.T
        own = {"agent": agents.addresses, "rng": passes.states, "first": first, "last": last}
        for name, values in (own | passes.settings).items():
            readers.set(name, values)
        if by_row is not None:
            readers.point("by_row", by_row)
        scratch.call(function, memory, readers.addresses)
        self.kept_bytes = max(self.kept_bytes, scratch.kept_bytes(memory) // count)
        return readers

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name not in ("model", "values")}


class LogCheck(Check):
    """It compares the two on the log's first rows, in stretches no longer than the rule's horizon."""

    def __init__(self, replay: Replay) -> None:
        super().__init__(replay.job)
        self.replay, self.by_row = replay, np.zeros((2, CHECKED_ROWS, *replay.row_shape))

    def play_in_python(self) -> list[Any]:
        checked = min(CHECKED_ROWS, len(self.replay.log.arms))
        rows = min(checked, self.job.steps)
        self.passes = passes = Passes.of(self.job, range(checked // rows if rows else 1), rows)
        passes.spans += rows * np.arange(len(passes.spans))[:, None]
        self.readers = [self.replay.read_in_python(passes[i : i + 1], self.by_row[0]) for i in range(len(passes.spans))]
        return [reader.agent for reader in self.readers]

    def play_compiled(self, findings: Findings) -> int:
        replay, when = self.replay, "in a check on the first rows"
        replay.verdict = Verdict(findings=findings)
        replay.load()
        compiled = replay.read_compiled(self.passes, self.by_row[1])
        require_same("choices", self.by_row[0], self.by_row[1], when)
        for name in replay.outputs:
            require_same(name, [getattr(each, name) for each in self.readers], compiled[name], when)
        for reader, record in zip(self.readers, compiled["agent"], strict=True):
            for owner, name, value in snapshots.fields_at(record, replay.compiled[0].layout, reader.agent):
                require_same(name, getattr(owner, name), value, when)
        return replay.kept_bytes


def results_of(replay: Replay, workers: int | None = None, progress: Progress | None = None) -> list[Any]:
    """What the task gave for each piece."""
    told = replay.note  # a replay may be played again and again
    return scheduler.run(
        [replay], scheduler.Pile, workers, progress, lambda note: None if note == told else scheduler.to_stderr(note)
    )[0].results
