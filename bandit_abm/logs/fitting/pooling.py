"""A hierarchical fit, by empirical Bayes.

A subject's parameters are logits of places in their ranges, and each is Normal across subjects. Importance sampling
gives each subject's marginal likelihood as a function of the group's means and sds. In each round, those are moved to
where the product is highest, and each subject's next points are drawn from near their posterior.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import optimize, stats
from scipy.special import expit, logit
from scipy.stats import qmc

from bandit_abm.engine.replay.scoring import Scoring
from bandit_abm.logs.fitting.likelihood import Likelihood, Ranges
from bandit_abm.logs.intervals import effective_rows

MOST_FREE = 15
EVEN = 1.75  # the sd of logits that spread about evenly over the range
FAR = 3.0  # a logit this far from 0 is within 5% of a bound
WIDER = 0.65  # the scale of the logistic draws, whose sd is then 1.18 of the posterior's
ENOUGH = 8  # effective points for each dimension, from which a posterior's shape can be told
LEAST_ROUNDS, MOST_ROUNDS = 3, 25
LAST_ROUND = 4  # times as many points as the others
GROUPS, FEW_GROUPS = 4096, 32  # that are drawn, for the group's interval and for the subjects'
NODES, SHARES = np.polynomial.hermite_e.hermegauss(60)
COLUMNS = ["parameter", "mean", "sd", "low", "high"]
ENDS = [0.025, 0.975]


class Proposal(NamedTuple):
    """Where one subject's next points are drawn."""

    blocks: np.ndarray
    centre: np.ndarray
    spread: np.ndarray  # the Cholesky factor of their covariance
    uniforms: np.ndarray  # the same for all subjects
    shift: np.ndarray  # which makes one subject's errors independent of another's


@dataclass
class Sample:
    logits: np.ndarray  # by point and parameter
    scores: np.ndarray  # the log of each point's likelihood over its density, or -inf where a choice is impossible

    def weights(self, group: np.ndarray) -> tuple[np.ndarray, float]:
        """Each point's posterior weight, and the log marginal likelihood. `group` has the means, and the log sds."""
        mean, log_sd = np.split(group, 2)
        logs = self.scores - (((self.logits - mean) * np.exp(-log_sd)) ** 2).sum(axis=1) / 2
        weights = np.exp(logs - (top := logs.max()))
        scale = log_sd.sum() + len(mean) * np.log(2 * np.pi) / 2 + np.log(len(logs))
        return weights / weights.sum(), top + np.log(weights.sum()) - scale


def check_each(replay: Scoring, subjects: list[np.ndarray]) -> None:
    ranges = Ranges(replay.job, is_pooled=True)
    for blocks in subjects:
        Likelihood(replay, ranges, blocks).check()


def draw(replay: Scoring, proposals: list[Proposal]) -> list[Sample]:
    ranges, samples = Ranges(replay.job, is_pooled=True), []
    for blocks, centre, spread, uniforms, shift in proposals:
        u = np.clip((uniforms + shift) % 1, 1e-12, 1 - 1e-12)
        logits = centre + WIDER * logit(u) @ spread.T
        density = np.log(u * (1 - u)).sum(axis=1) - np.log(WIDER * np.diag(spread)).sum()
        found, impossible = Likelihood(replay, ranges, blocks)(expit(logits))
        samples.append(Sample(logits, np.where(impossible, -np.inf, found - density)))
    return samples


type Sampler = Callable[[list[Proposal], float], list[Sample]]  # it is also told about how much has been done


def pool(subjects: list[np.ndarray], ranges: Ranges, seed: int, sampler: Sampler) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each subject, and the group's table."""
    rng = np.random.default_rng(seed)
    group, samples, has_converged = adapt(subjects, len(ranges.names), rng, sampler)
    groups = likely_groups(list(samples.values()), group, rng)
    blank = {f"{name}{end}": np.nan for name in ranges.names for end in ("", "_low", "_high")}
    rows: list[dict[str, Any]] = [blank | {"log_likelihood": -np.inf, "settled": True}] * len(subjects)
    for i, sample in samples.items():
        weights, marginal = sample.weights(group)
        is_settled = has_converged and effective_rows(weights) >= LAST_ROUND * ENOUGH
        rows[i] = posterior(sample, groups[:FEW_GROUPS], ranges) | {"log_likelihood": marginal, "settled": is_settled}
    (mean, sd), ends = moments(group, ranges), np.quantile(moments(groups, ranges)[0], ENDS, axis=0)
    table = pd.DataFrame(dict(zip(COLUMNS, [ranges.names, mean, sd, *ends], strict=True)))
    return pd.DataFrame(rows).assign(at_bound=""), table if samples else table[:0]


