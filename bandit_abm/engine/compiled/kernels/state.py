"""The records that only the kernels have. A block of runs fills them in."""

from typing import Any

import numpy as np

from bandit_abm.engine.compiled.layout import Uncompilable
from bandit_abm.engine.compiled.scratch import WIDTH
from bandit_abm.spec.fields import State
from bandit_abm.spec.parts import shared
from bandit_abm.world.evolution.turnover import Lineage, TurnoverEvolution
from bandit_abm.world.neighbors import Neighbors
from bandit_abm.world.seat import Seat
from bandit_abm.world.world import World

LANES = 16  # runs that are stepped side by side
FUNCTION, TARGET = range(2)  # of a phase
ADDRESS, COUNT = range(2)  # of a target, which is a list of records
WORLDS, FIRST_GROUP = range(2)  # the targets: the worlds under way, each group's seats there, and then single records


def outside(dtype: type, ndim: int) -> np.ndarray:
    """Stands for an array of this kind, which a block points the field to."""
    return np.zeros((0,) * ndim, dtype)


class Stage:
    """What `play` is given: a block's runs, the phases to take them through, and where it has got to."""

    opening: State[np.ndarray] = outside(int, 2)  # phases, before the first step
    each_step: State[np.ndarray] = outside(int, 2)
    closing: State[np.ndarray] = outside(int, 2)
    targets: State[np.ndarray] = outside(int, 2)

    first_step: State[int]  # of this call
    last_step: State[int]
    final_step: State[int]  # of the runs. Nobody dies after it, so that its agents can be read
    t: State[int]
    kept_steps: State[np.ndarray] = outside(int, 1)  # that curves hold
    first_row: State[int]
    row: State[int]
    is_kept: State[bool]

    worlds: State[list[World]]
    most_lanes: State[int]
    first_run: State[int]
    lanes: State[int]
    num_groups: State[int]
    roster: State[list[Seat]]  # the seats of the runs under way, by group and then by lane
    roster_addresses: State[np.ndarray] = outside(int, 1)  # the same words, as numbers
    starts: State[np.ndarray] = outside(int, 1)  # of each group and lane, in the roster

    def members(self, group: int, lane: int) -> Any:
        return self.roster[self.starts[group * LANES + lane] : self.starts[group * LANES + lane + 1]]


class KernelSeat(Seat):
    """It outlives its agent: a newborn's record is written over the dead one's."""

    world: State[World]
    group_number: State[int]
    agent_id: State[int]
    readings: State[np.ndarray] = np.zeros(WIDTH)  # of the measures that are read only after the last step


class WatchedNeighbors(Neighbors):
    """For rules that read the neighbours' entries. Those are gathered when first read, and handed out read-only."""

    has_looked: State[bool]
    own_signal: State[np.ndarray]  # as one row of the entries
    # Whether Python would know the signals' shape by now. A run's seats share it.
    has_shape: State[np.ndarray] = outside(int, 1)
    arm_entries: State[np.ndarray] = outside(int, 1)
    reward_entries: State[np.ndarray] = outside(float, 1)
    signal_entries: State[np.ndarray]
    arm_view: State[np.ndarray] = shared([], int)
    reward_view: State[np.ndarray] = shared([], float)
    signal_view: State[np.ndarray]

    def show(self, agent: Any) -> None:
        super().show(agent)
        self.has_looked = False

    def look(self) -> None:
        if not self.has_looked:
            arms, rewards, signals = self.arm_entries, self.reward_entries, self.signal_entries
            for i in range(len(self.seen)):
                other = self.seen[i].neighbors
                arms[i], rewards[i], signals[i] = other.shown_arm, other.shown_reward, other.own_signal[0]
            self.has_looked = True

    def arms(self, agent: Any) -> np.ndarray:
        self.look()
        return self.arm_view

    def rewards(self, agent: Any) -> np.ndarray:
        self.look()
        return self.reward_view

    def signals(self, agent: Any) -> np.ndarray:
        if not self.has_shape[0]:
            raise Uncompilable("reads neighbor_signals before any signal has a shape: set self.signal in start")
        self.look()
        return self.signal_view


class PullCounter:
    stage: State[Stage]
    pull_rows: State[np.ndarray] = outside(int, 1)
    pulls: State[np.ndarray]  # summed over the runs, by row, group and arm
    consensus: State[np.ndarray]  # by lane and group
    tally: State[np.ndarray]


# An accumulator's arrays end in several vectors, each with a number for each of its measures.
TOTAL, WEIGHT, LAST, SERIES = range(0, 4 * WIDTH, WIDTH)  # as in the model's `Series`
# Sums are taken from the first run's value, so that a large mean does not swamp the variance.
ORIGIN, RUNS, SUM, SQUARES, MOMENTS = range(0, 5 * WIDTH, WIDTH)
PER_PULL, RUNS_ON, IS_MEAN, IS_CONSENSUS, IS_SHARE = range(0, 5 * WIDTH, WIDTH)  # 1 where it is so, and else NaN


class Accumulator:
    """Adds up as many measures as a vector holds."""

    stage: State[Stage]
    flags: State[np.ndarray]
    by_group: State[np.ndarray] = outside(float, 3)  # series, by group and run. The first group is all the agents
    by_agent: State[np.ndarray] = outside(float, 3)  # series, by run and seat, if they are kept
    moments: State[np.ndarray] = outside(float, 3)  # over the runs, by kept step and group
    everyone: State[np.ndarray] = np.zeros((LANES, LAST))  # by lane, the sums and counts of this step's groups so far
    counter: State[PullCounter]


GROUP, AGENT, PULL = range(3)  # a row of the trials
ARM_PULLED, OWN_REGRET, READINGS = range(PULL, PULL + 3)  # after the same two, a row of a recorder's


class Recorder:
    stage: State[Stage]
    regrets: State[np.ndarray] = outside(float, 2)  # by run and group
    by_step: State[np.ndarray] = outside(float, 3)  # by run and this call's kept step: those, and the world's measures
    by_seat: State[np.ndarray] = outside(float, 4)  # by run, this call's kept step and seat


class Tracer:
    stage: State[Stage]
    rows: State[np.ndarray] = outside(float, 3)  # by run: a sample of each arm, or a row for each pull


# A group's template: its address and words, the offsets of two fields, and where three lists of offsets start.
ROW, SIZE, COUNTS_AT, LINK_AT, POINTERS, ARRAYS, TRAITS = range(7)


class KernelLineage(Lineage):
    home: State[int]  # the address of its agent's record
    rooms: State[np.ndarray]  # the address and size of the memory that each of its agents' arrays has grown into


class Breeder:
    stage: State[Stage]
    turnovers: State[list[TurnoverEvolution]]  # by run
    last_ids: State[np.ndarray] = outside(int, 1)
    home_bytes: State[int]
    starters: State[np.ndarray]  # by group, the address of its `start`
    templates: State[np.ndarray]
    offsets: State[np.ndarray]
    costs: State[np.ndarray]
    watchers: State[np.ndarray]
    first_traits: State[np.ndarray]
    traits: State[np.ndarray]  # the sums of runs' means and then their numbers, each by kept step and trait
    dead: State[np.ndarray]
    kept_counts: State[np.ndarray]
