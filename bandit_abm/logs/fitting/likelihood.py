"""One subject's likelihood under one rule, and its maximum."""

from typing import Any

import numpy as np

from bandit_abm.engine.job import Job
from bandit_abm.engine.replay.replay import Passes
from bandit_abm.engine.replay.scoring import Scoring
from bandit_abm.errors import InputError
from bandit_abm.logs.fitting.search import GAIN, settle
from bandit_abm.spec.fields import fields_of
from bandit_abm.world import streams

MOST_RATIO = 1_000
MOST_PASSES = 100_000  # that are laid out at once
EDGE = 1e-5  # of the unit cube: a parameter this near to a bound is on it


class Ranges:
    """A rule's free parameters, as the axes of a unit cube. One for each arm has an axis for each."""

    def __init__(self, job: Job, is_pooled: bool = False) -> None:
        rule, self.traits = job.config.agents[0], job.config.traits[0]
        ranges = [rule.values[trait.parameter] for trait in self.traits]
        self.low, self.high = np.array([[each.low for each in ranges], [each.high for each in ranges]], float)
        self.is_whole = np.array([trait.is_whole for trait in self.traits], bool)
        self.names, self.is_free = [trait.name for trait in self.traits], self.high > self.low
        starts_above_zero = self.low > 0
        for axis, trait in enumerate(self.traits):
            try:
                fields_of(rule.cls)[trait.parameter].check(ranges[axis].low)
            except InputError:  # uniform(0, 4) suits a parameter that must be positive
                self.low[axis] = self.high[axis] * 1e-6
        # A range above zero is searched by ratios: from 0.1 to 1 is as far as from 1 to 10.
        ratio = self.high / np.maximum(self.low, np.abs(self.high) / MOST_RATIO + 1e-300)
        by_ratios = (self.low >= 0) & (ratio > 2)
        if is_pooled:  # here the scale is part of the model
            ratio = np.divide(self.high, self.low, out=ratio, where=starts_above_zero)
            by_ratios = (self.low >= 0) & (ratio > 1) & np.array(["temperature" in name for name in self.names], bool)
        self.bend = np.log(np.where(by_ratios, ratio, 1 + 1e-9))

    def values(self, points: np.ndarray) -> np.ndarray:
        share = np.expm1(self.bend * points) / np.expm1(self.bend)
        values = np.clip((1 - share) * self.low + share * self.high, self.low, self.high)
        values = np.where(abs(values - (rounded := values.round(2))) < 1e-13 * abs(values), rounded, values)
        return np.where(self.is_whole, values.round(), values)

    def round_places(self) -> np.ndarray:
        """Where the values are round. A step_size of exactly 0.5 makes ties that no value near it does."""
        values = np.linspace(self.low, self.high, 101).round(2)
        share = np.clip((values - self.low) / np.maximum(self.high - self.low, 1e-300), 0, 1)
        return np.log1p(share * np.expm1(self.bend)) / self.bend

    def parameters(self, values: np.ndarray) -> dict[str, np.ndarray]:
        """Rows of values as each parameter's array."""
        found = {}
        for axis, (name, arm, is_whole) in enumerate(self.traits):
            if arm is None:
                found[name] = values[:, axis].round().astype(np.int64) if is_whole else values[:, axis]
            elif arm == 0:
                found[name] = values[:, [trait.parameter == name for trait in self.traits]]
        return found


class Likelihood:
    """Of one subject's choices. `blocks` holds the spans of their rows."""

    def __init__(self, replay: Scoring, ranges: Ranges, blocks: np.ndarray) -> None:
        self.replay, self.ranges, self.blocks = replay, ranges, blocks
        self.states = streams.states(replay.job.seed, streams.CHOICES, range(2), len(blocks))

    def __call__(self, points: np.ndarray, run: int = 0) -> np.ndarray:
        """Each point's log-likelihood, and its number of impossible choices."""
        if len(points) > 1 and len(points) * len(self.blocks) > MOST_PASSES:
            return np.hstack([self(half, run) for half in np.array_split(points, 2)])
        passes = self.passes(self.ranges.values(points), run)
        return self.replay.read(passes).reshape(2, len(points), -1).sum(axis=2)

    def passes(self, values: np.ndarray, run: int = 0) -> Passes:
        """One over each block, for each row of values."""
        each = np.arange(len(values) * len(self.blocks)) % len(self.blocks)
        parameters = self.ranges.parameters(values.repeat(len(self.blocks), axis=0))
        return Passes(self.blocks[each], self.states[run][each], parameters)

    def check(self) -> None:
        inside = np.full((1, len(self.ranges.traits)), 0.62)  # in the middle, uniform(-1, 1) would have no effect
        if self(inside)[0] != self(inside, run=1)[0]:
            raise InputError(
                f"{self.replay.job.config.population}'s probabilities depend on what it drew at random, so it has no"
                " one likelihood. Keep its memory in learn(self, arm, reward), which is told the subject's choice."
            )


def maximise_each(replay: Scoring, subjects: list[np.ndarray]) -> list[dict[str, Any]]:
    ranges = Ranges(replay.job)
    return [maximise(Likelihood(replay, ranges, blocks), ranges, replay.job.seed) for blocks in subjects]


def maximise(likelihood: Likelihood, ranges: Ranges, seed: int) -> dict[str, Any]:
    likelihood.check()
    best, is_settled = np.zeros(0), True
    if ranges.traits:
        best, is_settled = settle(lambda points: likelihood(points)[0], ranges.round_places(), seed)
    ends = np.array([np.where(best < EDGE, 0, np.where(best > 1 - EDGE, 1, best)), best])
    found = likelihood(ends)
    end = np.argmax(found[0] + [GAIN, 0])  # on the bound, unless the likelihood drops there
    best, (log_likelihood, impossible) = ends[end], found[:, end]
    values = np.where(impossible, np.nan, ranges.values(best))
    at_bound = ranges.is_free & ((values == ranges.low) | (values == ranges.high))
    return dict(zip(ranges.names, values, strict=True)) | {
        "log_likelihood": -np.inf if impossible else log_likelihood,
        "at_bound": ", ".join(np.array(ranges.names, str)[at_bound]),
        "settled": is_settled,
    }
