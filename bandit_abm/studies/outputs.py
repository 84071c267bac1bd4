"""A study as files: its tables, its figures, and the report that holds them."""

import base64
from pathlib import Path

from bandit_abm.charts.view import evolution_files
from bandit_abm.experiments.export import csv_bytes
from bandit_abm.experiments.repeat import what_was_read
from bandit_abm.studies.figures import MOST_SECTIONS, pictures
from bandit_abm.studies.settings import Grid, to_price
from bandit_abm.studies.writeup import WriteUp

REPORT = "report.html"
CURVE_ROWS = 200_000  # in curves.csv, whose steps are thinned to fit, though to no fewer than FEWEST_STEPS
FEWEST_STEPS = 100


def table_names(grid: Grid) -> list[str]:
    traits = "traits.csv" in evolution_files(setting.job for setting in grid.settings)
    estimates = grid.design.estimates or any(to_price([own[0] for own in grid.candidates()] or grid.settings))
    more = {"best": grid.candidates(), "pulls": grid.design.shares, "estimates": estimates, "traits": traits}
    return ["summary", "curves", "runs", *filter(more.get, more)]


def file_names(grid: Grid) -> list[str]:
    return [*(f"{name}.csv" for name in table_names(grid)), *(picture.name for picture in pictures(grid)), REPORT]


def files_of(write_up: WriteUp) -> dict[str, bytes]:
    from bandit_abm.charts.style import image_bytes

    tables = {f"{name}.csv": table_file(write_up, name) for name in table_names(write_up.grid)}
    images = {picture.name: image_bytes(picture.draw(write_up)) for picture in pictures(write_up.grid)}
    return tables | images | {REPORT: report(write_up, images).encode()}


def table_file(write_up: WriteUp, name: str) -> bytes:
    result = write_up.result
    if name == "curves":
        return csv_bytes(result.thinned_curves(max(FEWEST_STEPS, CURVE_ROWS // len(result.summary))))
    return csv_bytes(getattr(result, name))


def report(write_up: WriteUp, images: dict[str, bytes]) -> str:
    """One page that needs no other file. It carries no date, so equal studies give equal reports."""
    import jinja2

    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    pages = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    grid = write_up.grid
    plans = [setting.job.config for setting in grid.settings]
    return pages.get_template("report.html.j2").render(
        study=write_up,
        design=grid.design,
        record=write_up.result.record,
        direction="less" if grid.measures[grid.design.metric].lower_is_better else "more",
        pictures=pictures(grid),
        images={name: base64.b64encode(content).decode() for name, content in images.items()},
        most_sections=MOST_SECTIONS,
        data=what_was_read(plans),
        classes=write_up.result.record["users_classes"],
        files=file_names(grid)[:-1],
    )
