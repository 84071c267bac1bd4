"""Notes each pull, when a job is played again for its details."""

from typing import Any

from bandit_abm.engine.compiled.kernels.state import AGENT, GROUP, PULL
from bandit_abm.world.samples import add_result


def pool_arms(tracers: Any, count: int) -> None:
    stage = tracers[0].stage
    for run in range(stage.first_run, stage.first_run + stage.lanes):
        for seat in stage.worlds[run].seats:
            add_result(tracers[0].rows[run], seat.arm, seat.reward)


def list_trials(tracers: Any, count: int) -> None:
    stage = tracers[0].stage
    for run in range(stage.first_run, stage.first_run + stage.lanes):
        seats, rows = stage.worlds[run].seats, tracers[0].rows[run]
        for seat in seats:
            i = (stage.t - 1) * len(seats) + seat.place
            rows[i, GROUP], rows[i, AGENT] = seat.group_number, seat.agent_id
            seat.write(rows[:, PULL:], i)
