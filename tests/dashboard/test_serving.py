"""The ways to start a server, and whom it answers."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from http.client import HTTPConnection
from pathlib import Path

import pytest
from playwright.sync_api import expect

from bandit_abm.dashboard.guard import Guard
from bandit_abm.dashboard.server import listen, serve
from bandit_abm.dashboard.tab import Start
from bandit_abm.errors import InputError

SOCKET = "/jupyter/api/kernels/1/channels?session_id=1"
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}
SOLARA_RUN = ("solara", "run", "--host", "127.0.0.1", "--port", 0, "--no-open", "--no-check-version")
MANUAL = Path(__file__).parents[2] / "docs" / "reference" / "mesa.md"


def status(address, path="/", **headers):
    connection = HTTPConnection(address.removeprefix("http://"), timeout=30)
    try:
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status
    finally:
        connection.close()


def once_up(address):
    """`solara run` prints its address before it listens."""
    for _ in range(600):
        try:
            status(address)
            return address
        except ConnectionError:
            time.sleep(0.1)
    raise TimeoutError(address)


def assert_guarded(address):
    assert status(address) == 200
    assert status(address, SOCKET, Origin=address, **UPGRADE) == 101
    assert status(address, Host="elsewhere.example") == 403
    assert status(address, Origin="http://elsewhere.example") == 403
    assert status(address, SOCKET, Origin="http://elsewhere.example", **UPGRADE) == 403
    assert status(address, SOCKET, Origin="http://127.0.0.1:1", **UPGRADE) == 403
    assert status(address, "/_solara/cdn/absent@1.0.0/index.js") == 404


def test_the_command_is_guarded_and_ctrl_c_leaves_nothing_behind(server_of, open_tab, tmp_path):
    arguments = ["serve", "--port", 0, "--population", "ucb + random", "--num-agents", 6, "--seed", 5]
    with server_of("bandit_abm", *arguments, env=os.environ | {"TMPDIR": str(tmp_path)}) as server:
        assert_guarded(server.address)
        page = open_tab(server.address)
        expect(page.locator(".command code")).to_have_text("bandit-abm serve --population '3*ucb + 3*random' --seed 5")
        page.close()
        assert list(tmp_path.iterdir())
        server.send_signal(signal.SIGINT)
        assert server.wait(30) == 130
    assert not list(tmp_path.iterdir())


def test_solara_run_serves_the_same_guarded_page(server_of, open_tab):
    with server_of(*SOLARA_RUN, "server.py") as server:
        assert_guarded(once_up(server.address))
        page = open_tab(server.address)
        page.get_by_role("button", name="Step", exact=True).click()
        expect(page.locator(".watch")).to_have_attribute("data-step", "1")
        page.close()


def test_the_model_steps_and_resets_in_mesas_own_page(server_of, open_tab, tmp_path):
    (snippet,) = re.findall(r"```python\n(from mesa.*?)```", MANUAL.read_text(), re.DOTALL)
    (tmp_path / "app.py").write_text(snippet)
    quiet = os.environ | {"SOLARA_TELEMETRY_MIXPANEL_ENABLE": "false"}
    with server_of(*SOLARA_RUN, "--production", tmp_path / "app.py", env=quiet) as server:
        page = open_tab(once_up(server.address))
        page.get_by_role("button", name="Step", exact=True).click()
        expect(page.get_by_text("Time: 1.0")).to_be_visible()
        expect(page.locator("img.widget-image")).to_be_visible()
        page.get_by_role("button", name="Reset").click()
        expect(page.get_by_text("Time: 0.0")).to_be_visible()
        page.close()


def test_it_listens_on_this_computer_only():
    with listen(0) as listener:
        assert listener.getsockname()[0] == "127.0.0.1"


def test_a_second_page_takes_another_port_unless_one_was_asked_for(monkeypatch):
    with listen(0) as first:
        port = first.getsockname()[1]
        monkeypatch.setattr("bandit_abm.dashboard.server.USUAL_PORT", port)
        with listen(None) as second:
            assert second.getsockname()[1] != port
    with listen(None) as alone:
        assert alone.getsockname()[1] == port


def test_a_port_in_use_gets_one_line():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        command = [sys.executable, "-m", "bandit_abm", "serve", "--port", str(port)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 2
    assert done.stderr == f"error: port {port} is in use. Choose another with --port, or a free one with --port 0.\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"population": "thomson"}, "Did you mean 'thompson'"),
        ({"population": "300*ucb + 300*random"}, "past the limit of 500"),
        ({"arms": "table('absent.csv')"}, "there is no file 'absent.csv'"),
        ({"collisions": "bounce"}, "'zero', 'split' or 'lottery'"),
        ({"num_agents": 0}, "num_agents must be at least 1"),
        ({"seed": -1}, "seed must be"),
        ({"horizon": 5, "delay": 9, "stop_at": 6}, "stop_at: step 6 is past horizon=5"),
    ],
)
def test_bad_arguments_are_refused_before_serving(arguments, message):
    with pytest.raises(InputError, match=message):
        serve(Start(arguments), 0, print)


def test_a_message_cannot_name_code_to_run(python):
    script = """
import ipyvue
from bandit_abm.dashboard.guard import protect

class Part(ipyvue.VueTemplate):
    def vue_act(self, data):
        print("event", data)

def Marker(model_id):
    print("ran")

protect()
part = Part(template="<div/>")
part._handle_custom_msg({"create_widget": ["__main__", "Marker"], "props": {}, "id": "x"}, [])
part._handle_custom_msg({"event": "act", "data": 1}, [])
"""
    assert python("-c", script).stdout == "event 1\n"


def test_only_the_pages_own_scripts_are_fetched_and_only_where_they_were_not_installed(tmp_path):
    guard, script = Guard(None, tmp_path), "/_solara/cdn/echarts@5.4.0/dist/echarts.min.js"
    guard.installed = {"echarts@5.4.0"}
    assert guard.is_foreign_asset(script)
    guard.installed = set()  # as on Windows
    assert not guard.is_foreign_asset(script)
    assert guard.is_foreign_asset("/_solara/cdn/absent@1.0.0/index.js")
    assert guard.is_foreign_asset("/_solara/cdn/echarts@5.4.0/../absent@1.0.0/index.js")
