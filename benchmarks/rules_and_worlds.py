"""The cost of a pull on one core, for every rule and every kind of world."""

import tempfile
from pathlib import Path

import numpy as np
from timing import fastest, job, print_table

from bandit_abm import BanditAgent
from bandit_abm.spec.registry import is_builtin

FORGETFUL = ["ucb(window=100)", "ucb(discount=0.99)", "kl_ucb(window=100)", "thompson(discount=0.99)"]
PULLS, STEPS = 1_000_000, 1000
RNG, ROOM = np.random.Generator(np.random.SFC64(0)), np.empty(PULLS)


def nanoseconds(task) -> str:
    return f"{fastest(task, repeats=3)[0] / PULLS * 1e9:.0f}"


def cost(rule: str, agents: int = 1, **world) -> str:
    return nanoseconds(job(f"{agents}*{rule}", PULLS // STEPS // agents, STEPS, workers=1, **world))


def normals(each_pull: int):
    return lambda: [RNG.standard_normal(out=ROOM) for _ in range(each_pull)]


def uniforms():
    RNG.random(out=ROOM)


def worlds(folder: str):
    """A description, the model's arguments, and the draws that the world needs, as NumPy makes them."""
    table = Path(folder, "table.csv")
    np.savetxt(table, RNG.random((10_000, 10)), "%.5f", ",", header=",".join("abcdefghij"), comments="")
    yield "`gaussian`", {}, normals(1)
    yield "`bernoulli`", {"arms": "bernoulli"}, uniforms
    yield "`binomial(trials=1000)`", {"arms": "binomial(trials=1000)"}, lambda: RNG.binomial(1000, RNG.random(PULLS))
    yield "`table`, 100,000 rewards", {"arms": f"table({str(table)!r}, columns='all')"}, uniforms
    yield "`random_walk`", {"drift": "random_walk"}, normals(11)
    yield "`redraw`", {"drift": "redraw"}, normals(1)
    yield "`schedule`", {"drift": f"schedule({ {500: list(range(10))} })"}, normals(1)
    yield "10 agents", {"agents": 10}, normals(1)
    for rule in ("zero", "split", "lottery"):
        yield f"10 agents, `{rule}`", {"agents": 10, "collisions": rule}, normals(1)
    for network in ("cycle", "small_world", "complete"):
        yield f"10 agents, `{network}`", {"agents": 10, "network": network}, normals(1)


def late_row(rule: str) -> list[str]:
    worlds = [{}, {"delay": 100}, {"batch": 100}]
    prompt, *late = fastest(*(job(rule, 2000, STEPS, workers=1, **world) for world in worlds), repeats=9)
    return [f"`{rule}`", *(f"{seconds / prompt - 1:.0%}" for seconds in late)]


def main() -> None:
    rules = [name for name, cls in BanditAgent.registry.items() if is_builtin(cls)] + FORGETFUL
    rows = ([f"`{rule}`", cost(rule) if rule != "exp3" else "", cost(rule, arms="bernoulli")] for rule in rules)
    print_table(["rule", "ns a pull, Gaussian arms", "Bernoulli arms"], rows)
    with tempfile.TemporaryDirectory() as folder:
        rows = ([name, cost("epsilon_greedy", **world), nanoseconds(draws)] for name, world, draws in worlds(folder))
        print_table(["world, played by `epsilon_greedy`", "ns a pull", "its draws alone, in NumPy"], rows)
    print_table(
        ["rule", "added by `delay=100`", "by `batch=100`"], map(late_row, ("epsilon_greedy", "ucb", "thompson"))
    )


if __name__ == "__main__":
    main()
