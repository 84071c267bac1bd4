"""The page as people use it, in Chromium."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

MARKUP = "<img src=x onerror=alert(1)>"


def test_play_pause_step_and_reset(page):
    page.enter(page.get_by_label("epsilon", exact=True), "0.25")
    page.press("Step")
    assert page.step() == 1
    first = page.locator(".totals").inner_text()
    expect(page.locator(".story")).to_contain_text("no result yet")

    page.play_to(15)
    paused = page.step()
    page.wait_for_timeout(300)
    assert page.step() == paused >= 15

    page.press("Play")
    page.press("Reset")
    assert page.step() == 0
    page.press("Step")
    assert page.step() == 1
    assert page.locator(".totals").inner_text() == first
    expect(page.get_by_label("epsilon", exact=True)).to_have_value("0.25")


def test_editing_the_population_and_a_bad_value(page):
    groups, command = page.locator(".group"), page.locator(".command code")
    page.press("Remove the group")
    expect(groups).to_have_count(2)
    page.press("+ Add a group")
    groups.nth(2).get_by_label("Rule").select_option("softmax")
    page.enter(groups.nth(2).get_by_label("count"), "4")
    temperature = groups.nth(2).locator(".control", has_text="temperature")
    page.enter(temperature.get_by_role("textbox"), "-1")
    expect(temperature.get_by_role("alert")).to_have_text("temperature must be greater than 0, not -1.0.")
    page.press("Step")
    assert page.step() == 1

    page.enter(temperature.get_by_role("textbox"), "uniform(0, 2)")
    expect(command).to_contain_text("'10*ucb(c=2) + 10*thompson + 4*softmax(temperature=uniform(0, 2))'")
    expect(page.get_by_role("alert")).to_have_count(0)

    page.pick("until", "peek")
    page.enter("every", "0")
    expect(page.locator(".until").get_by_role("alert")).to_contain_text("every must be")
    page.enter("every", "50")
    expect(command).to_contain_text("until=peek(every=50))")
    page.pick("until", "none")
    page.pick("Arms", "segments")
    page.enter(page.locator("aside textarea"), f"{MARKUP}: 5%, 1%\ndesk: 1%, 5%")
    expect(page.locator(".pulls0 .context")).to_have_text(f"For {MARKUP}")

    groups.nth(2).get_by_label("Rule").select_option("fragile")
    page.enter(groups.nth(2).get_by_label("lasts"), "2")
    expect(command).to_contain_text("fragile(lasts=2)")
    page.press("Play")
    expect(page.get_by_role("alert")).to_have_text("The run stopped at step 3. mine.py, line 9: RuntimeError: worn out")
    page.press("Reset")
    assert page.step() == 0


def test_tabs_do_not_share_a_model_or_wait_for_a_long_job(page, new_page):
    page.press("Step")
    page.get_by_role("tab", name="Compare").click()
    page.enter(page.get_by_label("steps", exact=True), "1000000")
    expect(page.get_by_role("alert")).to_contain_text("past the limit of 2,000,000,000")
    page.enter(page.get_by_label("steps", exact=True), "600000")
    page.press("Run")
    expect(page.locator("progress")).to_be_visible()

    other = new_page()
    assert other.step() == 0
    other.get_by_label("Preset").select_option("Free riders among explorers")
    other.get_by_title("Agent 50", exact=True).dispatch_event("click")
    expect(other.get_by_label("Agent", exact=True)).to_have_value("49")
    other.play_to(3)

    page.press("Cancel")
    expect(page.locator("progress")).to_have_count(0)
    page.get_by_role("tab", name="Watch").click()
    assert page.step() == 1
    expect(page.get_by_label("Preset")).to_have_value("The 10-armed testbed")


def test_a_comparison_its_download_and_its_replay(page):
    page.get_by_role("tab", name="Compare").click()
    page.enter(page.get_by_label("runs", exact=True), "200")
    page.enter(page.get_by_label("steps", exact=True), "150")
    page.press("Run")
    expect(page.locator(".verdict")).to_contain_text("thompson is the best", timeout=120_000)
    expect(page.locator(".report canvas")).to_have_count(3)
    with page.expect_download() as download:
        page.press("runs.csv")
    runs = pd.read_csv(download.value.path()).query("population == 'ucb(c=2)'")
    assert len(runs) == 200
    with page.expect_download(timeout=120_000) as download:
        page.press("arms.csv")
    assert pd.read_csv(download.value.path())["count"].sum() == 3 * 200 * 150
    worst = runs.loc[runs.regret.idxmax()]

    page.get_by_role("row", name="ucb(c=2)").get_by_role("button", name="worst").click()
    expect(page.locator(".replay")).to_contain_text(f"Run {worst.run} of ucb(c=2)")
    page.get_by_label("Speed").press("End")
    page.press("Play")
    expect(page.locator(".watch")).to_have_attribute("data-step", "150")
    expect(page.locator(".totals .optimal dd")).to_have_text(re.compile(rf"{100 * worst.optimal:.1f}\d?%"))
    assert float(page.locator(".totals .regret dd").inner_text()) == pytest.approx(worst.regret, abs=0.05)


def test_an_uploaded_table_gives_arms_whose_names_stay_text(page):
    rows = [f"{arm},{int(i % every == 0)},{i % 2}" for i in range(400) for arm, every in [(MARKUP, 100), ("B", 50)]]
    table = "\n".join(["version,clicked,returned", *rows]).encode()
    page.get_by_role("combobox", name="Arms").select_option("table")
    page.get_by_label("Arms file").set_input_files({"name": "march.csv", "mimeType": "text/csv", "buffer": table})
    expect(page.get_by_role("alert")).to_contain_text("march.csv")
    page.get_by_label("arm", exact=True).select_option("version")
    page.get_by_label("reward", exact=True).select_option("clicked")
    expect(page.locator(".summary")).to_contain_text(f"{MARKUP} 400 0.01000 (1.000%)")
    expect(page.locator(".command code")).to_contain_text("table(path='march.csv', arm='version', reward='clicked')")

    page.press("All parameters")
    page.enter(page.get_by_label("label", exact=True), MARKUP + "!")
    expect(page.locator(".legend").first).to_contain_text(MARKUP + "!")
    page.press("Step")
    assert page.step() == 1
    page.locator(".pulls .chart").hover(position={"x": 90, "y": 100})
    expect(page.locator(".pulls .tip")).to_contain_text(f"{MARKUP}{MARKUP}!: ")
    expect(page.locator(".bandit img")).to_have_count(0)
