"""How often the page redraws while it plays, against Mesa's stock SolaraViz, and what memory it takes."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

SECONDS = 4
POPULATION = "10*epsilon_greedy + 10*ucb + 10*thompson"
SOCIETY = ("--population", "40*epsilon_greedy + 160*thompson", "--network", "small_world")
# Three of the six charts that our page draws. With less than its default pause, its stepping starves its drawing.
STOCK_PAGE = f"""
from mesa.visualization import SolaraViz, make_plot_component
from bandit_abm import TestbedModel

arguments = {{"population": {POPULATION!r}, "rng": 0}}
model = TestbedModel(**arguments)
columns = [[f"avg_{{m}}[{{group}}]" for group in model.config.spans] for m in ("reward", "optimal", "regret")]
page = SolaraViz(model, components=list(map(make_plot_component, columns)), model_params=arguments)
"""
# The painted frames in which an attribute had a new value, per second.
COUNT_REDRAWS = """async ([selector, attribute, seconds]) => {
    const read = () => document.querySelector(selector)?.getAttribute(attribute);
    const start = performance.now();
    let last = read(), count = 0;
    while (performance.now() - start < 1000 * seconds) {
        await new Promise(requestAnimationFrame);
        const now = read();
        if (now && now !== last) [last, count] = [now, count + 1];
    }
    return 1000 * count / (performance.now() - start);
}"""


@contextmanager
def opened(browser: Browser, *arguments: str) -> Iterator[tuple[Page, int]]:
    """The page that `python -m ...` serves, and the server's process id."""
    quiet = os.environ | {"SOLARA_TELEMETRY_MIXPANEL_ENABLE": "false", "PYTHONWARNINGS": "ignore"}
    command = [sys.executable, "-u", "-m", *arguments, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=quiet) as server:
        try:
            address = re.search(r"http://[\w.:]+", server.stdout.readline())[0]
            wait_for(address)
            with browser.new_page(viewport={"width": 1366, "height": 768}) as page:
                page.set_default_timeout(60_000)
                page.goto(address)
                yield page, server.pid
        finally:
            server.terminate()


def wait_for(address: str) -> None:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(600):
        try:
            return direct.open(address).close()
        except OSError:
            time.sleep(0.1)
    raise TimeoutError(address)


def redraws(page: Page) -> float:
    """At 100 steps a second, so that there is a new step for every frame."""
    page.get_by_label("Speed").fill("4")
    return page.evaluate(COUNT_REDRAWS, [".watch", "data-step", SECONDS])


def play(page: Page) -> None:
    page.wait_for_selector(".chart canvas")
    page.get_by_role("button", name="Play").click()


def hurry_to(page: Page, step: int) -> None:
    page.get_by_label("Speed").press("End")
    page.wait_for_function("step => document.querySelector('.watch').dataset.step >= step", arg=step, polling=100)


def memory(page: Page, pid: int) -> str:
    server = int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) * 1024
    tools = page.context.new_cdp_session(page)
    tools.send("HeapProfiler.collectGarbage")
    return f"server {server / 1e6:.0f} MB, browser heap {tools.send('Runtime.getHeapUsage')['usedSize'] / 1e6:.0f} MB"


def stock_redraws(browser: Browser) -> float:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "stock.py")
        file.write_text(STOCK_PAGE)
        options = ("--host", "127.0.0.1", "--production", "--no-open", "--no-check-version")
        with opened(browser, "solara", "run", str(file), *options) as (page, _):
            page.get_by_role("button", name="▶").click()
            page.get_by_text(re.compile(r"Time: [1-9]")).wait_for()
            return page.evaluate(COUNT_REDRAWS, ["img.widget-image", "src", 2 * SECONDS])


def main() -> None:
    rates, sizes = {}, {}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        with opened(browser, "bandit_abm", "serve", "--population", POPULATION) as (page, pid):
            play(page)
            rates["30 agents, at the start"] = redraws(page)
            sizes["at the start"] = memory(page, pid)
            hurry_to(page, 10_000)
            rates["30 agents, after 10,000 steps"] = redraws(page)
            sizes["after 10,000 steps"] = memory(page, pid)
            hurry_to(page, 30_000)
            sizes["after 30,000 steps"] = memory(page, pid)
        with opened(browser, "bandit_abm", "serve", *SOCIETY) as (page, _):
            play(page)
            society = redraws(page)
        stock = rates["30 agents, stock SolaraViz"] = stock_redraws(browser)

    print("| page | redraws a second | times stock SolaraViz |\n| --- | --- | --- |")
    for name, rate in rates.items():
        print(f"| {name} | {rate:.1f} | {rate / stock:.1f} |")
    print(f"| 200 agents on a small world | {society:.1f} | |")
    print("\n| 30 agents, playing | memory |\n| --- | --- |")
    for name, size in sizes.items():
        print(f"| {name} | {size} |")


if __name__ == "__main__":
    main()
