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
    hint: str = ""  # it stays after an edit, so it claims nothing
    alone: str = ""  # a group whose fitness on its own is drawn beside the population's


PRESETS = {
    "The 10-armed testbed": Preset(
        "Ten arms with unknown means, and three ways to find the best one.",
        {"population": "10*epsilon_greedy(epsilon=0.1) + 10*ucb(c=2) + 10*thompson"},
        chosen=10,
    ),
    "Three slot machines": Preset(
        "Three machines pay at different rates. A greedy agent often sticks with a worse one, and the others find the"
        " best.",
        {
            "population": "5*thompson + 5*ucb(c=1) + 5*greedy",
            "arms": "bernoulli({'red': 0.25, 'yellow': 0.75, 'blue': 0.5})",
        },
        {"steps": 300},
        speed=3,
        hint="Press Step, and see why an agent picks the machine that it does.",
    ),
    "A medical trial": Preset(
        "A step is a patient, and regret counts the cures that were missed. The adaptive trial misses fewest.",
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
        "A step is a visitor, and results come in by the thousand. Thompson sampling earns more clicks than either"
        " test.",
        {
            "population": "random(label='even split') + explore_then_commit(pulls=5000, label='test, then ship')"
            " + thompson",
            "arms": "bernoulli({'A': 0.01, 'B': 0.013, 'C': 0.009})",
            "batch": 1000,
        },
        {"runs": 500, "steps": 50_000},
        speed=3000,
        chosen=2,
        hint="Try your own table under Arms.",
    ),
    "Peeking at an A/B test": Preset(
        "The two pages are equally good, so every test that stops has a false winner. Peekers often stop, and the"
        " patient seldom do.",
        {
            "population": "25*random(until=peek(every=20), label='peeking') + 25*random(until=sure, label='patient')",
            "arms": "bernoulli({'A': 0.1, 'B': 0.1})",
        },
        {"steps": 5000},
        speed=100,
        hint="With B at 0.15, see what patience costs.",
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
        "Scientists share their trials. When all see all, they agree sooner than on a ring, and are wrong more often.",
        {
            "population": "10*bayes_greedy(prior_alpha=uniform(0, 4), prior_beta=uniform(0, 4), label='scientists')",
            "arms": "binomial({'better': 0.5, 'worse': 0.499}, trials=1000)",
            "network": "cycle",
        },
        {"runs": 300, "steps": 3000},
        hint="In Compare, run and pin the ring, then make the network complete.",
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
        {
            "population": "50*epsilon_greedy(step_size=0.1, label='regulars')"
            " + 50*softmax(step_size=0.1, label='waverers')",
            "arms": "el_farol",
        },
        {"runs": 200, "steps": 500, "together": True},
    ),
    "Sellers who collude": Preset(
        "Two sellers see only their own profit. On UCB they fall into step, and their price stays far above that of"
        " competition. Sellers who explore at random end near it.",
        {"population": "2*ucb(c=1, label='UCB sellers')", "arms": "pricing"},
        {"runs": 200, "steps": 5000, "others": "2*epsilon_greedy(step_size=0.1, label='random explorers')"},
        speed=300,
        hint="Compare has both kinds.",
    ),
    "Cooperation on a grid": Preset(
        "Defecting pays more, whatever a neighbour does. Yet cooperators take over, since heirs come from next door,"
        " and clusters of cooperators earn most.",
        {
            "population": "200*fixed({'C': 1}, label='cooperators') + 200*fixed({'D': 1}, label='defectors')",
            "arms": "matrix([[1, 0], [1.3, 0.01]], names=['C', 'D'], among='neighbors')",
            "network": "grid",
            "evolution": "turnover(rate=0.1, rivals=5, mutation=0, local=True)",
        },
        {"runs": 20, "steps": 400, "alone": False, "together": True},
        hint="Try it with and without local, under Evolution.",
    ),
    "Rogers' paradox": Preset(
        "Learners pay to track the arms, and copiers imitate for free. Copiers take over, yet their fitness, which is"
        " reward less cost, is hardly above that of learners alone.",
        {
            "population": "30*epsilon_greedy(epsilon=0.1, step_size=0.3, watches=False, cost=0.05, label='learners')"
            " + 30*copier(success_bias=0, label='copiers')",
            "arms": "bernoulli",
            "drift": "redraw(chance=0.005)",
            "network": "complete",
            "evolution": "turnover",
        },
        {"runs": 50, "steps": 2000, "together": True},
        hint="Try copiers with a success_bias of 2.",
        alone="learners",
    ),
}
FIRST = next(iter(PRESETS))
