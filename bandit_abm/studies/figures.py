"""Which figures a study gets. Their names are known before any work, and matplotlib loads only to draw."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from bandit_abm.charts.view import EVOLVED, PULLS, View, evolution_files
from bandit_abm.experiments.tables import ENDS
from bandit_abm.population import ALL
from bandit_abm.studies.settings import Grid
from bandit_abm.studies.writeup import WriteUp

MOST_LINES = 8  # in a figure of all the settings of a sweep
MOST_SECTIONS = 6  # that get curves over the steps


@dataclass
class Picture:
    name: str
    place: str  # in the report: "sweep", "all" or "best"
    contest: str
    draw: Callable[[WriteUp], Any]


def pictures(grid: Grid) -> list[Picture]:
    dimensions = {len(varied(grid, text)) for _, text in grid.written}
    found = []
    if 1 in dimensions:
        found.append(Picture("sweep.png", "sweep", "", partial(draw_sweep, False)))
    if max(dimensions) > 1:
        found.append(Picture("heatmap.png", "sweep", "", partial(draw_sweep, True)))
    contests, has_best = grid.contests(), bool(grid.candidates())
    for number, (contest, settings) in enumerate(list(contests.items())[:MOST_SECTIONS], 1):
        suffix = f"-{number}.png" if len(contests) > 1 else ".png"
        places = ["all"] if not has_best else ["all", "best"] if len(settings) <= MOST_LINES else ["best"]
        for place in places:
            name = "curves" if place == "all" else "best"
            found.append(Picture(name + suffix, place, contest, partial(draw_steps, contest, place, "curves")))
        evolved = evolution_files(setting.job for setting in settings)
        kinds = [kind for kind in EVOLVED if f"{kind}.png" in evolved]
        for kind in ["shares", *kinds] if grid.design.shares else kinds:
            place = places[0] if kind == "shares" else "all"
            found.append(Picture(kind + suffix, place, contest, partial(draw_steps, contest, place, kind)))
    return found


def varied(grid: Grid, population: str) -> dict[str, list[Any]]:
    return {name: values for name, values in grid.axes(population).items() if len(values) > 1}


def draw_sweep(as_heat_maps: bool, write_up: WriteUp) -> Any:
    from bandit_abm.charts.heatmap import heat_maps_figure
    from bandit_abm.charts.sweep import Scale, Series, sweep_figure

    grid, summary, metric = write_up.grid, write_up.result.summary, write_up.grid.design.metric
    series = []
    for (_, text), settings in zip(grid.written, grid.populations, strict=True):
        name, axes = settings[0].population, varied(grid, text)
        rows = summary[(summary["population"] == name) & (summary["group"] == ALL)]
        shape = [len(values) for values in axes.values()]
        series.append(Series(name, axes, *(rows[metric + end].to_numpy().reshape(shape) for end in ENDS)))
    title, declared = write_up.metric_title, grid.measures[metric]
    is_own_name = declared.is_users and title == declared.name
    measure = Scale(
        title if is_own_name else title[0].upper() + title[1:],
        declared.is_percent,
        declared.lower_is_better,
        grid.design.runs,
        1 if declared.over_run == "last" else grid.design.measure_from,
    )
    if as_heat_maps:
        return heat_maps_figure([each for each in series if len(each.axes) > 1], measure)
    return sweep_figure([each for each in series if len(each.axes) <= 1], measure)


def draw_steps(contest: str, place: str, kind: str, write_up: WriteUp) -> Any:
    from bandit_abm.charts.curves import curves_figure

    design, settings = write_up.grid.design, write_up.best if place == "best" else write_up.grid.settings
    result = write_up.comparison([setting for setting in settings if setting.contest == contest])
    if kind != "curves":
        return curves_figure(result, View(EVOLVED.get(kind, PULLS), design.logx))
    figure = curves_figure(result, design.view)
    if design.curve and design.curve != "share":  # one panel, as wide as the report's tables
        figure.set_size_inches(9, figure.get_figheight() + 0.4)
    return figure
