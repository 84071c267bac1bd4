"""Decides whether a user's classes may run compiled, by playing a little both ways."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bandit_abm.engine.compiled import cache
from bandit_abm.engine.compiled.layout import Findings, Uncompilable, arrays_of
from bandit_abm.engine.job import Job
from bandit_abm.engine.verify import users_code
from bandit_abm.spec.registry import users_members

ONLY_IN_PYTHON = {
    "__init__": "defines __init__: declare fields, and set them up in start(self, rng)",
    "step": "overrides step",
    "advance": "overrides advance",
    "__setattr__": "defines __setattr__",
    "__getattribute__": "defines __getattribute__",
}


@dataclass
class Verdict:
    objection: Uncompilable | None = None
    findings: Findings = field(default_factory=Findings)
    agent_bytes: int = 0  # of the arrays that an agent made for itself


class Check:
    """Python goes first, so that a plain mistake in a class is met as Python's own error."""

    def __init__(self, job: Job) -> None:
        self.job = job

    def play_in_python(self) -> Iterable[Any]:
        """Gives the objects of the user's classes, whose arrays show what compiled code must hold."""
        raise NotImplementedError

    def play_compiled(self, findings: Findings) -> int:
        """Raises `Uncompilable` where the two differ. Returns the `agent_bytes`."""
        raise NotImplementedError

    def verdict(self) -> Verdict:
        if self.job.patch:
            return Verdict(Uncompilable(f"has a patch on {self.job.patch}: write a subclass instead"))
        is_in_doubt = self.job.config.users_classes or not cache.is_tested()
        return self.play_both_ways() if is_in_doubt and not self.job.model else Verdict()

    def play_both_ways(self) -> Verdict:
        findings = Findings()
        try:
            with self.quietly():
                for each in self.play_in_python():
                    findings.arrays.setdefault(type(each), {}).update(arrays_of(each))
                for cls in self.job.config.users_classes:
                    for name in ONLY_IN_PYTHON.keys() & users_members(cls)[0].keys():
                        raise Uncompilable(ONLY_IN_PYTHON[name])
                return Verdict(None, findings, self.play_compiled(findings))
        except Uncompilable as objection:
            return Verdict(objection)

    @contextmanager
    def quietly(self) -> Iterator[None]:
        with users_code.leaving_no_trace(self.job), warnings.catch_warnings(action="ignore"):
            yield


def require_same(name: str, pythons: Any, compiled: Any, when: str) -> None:
    if isinstance(compiled, dict):  # a generator's state
        same = np.array_equal(pythons.bit_generator.state["state"]["state"], compiled["state"]["state"])
    elif compiled is None or pythons is None:
        same = compiled is pythons
    else:
        same = np.shape(compiled) == np.shape(pythons) and (
            np.array_equal(compiled, pythons) or np.allclose(compiled, pythons, rtol=1e-9, atol=0, equal_nan=True)
        )
    if not same:
        raise Uncompilable(f"gave other numbers compiled than in Python ({name}), {when}")
