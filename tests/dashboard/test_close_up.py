"""What Close up says of a choice, against what the agent really did."""

import re

import numpy as np
import pytest

from bandit_abm import BanditAgent, TestbedModel
from bandit_abm.dashboard.tab import Start, Tab

ARMS = "bernoulli([0.4, 0.5, 0.6])"


def close_up(views):
    return next(panel for panel in views["frame"]["rows"][0] if panel["key"] == "closeup")


def stories(population, steps=30, slowly=False, **world):
    tab = Tab(Start({"population": population, "arms": ARMS} | world))
    return [close_up(tab.advance(1, slowly))["story"] for _ in range(steps)]


@pytest.mark.parametrize(
    ("rule", "reason"),
    [
        ("ucb", "the highest upper confidence bound"),
        ("kl_ucb", "the highest upper confidence bound"),
        ("cusum_ucb(epsilon=0)", "the highest upper confidence bound"),
        ("imed", "the highest score"),
        ("greedy(initial_value=1)", "the highest estimate"),
        ("thompson", "the highest score"),
        ("softmax", "The chance of that pull was"),
        ("random", "at random"),
    ],
)
def test_every_agents_choice_has_its_reason_and_its_pay(rule, reason):
    tab = Tab(Start({"population": f"2*{rule}", "arms": ARMS}))
    for step in range(30):
        tab.advance(1)
        story, agent = close_up(tab.choose(step % 2))["story"], tab.watch.live.agents[step % 2]
        assert story.startswith(f"Pulled arm {agent.arm}")
        assert f"It paid {agent.reward:.0f}." in story
        assert reason in story or step < 3


@pytest.mark.parametrize("rule", ["random", "explore_then_commit(pulls=30)", "gradient", "exp3", "elimination"])
def test_a_rule_that_ignores_its_estimates_is_never_said_to_follow_them(rule):
    for story in stories(rule, 60, delay=10):
        assert "highest" not in story
        assert "which the agent learns later" in story


def test_a_quantile_is_a_score_even_when_it_is_the_end_of_the_bar():
    assert "the highest score" in stories("bayes_ucb", 40)[-1]  # 1 - 1/40 is 97.5%


def test_top_twos_challenger_is_not_said_to_have_had_the_highest_score():
    assert not any("highest" in story for story in stories("top_two(beta=0)"))


def test_exploring_is_told_from_exploiting_even_on_the_same_arm():
    told = stories("epsilon_greedy(epsilon=0.3)", 200)
    explored = [story for story in told if "at random" in story]
    assert 34 <= len(explored) <= 86  # four standard deviations around 60
    assert {"10%", "80%"} <= {re.search(r"\d+%", story)[0] for story in explored}


def test_the_conformists_chance_includes_its_copying():
    world = {"population": "3*conformist(copy_rate=1)", "network": "complete", "arms": ARMS}
    model = TestbedModel(**world, rng=0)
    agent = model.agents[0]
    for story in stories(**world):
        weights = 0.1 + agent.neighbor_counts
        model.step()
        assert story.endswith(f"was {weights[agent.arm] / weights.sum():.0%}.")


def test_a_users_rule_gets_only_what_was_seen_and_an_estimated_chance_when_there_is_time(monkeypatch):
    monkeypatch.setattr(BanditAgent, "registry", dict(BanditAgent.registry))

    class LowerAgent(BanditAgent):
        def choose(self, rng):
            return min(self.any_arm(rng), self.any_arm(rng))

    class UncopyableAgent(LowerAgent):
        def start(self, rng):
            self.turns = (turn for turn in range(3))

    assert stories("uncopyable", 1, slowly=True)[0].startswith("Pulled")
    assert all(re.fullmatch(r"Pulled arm \d\. It paid \d\.", story) for story in stories("lower"))
    for story in stories("lower", 5, slowly=True):
        arm, percent = map(int, re.fullmatch(r"Pulled arm (\d)\..* about (\d+)%\.", story).groups())
        assert percent == pytest.approx(100 * (5, 3, 1)[arm] / 9, abs=10)  # four standard errors


def test_thompsons_pins_are_the_draws_that_it_chose_by():
    tab = Tab(Start({"population": "thompson", "arms": ARMS}))
    for _ in range(20):
        views = tab.advance(1)
        pins = next(series for series in close_up(views)["option"]["series"] if series.get("symbol") == "pin")
        assert np.argmax([pin["value"][1] for pin in pins["data"]]) == views["frame"]["pulled"][0]


def test_a_copier_a_fixed_trial_and_thompson_say_what_the_helpers_do_not_show():
    told = stories("3*copier(curiosity=0.5)", network="complete")
    assert {("copied a neighbour" in story, "at random" in story) for story in told} == {(True, False), (False, True)}
    told = stories("explore_then_commit(pulls=2)", 9)
    assert ["is testing" in story for story in told] == [True] * 6 + [False] * 3
    assert ["has committed" in story for story in told] == [False] * 6 + [True] * 3
    assert "a random draw from the arm's bar" in stories("thompson", 1)[0]
    assert "draw" not in stories("bayes_ucb", 1)[0]


def test_the_list_marks_agents_that_have_stopped(page):
    page.pick("Preset", "Peeking at an A/B test")
    page.play_to(100)
    marked = sum("(stopped)" in text for text in page.field("Agent").locator("option").all_inner_texts())
    assert marked > 0 and f"Stopped: {marked} of" in page.locator(".shipped .note").inner_text()
