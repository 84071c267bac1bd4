"""A comparison's result as the page shows it, alone or beside a pinned one."""

import re
from collections import Counter
from typing import Any

from bandit_abm.charts.palette import Palette, lines_of
from bandit_abm.charts.view import evolution_files
from bandit_abm.dashboard.panels import echarts
from bandit_abm.dashboard.panels.curves import result_curves
from bandit_abm.errors import counted
from bandit_abm.experiments.estimates import why_none
from bandit_abm.experiments.result import Result
from bandit_abm.experiments.verdict import verdict
from bandit_abm.population import ALL, Population

Report = dict[str, Any]
ALONE = "One population. To compare two set-ups, pin one and run the other."
DOWNLOADS = ("summary.csv", "curves.csv", "runs.csv", "pulls.csv", "differences.csv", "figure.png", "figure.pdf")


def report(result: Result, palette: Palette, most_runs: int) -> Report:
    table, short = result.table(), short_names(result)
    any_name = re.compile("|".join(map(re.escape, sorted(short, key=len, reverse=True))))

    def shortened(text: str) -> str:
        return any_name.sub(lambda found: short[found[0]], text)

    looks = {
        (label, result.outcomes[label].groups[group]): echarts.look(palette.of(label, group))
        for label, group in lines_of(result).values()
    }
    sizes = {label: job.config.num_agents for label, job in result.jobs.items()}
    said = verdict(result, most_runs, if_alone=ALONE).splitlines()
    notes = [f"note: {note}" for job in result.jobs.values() for note in job.notes]
    notes += [outcome.note for outcome in result.outcomes.values()]
    return {
        "caption": result.job.describe() + (". Bands and brackets are 95% intervals." if result.job.runs > 1 else "."),
        # As in the table, a group follows its population, whose name may be too long to repeat.
        "legend": [
            {"label": short[label] if group == ALL else f"└ {group}"} | look for (label, group), look in looks.items()
        ],
        "panels": [panel | {"note": shortened(panel["note"])} for panel in result_curves(result, palette)],
        "headings": list(table),
        "rows": [
            {"cells": [rank, short.get(name, name), *cells], "look": looks.get((row.population, row.group))}
            | {"population": row.population if row.group == ALL else ""}
            | {"size": counted(sizes[row.population], "agent") * (row.group == ALL and max(sizes.values()) > 1)}
            for (rank, name, *cells), row in zip(table.to_numpy().tolist(), result.summary.itertuples(), strict=True)
        ],
        "verdict": [shortened(line) for line in said if line],
        "notes": list(dict.fromkeys(filter(None, notes))),
        "downloads": downloads(result),
    }


def short_names(result: Result) -> dict[str, str]:
    """Such as "30*learners + 30*copiers": a mixed population by its groups' labels, if no other then has its name."""

    def by_labels(mix: Population) -> str:
        return " + ".join(f"{group.count}*" * (group.count != 1) + group.label for group in mix.groups)

    mixes = {label: job.config.population for label, job in result.jobs.items()}
    names = {label: by_labels(mix) if len(mix.groups) > 1 else label for label, mix in mixes.items()}
    times = Counter(names.values())
    return {label: name if times[name] == 1 else label for label, name in names.items()}


def downloads(result: Result) -> list[str]:
    jobs = result.jobs.values()
    where_meant = {"gains.csv": not result.gains().empty, "estimates.csv": not why_none(jobs), "arms.csv": True}
    return [*DOWNLOADS, *filter(where_meant.get, where_meant), *evolution_files(jobs)]


def scaled_with(own: Report, other: Report) -> Report:
    """`own`, with axes that also hold the other's curves, so that the two can be compared by eye."""
    theirs = {panel["key"]: panel["option"] for panel in other["panels"]}

    def widened(panel: echarts.Option) -> echarts.Option:
        mine = panel["option"]
        beside = theirs.get(panel["key"]) or mine
        x, y, other_x, other_y = mine["xAxis"], mine["yAxis"], beside["xAxis"], beside["yAxis"]
        if y["percent"] == other_y["percent"]:
            y = echarts.value_axis([y["min"], y["max"], other_y["min"], other_y["max"]], y["percent"])
        return panel | {"option": mine | {"xAxis": x if x["max"] >= other_x["max"] else other_x, "yAxis": y}}

    return own | {"panels": list(map(widened, own["panels"]))}
