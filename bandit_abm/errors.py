"""The one error that bad input raises, and the wording that messages share."""

import difflib
import sys
from collections.abc import Iterable, Mapping
from typing import Any

NOTED: set[str] = set()


class InputError(ValueError):
    """The error that all bad input raises. It is a `ValueError`, whose message says what would be right.

    Attributes:
        cause: A short key for the kind of mistake, or "". With it, an interface such as the page gives its own advice.
        facts: The details of that cause, by name.
    """

    cause = ""
    facts: Mapping[str, Any] = {}


class BadAnswerError(InputError, TypeError, IndexError):
    """A method of a user's returned what the model cannot use. No line of theirs raised, so the message names it."""


class UnfitError(InputError):
    """A class that the Mesa model would play, but whose runs could not be compared."""


def caused(cause: str, problem: str, advice: str = "", **facts: Any) -> InputError:
    """An error that also carries its cause as data. Its `facts` include the `problem`, without the advice."""
    error = InputError(f"{problem} {advice}".strip())
    error.cause, error.facts = cause, facts | {"problem": problem}
    return error


def printable(text: str) -> str:
    """The text with its control characters spelt out, so that a file can't drive the terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def past_horizon(step: int, horizon: int) -> InputError:
    return InputError(f"step {step:,} is past horizon={horizon}, which a longer delay relies on. Raise the horizon.")


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence that points from a wrong name to the right one."""
    names = list(choices)
    if close := difflib.get_close_matches(word.lower(), names, n=1):
        return f" Did you mean {close[0]!r}?"
    return f" Choose from: {', '.join(names)}." if names else ""


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}"


def note(text: str) -> None:
    """Tell the user of something that is no error."""
    print(f"note: {text}", file=sys.stderr)


def note_once(text: str) -> None:
    """In a process, which may make thousands of models."""
    if text not in NOTED:
        NOTED.add(text)
        note(text)
