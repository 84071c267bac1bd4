"""Thompson sampling for finding the best arm, not for earning from it."""

import math

import numpy as np
from numpy.random import Generator
from scipy import special

from bandit_abm.agents.family import bernoulli_kl
from bandit_abm.agents.thompson import ThompsonAgent
from bandit_abm.spec.fields import Probability

REDRAWS = 5  # a sure posterior would need millions
PROPOSALS = 100  # each is accepted with a chance of 1 / (k - 1) at worst


class TopTwoAgent(ThompsonAgent):
    """Top-two Thompson sampling, for best-arm identification: it divides its pulls between a leader and challengers.

    Rule: `thompson`'s arm with probability `beta`; else it draws again until another arm wins. If five draws give
    none, it draws as if an arm had beaten the leader, which gives all but the same shares.
    Source: Russo (2016).

    Args:
        beta: The probability of playing the leader.
        **parameters: The priors, `window` and `discount`, as in `ThompsonAgent`.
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
        return self.rare_challenger(leader, rng)

    def rare_challenger(self, leader: int, rng: Generator) -> int:
        """Return the arm that drawing again and again would give, by rejection sampling.

        An arm is proposed in proportion to its chance of beating the leader. It gets a draw that does so, and is
        accepted if that draw beats the other arms too.
        """
        log_chances, challenger = special.log_ndtr(-self._leads(leader)), leader
        log_chances[leader] = -np.inf
        for _ in range(PROPOSALS):
            challenger = self.best(log_chances + rng.gumbel(size=self.num_arms), rng)  # in proportion to the chances
            if self.num_arms < 3 or log_chances[challenger] == -np.inf:
                break
            others = self.posterior_draws(rng)
            others[leader] = others[challenger] = -np.inf
            if others.max() <= self._winning_draw(challenger, leader, rng):
                break
        return challenger

    @np.errstate(divide="ignore", invalid="ignore")
    def _leads(self, leader: int) -> np.ndarray:
        """The leader's lead over each arm, as a z-score."""
        if self.gaussian:
            mean, variance = self.normal_posterior()
            return np.where(mean == mean[leader], 0.0, (mean[leader] - mean) / np.sqrt(variance[leader] + variance))
        alpha, beta = self.beta_posterior()
        return beta_leads(alpha, beta, leader)

    def _winning_draw(self, arm: int, leader: int, rng: Generator) -> float:
        """The arm's draw, given that it beats the leader's. A Beta's logit is taken as Normal where the two meet."""
        if self.gaussian:
            mean, variance = self.normal_posterior()
            return draw_above(mean[arm], variance[arm], mean[leader], variance[leader], rng)
        alpha, beta = self.beta_posterior()
        n = alpha + beta
        pooled = (alpha[leader] + alpha[arm]) / (n[leader] + n[arm])
        variance = 1 / (n * pooled * (1 - pooled))
        mean = math.log(pooled / (1 - pooled)) + (alpha - n * pooled) * variance
        return special.expit(draw_above(mean[arm], variance[arm], mean[leader], variance[leader], rng))


def draw_above(mean: float, variance: float, other_mean: float, other_variance: float, rng: Generator) -> float:
    """A draw from one Normal distribution, given that it exceeds a draw from the other."""
    spread = math.sqrt(variance + other_variance)
    if spread == 0:
        return mean
    lead, share = (other_mean - mean) / spread, variance / spread**2
    tail = rng.random() * math.exp(special.log_ndtr(-lead))
    upset = -special.ndtri(tail) if tail > 0 else lead
    return mean + share * spread * upset + math.sqrt(share * other_variance) * rng.standard_normal()


def beta_leads(alpha: np.ndarray, beta: np.ndarray, leader: int) -> np.ndarray:
    """Z-scores for Beta posteriors: the likelihood ratio's root, with Barndorff-Nielsen's correction for their skew."""
    n, mean = alpha + beta, alpha / (alpha + beta)
    pooled = (alpha[leader] + alpha) / (n[leader] + n)
    evidence = n[leader] * bernoulli_kl(mean[leader], pooled) + n * bernoulli_kl(mean, pooled)
    root, information = np.sign(mean[leader] - mean) * np.sqrt(2 * np.abs(evidence)), alpha * beta / n
    scale = np.sqrt((n[leader] + n) * pooled * (1 - pooled) / (information[leader] * information))
    return np.where(np.abs(root) > 0.01, root + np.log(n * (pooled - mean) * scale / root) / root, root)
