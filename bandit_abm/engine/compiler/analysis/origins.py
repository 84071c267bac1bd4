"""Which of a function's numbers are sure to be NumPy's, and which Python's. They have one type, but differ in use.

For example, `1 / self.counts[arm]` gives infinity where `1 / self.arm` raises.
"""

from collections import defaultdict
from typing import Any

from numba import types
from numba.core import ir

from bandit_abm.engine.compiler.codegen.operations import Operation, plain
from bandit_abm.engine.compiler.functions import Function, Method

NUMPY, PYTHON = frozenset({"numpy"}), frozenset({"python"})
EITHER = NUMPY | PYTHON
Origin = frozenset[str]


def part(node: Any, name: str) -> Any:
    """A part of an expression, or None if it has no such part."""
    return node._kws.get(name) if isinstance(node, ir.Expr) else None


def statements_of(function: Any) -> list[Any]:
    return [statement for block in function.blocks.values() for statement in block.body]


def settle(function: Any, follow: Any, found: dict[Any, Any]) -> None:
    """Follow every statement, again and again, until that adds nothing to what has been found."""
    before = None
    while before != (before := dict(found)):
        for statement in statements_of(function):
            follow(statement)


def index_of(access: Any) -> Any:
    """The variable that holds the index of a read or a write, or None."""
    parts = access._kws if isinstance(access, ir.Expr) else vars(access)
    return parts["index"] if isinstance(parts.get("index"), ir.Var) else parts.get("index_var")


class Origins:
    """A list, a tuple or an iterator has the origins of all that it holds."""

    def __init__(self, function: Any, typemap: dict[str, Any]) -> None:
        self.typemap = typemap
        self.found: dict[str, Origin] = defaultdict(frozenset)
        settle(function, self.follow, self.found)

    def __getitem__(self, variable: Any) -> Origin:
        return NUMPY if isinstance(plain(self.typemap[variable.name]), types.Array) else self.found[variable.name]

    def follow(self, statement: Any) -> None:
        if isinstance(statement, ir.SetItem | ir.StaticSetItem):
            self.found[statement.target.name] |= self[statement.value]
        if not isinstance(statement, ir.Assign):
            return
        target, value = statement.target, statement.value
        self.found[target.name] |= self.of(value, self.typemap[target.name])
        # What goes into a list by one of its names is in it by all of them.
        if isinstance(self.typemap[target.name], types.List | types.BoundFunction):
            source = value if isinstance(value, ir.Var) else part(value, "value")
            if isinstance(source, ir.Var):
                self.found[source.name] |= self.found[target.name]

    def of(self, value: Any, kind: Any) -> Origin:
        if isinstance(value, ir.Var):
            return self[value]
        if isinstance(value, ir.Const | ir.Global | ir.FreeVar):
            return PYTHON if type(value.value) in (bool, int, float) else EITHER
        if not isinstance(value, ir.Expr):
            return EITHER
        if value.op == "call":
            return self.of_call(value, kind)
        if value.op in ("undef", "null"):
            return frozenset()
        if value.op in ("build_list", "build_tuple"):
            return frozenset().union(*map(self.__getitem__, value.items))
        is_attribute = value.op == "getattr" and not isinstance(kind, types.BoundFunction)
        return EITHER if is_attribute or not isinstance(part(value, "value"), ir.Var) else self[value.value]

    def of_call(self, call: Any, kind: Any) -> Origin:
        callee, given = self.typemap[call.func.name], [self[each] for each in call.args]
        if isinstance(callee, Operation):
            if not callee.is_ours([self.typemap[each.name] for each in call.args]):
                return EITHER
            if not callee.python or NUMPY in given:
                return NUMPY
            return frozenset().union(*given) if all(given) else frozenset()
        if isinstance(callee, types.BoundFunction):  # a list's method
            self.found[call.func.name] |= frozenset().union(*given)
            return self[call.func] if kind == types.none else EITHER
        if isinstance(callee := callee.callee if isinstance(callee, Method) else callee, Function):
            if not (origin := vars(callee.python).get("origin")):
                for each in call.args:  # it may add to a list
                    self.found[each.name] |= EITHER if isinstance(self.typemap[each.name], types.List) else frozenset()
            return origin or EITHER
        known = getattr(callee, "typing_key", None)
        return PYTHON if known in (len, range) else frozenset().union(*given) if known in (zip, list) else EITHER
