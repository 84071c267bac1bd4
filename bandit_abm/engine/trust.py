"""Decides whether a user's class means the same compiled as it does in the Mesa model."""

import linecache
import re
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numba import types
from numba.core import ir

from bandit_abm.config import Config
from bandit_abm.engine.job import Job
from bandit_abm.engine.layout import SEAT, Layout, Ref, Uncompilable, layout_of
from bandit_abm.engine.players import CompiledPlayer, MesaPlayer
from bandit_abm.population import Population
from bandit_abm.spec.registry import is_builtin, users_part

REPLAY_WORK = 20_000  # pulls times (arms + 10), in each of two runs
VERDICTS: dict[tuple[Any, ...], str] = {}


def objection(job: Job) -> str:
    """Why the job's classes cannot run compiled, as "it ...", or nothing if they can."""
    plan = job.config
    layouts = [layout_of(cls) for cls in plan.users_classes]
    key = (*layouts, repr(plan.arguments), job.steps)
    if key not in VERDICTS:
        try:
            examine(job, layouts)
            VERDICTS[key] = ""
        except Uncompilable as reason:
            VERDICTS[key] = f"it {reason}"
    return VERDICTS[key]


def examine(job: Job, layouts: list[Layout]) -> None:
    for layout in layouts:
        if any("__init__" in vars(owner) for owner in users_part(layout.cls)):
            raise Uncompilable("defines __init__: declare fields, and set them up in start(self, rng)")
    trial = shortened(job)
    # First, so that a plain mistake in the class is met as Python's own error.
    expected = MesaPlayer(trial).play(range(2), ignore)
    try:
        with warnings.catch_warnings(action="ignore"):
            player = CompiledPlayer(trial)
    except Uncompilable:
        raise
    except Exception as error:  # numba fails with many kinds, AssertionError among them
        raise Uncompilable(explain(error, layouts)) from None
    for layout in layouts:
        for hazard in hazards(layout):
            raise Uncompilable(hazard)
    try:
        got = player.play(range(2), ignore)
    except Exception as error:
        raise Uncompilable(failure(error)) from None
    same = [np.allclose(got.seats[name], expected.seats[name], rtol=1e-9) for name in SEAT.names or ()]
    if not (all(same) and np.array_equal(got.pulls, expected.pulls)):
        raise Uncompilable("gave other numbers compiled than in Python, in a short trial")


def shortened(job: Job) -> Job:
    """A job that is quick in Python, with the same classes and parameters."""
    plan = job.config
    if plan.num_agents > 12:
        few = Population([replace(group, count=min(group.count, 3)) for group in plan.population.groups])
        changes: dict[str, Any] = {"population": few, "network": plan.wiring and "cycle"}
        plan = Config(**plan.arguments | changes)
    steps = max(50, REPLAY_WORK // (plan.num_agents * (plan.num_arms + 10)))
    return Job(plan, 2, min(job.steps, steps), job.seed)


def hazards(layout: Layout) -> Iterator[str]:
    """Code that compiles and means something else, even on a line that a short trial never reaches."""
    for function, dispatcher in layout.compiled.items():
        for result in () if is_builtin(function) else dispatcher.overloads.values():
            typed = result.type_annotation
            for kind in typed.typemap.values():
                if isinstance(kind, types.Function) and is_global_random(kind.typing_key):
                    yield "uses a global random generator, which ignores the seed: use rng"
            for block in typed.blocks.values():
                for statement in block.body:
                    yield from statement_hazards(statement, typed.typemap)


def is_global_random(function: Any) -> bool:
    owner = type(getattr(function, "__self__", None)).__module__
    return any(name in ("random", "numpy.random.mtrand", "numpy.random") for name in (owner, function.__module__))


def statement_hazards(statement: Any, typemap: dict[str, Any]) -> Iterator[str]:
    if isinstance(statement, ir.SetAttr) and isinstance(ref := typemap[statement.target.name], Ref):
        declared, given = (plain(ref.layout.fields[statement.attr][1]), plain(typemap[statement.value.name]))
        narrows = isinstance(given, types.Float) if declared == types.int64 else isinstance(given, types.Number)
        if declared in (types.int64, types.boolean) and narrows:
            yield f"puts a value of type {given} in self.{statement.attr}, which is declared {declared}"
    if isinstance(statement, ir.Assign) and getattr(statement.value, "op", "") in ("binop", "inplace_binop"):
        sides = {plain(typemap[side.name]) for side in (statement.value.lhs, statement.value.rhs)}
        if sides == {types.boolean} and statement.value.fn.__name__ in ("add", "iadd"):
            yield "adds two truth values, which NumPy does as 'or': write int(...) around one"


def plain(kind: Any) -> Any:
    return types.unliteral(kind.type if isinstance(kind, types.Optional) else kind)


def explain(error: Exception, layouts: list[Layout]) -> str:
    """One line from numba's many."""
    text = str(error)
    if unknown := re.search(r"Unknown attribute '(\w+)' of type \w+_[0-9a-f]{32}|setattr: \(.*\)\.(\w+)", text):
        return f"uses self.{unknown[1] or unknown[2]}, which is not declared as a number or as PerArm"
    if untyped := re.search(r"Untyped global name '(\w+)'", text):
        return f"uses {untyped[1]}, which is not a number, an array or a function that numba can compile"
    files = {f.__code__.co_filename for layout in layouts for f in layout.compiled if not is_builtin(f)}
    for file, line in re.findall(r"at ([^\n]+?) \((\d+)\)", text):
        if file in files:
            return f"has code that numba cannot compile, on line {line}: {linecache.getline(file, int(line)).strip()}"
    return f"has code that numba cannot compile ({type(error).__name__})"


def failure(error: Exception) -> str:
    return f"raised {type(error).__name__} when compiled: {error}"


def ignore(pulls: int) -> None:
    pass
