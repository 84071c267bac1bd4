"""Plays a block of runs compiled, and gives the columns that the model's collector would hold."""

from collections.abc import Iterator

import numpy as np

from bandit_abm.collector import AGENT_COLUMNS
from bandit_abm.engine.compiled.block import Block
from bandit_abm.engine.compiled.kernels.state import AGENT, ARM_PULLED, GROUP, OWN_REGRET, READINGS, Recorder
from bandit_abm.engine.compiled.readout import WORK_PER_CALL
from bandit_abm.engine.compiled.scratch import WIDTH
from bandit_abm.engine.job import Report
from bandit_abm.engine.results.merging import joined
from bandit_abm.engine.results.tallies import Arrays
from bandit_abm.measures.base import Measure
from bandit_abm.measures.builtin import CONSENSUS, INEQUALITY, REGRET, SHARE, column_sums
from bandit_abm.measures.names import ALL
from bandit_abm.measures.scoreboard import Scoreboard
from bandit_abm.model import scoreboard_of

NUMBERS_PER_CALL = 250_000  # so that they are still in the processor's cache when they are read


def collect(block: Block, report: Report) -> tuple[Arrays, Arrays]:
    """The model's columns, by run and kept step, and the agents', by run, kept step and agent."""
    board = scoreboard_of(block.job.config)
    stretches = [(each.of_model(board), each.of_agents()) for each in play(block, report)]
    model, agents = zip(*stretches, strict=True)
    return joined(list(model), 1), joined(list(agents), 1)


def play(block: Block, report: Report) -> Iterator["Stretch"]:
    job, config, runs, (recorder,) = block.job, block.job.config, len(block.runs), block.of(Recorder)
    groups, pages = len(config.reported_spans), WIDTH * len(block.program.pages)
    width = READINGS + pages + (max(map(len, config.traits)) if config.evolution else 0)
    most_rows = min(max(1, NUMBERS_PER_CALL // (runs * config.num_agents * width)), len(job.kept_steps))
    recorder.point("regrets", np.zeros((runs, groups)))
    recorder.point("by_step", by_step := np.empty((runs, most_rows, groups + pages)))
    recorder.point("by_seat", by_seat := np.empty((runs, most_rows, config.num_agents, width)))
    done, row, length = 0, 0, max(1, WORK_PER_CALL // (runs * job.work_per_step))
    while done < job.steps:
        last = min(done + length, int(job.kept_steps[row : row + most_rows][-1]))
        block.play(done + 1, last)
        report(runs * config.num_agents * (last - done))
        if rows := int(job.kept_steps.searchsorted(last, "right")) - row:
            yield Stretch(block, by_step[:, :rows], by_seat[:, :rows])
        done, row = last, row + rows


class Stretch:
    """What the kernel noted in one call. The next call writes over it."""

    def __init__(self, block: Block, by_step: np.ndarray, by_seat: np.ndarray) -> None:
        self.config, self.keeps_agents = block.job.config, block.job.keep_agents
        self.by_step, self.by_seat = by_step, by_seat
        pages = enumerate(block.program.pages)
        self.places = {each.name: WIDTH * i + at for i, page in pages for at, each in enumerate(page)}

    def readings(self, name: str) -> np.ndarray:
        return self.by_seat[..., ARM_PULLED if name == CONSENSUS.name else READINGS + self.places[name]]

    def of_model(self, board: Scoreboard) -> Arrays:
        found: Arrays = {}
        is_one = len(self.config.spans) == 1
        for measure, columns in board.tracked:
            for label, column in columns.items():
                is_everyone = is_one and label != ALL and ALL in columns
                found[column] = found[columns[ALL]] if is_everyone else self.value(measure, label)
                if measure.running and label != ALL and self.config.evolution:
                    found[column] = np.full(self.by_step.shape[:2], np.nan)
        return {column: found[column] for column in board.columns}

    def value(self, measure: Measure, label: str) -> np.ndarray:
        config, groups = self.config, list(self.config.reported_spans)
        if measure is REGRET:
            return self.by_step[..., groups.index(label)].copy()
        if measure.of == "world":
            return self.by_step[..., len(groups) + self.places[measure.name]].copy()
        if measure.name in self.places:
            values = self.readings(measure.name)
        else:
            values = self.by_seat[..., config.trait_names[label].index(measure.name) - max(map(len, config.traits))]
        if label != ALL and config.evolution:
            values = np.where(self.by_seat[..., GROUP] == list(config.spans).index(label), values, np.nan)
        elif label != ALL:
            values = values[..., config.spans[label].start : config.spans[label].stop]
        return combined(measure, values.reshape(-1, values.shape[-1]).T.copy()).reshape(values.shape[:2])

    def of_agents(self) -> Arrays:
        """In the order in which they were made. A group is its number."""
        if not self.keeps_agents:
            return {}
        seats = self.by_seat
        own = {"AgentID": seats[..., AGENT], "group": seats[..., GROUP], "arm": seats[..., ARM_PULLED]}
        own = {name: values.astype(int) for name, values in own.items()}
        own |= {"regret": seats[..., OWN_REGRET], "total_reward": self.readings(INEQUALITY.name)}
        names = ["AgentID", *AGENT_COLUMNS, *(name for name, each in self.config.measures.items() if each.of == "rule")]
        found = {name: own[name] if name in own else self.readings(name) for name in names}
        if not self.config.evolution:
            return {name: np.array(values) for name, values in found.items()}
        order = own["AgentID"].argsort()
        return {name: np.take_along_axis(values, order, -1) for name, values in found.items()}


def combined(measure: Measure, values: np.ndarray) -> np.ndarray:
    """As `Scoreboard.value` gives it, from a row for each agent."""
    if measure.combine and measure is not SHARE:
        return measure.combine(values)
    has_value = values == values
    counts = has_value.sum(0)
    if measure is SHARE:
        return counts / len(values)
    return column_sums(np.where(has_value, values, 0.0)) / np.where(counts > 0, counts, np.nan)
