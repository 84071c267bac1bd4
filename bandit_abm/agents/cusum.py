"""UCB that watches each arm for a change."""

from bandit_abm.agents.family import FamilyAgent
from bandit_abm.agents.ucb import UCBAgent
from bandit_abm.spec.fields import NonNegative, PerArm, Positive, Probability, State


class CusumUCBAgent(FamilyAgent, UCBAgent):
    """UCB that forgets an arm whose rewards have changed.

    Rule: as `ucb`. Each arm sums r - Q, and Q - r, less `slack` s each time and never below 0. When a sum passes
    `threshold` s, the arm starts afresh from that result. s is the noise's sd, or 1/2 for rewards of 0 and 1.
    Source: Liu, Lee and Shroff (2017), with Q in place of the mean of an arm's first results.
    """

    c: NonNegative = 1
    epsilon: Probability = 0.02
    slack: NonNegative = 0.25
    threshold: Positive = 20

    rise: State[PerArm]
    fall: State[PerArm]

    def learn(self, arm: int, reward: float) -> None:
        surprise, slack = reward - self.values[arm], self.slack * self.noise[arm]
        self.rise[arm] = max(0.0, self.rise[arm] + surprise - slack)
        self.fall[arm] = max(0.0, self.fall[arm] - surprise - slack)
        if self.counts[arm] == 0 or max(self.rise[arm], self.fall[arm]) > self.threshold * self.noise[arm]:
            self.counts[arm] = self.values[arm] = self.rise[arm] = self.fall[arm] = 0.0
        super().learn(arm, reward)
