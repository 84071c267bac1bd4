"""Rules as users write them: a pasted copy of each of ours, and one that does not compile."""

import inspect
import re
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from timing import fastest, job, print_table

from bandit_abm import BanditAgent, compare
from bandit_abm.spec import plugins
from bandit_abm.spec.registry import is_builtin


class HomemadeAgent(BanditAgent):
    """`rng.integers`, or `best`"""

    epsilon: float = 0.1

    def choose(self, rng):
        return rng.integers(self.num_arms) if rng.random() < self.epsilon else self.best(self.values, rng)


class TieBreakingAgent(BanditAgent):
    """`rng.choice` of `np.flatnonzero`"""

    epsilon: float = 0.1

    def choose(self, rng):
        if rng.random() < self.epsilon:
            return rng.integers(self.num_arms)
        return rng.choice(np.flatnonzero(self.values == self.values.max()))


class TextbookAgent(BanditAgent):
    """`np.errstate` and `np.where`"""

    c: float = 2

    def choose(self, rng):
        with np.errstate(divide="ignore", invalid="ignore"):
            bonus = self.c * np.sqrt(np.log(self.t) / self.counts)
        return self.best(np.where(self.counts == 0, np.inf, self.values + bonus), rng)


class NormalAgent(BanditAgent):
    """`rng.normal` of arrays"""

    def choose(self, rng):
        n = self.counts + 1
        return self.best(rng.normal(self.values * self.counts / n, 1 / np.sqrt(n)), rng)


class BetaAgent(BanditAgent):
    """`rng.beta` of arrays"""

    def choose(self, rng):
        wins = self.values * self.counts
        return self.best(rng.beta(1 + wins, 1 + self.counts - wins), rng)


class NosyAgent(BanditAgent):
    def choose(self, rng):
        return self.best(self.model.arms.means + rng.standard_normal(self.num_arms), rng)


VERSIONS = {
    HomemadeAgent: "epsilon_greedy",
    TieBreakingAgent: "epsilon_greedy",
    TextbookAgent: "ucb",
    NormalAgent: "thompson",
    BetaAgent: "beta_thompson",
}


def pasted(rule: type, folder: str) -> type:
    source = re.sub(r', name="\w+"', "", inspect.getsource(sys.modules[rule.__module__]))
    for name in re.findall(r"^class (\w+)", source, re.MULTILINE):
        source = re.sub(rf"\b{name}\b", f"Pasted{name}", source)
    (file := Path(folder, f"{rule.notation_name}.py")).write_text(source)
    return getattr(plugins.load(file), f"Pasted{rule.__name__}")


def main() -> None:
    ratios = {}
    with tempfile.TemporaryDirectory() as folder:
        for rule in [rule for rule in BanditAgent.registry.values() if is_builtin(rule)]:
            both = (job(each, 2000, 1000, workers=1, arms="bernoulli") for each in (pasted(rule, folder), rule))
            theirs, ours = fastest(*both)
            ratios[rule.notation_name] = theirs / ours
    one, two = fastest(*(partial(compare, NosyAgent, 300, 1000, workers=workers) for workers in (1, 2)), repeats=1)
    rows = [
        [f"a pasted copy's time over ours, at worst (`{max(ratios, key=ratios.get)}`)", f"{max(ratios.values()):.2f}"],
        ["a rule that does not compile, on one core: microseconds a pull", f"{one / 0.3:.0f}"],
        ["the same on two cores, with their start: times as fast", f"{one / two:.2f}"],
    ]
    print_table(["what", "result"], rows)


if __name__ == "__main__":
    main()