def adapt(
    subjects: list[np.ndarray], dims: int, rng: np.random.Generator, sampler: Sampler
) -> tuple[np.ndarray, dict[int, Sample], bool]:
    """The group, the last sample of each subject whose choices are possible, and whether the rounds converged."""
    size, group = 2 ** min(6 + (dims + 1) // 2, 11), np.repeat([0, np.log(EVEN)], dims)
    uniforms = qmc.Sobol(dims, rng=rng).random(LAST_ROUND * size)
    shapes = dict.fromkeys(range(len(subjects)), (np.zeros(dims), EVEN * np.eye(dims)))

    def play(points: int, done: float) -> dict[int, Sample]:
        proposals = [Proposal(subjects[i], *own, uniforms[:points], rng.random(dims)) for i, own in shapes.items()]
        found = zip(shapes, sampler(proposals, done) if shapes else [], strict=True)
        return {i: sample for i, sample in found if np.isfinite(sample.scores).any()}

    for rounds in range(1, MOST_ROUNDS + 1):
        samples = play(size, 0.6 * (1 - 0.7 ** (rounds - 1)))
        group, gain = move(list(samples.values()), group)
        weights = {i: sample.weights(group)[0] for i, sample in samples.items()}
        shapes = {i: shape_of(sample.logits, weights[i]) for i, sample in samples.items()}
        thin = sum(effective_rows(own) < ENOUGH * dims for own in weights.values())
        if has_converged := rounds >= LEAST_ROUNDS and gain < 1 and thin <= len(samples) / 20:
            break
    samples = play(LAST_ROUND * size, 0.6)
    return move(list(samples.values()), group)[0], samples, has_converged


def shape_of(logits: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A posterior's centre and spread. Where a few points hold all the weight, it goes only part of the way there."""
    weights = weights + 1e-300
    while effective_rows(weights) < ENOUGH * logits.shape[1]:
        weights = weights**0.7
    return np.average(logits, 0, weights), np.linalg.cholesky(np.atleast_2d(np.cov(logits.T, aweights=weights)))


def depth_and_slope(group: np.ndarray, samples: list[Sample]) -> tuple[float, np.ndarray]:
    """Minus the log posterior of a group. Its weak prior keeps an sd off 0, where all subjects would come out alike."""
    mean, sd = np.split(group, 2)[0], np.exp(np.split(group, 2)[1])
    height = (np.log(sd) - (sd / EVEN) ** 2 / 2 - (mean / FAR) ** 2 / 2).sum()
    slope = np.array([-mean / FAR**2, 1 - (sd / EVEN) ** 2])
    for sample in samples:
        (weights, marginal), z = sample.weights(group), (sample.logits - mean) / sd
        height += marginal
        slope += [weights @ z / sd, weights @ z**2 - 1]
    return -height, -slope.ravel()


def move(samples: list[Sample], group: np.ndarray) -> tuple[np.ndarray, float]:
    """The best group that is near enough for these samples to judge, and how much better it is."""
    sd, scale = np.exp(np.split(group, 2)[1]), 1 + len(samples)
    reach = np.concatenate([1.5 * sd, np.full(len(sd), 0.7)])

    def scaled(steps: np.ndarray) -> tuple[float, np.ndarray]:
        depth, slope = depth_and_slope(group + reach * steps, samples)
        return (depth - start) / scale, reach * slope / scale

    start = depth_and_slope(group, samples)[0]
    found = optimize.minimize(
        scaled, 0 * group, jac=True, method="SLSQP", bounds=optimize.Bounds(-1, 1), tol=1e-3 / scale
    )
    return group + reach * found.x, -found.fun * scale


def likely_groups(samples: list[Sample], group: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draws from Laplace's approximation to the group's posterior, with the tails of a t distribution."""
    curvature = optimize.approx_fprime(group, lambda each: depth_and_slope(each, samples)[1], 1e-5)
    sizes, axes = np.linalg.eigh(curvature + curvature.T)
    draws = stats.t.ppf(qmc.Sobol(len(group), rng=rng).random(GROUPS), max(len(samples) - 1, 1))
    groups = group + draws / np.sqrt(np.maximum(sizes / 2, 1 / FAR**2)) @ axes.T
    return np.clip(groups, group - 2 * FAR, group + 2 * FAR)


def moments(groups: np.ndarray, ranges: Ranges) -> tuple[np.ndarray, np.ndarray]:
    """The mean and sd of subjects, in each parameter's own units."""
    mean, log_sd = np.split(groups[..., None, :], 2, axis=-1)
    values, shares = ranges.values(expit(mean + np.exp(log_sd) * NODES[:, None])), SHARES / SHARES.sum()
    return (centre := shares @ values), np.sqrt(shares @ (values - centre[..., None, :]) ** 2)


def posterior(sample: Sample, groups: np.ndarray, ranges: Ranges) -> dict[str, Any]:
    """A subject's means and 95% intervals, which allow for the doubt about the group."""
    weights = np.mean([sample.weights(group)[0] for group in groups], axis=0)
    row: dict[str, Any] = {}
    for name, values in zip(ranges.names, ranges.values(expit(sample.logits)).T, strict=True):
        low, high = np.quantile(values, ENDS, weights=weights, method="inverted_cdf")
        row |= {name: np.clip(weights @ values, values.min(), values.max()), f"{name}_low": low, f"{name}_high": high}
    return row
