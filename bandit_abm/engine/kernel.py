"""The compiled twin of `TestbedModel.step`.

Each agent class, and each pair of arms and drift, compiles to a unit: a few functions, each of which takes some
seats or worlds through one phase. `play` calls units by address, so it compiles once, and a new mix of classes compiles
nothing. It steps several runs side by side, which spreads the cost of those calls and gives the processor
independent work.
"""

from typing import Any

from bandit_abm.engine.compiler.forms.vectors import load, minus, plus, store, times, with_item
from bandit_abm.engine.compiler.keeping import address_of, arms_of, assume, call_unit, seat_numbers, tidy
from bandit_abm.engine.scratch import WIDTH
from bandit_abm.engine.stage import CHOOSE, DRAW, FIND_BEST, LANES, LEARN, MOVE, PAY, START
from bandit_abm.engine.tallies import AGREEING, ORIGIN, SQUARES, SUM
from bandit_abm.spec.limits import ARMS


def start(seats: Any, count: int) -> None:
    for i in range(count):
        seats[i].world.start(seats[i].agent, seats[i])
        tidy()


def choose(seats: Any, count: int) -> None:
    # LLVM makes a copy for each case, and in the first two it knows how many vectors the arms fill.
    arms = arms_of(seats[0].agent)
    if arms <= WIDTH:
        choose_among(seats, count, 1, WIDTH)
    elif arms <= 2 * WIDTH:
        choose_among(seats, count, WIDTH + 1, 2 * WIDTH)
    else:
        choose_among(seats, count, 2 * WIDTH + 1, ARMS)


def choose_among(seats: Any, count: int, fewest: int, most: int) -> None:
    for i in range(count):
        seat = seats[i]
        agent = seat.agent
        assume(arms_of(agent) >= fewest)
        assume(arms_of(agent) <= most)
        seat.world.ask(agent, seat)
        tidy()


def learn(seats: Any, count: int) -> None:
    for i in range(count):
        seat = seats[i]
        seat.world.inform(seat.agent, seat, seat.seen)
        tidy()


def draw(worlds: Any, count: int) -> None:
    for i in range(count):
        worlds[i].draw()
        tidy()


def find_best(worlds: Any, count: int) -> None:
    for i in range(count):
        worlds[i].find_best()
        tidy()


def pay(worlds: Any, count: int) -> None:
    for i in range(count):
        worlds[i].pay_pulls()
        tidy()


def move(worlds: Any, count: int) -> None:
    for i in range(count):
        worlds[i].move()
        tidy()


def play(stages: Any, count: int) -> None:
    """Take every run of a block through some steps."""
    stage = stages[0]
    for first in range(0, len(stage.worlds), LANES):
        worlds, row = stage.worlds[first : first + LANES], stage.first_row
        muster(stage, worlds)
        if stage.first_step == 1:
            call_unit(stage.world_unit[DRAW], address_of(worlds), len(worlds))
            for_agents(stage, START)
        for t in range(stage.first_step, stage.last_step + 1):
            for_agents(stage, CHOOSE)
            if stage.means_move or t == 1:
                call_unit(stage.world_unit[FIND_BEST], address_of(worlds), len(worlds))
            call_unit(stage.world_unit[PAY], address_of(worlds), len(worlds))
            if stage.settles:
                for world in worlds:
                    world.settle()
            for_agents(stage, LEARN)
            if t == stage.kept_steps[row]:
                record(stage, first, len(worlds), row)
                row += 1
            if stage.drifts:
                call_unit(stage.world_unit[MOVE], address_of(worlds), len(worlds))


def muster(stage: Any, worlds: Any) -> None:
    """List the seats by group, and within it by run. A seat's agent may be of any group."""
    starts = stage.starts
    for i in range(len(starts)):
        starts[i] = 0
    for lane in range(len(worlds)):
        for seat in worlds[lane].seats:
            starts[seat.kind * LANES + lane + 2] += 1
    for i in range(1, len(starts)):
        starts[i] += starts[i - 1]
    for lane in range(len(worlds)):
        for seat in worlds[lane].seats:
            place = seat.kind * LANES + lane + 1
            stage.roster_addresses[starts[place]] = address_of(seat)
            starts[place] += 1


def for_agents(stage: Any, phase: int) -> None:
    for group in range(len(stage.agent_units)):
        first, last = stage.starts[group * LANES], stage.starts[(group + 1) * LANES]
        call_unit(stage.agent_units[group, phase], address_of(stage.roster) + 8 * first, last - first)


def record(stage: Any, first: int, lanes: int, row: int) -> None:
    """Add one step to the sums over runs: for all agents, and then for each group if there are several."""
    roster, starts, pull_row = stage.roster, stage.starts, stage.pull_rows[row]
    for group in range(stage.moments.shape[1]):
        moments, pulls = stage.moments[row, group], stage.pulls[pull_row, group]
        origin, sums, squares = load(moments, ORIGIN), load(moments, SUM), load(moments, SQUARES)
        for lane in range(lanes):
            if stage.is_alone:
                numbers = seat_numbers(roster[lane])
                pulls[roster[lane].arm] += 1
            else:
                at = (group - 1) * LANES + lane
                seats = roster[starts[at] : starts[at + 1]] if group else stage.worlds[first + lane].seats
                numbers = add_up(seats, pulls, stage.tally)
                stage.agreeing[first + lane, group] = agreeing = most_on_one_arm(seats, stage.tally)
                numbers = with_item(numbers, AGREEING, agreeing)
            if first + lane == 0:
                origin = numbers
            gap = minus(numbers, origin)
            sums, squares = plus(sums, gap), plus(squares, times(gap, gap))
        store(moments, ORIGIN, origin)
        store(moments, SUM, sums)
        store(moments, SQUARES, squares)


def add_up(seats: Any, pulls: Any, tally: Any) -> Any:
    numbers = seat_numbers(seats[0])
    for i in range(1, len(seats)):
        numbers = plus(numbers, seat_numbers(seats[i]))
    for seat in seats:
        pulls[seat.arm] += 1
        tally[seat.arm] += 1
    return numbers


def most_on_one_arm(seats: Any, tally: Any) -> float:
    """It leaves `tally` empty."""
    most = 0
    for seat in seats:
        most = max(most, tally[seat.arm])
        tally[seat.arm] = 0
    return most * 1.0
