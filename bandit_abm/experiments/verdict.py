"""A result as people read it: the ranked table and the verdict."""

import math
from typing import Any

import numpy as np
import pandas as pd
from rich.cells import cell_len, set_cell_size

from bandit_abm.errors import InputError, counted
from bandit_abm.experiments.estimates import Price
from bandit_abm.experiments.findings import Findings
from bandit_abm.experiments.groups import earnings, play_of, takeover
from bandit_abm.experiments.numbers import estimate, rounded
from bandit_abm.experiments.ranking import AMOUNTS, words_for
from bandit_abm.experiments.statistics import known, runs_to_settle
from bandit_abm.measures.builtin import COLLISION_RATE, FITNESS, MEASURES, REWARD, SHARE, STOPPED_AT, STOPPING, USUAL
from bandit_abm.population import ALL
from bandit_abm.spec import limits

ONE_POPULATION = "There is one population, so there is nothing to compare it with."
ONCE_OR_OFTEN = (
    "The usual test looks once, at all the results of a run. A rule's own test looks again and again on the way,"
    " so how often it stops on a false winner is another rate."
)


def ranked_table(result: Findings) -> pd.DataFrame:
    plan, rows, ranks = result.job.config, [], ranks_of(result)
    social = [each for each in MEASURES.values() if each.of_society and plan.agents_meet]
    if not all(each.name in result.summary for each in social):  # every population is a lone agent
        social = []
    # Without collisions, sharing an arm costs nothing.
    shown = [each for each in (*USUAL, *social) if plan.collisions or each is not COLLISION_RATE]
    shown += [each for each in STOPPING if each.name in result.summary]
    if result.evolves:
        is_mixed = any(len(each.groups) > 1 for each in result.outcomes.values())
        shown = [FITNESS, SHARE, *shown] if is_mixed else [FITNESS, *shown]
    shown += [each for each in result.measures.values() if each.is_users]
    if result.metric not in shown:
        shown.insert(0, result.metric)
    for row in result.summary.to_dict("records"):
        whole = row["group"] == ALL
        cells = {
            "rank": str(ranks.get(row["population"], "")) if whole else "",
            "population": row["population"] if whole else f"  └ {row['group']}",
        }
        for each in shown:
            mean, low, high = (row.get(each.name + end, math.nan) for end in ("", "_low", "_high"))
            if each is STOPPED_AT:  # whose interval reaches past the run where few have stopped
                low, high = np.clip([low, high], 1, result.job.steps)
            cells[each.heading] = estimate(mean, low, high, each.is_percent)
            if each is SHARE and whole:  # it is always all of them
                cells[each.heading] = ""
        rows.append(cells)
    return pd.DataFrame(rows)


def ranks_of(result: Findings) -> dict[str, int]:
    """Populations that tie share a rank."""
    ranks: dict[str, int] = {}
    rank, before = 0, math.nan
    for place, label in enumerate((each for each in result.ranking if each not in result.unranked), 1):
        loss = known(result.losses(label)).mean()
        is_tie = len(result.leagues) == 1 and math.isclose(loss, before, rel_tol=1e-10)
        rank, before = rank if is_tie else place, loss
        ranks[label] = rank
    return ranks


def aligned(table: pd.DataFrame, room: float = math.inf) -> str:
    """A table of text as lines. Where they would be wider than `room`, it is split, repeating two columns."""
    columns = [[name, *table[name]] for name in table]
    widths = [max(map(cell_len, column)) for column in columns]
    columns = [[set_cell_size(cell, width) for cell in column] for column, width in zip(columns, widths, strict=True)]
    keys, rest, parts = columns[:2], columns[2:], []
    while rest:
        shown = [*keys, rest.pop(0)]
        while rest and sum(cell_len(column[0]) + 2 for column in [*shown, rest[0]]) <= room + 2:
            shown.append(rest.pop(0))
        parts.append("\n".join("  ".join(row).rstrip() for row in zip(*shown, strict=True)))
    return "\n\n".join(parts)


