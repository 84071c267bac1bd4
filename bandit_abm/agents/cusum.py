"""UCB that watches each arm for a change."""

from bandit_abm.agents.family import FamilyAgent
from bandit_abm.agents.ucb import UCBAgent
from bandit_abm.spec.fields import NonNegative, PerArm, Positive, Probability, State


class CusumUCBAgent(FamilyAgent, UCBAgent):
    """UCB with change detection, for non-stationary arms: it forgets an arm whose rewards have changed.

    Rule: as `ucb`. Each arm sums r - Q, and Q - r, less `slack` s each time and never below 0. When a sum passes
    `threshold` s, the arm starts afresh from that result. s is the noise's sd, or 1/2 for rewards of 0 and 1.
    Source: Liu, Lee and Shroff (2017). It is their PHT (Page-Hinkley) variant, which compares each reward with the
    running mean Q, where their CUSUM variant uses the mean of an arm's first results.

    Args:
        c: The weight of the exploration bonus.
        epsilon: The probability of pulling any arm, without which a change in a neglected arm would go unseen.
        slack: The size of surprise that is ignored, in units of s.
        threshold: The sum that signals a change, in units of s. A lower one reacts sooner, with more false alarms.
        **parameters: `smoothing`, `window` and `discount`, as in `UCBAgent`.

    Attributes:
        rise: Each arm's evidence that its mean has risen.
        fall: Each arm's evidence that its mean has fallen.
    """

    c: NonNegative = 1
    epsilon: Probability = 0.02
    slack: NonNegative = 0.25
    threshold: Positive = 20

    rise: State[PerArm]
    fall: State[PerArm]

    def learn(self, arm: int, reward: float) -> None:
        """Add the result to the arm's two sums, forget the arm if one passes the threshold, and then learn."""
        surprise, slack = reward - self.values[arm], self.slack * self.noise[arm]
        self.rise[arm] = max(0.0, self.rise[arm] + surprise - slack)
        self.fall[arm] = max(0.0, self.fall[arm] - surprise - slack)
        if self.counts[arm] == 0 or max(self.rise[arm], self.fall[arm]) > self.threshold * self.noise[arm]:
            self.counts[arm] = self.values[arm] = self.rise[arm] = self.fall[arm] = 0.0
        super().learn(arm, reward)
