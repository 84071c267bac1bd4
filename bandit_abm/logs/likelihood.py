"""One subject's likelihood under one rule, and its maximum."""

from typing import Any

import numpy as np

from bandit_abm.engine.job import Job
from bandit_abm.engine.replay.replay import Passes, Replay
from bandit_abm.errors import InputError
from bandit_abm.logs.search import GAIN, highest
from bandit_abm.spec.fields import fields_of
from bandit_abm.world import streams

MOST_RATIO = 1_000
MOST_PASSES = 100_000  # that are laid out at once
EDGE = 1e-5  # of the unit cube: a parameter this near to a bound is on it


class Ranges:
    """A rule's free parameters, as the axes of a unit cube. One for each arm has an axis for each."""

    def __init__(self, job: Job) -> None:
        rule, self.traits = job.config.agents[0], job.config.traits[0]
        ranges = [rule.values[trait.parameter] for trait in self.traits]
        self.low, self.high = np.array([[each.low for each in ranges], [each.high for each in ranges]], float)
        self.is_whole = np.array([trait.is_whole for trait in self.traits], bool)
        for axis, trait in enumerate(self.traits):
            try:
                fields_of(rule.cls)[trait.parameter].check(ranges[axis].low)
            except InputError:  # uniform(0, 4) suits a parameter that must be positive
                self.low[axis] = self.high[axis] * 1e-6
        # A range above zero is searched by ratios: from 0.1 to 1 is as far as from 1 to 10.
        ratio = self.high / np.maximum(self.low, np.abs(self.high) / MOST_RATIO + 1e-300)
        self.bend = np.log(np.where((self.low >= 0) & (ratio > 2), ratio, 1 + 1e-9))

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
                found[name] = values[:, axis].astype(np.int64 if is_whole else float)
            elif arm == 0:
                found[name] = values[:, [trait.parameter == name for trait in self.traits]]
        return found


def fit_subjects(replay: Replay, subjects: list[np.ndarray]) -> list[dict[str, Any]]:
    return [fit_subject(replay, blocks) for blocks in subjects]


def fit_subject(replay: Replay, blocks: np.ndarray) -> dict[str, Any]:
    """`blocks` holds the spans of the subject's rows."""
    job, ranges = replay.job, Ranges(replay.job)
    states = streams.states(job.seed, streams.CHOICES, range(2), len(blocks))

    def weigh(points: np.ndarray, run: int = 0) -> np.ndarray:
        """Each point's log-likelihood, and its number of impossible choices."""
        if len(points) > 1 and len(points) * len(blocks) > MOST_PASSES:
            return np.hstack([weigh(half, run) for half in np.array_split(points, 2)])
        parameters = ranges.parameters(ranges.values(points).repeat(len(blocks), axis=0))
        each = np.arange(len(points) * len(blocks)) % len(blocks)
        passes = Passes(blocks[each], states[run][each], parameters)
        return replay.read(passes).reshape(2, len(points), -1).sum(axis=2)

    inside = np.full((1, len(ranges.traits)), 0.62)  # not the middle, where uniform(-1, 1) would have no effect
    if weigh(inside)[0] != weigh(inside, run=1)[0]:
        raise InputError(
            f"{job.config.population}'s probabilities depend on what it drew at random, so it has no one likelihood."
            " Keep its memory in learn(self, arm, reward), which is told the subject's choice."
        )
    best = highest(lambda points: weigh(points)[0], ranges.round_places(), job.seed) if inside.size else inside[0]
    ends = np.array([np.where(best < EDGE, 0, np.where(best > 1 - EDGE, 1, best)), best])
    found = weigh(ends)
    end = np.argmax(found[0] + [GAIN, 0])  # on the bound, unless the likelihood drops there
    best, (log_likelihood, impossible) = ends[end], found[:, end]
    values, trials = np.where(impossible, np.nan, ranges.values(best)), int(np.diff(blocks).sum())
    log_likelihood, names = -np.inf if impossible else log_likelihood, [trait.name for trait in ranges.traits]
    is_free = ranges.high > ranges.low
    at_bound = is_free & ((values == ranges.low) | (values == ranges.high))
    return dict(zip(names, values, strict=True)) | {
        "log_likelihood": log_likelihood,
        "bic": is_free.sum() * np.log(trials) - 2 * log_likelihood,
        "trials": trials,
        "at_bound": ", ".join(np.array(names, str)[at_bound]),
    }
