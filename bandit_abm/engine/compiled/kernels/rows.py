"""Notes what the model's collector would, for `batch_run`."""

import math
from typing import Any

from bandit_abm.engine.compiled.kernels.measures import seats_reader, world_reader
from bandit_abm.engine.compiled.kernels.state import AGENT, ARM_PULLED, GROUP, OWN_REGRET, READINGS
from bandit_abm.engine.compiled.layout import Layout
from bandit_abm.engine.compiler.codegen.keeping import first_free, may_rebind, tidy
from bandit_abm.engine.compiler.forms.vectors import store


def add_regrets(recorders: Any, count: int) -> None:
    """Each group's mean gap, with the very rounding of Python's `sum`."""
    recorder = recorders[0]
    stage = recorder.stage
    for lane in range(stage.lanes):
        run = stage.first_run + lane
        for group in range(recorder.regrets.shape[1]):
            seats, total, lost = stage.members(group - 1, lane) if group else stage.worlds[run].seats, 0.0, 0.0
            for seat in seats:
                rounded = total + seat.gap
                taken = rounded - total
                total, lost = rounded, lost + ((total - (rounded - taken)) + (seat.gap - taken))
            recorder.regrets[run, group] += (total + lost) / len(seats) if len(seats) else math.nan
            if stage.is_kept:
                recorder.by_step[run, stage.row - stage.first_row, group] = recorder.regrets[run, group]


def note_seats(layout: Layout, evolves: bool) -> Any:
    """A row ends with the seat's traits."""

    def note_traits(row: Any, seat: Any) -> None:
        row[len(row) - len(seat.lineage.traits) :] = seat.lineage.traits

    more = note_traits if evolves else lambda row, seat: None

    def note(recorders: Any, count: int) -> None:
        stage = recorders[0].stage
        for run in range(stage.first_run, stage.first_run + stage.lanes * stage.is_kept):
            for seat in stage.worlds[run].seats:
                row = recorders[0].by_seat[run, stage.row - stage.first_row, seat.place]
                row[GROUP], row[AGENT] = seat.group_number, seat.agent_id
                row[ARM_PULLED], row[OWN_REGRET] = seat.arm, seat.regret
                more(row, seat)

    return note


def note_measures(layout: Layout, names: tuple[str, ...], at: int) -> Any:
    """In place of a count, it is told its group, from 1."""
    read = seats_reader(layout.part("stage").part("roster"), names)

    def note(recorders: Any, number: int) -> None:
        stage, free = recorders[0].stage, first_free()
        for lane in range(stage.lanes * stage.is_kept):
            rows = recorders[0].by_seat[stage.first_run + lane, stage.row - stage.first_row]
            for seat in stage.members(number - 1, lane):
                store(rows[seat.place], READINGS + at, read(seat))
                tidy(free, may_rebind())

    return note


def note_world(layout: Layout, names: tuple[str, ...], holders: tuple[str, ...], at: int) -> Any:
    read = world_reader(layout, names, holders)

    def note(recorders: Any, count: int) -> None:
        recorder, free = recorders[0], first_free()
        stage = recorder.stage
        for run in range(stage.first_run, stage.first_run + stage.lanes * stage.is_kept):
            row = recorder.by_step[run, stage.row - stage.first_row]
            store(row, recorder.regrets.shape[1] + at, read(stage.worlds[run]))
            tidy(free, may_rebind())

    return note
