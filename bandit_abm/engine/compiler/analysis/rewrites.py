"""Edits to a function's statements before their types are known."""

import dis
import inspect
import operator
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
from numba.core import ir, ir_utils
from numba.core.inline_closurecall import InlineClosureCallPass, inline_closure_call

from bandit_abm.engine.compiled.layout import Layout, Uncompilable
from bandit_abm.engine.compiler import vocabulary
from bandit_abm.engine.compiler.analysis import bytecode
from bandit_abm.engine.compiler.analysis.origins import part, statements_of
from bandit_abm.engine.compiler.codegen.operations import OPERATORS, Operation
from bandit_abm.engine.compiler.forms import algebra, arrays, builtins, indexing
from bandit_abm.engine.compiler.functions import Function
from bandit_abm.engine.compiler.records import Ref

UNKNOWN = object()
CONSTRUCTS = {"build_map": "a dict", "build_set": "a set", "make_function": "a lambda or a nested function as a value"}
AS_FUNCTIONS: dict[Any, Any] = {operator.matmul: algebra.matmul, operator.contains: builtins.contains}
TAKE_EVERY_ITEM = (sum, max, min, list, sorted, np.fromiter)


def refuse(reason: str, statement: Any) -> Uncompilable:
    return Uncompilable(reason, f"{statement.loc.filename}:{statement.loc.line}")


def assignments(function: Any) -> Iterator[Any]:
    return (statement for block in function.blocks.values() for statement in block.find_insts(ir.Assign))


def definition(function: Any, variable: Any) -> Any:
    return ir_utils.guard(ir_utils.get_definition, function, variable)


def constant(function: Any, value: Any) -> Any:
    """What a global is, or an attribute of one, such as `np.linalg.inv`."""
    if isinstance(value, ir.Var):
        value = definition(function, value)
    if isinstance(value, ir.Global | ir.FreeVar | ir.Const):
        return value.value
    if getattr(value, "op", "") == "getattr" and vocabulary.is_namespace(owner := constant(function, value.value)):
        return getattr(owner, value.attr, UNKNOWN)
    return UNKNOWN


def reindex(function: Any) -> None:
    function._definitions = ir_utils.build_definitions(function.blocks)


def drop_error_states(function: Any) -> None:
    """Compiled code never warns, so `with np.errstate(...)` has nothing to do."""
    for block in function.blocks.values():
        for entry in list(block.find_insts(ir.EnterWith)):
            call = definition(function, entry.contextmanager)
            if constant(function, part(call, "func")) is not np.errstate:
                raise refuse("has a with statement other than np.errstate", entry)
            if any(constant(function, value) not in ("ignore", "warn") for _, value in call.kws):
                raise refuse("asks np.errstate for more than 'ignore' or 'warn'", entry)
            block.body.remove(entry)
            for statement in assignments(function):
                if statement.value is call or constant(function, statement.value) is np.errstate:
                    statement.value = ir.Const(None, statement.loc)
    reindex(function)


def simplify_raises(function: Any, is_engines: bool) -> None:
    """A job that raises runs again in Python, so nothing on the way to a `raise` needs compiling."""
    for block in function.blocks.values():
        if isinstance(end := block.terminator, ir.Raise):
            call = definition(function, end.exception) if end.exception else None
            kind = constant(function, part(call, "func") or call)
            words = tuple(constant(function, each) for each in part(call, "args") or ()) if is_engines else ()
            block.body = [ir.StaticRaise(kind if inspect.isclass(kind) else Exception, words, end.loc)]
    reindex(function)


def check_generators(function: Any) -> bool:
    """A generator expression has become a list, which is the same only where all of it is used at once.

    Returns whether one goes to `any` or `all`, which in Python may stop before its end.
    """
    may_stop = False
    made = {
        statement.target.name: statement
        for statement in assignments(function)
        if getattr(statement.value, "op", "") == "call"
        and getattr(part(definition(function, statement.value.func), "code"), "co_name", "") == "<genexpr>"
    }
    for statement in assignments(function):
        call = statement.value
        if getattr(call, "op", "") == "call" and call.args and call.args[0].name in made and call.args[0].is_temp:
            code, taker = definition(function, made[call.args[0].name].value.func).code, constant(function, call.func)
            calls = any(
                step.opname.startswith("CALL") and "INTRINSIC" not in step.opname for step in dis.get_instructions(code)
            )
            if taker in TAKE_EVERY_ITEM or (taker in (any, all) and not calls):
                del made[call.args[0].name]
                may_stop |= taker in (any, all)
    for statement in made.values():
        raise refuse("has a generator expression that may not be used up: write it as a list", statement)
    return may_stop


