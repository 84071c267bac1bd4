"""Controls made from a class's declared fields, and what has been typed in them."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, Literal, get_args, get_origin

from bandit_abm.dashboard import limits
from bandit_abm.dashboard.advice import explained
from bandit_abm.dashboard.controls import grid, rates, typed
from bandit_abm.errors import InputError
from bandit_abm.spec.fields import REQUIRED, Each, Field, Uniform, parameters_of
from bandit_abm.spec.limits import at_most
from bandit_abm.spec.notation import read_value, syntax_tree
from bandit_abm.world import LabelledArms, MatrixArms, SegmentsArms

EXAMPLES = {
    "int": "a whole number, such as 10",
    "float": "one number, such as 0.1",
    "per_arm": "one number, or one for each arm, such as 0.2, 0.5",
    "means": "a number for each arm, such as 0.2, 0.5 or, with names, {'red': 0.2, 'blue': 0.5}",
    "shares": "a number for each segment, such as 70%, 30%",
    "columns": "names, such as red, blue",
    "other": "a number, 'quoted text', a list such as [0.2, 0.5], or pairs such as {50: [0.5, 0.2]}",
}
# Fields that people type in a way of their own, each with what its blank control says.
KINDS = {
    (object, "columns"): ("columns", "all, or red, blue"),
    (LabelledArms, "features"): ("columns", "all but ids, or age, city"),
    (SegmentsArms, "rates"): ("rates", "phone: 3%, 1%"),
    (SegmentsArms, "shares"): ("shares", "equal, or 70%, 30%"),
    (MatrixArms, "payoffs"): ("grid", ""),
    (MatrixArms, "names"): ("columns", "such as share, steal"),
}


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
        """The control then shows how its text was read."""
        if name in self.fields:
            self.texts[name] = text.strip()
            with suppress(InputError):  # `check` reports it
                self.texts[name] = tidied(self.fields[name], text.strip())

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
                "wide": field.kind in ("other", "array") or field.by_name,
                "lines": kind_of(field) == "rates",
                "grid": kind_of(field) == "grid",
                "hint": special(field)[1],
                "error": self.errors.get(name, ""),
            }
            for name, field in self.fields.items()
        }


@contextmanager
def blamed(*owners: Inputs) -> Iterator[None]:
    """Put an error's message beside the control that it starts with or is about, or else under the first owner."""
    try:
        yield
    except Exception as error:
        message = explained(error)
        names = re.findall(r"^\w+|(?<=: )\w+", message)[:2]  # as in "ucb: c must ..."
        places = [(o, n) for n in names for o in owners if n in o.fields]
        absent = re.search(r"(?:there is no|only a workbook has) (column '.*?'|sheet)", message)
        places += [(o, n) for o in owners for n, t in o.texts.items() if absent and absent[1] in (n, f"column {t!r}")]
        owner, name = places[0] if places else (owners[0], "")
        owner.errors[name] = message
        raise InputError(message) from error


def special(field: Field) -> tuple[str, str]:
    found = (KINDS[cls, field.name] for cls in field.owner.__mro__ if (cls, field.name) in KINDS)
    return next(found, ("", "")) if field.kind in ("other", "array") else ("", "")


def kind_of(field: Field) -> str:
    """A NewType of int, such as the seed, is a whole number too."""
    return special(field)[0] or ("int" if getattr(field.type, "__supertype__", None) is int else field.kind)


def tidied(field: Field, text: str) -> str:
    at_most("the number of characters", len(text), limits.TEXT)
    kind = kind_of(field)
    if kind == "grid" and text:
        return grid.written(grid.read(text))
    if kind == "rates" and text and text[0] != "{":
        return rates.written(rates.read(text))
    if kind == "columns" or field.type is str or options_of(field):
        return text
    many = kind in ("per_arm", "shares", "array")
    return typed.value(text, kind == "int", many) if many or kind in ("int", "float") else typed.lists(text)


def read(field: Field, text: str) -> Any:
    text = tidied(field, text)
    if field.type is str or get_origin(field.type) is Literal:
        value = options_of(field).get(text, text)
    elif kind_of(field) == "columns" and text[0] not in "['\"":
        value = text if text == "all" else [name.strip() for name in text.split(",")]
    elif kind_of(field) == "rates" and text[0] != "{":
        value = rates.read(text)
    elif kind_of(field) == "grid":
        value = grid.read(text)
    else:
        value = literal(field, text)
    field.check(value)
    return value


def literal(field: Field, text: str) -> Any:
    """The value that `text` stands for. If it is not of the field's kind, the error says what to type."""
    kind = "means" if field.by_name else kind_of(field)
    with suppress(InputError):
        code, tree = syntax_tree(text, "value")
        value = read_value(tree, code)
        if kind == "int" and isinstance(value, float) and value.is_integer() and abs(value) <= 2**53:
            return int(value)  # a command takes 1000, but not 1000.0
        if fits(kind, value) or (value is None and field.optional):
            return value
    raise InputError(f"{field.name} cannot be “{text:.60}”. Type {EXAMPLES.get(kind, EXAMPLES['other'])}.")


def fits(kind: str, value: Any) -> bool:
    if kind in ("per_arm", "means", "shares") and isinstance(value, list | tuple):
        return all(type(item) in (int, float) for item in value)
    whole = (int, Uniform, Each)
    single = {
        "int": whole,
        "float": (*whole, float),
        "per_arm": (*whole, float),
        "means": (dict, Uniform, Each),
        "shares": (),
    }
    return kind not in single or type(value) in single[kind]


def written(field: Field, value: Any) -> str:
    if value is None:
        return "" if field.default is None else "None"
    if kind_of(field) == "rates":
        return rates.written(value)
    if kind_of(field) == "grid":
        return grid.written(value)
    return str(value) if field.type is str or options_of(field) else repr(value)


def options_of(field: Field) -> dict[str, Any]:
    return {str(each): each for each in get_args(field.type)} if get_origin(field.type) is Literal else {}
