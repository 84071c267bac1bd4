"""Python's functions and methods, as compiled code knows and calls them."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from numba import typeof, types
from numba.core import typing
from numba.core.errors import TypingError
from numba.core.imputils import lower_constant
from numba.extending import models, register_model, typeof_impl

MARKS = "«»"  # around our own reason, inside the many lines of one of numba's errors
FOLDER = Path(__file__).parent


def refusal(reason: str) -> TypingError:
    """An error that waits until the types have settled. `reason` ends the sentence "..., because it"."""
    return TypingError(reason.join(MARKS))


def is_form(python: Any) -> bool:
    return Path(python.__code__.co_filename).is_relative_to(FOLDER)


def type_of(constant: Any) -> Any:
    return types.maybe_literal(constant) or typeof(constant)


def by_types[F](choose: F) -> F:
    """Marks a function that is given the types of a call, and returns the function to compile for them."""
    vars(choose)["by_types"] = True
    return choose


def rare[F](function: F) -> F:
    """Marks a function that is seldom reached, and so is kept out of its callers' loops."""
    vars(function)["rare"] = True
    return function


def writes[F](function: F) -> F:
    """Marks a form that changes an array which it was given."""
    vars(function)["writes"] = True
    return function


@dataclass
class Value:
    """A value of LLVM's, with its type in numba."""

    type: Any
    value: Any


class Callee(types.Callable, types.Dummy):
    """What our lowering calls by itself. It is its own type, and takes no room."""

    def __init_subclass__(cls) -> None:
        register_model(cls)(models.OpaqueModel)
        typeof_impl.register(cls)(lambda callee, _: callee)
        lower_constant(cls)(lambda context, *_: context.get_dummy_value())

    def get_call_signatures(self) -> tuple[list[Any], bool]:
        return [], True

    def get_impl_key(self, signature: Any) -> "Callee":
        return self


class Function(Callee):
    """A Python function, compiled for each set of types that it is called with."""

    compile: ClassVar[Callable[..., Any]]  # the pipeline, which is built on this file

    def __init__(self, python: Any, doubts: tuple[Any, ...] = ()) -> None:
        self.python, self.doubts = python, doubts  # of its arguments, as in `analysis/doubts.py`
        super().__init__(f"{python.__qualname__}@{id(python)}{doubts or ''}")

    def get_call_type(self, context: Any, kinds: Any, named: dict[str, Any]) -> Any:
        return self.compiled(kinds, named).signature

    def compiled(self, kinds: Sequence[Any], named: dict[str, Any]) -> Any:
        return Function.compile(self.python, self.bind(kinds, named, type_of, types.BaseTuple.from_types), self.doubts)

    def bind(self, given: Sequence[Any], named: dict[str, Any], default: Any, several: Any) -> tuple[Any, ...]:
        """One argument for each parameter, in order."""
        signature = inspect.signature(self.python, follow_wrapped=False)
        try:
            bound = signature.bind(*given, **named).arguments
        except TypeError as error:
            raise refusal(f"calls {self.python.__name__} in a way that is not compiled ({error})") from None
        arguments = []
        for name, each in signature.parameters.items():
            if each.kind == each.VAR_POSITIONAL:
                arguments.append(several(bound.get(name, ())))
            else:
                arguments.append(bound[name] if name in bound else default(each.default))
        return tuple(arguments)

    def call(self, context: Any, builder: Any, *given: Value, **named: Value) -> Value:
        def default(constant: Any) -> Value:
            kind = type_of(constant)
            return Value(kind, context.get_constant_generic(builder, kind, constant))

        def several(items: Sequence[Value]) -> Value:
            kind = types.BaseTuple.from_types([item.type for item in items])
            values = [context.cast(builder, item.value, item.type, to) for item, to in zip(items, kind, strict=True)]
            return Value(kind, context.make_tuple(builder, kind, values))

        arguments = self.bind(given, named, default, several)
        compiled = Function.compile(self.python, tuple(each.type for each in arguments), self.doubts)
        signature = compiled.signature
        values = [context.cast(builder, a.value, a.type, to) for a, to in zip(arguments, signature.args, strict=True)]
        context.add_linking_libs([compiled.library])
        builder.inlined += compiled.metadata["inlined"]
        builder.has_written = builder.has_written or compiled.metadata["writes"]
        return Value(signature.return_type, context.call_internal(builder, compiled.fndesc, signature, values))


class Method(types.Callable):
    """A callee with its first argument, which is all that it holds."""

    def __init__(self, callee: Callee, this: Any) -> None:
        self.callee, self.this = callee, this
        super().__init__(f"{callee} of {this}")

    def get_call_type(self, context: Any, kinds: Any, named: dict[str, Any]) -> Any:
        return typing.signature(self.callee.get_call_type(context, (self.this, *kinds), named).return_type, *kinds)

    get_call_signatures, get_impl_key = Callee.get_call_signatures, Callee.get_impl_key


register_model(Method)(lambda manager, method: manager[method.this])
