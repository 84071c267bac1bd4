"""Teaches numba to read and write a record's fields, and to call its class's methods."""

import inspect
from functools import lru_cache
from typing import Any

import numpy as np
from numba import from_dtype, typeof, types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import lower_getattr_generic, lower_setattr_generic, models, register_model

from bandit_abm.agents import BanditAgent
from bandit_abm.engine.compiled import layout
from bandit_abm.engine.compiled.layout import Layout, Slot, Uncompilable
from bandit_abm.engine.compiler.analysis import bytecode
from bandit_abm.engine.compiler.codegen import allocation, keeping
from bandit_abm.engine.compiler.codegen.emit import BYTES, WORD, fail_if, num_arms, read, write
from bandit_abm.engine.compiler.codegen.loops import Rows
from bandit_abm.engine.compiler.codegen.operations import BOOL, INT, NUMBERS, plain
from bandit_abm.engine.compiler.forms import argmax
from bandit_abm.engine.compiler.forms.bits import rng_type
from bandit_abm.engine.compiler.functions import Callee, Function, Method, Value, refusal
from bandit_abm.engine.verify.users_code import functions_reached
from bandit_abm.spec.fields import Field, derived, fields_of
from bandit_abm.spec.registry import ORIGINALS, is_builtin, users_members

FORMS = {ORIGINALS[BanditAgent]["best"]: argmax.best}


class Ref(types.Type):
    """The type of a pointer to a record."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        super().__init__(f"{layout.cls.__name__}@{id(layout)}")


register_model(Ref)(models.OpaqueModel)


class Inherited(Callee):
    """`super().name`, as a method of `owner` calls it. Its first argument is `self`."""

    def __init__(self, owner: type, method: str) -> None:
        self.owner, self.method = owner, method
        super().__init__(f"super({owner.__name__}@{id(owner)}).{method}")

    def of(self, ref: Ref) -> Function:
        return function_of(getattr(super(self.owner, ref.layout.cls), self.method))

    def get_call_type(self, context: Any, kinds: Any, named: dict[str, Any]) -> Any:
        return self.of(kinds[0]).get_call_type(context, kinds, named)


def function_of(python: Any) -> Function:
    """What a function stands for, without the wrappers that make no difference once it is compiled."""
    while hasattr(python, "__wrapped__") and (
        python.__code__ in WRAPPERS or python.__wrapped__ is vars(python).get("stated")
    ):
        python = python.__wrapped__
    return Function(FORMS.get(python, python))


WRAPPERS = (np.errstate()(len).__code__,)


def type_of(slot: Slot) -> Any:
    if slot.layout:
        return Ref(slot.layout) if slot.kind == "part" else types.Array(Ref(slot.layout), 1, "C", readonly=True)
    if slot.kind in ("generator", "none"):
        return rng_type if slot.kind == "generator" else types.none
    item = from_dtype(np.dtype(slot.dtype))
    if slot.ndim:
        return types.Array(item, slot.ndim, "C", readonly=slot.kind == "shared")
    return types.Optional(item) if slot.kind == "optional" else item


def getter_of(kind: Any, name: str) -> Any:
    """The function behind a property, or None."""
    if not isinstance(kind, Ref) or name in kind.layout.slots:
        return None
    member = inspect.getattr_static(kind.layout.cls, name, None)
    return function_of(member.fget).python if isinstance(member, property | derived) else None


def may_be_narrower(record: Layout, name: str) -> bool:
    """Whether Python may hold an integer or a truth value in a field for wider numbers. We put none there."""
    slot = record.slots.get(name)
    if not record.code or slot is None or slot.kind not in ("number", "optional"):
        return False
    field = fields_of(record.cls)[name]
    starts_narrower = field.is_state and type(field.default).__name__ in {"bool", "int"} - {field.kind}
    # A truth value is never assigned to a field for integers: see `Doubts.check_truths`.
    return starts_narrower or (field.kind == "float" and name in assigned_by(record))


@lru_cache(maxsize=8)
def assigned_by(record: Layout) -> set[str]:
    """The attributes that a user's code for this class sets, in its methods or in the functions that they reach."""
    functions = [each for each in functions_reached(users_members(record.cls)[0].values()) if not is_builtin(each)]
    return {name for function in functions for name in bytecode.attributes_set_in(function.__code__)}


@infer_getattr
class Attributes(AttributeTemplate):
    key = Ref

    def generic_resolve(self, ref: Ref, name: str) -> Any:
        if name in ref.layout.slots:
            return type_of(ref.layout.slots[name])
        member = inspect.getattr_static(ref.layout.cls, name, None)
        if name in MESAS and member is inspect.getattr_static(BanditAgent, name, None):
            raise refusal(f"uses self.{name}, which only the Mesa model has")
        if name in fields_of(ref.layout.cls):  # and has no slot
            member = None
        elif getter := getter_of(ref, name):
            return Function(getter).compiled([ref], {}).signature.return_type
        if inspect.isfunction(member):
            return Method(function_of(member), ref)
        if isinstance(member, staticmethod):
            return function_of(member.__func__)
        if is_constant(member):
            return constant_type(member)
        raise refusal(f"uses self.{name}, which is not declared as a number, as PerArm or as np.ndarray")


