"""What a study costs beyond its bare `compare` calls, for figure 2.6."""

import tempfile

from timing import fastest, print_table, process

from bandit_abm import compare, run_study
from bandit_abm.studies.run import Study

NAME = "figure-2.6"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:

        def empty() -> str:
            """A new folder each time, so that nothing is resumed."""
            return tempfile.mkdtemp(dir=scratch)

        write_up = Study(NAME, empty()).simulate()  # which also warms the compile cache
        # The same work: the 26 settings, and the fresh runs of each rule's best.
        jobs = [setting.job for setting in write_up.grid.settings + write_up.best]
        calls = [(job.config.population.text, job.runs, job.steps, job.seed) for job in jobs]
        bare, stored, whole, bare_process, whole_process = fastest(
            lambda: [compare(*call).summary for call in calls],
            lambda: Study(NAME, empty()).simulate(),
            lambda: run_study(NAME, empty()),
            lambda: process("-c", f"from bandit_abm import compare\nfor call in {calls}: compare(*call).summary"),
            lambda: process("-m", "bandit_abm", "study", NAME),
        )
    rows = [
        ("planned, simulated and stored", stored, bare),
        ("with tables, figures and report", whole, bare),
        ("as a whole process", whole_process, bare_process),
    ]
    print_table(
        [NAME, "study", f"its {len(calls)} bare `compare` calls", "extra"],
        [(title, f"{a:.2f} s", f"{b:.2f} s", f"{a - b:+.2f} s ({a / b - 1:+.0%})") for title, a, b in rows],
    )


if __name__ == "__main__":
    main()
