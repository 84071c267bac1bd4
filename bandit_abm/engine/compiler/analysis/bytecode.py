"""Edits to a function's bytecode, for what numba cannot read.

They edit bytecode because a class typed at a prompt has no source, and a file may have changed since it was imported.
"""

import dis
import inspect
from collections.abc import Iterator
from itertools import pairwise
from types import CodeType

from bandit_abm.engine.compiled.layout import Uncompilable

ODDITIES = {
    "IMPORT_NAME": "an import inside a function",
    "STORE_GLOBAL": "the global statement",
    "YIELD_VALUE": "yield",
    "MAP_ADD": "a dict",
    "SET_ADD": "a set",
    "COPY STORE_FAST": ":= or a chain of =",
}
NOP = (dis.opmap["NOP"], 0)


def blank(body: bytearray, start: int, stop: int) -> None:
    body[start:stop] = NOP * ((stop - start) // 2)


def without_super(code: CodeType) -> tuple[CodeType, list[str]]:
    """Turn each `super().name(...)` into a call of the global "super.name" with `self` first.

    Python compiles the call as: load `super`, load `__class__`, load `self`, LOAD_SUPER_ATTR. With the second and
    fourth blanked, what is left is a method call.
    """
    body, names, supers = bytearray(code.co_code), list(code.co_names), []
    steps = list(dis.get_instructions(code))
    for i, step in enumerate(steps):
        if step.opname == "LOAD_SUPER_ATTR" and step.arg and step.arg & 3 == 1:
            load_super, load_class, load_self = steps[i - 3 : i]
            body[load_super.offset + 1] = len(names) << 1
            names.append(f"super.{step.argval}")
            supers.append(step.argval)
            blank(body, load_class.offset, load_self.offset)
            blank(body, step.offset, steps[i + 1].offset)
    return code.replace(co_code=bytes(body), co_names=tuple(names)), supers


def as_list(code: CodeType) -> CodeType:
    """Turn a generator expression, as in `sum(x for x in xs)`, into a function that returns a list."""
    body, loops = bytearray(code.co_code), 0
    for step, following in pairwise(dis.get_instructions(code)):
        at = step.offset
        loops += {"FOR_ITER": 1, "END_FOR": -1}.get(step.opname, 0)
        if step.opname == "RETURN_GENERATOR":  # then POP_TOP
            body[at : at + 4] = (dis.opmap["BUILD_LIST"], 0, *NOP)
        elif step.opname == "YIELD_VALUE":  # then RESUME and POP_TOP
            body[at : at + 6] = (dis.opmap["LIST_APPEND"], loops + 1, *NOP, *NOP)
        elif step.opname == "RETURN_CONST":
            body[at : at + 2] = (dis.opmap["RETURN_VALUE"], 0)
        elif step.opname == "LOAD_CONST" and following.opname == "RETURN_VALUE":  # the same, from Python 3.14
            body[at : at + 2] = NOP
    return code.replace(co_code=bytes(body), co_flags=code.co_flags & ~inspect.CO_GENERATOR, co_exceptiontable=b"")


def without_shortcuts(code: CodeType) -> CodeType:
    """Python 3.14 writes out `any(...)` of a generator as a loop, if `any` is its own. Always take the plain call."""
    body, steps = bytearray(code.co_code), list(dis.get_instructions(code))
    for copy, load, test, jump in zip(steps, steps[1:], steps[2:], steps[3:], strict=False):
        if (copy.opname, load.opname, test.opname) == ("COPY", "LOAD_COMMON_CONSTANT", "IS_OP"):
            blank(body, copy.offset, jump.offset + 2)
            body[jump.offset + 2 : jump.offset + 4] = (dis.opmap["JUMP_FORWARD"], jump.arg or 0)  # over its cache
    return code.replace(co_code=bytes(body))


def without_formats(code: CodeType) -> CodeType:
    """Drop the !r and :.2f of f-strings, which compile only as the messages of errors that nobody reads."""
    body = bytearray(code.co_code)
    for step in dis.get_instructions(code):
        at = step.offset
        if step.opname == "FORMAT_WITH_SPEC" or (step.opname == "FORMAT_VALUE" and (step.arg or 0) & 4):
            body[at : at + 2] = (dis.opmap["BUILD_STRING"], 2)
        elif step.opname in ("FORMAT_VALUE", "CONVERT_VALUE"):
            body[at : at + 2] = (step.opcode, 0) if step.opname == "FORMAT_VALUE" else NOP
    return code.replace(co_code=bytes(body))


def without_handlers(code: CodeType) -> CodeType:
    """Drop the handlers with which a comprehension tidies up after an error. numba can take them for a `try`."""
    steps = list(dis.get_instructions(code))
    handlers = [(step, following) for step, following in pairwise(steps) if step.opname == "PUSH_EXC_INFO"]
    for _, following in handlers:
        if following.opname != "WITH_EXCEPT_START":
            raise Uncompilable("uses try", line_of(code, following))
    return code if handlers else code.replace(co_exceptiontable=b"")


def readable(code: CodeType) -> CodeType:
    """The code, and all that is nested in it, with every edit but that of `super`."""
    code = code.replace(
        co_consts=tuple(readable(each) if isinstance(each, CodeType) else each for each in code.co_consts)
    )
    code = as_list(code) if code.co_name == "<genexpr>" else code
    return without_handlers(without_formats(without_shortcuts(code)))


def line_of(code: CodeType, step: dis.Instruction) -> str:
    return f"{code.co_filename}:{(step.positions and step.positions.lineno) or code.co_firstlineno}"


def first_oddity(code: CodeType) -> Uncompilable | None:
    """A construct that numba fails on without saying so."""
    for step, following in pairwise(dis.get_instructions(code)):
        pair = step.opname, following.opname.removesuffix("_LOAD_FAST")
        if name := ODDITIES.get(step.opname) or ODDITIES.get(" ".join(pair)):
            return Uncompilable(f"uses {name}", line_of(code, step))
    return None


def may_be_unset(code: CodeType) -> set[str]:
    """The variables that Python checks before it reads them."""
    return {step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_FAST_CHECK"}


def attributes_set_in(code: CodeType) -> Iterator[str]:
    """All but those of `self.total += x` and `self.total = 0.0`, which cannot make a number's type narrower."""
    steps = list(dis.get_instructions(code))
    for value, owner, step in zip(steps, steps[1:], steps[2:], strict=False):
        is_in_place = value.opname == "BINARY_OP" and owner.opname == "SWAP"
        is_float = isinstance(value.argval, float) and not owner.is_jump_target
        if step.opname == "STORE_ATTR" and not (is_in_place or is_float):
            yield step.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from attributes_set_in(constant)
