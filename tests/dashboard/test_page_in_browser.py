"""The page as people use it, in Chromium."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

AGENTS = """
from bandit_abm import BanditAgent

class FragileAgent(BanditAgent):
    lasts: int = 3

    def choose(self, rng):
        if self.t > self.lasts:
            raise RuntimeError("worn out")
        return 0
"""
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def address(server_of, tmp_path_factory):
    file = tmp_path_factory.mktemp("agents") / "mine.py"
    file.write_text(AGENTS)
    with server_of("server", "--port", 0, "--agents", file) as server:
        yield server.address


@pytest.fixture
def page(open_tab, address):
    page = open_tab(address)
    expect(page.locator(".chart canvas")).to_have_count(6)
    return page


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def enter(control, text):
    control.fill(text)
    control.blur()


def step_of(page):
    expect(page.locator(".bandit")).to_have_attribute("aria-busy", "false")
    return int(page.locator(".watch").get_attribute("data-step"))


def play_to(page, step):
    press(page, "Play")
    page.wait_for_function("step => document.querySelector('.watch').dataset.step >= step", arg=step)
    press(page, "Pause")


def test_play_pause_step_and_reset(page):
    enter(page.get_by_label("epsilon", exact=True), "0.25")
    press(page, "Step")
    assert step_of(page) == 1
    first = page.locator(".totals").inner_text()
    expect(page.locator(".story")).to_contain_text("no result yet")

    play_to(page, 15)
    paused = step_of(page)
    page.wait_for_timeout(300)
    assert step_of(page) == paused >= 15

    press(page, "Play")
    press(page, "Reset")
    assert step_of(page) == 0
    press(page, "Step")
    assert step_of(page) == 1
    assert page.locator(".totals").inner_text() == first
    expect(page.get_by_label("epsilon", exact=True)).to_have_value("0.25")


def test_editing_the_population_and_a_bad_value(page):
    groups, command = page.locator(".group"), page.locator(".command code")
    press(page, "Remove the group")
    expect(groups).to_have_count(2)
    press(page, "+ Add a group")
    groups.nth(2).get_by_label("Rule").select_option("softmax")
    enter(groups.nth(2).get_by_label("count"), "4")
    temperature = groups.nth(2).locator(".control", has_text="temperature")
    enter(temperature.get_by_role("textbox"), "-1")
    expect(temperature.get_by_role("alert")).to_have_text("temperature must be greater than 0, not -1.0.")
    press(page, "Step")
    assert step_of(page) == 1

    enter(temperature.get_by_role("textbox"), "uniform(0, 2)")
    expect(command).to_contain_text("'10*ucb(c=2) + 10*thompson + 4*softmax(temperature=uniform(0, 2))'")
    expect(page.get_by_role("alert")).to_have_count(0)

    groups.nth(2).get_by_label("Rule").select_option("fragile")
    enter(groups.nth(2).get_by_label("lasts"), "2")
    expect(command).to_contain_text("fragile(lasts=2)")
    press(page, "Play")
    expect(page.get_by_role("alert")).to_have_text("The run stopped at step 3. mine.py, line 9: RuntimeError: worn out")
    press(page, "Reset")
    assert step_of(page) == 0


def test_tabs_do_not_share_a_model_or_wait_for_a_long_job(page, open_tab, address):
    press(page, "Step")
    page.get_by_role("tab", name="Compare").click()
    enter(page.get_by_label("steps", exact=True), "1000000")
    expect(page.get_by_role("alert")).to_contain_text("past the limit of 2,000,000,000")
    enter(page.get_by_label("steps", exact=True), "600000")
    press(page, "Run")
    expect(page.locator("progress")).to_be_visible()

    other = open_tab(address)
    assert step_of(other) == 0
    other.get_by_label("Preset").select_option("Free riders among explorers")
    other.get_by_title("Agent 50", exact=True).dispatch_event("click")
    expect(other.get_by_label("Agent", exact=True)).to_have_value("49")
    play_to(other, 3)

    press(page, "Cancel")
    expect(page.locator("progress")).to_have_count(0)
    page.get_by_role("tab", name="Watch").click()
    assert step_of(page) == 1
    expect(page.get_by_label("Preset")).to_have_value("The 10-armed testbed")


def test_a_comparison_its_download_and_its_replay(page):
    page.get_by_role("tab", name="Compare").click()
    enter(page.get_by_label("runs", exact=True), "200")
    enter(page.get_by_label("steps", exact=True), "150")
    press(page, "Run")
    expect(page.locator(".verdict")).to_contain_text("thompson is the best", timeout=120_000)
    expect(page.locator(".report canvas")).to_have_count(3)
    with page.expect_download() as download:
        press(page, "runs.csv")
    runs = pd.read_csv(download.value.path()).query("population == 'ucb(c=2)'")
    assert len(runs) == 200
    worst = runs.loc[runs.regret.idxmax()]

    page.get_by_role("row", name="ucb(c=2)").get_by_role("button", name="worst").click()
    expect(page.locator(".replay")).to_contain_text(f"Run {worst.run} of ucb(c=2)")
    page.get_by_label("Speed").press("End")
    press(page, "Play")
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

    press(page, "All parameters")
    enter(page.get_by_label("label", exact=True), MARKUP + "!")
    expect(page.locator(".legend").first).to_contain_text(MARKUP + "!")
    press(page, "Step")
    assert step_of(page) == 1
    page.locator(".pulls .chart").hover(position={"x": 90, "y": 100})
    expect(page.locator(".pulls .tip")).to_contain_text(f"{MARKUP}{MARKUP}!: ")
    expect(page.locator(".bandit img")).to_have_count(0)
