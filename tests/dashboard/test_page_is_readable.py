"""The page in windows of every width, and with long names and many lines."""

import io
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from playwright.sync_api import expect

from bandit_abm.dashboard.panels.network import layout

FAULTS = Path(__file__).with_name("faults.js").read_text()
NAMES = [f"Landing page with the long headline, variant {letter}, for phones" for letter in "ABC"]


def assert_readable_at_every_width(page):
    for width in (390, 640, 800, 1280):
        page.set_viewport_size({"width": width, "height": 720})
        for _ in ("with the set-up", "without it"):
            assert page.evaluate(FAULTS) == [], width
            page.button("Show or hide the set-up").dispatch_event("click")


def test_watch_with_a_workbook_of_long_names_and_a_network_of_named_nodes(page):
    with pd.ExcelWriter(book := io.BytesIO(), engine="openpyxl") as sheets:
        pd.DataFrame({"notes": ["see March"]}).to_excel(sheets, sheet_name="Cover", index=False)
        pd.DataFrame({"page": NAMES * 2, "bought": [1, 0, 1, 0, 0, 1]}).to_excel(
            sheets, sheet_name="March", index=False
        )
    page.pick("Preset", "A medical trial")
    page.pick("Arms", "table")
    page.upload("Arms", "shop.xlsx", book.getvalue())
    expect(page.field("sheet").locator("option")).to_have_text(["", "Cover", "March"])
    page.pick("sheet", "March")
    expect(page.locator(".arm-key li")).to_have_text([f"{arm} {name}" for arm, name in enumerate(NAMES)])
    assert page.chart(".pulls")["xAxis"]["tags"] == ["0", "1", "2"]

    families = nx.florentine_families_graph()
    page.pick("Network", "edges")
    page.upload("Network", "florence.gml", "\n".join(nx.generate_gml(families)).encode())
    page.press("Make the population 15 agents")
    expect(page.locator(".network .note")).to_contain_text("15 nodes, 20 edges.")
    assert sorted(page.locator(".square span").all_inner_texts()) == sorted(families)
    page.get_by_title("Medici").click()
    expect(page.field("Agent").locator(":checked")).to_contain_text("Medici")

    page.press("Step")
    assert_readable_at_every_width(page)
    sizes = []
    for _ in range(2):
        sizes.append(page.locator(".story").evaluate("story => parseFloat(getComputedStyle(story).fontSize)"))
        page.press("Show or hide the set-up")
    assert sizes[1] > 1.2 * sizes[0]


def test_compare_with_ten_populations_alone_and_beside_a_pinned_one(page):
    page.set_viewport_size({"width": 1366, "height": 625})
    page.ask(5, 20, "thompson\nthompson(prior_sd=2)\nthompson(prior_sd=3)")
    page.run()
    expect(page.locator("tbody tr").last).to_be_in_viewport(ratio=1)
    page.locator("tbody button").last.click(trial=True)  # nothing covers it
    assert_readable_at_every_width(page)

    page.press("Pin")
    page.ask(5, 20, "\n".join(f"thompson(prior_sd={sd})" for sd in range(1, 11)))
    page.run()
    latest = ".report:not(.pinned)"
    for where in (".legend", ".ranking"):
        marks = page.locator(f"{latest} {where} .mark i").evaluate_all("all => all.map((i) => i.style.cssText)")
        assert len(set(marks)) == 10
    assert len({series["symbol"] for series in page.chart(f"{latest} .regret")["series"] if "symbol" in series}) == 10
    assert page.locator(f"{latest} .regret .chart").bounding_box()["height"] > 250
    assert_readable_at_every_width(page)


def test_separate_clusters_are_spread_so_that_their_edges_show():
    graph = nx.disjoint_union_all([nx.complete_graph(5), nx.cycle_graph(6), nx.path_graph(2), nx.empty_graph(2)])
    places = layout(tuple(graph), tuple(graph.edges), "edges")
    spots = np.array([places[node] for node in graph])
    distances = np.linalg.norm(spots[:, None] - spots, axis=2)[np.triu_indices(len(graph), 1)]
    assert distances.min() > 0.1 * np.ptp(spots, axis=0).max()


def test_a_phone_keeps_step_and_the_legend_in_view(page):
    page.pick("Preset", "Rogers' paradox")
    page.set_viewport_size({"width": 390, "height": 700})
    page.open("Watch")
    page.locator(".command").scroll_into_view_if_needed()
    for part in (page.button("Step"), page.locator(".dock .legend")):
        expect(part).to_be_in_viewport(ratio=1)
    assert page.locator(".dock").bounding_box()["y"] + page.locator(".dock").bounding_box()["height"] < 700 / 4


def test_an_untried_arms_question_mark_is_clear_of_its_name(page):
    page.pick("Preset", "The El Farol bar")
    expect(page.locator(".attendance canvas")).to_be_visible()
    heights = dict(
        page.locator(".closeup .chart").evaluate("""async (chart) => {
        const drawn = (await banditECharts).getInstanceByDom(chart).getZr().storage.getDisplayList(true);
        return drawn.filter(({ style }) => style.text).map(({ style }) => [style.text, style.y]);
    }""")
    )
    assert heights["?"] - heights["go"] >= 11  # the size of the text
