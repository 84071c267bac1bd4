"""Which numbers may be of a narrower type in Python than the one that they are compiled with.

`max(0, reward)` is compiled as a float, and in Python is the integer 0 if that wins. The two are equal, but an array
that is made of the integer cuts off the fractions that are later written to it.

A variable's doubt is the narrowest type that its numbers may then have, or SURE.
"""

import inspect
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
from numba import types
from numba.core import ir

from bandit_abm.engine.compiled.layout import Uncompilable
from bandit_abm.engine.compiler import records, vocabulary
from bandit_abm.engine.compiler.analysis.origins import index_of, part, settle, statements_of
from bandit_abm.engine.compiler.codegen.operations import BOOL, FLOAT, INT, NUMBERS, Operation, item_of, plain
from bandit_abm.engine.compiler.forms import algebra, arrays, builtins, generator, reductions
from bandit_abm.engine.compiler.functions import Function, Method, is_form

SURE = FLOAT
IDLE = {(arrays.full, "shape"), (arrays.full_like, "fill_value"), (generator.choice, "p")}  # no say in the type
# The argument whose type a form relies on, and the one that it converts to that type.
WRITING = {arrays.fill: ("a", "value"), arrays.full_like: ("a", "fill_value"), arrays.out: ("out", "")}
# From the same whole numbers, these can give one value for integers and another for floats.
GROWING = {
    *(np.add, np.subtract, np.multiply, np.square, np.power, np.floor_divide, np.remainder, np.fmod, np.cumprod),
    *(reductions.sum_, reductions.prod, reductions.cumsum, algebra.dot, algebra.matmul, algebra.outer),
}


def narrowest(kinds: Iterable[Any]) -> Any:
    return min(kinds, key=NUMBERS.index, default=SURE)


def widest(kinds: Iterable[Any]) -> Any:
    return max(kinds, key=NUMBERS.index, default=SURE)


def parts_of(kind: Any) -> list[Any]:
    """The types of what an array, a list, a tuple, an iterator or a method of one of them holds."""
    if isinstance(kind, types.BaseTuple):
        return list(kind)
    if isinstance(kind, types.Array):
        return [kind.dtype]
    if isinstance(kind, types.Pair):
        return [kind.first_type]
    if isinstance(kind, Method | types.BoundFunction):
        return [kind.this]
    if isinstance(kind, types.UnicodeType):  # which holds texts without end
        return []
    return [kind.iterator_type.yield_type] if isinstance(kind, types.IterableType) else []


def numbers_in(kind: Any) -> set[Any]:
    kind = plain(kind)
    return {kind} if kind in NUMBERS else set().union(*map(numbers_in, parts_of(kind)))


def widened(given: Any, wanted: Any) -> Any:
    """The doubt that comes of holding a value, or one of its items, as another type."""
    given, wanted = plain(given), plain(wanted)
    if isinstance(given, types.BaseTuple) and isinstance(wanted, types.BaseTuple):
        return narrowest(map(widened, given, wanted))
    if given == wanted or parts_of(given) == [wanted]:
        return SURE
    least = narrowest(numbers_in(given))
    return least if least != widest(numbers_in(wanted)) else SURE


