"""Curves over the steps: of the live run, and of a comparison with its bands."""

from collections.abc import Callable
from itertools import batched

import numpy as np

from bandit_abm.charts.curves import evenly_spread, has_line, reward_metric, usual_metrics
from bandit_abm.charts.palette import Palette, lines_of
from bandit_abm.dashboard.panels import echarts as e
from bandit_abm.dashboard.panels.evolution import live_evolution, result_evolution
from bandit_abm.dashboard.panels.games import arm_shares, levels_of
from bandit_abm.dashboard.panels.stopping import stopped
from bandit_abm.dashboard.watch.live import Live
from bandit_abm.experiments.result import Result
from bandit_abm.measures.base import Measure
from bandit_abm.measures.builtin import COLLISION_RATE, CONSENSUS, CURVES, INEQUALITY
from bandit_abm.measures.names import column_of

POINTS = 300
MARKS = 3  # on each line
SOCIETY = {CONSENSUS: e.INK, INEQUALITY: "#9aa7b5"}
COLLISIONS = {COLLISION_RATE: "#882255"}


def live_curves(live: Live) -> list[list[e.Option]]:
    """In rows."""
    history, plan = live.history, live.model.config
    steps, means = history.steps, live.model.arms.means if live.usual_means is None else live.usual_means
    x_axis = e.step_axis(max(history.t, 20))
    averaged = x_axis | {"name": f"step (means of {history.span:,})"} if history.span > 1 else x_axis

    def chart(metric: str, read: Callable[[str], np.ndarray], x: e.Option, held: list[float]) -> e.Option:
        curves = [read(f"avg_{metric.removeprefix('average_')}[{label}]") for label in live.spans]
        series = [e.line(label, steps, curves[g], e.look(g)["color"]) for g, label in enumerate(live.spans)]
        return e.panel(
            metric,
            CURVES[metric].title,
            "",
            x,
            y_axis(CURVES[metric], steps, curves, held, live.pays_successes),
            series,
        )

    by_chance_and_best = [float(np.mean(means)), max(means)]
    if reward_metric(plan, max(means)) == "average_reward":
        reward = chart("average_reward", history.mean_so_far, x_axis, by_chance_and_best)
    else:
        reward = chart("reward", history.mean, averaged, by_chance_and_best)
    panels = [reward, chart("optimal", history.mean, averaged, [])]
    if not plan.evolution:  # or groups have no regret
        panels.append(chart("regret", history.last, x_axis, [0]))
    if plan.tests:
        panels.append(stopped(live, x_axis))
    if plan.agents_meet and plan.num_agents > 1:
        measures = SOCIETY | (COLLISIONS if plan.collisions else {})
        series = [e.line(each.heading, steps, history.mean(each.name), color) for each, color in measures.items()]
        keys = [{"label": each.heading, "color": color} for each, color in measures.items()]
        panels.append(
            e.panel("society", "The society", "", averaged, e.value_axis([0, 1], True), series) | {"keys": keys}
        )
    own = [arm_shares(live, averaged)] if plan.payout.is_game else []
    own += [
        own_measure(live, each, averaged) for each in live.model.world.scoreboard.measures.values() if each.is_users
    ]
    own_rows = [list(row) for row in batched(own, 3)]
    rows = [*own_rows, panels] if plan.payout.is_game else [panels, *own_rows]  # a game's own panels say most of it
    if plan.evolution:
        fitness = fitness_panel(live, chart("fitness", history.mean, averaged, by_chance_and_best))
        rows.insert(0, [*live_evolution(live, x_axis), fitness])
    return rows


def fitness_panel(live: Live, panel: e.Option) -> e.Option:
    """The groups' curves, and that of a population in which one of them is alone, if it is played."""
    if live.alone:
        label, curve = f"{live.alone.label} alone", live.alone.history.mean("avg_fitness")
        option = panel["option"]
        option["series"].append(e.line(label, live.history.steps, curve, e.INK, dashed=True))
        option["yAxis"] = e.value_axis([option["yAxis"]["min"], option["yAxis"]["max"], *curve])
        panel["keys"] = [{"label": f"{label}, on the same arms", "color": e.INK, "dashed": True}]
    return panel | {"note": "Fitness is reward, less the group's cost. The fittest rival gets the heir."}


def own_measure(live: Live, measure: Measure, x_axis: e.Option) -> e.Option:
    lines = {measure.name: (measure.name, e.INK)}
    if measure.of == "rule":
        lines = {label: (column_of(measure.name, label), e.look(g)["color"]) for g, label in enumerate(live.spans)}
    curves = {label: live.history.mean(column) for label, (column, _) in lines.items()}
    series = [e.line(label, live.history.steps, curves[label], color) for label, (_, color) in lines.items()]
    levels = levels_of(live.model.config, measure.name)
    y = y_axis(measure, live.history.steps, list(curves.values()), list(levels.values()), False)
    return e.panel(f"own {measure.name}", measure.title, "", x_axis, y, series + e.levels(levels))


def result_curves(result: Result, palette: Palette) -> list[e.Option]:
    evolved = result_evolution(result, evenly_spread(result.job.kept_steps, POINTS), palette)
    own = [name for name, each in result.measures.items() if each.is_users]
    metrics = dict.fromkeys([*usual_metrics(result, society=True), *own])
    return [banded(result, name, palette) for name in metrics] + evolved


def banded(result: Result, metric: str, palette: Palette) -> e.Option:
    job = result.job
    rows = evenly_spread(job.kept_steps, POINTS)
    steps, lines, series, bands, ends = job.kept_steps[rows], lines_of(result), [], [], []
    for i, (name, (label, group)) in enumerate(lines.items()):
        if not has_line(result, metric, label, group):
            continue
        look = e.look(palette.of(label, group))
        mean, low, high = result.band(label, group, metric)[:, rows]
        series.append(e.line(name, steps, mean, look["color"], look["dashed"]))
        # Each line has its marks at other steps, so that lines which run together can still be told apart.
        marked = ((np.arange(MARKS) + (i + 0.5) / len(lines)) * len(steps) / MARKS).astype(int)
        marks = e.marks([(int(steps[at]), mean[at], "") for at in marked], look["color"], look["symbol"], 9)
        series.append(marks | {"tooltip": {"show": False}, "silent": True})
        bands += e.band(steps, low, high, fill=look["color"], opacity=0.2)
        ends += [low, high]
    levels, *others = (levels_of(each.config, metric) for each in result.jobs.values())
    levels = levels if all(each == levels for each in others) else {}  # they may depend on the number of agents
    measure, held = result.measures[metric], [0.0] if metric == "regret" else list(levels.values())
    y = y_axis(measure, steps, ends, held, job.config.payout.family == "bernoulli")
    drawn = [e.shapes(bands), *series, *e.levels(levels)]
    return e.panel(metric, measure.title, "", e.whole_run_axis(job.steps), y, drawn)


def y_axis(
    measure: Measure, steps: np.ndarray, curves: list[np.ndarray], held: list[float], successes: bool
) -> e.Option:
    """An axis for the curves that also holds the values `held`."""
    metric = measure.name
    if measure.is_share:
        return e.value_axis([0, 1], percent=True)
    if metric == "average_reward" and len(steps):
        # The first few steps' noise would flatten the differences that matter.
        curves = [curve[steps >= steps[-1] / 10] for curve in curves]
    return e.value_axis(np.concatenate([*curves, held]), successes and metric in ("reward", "average_reward"))
