"""Compare populations over many runs."""

import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from bandit_abm.config import NOT_OF_CONFIG, Config, check_argument_names, parse_world
from bandit_abm.engine.job import Job
from bandit_abm.errors import InputError
from bandit_abm.experiments.ranking import check_metric, check_one_best, measures_of
from bandit_abm.experiments.result import Result
from bandit_abm.model import TestbedModel
from bandit_abm.population import Population, check_labels
from bandit_abm.spec import limits
from bandit_abm.spec.notation import brief

TEXTBOOK = ("epsilon_greedy(epsilon=0.1)", "ucb(c=2)", "thompson")
NOT_HERE = {
    "rng": "Give seed= instead.",
    "run": "Open one run with result.model(population, run=...).",
    "population": "Give the populations first, as a list.",
}
PASS_ON = "Give its __init__ a **arguments, and pass that on to super().__init__."


def compare(
    populations: Any = TEXTBOOK,
    runs: int = 2000,
    steps: int = 1000,
    seed: int = 0,
    workers: int | None = None,
    *,
    measure_from: int = 1,
    rank_by: str | None = None,
    keep_agents: bool = False,
    progress: Callable[[float], None] | None = None,
    model: type[TestbedModel] = TestbedModel,
    **model_arguments: Any,
) -> Result:
    """Simulate each population many times, and compare them with confidence intervals.

    Each population plays on its own. In run i they all meet the same arms and the same drift. These common random
    numbers let their differences be paired by run, which narrows the intervals.

    Args:
        populations: One population, a list of them, or a dict from names to populations. Each is text such as
            `"5*ucb(c=2) + 5*thompson"`, or a `Population`. By default, epsilon-greedy, UCB and Thompson sampling.
        runs: The number of independent runs, or replications, of each population.
        steps: The number of steps in a run. It is the rules' `horizon` too, unless you give another.
        seed: The seed of all the runs. The same seed gives the same numbers, whatever `workers` is.
        workers: The number of threads, or of processes for what runs in Python. By default, one for each core.
        measure_from: The first step that counts in a run's means, such as `reward`. Use it to leave out a burn-in.
        rank_by: The metric that ranks the populations. By default it is `"regret"`, but `"fitness"` with evolution, and
            `"reward"` where the agents can affect the arms' means.
        keep_agents: Whether to keep a row for each run and agent, in `Result.agents`.
        progress: A function that is called several times a second with the share of the work that is done. If it raises
            an exception, the work stops.
        model: A subclass of `TestbedModel` to play instead. It runs in Python, which is far slower.
        **model_arguments: Any other argument of the model, such as `arms`, `drift` or `network`.

    Returns:
        A `Result`, which holds the tables, draws the figures and gives the verdict.
    """
    jobs = plan(populations, runs, steps, seed, measure_from, keep_agents, model, **model_arguments)
    return run(jobs, workers, progress, rank_by)


def plan(
    populations: Any,
    runs: int,
    steps: int,
    seed: int = 0,
    measure_from: int = 1,
    keep_agents: bool = False,
    model: type[TestbedModel] = TestbedModel,
    **model_arguments: Any,
) -> dict[str, Job]:
    """The checked job of each population, by its label. No work starts."""
    for name in NOT_HERE.keys() & model_arguments.keys():
        raise InputError(f"compare takes no {name}. {NOT_HERE[name]}")
    if model is TestbedModel:
        own = ("runs", "steps", "seed", "workers", "measure_from", "rank_by", "keep_agents", "model")
        check_argument_names(model_arguments, own)
    world = parse_world(model_arguments)
    if world.get("horizon") is None:
        world["horizon"] = limits.whole("steps", steps, 1, limits.STEPS)
    jobs = {}
    for label, population in labelled(populations).items():
        if model is TestbedModel:
            config, make = Config(population=population, **world), None
        else:
            config, make = subclassed(model, world | {"population": population})
        jobs[label] = Job(config, runs, steps, seed, measure_from, bool(keep_agents), make)
    limits.at_most("the number of pulls (runs x steps x agents)", sum(j.pulls for j in jobs.values()), limits.PULLS)
    limits.at_most("the number of rows in a table of results", sum(j.rows for j in jobs.values()), limits.ROWS)
    return jobs


def subclassed(model: Any, arguments: dict[str, Any]) -> tuple[Config, Callable[..., TestbedModel]]:
    """What a subclass of the model makes of these arguments, and how to make it for a run."""
    if not (isinstance(model, type) and issubclass(model, TestbedModel)):
        raise InputError(f"model must be a subclass of TestbedModel, not {brief(model)}.")
    sample = made(model, arguments | {"rng": 1, "run": 2, "collect_agents": False})
    labels = {group.label for group in arguments["population"].groups if group.count or sample.config.evolution}
    if (sample.seed, sample.run) != (1, 2) or sample.config.spans.keys() != labels:
        raise InputError(f"{model.__name__} does not pass on population, rng and run. {PASS_ON}")
    return sample.config, partial(model, **arguments)


def made(model: type[TestbedModel], arguments: dict[str, Any]) -> TestbedModel:
    """A model of a user's subclass, which only shows what it takes by being called."""
    try:
        return model(**arguments)
    except TypeError as error:
        unknown = re.search(r"unexpected keyword argument '(\w+)'", str(error))
        if not unknown or unknown[1] not in arguments:
            raise
        if unknown[1] not in NOT_OF_CONFIG:
            check_argument_names([unknown[1]], tuple(inspect.signature(model).parameters))
        raise InputError(f"{model.__name__} does not take {unknown[1]}. {PASS_ON}") from None


def run(
    jobs: dict[str, Job],
    workers: int | None = None,
    progress: Callable[[float], None] | None = None,
    rank_by: str | None = None,
) -> Result:
    """Carry out what `plan` returned."""
    check_ranking(jobs, rank_by)
    if workers is not None:
        workers = limits.whole("workers", workers, 1, limits.WORKERS)
    from bandit_abm.engine.runs import run_jobs  # numba loads only once the input has passed

    return Result(
        jobs, dict(zip(jobs, run_jobs(list(jobs.values()), workers, progress), strict=True)), workers, rank_by
    )


def check_ranking(jobs: dict[str, Job], rank_by: str | None) -> None:
    measures_of(jobs.values())
    if rank_by is not None:
        check_metric(rank_by, jobs.values())
    if rank_by == "regret":
        check_one_best(jobs.values(), "Leave rank_by out.")


def labelled(populations: Any) -> dict[str, Population]:
    if isinstance(populations, str) or not isinstance(populations, Iterable):
        populations = [populations]
    given = list(populations.values() if isinstance(populations, Mapping) else populations)
    limits.whole("the number of populations", len(given), 1, limits.POPULATIONS)
    parsed = [Population.parse(population) for population in given]
    labels = list(populations) if isinstance(populations, Mapping) else [each.label for each in parsed]
    check_labels(labels, "populations", "Give one a label='...', or name them in a dict.")
    return dict(zip(labels, parsed, strict=True))
