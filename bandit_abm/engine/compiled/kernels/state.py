"""A block of runs, as the kernel sees it."""

import numpy as np

from bandit_abm.spec.fields import State
from bandit_abm.world.evolution.turnover import TurnoverEvolution
from bandit_abm.world.seat import Seat
from bandit_abm.world.world import World

LANES = 16
AGENT_PHASES, WORLD_PHASES = ("start", "choose", "learn"), ("draw", "greet", "find_best", "pay", "move")
START, CHOOSE, LEARN = range(3)
DRAW, GREET, FIND_BEST, PAY, MOVE = range(5)
EVOLUTION_PHASES = ("found", "record_evolving", "turn_over")
FOUND, RECORD, TURN_OVER = range(3)
# A group's mould: its template's address and words, the offsets of two fields, and where three lists of offsets start.
ROW, SIZE, COUNTS_AT, LINK_AT, POINTERS, ARRAYS, TRAITS = range(7)


class KernelSeat(Seat):
    """It outlives its agent: a newborn's record is written over the dead one's."""

    learns_alone: State[bool]  # its world has no network
    world: State[World]
    home: State[int]  # the address of its agent's record
    agent_id: State[int]
    rooms: State[np.ndarray]  # the address and size of the memory that each of its agents' arrays has grown into

    def look(self) -> None:
        if not self.has_looked:
            self.look_at(self.seen)


class Cradle:
    """One run's evolution."""

    turnover: State[TurnoverEvolution]
    ledger: State[np.ndarray]  # for each group, the totals of its dead
    last_id: State[int]


class Stage:
    """What `kernel.play` is given."""

    first_step: State[int]
    last_step: State[int]
    first_row: State[int]
    most_lanes: State[int]  # runs that are stepped side by side
    means_move: State[bool]
    drifts: State[bool]
    has_contexts: State[bool]
    settles: State[bool]
    is_late: State[bool]
    is_alone: State[bool]
    num_groups: State[int]

    worlds: State[list[World]]
    world_unit: State[np.ndarray]  # the address of each phase's function
    agent_units: State[np.ndarray]  # the same, group after group
    show_units: State[np.ndarray]  # by group, if any agent may read its neighbours' entries
    roster: State[list[KernelSeat]]  # the seats of the runs under way
    roster_addresses: State[np.ndarray]  # the same words, as numbers
    starts: State[np.ndarray]  # of each group and lane, in the roster

    kept_steps: State[np.ndarray]
    pull_rows: State[np.ndarray]
    moments: State[np.ndarray]
    pulls: State[np.ndarray]
    agreeing: State[np.ndarray]
    tally: State[np.ndarray]

    # For the units of evolution and of the tape, which are told here where the kernel has got to.
    tape_unit: State[np.ndarray]
    tape: State[np.ndarray]  # by run
    evolution_unit: State[np.ndarray]
    address: State[int]  # of a list that holds this stage alone
    first_run: State[int]
    lanes: State[int]
    t: State[int]
    row: State[int]
    is_mustered: State[bool]
    final_step: State[int]  # nobody dies after it, so that its agents can be read
    cradles: State[list[Cradle]]
    home_bytes: State[int]
    moulds: State[np.ndarray]
    offsets: State[np.ndarray]
    costs: State[np.ndarray]
    watchers: State[np.ndarray]
    first_traits: State[np.ndarray]
    counts: State[np.ndarray]
    pull_shares: State[np.ndarray]
    traits: State[np.ndarray]
    # Working memory.
    dead: State[np.ndarray]
    kept_counts: State[np.ndarray]
    group_tally: State[np.ndarray]
    zeros: State[np.ndarray]
    totals: State[np.ndarray]


def forms(dtype: str, ndim: int, names: str) -> dict[str, tuple[str, int]]:
    return dict.fromkeys(names.split(), (dtype, ndim))


# The arrays that lie outside these records.
OUTSIDE: dict[type, dict[str, tuple[str, int]]] = {
    Stage: forms("int64", 1, "world_unit agent_units show_units tape_unit evolution_unit")
    | forms("int64", 1, "roster_addresses starts kept_steps pull_rows tally")
    | forms("int64", 1, "offsets watchers first_traits dead group_tally")
    | forms("int64", 2, "moulds")
    | forms("int64", 3, "pulls")
    | forms("float64", 1, "costs kept_counts zeros totals")
    | forms("float64", 2, "agreeing counts traits")
    | forms("float64", 3, "moments pull_shares tape"),
    KernelSeat: forms("int64", 1, "neighbor_arms rooms")
    | forms("float64", 1, "neighbor_rewards neighbor_signals traits heir_traits"),
    Cradle: forms("float64", 2, "ledger"),
}
