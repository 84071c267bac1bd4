"""The numbers behind the two views."""

import json
import shlex
import threading
import time

import numpy as np
import pytest

from bandit_abm import BanditAgent, TestbedModel
from bandit_abm.cli import app
from bandit_abm.dashboard.compare.tasks import Download
from bandit_abm.dashboard.tab import Start, Tab
from bandit_abm.dashboard.watch.history import POINTS, History
from bandit_abm.engine import details


def play(tab, steps):
    while (step := tab.watch.live.model.t) < steps:
        frame = tab.advance(min(7, steps - step), slowly=step % 2 == 0)["frame"]
        assert frame["error"] == ""
    return frame


def panel(frame, key):
    return next(each for row in frame["rows"] for each in row if each["key"] == key)


def started(tab):
    before = set(threading.enumerate())
    tab.compare()
    return [thread for thread in set(threading.enumerate()) - before if thread.name == "comparison"]


def finished(tab, views):
    while views["progress"] is not None:
        time.sleep(0.01)
        views = tab.poll()
    return views


def ab_test(**world):
    tab = Tab(Start({"population": "random(until=peek(every=20)) + random", "arms": "bernoulli([0.3, 0.6])"} | world))
    tab.ask("runs", "20")
    tab.ask("steps", "100")
    return tab


def test_history_keeps_exact_means_and_last_values_in_fixed_space():
    history = History(["x"])
    for first in range(1, 10_001, 100):
        history.add({"x": range(first, first + 100)})
    assert history.sums.shape == (POINTS, 1)
    assert history.steps[-1] == 10_000
    assert history.last("x").tolist() == history.steps.tolist()
    assert history.mean_so_far("x").tolist() == ((history.steps + 1) / 2).tolist()
    assert history.mean("x")[0] == (history.span + 1) / 2


@pytest.mark.parametrize(
    "world",
    [
        {"population": "2*kl_ucb + 2*thompson + exp3", "arms": "binomial", "delay": 2, "network": "cycle"},
        {"population": "2*ucb_tuned(window=9) + gradient", "drift": "random_walk", "collisions": "lottery"},
        {"population": "2*lin_thompson + ucb(until=peek(every=9))", "arms": "linear", "delay": 2, "network": "cycle"},
    ],
)
def test_watching_leaves_the_numbers_alone_and_keeps_no_rows(world):
    tab, model = Tab(Start(world | {"seed": 3, "run": 2})), TestbedModel(**world, rng=3, run=2)
    frame = play(tab, 100)
    for _ in range(100):
        model.step()
    drawn = [line["data"][-1] for line in panel(frame, "regret")["option"]["series"]]
    assert drawn == [[100, model.measures[f"avg_regret[{label}]"]] for label in model.config.spans]
    pulls = model.datacollector.get_agent_vars_dataframe().groupby("group", sort=False).arm
    assert tab.watch.live.pulls == [[np.bincount(arms, minlength=10).tolist() for _, arms in pulls]]
    assert tab.watch.live.model.datacollector.model_vars["step"] == []


@pytest.mark.parametrize(
    "arms", ["gaussian([5], sd=0)", "gaussian([1e100, -1e100], sd=1e100)", "bernoulli([0, 0])", "binomial([1, 0])"]
)
def test_extreme_arms_can_be_drawn(arms):
    tab = Tab(Start({"arms": arms}))
    views = json.loads(json.dumps([tab.show(), play(tab, 10)], allow_nan=False))
    axis, means = panel(views[1], "arms")["option"]["yAxis"], tab.watch.live.model.arms.means
    assert (tab.problem, axis["min"] < axis["max"]) == ("", True)
    assert axis["min"] <= means.min() and means.max() <= axis["max"]


def test_rare_successes_are_drawn_as_a_running_percentage():
    frame = play(Tab(Start({"population": "20*random", "arms": "bernoulli([0.01, 0.012])"})), 300)
    axis = panel(frame, "average_reward")["option"]["yAxis"]
    assert axis["percent"]
    assert axis["max"] < 0.05


