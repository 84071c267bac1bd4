"""Compiles the kernel and its units once. Only our own classes are kept on disk."""

from contextlib import suppress
from functools import cache
from typing import Any

import numba
from numba import types

from bandit_abm.engine import kernel
from bandit_abm.engine.functions import OURS, twin_of
from bandit_abm.engine.layout import SEAT_TYPE, Layout
from bandit_abm.spec.fingerprint import package_digest

ALIVE: list[Any] = []  # a unit is known by its address alone


@cache
def agent_unit(agent: Layout) -> int:
    return address_of(entry(kernel.agent_unit, kernel.UNIT, OURS, AGENT=agent))


@cache
def arms_unit(arms: Layout, drift: Layout) -> int:
    return address_of(entry(kernel.arms_unit, kernel.UNIT, OURS, ARMS=arms, DRIFT=drift))


@cache
def play() -> Any:
    i, f = types.int64, types.float64
    signature = types.none(
        i[:, ::1], i[::1], types.boolean, types.boolean, i, i, i, i[::1], i[::1],
        SEAT_TYPE[:, ::1], i[:, ::1], f[:, :, :, ::1], i[:, :, ::1], f[:, ::1], i[::1],
    )  # fmt: skip
    return entry(kernel.play, signature, OURS | {"no_cpython_wrapper": False, "nogil": True})


def entry(function: Any, signature: Any, options: dict[str, Any], **layouts: Layout) -> Any:
    twin = twin_of(function, kernel.WORLD.layout)
    twin.__globals__.update({name: layout.ref for name, layout in layouts.items()})
    # numba names cache files after the function, and watches only the file that defines it.
    twin.__qualname__ = "_".join([twin.__name__, *(each.ref.name for each in layouts.values()), package_digest()])
    dispatcher = numba.njit(**options)(twin)
    if not any(layout.is_users for layout in layouts.values()):
        with suppress(RuntimeError):  # no folder that can be written
            dispatcher.enable_caching()
    with suppress(OSError):  # a full disk, which is met only after compiling
        dispatcher.compile(signature)
    ALIVE.append(dispatcher)
    return dispatcher


def address_of(dispatcher: Any) -> int:
    (result,) = dispatcher.overloads.values()
    return result.library.get_pointer_to_function(result.fndesc.llvm_func_name)
