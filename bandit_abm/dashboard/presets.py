"""Set-ups that give a newcomer a good first minute."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Preset:
    story: str
    arguments: dict[str, Any]  # as the command line would give them
    comparison: dict[str, Any] = field(default_factory=dict)
    speed: int = 30  # steps a second
    chosen: int = 0  # the agent that is shown close up


PRESETS = {
    "The 10-armed testbed": Preset(
        "Ten arms with unknown means, and three ways to find the best one.",
        {"population": "10*epsilon_greedy(epsilon=0.1) + 10*ucb(c=2) + 10*thompson"},
        chosen=10,
    ),
    "Three slot machines": Preset(
        "Press Step, and see why an agent picks the machine that it does.",
        {
            "population": "5*thompson + 5*ucb(c=1) + 5*greedy",
            "arms": "bernoulli({'red': 0.25, 'yellow': 0.75, 'blue': 0.5})",
        },
        {"steps": 300},
        speed=3,
    ),
    "A medical trial": Preset(
        "A step is a patient, and regret counts the cures that were missed.",
        {
            "population": "10*random(label='even split') + 10*explore_then_commit(pulls=30, label='test, then treat')"
            " + 10*thompson(label='adaptive trial')",
            "arms": "bernoulli({'placebo': 0.3, 'old drug': 0.45, 'new drug': 0.6})",
            "delay": 10,
        },
        {"steps": 400},
        chosen=20,
    ),
    "An A/B test at 1% clicks": Preset(
        "A step is a visitor, and results come in by the thousand. Try your own table under Arms.",
        {
            "population": "random(label='even split') + explore_then_commit(pulls=5000, label='test, then ship')"
            " + thompson",
            "arms": "bernoulli({'A': 0.01, 'B': 0.013, 'C': 0.009})",
            "batch": 1000,
        },
        {"runs": 500, "steps": 50_000},
        speed=3000,
        chosen=2,
    ),
    "Peeking at an A/B test": Preset(
        "The two pages are equally good, so every test that stops has a false winner."
        " Raise B to 0.15 to see what patience costs.",
        {
            "population": "25*random(until=peek(every=20), label='peeking') + 25*random(until=sure, label='patient')",
            "arms": "bernoulli({'A': 0.1, 'B': 0.1})",
        },
        {"steps": 5000},
        speed=100,
    ),
    "Two kinds of visitor": Preset(
        "Phones prefer the short page, and desks the long one. Only a rule that looks at the visitor can please both.",
        {
            "population": "10*thompson(label='blind') + 10*lin_thompson(label='context-aware')",
            "arms": "segments({'phone': {'short': 0.4, 'long': 0.1}, 'desk': {'short': 0.2, 'long': 0.5}},"
            " shares=[0.6, 0.4])",
        },
        speed=10,
        chosen=10,
    ),
    "The Zollman effect": Preset(
        "Scientists share their trials. In Compare, run and pin the ring, then make the network complete:"
        " they agree sooner, and are wrong more often.",
        {
            "population": "10*bayes_greedy(prior_alpha=uniform(0, 4), prior_beta=uniform(0, 4), label='scientists')",
            "arms": "binomial({'better': 0.5, 'worse': 0.499}, trials=1000)",
            "network": "cycle",
        },
        {"runs": 300, "steps": 3000},
    ),
    "Free riders among explorers": Preset(
        "At step 50 the worst arm becomes the best. Explorers pay to find out, and the news spreads for nothing.",
        {
            "population": "10*epsilon_greedy(epsilon=0.3, step_size=0.2, label='explorers')"
            " + 40*greedy(step_size=0.2, label='free riders')",
            "arms": "gaussian([1, 0.5, 0, -0.5], sd=0.5)",
            "drift": "schedule({50: [1, 0.5, 0, 2]})",
            "network": "small_world(k=4, p=0.1)",
        },
        {"runs": 200, "steps": 400, "together": True},
        speed=10,
    ),
    "A crowd on few arms": Preset(
        "Agents on one arm split its reward, so the best arm is not the best for everyone.",
        {
            "population": "4*epsilon_greedy(epsilon=0.05, step_size=0.1, label='steady')"
            " + 4*thompson(label='restless')",
            "arms": "bernoulli([0.9, 0.7, 0.5, 0.4, 0.3, 0.2])",
            "collisions": "split",
        },
        {"runs": 500, "together": True},
    ),
    "The El Farol bar": Preset(
        "An evening out pays only if at most 60% go. Nobody plans it, and attendance settles just under that.",
        {"population": "50*epsilon_greedy(step_size=0.1) + 50*softmax(step_size=0.1)", "arms": "el_farol"},
        {"runs": 200, "steps": 500, "together": True},
    ),
    "Rogers' paradox": Preset(
        "Learners pay to track the arms, and copiers imitate for free. Copiers take over, and nobody is better off."
        " Give them a success_bias of 2, and everyone is.",
        {
            "population": "30*epsilon_greedy(epsilon=0.1, step_size=0.3, watches=False, cost=0.05, label='learners')"
            " + 30*copier(success_bias=0, label='copiers')",
            "arms": "bernoulli",
            "drift": "redraw(chance=0.005)",
            "network": "complete",
            "evolution": "turnover",
        },
        {"runs": 50, "steps": 2000, "together": True},
    ),
}
FIRST = next(iter(PRESETS))
