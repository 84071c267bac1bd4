"""Merges a job's blocks into its outcome."""

from collections.abc import Callable

import numpy as np

from bandit_abm.engine.job import Job
from bandit_abm.engine.outcome import Outcome
from bandit_abm.engine.tallies import CURVES, ORIGIN, SQUARES, SUM, Tallies
from bandit_abm.metrics import inequality


class Totals:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.spans = job.config.reported_spans
        self.first: Tallies | None = None
        self.runs: list[dict[str, np.ndarray]] = []
        self.agents: list[dict[str, np.ndarray]] = []

    def add(self, block: Tallies) -> None:
        by_agent = self._by_agent(block)
        self.runs.append(self._by_group(by_agent, block.consensus))
        if self.job.keep_agents:
            self.agents.append(by_agent)
        if self.first is None:
            self.first = block
            return
        # Move the block's sums to the first block's origin.
        moments, n = self.first.moments, len(block.runs)
        shift, sums = block.moments[ORIGIN] - moments[ORIGIN], block.moments[SUM]
        moments[SQUARES] += block.moments[SQUARES] + shift * (2 * sums + n * shift)
        moments[SUM] += sums + n * shift
        self.first.pulls += block.pulls

    def outcome(self) -> Outcome:
        assert self.first
        job, n = self.job, self.job.runs
        origin, sums, squares = self.first.moments
        means = origin + sums / n
        errors = np.sqrt(np.maximum(squares - sums * sums / n, 0) / (n * (n - 1)) if n > 1 else sums * np.nan)
        sizes = np.array([len(span) for span in self.spans.values()])
        curves = {}
        for i, name in enumerate(CURVES[: means.shape[2]]):
            scale = sizes * job.kept_steps[:, None] if name == "average_reward" else sizes
            curves[name], curves[f"{name}_se"] = means[..., i] / scale, errors[..., i] / scale
        return Outcome(
            groups=list(self.spans),
            arm_names=list(job.config.arms.values["names"]),
            steps=job.kept_steps,
            curves=curves,
            pull_steps=job.pull_steps,
            pulls=self.first.pulls / (n * sizes[:, None]),
            runs=joined(self.runs),
            agents=joined(self.agents),
        )

    def _by_agent(self, block: Tallies) -> dict[str, np.ndarray]:
        seats, before, steps = block.seats, block.seats_before, self.job.steps + 1 - self.job.measure_from
        return {
            "reward": (seats["total_reward"] - before["total_reward"]) / steps,
            "optimal": (seats["total_optimal"] - before["total_optimal"]) / steps,
            "regret": seats["regret"].copy(),
            "total_reward": seats["total_reward"].copy(),
            "found_best": seats["optimal"] == 1,
            "collision_rate": (seats["total_collided"] - before["total_collided"]) / steps,
        }

    def _by_group(self, agents: dict[str, np.ndarray], consensus: np.ndarray) -> dict[str, np.ndarray]:
        parts = [slice(span.start, span.stop) for span in self.spans.values()]
        sizes = [len(span) for span in self.spans.values()]

        def each_group(name: str, reduce: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
            return np.array([reduce(agents[name][:, part]) for part in parts]).T

        runs = {name: each_group(name, row_sums) / sizes for name in ("reward", "optimal", "regret")}
        runs["all_found_best"] = each_group("found_best", row_sums) == sizes
        if sizes[0] > 1:
            runs["consensus"] = consensus / sizes
            runs["collision_rate"] = each_group("collision_rate", row_sums) / sizes
            runs["inequality"] = each_group("total_reward", lambda totals: inequality(np.sort(totals).T))
        return runs


def row_sums(values: np.ndarray) -> np.ndarray:
    """In the order of the agents, as the model adds them, so that the two agree to the last bit."""
    return values.cumsum(1)[:, -1]


def joined(blocks: list[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    return {name: np.concatenate([block[name] for block in blocks]) for name in (blocks[0] if blocks else ())}
