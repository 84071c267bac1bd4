"""Many runs of one population, and the steps at which they are measured."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np

from bandit_abm.config import Config
from bandit_abm.engine.compiled.kernels.state import PULL
from bandit_abm.errors import NOTED, InputError, counted, past_horizon
from bandit_abm.measures.base import Measure, declared_by
from bandit_abm.model import TestbedModel
from bandit_abm.spec import limits
from bandit_abm.spec.parts import Commons, Part
from bandit_abm.spec.registry import patches
from bandit_abm.world.neighbors import GridNeighbors
from bandit_abm.world.open_world import OpenWorld
from bandit_abm.world.payment.levelled import levelled
from bandit_abm.world.seat import CONTEXT
from bandit_abm.world.streams import Source

Progress = Callable[[float], None]  # told of the share that is done
Report = Callable[[int], None]  # told of the work done; it may raise to stop it
KEPT_STEPS = {"": 10_000, "curves": 300}  # of the mean over runs, and of each run
KEPT_PULL_ROWS = 100_000  # steps times arms, for each group


@dataclass
class Job:
    config: Config
    runs: int
    steps: int
    seed: int = 0
    measure_from: int = 1
    keep_agents: bool = False
    model: Callable[..., TestbedModel] | None = None  # a subclass, with all its arguments but the run's own
    # For playing it again: see `details`.
    detail: Literal["", "arms", "trials", "curves", "rows"] = ""
    chosen: Sequence[int] | None = None  # the runs to play, if not all
    is_level: bool = False  # every arm pays as if it had the first one's mean
    code: tuple[str, ...] | None = None  # digests of its users' classes, as they were when it was first played
    # For `batch_run`, whose detail is "rows".
    period: int = -1
    seeds: Sequence[tuple[int, int]] | None = None  # each run's own seed, and which of that seed's runs it is

    def __post_init__(self) -> None:
        self.runs = limits.whole("runs", self.runs, 1, limits.RUNS)
        self.steps = limits.whole("steps", self.steps, 1, limits.STEPS)
        self.seed = limits.whole("seed", self.seed, 0, limits.SEED)
        self.measure_from = limits.whole("measure_from", self.measure_from, 1, limits.STEPS)
        if self.config.last_step and self.steps > self.config.last_step:
            raise past_horizon(self.steps, self.config.last_step)
        if self.measure_from > self.steps:
            raise InputError(f"measure_from is {self.measure_from}, after the last step, {self.steps}. Lower it too.")

    def make_model(self, run: int, **more: Any) -> TestbedModel:
        NOTED.update(self.notes)  # whoever plays the job gives them
        make = self.model or partial(TestbedModel, **self.config.arguments)
        seed, number = self.seeds[run] if self.seeds else (self.seed, run)
        model = make(rng=seed, run=number, **more)
        if self.is_level:
            model.world.payment = self.world.values["payment"].build(Commons())
        return model

    def step(self, model: TestbedModel, t: int) -> None:
        """Take a model through step `t`."""
        if not model.running and t <= (model.horizon or t):
            raise InputError(f"{type(model).__name__} stopped after step {t - 1:,}, and each run needs {self.steps:,}.")
        model.step()
        if model.measures.get("step") != t:
            raise InputError(
                f"{type(model).__name__}.step must call super().step() once, and in step {t:,} it did not."
            )

    @property
    def source(self) -> Source:
        return self.seeds or self.seed

    @property
    def world(self) -> Part:
        world = self.config.world
        return (
            Part(world.cls, world.values | {"payment": levelled(world.values["payment"])}) if self.is_level else world
        )

    @property
    def patch(self) -> str:
        """The first member of our classes that it would use, and that has been replaced. Such a job stays in Python."""
        config = self.config
        parts = filter(None, [self.world, config.seat, config.evolution, *config.agents])
        classes = {TestbedModel, OpenWorld, GridNeighbors, *(cls for part in parts for cls in part.classes())}
        return min((f"{owner.__name__}.{name}" for cls in classes for owner, name, _ in patches(cls)), default="")

    @property
    def notes(self) -> list[str]:
        """A subclass of the model has given its own."""
        return [] if self.model else self.config.notes

    @cached_property
    def measures(self) -> dict[str, Measure]:
        """Those that are known beforehand. In a subclass of the model, a newcomer may bring more."""
        of_model = declared_by(getattr(self.model, "func", TestbedModel), "world")
        return self.config.measures | {each.name: each for each in of_model}

    def describe(self) -> str:
        plan = self.config
        text = f"{counted(self.runs, 'run')} of {counted(self.steps, 'step')} on {counted(plan.num_arms, 'arm')}"
        since = f", reward and optimal pulls from step {self.measure_from:,}" if self.measure_from > 1 else ""
        return f"{text}, seed {self.seed}{since}"

    @property
    def pulls(self) -> int:
        return len(self.played_runs) * self.pulls_per_run

    @property
    def pulls_per_run(self) -> int:
        return self.steps * self.config.num_agents

    @property
    def played_runs(self) -> Sequence[int]:
        return range(self.runs) if self.chosen is None else self.chosen

    @property
    def trace_shape(self) -> tuple[int, int]:
        """Of what is noted of one run's pulls."""
        width = PULL + CONTEXT + 1 + len(self.config.payout.features)
        shapes = {"arms": (3, self.config.num_arms), "trials": (self.pulls_per_run, width)}
        return shapes.get(self.detail, (0, 0))

    @property
    def work_per_step(self) -> int:
        """A rough count of the nanoseconds that one step of one run takes, compiled."""
        config, matrix = self.config, len(self.config.payout.features) ** 2 // 8
        return config.num_agents * (config.num_arms * (1 + matrix) + 10) + (10 + matrix) * config.num_edges

    @property
    def rows(self) -> int:
        """The rows of its largest table."""
        if self.detail == "rows":
            steps = 1 if self.period == -1 else len(range(0, self.steps, self.period))
            return self.runs * steps * (self.config.num_agents if self.keep_agents else 1)
        groups = len(self.config.reported_spans)
        per_group = max(self.runs, len(self.pull_steps) * self.config.num_arms, len(self.kept_steps))
        traits = len(self.kept_steps) * sum(map(len, self.config.traits)) if self.config.evolution else 0
        return max(groups * per_group, traits, self.runs * self.config.num_agents * self.keep_agents)

    @cached_property
    def kept_steps(self) -> np.ndarray:
        """The steps that curves hold."""
        if self.detail == "rows":
            return np.array([self.steps]) if self.period == -1 else np.arange(1, self.steps + 1, self.period)
        return np.array([self.steps]) if self.trace_shape[0] else thinned(self.steps, KEPT_STEPS[self.detail]) + 1

    @cached_property
    def pull_steps(self) -> np.ndarray:
        """The kept steps at which each arm's share of the pulls is held too."""
        if self.detail:
            return self.kept_steps[-1:]
        return self.kept_steps[thinned(len(self.kept_steps), KEPT_PULL_ROWS // self.config.num_arms)]

    @cached_property
    def pull_rows(self) -> np.ndarray:
        """For each kept step, its index in `pull_steps`, or their number if it is not one."""
        rows = np.full(len(self.kept_steps), len(self.pull_steps))
        rows[self.kept_steps.searchsorted(self.pull_steps)] = np.arange(len(self.pull_steps))
        return rows


def thinned(length: int, most: int) -> np.ndarray:
    """At most `most` indexes: the first ones, the last, and enough between for a plain or a log axis."""
    if length <= most:
        return np.arange(length)
    first = np.arange(max(most // 10, 2))
    by_ratio = np.geomspace(len(first), length, most // 5).astype(np.int64) - 1
    stride = -(-length // (most // 2))
    return np.unique(np.concatenate([first, by_ratio, np.arange(stride - 1, length, stride), [length - 1]]))


def share_of(progress: Progress | None, done: int, parts: int) -> Progress | None:
    """The progress of one of some equal parts."""
    return (lambda share: progress((done + share) / parts)) if progress else None
