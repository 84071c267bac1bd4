"""Controls made from a class's declared fields, and what has been typed in them."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Literal, get_args, get_origin

from bandit_abm.dashboard import limits
from bandit_abm.errors import InputError
from bandit_abm.spec import plugins
from bandit_abm.spec.fields import REQUIRED, Field, parameters_of
from bandit_abm.spec.limits import at_most
from bandit_abm.spec.notation import read_value, syntax_tree


class Inputs:
    """A blank control means the field's default. An error under "" belongs to no one control."""

    def __init__(self, cls: type, values: Mapping[str, Any] | None = None) -> None:
        self.cls = cls
        self.texts = {name: written(self.fields[name], v) for name, v in (values or {}).items() if name in self.fields}
        self.errors: dict[str, str] = {}

    @property
    def fields(self) -> dict[str, Field]:
        return parameters_of(self.cls)

    def edit(self, name: str, text: str) -> None:
        if name in self.fields:
            self.texts[name] = text.strip()

    def check(self) -> bool:
        """Whether every control is right by itself. Each that is not gets its message."""
        self.errors = {}
        for name, field in self.fields.items():
            try:
                if text := self.texts.get(name):
                    read(field, text)
            except InputError as error:
                self.errors[name] = str(error)
        return not self.errors

    def given(self) -> dict[str, Any]:
        return {name: read(field, self.texts[name]) for name, field in self.fields.items() if self.texts.get(name)}

    def value(self, name: str) -> Any:
        field = self.fields[name]
        return field.check(self.given().get(name, field.default))

    def controls(self) -> dict[str, dict[str, Any]]:
        return {
            name: {
                "name": name,
                "text": self.texts.get(name, ""),
                "default": "" if field.default is REQUIRED else written(field, field.default),
                "options": list(options_of(field)),
                "flag": field.kind == "bool" and not field.optional,
                "wide": field.kind == "other" or name == "means",
                "error": self.errors.get(name, ""),
            }
            for name, field in self.fields.items()
        }


@contextmanager
def blamed(*owners: Inputs) -> Iterator[None]:
    """Put an error's message beside the control that it starts with, or else under the first owner."""
    try:
        yield
    except Exception as error:
        message = explained(error)
        names = re.findall(r"^\w+|(?<=: )\w+", message)[:2]  # as in "ucb: c must ..."
        owner, name = next(((o, n) for n in names for o in owners if n in o.fields), (owners[0], ""))
        owner.errors[name] = message
        raise InputError(message) from error


def explained(error: Exception) -> str:
    """One line on any error. A user's own class may raise anything, and the page must live on."""
    if isinstance(error, InputError):
        return str(error)
    return plugins.blame(error) or f"{type(error).__name__}: {error}"


def read(field: Field, text: str) -> Any:
    at_most("the number of characters", len(text), limits.TEXT)
    if field.type is str or get_origin(field.type) is Literal:
        value = options_of(field).get(text, text)
    elif field.name == "columns" and text[0] not in "['\"":
        value = text if text == "all" else [name.strip() for name in text.split(",")]
    elif field.kind == "int" and text.isalpha() and text != "None":
        value = text  # the field's own message says more than the notation's
    else:
        text, tree = syntax_tree(text, "value")
        value = read_value(tree, text)
    field.check(value)
    return value


def written(field: Field, value: Any) -> str:
    if value is None:
        return "" if field.default is None else "None"
    return str(value) if field.type is str or options_of(field) else repr(value)


def options_of(field: Field) -> dict[str, Any]:
    return {str(each): each for each in get_args(field.type)} if get_origin(field.type) is Literal else {}
