"""What the page says is so."""

import io
import shlex

import numpy as np
import pandas as pd
from PIL import Image
from playwright.sync_api import expect

TOTALS = b"name,wins,plays\nA,10,100\nB,%d,100\n"


def test_a_replay_ends_where_the_comparison_did_whatever_the_horizon(page):
    page.enter("seed", "9")
    page.enter("horizon", "20")
    page.ask(10, 100, "thompson")
    page.run()
    page.field("Run number").fill("10")
    page.keyboard.press("Enter")
    expect(page.locator(".replays").get_by_role("alert")).to_have_text("Type a run's number, from 0 to 9.")
    page.press("worst")
    page.field("Speed").press("End")
    page.button("Play").click()
    page.reach(100)
    expect(page.button("Play")).to_be_visible()
    assert page.step() == 100
    expect(page.locator(".replay")).to_contain_text(f"regret {page.locator('.totals .regret dd').inner_text()}.")
    expect(page.locator(".command code")).to_contain_text("--horizon 20 --seed 9 --run")
    expect(page.locator(".command code")).to_contain_text("--stop-at 100")


def test_close_up_tells_of_a_random_pull_and_draws_no_estimate_of_an_untried_arm(page):
    page.pick("Preset", "A medical trial")
    page.pick("Agent", "0")
    page.press("Step")
    expect(page.locator(".story")).to_contain_text("at random. It paid")
    expect(page.locator(".story")).to_contain_text("The chance of that pull was 33%.")
    option = page.chart(".closeup")
    assert option["xAxis"][1]["unknown"] == [True] * 3
    assert option["series"][1]["data"] == []


def test_a_newer_file_keeps_the_choices_and_marks_the_results_as_old(page):
    page.pick("Arms", "table")
    page.upload("Arms", "ab.csv", TOTALS % 15)
    for role, column in {"arm": "name", "successes": "wins", "trials": "plays"}.items():
        page.pick(role, column)
    page.field("exact").check()
    page.ask(5, 20, "thompson")
    page.run()
    stale, command = page.locator(".stale"), page.locator(".command code").inner_text()
    expect(stale).to_have_count(0)

    page.upload("Arms", "ab.csv", TOTALS % 5)
    expect(page.locator(".summary")).to_contain_text("0.05000")
    expect(page.locator(".command code")).to_have_text(command)
    expect(stale).to_be_visible()
    page.enter("delay", "soon")
    expect(stale).to_be_visible()
    page.enter("delay", "")
    page.upload("Arms", "ab.csv", TOTALS % 15)
    expect(stale).to_have_count(0)


def test_a_pinned_comparison_stays_beside_the_next_with_its_own_files_and_runs(page):
    page.pick("Preset", "The Zollman effect")
    page.ask(10, 40)
    page.run()
    page.press("Pin")
    ring = page.locator(".ranking").text_content()
    page.pick("Network", "complete")
    expect(page.locator("header p")).to_contain_text("make the network complete")
    page.run()

    pinned, latest = page.locator(".report").all()
    expect(page.locator(".heading h3")).to_have_text(["Pinned · network: cycle", "Latest results · network: complete"])
    assert pinned.locator(".ranking").text_content() == ring != latest.locator(".ranking").text_content()
    left, right = (each.locator(".regret").bounding_box() for each in (pinned, latest))
    assert left["y"] == right["y"] and left["x"] + left["width"] < right["x"]
    assert page.chart(".pinned .regret")["yAxis"] == page.chart(".report:not(.pinned) .regret")["yAxis"]

    def saved(report, name):
        with page.expect_download() as download:
            report.get_by_role("button", name=name).click()
        return io.BytesIO(download.value.path().read_bytes())

    for report in (pinned, latest):
        shown = float(report.locator("[data-heading='final regret'] b").inner_text())
        assert np.isclose(pd.read_csv(saved(report, "summary.csv")).regret[0], shown, rtol=0.05)
    # A panel is 4 inches wide, at 200 dots to the inch.
    assert Image.open(saved(pinned, "figure.png")).width == 800 * pinned.locator(".panel").count() == 3200

    pinned.get_by_role("button", name="worst").click()
    assert "cycle" in shlex.split(page.locator(".watch .command code").inner_text())
    page.open("Compare")
    page.press("Unpin")
    expect(page.locator(".heading h3")).to_have_text("Latest results")


def test_playing_goes_on_after_a_reply_is_lost_with_the_connection(page):
    page.evaluate("""() => {
        const socket = solara.debug.ws(), send = socket.send.bind(socket);
        socket.send = (data) => { socket.onmessage = null; send(data); socket.close(); };
    }""")
    page.button("Step").click()
    assert page.step() == 1  # asked for twice, and taken once
    assert page.evaluate("solara.debug.reconnectCount") == 1
    page.play_to(5)
