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
from bandit_abm.engine.compiler.analysis.origins import part
from bandit_abm.engine.compiler.codegen.operations import OPERATORS, Operation
from bandit_abm.engine.compiler.forms import algebra, arrays, builtins, indexing
from bandit_abm.engine.compiler.functions import Function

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


def check_generators(function: Any) -> None:
    """A generator expression has become a list, which is the same only where all of it is used at once."""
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
    for statement in made.values():
        raise refuse("has a generator expression that may not be used up: write it as a list", statement)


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


def replace_nones(function: Any, kinds: tuple[Any, ...]) -> None:
    """Put None in place of the fields that always hold it, so that the branches which need them can be dropped."""
    for statement in assignments(function):
        if (name := part(statement.value, "attr")) and isinstance(
            owner := definition(function, statement.value.value), ir.Arg
        ):
            slots = getattr(getattr(kinds[owner.index], "layout", None), "slots", {})
            if name in slots and slots[name].kind == "none":
                statement.value = ir.Const(None, statement.loc)
    reindex(function)


def check_shared_arrays(function: Any, kinds: tuple[Any, ...]) -> None:
    """Refuse `self.pool[arm] = ...` and `self.pool += ...` by name, where the array is on the class."""
    for statement in (each for block in function.blocks.values() for each in block.body):
        if isinstance(statement, ir.SetItem):
            array = definition(function, statement.target)
        elif isinstance(statement, ir.Assign) and part(statement.value, "immutable_fn"):
            array = definition(function, statement.value.lhs)
        else:
            continue
        if (name := part(array, "attr")) and isinstance(owner := definition(function, array.value), ir.Arg):
            layout = getattr(kinds[owner.index], "layout", None)
            if isinstance(layout, Layout) and name not in layout.slots and is_array_on(layout.cls, name):
                raise refuse(
                    f"changes self.{name}, an array on the class that a run's agents share, which only Python can do:"
                    f" to give each its own, write {name}: State[np.ndarray] = ...",
                    statement,
                )


def is_array_on(cls: type, name: str) -> bool:
    return isinstance(inspect.getattr_static(cls, name, None), np.ndarray)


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
        for statement in list(block.find_insts(ir.Assign)):
            if getattr(call := statement.value, "op", "") != "call":
                continue
            callee, named, before = constant(function, call.func), dict(call.kws), []
            if callee is zip and named.keys() == {"strict"}:
                for other in call.args[1:]:
                    before += calling(
                        Function(builtins.same_length),
                        [call.args[0], other, named["strict"]],
                        block.scope.make_temp(call.loc),
                        block,
                    )
                call.kws = ()
            elif callee is enumerate and named.keys() == {"start"}:
                call.args, call.kws = [*call.args, named["start"]], ()
            elif callee is np.diff and (n := call.args[1] if call.args[1:] else named.get("n")):
                before = calling(Function(arrays.require_differences), [n], block.scope.make_temp(call.loc), block)
            elif callee is np.nan_to_num and (copy := call.args[1] if call.args[1:] else named.get("copy")):
                if constant(function, copy) is not True:
                    raise refuse("uses np.nan_to_num in place: write x[:] = np.nan_to_num(x)", statement)
            elif isinstance(callee, Operation) and named.keys() in ({"out"}, {"out", "where"}):
                before = calling(callee, call.args, values := block.scope.make_temp(call.loc), block)
                *more, last = calling(Function(arrays.out), [values], statement.target, block, call.loc)
                before, statement.value, last.value.kws = before + more, last.value, call.kws
            elif getattr(callee, "ufunc", None) is np.where and len(call.args) == 1:
                *before, last = calling(Function(indexing.nonzero), call.args, statement.target, block, call.loc)
                statement.value = last.value
            at = block.body.index(statement) if before else 0
            block.body[at:at] = before
    reindex(function)


def check_constructs(function: Any) -> None:
    statements = [statement for block in function.blocks.values() for statement in block.body]
    mentions = Counter(variable.name for statement in statements for variable in statement.list_vars())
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
            body = []
            for statement in block.body:
                target, loc = statement.target if isinstance(statement, ir.Assign) else None, statement.loc
                read = statement.list_vars()
                if target is not None:
                    read = statement.value.list_vars() if isinstance(statement.value, ir.Expr) else [statement.value]
                if any(isinstance(each, ir.Var) and each.name == name for each in read):
                    body += calling(Function(builtins.require_set), [flag], block.scope.make_temp(loc), block)
                body.append(statement)
                if target is not None and target.name == name:
                    body.append(ir.Assign(ir.Const(True, loc), flag, loc))
            block.body = body
        first.body.insert(0, ir.Assign(ir.Const(False, first.loc), flag, first.loc))
    reindex(function)


def replace_operators(function: Any) -> None:
    for block in function.blocks.values():
        body = []
        for statement in block.body:
            value: Any = statement.value if isinstance(statement, ir.Assign) else None
            op = getattr(value, "op", "")
            python = value.immutable_fn if op == "inplace_binop" else value.fn if op in ("binop", "unary") else None
            if python in OPERATORS or (python in AS_FUNCTIONS and op == "binop"):
                in_place = value.fn if op == "inplace_binop" else None
                callee = (
                    Operation(OPERATORS[python], python, in_place)
                    if python in OPERATORS
                    else Function(AS_FUNCTIONS[python])
                )
                body += calling(
                    callee,
                    [value.value] if op == "unary" else [value.lhs, value.rhs],
                    statement.target,
                    block,
                    statement.loc,
                )
            else:
                body.append(statement)
        block.body = body
    reindex(function)


def calling(callee: Any, arguments: list[Any], target: Any, block: Any, loc: Any = None) -> list[Any]:
    loc = loc or target.loc
    variable = block.scope.make_temp(loc)
    return [
        ir.Assign(ir.Global("callee", callee, loc), variable, loc),
        ir.Assign(ir.Expr.call(variable, arguments, (), loc), target, loc),
    ]
