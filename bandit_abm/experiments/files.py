"""A comparison as files: its tables and its figure."""

from bandit_abm.charts.curves import curves_figure
from bandit_abm.charts.style import image_bytes
from bandit_abm.charts.view import View
from bandit_abm.experiments.export import csv_bytes
from bandit_abm.experiments.result import Result
from bandit_abm.experiments.takeover import EVOLVED


def file_of(result: Result, name: str, view: View | None = None) -> bytes:
    """A table is named after the result's member that gives it. `view` is what the main figure shows."""
    stem, _, kind = name.partition(".")
    if kind == "csv":
        return csv_bytes(table() if callable(table := getattr(result, stem)) else table)
    if kind == "txt":
        return f"{result!r}\n".encode()
    view = View(EVOLVED[stem]) if stem in EVOLVED else view
    return image_bytes(curves_figure(result, view, society=True), kind)
