"""What the scheduler needs to know of some work: a job's runs, or a rule's passes over a log."""

from collections.abc import Iterable, Sequence
from typing import Any

from bandit_abm.engine.compiled.cache import NumbaFailure, Unit
from bandit_abm.engine.job import Job, Report
from bandit_abm.engine.verify.agreement import Verdict


class Work:
    slow_place = "Python"  # as a note calls it

    def __init__(self, job: Job, size: int) -> None:
        self.job, self.size = job, size  # in the units that `play` reports
        self.verdict = Verdict()
        self.compiled: Any = None  # what `load` makes

    def verify(self) -> Verdict:
        """Whether it may run compiled."""
        raise NotImplementedError

    def units(self) -> list[Unit]:
        """Those that are worth compiling ahead, on several cores."""
        return []

    def load(self) -> None:
        """Compile it, or find it compiled."""
        raise NotImplementedError

    def pieces(self) -> Iterable[Sequence[Any]]:
        raise NotImplementedError

    def play(self, piece: Any, report: Report) -> Any:
        raise NotImplementedError

    @property
    def in_python(self) -> bool:
        return bool(self.job.model or self.verdict.objection)

    @property
    def holds_lock(self) -> bool:
        """Whether so much of it is Python that only processes can share it."""
        return self.in_python

    @property
    def note(self) -> str:
        """Why it is not compiled, if that was not asked for."""
        if not (objection := self.verdict.objection):
            return ""
        suspects = [] if isinstance(objection, NumbaFailure) else self.job.config.users_classes
        names = " or ".join(cls.__name__ for cls in suspects) or "the job"
        return f"note: {names} runs in {self.slow_place}, which is far slower, because {objection.explain()}"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"compiled": None}
