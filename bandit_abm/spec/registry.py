"""What agents, arms, drifts and networks share: a name, which they get by being defined."""

import re
from typing import Any, ClassVar

from bandit_abm.errors import InputError
from bandit_abm.spec.fields import FRAMEWORKS


def is_builtin(thing: Any) -> bool:
    """Whether a class or function is ours, and not a user's."""
    return thing.__module__.startswith("bandit_abm.")


def users_part(cls: type) -> list[type]:
    """The classes that a user wrote, among `cls` and its ancestors."""
    return [c for c in cls.__mro__ if c.__module__.partition(".")[0] not in ("bandit_abm", *FRAMEWORKS)]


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
        if abstract:
            return
        taken = cls.registry.get(cls.notation_name)
        if taken and is_builtin(taken) and not is_builtin(cls):
            raise InputError(
                f"{cls.__name__} would be called {cls.notation_name!r}, which is built in. Rename it, or write"
                f" class {cls.__name__}(..., name='my_{cls.notation_name}')."
            )
        cls.registry[cls.notation_name] = cls

    @classmethod
    def load(cls, parameters: dict[str, Any]) -> Any:
        """What the files named in `parameters` hold, for a class that `reads_files`."""
