"""Where the types that numba would infer are not those of Python and NumPy."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.core import typing

from bandit_abm.engine.compiler.codegen.operations import NUMBERS, check_writable, dimensions, item_of
from bandit_abm.engine.compiler.forms.indexing import is_whole_mask


class Attribute(str):
    """An attribute's name in a function that we translate. `form` gives our own method for a type, if we have one."""

    form: Callable[[Any], Any]


class Typing(typing.Context):
    def resolve_getattr(self, kind: Any, name: str) -> Any:
        return (isinstance(name, Attribute) and name.form(kind)) or super().resolve_getattr(kind, name)

    def resolve_function_type(self, function: Any, kinds: Any, named: Any) -> Any:
        python = getattr(function, "typing_key", function)
        if python in (operator.setitem, np.fill_diagonal):
            check_writable(kinds[0] if kinds else named.get("a", types.none))
        if python in (operator.getitem, operator.setitem) and isinstance(kinds[0], types.Array):
            kinds = tuple(map(list_as_array, kinds))
            if python is operator.getitem and is_whole_mask(*kinds):
                return typing.signature(types.Array(kinds[0].dtype, 1, "C"), *kinds)
        if python in (bool, operator.not_) and isinstance(kinds[0], types.Optional) and kinds[0].type in NUMBERS:
            return typing.signature(types.boolean, *kinds)
        return super().resolve_function_type(function, kinds, named)

    def resolve_setitem(self, *kinds: Any) -> Any:
        return self.resolve_function_type(self.resolve_value_type(operator.setitem), kinds, {})


def list_as_array(kind: Any) -> Any:
    is_list = isinstance(kind, types.List) and kind.is_precise()
    return types.Array(item_of(kind), dimensions(kind), "C") if is_list else kind
