"""The part of the kernel that notes each pull, when a job is played again for its details."""

from typing import Any

from bandit_abm.world.samples import add_result

KIND, AGENT, ARM, REWARD, CONTEXT = range(5)  # a pull's numbers on the tape


def pool(stages: Any, count: int) -> None:
    stage = stages[0]
    for run in range(stage.first_run, stage.first_run + stage.lanes):
        for seat in stage.worlds[run].seats:
            add_result(stage.tape[run], seat.arm, seat.reward)


def tape(stages: Any, count: int) -> None:
    stage = stages[0]
    for run in range(stage.first_run, stage.first_run + stage.lanes):
        seats = stage.worlds[run].seats
        for i in range(len(seats)):
            note(seats[i], stage.tape[run, (stage.t - 1) * len(seats) + i])


def note(seat: Any, row: Any) -> None:
    row[KIND], row[AGENT], row[ARM], row[REWARD] = seat.kind, seat.agent_id, seat.arm, seat.reward
    if seat.visitor is not None:
        row[CONTEXT:] = seat.visitor.context[1:]
