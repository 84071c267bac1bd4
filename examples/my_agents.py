"""A rule and a kind of arms of your own.

bandit-abm compare win_stay ucb --arms laplace --agents examples/my_agents.py
"""

from numpy.random import Generator

from bandit_abm import Arms, BanditAgent, Positive, State


class WinStayAgent(BanditAgent):
    """Stays on an arm until it has lost `patience` times, then tries any arm."""

    patience: int = 3
    losses: State[int] = 0

    def choose(self, rng: Generator) -> int:
        if self.t > 1 and self.losses < self.patience:
            return self.arm
        self.losses = 0
        return self.any_arm(rng)

    def learn(self, arm: int, reward: float) -> None:
        super().learn(arm, reward)
        self.losses += reward <= 0


class LaplaceArms(Arms):
    """Rewards with heavier tails than Gaussian ones."""

    scale: Positive = 1.0

    def pay(self, arm: int, rng: Generator) -> float:
        return self.means[arm] + rng.laplace(0.0, self.scale)
