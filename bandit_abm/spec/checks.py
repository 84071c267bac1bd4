"""Mistakes in a user's class that would otherwise be ignored in silence."""

import difflib
import inspect
from functools import cache
from typing import Any

from bandit_abm.errors import InputError
from bandit_abm.measures.base import declared_by
from bandit_abm.spec.fields import REQUIRED, fields_of, own_hints, own_parameters
from bandit_abm.spec.fingerprint import names_in
from bandit_abm.spec.registry import is_builtin, patches, users_members, users_part

# By family: the methods that the model calls, and those that a class must define if its parent leaves them open.
HOOKS = {"agent": ("choose", "learn", "observe", "start"), "arms": ("pay", "draw"), "drift": ("move",)}
NEEDED = {"agent": ("choose",), "arms": ("pay", "draw_context", "means_given"), "drift": ("move",)}
HOOK_ARGUMENTS = (["self", "rng"], ["self", "arm", "reward"], ["self", "arm", "rng"])
# By family: methods that may be extended through super() but not replaced, and what to write instead.
PHASES = {"agent": {"step": "Define choose(self, rng).", "advance": "Define learn(self, arm, reward)."}}
NO_INIT = {"arms": "Declare fields, and set them up in draw(self, rng).", "drift": "Declare fields."}
RESERVED = ("label", "group", "model", "unique_id", "pos", "world_seat", "stopping_test")
MAY_BE_TAKEN: tuple[str, ...] = ("num_arms", "choice_probabilities", "optimal", "regret", "total_reward")
MAY_BE_TAKEN += ("watches", "signal", "sender", "neighbor_arms", "neighbor_rewards", "neighbor_signals")
MAY_BE_TAKEN += ("until", "stopped_at", "context", "crowd", "uses_crowd", "note_crowd", "plan_payment", "learns")
MAY_BE_TAKEN += ("collided", "plan_players")


@cache
def check_class(cls: Any) -> None:
    owners, family = users_part(cls), cls.notation_family
    if not owners:
        return
    parent = next(owner for owner in cls.__mro__ if is_builtin(owner))
    members, used = users_members(cls)
    for name, remedy in PHASES.get(family, {}).items():
        if name in members and name not in names_in(members[name].__code__):
            raise InputError(f"{cls.__name__} overrides {name} without calling super().{name}(). {remedy}")
    if family in NO_INIT and "__init__" in members:
        raise InputError(f"{cls.__name__} overrides __init__, which belongs to the model. {NO_INIT[family]}")
    measures = {each.name for each in declared_by(cls, "rule")}
    for name in measures & {*dir(parent), *fields_of(parent)} - set(MAY_BE_TAKEN):
        raise InputError(f"a measure cannot be called {name!r}, which {parent.__name__} uses. Rename the method.")
    for name in members.keys() - used - measures - fields_of(cls).keys() - set(dir(parent)):
        check_unused(cls, name, members[name])
    states_chances = hasattr(getattr(cls, "choice_probabilities", None), "stated")
    for needed in () if states_chances else NEEDED[family]:
        if sum(needed in vars(owner) for owner in cls.__mro__) == 1 and needed not in members:
            arguments = ", ".join(inspect.signature(getattr(cls, needed)).parameters)
            raise InputError(f"{cls.__name__} must define {needed}({arguments}).")
    for owner in owners:
        for name in own_hints(owner):
            check_field(cls, parent, name)


def check_model(cls: type, base: type) -> None:
    """`cls` is the model, or a user's subclass of it."""
    members, used = users_members(cls)
    if "step" in members and "step" not in used:
        raise InputError(f"{cls.__name__} overrides step without calling super().step(), so nobody would play.")
    if "get_reward" in members or any(name == "get_reward" for _, name, _ in patches(cls)):
        raise InputError(
            f"{cls.__name__} overrides get_reward, which only gives a sample, and pays no agent. Subclass Arms, and"
            " define pay(self, arm, rng)."
        )
    for name in {each.name for each in declared_by(cls, "world")} & set(dir(base)):
        raise InputError(f"a measure cannot be called {name!r}, which {base.__name__} uses. Rename the method.")


def check_unused(cls: Any, name: str, member: Any) -> None:
    """A member that nothing in the class refers to is fine, unless it looks meant for the model."""
    hooks, is_method = HOOKS[cls.notation_family], inspect.isfunction(member)
    meant = hooks if is_method else own_parameters(cls)
    problem = f"{cls.__name__}.{name} would never be {'called' if is_method else 'read'}."
    if close := difflib.get_close_matches(name.lower(), meant, n=1, cutoff=0.75):
        raise InputError(f"{problem} Did you mean {close[0]!r}?")
    if is_method and name in NEEDED[cls.notation_family]:
        raise InputError(f"{problem} For contexts, subclass ContextualArms too, and for a game, GameArms.")
    if is_method and list(inspect.signature(member).parameters) in HOOK_ARGUMENTS:
        raise InputError(f"{problem} The model calls: {', '.join(hooks)}.")


def check_field(cls: Any, parent: type, name: str) -> None:
    field, inherited = fields_of(cls)[name], fields_of(parent).get(name)
    if inherited and name not in (*MAY_BE_TAKEN, *RESERVED):
        # Memory that every agent has may be given another starting value, and a rule's own may not.
        restated = name in fields_of(cls.family_root) and field.is_state and field.kind == inherited.kind
        clashes = inherited.is_state and not restated
    else:
        clashes = name in RESERVED or (hasattr(parent, name) and name not in MAY_BE_TAKEN)
    if clashes:
        raise InputError(f"{cls.__name__} declares {name!r}, which {parent.__name__} uses. Rename the field.")
    if field.is_state and field.default is REQUIRED:
        raise InputError(f"{cls.__name__}.{name} needs a value to start from.")
