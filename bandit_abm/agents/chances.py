"""What `choice_probabilities` answers to an onlooker: true of the agent's next choice, with nothing changed."""

import copy
import inspect
import sys
from functools import wraps
from typing import Any

import numpy as np

from bandit_abm.spec.parts import IMMUTABLE

DRAWS = 4000  # so that an estimate's standard error is under 0.008
NAME = "choice_probabilities"
CHOOSING = {"choose", "best", "any_arm"}
NOT_ITS_OWN = ("model", "world_seat", "_mesa_cell")


def estimate(agent: Any, draws: int = DRAWS) -> np.ndarray:
    """The share of the choices that each arm gets, from copies of the agent."""
    if agent.world_seat.stopped_at:
        return 1.0 * (np.arange(len(agent.values)) == agent.world_seat.shipped_arm)
    rng, model = np.random.default_rng(0), agent.model
    states = model.rng.bit_generator.state, model.random.getstate()  # a rule may draw from these too
    try:
        arms = [about_to_choose(agent).choose(rng) for _ in range(draws)]
    finally:
        model.rng.bit_generator.state = states[0]
        model.random.setstate(states[1])
    return np.bincount(arms, minlength=len(agent.values)) / draws


def about_to_choose(agent: Any) -> Any:
    """A copy, with the `t` of its next choice."""
    twin = object.__new__(type(agent))
    same = {id(thing): thing for thing in (agent.model, *map(vars(agent).get, NOT_ITS_OWN))}
    for name, value in vars(agent).items():
        if not isinstance(value, IMMUTABLE):
            value = value.copy() if isinstance(value, np.ndarray) else copy.deepcopy(value, same)
        vars(twin)[name] = value
    seat = agent.world_seat
    twin.t = max(agent.t, seat.step + 1 - seat.joined, 1)
    return twin


def keep_true(cls: type) -> None:
    """Make a class's stated probabilities give way to an estimate, wherever a subclass chooses otherwise."""
    stated = vars(cls).get(NAME)
    if not inspect.isfunction(stated) or stated.__code__.co_argcount != 1:
        return

    @wraps(stated)
    def choice_probabilities(agent: Any) -> np.ndarray:
        caller = sys._getframe(1)
        if caller.f_code.co_argcount and caller.f_code.co_varnames[0] == "self" and caller.f_locals["self"] is agent:
            return stated(agent)  # the rule is using its own formula
        return (
            stated(about_to_choose(agent))
            if are_exact(type(agent)) and not agent.world_seat.stopped_at
            else estimate(agent)
        )

    choice_probabilities.stated = stated  # type: ignore[attr-defined]
    setattr(cls, NAME, choice_probabilities)


def are_exact(cls: type) -> bool:
    """Whether the class states its probabilities, and has not changed how it chooses since."""
    owner = next(owner for owner in cls.__mro__ if vars(owner).keys() & {NAME, *CHOOSING})
    return hasattr(vars(owner).get(NAME), "stated")
