import json

import numpy as np

from bandit_abm.dashboard.panels import echarts
from bandit_abm.dashboard.presets import PRESETS
from bandit_abm.dashboard.tab import Start, Tab
from bandit_abm.dashboard.watch.history import History


def panels_of(frame):
    return {panel["title"]: panel for row in frame["rows"] for panel in row}


def test_watch_shows_shares_traits_and_births_while_a_group_dies_out():
    population = "5*epsilon_greedy(epsilon=uniform(0, 1), cost=99) + 5*ucb"
    evolution = "turnover(rate=1, rivals=99, mutation=0)"
    tab = Tab(Start({"population": population, "network": "cycle", "evolution": evolution}))
    assert "cost=99" in tab.watch.scene["command"]
    frames = [tab.advance(1)["frame"] for _ in range(3)]
    assert (frames[0]["born"], frames[0]["groups"]) == ([], [0] * 5 + [1] * 5)
    assert (frames[2]["born"], frames[2]["groups"], frames[2]["error"]) == (list(range(10)), [1] * 10, "")
    panels = panels_of(frames[2])
    assert panels["Share of the agents"]["option"]["series"][0]["data"] == [[1, 0.5], [2, 0], [3, 0]]
    assert [value is None for _, value in panels["Mean epsilon"]["option"]["series"][0]["data"]] == [False, True, True]
    json.dumps(frames, allow_nan=False)


def test_a_cost_without_evolution_gets_a_message():
    tab = Tab(Start())
    tab.preset("Rogers' paradox")
    error = tab.pick("evolution", "none")["form"]["evolution"]["error"]
    assert error == "cost=0.05 has no effect without evolution. Make the cost of “learners” blank."


def test_a_group_that_dies_out_and_returns_leaves_a_gap_in_every_curve(page):
    page.press("Remove the group")
    page.pick("Evolution", "turnover")
    for name, text in {"rate": "1", "rivals": "99", "mutation": "0.1"}.items():
        page.enter(name, text)
    page.play_to(25)
    drawn = "(chart) => window.banditECharts.then((echarts) => echarts.getInstanceByDom(chart).getOption().series)"
    for g in range(2):
        absent = [share == 0 for _, share in page.chart(".panel.share")["series"][g]["data"]]
        for panel in (".panel.fitness", ".panel.reward", ".panel.optimal"):
            line = page.locator(f"{panel} .chart").evaluate(drawn)[g]
            assert [value is None for _, value in line["data"]] == absent and not line.get("connectNulls")
    assert any(0 in dict(line["data"][:-1]).values() for line in page.chart(".panel.share")["series"][:2])


def test_a_running_mean_and_a_band_have_the_gap_too():
    history = History(["x"])
    history.add({"x": [1, 2, np.nan, 6, 7]})
    values = history.mean_so_far("x")
    assert echarts.line("", history.steps, values, "")["data"] == [[1, 1], [2, 1.5], [3, None], [4, 3], [5, 4]]
    parts = echarts.band(history.steps, values - 1, values + 1)
    assert [[step for step, _ in part["points"]] for part in parts] == [[1, 2, 2, 1], [4, 5, 5, 4]]


def test_learners_alone_are_the_same_run_without_the_copiers(played):
    tab = Tab(Start())
    tab.preset("Rogers' paradox")
    tab.edit("settings", "seed", "5")
    frame = [tab.advance(1)["frame"] for _ in range(6)][-1]
    world = PRESETS["Rogers' paradox"].arguments
    alone = played(6, **world | {"population": world["population"].partition(" + ")[0], "num_agents": 60, "rng": 5})
    line = panels_of(frame)["Fitness per pull"]["option"]["series"][-1]
    assert line["name"] == "learners alone"
    assert [value for _, value in line["data"]] == alone.datacollector.model_vars["avg_fitness"]