class Doubts:
    def __init__(self, function: Any, description: Any, given: tuple[Any, ...]) -> None:
        self.function, self.typemap, self.calltypes = function, description.typemap, description.calltypes
        self.given = given  # for each argument, or none if all are sure
        self.found: dict[Any, Any] = defaultdict(lambda: SURE)
        settle(function, self.follow, self.found)
        returns = [statement.value for statement in statements_of(function) if isinstance(statement, ir.Return)]
        self.returned = narrowest(self.held_as(each, description.restype) for each in returns)

    def __getitem__(self, variable: Any) -> Any:
        return self.found[self.key(variable)]

    def key(self, variable: Any) -> Any:
        """Two lists of one type may be one list, so they share their doubt."""
        kind = plain(self.kind(variable))
        kind = kind.this if isinstance(kind, types.BoundFunction) else kind
        return frozenset(numbers_in(kind)) if isinstance(kind, types.List) else variable.name

    def kind(self, variable: Any) -> Any:
        return self.typemap[variable.name]

    def add(self, variable: Any, doubt: Any) -> None:
        if doubt not in (SURE, widest(numbers_in(self.kind(variable)))):
            self.found[self.key(variable)] = narrowest([self[variable], doubt])

    def held_as(self, variable: Any, kind: Any) -> Any:
        return narrowest([self[variable], widened(self.kind(variable), kind)])

    def as_array(self, variable: Any) -> Any:
        """The narrowest type of an array that is made of it. That of `[1, reward]` is float, whatever its items are."""
        first, *others = self.function._definitions[variable.name]
        if variable.is_temp and not others and (items := part(first, "items")):
            return widest(map(self.as_array, items))
        if isinstance(self.kind(variable), types.Tuple) and self[variable] == SURE:
            return widest(numbers_in(self.kind(variable)))
        return narrowest([self[variable], *numbers_in(self.kind(variable))])

    def follow(self, statement: Any) -> None:
        if isinstance(statement, ir.SetItem | ir.StaticSetItem):
            if isinstance(kind := plain(self.kind(statement.target)), types.List):
                self.add(statement.target, self.held_as(statement.value, kind.dtype))
        elif isinstance(statement, ir.Assign):
            self.add(statement.target, self.of(statement.value, self.kind(statement.target)))

    def of(self, value: Any, kind: Any) -> Any:
        if isinstance(value, ir.Var):
            return self.held_as(value, kind)
        if isinstance(value, ir.Arg):
            return self.given[value.index] if self.given else SURE
        if isinstance(value, ir.Const | ir.Global | ir.FreeVar):
            return widened({bool: BOOL, int: INT}.get(type(value.value), kind), kind)
        if value.op == "call":
            result = self.calltypes[value].return_type
            return narrowest([self.of_call(value, result), widened(result, kind)])
        if value.op == "build_list":
            return narrowest(self.held_as(each, plain(kind).dtype) for each in value.items)
        if value.op == "build_tuple":
            return narrowest(map(self.held_as, value.items, plain(kind)))
        if value.op == "getattr":
            return self.of_attribute(value.value, value.attr)
        if value.op == "cast":
            return self.held_as(value.value, kind)
        return self[value.value] if isinstance(part(value, "value"), ir.Var) else SURE

    def of_attribute(self, owner: Any, name: str) -> Any:
        kind = plain(self.kind(owner))
        if getter := records.getter_of(kind, name):
            return self.of_function(Function(getter).compiled([kind], {}))
        if isinstance(kind, records.Ref):
            return BOOL if records.may_be_narrower(kind.layout, name) else SURE
        return SURE if name in ("shape", "size", "ndim") else self[owner]

    def of_function(self, compiled: Any) -> Any:
        """Also takes in what it may have put in lists."""
        if not (inside := compiled.metadata["doubts"]):
            return SURE
        if any(isinstance(plain(kind), types.List | types.BaseTuple) for kind in compiled.signature.args):
            for key in filter(lambda key: isinstance(key, frozenset), inside.found):
                self.found[key] = narrowest([self.found[key], inside.found[key]])
        return inside.returned

    def callee_and_arguments(self, call: Any) -> tuple[Any, list[Any]]:
        """A method stands for its owner, and `*rest` for each of its items."""
        callee = self.kind(call.func)
        given = [call.func] * isinstance(callee, Method | types.BoundFunction) + list(call.args)
        given += [call.vararg] * len(self.kind(call.vararg)) if call.vararg else []
        callee = callee.callee if isinstance(callee, Method) else callee
        return callee.of(self.kind(given[0])) if isinstance(callee, records.Inherited) else callee, given

    def told(self, call: Any) -> Function:
        """The function that is called, with the doubts of its arguments."""
        callee, given = self.callee_and_arguments(call)
        named = {name: self[each] for name, each in call.kws}
        doubts = callee.bind([self[each] for each in given], named, lambda _: SURE, narrowest)
        return callee if is_form(callee.python) or narrowest(doubts) == SURE else Function(callee.python, doubts)

    def compiled(self, call: Any) -> Any:
        method = self.kind(call.func)
        kinds = [method.this] if isinstance(method, Method) else []
        kinds += [*map(self.kind, call.args), *(self.kind(call.vararg) if call.vararg else ())]
        return self.told(call).compiled(kinds, {name: self.kind(each) for name, each in call.kws})

    def of_call(self, call: Any, result: Any) -> Any:
        callee, given = self.callee_and_arguments(call)
        if isinstance(callee, Operation) and callee.is_ours(list(map(self.kind, given))):
            return self.of_operation(callee, given)
        if isinstance(callee, Operation):  # as when it joins two lists
            return narrowest(self.held_as(each, result) for each in given if parts_of(plain(self.kind(each))))
        if isinstance(callee, types.BoundFunction):
            if callee.typing_key in ("list.append", "list.extend", "list.insert"):
                self.add(call.func, self.held_as(given[-1], callee.this.dtype))
            return self[call.func]
        if not isinstance(callee, Function):
            return self.of_form(getattr(callee, "typing_key", None), given + [each for _, each in call.kws], result)
        if not is_form(callee.python):
            return self.of_function(self.compiled(call))
        named = self.by_name(call)
        if "dtype" in named:
            return SURE
        return self.of_form(callee.python, [named[n] for n in named if (callee.python, n) not in IDLE], result)

    def by_name(self, call: Any) -> dict[str, Any]:
        """The arguments that a form was given, other than None."""
        callee, given = self.callee_and_arguments(call)
        named = dict(zip(inspect.signature(callee.python).parameters, given, strict=False)) | dict(call.kws)
        return {name: each for name, each in named.items() if self.kind(each) != types.none}

    def of_operation(self, operation: Operation, operands: list[Any]) -> Any:
        if operation.in_place and isinstance(plain(self.kind(operands[0])), types.Array):
            return self[operands[0]]
        if narrowest(map(self.__getitem__, operands)) == SURE:
            return SURE
        least = list(map(self.as_array, operands))
        if operation.loop_types([widest([each, INT]) for each in least])[-1] != INT:
            return SURE
        return widest(least[1:] if operation.ufunc is np.where else least)

    def of_form(self, form: Any, given: list[Any], result: Any) -> Any:
        if form in vocabulary.OF_ONE_TYPE:
            return SURE
        if form is builtins.sum_:  # of no items, it is 0
            return INT
        if form in (builtins.max_, builtins.min_, builtins.reversed_, builtins.listed, divmod):
            return narrowest(self.held_as(each, result) for each in given)
        # An argument of another type than the result did not decide it, as with an axis.
        given = [each for each in given if numbers_in(self.kind(each)) & numbers_in(result)]
        if form in vocabulary.PROMOTING:
            return widest(map(self.as_array, given))
        if isinstance(result, types.Array):
            return narrowest(map(self.as_array, given))
        return narrowest(map(self.__getitem__, given))

    def check_truths(self, statement: Any) -> None:
        """NumPy takes True for a mask, not for the index 1. A field for integers may become an index later."""
        access = statement.value if isinstance(statement, ir.Assign) else statement
        if (index := index_of(access)) is not None:
            array = access.value if isinstance(access, ir.Expr) else access.target
            if self.is_array(array) and self[index] == BOOL:
                raise Uncompilable("has an index that may be True or False: write int(...) around it")
        elif isinstance(access, ir.SetAttr):
            slot = self.kind(access.target).layout.slots[access.attr]
            if slot.dtype == "int64" and not slot.ndim and self.held_as(access.value, INT) == BOOL:
                raise Uncompilable(f"may put True or False in self.{access.attr}, an int: write int(...) around it")

    def may_be_exact(self, statement: Any) -> list[Any]:
        """The operands of arithmetic that is compiled for floats, if Python may do it with integers."""
        if not isinstance(statement, ir.Assign) or getattr(statement.value, "op", "") != "call":
            return []
        if self[statement.target] == SURE or item_of(self.kind(statement.target)) != FLOAT:
            return []
        callee, given = self.callee_and_arguments(statement.value)
        if isinstance(callee, Operation):
            return given if callee.ufunc in GROWING and callee.is_ours(list(map(self.kind, given))) else []
        return given if (getattr(callee, "python", None) or getattr(callee, "typing_key", None)) in GROWING else []

    def risk_in(self, statement: Any) -> tuple[Any, Any] | None:
        """The array in doubt whose very type matters to a statement, and what is written to it, if that is known."""
        subject, written = self.relied_on(statement)
        return (subject, written) if subject is not None and self[subject] != SURE else None

    def relied_on(self, statement: Any) -> tuple[Any, Any]:
        if isinstance(statement, ir.SetItem | ir.StaticSetItem) and self.is_array(statement.target):
            return statement.target, statement.value
        if isinstance(statement, ir.SetAttr):
            return statement.value if self.is_array(statement.value) else None, None
        value: Any = statement.value if isinstance(statement, ir.Assign) else None
        if part(value, "attr") == "dtype":
            return value.value, None
        if getattr(value, "op", "") != "call":
            return None, None
        callee, given = self.callee_and_arguments(value)
        if getattr(callee, "in_place", None) and self.is_array(given[0]):
            return given[0], None
        if isinstance(callee, Operation) and self.differs_by_type(callee.ufunc, given):
            return next((each for each in given if self[each] != SURE), None), None
        if getattr(callee, "typing_key", None) is np.fill_diagonal:
            named = dict(zip(("a", "val"), given, strict=False)) | dict(value.kws)
            return named["a"], named["val"]
        if (form := getattr(callee, "python", None)) in WRITING and "dtype" not in (named := self.by_name(value)):
            array, written = WRITING[form]
            return named[array], named.get(written)
        return None, None

    def differs_by_type(self, ufunc: Any, operands: list[Any]) -> bool:
        """Whether even the values that it gives depend on the types. To add arrays of truth values is to take `or`."""
        if ufunc is np.add and any(map(self.is_array, operands)):
            return widest(map(self.as_array, operands)) == BOOL
        return ufunc in (np.reciprocal, np.invert)

    def is_array(self, variable: Any) -> bool:
        return isinstance(plain(self.kind(variable)), types.Array)