def replace_globals(function: Any, is_engines: bool) -> None:
    """Put what compiled code may use in place of each global that it reads."""
    found = [
        (statement, constant(function, statement.value))
        for statement in assignments(function)
        if not isinstance(statement.value, ir.Var | ir.Const)
    ]
    for statement, value in found:
        if value is not UNKNOWN:
            try:
                name = written_name(function, statement.value)
                statement.value = ir.Global(name, vocabulary.stand_in(name, value, is_engines), statement.loc)
            except Uncompilable as error:
                raise refuse(str(error), statement) from None
    reindex(function)


def layout_read_by(function: Any, value: Any, kinds: tuple[Any, ...]) -> Layout | None:
    """That of `self`, if the value is `self.name`, or likewise of any other argument that is a record."""
    owner = definition(function, value.value) if part(value, "attr") else None
    return kinds[owner.index].layout if isinstance(owner, ir.Arg) and isinstance(kinds[owner.index], Ref) else None


def replace_nones(function: Any, kinds: tuple[Any, ...]) -> None:
    """Put None in place of the fields that always hold it, so that the branches which need them can be dropped."""
    for statement in assignments(function):
        if layout := layout_read_by(function, statement.value, kinds):
            slot = layout.slots.get(statement.value.attr)
            if slot and slot.kind == "none":
                statement.value = ir.Const(None, statement.loc)
    reindex(function)


def check_shared_arrays(function: Any, kinds: tuple[Any, ...]) -> None:
    """Refuse `self.pool[arm] = ...` and `self.pool += ...` by name, where the array is on the class."""
    for statement in statements_of(function):
        if isinstance(statement, ir.SetItem):
            array = definition(function, statement.target)
        elif isinstance(statement, ir.Assign) and part(statement.value, "immutable_fn"):
            array = definition(function, statement.value.lhs)
        else:
            continue
        layout, name = layout_read_by(function, array, kinds), part(array, "attr")
        on_class = inspect.getattr_static(layout.cls, name, None) if layout and name not in layout.slots else None
        if isinstance(on_class, np.ndarray):
            raise refuse(
                f"changes self.{name}, an array on the class that a run's agents share, which only Python can do:"
                f" to give each its own, write {name}: State[np.ndarray] = ...",
                statement,
            )


def written_name(function: Any, value: Any) -> str:
    if isinstance(value, ir.Expr):
        return f"{written_name(function, definition(function, value.value))}.{value.attr}"
    return getattr(value, "name", "")


class Inliner(InlineClosureCallPass):
    """Besides nested functions, it inlines `max(items, key=...)`, so that the key can be a lambda."""

    def _inline_reduction(self, work_list: Any, block: Any, i: int, call: Any, name: Any) -> bool:
        callee, named = constant(self.func_ir, call.func), dict(call.kws)
        ir_utils.require(isinstance(callee, Function) and callee.python in builtins.KEYED and "key" in named)
        known = {"key", "reverse"} if callee.python is builtins.sorted_ else {"key"}
        ir_utils.require(len(call.args) == 1 and named.keys() <= known)
        call.args, call.kws = [*call.args, *(named[name] for name in sorted(named))], ()
        inline_closure_call(self.func_ir, vars(builtins), block, i, builtins.KEYED[callee.python], work_list=work_list)
        return True


def simplify_calls(function: Any) -> None:
    """Put some common calls in the forms that numba and our operations know."""
    for block in function.blocks.values():
        statements, block.body = block.body, []
        for statement in statements:
            if isinstance(statement, ir.Assign) and getattr(statement.value, "op", "") == "call":
                simplify_call(function, block, statement)
            block.body.append(statement)
    reindex(function)


