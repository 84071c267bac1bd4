"""A comparison's result as the page shows it, alone or beside a pinned one."""

from typing import Any

from bandit_abm.charts.curves import lines_of
from bandit_abm.dashboard.panels import echarts
from bandit_abm.dashboard.panels.curves import result_curves
from bandit_abm.experiments.estimates import why_none
from bandit_abm.experiments.result import Result
from bandit_abm.experiments.takeover import evolution_files, takeover
from bandit_abm.population import ALL

Report = dict[str, Any]
ALONE = "One population. To compare two set-ups, pin one and run the other."
DOWNLOADS = ("summary.csv", "curves.csv", "runs.csv", "pulls.csv", "differences.csv", "figure.png", "figure.pdf")


def report(result: Result) -> Report:
    table, lines = result.table(), lines_of(result)
    looks = {
        (label, result.outcomes[label].groups[group]): echarts.look(i)
        for i, (label, group) in enumerate(lines.values())
    }
    # As in the table, a group follows its population, whose name may be too long to repeat.
    names = [f"└ {result.outcomes[label].groups[group]}" if group else label for label, group in lines.values()]
    notes = [f"note: {note}" for job in result.jobs.values() for note in job.notes]
    notes += [outcome.note for outcome in result.outcomes.values()]
    return {
        "caption": result.job.describe() + (". Bands and brackets are 95% intervals." if result.job.runs > 1 else "."),
        "legend": echarts.legend(names),
        "panels": result_curves(result),
        "headings": list(table),
        "rows": [
            {
                "cells": cells,
                "population": row.population if row.group == ALL else "",
                "look": looks.get((row.population, row.group)),
            }
            for cells, row in zip(table.to_numpy().tolist(), result.summary.itertuples(), strict=True)
        ],
        "verdict": alone(result) if len(result.jobs) == 1 else [line for line in result.verdict().splitlines() if line],
        "notes": list(dict.fromkeys(filter(None, notes))),
        "downloads": downloads(result),
    }


def downloads(result: Result) -> list[str]:
    jobs = result.jobs.values()
    where_meant = {"gains.csv": not result.gains().empty, "estimates.csv": not why_none(jobs), "arms.csv": True}
    return [*DOWNLOADS, *filter(where_meant.get, where_meant), *evolution_files(jobs)]


def alone(result: Result) -> list[str]:
    ((label, outcome),) = result.outcomes.items()
    return takeover(label, outcome) or [ALONE]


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
