"""The page in Firefox. Playwright drives only its own build of it, so this speaks WebDriver BiDi."""

import json
import os
import re
import subprocess
from itertools import count
from pathlib import Path
from shutil import which

import pytest
from websockets.sync.client import connect

FAULTS = Path(__file__).with_name("faults.js").read_text()
UNTIL = """(async () => {{
    for (let tries = 0; tries < 2400; tries++) {{
        if ({0}) return;
        await new Promise((resolve) => setTimeout(resolve, 50));
    }}
    throw Error("timed out");
}})()"""


class Firefox:
    def __init__(self, socket):
        self.socket, self.numbers = socket, count()
        self.call("session.new", capabilities={})
        self.context = self.call("browsingContext.create", type="tab")["context"]

    def call(self, method, **params):
        self.socket.send(json.dumps({"id": next(self.numbers), "method": method, "params": params}))
        reply = json.loads(self.socket.recv(180))
        assert reply["type"] == "success", reply
        return reply["result"]

    def evaluate(self, code):
        done = self.call("script.evaluate", expression=code, target={"context": self.context}, awaitPromise=True)
        assert done["type"] == "success", (code, done)
        return done["result"]

    def until(self, condition):
        self.evaluate(UNTIL.format(condition))

    def perform(self, kind, actions):
        self.call(
            "input.performActions", context=self.context, actions=[{"type": kind, "id": kind, "actions": actions}]
        )

    def click(self, selector):
        origin = {"type": "element", "element": self.evaluate(f"document.querySelector({selector!r})")}
        presses = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self.perform("pointer", [{"type": "pointerMove", "x": 0, "y": 0, "origin": origin}, *presses])

    def type(self, text):
        self.perform("key", [{"type": kind, "value": key} for key in text for kind in ("keyDown", "keyUp")])

    def resize(self, width):
        self.call("browsingContext.setViewport", context=self.context, viewport={"width": width, "height": 768})


@pytest.fixture
def firefox(tmp_path):
    path = which("firefox-esr") or which("firefox")
    if path is None and not os.environ.get("CI"):
        pytest.skip("Firefox is not on the PATH")
    command = [path, "--headless", "--no-remote", "--profile", tmp_path, "--remote-debugging-port", "0"]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env=os.environ | {"HOME": str(tmp_path)}
    ) as process:
        try:
            address = next(found[0] for line in process.stderr if (found := re.search(r"ws://\S+", line)))
            with connect(f"{address}/session", proxy=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()


def test_it_plays_after_an_edit_compares_and_fits_the_window(firefox, address):
    def assert_readable():
        for width in (390, 800, 1280):
            firefox.resize(width)
            assert firefox.evaluate(f"JSON.stringify(({FAULTS})())")["value"] == "[]", width

    firefox.resize(1280)
    firefox.call("browsingContext.navigate", context=firefox.context, url=address, wait="complete")
    firefox.until("document.querySelectorAll('.chart canvas').length === 6")
    firefox.click("[aria-label=Arms] .wide input")
    firefox.type("0,2, 0,5")
    firefox.click(".toolbar .main")
    firefox.until("document.querySelector('.watch').dataset.step > 5")
    assert "means=(0.2, 0.5)" in firefox.evaluate("document.querySelector('.command').innerText")["value"]
    assert_readable()

    firefox.click("[role=tab]:last-child")
    firefox.click(".question .main")
    firefox.until("document.querySelectorAll('.report canvas').length === 3")
    assert_readable()
