"""UCB whose bound is a quantile of the posterior."""

import numpy as np
from numpy.random import Generator
from scipy import special

from bandit_abm.agents.thompson import PosteriorAgent


class BayesUCBAgent(PosteriorAgent):
    """Plays the arm whose posterior reaches highest.

    Rule: argmax of the posterior's 1 - 1/n quantile, or of its median before the first result.
    Source: Kaufmann, Cappe and Garivier (2012).

    Args:
        **parameters: The priors, `window` and `discount`, as in `ThompsonAgent`.
    """

    def choose(self, rng: Generator) -> int:
        level = 1 - 1 / max(2.0, 1 + self.counts.sum())
        if self.gaussian:
            mean, variance = self.normal_posterior()
            return self.best(mean + np.sqrt(variance) * special.ndtri(level), rng)
        alpha, beta = self.beta_posterior()
        return self.best(special.betaincinv(alpha, beta, level), rng)
