"""Turns a plain function or method into a compiled one, along with the helpers that it calls."""

import dis
import inspect
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba

from bandit_abm.engine import argmax, primitives
from bandit_abm.engine.checked_math import STAND_INS
from bandit_abm.engine.layout import Layout, layout_of
from bandit_abm.engine.pipeline import LeanCompiler
from bandit_abm.spec.fingerprint import names_in
from bandit_abm.spec.registry import Named, is_builtin

COMMON = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
# Reference counting would be most of a pull's cost, and our own code allocates nothing.
OURS = COMMON | {"error_model": "numpy", "_nrt": False, "pipeline_class": LeanCompiler}
# Whatever might be an error in Python raises, and so sends the job to the Mesa model.
USERS = COMMON | {"error_model": "python", "_nrt": True, "boundscheck": True}
NO_CLASS = layout_of(Named)


def compiled(function: Any, layout: Layout) -> Any:
    """`function` as the methods of the layout's class call it. It compiles when first called."""
    function = (primitives.FORMS if layout.is_users else primitives.OWN_FORMS).get(function, function)
    # The engine's helpers are compiled once for all classes, but a user may pass `best` a list.
    if function.__module__.startswith(__package__) and not (layout.is_users and function.__module__ == argmax.__name__):
        layout = NO_CLASS
    if function not in layout.compiled:
        layout.compiled[function] = None  # a recursive helper then fails to compile, and does not loop
        layout.compiled[function] = numba.njit(**USERS if layout.is_users else OURS)(twin_of(function, layout))
    return layout.compiled[function]


def twin_of(function: Any, layout: Layout) -> FunctionType:
    """A copy of `function` whose helpers, and whose `super()` calls, are compiled functions."""
    code, supers = without_super(function.__code__)
    scope, names = dict(function.__globals__), set(names_in(code))
    for name in names & scope.keys():
        value = scope[name]
        if inspect.isfunction(value) and not value.__module__.startswith(("numpy", "numba")):
            scope[name] = compiled(value, layout)
        elif inspect.isclass(value) and value in layout.cls.__mro__:  # as in `BanditAgent.learn(self, ...)`
            scope[name] = ModuleType(name)
            for member in names:
                found = getattr(value, member, None)
                setattr(scope[name], member, compiled(found, layout) if inspect.isfunction(found) else found)
        elif not is_builtin(function):
            scope[name] = STAND_INS.get(id(value), value)
    for name in supers:
        owner = function.__closure__[code.co_freevars.index("__class__")].cell_contents
        scope[f"super.{name}"] = compiled(getattr(super(owner, layout.cls), name), layout)
    twin = FunctionType(code, scope, function.__name__, function.__defaults__, function.__closure__)
    vars(twin).update(vars(function))
    return twin


def without_super(code: CodeType) -> tuple[CodeType, list[str]]:
    """Turn each `super().name(...)` into a call of the global "super.name" with `self` first.

    This edits bytecode because a class typed at a prompt has no source, and a file may have been
    edited since it was imported. Python compiles the call as: load `super`, load `__class__`, load
    `self`, LOAD_SUPER_ATTR. With the second and fourth blanked, what is left is a method call.
    """
    body, names, supers = bytearray(code.co_code), list(code.co_names), []
    steps = list(dis.get_instructions(code))
    for i, step in enumerate(steps):
        if step.opname == "LOAD_SUPER_ATTR" and step.arg and step.arg & 3 == 1:
            load_super, load_class = steps[i - 3], steps[i - 2]
            body[load_super.offset + 1] = len(names) << 1
            names.append(f"super.{step.argval}")
            supers.append(step.argval)
            for offset in (load_class.offset, *range(step.offset, steps[i + 1].offset, 2)):
                body[offset : offset + 2] = (dis.opmap["NOP"], 0)
    return code.replace(co_code=bytes(body), co_names=tuple(names)), supers
