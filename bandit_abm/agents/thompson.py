"""Rules that keep a posterior for each arm's mean."""

from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import special

from bandit_abm.agents.base import Conditions
from bandit_abm.agents.family import FamilyAgent
from bandit_abm.agents.forgetting import ForgetfulAgent
from bandit_abm.errors import InputError
from bandit_abm.spec.fields import PerArm, PositivePerArm, Probability

PRIORS = {"bernoulli": ("prior_alpha", "prior_beta"), "gaussian": ("prior_mean", "prior_sd")}


class PosteriorAgent(FamilyAgent, ForgetfulAgent, abstract=True):
    """Beta posteriors on Bernoulli and binomial arms, and Normal ones, with known noise, on Gaussian arms."""

    prior_alpha: PositivePerArm = 1
    prior_beta: PositivePerArm = 1
    prior_mean: PerArm = None
    prior_sd: PositivePerArm = None

    def beta_posterior(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the alpha and the beta of each arm's posterior, on Bernoulli and binomial arms."""
        alpha = self.prior_alpha + self.trials * self.counts * np.maximum(self.values, 0)
        beta = self.prior_beta + self.trials * self.counts * np.maximum(1 - self.values, 0)
        return alpha, beta

    @np.errstate(divide="ignore", invalid="ignore")
    def normal_posterior(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the mean and the variance of each arm's posterior, on Gaussian arms.

        Under a flat prior, an untried arm's mean is infinite, so that it is tried first.
        """
        worth = (self.noise / self.prior_sd) ** 2  # the prior counts as so many results
        weight = 1 / (self.counts + worth)
        mean = self.values + (self.prior_mean - self.values) * worth * weight
        tried, flat = self.counts > 0, self.prior_sd == np.inf
        return (
            np.where(tried, mean, np.where(flat, np.inf, self.prior_mean)),
            np.where(tried, self.noise**2 * weight, np.where(flat, 0, self.prior_sd**2)),
        )

    def expected_rewards(self) -> np.ndarray:
        """Return each arm's posterior mean."""
        if self.gaussian:
            return self.normal_posterior()[0]
        alpha, beta = self.beta_posterior()
        return alpha / (alpha + beta)

    def beliefs(self) -> tuple[str, np.ndarray, np.ndarray, np.ndarray]:
        means, tails = self.expected_rewards(), np.array([[0.025], [0.975]])
        if self.gaussian:
            low, high = means + special.ndtri(tails) * np.sqrt(self.normal_posterior()[1])
        else:
            low, high = special.betaincinv(*self.beta_posterior(), tails)
        flat = np.isinf(means)
        return "95% of the posterior", np.where(flat, self.values, means), np.where(flat, -np.inf, low), high

    @classmethod
    def starting_values(cls, parameters: dict[str, Any], conditions: Conditions) -> dict[str, Any]:
        values = super().starting_values(parameters, conditions)
        arms, family = conditions.arms, "gaussian" if values["gaussian"] else "bernoulli"
        for name in PRIORS["bernoulli" if family == "gaussian" else "gaussian"]:
            if parameters[name] != getattr(PosteriorAgent, name):
                raise InputError(f"{name} has no effect on {family} arms. Use {' and '.join(PRIORS[family])}.")
        mean, sd = parameters["prior_mean"], parameters["prior_sd"]
        if mean is not None and sd is None and arms.drawn_around is None:
            raise InputError("prior_mean needs a prior_sd here, because the prior is otherwise flat.")
        return values | {
            "prior_mean": (arms.drawn_around or 0.0) if mean is None else mean,
            "prior_sd": (np.inf if arms.drawn_around is None else 1.0) if sd is None else sd,
        }


class ThompsonAgent(PosteriorAgent):
    """Thompson sampling: it plays each arm with the probability that it is the best.

    Rule: argmax of one draw from each arm's posterior.
    Source: Thompson (1933).

    Args:
        prior_alpha: The first parameter of the Beta prior, on Bernoulli and binomial arms. Like the other priors, it
            is one number, or a list with one for each arm.
        prior_beta: The second parameter of the Beta prior.
        prior_mean: The mean of the Normal prior, on Gaussian arms, whose noise is taken as known.
        prior_sd: The standard deviation of the Normal prior. By default the prior is the distribution that the means
            are drawn from. If the means were given it is flat, and each arm is tried once first.
        window: A sliding window, for non-stationary arms: only the results of this many latest steps count.
        discount: In place of a window, a factor that multiplies the weight of all past results in each step.
    """

    def choose(self, rng: Generator) -> int:
        return self.best(self.posterior_draws(rng), rng)

    def posterior_draws(self, rng: Generator) -> np.ndarray:
        """Return one draw from each arm's posterior."""
        if self.gaussian:
            mean, variance = self.normal_posterior()
            return mean + np.sqrt(variance) * rng.standard_normal(len(mean))
        alpha, beta = self.beta_posterior()
        return rng.beta(alpha, beta)


class BayesGreedyAgent(PosteriorAgent):
    """Plays the arm that it expects to pay most.

    Rule: argmax of the posterior mean; any arm with probability `epsilon`.
    Source: Zollman (2010).

    Args:
        epsilon: The probability of pulling any arm.
        **parameters: The priors, `window` and `discount`, as in `ThompsonAgent`.
    """

    epsilon: Probability = 0

    def choose(self, rng: Generator) -> int:
        if self.epsilon > 0 and rng.random() < self.epsilon:
            return self.any_arm(rng)
        return self.best(self.expected_rewards(), rng)
