"""The key of a part: a digest of all that decides its numbers."""

from functools import cache
from operator import attrgetter
from typing import Any

import networkx as nx

from bandit_abm.engine.job import Job
from bandit_abm.experiments.repeat import versions
from bandit_abm.model import TestbedModel
from bandit_abm.spec.fingerprint import fingerprint, package_digest
from bandit_abm.spec.notation import Spec
from bandit_abm.spec.registry import code_digest
from bandit_abm.world.networks.wiring import adjacency
from bandit_abm.world.open_world import OpenWorld


@cache
def software() -> dict[str, str]:
    """What two machines must share to give the same numbers."""
    found = versions()
    return {"Python": found["python"].rpartition(".")[0], "bandit_abm's code": package_digest()} | {
        name: found[name] for name in ("numpy", "scipy", "numba", "networkx")
    }


class Keys:
    """One study's keys. Each class and file is digested once, before any run can change what a class holds."""

    def __init__(self) -> None:
        self.code = cache(code_digest)
        self.content = cache(content_of)

    def of(self, job: Job) -> str:
        plan = job.config
        groups = [(group.label, group.count, group.cost, self._spec(group.spec)) for group in plan.population.groups]
        model = {
            name: self._spec(value) if isinstance(value, Spec) else value for name, value in plan.arguments.items()
        }
        sizes = (job.runs, job.steps, job.seed, job.measure_from)
        return fingerprint(
            (
                software(),
                self.code(TestbedModel),
                self.code(OpenWorld),
                job.patch,
                list(map(repr, filter(attrgetter("is_users"), job.measures.values()))),
                model | {"population": groups},
                sizes,
            )
        )

    def _spec(self, spec: Spec) -> tuple[Any, ...]:
        if not spec.cls.reads_files:
            return self.code(spec.cls), spec.parameters
        # A file counts by what was read from it, so that a study can move with its results.
        return self.code(spec.cls), spec.parameters | {"path": None}, self.content(spec)


def content_of(spec: Spec) -> str:
    if isinstance(spec.data, nx.Graph):
        return fingerprint(adjacency(spec.data))
    fields = getattr(spec.data, "__dict__", None)
    return fingerprint(fields | {"source": None} if fields else spec.data)
