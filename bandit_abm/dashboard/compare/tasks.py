"""Long work, in a thread of its own, which the browser asks after."""

import threading
from concurrent.futures import CancelledError

from bandit_abm.dashboard import limits
from bandit_abm.dashboard.advice import explained
from bandit_abm.experiments.result import Result, file_of

RERUN_FILES = ("estimates.csv", "arms.csv")


class Task:
    """Making one checks it. Work begins at `start`."""

    key: str  # equal keys give equal results
    share, running, error = 0.0, False, ""
    note = "A rule is compiled the first time that it is used, which takes several seconds."

    def start(self) -> None:
        self.running = True
        threading.Thread(target=self._work, name="comparison", daemon=True).start()

    def cancel(self) -> None:
        self.running = False

    def work(self) -> None:
        raise NotImplementedError

    def progress(self, share: float) -> None:
        if not self.running:
            raise CancelledError
        self.share = share

    def _work(self) -> None:
        try:
            self.work()
        except CancelledError:
            pass
        except Exception as error:
            self.error = explained(error)
        finally:
            self.running = False


class Download(Task):
    """One of `RERUN_FILES`."""

    def __init__(self, result: Result, name: str) -> None:
        limits.check_reruns(result.jobs.values())
        self.result, self.key, self.content = result, name, b""
        self.note = f"Playing the runs again, for {name}."

    def work(self) -> None:
        self.result.pool(self.result.jobs, self.key == "estimates.csv", self.progress)
        self.content = file_of(self.result, self.key)
