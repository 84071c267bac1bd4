"""The rates of `segments` as people type them: a line for each segment, such as "phone: A=3%, B=1%"."""

import re
from contextlib import suppress
from typing import Any

from bandit_abm.dashboard.controls import typed
from bandit_abm.errors import InputError

EXAMPLE = {"phone": {"A": 0.3, "B": 0.1}, "desk": {"A": 0.15, "B": 0.35}}
COLON = re.compile(r"(?<!\d):|:(?!\d)")  # and not that of a time, such as 9:30
PAIR = re.compile(r"([^=,;]+)=\s*([\d.,]*\d ?%?)[,;\s]*")


def read(text: str) -> dict[str, Any]:
    rates = {}
    for line in filter(str.strip, text.splitlines()):
        name, *rest = map(str.strip, COLON.split(line) if COLON.search(line) else line.split(":"))
        if not name or len(rest) != 1 or not (own := read_rates(rest[0])):
            raise InputError(
                f"cannot read “{line:.60}”. Type a line for each segment, with a rate for each arm,"
                " as in phone: 3%, 1% or, with the arms' names, phone: A=3%, B=1%."
            )
        if name in rates:
            raise InputError(f"there are two lines for “{name:.60}”. Give each segment one.")
        rates[name] = own
    return rates


def read_rates(text: str) -> Any:
    """A list, a dict if the arms are named, or else None."""
    if "=" not in text:
        return [float(rate) for rate in typed.numbers(text) or ()]
    pairs = list(PAIR.finditer(text))
    named = {pair[1].strip(): float(rate) for pair in pairs if (rate := typed.number(pair[2]))}
    return named if len(named) == len(pairs) and "".join(pair[0] for pair in pairs) == text else None


def written(rates: dict[Any, Any]) -> str:
    """As lines, or in the notation if lines would not be read back the same."""

    def line(own: Any) -> str:
        pairs = [(f"{arm}=", own[arm]) for arm in own] if isinstance(own, dict) else [("", rate) for rate in own]
        return ", ".join(f"{name}{100 * rate:g}%" for name, rate in pairs)

    with suppress(TypeError, ValueError, InputError):
        if read(text := "\n".join(f"{name}: {line(own)}" for name, own in rates.items())) == rates:
            return text
    return repr(rates)
