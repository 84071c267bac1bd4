"""Estimates one rule's mean reward on a log: by rejection sampling or, if it does not learn, by weights alone."""

import inspect
import math
from dataclasses import replace

import numpy as np

from bandit_abm.agents import chances
from bandit_abm.data.log import Log
from bandit_abm.engine.job import Job, Progress
from bandit_abm.engine.replay.replay import Passes
from bandit_abm.engine.replay.sampling import Sampling, Tally
from bandit_abm.engine.scheduling import scheduler
from bandit_abm.logs.intervals import SPLITS, Estimate, successes, top_ups
from bandit_abm.spec.fields import fields_of
from bandit_abm.world import streams

# A stretch, within which each replay shuffles the rows, is just long enough to hold both of these. Replays would
# otherwise share the luck of the first rows, and a longer one would blur changes that a rule could follow.
STRETCH_RESULTS, STRETCH_SUCCESSES = 50, 30
HALF_EVERY = 25  # replays of the whole log, for which each half gets one


class Estimator:
    """All rules meet the same halves of the log, so that their estimates are paired."""

    def __init__(self, log: Log, propensities: np.ndarray, seed: int, workers: int) -> None:
        self.log, self.workers, rows, least = log, workers, len(log.arms), float(propensities.min())
        self.weights = least / propensities  # only their ratios count, and 1 / propensities could overflow
        self.top_ups = top_ups(log.arms, self.weights, least)
        # Not from default_rng(seed), whose numbers may be the very ones that made up the log.
        self.coins = (2**SPLITS * streams.uniforms(seed, (streams.PLACES,), range(1), (rows,))[0]).astype(np.int64)
        rate = max(int(successes(log).sum()), 1) / rows
        self.stretch = int(min(rows, max(STRETCH_RESULTS / least, STRETCH_SUCCESSES / rate)))

    def estimate(self, job: Job, progress: Progress | None) -> Estimate:
        is_fixed = says_it_does_not_learn(job.config.agents[0].cls) and not job.config.tests
        return (is_fixed and self.by_weights(job, progress)) or self.by_rejection(job, progress)

    def by_rejection(self, job: Job, progress: Progress | None) -> Estimate:
        """The replays of the whole log come first, and then those of its halves."""
        replays, each = job.runs, math.ceil(job.runs / HALF_EVERY)
        bits = 1 << np.arange(SPLITS)
        halves = {"split": bits.repeat(2), "side": np.outer(bits, [0, 1]).ravel()}
        settings = {name: np.pad(values.repeat(each), (replays, 0)) for name, values in halves.items()}
        outputs, matches = self.play(job, "match", settings, progress)
        earned, weight, _ = outputs[:, replays:].reshape(3, SPLITS, 2, each).sum(-1)
        means = np.divide(earned, weight, out=np.full_like(earned, np.nan), where=weight > 0)
        # The gaps hold the luck of twice `each` replays, and a single replay has more.
        gaps = (means[:, 1] - means[:, 0]) * math.sqrt(max(1, 2 * each / replays))
        return Estimate(self.log, self.top_ups, self.weights * matches, float(outputs[2, :replays].mean()), True, gaps)

    def by_weights(self, job: Job, progress: Progress | None) -> Estimate | None:
        """None if the rule learns after all: the last pass is the first again, with another arm that pays."""
        is_exact, is_ours = chances.are_exact(job.config.agents[0].cls), not (job.config.users_classes or job.patch)
        replays = 1 if is_exact and is_ours and not job.config.traits[0] else job.runs
        is_probe = (np.arange(replays + (not is_ours)) == replays).astype(int)
        settings = {"favourite": is_probe, "split": is_probe}
        outputs, matches = self.play(job, "predict" if is_exact else "guess", settings, progress, replays)
        if not is_ours and not np.array_equal(outputs[:, 0], outputs[:, -1]):
            return None
        earned, weight, matched = outputs[:, :replays]
        found = Estimate(self.log, self.top_ups, self.weights * matches, float(matched.mean()), False, np.zeros(SPLITS))
        if found.has_number:
            found.gaps = np.array([found.errors @ (4.0 * (self.coins >> bit & 1) - 2) for bit in range(SPLITS)])
            found.luck = float(np.sum(((earned - found.mean * weight) / weight.sum()) ** 2))
        return found

    def play(
        self, job: Job, way: str, settings: dict[str, np.ndarray], progress: Progress | None, runs: int = 0
    ) -> tuple[np.ndarray, np.ndarray]:
        """The passes' outputs, and each row's matches. Passes beyond `runs`, if it is given, start as the first do."""
        count = len(settings["split"])
        passes = Passes.of(job, range(runs or count), job.steps)[np.arange(count) % (runs or count)]
        work = Sampling(job, self.log, way, replace(passes, settings=settings), self.weights, self.coins, self.stretch)
        (tally,) = scheduler.run([work], Tally, self.workers, progress)
        return np.hstack(tally.outputs), tally.matches


def says_it_does_not_learn(cls: type) -> bool:
    """Whether it declares `learns = False`, or inherits that and has overridden no method since."""
    at = next(at for at, owner in enumerate(cls.__mro__) if "learns" in vars(owner))
    owner = cls.__mro__[at]
    written = {name for later in cls.__mro__[:at] for name, member in vars(later).items() if inspect.isfunction(member)}
    return vars(owner)["learns"] is False and "learns" not in fields_of(cls) and not written & set(dir(owner))
