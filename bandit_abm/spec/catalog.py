"""What the notation knows, described from the classes themselves."""

import inspect
import re
from dataclasses import dataclass
from typing import Any

from bandit_abm.spec.fields import REQUIRED, own_parameters

SECTION = re.compile(r"^(?:Args|Attributes):$", re.MULTILINE)  # from here on, a docstring is for the API reference


@dataclass
class Entry:
    """A class's docstring is its summary, then optionally "Rule: ..." and "Source: ..."."""

    name: str
    signature: str
    summary: str
    rule: str
    source: str


def entries(family: Any) -> list[Entry]:
    return [describe(cls) for cls in family.registry.values()]


def describe(cls: Any) -> Entry:
    fields = own_parameters(cls).values()
    written = ", ".join(f.name if f.default is REQUIRED else f"{f.name}={f.default!r}" for f in fields)
    text = " ".join(SECTION.split(inspect.cleandoc(cls.__doc__ or ""))[0].split())
    summary, *rest = re.split(r" ?\b(Rule|Source): ", text)
    parts = dict(zip(rest[::2], rest[1::2], strict=True))
    signature = f"{cls.notation_name}({written})" if written else cls.notation_name
    return Entry(cls.notation_name, signature, summary, parts.get("Rule", ""), parts.get("Source", ""))
