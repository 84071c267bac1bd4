"""What compiled code calls in NumPy, SciPy and C. It holds their names, since addresses differ between processes."""

import ctypes
import sys
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

HOMES = ("numpy", "numpy.linalg._umath_linalg", "scipy.special")
C = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None)
LOOPS: list[Any] = []  # a loop lives as long as its capsule
capsule_address = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


@cache
def home_of(ufunc: np.ufunc) -> str:
    """Where a ufunc can be found, as "module:name", or nothing if it is from another library."""
    return next(
        (f"{home}:{name}" for home in HOMES for name, value in vars(import_module(home)).items() if value is ufunc), ""
    )


def name_of_loop(ufunc: np.ufunc, dtypes: str) -> str:
    return f"loop:{home_of(ufunc)}:{dtypes}"


@cache
def address_of(name: str) -> int | None:
    """None for a name that is not ours to find."""
    if name.startswith("c."):  # under its own name, LLVM would take it for arithmetic that it may rearrange
        return ctypes.cast(getattr(C, name[2:]), ctypes.c_void_p).value
    if not name.startswith("loop:"):
        return None
    _, home, function, dtypes = name.split(":")
    ufunc = getattr(import_module(home), function)
    _, capsule = ufunc._resolve_dtypes_and_context((*map(np.dtype, dtypes), *[None] * ufunc.nout))
    ufunc._get_strided_loop(capsule)
    LOOPS.append(capsule)
    return capsule_address(capsule, b"numpy_1.24_ufunc_call_info")
