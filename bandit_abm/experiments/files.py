"""A comparison as files: its tables and its figure."""

from bandit_abm.charts.curves import curves_figure
from bandit_abm.charts.style import image_bytes
from bandit_abm.charts.view import View
from bandit_abm.experiments.export import csv_bytes
from bandit_abm.experiments.result import Result
from bandit_abm.experiments.takeover import EVOLVED

FILES = {
    "summary.csv": lambda result: csv_bytes(result.summary),
    "curves.csv": lambda result: csv_bytes(result.curves),
    "runs.csv": lambda result: csv_bytes(result.runs),
    "pulls.csv": lambda result: csv_bytes(result.pulls),
    "agents.csv": lambda result: csv_bytes(result.agents),
    "differences.csv": lambda result: csv_bytes(result.differences()),
    "gains.csv": lambda result: csv_bytes(result.gains()),
    "estimates.csv": lambda result: csv_bytes(result.estimates()),
    "arms.csv": lambda result: csv_bytes(result.arms),
    "verdict.txt": lambda result: f"{result!r}\n".encode(),
    "traits.csv": lambda result: csv_bytes(result.traits),
}


def file_of(result: Result, name: str, view: View | None = None) -> bytes:
    """`view` is what the main figure shows."""
    if name in FILES:
        return FILES[name](result)
    stem, _, kind = name.partition(".")
    view = View(EVOLVED[stem]) if stem in EVOLVED else view
    return image_bytes(curves_figure(result, view, society=True), kind)
