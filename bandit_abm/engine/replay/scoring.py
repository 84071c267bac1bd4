"""Replays of an experiment, which give the likelihood of its choices."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from bandit_abm.data.choices import Choices
from bandit_abm.engine.job import Job
from bandit_abm.engine.replay.reader import Reader
from bandit_abm.engine.replay.replay import Passes, Replay
from bandit_abm.engine.replay.scorer import Scorer
from bandit_abm.errors import InputError
from bandit_abm.spec.parts import shared

# What a rule misses when it reads each of these, since a scorer has no `neighbors`.
UNSEEN = {"arms": "neighbor_arms", "rewards": "neighbor_rewards", "signals": "neighbor_signals", "sender": "sender"}


class Scoring(Replay):
    """It is checked once, and may then be given one task after another."""

    seat = Scorer
    outputs = ("log_likelihood", "impossible")
    log: Choices

    def __init__(self, job: Job, log: Choices) -> None:
        super().__init__(job, log, "weigh", lambda *_: None, ())
        self.row_shape = (1 + len(log.names),)
        self.hidden = ("neighbor_counts",) if log.others is None else ()

    def assign(self, task: Callable[..., Any], items: Sequence[Any], at_once: int | None = None) -> None:
        self.task, self.items, self.size, self.at_once = task, items, len(items), at_once

    @cached_property
    def values(self) -> dict[str, Any]:
        log, own = self.log, {"neighbors": None, "scored": shared(self.log.scored, bool)}
        if log.offered is not None:
            own["offered"] = shared(log.offered, bool)
        if log.others is not None:
            own["others"] = shared(log.others, float)
        return super().values | own

    def read_in_python(self, one: Passes, by_row: np.ndarray | None) -> Reader:
        try:
            return super().read_in_python(one, by_row)
        except AttributeError as error:
            rule = self.job.config.population.groups[0].spec.cls.notation_name
            if error.name in self.hidden:
                raise InputError(
                    f"{rule} reads neighbor_counts, and the data says nothing of neighbours. Give others=, a column"
                    " for each arm with how many others the subject saw on it."
                ) from None
            if error.obj is None and error.name in UNSEEN:
                raise InputError(
                    f"{rule} reads {UNSEEN[error.name]}, which the data does not hold. A fit knows only"
                    " neighbor_counts, from the columns in others=."
                ) from None
            raise

    def check_in_python(self) -> None:
        """Our own rules are compiled unchecked, so this is where one that needs neighbours is refused."""
        self.read_in_python(Passes.of(self.job, range(1), int((self.log.arms >= 0).argmax()) + 1), None)
