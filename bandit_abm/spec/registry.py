"""What agents, arms, drifts and networks share: a name, which they get by being defined."""

import inspect
import re
from typing import Any, ClassVar, NoReturn

from bandit_abm.errors import InputError, note
from bandit_abm.spec.fields import FRAMEWORKS, parameters_of
from bandit_abm.spec.fingerprint import fingerprint, is_bookkeeping, names_in

ORIGINALS: dict[type, dict[str, Any]] = {}


def is_builtin(thing: Any) -> bool:
    """Whether a class or function is ours, and not a user's."""
    return thing.__module__.startswith("bandit_abm.")


def users_part(cls: type) -> list[type]:
    """The classes that a user wrote, among `cls` and its ancestors."""
    return [c for c in cls.__mro__ if c.__module__.partition(".")[0] not in ("bandit_abm", *FRAMEWORKS)]


def users_members(cls: type, base: type = object) -> tuple[dict[str, Any], set[str]]:
    """What a user wrote in `cls` or its ancestors below `base`, and the names that this code mentions."""
    owners = [owner for owner in users_part(cls)[::-1] if owner not in base.__mro__]
    written = [(name, member) for owner in owners for name, member in vars(owner).items()]
    members = {name: member for name, member in written if not is_bookkeeping(name, member)}
    inner: list[Any] = [m.fget if isinstance(m, property) else getattr(m, "__func__", m) for m in members.values()]
    functions = [inspect.unwrap(m) for m in inner if inspect.isfunction(m)]
    return members, {name for f in functions if inspect.isfunction(f) for name in names_in(f.__code__)}


def watched[C: type](cls: C) -> C:
    """Note what one of our classes holds as it is defined, so that a later patch is noticed."""
    ORIGINALS[cls] = dict(vars(cls))
    return cls


def patches(cls: type) -> list[tuple[type, str, Any]]:
    """What has been set on our own classes, among `cls` and its ancestors, since they were defined.

    A new default for a parameter is no patch, since it travels with the spec.
    """
    return [
        (owner, name, member)
        for owner in cls.__mro__[::-1]
        if owner in ORIGINALS
        for name, member in list(vars(owner).items())  # from Python 3.14, reading annotations adds a member
        if ORIGINALS[owner].get(name, cls) is not member and not is_bookkeeping(name, member)
        if name not in parameters_of(cls)
    ]


def code_digest(cls: type) -> str:
    """A digest of a class's code, all that it reads, and whatever has been patched onto its ancestors."""
    return fingerprint(cls) + "".join(name + fingerprint(member) for _, name, member in patches(cls))


class Named:
    """A class that the notation knows by being defined: `PatientAgent` is `patient`.

    A direct subclass starts a family, with its own registry. The class keywords `name=` and
    `abstract=True` choose another name, or none.
    """

    notation_family: ClassVar[str]
    family_root: ClassVar[type]
    notation_name: ClassVar[str]
    registry: ClassVar[dict[str, Any]]
    reads_files: ClassVar[bool] = False

    def __init_subclass__(cls, name: str = "", abstract: bool = False, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if Named in cls.__bases__:
            cls.notation_family, cls.family_root, cls.registry, abstract = name, cls, {}, True
        stem = cls.__name__.removesuffix(cls.notation_family.title()) or cls.__name__
        cls.notation_name = name or re.sub(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", stem).lower()
        if is_builtin(cls):
            watched(cls)
        if abstract:
            return
        taken = cls.registry.get(cls.notation_name)
        if taken and is_builtin(taken) and not is_builtin(cls):
            note(f"{cls.notation_name!r} now means your {cls.__name__}, and not the built-in one.")
        cls.registry[cls.notation_name] = cls

    @classmethod
    def refuse_call(cls) -> NoReturn:
        """Raise the error for calling a class whose objects only the model may make."""
        raise InputError(
            f"the model makes its own {cls.__name__}. Give it the class, text such as {cls.notation_name + '(...)'!r},"
            f" or Spec({cls.__name__}, name=value)."
        )

    @classmethod
    def load(cls, parameters: dict[str, Any]) -> Any:
        """Return what the files named in `parameters` hold, for a class that `reads_files`."""
