"""The indexed minimum empirical divergence."""

import numpy as np

from bandit_abm.agents.family import FamilyAgent, bernoulli_kl
from bandit_abm.agents.ucb import IndexAgent


class IMEDAgent(FamilyAgent, IndexAgent):
    """Indexed minimum empirical divergence: it plays the arm with the least evidence against its being the best.

    Rule: argmin N KL(Q, max Q) + ln N, for the arms' family.
    Source: Honda and Takemura (2015).

    Args:
        **parameters: `window` or `discount`, for non-stationary arms, as in `ThompsonAgent`.
    """

    def index(self) -> np.ndarray:
        """Return each arm's N KL(Q, max Q) + ln N, negated so that the highest is played."""
        best = self.values.max()
        if self.gaussian:
            divergence = np.where(self.values < best, ((best - self.values) / self.noise) ** 2 / 2, 0.0)
        else:
            divergence = self.trials * bernoulli_kl(self.values, best)
        return -(self.counts * divergence + np.log(self.counts))

    def beliefs(self) -> tuple[str, np.ndarray, np.ndarray, np.ndarray]:
        return super(IndexAgent, self).beliefs()  # its index is no bound on a mean