def verdict(result: Findings, most_runs: int = limits.RUNS, if_alone: str = ONE_POPULATION) -> str:
    """`most_runs` is how many the reader can ask for where they are, as on the page."""
    takeovers = [line for label in result.ranking for line in takeover(label, result.outcomes[label])]
    first = "" if takeovers and len(result.jobs) == 1 else comparison(result, most_runs, if_alone)
    return "\n\n".join(filter(None, [first, "\n".join(takeovers), *play_of(result)]))


def comparison(result: Findings, most_runs: int, if_alone: str) -> str:
    if len(result.jobs) == 1 and not result.job.config.payout.is_game:
        return if_alone
    if result.job.runs == 1:
        return "One run gives no interval and no verdict. Use more runs to compare."
    if len(result.jobs) == 1:
        return earnings(result)
    if arms_are_equal(result):
        return on_equal_arms(result)
    lines, several = [], len(result.leagues) > 1
    if several:
        lines.append(
            "With collisions, populations of different sizes have different bests, so regret cannot rank them."
            f" {result.ranking[0]} earned the most reward per pull in these runs."
        )
    judge = from_data if result.job.config.means_are_estimates else from_runs
    for size, (best, *others) in result.leagues.items():
        if others:
            rivals = list(result.paired(result.losses, [(other, best) for other in others]).itertuples())
            if several:
                lines.append(f"Among those of {counted(size, 'agent')}:")
            lines += judge(result, best, rivals, unsettled(result, best, rivals, most_runs))
    if result.num_pairs > 1 and judge is from_runs:
        lines.append(f"These 95% intervals are paired by run, and allow for all {result.num_pairs:,} pairs.")
    return "\n".join(lines + caveats(result) + gains(result))


def caveats(result: Findings) -> list[str]:
    is_game = result.job.config.payout.is_game
    lines = [f"{label} has no value of {result.metric.heading}, so it is not ranked." for label in result.unranked]
    if result.affects_means and result.metric is REWARD:
        cause = (
            "Each population plays the game among itself" if is_game else "The agents' pulls change what the arms pay"
        )
        lines.append(f"{cause}, so reward ranks them, and not regret.")
    return lines


def arms_are_equal(result: Findings) -> bool:
    """Whether the means were given as equal, and stayed so. Costs and collisions would still set rules apart."""
    plan, arms = result.job.config, result.job.config.arms.values
    is_given = not (arms["draws_means"] or plan.payout.features or plan.collisions or result.evolves)
    if result.affects_means or result.metric.is_users or result.metric.of_society:
        return False
    return is_given and not any(result.regrets(label).any() for label in result.jobs) and np.ptp(arms["means"]) == 0


def on_equal_arms(result: Findings) -> str:
    stopped = {name: own.runs["stopped"][:, 0].mean() for name, own in result.outcomes.items() if "stopped" in own.runs}
    lines = [f"  {label} stops on a false winner {share:.0%} of the time." for label, share in stopped.items()]
    more = gains(result) if len(stopped) < len(result.jobs) else []
    return "\n".join(["The arms are equal, so no rule can earn more than another.", *lines, *more])


def from_runs(result: Findings, best: str, rivals: list[Any], doubts: list[str]) -> list[str]:
    better, worse, _ = words_for(result.metric)
    if close := [rival.a for rival in rivals if not rival.low > result.margin(best)]:
        standing = "was ahead in these runs" if all(rival.difference > 0 for rival in rivals) else "tied for the lead"
        lines = [f"No clear winner: {best} {standing}, but cannot be told apart from {listed(close)}."]
        lines += doubts
    else:
        beaten = "each of the others" if len(rivals) > 1 else rivals[0].a
        earns_most = result.job.config.payout.is_game and result.metric is REWARD
        lines = [f"{best} {'earns the most' if earns_most else 'is the best'}: it has clearly {better} than {beaten}."]
    for rival in rivals:
        more = estimate(rival.difference, rival.low, rival.high, result.metric.is_percent)
        said = (
            f"{more} {worse}, and it wins {rival.p_a_wins:.0%} of the runs" if more else "no run has a value for both"
        )
        lines.append(f"  {rival.a}: {said}.")
    return lines


