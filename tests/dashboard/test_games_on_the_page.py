import numpy as np
import pytest
from playwright.sync_api import expect

from bandit_abm import TestbedModel
from bandit_abm.dashboard.panels.arms import REACH
from bandit_abm.dashboard.panels.echarts import GOLD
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


def test_the_bar_plays_in_the_browser(page):
    page.pick("Preset", "The El Farol bar")
    page.play_to(10)
    assert page.chart(".own.attendance")["yAxis"]["max"] == 1
    assert page.chart(".own.attendance")["series"][-1]["markLine"]["data"] == [{"name": "capacity", "yAxis": 0.6}]


def test_close_up_says_whether_it_was_a_best_reply_and_the_best_is_gold_without_noise():
    tab = Tab(Start({"population": "2*fixed([1, 0]) + fixed([0, 1])", "arms": "matrix([[3, 0], [5, 1]])"}))
    shown = panels(tab.advance(1))
    assert "not a best reply: the mean of arm 1 was 1.50 higher." in shown["closeup"]["story"]
    assert "That was a best reply" in panels(tab.choose(2))["closeup"]["story"]
    (gold,) = [each for each in shown["arms"]["option"]["series"][0]["shapes"] if GOLD in each["style"].values()]
    assert gold["points"] == [[1 - REACH, 3], [1 + REACH, 3]] and gold["style"]["lineWidth"] > 5


def test_the_arms_shares_are_those_of_each_step():
    tab = Tab(Start({"population": "7*random", "arms": "congestion"}))
    frames = [tab.advance(1) for _ in range(10)]
    for arm, line in enumerate(panels(frames[-1])["choices"]["option"]["series"][:3]):
        assert line["data"] == [[t, views["frame"]["pulled"].count(arm) / 7] for t, views in enumerate(frames, 1)]


@pytest.mark.parametrize(("sellers", "market"), [(2, ""), (4, ", quality=3, cost=0.5, differentiation=0.4")])
def test_the_lines_are_at_the_equilibrium_and_at_the_most_profitable_common_price(sellers, market):
    def world(prices):
        return {"population": f"{sellers}*random", "arms": f"pricing({prices}{market})"}

    lines = panels(Tab(Start(world([1, 2]))).show())["own price"]["option"]["series"][-1]["markLine"]["data"]
    levels = {line["name"]: line["yAxis"] for line in lines}
    near, cartel = (
        TestbedModel(**world([p - 0.01, p, p + 0.01])).arms for p in (levels["competition"], levels["cartel"])
    )
    rivals = (sellers - 1) * np.eye(3)
    assert near.means_given(rivals[1]).argmax() == 1
    assert np.argmax([cartel.means_given(rivals[arm])[arm] for arm in range(3)]) == 1


def test_a_matrix_is_typed_in_a_grid(page):
    page.pick("Arms", "matrix")
    page.enter("names", "share, steal")
    page.field("share against share").fill("2,5")
    page.keyboard.press("Tab")
    page.enter("share against steal", "-1")
    expect(page.locator(".command code")).to_contain_text("payoffs=[[2.5, -1], [5, 1]]")
    expect(page.field("share against share")).to_have_value("2.5")
    page.enter("steal against share", "")
    expect(page.locator(".payoffs").get_by_role("alert")).to_contain_text("row 2, column 1")
    page.enter("steal against share", "4")
    page.enter("names", "")
    page.press("+ Add an arm")
    expect(page.locator(".command code")).to_contain_text("payoffs=[[2.5, -1, 0], [4, 1, 0], [0, 0, 0]]")


def test_a_click_on_the_crowd_shows_its_agents_in_turn(page):
    page.pick("Preset", "The El Farol bar")
    page.press("Step")
    pulled = page.locator(".watch").evaluate("watch => watch.__vue__.frame.pulled")
    chart = page.locator(".crowd .chart")
    for agent in [agent for agent in range(1, 50) if pulled[agent] == 1][:2]:
        # The regulars who go are at the foot of the second bar.
        x, y = chart.evaluate("c => banditECharts.then((e) => e.getInstanceByDom(c).convertToPixel('grid', [1, 10]))")
        chart.click(position={"x": x, "y": y})
        expect(page.field("Agent")).to_have_value(str(agent))
        expect(page.locator(".story")).to_contain_text("Pulled “go”")