def simplify_call(function: Any, block: Any, statement: Any) -> None:
    call = statement.value
    callee, named, loc = constant(function, call.func), dict(call.kws), call.loc
    if callee is zip and named.keys() == {"strict"}:
        for other in call.args[1:]:
            add_call(block, Function(builtins.same_length), [call.args[0], other, named["strict"]], loc)
        call.kws = ()
    elif callee is enumerate and named.keys() == {"start"}:
        call.args, call.kws = [*call.args, named["start"]], ()
    elif callee is np.diff and (n := call.args[1] if call.args[1:] else named.get("n")):
        add_call(block, Function(arrays.require_differences), [n], loc)
    elif callee is np.nan_to_num and (copy := call.args[1] if call.args[1:] else named.get("copy")):
        if constant(function, copy) is not True:
            raise refuse("uses np.nan_to_num in place: write x[:] = np.nan_to_num(x)", statement)
    elif isinstance(callee, Operation) and named.keys() in ({"out"}, {"out", "where"}):
        call.args = [add_call(block, callee, call.args, loc)]
        call.func = add_callee(block, Function(arrays.out), loc)
    elif getattr(callee, "ufunc", None) is np.where and len(call.args) == 1:
        call.func = add_callee(block, Function(indexing.nonzero), loc)
    elif getattr(callee, "python", None) is algebra.outer and len(call.args) == 2:
        # As a product, it joins the loop of the expression around it.
        column = add_call(block, Function(algebra.as_column), call.args[:1], loc)
        call.args = [column, add_call(block, Function(arrays.flat), call.args[1:], loc)]
        call.func = add_callee(block, Operation(np.multiply), loc)


def check_constructs(function: Any) -> None:
    mentions = Counter(variable.name for statement in statements_of(function) for variable in statement.list_vars())
    for statement in assignments(function):
        value = statement.value
        op = getattr(value, "op", "")
        if op in CONSTRUCTS and mentions[statement.target.name] > 1:
            raise refuse(f"uses {CONSTRUCTS[op]}", statement)
        if isinstance(name := constant(function, value), vocabulary.Namespace) and mentions[statement.target.name] > 1:
            raise refuse(f"uses {name}, which is not among what compiles", statement)
        is_identity = op == "binop" and value.fn in (operator.is_, operator.is_not)
        if is_identity and all(constant(function, side) is not None for side in (value.lhs, value.rhs)):
            raise refuse("uses `is` on something other than None: write ==", statement)


def check_before_reading(function: Any) -> None:
    """numba reads a variable that was never set as 0, where Python raises."""
    names = bytecode.may_be_unset(function.func_id.code)
    first = function.blocks[min(function.blocks)]
    for name in names:
        flag = first.scope.redefine(f"{name} is set", first.loc)
        for block in function.blocks.values():
            statements, block.body = block.body, []
            for statement in statements:
                target, loc = statement.target if isinstance(statement, ir.Assign) else None, statement.loc
                read = statement.list_vars()
                if target is not None:
                    read = statement.value.list_vars() if isinstance(statement.value, ir.Expr) else [statement.value]
                if any(isinstance(each, ir.Var) and each.name == name for each in read):
                    add_call(block, Function(builtins.require_set), [flag], loc)
                block.body.append(statement)
                if target is not None and target.name == name:
                    block.body.append(ir.Assign(ir.Const(True, loc), flag, loc))
        first.body.insert(0, ir.Assign(ir.Const(False, first.loc), flag, first.loc))
    reindex(function)


def replace_operators(function: Any) -> None:
    for block in function.blocks.values():
        statements, block.body = block.body, []
        for statement in statements:
            if isinstance(statement, ir.Assign) and (callee := callee_of_operator(value := statement.value)):
                operands = [value.value] if value.op == "unary" else [value.lhs, value.rhs]
                statement.value = ir.Expr.call(add_callee(block, callee, statement.loc), operands, (), statement.loc)
            block.body.append(statement)
    reindex(function)


def callee_of_operator(value: Any) -> Any:
    op = getattr(value, "op", "")
    if op == "inplace_binop" and value.immutable_fn in OPERATORS:
        return Operation(OPERATORS[value.immutable_fn], value.immutable_fn, value.fn)
    if op in ("binop", "unary") and value.fn in OPERATORS:
        return Operation(OPERATORS[value.fn], value.fn)
    return Function(AS_FUNCTIONS[value.fn]) if op == "binop" and value.fn in AS_FUNCTIONS else None


def add_callee(block: Any, callee: Any, loc: Any) -> Any:
    """Add a statement to the end of a block, and return the variable that it sets."""
    block.body.append(ir.Assign(ir.Global("callee", callee, loc), variable := block.scope.make_temp(loc), loc))
    return variable


def add_call(block: Any, callee: Any, arguments: list[Any], loc: Any) -> Any:
    call = ir.Expr.call(add_callee(block, callee, loc), arguments, (), loc)
    block.body.append(ir.Assign(call, result := block.scope.make_temp(loc), loc))
    return result
