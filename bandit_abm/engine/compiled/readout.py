"""Plays a block of runs compiled, and reads from it what the Python back end would give."""

from collections.abc import Iterator

import numpy as np

from bandit_abm.engine.compiled.block import Block
from bandit_abm.engine.compiled.kernels.state import GROUP, Accumulator, Breeder, PullCounter, Tracer
from bandit_abm.engine.compiled.scratch import WIDTH
from bandit_abm.engine.job import Report
from bandit_abm.engine.results.tallies import Arrays, Tallies, agent_columns, as_trials, over_run, run_columns
from bandit_abm.measures.base import Measure
from bandit_abm.world.networks.wiring import degrees

WORK_PER_CALL = 20_000_000  # see `Job.work_per_step`; about 20 ms, so that a job stops promptly


def tally(block: Block, report: Report) -> Tallies:
    play(block, len(block.runs), report)
    job, config, kinds = block.job, block.job.config, block.seats["group_number"]
    groups = list(config.reported_spans)
    series = dict(columns_of(block, "by_group"))
    unsurveyed = (job.steps - 1) * block.program.are_still
    most_regret = block.worlds["payment.most_regret"] + unsurveyed * block.worlds["payment.widest_gap"]
    runs = run_columns(series, most_regret, block.worlds["payment.history"])
    for each, values in final_readings(block):
        runs[each.name] = np.array([combined(each, values, (kinds == g - 1) | (g == 0)) for g in range(len(groups))])
    (counter,), breeders = block.of(PullCounter), block.of(Breeder)
    sizes = 1 if config.evolution else np.array([[len(span)] for span in config.reported_spans.values()])
    return Tallies(
        groups=groups,
        measures=config.measures,
        curves=curves_of(block),
        pulls=(counter.pointed["pulls"][:-1] / sizes).swapaxes(0, 1),
        runs=runs,
        agents=agent_rows(block) if job.keep_agents else {},
        is_society=config.num_agents > 1,
        traits=breeders[0]["traits"][0].copy() if breeders else np.zeros((2, 0, 0)),
    )


def trace(block: Block, report: Report) -> Arrays:
    """What a comparison does not keep. Each array is by run."""
    job = block.job
    if job.detail == "curves":
        each_run = [curves_of_one(block, index, report) for index in range(len(block.runs))]
        return {name: np.array([curves[name] for curves in each_run]) for name in each_run[0]}
    play(block, len(block.runs), report)
    rows = block.of(Tracer)[0].pointed["rows"]
    if job.detail == "arms":
        moved = block.worlds["payment.has_moved"] & 1 == 1
        return {"samples": rows, "true_means": block.worlds["payment.means"].copy(), "moved": moved}
    pulls = rows.reshape(-1, rows.shape[2])
    groups = np.array(list(job.config.spans), object)[pulls[:, GROUP].astype(int)]
    return as_trials(np.repeat(block.runs, rows.shape[1]), groups, pulls)


def play(block: Block, runs: int, report: Report) -> None:
    job = block.job
    length = max(1, WORK_PER_CALL // (runs * job.work_per_step))
    for start, stop in ((1, job.measure_from), (job.measure_from, job.steps + 1)):
        for name in ("by_group", "by_agent") if start > 1 else ():  # the steps so far count only where a sum runs on
            for each, series in columns_of(block, name):
                series *= bool(each.running)
        for first in range(start, stop, length):
            block.play(first, last := min(first + length, stop) - 1)
            report(runs * job.config.num_agents * (last + 1 - first))


def columns_of(block: Block, name: str) -> Iterator[tuple[Measure, np.ndarray]]:
    """Each measure that has a curve, with a view of its numbers in one of the accumulators' arrays."""
    for page, accumulator in zip(block.program.pages, block.of(Accumulator), strict=False):
        for i, each in enumerate(page):
            yield each, accumulator.pointed[name][..., i::WIDTH].transpose(2, 0, 1)


def curves_of(block: Block) -> Arrays:
    curves: Arrays = {}
    for page, accumulator in zip(block.program.pages, block.of(Accumulator), strict=True):
        moments = accumulator.pointed["moments"]
        origin, runs, total, squares = np.ascontiguousarray(moments.T).reshape(4, WIDTH, *moments.shape[1::-1])
        gap = total / np.maximum(runs, 1)
        found = np.stack([runs, np.where(runs > 0, origin + gap, 0), np.maximum(squares - total * gap, 0)], 1)
        curves |= {each.name: own for each, own in zip(page, found, strict=False)}
    return curves


def curves_of_one(block: Block, index: int, report: Report) -> Arrays:
    block.turn_to(index)
    play(block, 1, report)
    return {each.name: moments[0].T for each, moments in columns_of(block, "moments")}


def final_readings(block: Block) -> Iterator[tuple[Measure, np.ndarray]]:
    """The measures that have no curve, by run and seat."""
    return zip(block.program.read_last, block.seats["readings"].transpose(2, 0, 1), strict=False)


def combined(measure: Measure, values: np.ndarray, members: np.ndarray) -> np.ndarray:
    """A group's value in each run."""
    if measure.combine and members.all():
        return measure.combine(values.T)
    members = members & ~np.isnan(values)
    sizes, found = members.sum(1), np.full(len(values), np.nan)
    for size in np.flatnonzero(np.bincount(sizes)[1:]) + 1:
        own = values[members & (sizes == size)[:, None]].reshape(-1, size).T
        found[sizes == size] = measure.combine(own) if measure.combine else own.mean(0)
    return found


def agent_rows(block: Block) -> Arrays:
    """A row for each run, and each agent that played its last step."""
    job, config, seats, kinds = block.job, block.job.config, block.seats, block.seats["group_number"]
    rows = {
        "group": np.array(list(config.spans), object)[kinds],
        "run": np.repeat(block.runs, config.num_agents),
        "agent": seats["agent_id"],
    }
    if config.evolution:
        rows["born"] = seats["joined"]
        for group, names in enumerate(config.trait_names.values()):
            for i, name in enumerate(names):
                rows[name] = np.where(kinds == group, seats["lineage.traits"][..., i], rows.get(name, np.nan))
    measured = {each: over_run(each, *series) for each, series in columns_of(block, "by_agent")}
    rows |= agent_columns(measured | dict(final_readings(block)))
    if wiring := config.wiring:
        graphs, places = [wiring.graph(job.seed, run) for run in block.runs], wiring.places(job.seed, block.runs)
        nodes = [np.fromiter(graph, object) for graph, _ in graphs]
        rows["node"] = np.take_along_axis(np.array(nodes), places, 1)
        rows["degree"] = np.take_along_axis(np.array([degrees(*graph) for graph in graphs]), places, 1)
    states: Arrays = {}
    for group, names in enumerate(config.own_numbers):
        for name in names:
            states.setdefault(name, np.full(kinds.shape, np.nan))[kinds == group] = block.numbers_of(group, name)
    rows |= {name: values for name, values in states.items() if name not in rows}
    order = np.lexsort((rows["agent"].ravel(), rows["run"]))
    return {name: values.ravel()[order] for name, values in rows.items()}
