import pytest

from bandit_abm.dashboard.tab import Start, Tab


def panels(views):
    return {panel["key"]: panel for row in views["frame"]["rows"] for panel in row}


def true_means(views):
    return [spot["value"][1] for spot in panels(views)["arms"]["option"]["series"][1]["data"]]


def test_the_true_means_are_those_that_the_chosen_agent_faced():
    tab = Tab(Start({"population": "2*fixed([1, 0]) + fixed([0, 1])", "arms": "matrix([[3, 0], [5, 1]])"}))
    assert true_means(tab.show()) == []
    assert true_means(tab.advance(1)) == [1.5, 3] and true_means(tab.choose(2)) == [3, 5]
    assert {"crowd", "society"} <= panels(tab.show()).keys()


@pytest.mark.parametrize(
    "world",
    [
        {"arms": "el_farol(among='pairs')"},
        {"arms": "pricing(among='neighbors')", "network": "cycle", "evolution": "turnover(rate=0.5)"},
    ],
    ids=str,
)
def test_a_game_plays_with_its_own_measure(world):
    tab = Tab(Start({"population": "ucb + 4*thompson"} | world))
    views = tab.advance(20)
    assert tab.problem == views["frame"]["error"] == ""
    assert {"own attendance", "own price"} & panels(views).keys()


def test_the_bar_plays_and_is_compared_in_the_browser(page):
    page.pick("Preset", "The El Farol bar")
    page.play_to(10)
    assert page.chart(".own.attendance")["yAxis"]["max"] == 1
    page.ask(20, 50)
    page.run()
    assert "Play is at an equilibrium" in page.locator(".compare").inner_text()
