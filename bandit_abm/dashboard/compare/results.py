"""A tab's comparisons: the work that is running, the latest that finished, and the one that is pinned."""

from typing import Any

from bandit_abm.dashboard.compare.comparison import Comparison
from bandit_abm.dashboard.compare.differences import difference
from bandit_abm.dashboard.compare.report import Report, scaled_with
from bandit_abm.dashboard.compare.tasks import RERUN_FILES, Download, Task
from bandit_abm.errors import InputError


class Results:
    def __init__(self) -> None:
        self.job: Task | None = None
        self.waiting: Task | None = None  # for a download to be made
        self.latest: Comparison | None = None
        self.pinned: Comparison | None = None
        self.failure, self.cancelled = "", False

    def start(self, planned: Task) -> None:
        """It waits for a download. The same job, if it is already running, goes on. Any other gives way."""
        if isinstance(self.job, Download):
            self.waiting = planned
        elif self.job is None or self.job.key != planned.key:
            self.cancel()
            self.job, self.failure, self.cancelled = planned, "", False
            self.pin(self.pinned)
            planned.start()

    def pin(self, comparison: Comparison | None) -> None:
        """The one that is being made takes its colours."""
        self.pinned = comparison
        if isinstance(self.job, Comparison):
            self.job.pinned_colors = comparison.colors if comparison else ()

    def cancel(self) -> None:
        self.waiting = None
        self._collect()
        if self.job:
            self.job.cancel()
            self.job, self.cancelled = None, isinstance(self.job, Comparison)

    def poll(self) -> dict[str, Any]:
        """The reports are large, so they are left out while the job runs."""
        made = self._collect()
        return (self._state() if self.job else self.view()) | made

    def download(self, name: str, pinned: bool) -> dict[str, Any]:
        """A file that takes playing the runs again comes with a later `poll`."""
        result = self.shown(pinned).result
        assert result is not None
        if name not in RERUN_FILES:
            return {"save": name, "bytes": self.shown(pinned).file(name)}
        if self.job:
            raise InputError(f"{name} takes playing the runs again. Wait for the work that is running, or cancel it.")
        self.start(Download(result, name))
        return self.poll()

    def view(self) -> dict[str, Any]:
        return self._state() | {"reports": self._reports()}

    def shown(self, pinned: bool) -> Comparison:
        found = self.pinned if pinned else self.latest
        assert found is not None
        return found

    def _collect(self) -> dict[str, Any]:
        """Take in work that has ended. For a download, it gives the file, or why there is none."""
        if self.job is None or self.job.running:
            return {}
        done, self.job = self.job, None
        if isinstance(done, Download):
            if self.waiting:
                self.start(self.waiting)
            return {"notice": done.error} if done.error else {"save": done.key, "bytes": done.content}
        assert isinstance(done, Comparison)
        self.latest, self.failure = done if done.report else self.latest, done.error
        return {}

    def _state(self) -> dict[str, Any]:
        then = " The comparison starts after that." * bool(self.waiting)
        work = {"progress": self.job.share, "doing": self.job.note + then} if self.job else {"progress": None}
        return work | {"failure": self.failure, "cancelled": self.cancelled}

    def _reports(self) -> list[Report]:
        latest, pinned = self.latest, self.pinned
        if latest is None or latest.report is None:
            return []
        if pinned is None or pinned.report is None or pinned is latest:
            return [latest.report | {"pinned": pinned is latest, "differs": ""}]
        return [
            scaled_with(pinned.report, latest.report)
            | {"pinned": True, "differs": difference(pinned.facts, latest.facts)},
            scaled_with(latest.report, pinned.report)
            | {"pinned": False, "differs": difference(latest.facts, pinned.facts)},
        ]
