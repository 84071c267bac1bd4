"""The rows that a job's runs start from, and the views of them that units are compiled for."""

from functools import cache
from typing import Any

import numpy as np

from bandit_abm.engine.compiled.kernels import state
from bandit_abm.engine.compiled.layout import Findings, Layout
from bandit_abm.engine.compiled.memory import Template
from bandit_abm.engine.job import Job
from bandit_abm.engine.verify.users_code import names_read_by
from bandit_abm.spec.parts import Part, shared
from bandit_abm.spec.registry import is_builtin
from bandit_abm.world.neighbors import Neighbors

CACHE_BYTES = 16_384  # the part of the fastest cache that the agents of the runs under way may take
ENTRIES = {"neighbor_arms", "neighbor_rewards", "neighbor_signals"}
names_read_by_ours = cache(names_read_by)


def names_read(cls: type) -> set[str]:
    """A user's functions may have changed since the last job."""
    return names_read_by_ours(cls) if is_builtin(cls) else names_read_by(cls)


class Templates:
    """A view hides what a unit does not use, so that the unit is not compiled anew when that changes."""

    def __init__(self, job: Job, findings: Findings) -> None:
        self.job, self.findings, config = job, findings, job.config
        # A rule that reads more than this finds cannot compile, since the rest is hidden from it.
        self.names_read = [names_read(part.cls) for part in config.agents]
        self.shows = bool(config.wiring) and any(names & ENTRIES for names in self.names_read)
        self.shows_signals = self.shows and any("neighbor_signals" in names for names in self.names_read)
        self.agents = list(map(self.template, config.agents))
        self.world, self.seat, self.stage = map(self.template, (job.world, self.seat_part(), self.stage_part()))

    def template(self, part: Part) -> Template:
        return Template(part, Layout(part, self.findings.arrays), self.job.config.num_arms)

    def seat_part(self) -> Part:
        config, shape = self.job.config, self.findings.signal_shape
        values: dict[str, Any] = dict(config.seat.values)
        if self.shows:
            signals = {"own_signal": np.zeros((1, *shape)), "signal_entries": np.zeros((0, *shape))}
            view = shared(signals["signal_entries"], float)
            values["neighbors"] = Part.of(state.WatchedNeighbors, 0, signal_view=view, **signals)
        elif config.wiring:
            values["neighbors"] = Part.of(Neighbors, 0)
        if config.evolution:
            rooms = np.zeros(2 * max(len(agent.arrays) for agent in self.agents), int)
            values["lineage"] = Part.of(state.KernelLineage, 0, rooms=rooms, **values["lineage"].values)
        return Part.of(state.KernelSeat, 0, **values)

    def stage_part(self) -> Part:
        config, lanes = self.job.config, state.LANES
        # Contextual rules read all their memory in each step. Others that are large, as with a window, do not.
        if config.payout.features:
            words = sum(agent.size * len(span) for agent, span in zip(self.agents, config.spans.values(), strict=True))
            lanes = min(max(CACHE_BYTES // (8 * words), 1), lanes)
        return Part.of(state.Stage, 0, final_step=self.job.steps, most_lanes=lanes, num_groups=len(self.agents))

    def seat_view(self, *parts: str, group: int | None = None) -> Layout:
        """With these of the parts' records and, for a group, with its agent and all that its rule may ask about."""
        if group is not None and self.names_read[group] & {*ENTRIES, "sender"}:
            parts += ("neighbors",)
        seat = self.seat.layout.linking(**dict.fromkeys({"neighbors", "outbox", "lineage"} - set(parts)))
        if "neighbors" in parts:
            hidden = {} if self.shows_signals else {"signal_view": None}
            seat = seat.linking(neighbors=seat.part("neighbors").linking(**hidden).linking(seen=seat))
        return seat if group is None else seat.linking(agent=self.agents[group].layout.linking(world_seat=seat))

    def world_view(self, *parts: str, **links: Layout) -> Layout:
        hidden = dict.fromkeys({"arms", "drift", "payment", "delivery"} - set(parts))
        return self.world.layout.linking(**hidden | links)

    def stage_view(self, seat: Layout | None = None) -> Layout:
        seat = seat or self.seat_view()
        return self.stage.layout.linking(roster=seat, worlds=self.world_view(seats=seat))
