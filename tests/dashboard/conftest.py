import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from shutil import which

import pytest
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
# Runs a module, and ends the process if it tries to reach another computer.
OFFLINE = """
import os, runpy, sys

def check(event, arguments):
    host = arguments[1][0] if event == "socket.connect" else arguments[0] if event == "socket.getaddrinfo" else None
    if host not in (None, "127.0.0.1", "localhost", "::1"):
        print("outside request to", host, file=sys.stderr, flush=True)
        os._exit(99)

sys.addaudithook(check)
runpy.run_module(sys.argv.pop(1), run_name="__main__", alter_sys=True)
"""
AGENTS = """
from bandit_abm import BanditAgent

class FragileAgent(BanditAgent):
    lasts: int = 3

    def choose(self, rng):
        if self.t > self.lasts:
            raise RuntimeError("worn out")
        return 0
"""


@contextmanager
def running(module, *arguments, **options):
    command = [sys.executable, "-u", "-c", OFFLINE, module, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=ROOT, **options) as process:
        try:
            process.address = re.search(r"http://[\w.:]+", process.stdout.readline())[0]
            yield process
            assert process.poll() != 99, "the server made an outside request"
        finally:
            process.terminate()


@pytest.fixture(scope="session")
def server_of():
    """A context manager: `python -m MODULE ...` as a server that has printed its `address`."""
    return running


@pytest.fixture
def offline():
    """The start of a command that runs a module as `python -m` does, and ends at an outside request."""
    return [sys.executable, "-c", OFFLINE]


@pytest.fixture
def compared():
    """Presses a `Tab`'s Run after these answers to its question, and gives the reports."""

    def reports(tab, **answers):
        for name, answer in answers.items():
            tab.ask(name, str(answer))
        views = tab.compare()
        assert (tab.problem, tab.question.errors) == ("", {})
        while views["progress"] is not None:
            time.sleep(0.01)
            views = tab.poll()
        assert views["failure"] == ""
        return views["reports"]

    return reports


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if path is None and not os.environ.get("CI"):
        pytest.skip("Chromium is not on the PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def open_tab(browser):
    """Opens tabs of one browser window. A console error or an outside request fails the test."""
    context, faults = browser.new_context(viewport={"width": 1366, "height": 768}), []

    def open_one(address):
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", lambda asked: asked.url.startswith((address, "data:", "blob:")) or faults.append(asked.url))
        page.goto(address)
        return page

    yield open_one
    context.close()
    assert faults == []


@pytest.fixture(scope="session")
def address(tmp_path_factory):
    file = tmp_path_factory.mktemp("agents") / "mine.py"
    file.write_text(AGENTS)
    with running("server", "--port", 0, "--agents", file) as server:
        yield server.address


class OurPage:
    """Playwright's page, with what people do on ours."""

    def __init__(self, page):
        self.page = page
        expect(page.locator(".chart canvas")).to_have_count(6)

    def __getattr__(self, name):
        return getattr(self.page, name)

    def button(self, name):
        return self.get_by_role("button", name=name, exact=True).first

    def field(self, label):
        return self.get_by_label(label, exact=True).and_(self.locator("input, select")).first

    def settle(self):
        self.wait_for_function("document.querySelector('.bandit').ariaBusy === 'false'")

    def press(self, name):
        self.button(name).click()
        self.settle()

    def enter(self, control, text):
        control = self.field(control) if isinstance(control, str) else control
        control.fill(text)
        control.blur()
        self.settle()

    def pick(self, label, option):
        self.field(label).select_option(option)
        self.settle()

    def upload(self, label, name, content):
        self.field(f"{label} file").set_input_files({"name": name, "mimeType": "text/plain", "buffer": content})
        self.wait_for_function("!document.querySelector('aside').textContent.includes('Reading ')")

    def step(self):
        self.settle()
        return int(self.locator(".watch").get_attribute("data-step"))

    def reach(self, step):
        self.wait_for_function("step => document.querySelector('.watch').dataset.step >= step", arg=step)

    def play_to(self, step):
        self.button("Play").click()
        self.reach(step)
        self.press("Pause")

    def open(self, view):
        self.get_by_role("tab", name=view).click()

    def ask(self, runs, steps, others=None):
        """With `others`, only those play. Keeping to one rule saves compiling."""
        self.open("Compare")
        self.enter("runs", str(runs))
        self.enter("steps", str(steps))
        if others:
            self.field("Each group on its own").uncheck()
            self.enter(self.locator("textarea"), others)

    def run(self):
        self.press("Run")
        self.wait_for_function("!document.querySelector('progress')", timeout=120_000)

    def chart(self, panel):
        """The options that a panel's chart was drawn with."""
        chart = self.locator(f"{panel} .chart:has(canvas)").first
        return chart.evaluate("chart => JSON.parse(JSON.stringify(chart.__vue__.option))")


@pytest.fixture
def as_ours():
    return OurPage


@pytest.fixture
def new_page(open_tab, address):
    return lambda: OurPage(open_tab(address))


@pytest.fixture
def page(new_page):
    return new_page()
