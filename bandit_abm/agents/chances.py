"""What `choice_probabilities` answers to an onlooker: true of the agent's next choice, with nothing changed."""

import copy
import inspect
from functools import wraps
from typing import Any

import numpy as np

from bandit_abm.spec.parts import IMMUTABLE

DRAWS = 4000  # so that an estimate's standard error is under 0.008
NAME = "choice_probabilities"
CHOOSING = {"choose", "best", "any_arm"}
NOT_ITS_OWN = ("model", "world_seat", "stopping_test", "_mesa_cell", "_last_cell")


def estimate(agent: Any, draws: int = DRAWS) -> np.ndarray:
    """The share of the choices that each arm gets, from copies of the agent."""
    if agent.stopping_test.stopped_at:
        return 1.0 * (np.arange(len(agent.values)) == agent.stopping_test.shipped_arm)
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
    twin: Any = object.__new__(type(agent))
    same = {id(thing): thing for thing in (agent.model, *map(vars(agent).get, NOT_ITS_OWN))}
    for name, value in vars(agent).items():
        if not isinstance(value, IMMUTABLE):
            value = value.copy() if isinstance(value, np.ndarray) else copy.deepcopy(value, same)
        vars(twin)[name] = value
    seat = agent.world_seat
    twin.t, twin._is_acting = max(agent.t, seat.step + 1 - seat.joined, 1), True
    return twin


def keep_true(cls: Any) -> None:
    """A rule that is acting gets its own formula from `choice_probabilities`, and an onlooker gets the truth."""
    stated, choose = vars(cls).get(NAME), vars(cls).get("choose")
    if inspect.isfunction(stated) and stated.__code__.co_argcount == 1:

        def for_anyone(agent: Any) -> np.ndarray:
            if agent._is_acting:
                return stated(agent)
            is_true = are_exact(type(agent)) and not agent.stopping_test.stopped_at
            return stated(about_to_choose(agent)) if is_true else estimate(agent)

        setattr(cls, NAME, standing_for(stated, for_anyone))
    elif inspect.isfunction(choose) and hasattr(getattr(cls, NAME), "stated"):
        # It chooses otherwise than its parent's formula says, and may build on that, even when it is called by hand.
        cls.choose = standing_for(choose, lambda agent, rng: agent._as_itself(choose, agent, rng))


def standing_for(stated: Any, wrapper: Any) -> Any:
    """Compiled code is always acting, so it calls what was stated."""
    wrapper.stated = stated
    return wraps(stated)(wrapper)


def are_exact(cls: type) -> bool:
    """Whether the class states its probabilities, and has not changed how it chooses since."""
    owner = next(owner for owner in cls.__mro__ if vars(owner).keys() & {NAME, *CHOOSING})
    return hasattr(vars(owner).get(NAME), "stated")