def from_data(result: Findings, best: str, rivals: list[Any], doubts: list[str]) -> list[str]:
    """More runs cannot make thin data certain, so this goes by the range over runs."""
    closest = min(rivals, key=lambda rival: rival.range_low)
    _, low, high = rounded(closest.difference, closest.range_low, closest.range_high, result.metric.is_percent)
    _, worse, lead = words_for(result.metric)
    doubts = doubts if closest.range_low > 0 else []
    so = f"{best} was ahead in these runs" if doubts else f"{best} is the best across that range"
    so = so if closest.range_low > 0 else "either could come out ahead"
    lines = [
        f"In 95% of the runs, {closest.a} has {low} to {high} {worse} than {best}, so {so}.",
        *doubts,
        f"The data only estimate the arms, so each run draws its own. {best} has the {lead} on average.",
    ]
    for rival in rivals:
        mean, low, high = rounded(rival.difference, rival.range_low, rival.range_high, result.metric.is_percent)
        more = f"{low} to {high} {worse} ({mean} on average)"
        lines.append(f"  {rival.a}: {more}, and it wins {rival.p_a_wins:.0%} of the runs.")
    return lines


def unsettled(result: Findings, best: str, rivals: list[Any], most_runs: int) -> list[str]:
    """Why the runs do not yet show that `best` is, and how many would. Nothing, if they do."""
    runs, margin = result.job.runs, result.margin(best)
    close = [rival for rival in rivals if rival.low <= margin]
    metric = result.metric
    harm = ("add {} to its " if metric.lower_is_better else "take {} from its ") + AMOUNTS.get(metric, metric.heading)
    why = (
        f"Bad runs too rare to show in {runs:,} could {harm.format(rounded(margin, 0, margin, metric.is_percent)[0])}."
    )
    doubts = [why] if any(rival.low > 0 for rival in close) else []
    if not close or min(rival.difference for rival in close) <= 0:
        return doubts
    needed = max(runs_to_settle(rival.difference, rival.low, margin, runs) for rival in close)
    remedy = f"About {needed:,} runs would settle it, if the lead holds."
    if needed > limits.RUNS:
        remedy = "The lead is too small for more runs to settle."
    elif needed > most_runs:
        remedy += f" Only {most_runs:,} fit here, so use the command for that."
    return [" ".join([*doubts, remedy])]


def gains(result: Findings) -> list[str]:
    plan, lines = result.job.config, []
    unit = "successes" if plan.payout.family == "bernoulli" else "reward"
    span = counted(result.job.steps, "visitor" if plan.arms_spec.cls.reads_files or plan.payout.features else "step")
    try:
        prices, unknown = result.prices(), []
    except InputError as reason:
        prices, unknown = {}, [f"The price for the analysis is not given: {reason}"]
    for baseline, rows in result.gains().groupby("baseline", sort=False):
        ended = result.ended_on_best(str(baseline))
        lines.append(f"\nExtra {unit} in {span}, over {baseline} (which ends on the best arm in {ended:.0%} of runs):")
        for row in rows.itertuples():
            mean, low, high = rounded(row.gain, row.range_low, row.range_high)
            lines.append(
                f"  {row.population}: {mean} on average, and {low} to {high} in 95% of the runs."
                f" It ends on the best arm in {row.ended_on_best:.0%}."
            )
            if {row.population, baseline} <= prices.keys():
                lines.append(price(prices[row.population], prices[baseline]))
    if any(result.jobs[label].config.tests for label in prices):
        lines.append(ONCE_OR_OFTEN)
    return lines + unknown


def price(own: Price, baseline: Price) -> str:
    bias, usual_bias = (rounded(p.bias, 0, 2 * max(abs(own.bias), abs(baseline.bias)))[0] for p in (own, baseline))
    power = f" and unequal ones {own.power:.0%} (against {baseline.power:.0%})"
    return (
        f"    The price: the usual test then tells equal arms apart {own.false_positives:.0%} of the time"
        f" (against {baseline.false_positives:.0%}){'' if math.isnan(own.power + baseline.power) else power},"
        f" and the worst bias of an arm's estimate is {bias} (against {usual_bias})."
    )


def listed(names: list[str]) -> str:
    mark = "; " if any("," in name for name in names) else ", "
    return " or ".join(filter(None, [mark.join(names[:-1]), names[-1]]))
