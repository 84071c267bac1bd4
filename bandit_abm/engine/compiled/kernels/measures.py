"""The part of the kernel that adds a step to the sums over runs."""

from typing import Any

from bandit_abm.engine.compiled.kernels.state import LANES
from bandit_abm.engine.compiler.codegen.keeping import seat_numbers
from bandit_abm.engine.compiler.forms.vectors import first_of, load, minus, plus, scaled, store, times, with_item
from bandit_abm.engine.results.tallies import AGREEING, EARNINGS, FIT, LOSSES, ORIGIN, PART, PULLS, SQUARES, SUM


def record(stage: Any, first: int, lanes: int, row: int) -> None:
    """Add one step to the sums over runs: for all agents, and then for each group if there are several."""
    roster, starts, pull_row = stage.roster, stage.starts, stage.pull_rows[row]
    for group in range(stage.moments.shape[1]):
        moments, pulls = stage.moments[row, group], stage.pulls[pull_row, group]
        sums = load_sums(moments)
        if stage.is_alone:
            sums = (seat_numbers(roster[0]) if first == 0 else sums[0]), sums[1], sums[2]
            for lane in range(lanes):
                sums = added(sums, seat_numbers(roster[lane]))
                pulls[roster[lane].arm] += 1
        for lane in range(0 if stage.is_alone else lanes):
            at = (group - 1) * LANES + lane
            seats = roster[starts[at] : starts[at + 1]] if group else stage.worlds[first + lane].seats
            numbers = add_up(seats, pulls, stage.tally)
            stage.agreeing[first + lane, group] = agreeing = most_on_one_arm(seats, stage.tally)
            numbers = with_item(numbers, AGREEING, agreeing)
            sums = added((numbers if first + lane == 0 else sums[0], sums[1], sums[2]), numbers)
        store_sums(moments, sums)


def load_sums(moments: Any) -> Any:
    return load(moments, ORIGIN), load(moments, SUM), load(moments, SQUARES)


def store_sums(moments: Any, sums: Any) -> None:
    store(moments, ORIGIN, sums[0])
    store(moments, SUM, sums[1])
    store(moments, SQUARES, sums[2])


def added(sums: Any, numbers: Any) -> Any:
    origin, total, squares = sums
    gap = minus(numbers, origin)
    return origin, plus(total, gap), plus(squares, times(gap, gap))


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


def record_evolving(stages: Any, count: int) -> None:
    """As `record`, for groups whose sizes change. So it adds each run's means, and not its sums."""
    stage = stages[0]
    groups, starts = stage.num_groups, stage.starts
    for lane in range(stage.lanes):
        run = stage.first_run + lane
        n, ledger = len(stage.worlds[run].seats), stage.cradles[run].ledger
        everyone = lives = load(stage.zeros, 0)
        costs = 0.0
        for group in range(groups):
            seats = stage.roster[starts[group * LANES + lane] : starts[group * LANES + lane + 1]]
            numbers, births = add_up_living(seats, stage.group_tally, load(stage.zeros, 0))
            own_lives = plus(load(ledger[group], 0), with_item(numbers, PULLS, 1.0 * (len(seats) * stage.t - births)))
            everyone, lives = plus(everyone, numbers), plus(lives, own_lives)
            costs += stage.costs[group] * len(seats)
            if len(seats) > 0:
                add_traits(stage, group, seats)
                if groups > 1:
                    add_means(stage, run, group + 1, seats, stage.group_tally, numbers, own_lives, stage.costs[group])
        tally = stage.tally if groups > 1 else stage.group_tally
        add_means(stage, run, 0, stage.worlds[run].seats, tally, everyone, lives, costs / n)


def add_up_living(seats: Any, tally: Any, numbers: Any) -> Any:
    births = 0
    for seat in seats:
        numbers = plus(numbers, seat_numbers(seat))
        births += seat.joined
        tally[seat.arm] += 1
    return numbers, births


def add_traits(stage: Any, group: int, seats: Any) -> None:
    first = stage.first_traits[group]
    for trait in range(stage.first_traits[group + 1] - first):
        total = 0.0
        for seat in seats:
            total += seat.traits[trait]
        stage.traits[stage.row, first + trait] += total / len(seats)


def add_means(stage: Any, run: int, group: int, seats: Any, tally: Any, numbers: Any, lives: Any, cost: float) -> None:
    """`numbers` are summed over the living, and `lives` over all who have lived."""
    row, size, totals = stage.row, len(seats), stage.totals
    store(totals, 0, lives)
    stage.agreeing[run, group] = agreeing = add_pulls(stage, group, seats, tally)
    means = scaled(numbers, 1 / size)
    means = with_item(means, LOSSES, totals[LOSSES] / size)
    means = with_item(means, EARNINGS, totals[EARNINGS] / totals[PULLS])
    means = with_item(means, AGREEING, agreeing / size)
    means = with_item(means, PART, size / len(stage.worlds[run].seats))
    means = with_item(means, FIT, first_of(means) - cost)
    moments = stage.moments[row, group]
    origin, total, squares = load_sums(moments)
    store_sums(moments, added((means if stage.counts[row, group] == 0 else origin, total, squares), means))
    stage.counts[row, group] += 1


def add_pulls(stage: Any, group: int, seats: Any, tally: Any) -> float:
    """Add each arm's share of the pulls, and return the most on one. A group's `tally` moves to that of all."""
    shares, everyone = stage.pull_shares[stage.pull_rows[stage.row], group], stage.tally
    most, each, by_arm = 0, 1 / len(seats), len(tally) <= len(seats)
    for i in range(min(len(tally), len(seats))):
        arm = i if by_arm else seats[i].arm
        pulls, tally[arm] = tally[arm], 0
        shares[arm] += pulls * each
        most = max(most, pulls)
        if group > 0:
            everyone[arm] += pulls
    return most * 1.0