def test_groups_that_meet_are_compared_at_the_size_of_the_whole():
    tab = Tab(Start({"population": "2*ucb + 3*greedy"}))
    assert tab.show()["form"]["planned"] == ["ucb", "greedy"]
    tab.edit("settings", "collisions", "split")
    tab.ask("together", "True")
    planned = tab.ask("others", "random\n\n1*softmax")["form"]["planned"]
    assert planned == ["5*ucb", "5*greedy", "2*ucb + 3*greedy", "5*random", "1*softmax"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [("runs", "1e6", "100000"), ("others", "thomson", "Did you mean"), ("others", "open('x')", "unknown agent")],
)
def test_a_bad_question_is_refused_beside_its_control(name, text, message):
    tab = Tab(Start())
    assert message in tab.ask(name, text)["form"]["question"][name]["error"]
    assert started(tab) == []


def test_cancel_ends_the_work():
    tab = Tab(Start({"population": "thompson"}))
    tab.ask("steps", "1000000")
    (thread,) = started(tab)
    job = tab.results.job
    tab.cancel()
    thread.join(120)
    assert not thread.is_alive()
    assert (job.result, job.error) == (None, "")


def test_the_price_the_stopping_measures_and_the_estimates_are_those_of_the_command(tmp_path):
    tab = ab_test()
    (report,) = finished(tab, tab.compare())["reports"]
    assert report["headings"][-3:] == ["stopped", "stopped at", "shipped best"]
    app([*shlex.split(report["command"])[1:], "--out", str(tmp_path), "--workers", "1"], standalone_mode=False)
    prices = [line for line in report["verdict"] if "The price" in line]
    assert prices == [line for line in (tmp_path / "verdict.txt").read_text().splitlines() if "The price" in line] != []
    for name in ("estimates.csv", "arms.csv"):
        assert name in report["downloads"]
        assert finished(tab, tab.download(name))["bytes"] == (tmp_path / name).read_bytes()


def test_playing_again_leaves_the_page_free_and_can_be_cancelled(monkeypatch):
    playing, ended = threading.Event(), threading.Event()

    def endless(jobs, workers, progress):
        try:
            for _ in range(1000):
                progress(0.5)
                playing.set()
                time.sleep(0.01)
        finally:
            ended.set()

    def cancel_at(share):
        assert playing.wait(120)
        assert tab.poll()["progress"] == pytest.approx(share)
        assert tab.cancel()["progress"] is None
        assert ended.wait(5)
        playing.clear()
        ended.clear()

    monkeypatch.setattr(details, "pooled", endless)
    tab = ab_test()
    tab.compare()
    cancel_at(2 / 3)
    tab.remove_group(0)
    finished(tab, tab.compare())
    tab.download("arms.csv")
    cancel_at(0.5)
    assert "save" not in tab.poll()


def test_run_waits_for_a_download_that_is_being_made():
    tab = ab_test()
    finished(tab, tab.compare())
    tab.results.start(Download(tab.results.latest.result, "estimates.csv"))
    tab.ask("runs", "21")
    replies = [tab.compare()]
    while replies[-1]["progress"] is not None:
        time.sleep(0.01)
        replies.append(tab.poll())
    assert [reply["save"] for reply in replies if reply.get("bytes")] == ["estimates.csv"]
    assert "--runs 21" in replies[-1]["reports"][0]["command"]


def test_an_error_in_a_comparison_becomes_a_message(monkeypatch):
    monkeypatch.setattr(BanditAgent, "registry", dict(BanditAgent.registry))

    class LostAgent(BanditAgent):
        def choose(self, rng):
            return {}["way"]

    tab = Tab(Start({"population": "lost"}))
    for thread in started(tab):
        thread.join(120)
    assert tab.poll() == {"progress": None, "reports": [], "failure": "KeyError: 'way'", "cancelled": False}
