import json

from bandit_abm.dashboard.tab import Start, Tab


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
    assert len(panels["Mean epsilon"]["option"]["series"][0]["data"]) == 1
    json.dumps(frames, allow_nan=False)


def test_a_cost_without_evolution_gets_a_message():
    tab = Tab(Start())
    tab.preset("Rogers' paradox")
    assert "no effect without evolution" in tab.pick("evolution", "none")["form"]["evolution"]["error"]
