"""Compiles a few functions, with all that they call, into one object file."""

import gc
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import llvmlite.binding as llvm
from numba import types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.target_extension import target_override

from bandit_abm.engine.compiled import machine
from bandit_abm.engine.compiled.layout import Layout, Uncompilable
from bandit_abm.engine.compiler import pipeline, target
from bandit_abm.engine.compiler.functions import Function
from bandit_abm.engine.compiler.records import Ref


@contextmanager
def without_collecting() -> Iterator[None]:
    """numba makes so many objects that looking for garbage among them is a tenth of its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@global_compiler_lock
@without_collecting()
def build(functions: dict[str, Any], layout: Layout) -> machine.Code:
    """Each function takes the address of an array of pointers to records of `layout`, and their number."""
    pipeline.OTHERS.clear()
    kinds = (types.CPointer(Ref(layout)), types.int64)
    with target_override(target.NAME), warnings.catch_warnings(action="ignore"):
        target.TYPING.refresh()
        target.CONTEXT.refresh()
        try:
            compiled = [Function(function).compiled(kinds, {}) for function in functions.values()]
        except Uncompilable:
            raise
        except Exception as error:  # a user's class may not fit the code that calls it
            if layout.is_ours:
                raise
            raise pipeline.explained(error, next(iter(functions.values()))) from error
    module = linked([each.library for each in compiled])
    for each in (*module.functions, *module.global_variables):
        if not each.is_declaration:
            each.linkage = "internal"
    for name, each in zip(functions, compiled, strict=True):
        entry = module.get_function(each.fndesc.mangled_name)
        entry.name, entry.linkage = name, "external"
    return machine.assemble(module)


def linked(libraries: list[target.Library]) -> Any:
    module = llvm.parse_assembly("")
    for library in dict.fromkeys(each for root in libraries for each in root.everything()):
        for text in library.modules:
            module.link_in(llvm.parse_assembly(text))
    return module
