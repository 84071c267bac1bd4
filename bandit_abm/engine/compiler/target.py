"""A numba target of our own: it allocates from the scratch, and stops at LLVM's IR.

numba would optimise and assemble each helper by itself, and again inside each caller. We do it once for a unit.
"""

from functools import cached_property
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import callconv, cgutils, codegen, cpu, registry, target_extension
from numba.core.runtime import rtsys

from bandit_abm.engine.compiled import scratch
from bandit_abm.engine.compiled.layout import Uncompilable
from bandit_abm.engine.compiler.analysis.inference import Typing
from bandit_abm.engine.compiler.codegen import allocation
from bandit_abm.engine.compiler.codegen.emit import BYTES, WORD, fail_if, scratch_word

NAME = "bandit_abm"
EXACT = 2**53  # past it, not every integer is a float
CONSTANTS: list[np.ndarray] = []  # a large one is known by its address alone


class Convention(callconv.MinimalCallConv):
    """A function takes the thread's scratch after the place for its result. An error leaves its message there."""

    def get_function_type(self, result: Any, arguments: Any) -> Any:
        place, *rest = super().get_function_type(result, arguments).args
        return ir.FunctionType(callconv.errcode_t, [place, WORD.as_pointer(), *rest])

    def decorate_function(self, function: Any, *arguments: Any, **more: Any) -> None:
        super().decorate_function(function, *arguments, **more)
        function.args[1].add_attribute("noalias")  # so that its words can stay in registers

    def get_arguments(self, function: Any) -> Any:
        return function.args[2:]

    def call_function(self, builder: Any, callee: Any, result: Any, kinds: Any, values: Any, attrs: Any = ()) -> Any:
        place = cgutils.alloca_once(builder, self.get_return_type(result).pointee)
        arguments = self._get_arg_packer(kinds).as_arguments(builder, values)
        status = self._get_return_status(builder, builder.call(callee, [place, builder.function.args[1], *arguments]))
        return status, self.context.get_returned_value(builder, result, builder.load(place))

    def return_user_exc(self, builder: Any, exc: Any, exc_args: Any = None, *_: Any, **__: Any) -> None:
        words = [each for each in exc_args or () if isinstance(each, str)]
        message = words[0] if exc is Uncompilable else ": ".join([f"raised {exc.__name__}", *words[:1]])
        builder.store(self.text(builder, message), scratch_word(builder, scratch.MESSAGE))
        self.return_status_propagate(builder, None)

    return_dynamic_user_exc = return_user_exc

    def return_status_propagate(self, builder: Any, status: Any) -> None:
        if line := getattr(builder, "users_line", ""):
            word = scratch_word(builder, scratch.LINE)
            innermost = builder.load(word)
            builder.store(
                builder.select(cgutils.is_null(builder, innermost), self.text(builder, line), innermost), word
            )
        builder.ret(callconv.RETCODE_USEREXC)

    def text(self, builder: Any, text: str) -> Any:
        return builder.ptrtoint(self.context.insert_const_bytes(builder.module, text.encode() + b"\0"), WORD)


class Library(codegen.CodeLibrary):
    """One function's IR, and the libraries of those that it calls."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.modules: list[str] = []
        self.needs: list[Library] = []

    def add_linking_library(self, library: "Library") -> None:
        self.needs.append(library)

    def add_ir_module(self, module: Any) -> None:
        self.modules.append(str(module))

    def everything(self) -> list["Library"]:
        """It, and all that it needs."""
        found = {self: None}
        for library in self.needs:
            found |= dict.fromkeys(() if library in found else library.everything())
        return list(found)

    def finalize(self) -> None:
        self._finalized = True

    get_function = get_llvm_str = get_asm_str = None


class Codegen(codegen.JITCPUCodegen):
    def create_library(self, name: str, **_: Any) -> Library:
        return Library(self, name)


class Context(cpu.CPUContext):
    def init(self) -> None:
        super().init()
        self._internal_codegen = Codegen(NAME)

    def load_additional_registries(self) -> None:
        rtsys.initialize(registry.cpu_target.target_context)  # or numba would make its one runtime with our target
        super().load_additional_registries()

    @property
    def call_conv(self) -> Convention:
        return Convention(self)

    @property
    def nrt(self) -> allocation.Runtime:
        return allocation.Runtime(self, True)

    def post_lowering(self, module: Any, library: Library) -> None:
        pass

    def get_executable(self, *_: Any) -> object:
        return object()

    def cast(self, builder: Any, value: Any, given: Any, wanted: Any) -> Any:
        """numba converts numbers without a word, where Python would keep them as they are."""
        if getattr(builder, "is_checked", False) and isinstance(wanted, types.Number):
            if isinstance(given, types.Float) and isinstance(wanted, types.Integer):
                raise Uncompilable(
                    "puts a float where there are whole numbers: start them as floats, or write int(...)"
                )
            if given == types.int64 and wanted == types.float64:
                too_large = builder.icmp_unsigned(">", builder.add(value, WORD(EXACT)), WORD(2 * EXACT))
                fail_if(self, builder, too_large, "mixes floats with an integer past 2**53")
        return super().cast(builder, value, given, wanted)

    def make_constant_array(self, builder: Any, kind: Any, array: np.ndarray) -> Any:
        CONSTANTS.append(scratch.padded(array))
        flat = kind.copy(ndim=1, layout="C")
        data = self.make_array(flat)(self, builder, super().make_constant_array(builder, flat, CONSTANTS[-1])).data
        return allocation.array_at(self, builder, kind, builder.bitcast(data, BYTES), list(map(WORD, array.shape)))


class Descriptor(registry.CPUTarget):
    @cached_property
    def _toplevel_typing_context(self) -> Typing:
        return Typing()

    @cached_property
    def _toplevel_target_context(self) -> Context:
        return Context(self.typing_context, NAME)


class Dispatcher(registry.CPUDispatcher):
    targetdescr = Descriptor(NAME)

    def add_overload(self, compiled: Any) -> None:
        self.overloads[tuple(compiled.signature.args)] = compiled  # Python never calls it


class Target(target_extension.CPU):
    pass


def jit(*arguments: Any, **options: Any) -> Any:
    """How numba compiles its own helpers for this target."""
    ours = {"_target": NAME, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "cache": False}
    return numba.jit(*arguments, **options | ours)


target_extension.target_registry[NAME] = Target
target_extension.dispatcher_registry[Target] = Dispatcher
target_extension.jit_registry[Target] = jit
TYPING, CONTEXT = Dispatcher.targetdescr.typing_context, Dispatcher.targetdescr.target_context
