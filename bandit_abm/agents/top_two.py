"""Thompson sampling for finding the best arm, not for earning from it."""

import numpy as np
from numpy.random import Generator
from scipy import special

from bandit_abm.agents.family import bernoulli_kl
from bandit_abm.agents.thompson import ThompsonAgent
from bandit_abm.spec.fields import Probability

REDRAWS = 10  # a sure posterior would need millions


class TopTwoAgent(ThompsonAgent):
    """Divides its pulls between the leader and its challengers, to find the best arm soon.

    Rule: `thompson`'s arm with probability `beta`; else it draws again until another arm wins. If ten draws give
    none, it takes another, about in proportion to its chance of beating the leader.
    Source: Russo (2016).
    """

    beta: Probability = 0.5

    def choose(self, rng: Generator) -> int:
        leader = super().choose(rng)
        if rng.random() < self.beta:
            return leader
        for _ in range(REDRAWS):
            challenger = super().choose(rng)
            if challenger != leader:
                return challenger
        log_chances = special.log_ndtr(-self.leads(leader))
        log_chances[leader] = -np.inf
        return self.best(log_chances + rng.gumbel(size=self.num_arms), rng)  # a draw in proportion to the chances

    @np.errstate(divide="ignore", invalid="ignore")
    def leads(self, leader: int) -> np.ndarray:
        """The leader's lead over each arm, as a z-score. For Beta posteriors it comes from the likelihood ratio."""
        if self.gaussian:
            mean, variance = self.normal_posterior()
            return np.where(mean == mean[leader], 0.0, (mean[leader] - mean) / np.sqrt(variance[leader] + variance))
        alpha, beta = self.beta_posterior()
        n, mean = alpha + beta, alpha / (alpha + beta)
        pooled = (alpha[leader] + alpha) / (n[leader] + n)
        evidence = n[leader] * bernoulli_kl(mean[leader], pooled) + n * bernoulli_kl(mean, pooled)
        return np.sign(mean[leader] - mean) * np.sqrt(2 * np.abs(evidence))
