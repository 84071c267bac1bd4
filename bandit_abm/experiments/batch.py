"""`batch_run`: Mesa's table, from the engine where it can."""

import inspect
import multiprocessing
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import mesa
import networkx as nx
import numpy as np
import pandas as pd
from tqdm.auto import tqdm

from bandit_abm import collector
from bandit_abm.config import NOT_OF_CONFIG, Config, check_argument_names, parse_world
from bandit_abm.engine.job import Job
from bandit_abm.errors import InputError, UnfitError, note
from bandit_abm.experiments.compare import made
from bandit_abm.model import TestbedModel
from bandit_abm.spec import limits
from bandit_abm.spec.checks import check_model
from bandit_abm.spec.notation import brief
from bandit_abm.world.streams import seed_of


class Run(NamedTuple):
    number: int
    iteration: int
    arguments: dict[str, Any]
    setting: tuple[int, ...]  # which value of each parameter it has, `run` aside

    @property
    def heading(self) -> dict[str, Any]:
        return {"RunId": self.number, "iteration": self.iteration, "Step": None} | self.arguments


def batch_run(
    model_cls: type[mesa.Model],
    parameters: Mapping[str, Any],
    number_processes: int | None = 1,
    iterations: int | None = None,
    data_collection_period: int = -1,
    max_steps: int = 1000,
    display_progress: bool = True,
    rng: Any = None,
) -> pd.DataFrame:
    """Run a parameter sweep of a Mesa model, and return what its data collector recorded.

    It takes the arguments of `mesa.batch_run`. `TestbedModel` is played compiled, and any other model in Python.

    Args:
        model_cls: `TestbedModel`, a subclass of it, or any Mesa model that has a `datacollector`.
        parameters: For each argument of the model, one value or a list of values. Every combination is played.
        number_processes: The number of cores to use, or None for all. With 1, `TestbedModel` still uses every core, and
            any other model stays in this process.
        iterations: The number of replications of each combination, with fresh seeds. Give this or `rng`, not both.
        data_collection_period: How often a step gets rows. 7 gives steps 1, 8, 15 and so on, and -1 only the last.
        max_steps: The step at which a run ends, unless its `horizon` comes first.
        display_progress: Whether to show a progress bar.
        rng: A seed, or a list with a seed for each replication. Unlike `iterations`, it makes the batch reproducible.

    Returns:
        The table that `pd.DataFrame(mesa.batch_run(...))` would give. It has a row for each run and collected step and,
        where the collector has agent reporters, for each agent.
    """
    if not (isinstance(model_cls, type) and issubclass(model_cls, mesa.Model)):
        raise InputError(f"batch_run takes the model's class first, such as TestbedModel, not {brief(model_cls)}.")
    steps, period = limits.whole("max_steps", max_steps, 1, limits.STEPS), data_collection_period
    period = (
        period if period == -1 else limits.whole("data_collection_period, unless it is -1,", period, 1, limits.STEPS)
    )
    if number_processes is not None:
        number_processes = limits.whole("number_processes", number_processes, 1, limits.WORKERS)
    runs = list_runs(model_cls, parameters, seeds_of(iterations, rng))
    batches = plan(runs, steps, period) if model_cls is TestbedModel else []
    with tqdm(total=len(runs), disable=not display_progress) as bar:
        refusal = ""
        if batches:
            try:
                workers = None if number_processes == 1 else number_processes
                return on_engine(batches, workers, lambda share: bar.update(round(share * len(runs)) - bar.n))
            except UnfitError as error:
                refusal = str(error)
        found = in_python(partial(rows_of, model_cls, steps, period), runs, number_processes, bar.update)
    if refusal:
        note(f"the batch ran in Python, which is far slower, because {refusal}")
    return found


def seeds_of(iterations: int | None, rng: Any) -> list[Any]:
    if iterations is None:
        return values_of("rng", rng)
    if rng is not None:
        raise InputError("give iterations or rng, not both.")
    return [None] * limits.whole("iterations", iterations, 1, limits.RUNS)


def values_of(name: str, given: Any) -> list[Any]:
    if isinstance(given, range):
        limits.at_most(f"the number of values of {name}", len(given), limits.RUNS)
    if not (values := [given] if isinstance(given, str | nx.Graph) or not np.iterable(given) else list(given)):
        raise InputError(f"{name} has no values.")
    return values


