"""A tab's comparisons: the one that is running, the latest that finished, and the one that is pinned."""

from typing import Any

from bandit_abm.dashboard.comparison import Comparison
from bandit_abm.dashboard.report import Report, scaled_with


class Results:
    def __init__(self) -> None:
        self.job: Comparison | None = None
        self.latest: Comparison | None = None
        self.pinned: Comparison | None = None
        self.failure, self.cancelled = "", False

    def start(self, planned: Comparison) -> None:
        """A job that is already running goes on. Any other gives way."""
        if self.job is None or self.job.key != planned.key:
            self.cancel()
            self.job, self.failure, self.cancelled = planned, "", False
            planned.start()

    def cancel(self) -> None:
        self._collect()
        if self.job:
            self.job.cancel()
            self.job, self.cancelled = None, True

    def poll(self) -> dict[str, Any]:
        """The reports are large, so they are left out while the job runs."""
        self._collect()
        return self._state() if self.job else self.view()

    def view(self) -> dict[str, Any]:
        return self._state() | {"reports": self._reports()}

    def shown(self, pinned: bool) -> Comparison:
        found = self.pinned if pinned else self.latest
        assert found is not None
        return found

    def _collect(self) -> None:
        if self.job and not self.job.running:
            self.latest, self.failure = self.job if self.job.report else self.latest, self.job.error
            self.job = None

    def _state(self) -> dict[str, Any]:
        return {"progress": self.job.share if self.job else None, "failure": self.failure, "cancelled": self.cancelled}

    def _reports(self) -> list[Report]:
        latest, pinned = self.latest, self.pinned
        if latest is None or latest.report is None:
            return []
        if pinned is None or pinned.report is None or pinned is latest:
            return [latest.report | {"pinned": pinned is latest, "differs": ""}]
        return [
            scaled_with(pinned.report, latest.report) | {"pinned": True, "differs": difference(pinned, latest)},
            scaled_with(latest.report, pinned.report) | {"pinned": False, "differs": difference(latest, pinned)},
        ]


def difference(own: Comparison, other: Comparison) -> str:
    """Such as "network: cycle". Populations need no mention, since each table names its own."""
    names = [name for name in own.settings | other.settings if own.settings.get(name) != other.settings.get(name)]
    if not names and own.command == other.command and own.key != other.key:
        return "another version of the file"
    return "; ".join(f"{name}: {own.settings.get(name, 'not set')}" for name in names)
