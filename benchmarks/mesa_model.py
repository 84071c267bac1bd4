"""The plain Mesa model, and `batch_run` on it against a minimal model that collects the same columns."""

from functools import partial

import mesa
import numpy as np
import pandas as pd
from timing import fastest, print_table

from bandit_abm import TestbedModel, batch_run

RULE = "epsilon_greedy"


class MinimalAgent(mesa.Agent):
    def __init__(self, model):
        super().__init__(model)
        self.values, self.counts = np.zeros((2, 10))
        self.group, self.regret, self.total_reward = RULE, 0.0, 0.0

    def step(self):
        means, rng = self.model.means, self.model.rng
        self.arm = arm = int(rng.random() * 10) if rng.random() < 0.1 else int(self.values.argmax())
        self.reward = means[arm] + rng.standard_normal()
        self.counts[arm] += 1
        self.values[arm] += (self.reward - self.values[arm]) / self.counts[arm]
        self.optimal = means[arm] == self.model.best
        self.regret += self.model.best - means[arm]
        self.total_reward += self.reward


class MinimalModel(mesa.Model):
    """It breaks no ties, and leaves out the measures of a society."""

    def __init__(self, num_agents, rng):
        super().__init__(rng=rng)
        self.means = self.rng.standard_normal(10).tolist()
        self.best, self.t = max(self.means), 0
        self.players = [MinimalAgent(self) for _ in range(num_agents)]
        averages = {f"avg_{m}{tag}": m for tag in ("", f"[{RULE}]") for m in ("reward", "optimal", "regret")}
        columns = ("group", "arm", "reward", "optimal", "regret", "total_reward")
        self.datacollector = mesa.DataCollector({"step": "t"} | averages, {name: name for name in columns})

    def step(self):
        self.t += 1
        for agent in self.players:
            agent.step()
        n = len(self.players)
        self.reward = sum(agent.reward for agent in self.players) / n
        self.optimal = sum(agent.optimal for agent in self.players) / n
        self.regret = sum(agent.regret for agent in self.players) / n
        self.datacollector.collect(self)


def batch(model, steps: int, **parameters):
    return partial(mesa.batch_run, model, parameters, max_steps=steps, display_progress=False, rng=range(4))


def play(steps: int, **arguments) -> None:
    model = TestbedModel(rng=0, **arguments)
    for _ in range(steps):
        model.step()


def batch_row(agents: int, steps: int) -> list[str]:
    ours = batch(TestbedModel, steps, population=RULE, num_agents=agents)
    seconds, minimal = fastest(ours, batch(MinimalModel, steps, num_agents=agents))
    return [f"{agents}", f"{steps:,}", f"{seconds / minimal:.2f}"]


def engine_row(agents: int, seeds: int, period: int) -> list[str]:
    """Mesa's is timed on a tenth of the seeds, and scaled."""
    options = {"max_steps": 1000, "display_progress": False, "data_collection_period": period}
    ours = partial(batch_run, TestbedModel, {"population": RULE, "num_agents": agents}, rng=range(seeds), **options)
    mesas = partial(mesa.batch_run, MinimalModel, {"num_agents": agents}, rng=range(seeds // 10), **options)
    seconds, minimal = fastest(ours, lambda: pd.DataFrame(mesas()), repeats=3)
    rows = "last step" if period == -1 else "every step"
    return [f"{agents}", f"{seeds:,}", rows, f"{seconds:.2f}", f"{10 * minimal / seconds:.0f}"]


def main() -> None:
    rows = []
    for arms, steps in ((10, 1000), (1000, 200)):
        (seconds,) = fastest(partial(play, steps, num_agents=30, num_arms=arms))
        rows.append([f"{arms:,}", f"{30 * steps / seconds:,.0f}"])
    print_table(["arms", "pulls a second: 30 mixed agents, collecting"], rows)
    sizes = [(1, 10), (1, 1000), (30, 1000), (300, 100)]
    print_table(["agents", "steps", "`mesa.batch_run`'s time over the minimal model's"], (batch_row(*s) for s in sizes))
    cases = [(30, 100, -1), (30, 100, 1), (1, 1000, -1), (1, 1000, 1)]
    print_table(["agents", "seeds", "rows", "seconds", "times as fast"], (engine_row(*case) for case in cases))


if __name__ == "__main__":
    main()
