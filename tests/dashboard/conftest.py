import os
import re
import subprocess
import sys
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
