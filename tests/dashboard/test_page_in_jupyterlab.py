"""`Page` in a notebook."""

import json
import os
import secrets
import subprocess
import sys
import time
from pathlib import Path
from shutil import which

import pandas as pd
import pytest
from playwright.sync_api import expect

from bandit_abm import InputError, Page, table

CELL = """
from bandit_abm import Page

Page(population="2*thompson", arms="bernoulli({'red': 0.2, 'blue': 0.7})", seed=3)
"""
QUIET = [
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.news_url=None",
    "--LabApp.extension_manager=readonly",
]


@pytest.fixture
def lab(tmp_path, offline):
    """The address and the token of a JupyterLab, whose kernel is this Python and ends at an outside request."""
    program = which("jupyter-lab", path=os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]))
    if program is None and not os.environ.get("CI"):
        pytest.skip("JupyterLab is not installed")
    kernel = {"name": "ours", "display_name": "ours", "language": "python"}
    (folder := tmp_path / "kernels/ours").mkdir(parents=True)
    command = [*offline, "ipykernel_launcher", "-f", "{connection_file}"]
    (folder / "kernel.json").write_text(json.dumps(kernel | {"argv": command}))
    cell = {"cell_type": "code", "source": CELL, "metadata": {}, "outputs": [], "execution_count": None}
    notebook = {"cells": [cell], "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 4}
    (tmp_path / "page.ipynb").write_text(json.dumps(notebook))
    own = {f"JUPYTER_{name}_DIR": str(tmp_path / name) for name in ("CONFIG", "DATA", "RUNTIME")}
    own |= {"JUPYTER_PATH": f"{tmp_path}{os.pathsep}{sys.prefix}/share/jupyter", "JUPYTER_TOKEN": secrets.token_hex()}
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", *QUIET]
    with subprocess.Popen([program, *options], cwd=tmp_path, env=os.environ | own) as server:
        try:
            # It writes this file once it has written that of its address.
            while not list(tmp_path.glob("RUNTIME/jpserver-*.html")):
                assert server.poll() is None
                time.sleep(0.1)
            yield json.loads(next(tmp_path.glob("RUNTIME/jpserver-*.json")).read_text())["url"], own["JUPYTER_TOKEN"]
        finally:
            server.terminate()


def test_it_draws_plays_and_compares_in_jupyterlab_with_no_outside_request(browser, lab, as_ours):
    address, token = lab
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        tab, asked = context.new_page(), []
        tab.on("request", lambda request: asked.append(request.url))
        tab.goto(f"{address}lab/tree/page.ipynb?token={token}")
        expect(tab.locator("#jp-main-statusbar")).to_contain_text("ours | Idle", timeout=60_000)
        tab.locator(".jp-Cell .cm-content").click()
        tab.keyboard.press("Control+Enter")
        page = as_ours(tab)
        outer, inner = (tab.locator(each).bounding_box() for each in (".jp-OutputArea", ".bandit"))
        assert outer["x"] <= inner["x"] and inner["width"] <= outer["width"] and inner["height"] <= outer["height"]
        page.play_to(5)
        assert page.chart(".pulls")["xAxis"]["data"] == ["red", "blue"]
        assert tab.evaluate("[...document.fonts].some((f) => /Material Design/.test(f.family) && f.status == 'loaded')")

        page.ask(10, 20)
        page.run()
        expect(page.locator(".report canvas")).to_have_count(3)
        with page.expect_download() as download:
            page.press("runs.csv")
        assert len(pd.read_csv(download.value.path())) == 10
        assert [url for url in asked if not url.startswith((address, "data:", "blob:"))] == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"populaton": "ucb"}, "Did you mean 'population'"),
        ({"port": 1}, "unknown argument"),
        ({"delay": -1}, "delay"),
        ({"rng": 1, "seed": 2}, "Give one"),
    ],
)
def test_what_serve_would_refuse_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        Page(**arguments)


def test_a_dataframe_is_refused_with_advice():
    with pytest.raises(InputError, match="to_csv"):
        Page(arms=table(pd.DataFrame({"page": ["A", "B"] * 2, "bought": [1, 0, 0, 1]})))


def test_each_page_has_its_own_set_up():
    first, second = Page(population="3*ucb", rng=4), Page()
    assert (first.tab.watch.live.model.seed, first.tab.watch.live.model.num_agents) == (4, 3)
    assert second.tab.watch.live.model.num_agents == 30
