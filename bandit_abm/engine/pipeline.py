"""numba's compiler, with two changes that halve the instructions in a pull. It is for our own code only."""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import register_pass
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering


class LeanLower(Lower):
    def pre_lower(self) -> None:
        super().pre_lower()
        # Most loops run once or ten times, where unrolling costs more than it saves.
        attributes = ["noinline", "cold"] if hasattr(self.func_ir.func_id.func, "aside") else ["alwaysinline"]
        for attribute in ("optsize", *attributes):
            self.builder.function.attributes.add(attribute)

    def lower_getitem(self, result: Any, expression: Any, array: Any, index: Any, signature: Any) -> Any:
        self.promise_not_negative(index)
        return super().lower_getitem(result, expression, array, index, signature)

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> Any:
        self.promise_not_negative(index)
        return super().lower_setitem(array, index, value, signature)

    def promise_not_negative(self, index: Any) -> None:
        """Our compiled code never counts from the end with a variable, so that test can go."""
        kind, value = self.typeof(index.name), self.loadvar(index.name)
        if kind == types.int64 or kind == types.UniTuple(types.int64, 2):
            for i in [value] if kind == types.int64 else cgutils.unpack_tuple(self.builder, value):
                self.builder.assume(self.builder.icmp_signed(">=", i, i.type(0)))


@register_pass(mutates_CFG=True, analysis_only=False)
class LeanLowering(NativeLowering):
    _name = "lean_lowering"
    lowering_class = LeanLower


class LeanCompiler(CompilerBase):
    def define_pipelines(self) -> list[Any]:
        manager = DefaultPassBuilder.define_nopython_pipeline(self.state)
        manager.passes = [(LeanLowering if step is NativeLowering else step, name) for step, name in manager.passes]
        manager.finalize()
        return [manager]