MESAS = ("model", "cell", "pos", "unique_id", "rng", "random", "group", "remove", "optimal", "regret", "total_reward")


def is_constant(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(is_constant, value))
    if isinstance(value, np.ndarray):
        return layout.is_plain_array(value) and (value.ndim == 1 or value.flags.c_contiguous)
    return isinstance(value, str | float | bool | np.int64 | np.bool) or (isinstance(value, int) and abs(value) < 2**63)


def constant_type(value: Any) -> Any:
    return typeof(value).copy(layout="C", readonly=True) if isinstance(value, np.ndarray) else typeof(value)


def word_at(builder: Any, record: Any, offset: int, kind: Any = WORD) -> Any:
    return builder.bitcast(builder.gep(record, [WORD(8 * offset)]), kind.as_pointer())


@lower_getattr_generic(Ref)
def get_field(context: Any, builder: Any, ref: Ref, record: Any, name: str) -> Any:
    if name not in ref.layout.slots:
        member = getattr(ref.layout.cls, name)
        if is_constant(member):
            return context.get_constant_generic(builder, constant_type(member), member)
        return context.get_dummy_value()
    slot = ref.layout.slots[name]
    kind, offset, region = type_of(slot), slot.offset, f"field {slot.offset}"
    if slot.kind in ("generator", "none"):
        return builder.gep(record, [WORD(8 * offset)])
    if not isinstance(kind, types.Array):
        value = read(builder, word_at(builder, record, offset, context.get_data_type(kind)), region)
        return context.get_data_as_value(builder, kind, value)
    data = read(builder, word_at(builder, record, offset + layout.DATA, BYTES), region)
    if slot.starts_as_none:
        fail_if(
            context, builder, cgutils.is_null(builder, data), f"reads self.{name} while it is None: set it in start"
        )
    if slot.kind == "per_arm":  # they all have this one length, so no two need their shapes compared
        shape = [num_arms(builder, record)]
    else:
        shape = [
            read(builder, word_at(builder, record, offset + layout.SHAPE + axis), region) for axis in range(kind.ndim)
        ]
    return allocation.array_at(context, builder, kind, data, shape)


@lower_setattr_generic(Ref)
def set_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    (ref, kind), (record, value) = signature.args, arguments
    slot = ref.layout.slots[name]
    if not isinstance(kind, types.Array):
        place = word_at(builder, record, slot.offset, context.get_data_type(kind))
        write(builder, context.get_value_as_data(builder, kind, value), place, f"field {slot.offset}")
        return
    new, words = Rows(context, builder, Value(kind, value)), word_at(builder, record, slot.offset)
    changed = builder.icmp_unsigned(
        "!=", builder.ptrtoint(new.data, WORD), builder.load(builder.gep(words, [WORD(layout.DATA)]))
    )
    lengths = [word_at(builder, record, slot.offset + layout.SHAPE + axis) for axis in range(kind.ndim)]
    for length, place in zip(new.shape, lengths, strict=True):
        resized = builder.icmp_signed("!=", length, builder.load(place))
        if slot.kind == "per_arm":
            fail_if(context, builder, resized, f"gives self.{name}, which is PerArm, another length")
        changed = builder.or_(changed, resized)
    with builder.if_then(changed):  # `self.values *= 0.9` assigns the array that is there already
        for length, place in zip(new.shape, lengths, strict=True):
            builder.store(length, place)
        Function(keeping.rebind).call(context, builder, Value(types.CPointer(types.int64), words), Value(kind, value))


def check_assignment(ref: Ref, name: str, given: Any) -> None:
    """numba would convert a value to the field's type, where Python would keep it as it is."""
    slot = ref.layout.slots.get(name)
    if slot is None or slot.kind in ("shared", "none"):
        raise Uncompilable(f"uses self.{name} as memory, and does not declare it: write {name}: State[...]")
    declared, given = plain(type_of(slot)), plain(given)
    if isinstance(given, types.Array):
        check_array(fields_of(ref.layout.cls)[name], given)
    if isinstance(declared, types.Array):
        fits = given == declared
    else:
        fits = given in (declared, types.none) or (
            given in NUMBERS and declared != BOOL and NUMBERS.index(given) <= NUMBERS.index(declared)
        )
    if not fits:
        raise Uncompilable(f"puts a value of type {given} in self.{name}, which is declared {declared}")


def check_array(field: Field, given: Any) -> None:
    if field.kind in layout.NUMBERS:
        raise Uncompilable(f"puts an array in self.{field.name}, a number: declare {field.name}: State[np.ndarray]")
    if field.kind == "per_arm" and given.dtype == INT:
        raise Uncompilable(
            f"puts an array of integers in self.{field.name}, which is PerArm, so fractions would be cut off:"
            " write 0.0 for 0, or dtype=float. For whole numbers, declare a State[np.ndarray]"
        )
    if not given.mutable or given.layout != "C":
        what = "a view of another array" if given.mutable else "an array that is read-only, or shared with others,"
        raise Uncompilable(f"puts {what} in self.{field.name}: write .copy() after it")
