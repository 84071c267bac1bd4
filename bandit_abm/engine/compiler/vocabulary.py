"""All that compiled code may use from outside itself. Whatever is not here runs in Python."""

import inspect
import math
import random
import sys
from collections.abc import Hashable
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np
from numba import types
from scipy import special

from bandit_abm.agents.base import draw_arm
from bandit_abm.engine.compiled import symbols
from bandit_abm.engine.compiled.layout import Uncompilable
from bandit_abm.engine.compiler import records
from bandit_abm.engine.compiler.analysis.origins import EITHER, NUMPY, PYTHON
from bandit_abm.engine.compiler.codegen.operations import NUMBERS, OPERATORS, Operation, plain
from bandit_abm.engine.compiler.forms import algebra, argmax, arrays, builtins, generator, indexing, reductions
from bandit_abm.engine.compiler.forms.bits import rng_type
from bandit_abm.engine.compiler.functions import Callee, Function, Method, refusal
from bandit_abm.spec import limits


def forms_in(module: ModuleType, names: str) -> dict[str, Any]:
    return {name.rstrip("_"): getattr(module, name) for name in names.split()}


# Each is a function of NumPy's, and a method of its arrays.
EITHER_WAY = (
    forms_in(reductions, "sum_ prod mean var std max_ min_ argmax argmin any_ all_ cumsum trace")
    | forms_in(arrays, "ravel reshape clip round_")
    | forms_in(indexing, "nonzero argsort")
    | forms_in(algebra, "dot")
)
ARRAY_METHODS = EITHER_WAY | forms_in(arrays, "astype copy flatten fill tolist")
NUMPY_FORMS = (
    {getattr(np, name): form for name, form in (
        EITHER_WAY
        | forms_in(arrays, "array asarray zeros ones full zeros_like ones_like full_like")
        | forms_in(arrays, "arange linspace concatenate append tile stack diag")
        | forms_in(reductions, "count_nonzero ptp average median nanargmax")
        | forms_in(indexing, "flatnonzero sort")
        | forms_in(algebra, "matmul outer")
    ).items()}
    | {getattr(np.linalg, name): form for name, form in forms_in(algebra, "inv solve cholesky det norm").items()}
    | {getattr(special, name): form for name, form in forms_in(reductions, "softmax log_softmax logsumexp").items()}
    | {np.empty: arrays.zeros, np.empty_like: arrays.zeros_like, np.fromiter: arrays.array, np.around: arrays.round_}
    | {np.amax: reductions.max_, np.amin: reductions.min_}
)  # fmt: skip
PYTHON_FORMS = builtins.MATH | {int: builtins.int_, float: builtins.float_, round: builtins.round_}
OTHER_FORMS = {
    getattr(sys.modules["builtins"], name): form
    for name, form in forms_in(builtins, "max_ min_ sum_ any_ all_ sorted_ reversed_").items()
} | {limits.is_integer: builtins.is_integer, draw_arm: generator.draw_arm}
for origin, table in ((NUMPY, NUMPY_FORMS), (PYTHON, PYTHON_FORMS), (EITHER, OTHER_FORMS)):
    for form in table.values():
        vars(form)["origin"] = origin
FORMS = (
    NUMPY_FORMS | PYTHON_FORMS | OTHER_FORMS | {np.float64: builtins.float64, np.int64: builtins.int64, np.bool: bool}
)

# These only move, compare or add up items in order, so numba's own give NumPy's numbers.
EXACT = """eye identity fill_diagonal tril triu roll flip repeat delete hstack vstack column_stack diff cumprod
    bincount unique searchsorted argwhere array_equal isclose allclose nan_to_num nanmax nanmin"""
AS_THEY_ARE = {len, range, list, tuple, bool, slice, zip, enumerate, divmod, *forms_in(np, EXACT).values()}
ARRAY_ATTRIBUTES = ("shape", "size", "ndim", "dtype", "T")
LIST_METHODS = ("append", "extend", "insert", "pop", "remove", "clear", "copy", "count", "index", "reverse")
# The type of what these give is the same whatever the types of the numbers that they are given.
OF_ONE_TYPE = {
    *PYTHON_FORMS.values(),
    *forms_in(builtins, "float64 int64").values(),
    *forms_in(arrays, "zeros ones linspace").values(),
    *forms_in(reductions, "mean var std average median softmax log_softmax logsumexp").values(),
    *forms_in(reductions, "argmax argmin nanargmax count_nonzero").values(),
    *forms_in(indexing, "nonzero flatnonzero argsort").values(),
    *forms_in(algebra, "inv solve cholesky det norm").values(),
    *(form for name, form in generator.METHODS.items() if name not in ("choice", "permutation")),
    *(len, range, np.eye, np.identity, argmax.best, generator.draw_arm),
}
# These give the widest of their arguments' types.
PROMOTING = {
    *forms_in(arrays, "append clip arange").values(),
    *forms_in(algebra, "dot matmul outer").values(),
}
# The functions of scipy.special behind the methods of scipy.stats.
SPECIAL = {
    "norm": {"cdf": "ndtr(x)", "sf": "ndtr(-x)", "ppf": "ndtri(q)", "isf": "ndtri(1 - q)", "logcdf": "log_ndtr(x)"},
    "beta": {
        "cdf": "betainc(a, b, x)",
        "sf": "betaincc(a, b, x)",
        "ppf": "betaincinv(a, b, q)",
        "isf": "betainccinv(a, b, q)",
    },
    "gamma": {"cdf": "gammainc(a, x)", "sf": "gammaincc(a, x)", "ppf": "gammaincinv(a, q)"},
    "t": {"cdf": "stdtr(df, x)", "sf": "stdtr(df, -x)", "ppf": "stdtrit(df, q)"},
    "chi2": {"cdf": "chdtr(df, x)", "sf": "chdtrc(df, x)", "ppf": "chdtri(df, 1 - q)"},
    "binom": {"cdf": "bdtr(k, n, p)", "sf": "bdtrc(k, n, p)"},
    "poisson": {"cdf": "pdtr(k, mu)", "sf": "pdtrc(k, mu)"},
}