def list_runs(model_cls: type, parameters: Mapping[str, Any], seeds: list[Any]) -> list[Run]:
    if not isinstance(parameters, Mapping):
        raise InputError(f"parameters must be a dict, such as {{'num_arms': [5, 10]}}, not {brief(parameters)}.")
    seed_name = "seed" if "seed" in inspect.signature(model_cls).parameters else "rng"
    if seed_name in parameters:
        raise InputError(f"{seed_name} is not one of the parameters. Give the seeds as batch_run(..., rng=[1, 2, 3]).")
    swept = {name: values_of(name, given) for name, given in parameters.items()}
    sizes = [len(values) for values in swept.values()]
    limits.at_most("the number of runs", int(np.prod([len(seeds), *sizes], dtype=object)), limits.RUNS)
    settings = [
        ({name: swept[name][i] for name, i in picks.items()}, tuple((picks | {"run": 0}).values()))
        for picks in (dict(zip(swept, each, strict=True)) for each in product(*map(range, sizes)))
    ]
    return [
        Run(number, iteration, arguments | {seed_name: seed}, setting)
        for number, ((iteration, seed), (arguments, setting)) in enumerate(product(enumerate(seeds), settings))
    ]


def plan(runs: list[Run], max_steps: int, period: int) -> list[tuple[Job, list[Run]]]:
    """A job for each setting, with its runs."""
    check_model(TestbedModel, TestbedModel)
    check_argument_names(runs[0].arguments.keys() - set(NOT_OF_CONFIG), NOT_OF_CONFIG)
    by_setting, batches = defaultdict(list), []
    for run in runs:
        seed = seed_of(run.arguments["rng"]), limits.whole("run", run.arguments.get("run", 0), 0, limits.SEED)
        by_setting[run.setting].append((run, seed))
    for pairs in by_setting.values():
        own, seeds = map(list, zip(*pairs, strict=True))
        arguments = {name: value for name, value in own[0].arguments.items() if name not in NOT_OF_CONFIG}
        config, has_agents = Config(**parse_world(arguments)), bool(own[0].arguments.get("collect_agents", True))
        steps = min(max_steps, config.horizon or max_steps)
        steps -= 0 if period == -1 else (steps - 1) % period
        job = Job(config, len(own), steps, keep_agents=has_agents, detail="rows", period=period, seeds=seeds)
        batches.append((job, own))
    limits.at_most("the number of pulls (runs x steps x agents)", sum(job.pulls for job, _ in batches), limits.PULLS)
    limits.at_most("the number of rows", sum(job.rows for job, _ in batches), limits.ROWS)
    return batches


def on_engine(
    batches: list[tuple[Job, list[Run]]], workers: int | None, progress: Callable[[float], Any]
) -> pd.DataFrame:
    from bandit_abm.engine.batches import tables  # numba loads only once the input has passed

    found = tables([job for job, _ in batches], workers, progress)
    runs = [run for _, own in batches for run in own]
    by_job = zip(batches, found, strict=True)
    numbers = np.concatenate([np.take([run.number for run in own], rows.pop("RunId")) for (_, own), rows in by_job])
    table = pd.concat(found, ignore_index=True) if len(found) > 1 else found[0]
    if (np.diff(numbers) < 0).any():
        order = numbers.argsort(kind="stable")
        table, numbers = table.take(order).reset_index(drop=True), numbers[order]
    headings = pd.DataFrame([run.heading for run in sorted(runs)])
    columns = {name: headings[name].array.take(numbers) for name in headings} | dict(table.items())
    return pd.DataFrame(columns, copy=False)


def in_python(
    play: Callable[[Run], list[dict[str, Any]]], runs: list[Run], processes: int | None, done: Callable[[], Any]
) -> pd.DataFrame:
    def joined(results: Iterable[list[dict[str, Any]]]) -> pd.DataFrame:
        rows = []
        for own in results:
            rows += own
            done()
        return pd.DataFrame(rows)

    if processes == 1:
        return joined(map(play, runs))
    with multiprocessing.get_context("spawn").Pool(processes) as pool:
        return joined(pool.imap(play, runs))


def rows_of(model_cls: Any, max_steps: int, period: int, run: Run) -> list[dict[str, Any]]:
    model = made(model_cls, run.arguments) if issubclass(model_cls, TestbedModel) else model_cls(**run.arguments)
    if not hasattr(model, "datacollector"):
        raise InputError(f"{model_cls.__name__} has no datacollector, which batch_run reads its rows from.")
    while model.running and model.time < max_steps:
        model.step()
    return collector.rows(model.datacollector, period, run.heading)
