"""Multi-player bandits: rules that share out the best arms, going by nothing but their own collisions."""

import math
from typing import Any

import numpy as np
from numpy.random import Generator

from bandit_abm.agents.base import BanditAgent, Conditions
from bandit_abm.agents.ucb import IndexAgent, UCBAgent
from bandit_abm.errors import InputError
from bandit_abm.spec.fields import Count, NonNegative, PerArm, State


class MusicalChairsAgent(BanditAgent):
    """A multi-player rule: it explores, infers the number of players from its collisions, and takes a good free arm.

    Rule: any arm for `explore` steps, of which C collide. With k arms, it takes there to be
    M = min(k, 1 + round(ln(1 - C / explore) / ln(1 - 1/k))) players. It tries one of its M best arms at random until a
    pull does not collide, and keeps that arm. It learns only while it explores, from pulls that did not collide.
    Source: Rosenski, Shamir and Szlak (2016).

    Args:
        explore: The number of steps for which it pulls at random.

    Attributes:
        collisions: The number of its exploring pulls that collided, C.
        chairs: 1 for each of its M best arms once it has explored, and 0 for the others.
        is_seated: Whether it has found the arm that it keeps.
    """

    explore: Count = 1000
    collisions: State[int]
    chairs: State[PerArm]
    is_seated: State[bool]

    def choose(self, rng: Generator) -> int:
        if self.is_seated:
            return self.arm
        if self.t <= self.explore:
            return self.any_arm(rng)
        if self.chairs.max() == 0:
            self.chairs[:] = leading(self.values, self.count_players(), rng)
        return self.best(self.chairs, rng)

    def count_players(self) -> int:
        """Return M, its estimate of the number of players."""
        k = len(self.values)
        if k == 1 or self.collisions >= self.explore:
            return k
        return min(k, 1 + round(math.log(1 - self.collisions / self.explore) / math.log(1 - 1 / k)))

    def learn(self, arm: int, reward: float) -> None:
        """While exploring, count a collision or learn the reward. After that, sit down if the pull did not collide."""
        if self.t <= self.explore:
            self.collisions += self.collided
        elif not self.collided:
            self.is_seated = True
        self.observe(arm, reward)

    def observe(self, arm: int, reward: float) -> None:
        """Learn from a pull that did not collide, but only while exploring."""
        if self.t <= self.explore and not self.collided:
            super().learn(arm, reward)

    @classmethod
    def starting_values(cls, parameters: dict[str, Any], conditions: Conditions) -> dict[str, Any]:
        refuse_lateness(conditions)
        return parameters

    @classmethod
    def _note(cls, parameters: dict[str, Any], conditions: Conditions) -> str:
        explore = getattr(parameters["explore"], "high", parameters["explore"])
        if (conditions.horizon or math.inf) > explore:
            return ""
        return f"{cls.notation_name} explores for {explore:,} steps, so the run ends before it sits down."


class MCTopMAgent(IndexAgent, name="mc_top_m"):
    """A multi-player rule: it holds on to an arm with one of the highest `ucb` indexes, and gives way until seated.

    Rule: its leaders are the `players` arms with the highest Q + c sqrt(ln n / N); by default, one for each agent.
    If its arm has left them, a random leader whose index in the step before was no higher than its arm's, or else any
    leader. If it collided and is not seated, a random leader. Otherwise it stays, and is seated until it next moves.
    It learns only from pulls that did not collide.
    Source: Besson and Kaufmann (2018).

    Args:
        players: The number of players that it assumes. By default it is the number of agents.
        c: The weight of the exploration bonus.
        **parameters: `window` or `discount`, for non-stationary arms, as in `ThompsonAgent`.

    Attributes:
        last_bounds: Each arm's index in the step before.
        is_seated: Whether it keeps its arm even after a collision.
    """

    players: Count | None = None
    c: NonNegative = 0.7
    last_bounds: State[PerArm]
    is_seated: State[bool]

    index = UCBAgent.index
    smoothing = 0  # which that index reads

    def choose(self, rng: Generator) -> int:
        bounds = self.bounds()
        arm = self.any_arm(rng) if self.arm < 0 else self.move(leading(bounds, self.players or 1, rng), rng)
        self.last_bounds[:] = bounds
        return arm

    def move(self, leaders: np.ndarray, rng: Generator) -> int:
        """Return its next arm, given `leaders`, which has 1 for each leading arm and 0 for the others."""
        if not leaders[self.arm]:
            self.is_seated = False
            return self.best(leaders * (1.0 + (self.last_bounds <= self.last_bounds[self.arm])), rng)
        if self.collided and not self.is_seated:
            return self.best(leaders, rng)
        self.is_seated = True
        return self.arm

    def learn(self, arm: int, reward: float) -> None:
        """Learn from a pull, unless it collided."""
        if not self.collided:
            super().learn(arm, reward)

    @classmethod
    def starting_values(cls, parameters: dict[str, Any], conditions: Conditions) -> dict[str, Any]:
        refuse_lateness(conditions)
        players = parameters["players"] or conditions.num_agents
        return super().starting_values(parameters, conditions) | {"players": players}


def leading(scores: np.ndarray, count: int, rng: Generator) -> np.ndarray:
    """1 for each of the `count` arms with the highest scores, ties broken at random, and 0 for the others."""
    cutoff = np.sort(scores)[max(len(scores) - count, 0)]
    leaders = 1.0 * (scores > cutoff)
    wanted, tied = count - np.count_nonzero(leaders), np.count_nonzero(scores == cutoff)
    for arm in range(len(scores)):
        if scores[arm] == cutoff:
            if wanted >= tied or rng.random() * tied < wanted:
                leaders[arm], wanted = 1.0, wanted - 1
            tied -= 1
    return leaders


def refuse_lateness(conditions: Conditions) -> None:
    if conditions.steps_waiting > 1:
        raise InputError("it must know at once whether it collided, so it cannot be used with delay or batch.")
