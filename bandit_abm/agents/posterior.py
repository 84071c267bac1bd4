"""Rules that keep a posterior for each arm's mean."""

import math
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import special

from bandit_abm.agents.base import Conditions
from bandit_abm.agents.tally import TallyAgent
from bandit_abm.errors import InputError
from bandit_abm.primitives import draw_betas, draw_normals
from bandit_abm.spec.fields import Floats, PerArm, PositivePerArm, Probability, State

PRIORS = {"bernoulli": ("prior_alpha", "prior_beta"), "gaussian": ("prior_mean", "prior_sd")}


class PosteriorAgent(TallyAgent, abstract=True):
    """Beta posteriors on Bernoulli and binomial arms, and Normal ones, with known noise, on Gaussian arms."""

    prior_alpha: PositivePerArm = 1
    prior_beta: PositivePerArm = 1
    prior_mean: PerArm = None
    prior_sd: PositivePerArm = None

    gaussian: State[bool]
    noise: State[Floats]
    trials: State[int]
    posterior_means: State[PerArm]
    posterior_sds: State[PerArm]
    alphas: State[PerArm]
    betas: State[PerArm]

    def refresh(self, arm: int) -> None:
        n, mean = float(self.counts[arm]), float(self.values[arm])
        if not self.gaussian:
            alpha = self.alphas[arm] = self.prior_alpha[arm] + self.trials * n * max(mean, 0.0)
            beta = self.betas[arm] = self.prior_beta[arm] + self.trials * n * max(1 - mean, 0.0)
            self.posterior_means[arm] = alpha / (alpha + beta)
        elif n > 0:
            noise = self.noise[arm]
            ratio = noise / float(self.prior_sd[arm])
            weight = n + ratio * ratio  # the prior is worth ratio squared results
            self.posterior_means[arm] = mean + (float(self.prior_mean[arm]) - mean) * (1 - n / weight)
            self.posterior_sds[arm] = noise / math.sqrt(weight)
        elif self.prior_sd[arm] < math.inf:
            self.posterior_means[arm], self.posterior_sds[arm] = self.prior_mean[arm], self.prior_sd[arm]
        else:  # under a flat prior, an untried arm comes first
            self.posterior_means[arm], self.posterior_sds[arm] = math.inf, 0.0

    def beliefs(self) -> tuple[str, np.ndarray, np.ndarray, np.ndarray]:
        tails = np.array([[0.025], [0.975]])
        if self.gaussian:
            ends = self.posterior_means + special.ndtri(tails) * self.posterior_sds
        else:
            ends = special.betaincinv(self.alphas, self.betas, tails)
        flat = np.isinf(self.posterior_means)
        estimates: Any = np.where(flat, self.values, self.posterior_means)
        return "95% of the posterior", estimates, np.where(flat, -math.inf, ends[0]), ends[1]

    @classmethod
    def starting_values(cls, parameters: dict[str, Any], conditions: Conditions) -> dict[str, Any]:
        arms, family = conditions.arms, conditions.family(cls.notation_name)
        for name in PRIORS["bernoulli" if family == "gaussian" else "gaussian"]:
            if parameters[name] != getattr(PosteriorAgent, name):
                raise InputError(f"{name} has no effect on {family} arms. Use {' and '.join(PRIORS[family])}.")
        mean, sd = parameters["prior_mean"], parameters["prior_sd"]
        if mean is not None and sd is None and arms.drawn_around is None:
            raise InputError("prior_mean needs a prior_sd here, because the prior is otherwise flat.")
        return super().starting_values(parameters, conditions) | {
            "prior_mean": (arms.drawn_around or 0.0) if mean is None else mean,
            "prior_sd": (math.inf if arms.drawn_around is None else 1.0) if sd is None else sd,
            "gaussian": family == "gaussian",
            "noise": arms.noise,
            "trials": arms.trials,
        }


class ThompsonAgent(PosteriorAgent):
    """Plays each arm with the probability that it is the best.

    Rule: argmax of one draw from each arm's posterior.
    Source: Thompson (1933).
    """

    def choose(self, rng: Generator) -> int:
        if self.gaussian:
            draw_normals(self.posterior_means, self.posterior_sds, rng, self.scores)
        else:
            draw_betas(self.alphas, self.betas, rng, self.scores)
        return self.best(self.scores, rng)


class BayesGreedyAgent(PosteriorAgent):
    """Plays the arm that it expects to pay most.

    Rule: argmax of the posterior mean; any arm with probability `epsilon`.
    Source: Zollman (2010).
    """

    epsilon: Probability = 0

    def choose(self, rng: Generator) -> int:
        if self.epsilon > 0 and rng.random() < self.epsilon:
            return self.any_arm(rng)
        return self.best(self.posterior_means, rng)
