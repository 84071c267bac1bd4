"""From LLVM's IR to machine code for this processor, and from that to functions in memory."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import llvmlite.binding as llvm

from bandit_abm.engine.compiled import symbols
from bandit_abm.engine.compiled.layout import Uncompilable

ENGINES: list[Any] = []  # a function is known by its address alone


@dataclass
class Code:
    object_file: bytes
    needs: list[str]  # the names of what it calls outside itself


@cache
def processor() -> tuple[str, str, str]:
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


def target_machine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    triple, name, features = processor()
    reloc = "static" if triple.startswith("x86") else "default"
    return llvm.Target.from_triple(triple).create_target_machine(name, features, opt=2, reloc=reloc, jit=True)


def assemble(module: Any) -> Code:
    machine = target_machine()
    module.triple, module.data_layout = processor()[0], str(machine.target_data)
    # Our loops are over vectors already, and most go round once or twice.
    options = llvm.create_pipeline_tuning_options(speed_level=2)
    options.loop_vectorization = options.loop_interleaving = options.slp_vectorization = False
    passes = llvm.create_pass_builder(machine, options)
    passes.getModulePassManager().run(module, passes)
    outside = [each.name for each in (*module.functions, *module.global_variables) if each.is_declaration]
    return Code(machine.emit_object(module), [name for name in outside if not name.startswith("llvm.")])


def load(code: Code, names: list[str]) -> list[int]:
    """The addresses of these functions."""
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
    for name in code.needs:
        if address := symbols.address_of(name):
            llvm.add_symbol(name, address)
        elif not llvm.address_of_symbol(name):  # LLVM would end the process
            raise Uncompilable(f"needs {name}, a part of numba that the engine leaves out")
    engine.add_object_file(llvm.ObjectFileRef.from_data(code.object_file))
    engine.finalize_object()
    ENGINES.append(engine)
    return [engine.get_function_address(name) for name in names]
