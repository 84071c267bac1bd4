"""Teaches numba to read and write a record's fields, and to call its class's methods."""

import inspect
from functools import cache
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)
from numba.np.arrayobj import populate_array

from bandit_abm.engine import rng_methods  # noqa: F401  (importing it registers them)
from bandit_abm.engine.functions import compiled
from bandit_abm.engine.layout import Ref
from bandit_abm.engine.rng import Rng

WORD = ir.IntType(64)
register_model(Ref)(models.OpaqueModel)


@intrinsic
def at(typing: Any, ref: Any, address: Any) -> Any:
    """A pointer of the type `ref` to `address`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[1], context.get_value_type(signature.return_type))

    return ref.instance_type(ref, address), emit


@infer_getattr
class Attributes(AttributeTemplate):
    key = Ref

    def generic_resolve(self, ref: Ref, name: str) -> Any:
        if name in ref.layout.fields:
            return ref.layout.fields[name][1]
        member = inspect.getattr_static(ref.layout.cls, name, None)
        if inspect.isfunction(member):
            return types.BoundFunction(method_template(name), ref)
        if isinstance(member, int | float):  # a constant of the class
            return self.context.resolve_value_type(member)
        return None


@cache
def method_template(name: str) -> type:
    def function_of(ref: Ref) -> types.Dispatcher:
        return types.Dispatcher(compiled(getattr(ref.layout.cls, name), ref.layout))

    class Method(AbstractTemplate):
        key = (Ref, name)

        def generic(self, arguments: Any, keywords: Any) -> Any:
            call = function_of(self.this).get_call_type(self.context, (self.this, *arguments), keywords)
            return call.as_method()

    def call_method(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        call = context.get_function(function_of(signature.args[0]), signature)
        context.add_linking_libs(getattr(call, "libs", ()))
        return call(builder, arguments)

    lower_builtin((Ref, name), Ref, types.VarArg(types.Any))(call_method)
    return Method


def word_at(builder: Any, record: Any, offset: int, kind: Any = WORD) -> Any:
    return builder.bitcast(builder.gep(record, [WORD(8 * offset)]), kind.as_pointer())


def load_fixed(builder: Any, place: Any) -> Any:
    """Load a word that compiled code never writes, which lets LLVM move the load out of loops."""
    value = builder.load(place)
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


@lower_getattr_generic(Ref)
def get_field(context: Any, builder: Any, ref: Ref, record: Any, name: str) -> Any:
    if name not in ref.layout.fields:
        constant = getattr(ref.layout.cls, name)
        return context.get_constant(context.typing_context.resolve_value_type(constant), constant)
    offset, kind = ref.layout.fields[name]
    if isinstance(kind, Ref | Rng):
        return builder.gep(record, [WORD(8 * offset)])
    if not isinstance(kind, types.Array):
        return context.unpack_value(builder, kind, word_at(builder, record, offset, context.get_data_type(kind)))
    array = context.make_array(kind)(context, builder)
    size = WORD(context.get_abi_sizeof(context.get_data_type(kind.dtype)))
    data = load_fixed(builder, word_at(builder, record, offset, array.data.type))
    length = load_fixed(builder, word_at(builder, record, offset + 1))
    builder.assume(builder.icmp_signed(">=", length, WORD(0)))
    populate_array(array, data=data, shape=[length], strides=[size], itemsize=size, meminfo=None)
    return array._getvalue()


@lower_setattr_generic(Ref)
def set_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    (ref, kind), (record, value) = signature.args, arguments
    if name not in ref.layout.fields:  # a constant of the class
        raise TypingError(f"Cannot resolve setattr: ({ref}).{name}")
    if not isinstance(kind, types.Array):
        place = word_at(builder, record, ref.layout.fields[name][0], context.get_data_type(kind))
        context.pack_value(builder, kind, value, place)
        return
    # `self.values *= 0.9` assigns the array that is there already. Any other would need a home.
    old = context.make_array(kind)(context, builder, get_field(context, builder, ref, record, name))
    new = context.make_array(kind)(context, builder, value)
    moved = builder.icmp_unsigned("!=", old.data, new.data)
    with cgutils.if_unlikely(builder, builder.or_(moved, builder.icmp_signed("!=", old.nitems, new.nitems))):
        advice = f"self.{name} is replaced by a new array: write self.{name}[:] = ..."
        context.call_conv.return_user_exc(builder, NotImplementedError, (advice,))