class Namespace(Callee):
    """A module, a class or a user's settings, of which only the attributes can be used."""

    def get_call_type(self, *_: Any) -> None:
        return None


def is_namespace(value: Any) -> bool:
    """Whether a value's attributes are looked up now, as those of a module, a class or a user's settings are."""
    if isinstance(value, Callee):
        return False
    if isinstance(value, ModuleType | type | SimpleNamespace) or is_from(type(value), "scipy.stats"):
        return True
    return hasattr(value, "__dict__") and not callable(value) and not isinstance(value, types.Type | np.ndarray)


def is_from(thing: Any, package: str) -> bool:
    return f"{getattr(thing, '__module__', None)}.".startswith(f"{package}.")


def stand_in(name: str, value: Any, is_engines: bool) -> Any:
    """What compiled code uses for a global that is written as `name`."""
    if isinstance(value, list) and value and len({type(item) for item in value}) == 1:
        value = tuple(value)
    if value is None or isinstance(value, Callee) or records.is_constant(value):
        return value
    if callable(value) and isinstance(value, Hashable):
        if value in FORMS:
            return Function(FORMS[value]) if inspect.isfunction(FORMS[value]) else FORMS[value]
        if value in AS_THEY_ARE:
            return value
        if value in OPERATORS:
            return Operation(OPERATORS[value], value)
        if value in (np.where, np.copy) or (
            isinstance(value, np.ufunc) and value.nout == 1 and not value.signature and symbols.home_of(value)
        ):
            return Operation(value)
    check_known_trouble(name, value)
    if is_engines and (is_from(value, "numba") or is_from(type(value), "numba")):
        return value
    python = getattr(value, "py_func", value)
    if inspect.isfunction(python) and not (is_from(python, "numpy") or is_from(python, "scipy")):
        return records.function_of(python)
    if is_namespace(value) and not (isinstance(value, type) and is_from(value, "builtins")):
        return Namespace(name)
    raise Uncompilable(f"uses {name}, which is not among what compiles")


def check_known_trouble(name: str, value: Any) -> None:
    owner = getattr(value, "__self__", None)
    if isinstance(owner, random.Random | np.random.RandomState | np.random.Generator) or value is np.random.default_rng:
        raise Uncompilable(f"uses {name}, a global random generator, which ignores the seed: use rng")
    is_stats = is_from(type(owner), "scipy.stats") or is_from(value, "scipy.stats")
    if is_stats and callable(value) and not is_namespace(value):
        known = SPECIAL.get(getattr(owner, "name", ""), {}).get(value.__name__)
        remedy = f"scipy.special.{known}" if known else "its formula, with scipy.special"
        remedy = "rng's own method" if value.__name__ == "rvs" else remedy
        raise Uncompilable(f"uses {name} from scipy.stats: use {remedy}")
    if value is np.einsum:
        raise Uncompilable(f"uses {name}, whose order of addition NumPy leaves open: write (a * x).sum(-1), or use @")
    if callable(value) and value in (math.gamma, math.lgamma):
        raise Uncompilable(f"uses {name}: use scipy.special.{'gamma' if value is math.gamma else 'gammaln'}")


def attribute(kind: Any, name: str, is_engines: bool) -> Method | None:
    """Our form of a method, or None where numba's own attribute serves."""
    kind = plain(kind)
    methods: dict[str, Any] = {}
    if isinstance(kind, types.Array):
        methods, what, numbas = ARRAY_METHODS, "an array's", name in ARRAY_ATTRIBUTES
    elif kind == rng_type:
        methods, what, numbas = generator.METHODS, "rng's", False
    elif kind in NUMBERS or isinstance(kind, types.UnicodeType):
        what, numbas = "a number's or a text's", name == "item"
    else:
        what, numbas = "a list's", name in LIST_METHODS or not isinstance(kind, types.List)
    if name in methods:
        return Method(Function(methods[name]), kind)
    if not (numbas or is_engines):
        raise refusal(f"uses {what} {name}, which is not among what compiles")
    return None
