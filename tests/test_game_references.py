"""Values from separate simulations, each with its standard error. A check allows four, its own and theirs together."""

import math

import pytest

from bandit_abm import compare

TRACKER, SOFT = "epsilon_greedy(step_size=0.1)", "20*softmax(temperature=0.3, step_size=0.2, watches=False)"
COORDINATION = "matrix([[2, 0], [0, 1]], among={!r})"
SELLERS = {"steps": 5000, "arms": "pricing", "measure_from": 4001}
PLAYERS = {"steps": 4000, "arms": f"bernoulli({[n / 10 for n in range(1, 10)]})", "collisions": "zero"}
CASES = [
    (
        f"100*{TRACKER}",
        {"steps": 500, "arms": "el_farol"},
        {"reward": (0.1933, 4e-4), "optimal": (0.5458, 5e-4), "regret": (227.1, 0.2), "attendance": (0.5720, 4e-4)},
    ),
    (
        f"30*{TRACKER}",
        {"steps": 500, "arms": "congestion([1, 0.8, 0.5])"},
        {"reward": (0.4702, 2e-4), "optimal": (0.504, 0.001), "regret": (34.0, 0.3)},
    ),
    (
        SOFT,
        {"steps": 200, "arms": COORDINATION.format("all")},
        {"reward": (1.941, 0.002), "optimal": (0.9814, 2e-4), "regret": (3.74, 0.03)},
    ),
    (
        SOFT,
        {"steps": 200, "arms": COORDINATION.format("pairs")},
        {"reward": (1.924, 0.002), "optimal": (0.9676, 4e-4), "regret": (9.71, 0.12)},
    ),
    (
        SOFT,
        {"steps": 200, "arms": COORDINATION.format("neighbors"), "network": "cycle"},
        {"reward": (1.908, 0.001), "optimal": (0.9691, 4e-4), "regret": (6.22, 0.06)},
    ),
    ("2*ucb(c=1)", SELLERS, {"price": (1.762, 0.002), "reward": (0.2943, 5e-4)}),
    (f"2*{TRACKER}", SELLERS, {"price": (1.537, 0.003), "reward": (0.242, 0.001)}),
    ("4*musical_chairs", PLAYERS, {"regret": (436, 4), "collision_rate": (0.0751, 1e-4)}),
    ("4*mc_top_m", PLAYERS, {"regret": (95.4, 0.7), "collision_rate": (0.0179, 2e-4)}),
]


@pytest.mark.parametrize(("population", "world", "expected"), CASES)
def test_games_and_many_players(population, world, expected):
    runs = compare(population, 1000, **world).runs
    for metric, (value, error) in expected.items():
        assert runs[metric].mean() == pytest.approx(value, abs=4 * math.hypot(error, runs[metric].sem())), metric
