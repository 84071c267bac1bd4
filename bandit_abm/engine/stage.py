"""A block of runs, as the kernel sees it."""

import numpy as np

from bandit_abm.spec.fields import State
from bandit_abm.world.seat import Seat
from bandit_abm.world.world import World

LANES = 16
AGENT_PHASES, WORLD_PHASES = ("start", "choose", "learn"), ("draw", "find_best", "pay", "move")
START, CHOOSE, LEARN = range(3)
DRAW, FIND_BEST, PAY, MOVE = range(4)


class KernelSeat(Seat):
    """To replace a seat's agent, point `agent` at another record, set `kind`, and muster again."""

    kind: State[int]  # the number of the agent's group
    learns_alone: State[bool]  # in its world, no result is late or seen by others
    world: State[World]
    seen: State[list[Seat]]


class Stage:
    """What `kernel.play` is given."""

    first_step: State[int]
    last_step: State[int]
    first_row: State[int]
    means_move: State[bool]
    drifts: State[bool]
    settles: State[bool]
    is_alone: State[bool]

    worlds: State[list[World]]
    world_unit: State[np.ndarray]  # the address of each phase's function
    agent_units: State[np.ndarray]  # the same, by group
    roster: State[list[KernelSeat]]  # the seats of the runs under way
    roster_addresses: State[np.ndarray]  # the same words, as numbers
    starts: State[np.ndarray]  # of each group and lane, in the roster

    kept_steps: State[np.ndarray]
    pull_rows: State[np.ndarray]
    moments: State[np.ndarray]
    pulls: State[np.ndarray]
    agreeing: State[np.ndarray]
    tally: State[np.ndarray]


STAGE_ARRAYS = {
    **dict.fromkeys(("world_unit", "roster_addresses", "starts", "kept_steps", "pull_rows", "tally"), ("int64", 1)),
    "agent_units": ("int64", 2),
    "moments": ("float64", 3),
    "pulls": ("int64", 3),
    "agreeing": ("float64", 2),
}
