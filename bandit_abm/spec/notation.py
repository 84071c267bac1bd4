"""The one notation: a registered name, optionally called with literals. It is read, never evaluated."""

import ast
import re
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from functools import cached_property
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from bandit_abm.errors import InputError, suggestion
from bandit_abm.spec.fields import COMMON, REQUIRED, Drawn, Each, Uniform, is_common, own_parameters, parameters_of
from bandit_abm.spec.registry import Named

# Any quoted text. It counts as a path where it comes first in a call, or after a name such as path= or data_file=.
QUOTED = re.compile(r"""(?P<path>\(\s*|\b\w*(?:path|file)\s*=\s*)?(?P<text>'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")
ESCAPED = str.maketrans({"\a": r"\a", "\b": r"\b", "\f": r"\f", "\n": r"\n", "\r": r"\r", "\t": r"\t", "\v": r"\v"})


class Spec:
    """A class with checked parameters. `Spec(UCBAgent, c=2)` is what the text "ucb(c=2)" parses to.

    It serves wherever such text does, for a rule, arms or a drift. An unknown parameter or a wrong value raises
    `InputError`.

    Args:
        cls: The class.
        **parameters: The values of its parameters. Those of a rule may be `Uniform` or `Each`.

    Attributes:
        cls: The class.
        given: The parameters that were given, by name.
        parameters: All the parameters by name, with defaults for those that were not given.
        text: The spec as the notation writes it.
    """

    def __init__(self, cls: Any, /, **parameters: Any) -> None:
        if not hasattr(cls, "notation_name"):
            raise InputError(f"Spec takes a class of agents, arms or drift, as in Spec(UCBAgent), not {brief(cls)}.")
        self.cls, fields = cls, parameters_of(cls)
        self.given = {name: plain(v, name in fields and fields[name].by_name) for name, v in parameters.items()}
        written = ", ".join(f"{name}={value!r}" for name, value in self.given.items())
        self.text = f"{cls.notation_name}({written})" if written else cls.notation_name
        for name in parameters:
            if name not in fields:
                meant = fields if get_close_matches(name, COMMON) else own_parameters(cls)
                hint = suggestion(name, meant) or " It takes none."
                raise InputError(f"{cls.notation_name} has no parameter {name!r}.{hint}")
        self.parameters: dict[str, Any] = {}
        for name, field in fields.items():
            value = self.given.get(name, field.default)
            if value is REQUIRED:
                raise InputError(f"{cls.notation_name} needs a value for {name}.")
            if isinstance(value, Drawn) and cls.notation_family != "agent":
                raise InputError(
                    f"{name}={value} is not possible: {type(value).__name__.lower()} is for agents' parameters."
                )
            with blaming(cls.notation_name):
                self.parameters[name] = field.check(value)

    def with_more(self, parameters: dict[str, Any]) -> "Spec":
        """Return a spec that also has these parameters, which a class's own `__init__` passes on."""
        for name, value in parameters.items():
            if name in self.given and not isinstance(self.given[name], Drawn) and plain(value) != self.given[name]:
                raise InputError(f"{self.cls.__name__}.__init__ sets {name} to {value!r}, so {self} cannot set it.")
        return Spec(self.cls, **self.given | parameters)

    @cached_property
    def data(self) -> Any:
        """What the files that it names held when they were first read, or None. It travels with the spec."""
        return self.cls.load(self.parameters)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<{self.cls.notation_family} {self.text}>"


def parse(family: type[Named], value: Any) -> Spec:
    """A spec of `family` from its text, its class or a spec."""
    if isinstance(value, type) and issubclass(value, family):
        return Spec(value)
    if isinstance(value, Spec) and issubclass(value.cls, family):
        return value
    if not isinstance(value, str):
        example = next(iter(family.registry))
        raise InputError(f"{family.notation_family} must be text such as {example!r}, not {brief(value)}.")
    text, tree = syntax_tree(value, family.notation_family)
    return read_call(family, tree, text)


def syntax_tree(text: str, what: str) -> tuple[str, ast.expr]:
    text = " ".join(QUOTED.sub(as_typed, text).strip().splitlines())
    if not text:
        raise InputError(f"{what} is empty.")
    try:
        tree = ast.parse(text, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        cause = getattr(error, "msg", "it is too long or too deeply nested")
        raise InputError(f"cannot read the {what} {brief(text)}: {cause}.") from None
    if b"#" in text.encode()[tree.end_col_offset :]:
        raise InputError(f"cannot read the {what} {brief(text)}: what follows # would be ignored.")
    return text, tree


def as_typed(quoted: re.Match[str]) -> str:
    r"""A path keeps its backslashes, unless all are doubled, as `repr` writes them.

    Python or TOML may already have made a tab of the \t in 'data\trial.csv', so that is undone first.
    """
    text = quoted["text"].translate(ESCAPED)
    if quoted["path"] and "\\" in re.sub(r"""\\[\\'"]""", "", text):
        return f"{quoted['path']}r{text}"
    return quoted[0]


def read_call(family: type[Named], node: ast.expr, text: str) -> Spec:
    written = ast.get_source_segment(text, node) or text
    call = node if isinstance(node, ast.Call) else ast.Call(node, [], [])
    if not isinstance(call.func, ast.Name):
        raise InputError(
            f"cannot read {brief(written)} as {family.notation_family}: write a name, or name(parameter=value)."
            + suggestion(written, family.registry)
        )
    name = call.func.id
    if name not in family.registry:
        hint = suggestion(name, family.registry)
        if "Did you mean" not in hint and family.notation_family in ("agent", "arms", "drift"):
            hint += " If it is a class of yours, import it first, or give its file to the command with --agents."
        raise InputError(f"unknown {family.notation_family} {name!r} in {brief(text)}.{hint}")
    order = list(own_parameters(family.registry[name]))
    if len(call.args) > len(order):
        raise InputError(f"{brief(written)} has too many values. {name} takes: {', '.join(order) or 'none'}.")
    given: dict[str, Any] = {}
    for key, value in [*zip(order, call.args, strict=False), *((k.arg or "**", k.value) for k in call.keywords)]:
        if key in given:
            raise InputError(f"{brief(written)} gives {key} twice.")
        if key not in parameters_of(family.registry[name]):  # which says more than a complaint about its value
            Spec(family.registry[name], **{key: None})
        is_test = isinstance(value, ast.Call | ast.Name) and key == "until" and is_common(family.registry[name], key)
        given[key] = ast.get_source_segment(text, value) if is_test else read_value(value, text)
    spec = Spec(family.registry[name], **given)
    spec.text = written
    return spec


def read_value(node: ast.expr, text: str) -> Any:
    match node:
        case ast.Call(func=ast.Name(id="uniform"), args=[low, high], keywords=[]):
            return Uniform(read_value(low, text), read_value(high, text))
        case ast.Call(func=ast.Name(id="each"), args=[values], keywords=[]):
            return Each(read_value(values, text))
    written = brief(ast.get_source_segment(text, node))
    try:
        value = ast.literal_eval(AsLiterals().visit(node))
    except (ValueError, TypeError, ArithmeticError, RecursionError):
        raise InputError(
            f"{written} is not a plain value. Write a finite number, True, False, None, 'quoted text',"
            " a list, uniform(low, high) or each([a, b])."
        ) from None
    if isinstance(node, ast.Dict) and len(value) < len(node.keys):
        raise InputError(f"{written} has the same key twice.")
    return value


class AsLiterals(ast.NodeTransformer):
    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        """A fraction, such as 1/128."""
        is_fraction = isinstance(node.op, ast.Div)
        return ast.Constant(ast.literal_eval(node.left) / ast.literal_eval(node.right)) if is_fraction else node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        """An f-string writes a list of NumPy's numbers as [np.float64(0.1), ...], which stands for [0.1, ...]."""
        is_scalar = re.fullmatch(r"np\.((float|u?int)\d+|str_)", ast.unparse(node.func))
        return node.args[0] if is_scalar and len(node.args) == 1 and not node.keywords else node


def plain(value: Any, keep_names: bool = False) -> Any:
    """`value` as the notation would write it. With `keep_names`, a Series that is indexed by text is a dict."""
    if isinstance(value, pd.Series) and keep_names and all(isinstance(name, str) for name in value.index):
        if not value.index.is_unique:
            raise InputError(f"two arms are named {value.index[value.index.duplicated()][0]!r}.")
        value = value.to_dict()
    if isinstance(value, np.ndarray | np.generic | pd.Series | pd.Index):
        value = value.tolist()
    if isinstance(value, Each):
        return Each(plain(list(value.values) if isinstance(value.values, range) else value.values))
    if isinstance(value, dict):
        return {plain(key): plain(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(plain, value))
    return str(value) if isinstance(value, PurePath | Spec) else value


def brief(value: Any) -> str:
    """`value` for a message: quoted, on one line, and cut short if long."""
    text = repr(value)
    return text if len(text) <= 120 else f"{text[:100]}..."


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Start the message of any `InputError` with `name`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
