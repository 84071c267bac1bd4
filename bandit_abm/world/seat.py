"""An agent's place at the arms."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from bandit_abm.spec.fields import IfUsed, State
from bandit_abm.spec.parts import Part, zeros
from bandit_abm.spec.registry import watched
from bandit_abm.world.arms.base import Payout
from bandit_abm.world.payment.contexts import Visitor

UNSET: Any = None  # until a world has a use for the field
# What a newborn's seat takes over. With the last two rows, its neighbours go on seeing the dead agent's pulls.
HANDED_DOWN = (
    "place", "step", "num_seen", "rng", "visitor",
    "sent_steps", "sent_arms", "sent_rewards",
    "shown_arm", "shown_reward", "shown_signal",
)  # fmt: skip


@watched
class Seat:
    """What the world knows of one agent. It holds the truth, some of which has yet to reach the agent."""

    # The latest pull.
    reward: State[float]
    optimal: State[float]
    regret: State[float]  # summed so far
    total_reward: State[float]
    collided: State[float]
    gap: State[float]  # this pull's part of the regret
    total_optimal: State[float]
    total_collided: State[float]
    arm: State[int] = -1
    step: State[int] = -1

    joined: State[int]  # the steps that were played before its agent's first
    num_seen: State[int]  # neighbours, in the latest step
    agent: State[Any] = None
    group: State[str] = ""
    started: State[bool]
    rng: State[Generator]  # each agent draws from its own, so the order in which they choose makes no difference
    seen: State[list[Any]] = UNSET

    # The results that are on their way, in rings of steps.
    sent_steps: State[np.ndarray] = UNSET
    sent_arms: State[np.ndarray] = UNSET
    sent_rewards: State[np.ndarray] = UNSET

    # What its neighbours see of it, as the last step ended, and what it sees of them.
    watches: State[bool] = True
    sender: State[int] = -1
    has_looked: State[bool] = False  # since that step ended
    shown_arm: State[int] = -1
    shown_reward: State[float] = 0.0
    shown_signal: State[float] = 0.0
    neighbor_arms: State[np.ndarray] = UNSET
    neighbor_rewards: State[np.ndarray] = UNSET
    neighbor_signals: State[np.ndarray] = UNSET

    visitor: IfUsed[Visitor] = UNSET

    # The end of its experiment, if its rule has an `until`.
    until: State[Any] = None
    stopped_at: State[int] = 0
    shipped_arm: State[int] = 0
    shipped_best: State[int] = 0

    # What evolution goes by.
    place: State[int] = 0  # in the order of payment
    kind: State[int] = 0  # the number of its agent's group
    cost: State[float] = 0.0
    traits: State[np.ndarray] = UNSET
    heir_kind: State[int] = 0
    heir_traits: State[np.ndarray] = UNSET
    last_cell: State[Any] = None  # of an agent that has died

    def score(self, optimal: bool, gap: float) -> None:
        """Add a paid pull to the totals. `gap` comes from true means, never from rewards."""
        self.optimal = 1.0 if optimal else 0.0
        self.gap = gap
        self.regret += gap
        self.total_reward += self.reward
        self.total_optimal += self.optimal

    def context(self) -> np.ndarray:
        """A copy, so that a rule may keep it."""
        if self.visitor is not None:
            return self.visitor.context.copy()
        return np.ones(1)

    def recall(self, puller: "Seat", place: int) -> None:
        """Show its agent the context of a pull: this seat's or another's, at this place in the ring of steps."""
        if self.visitor is not None:
            self.visitor.context[:] = puller.visitor.sent[place]

    def teach(self, agent: Any, arm: int, reward: float) -> None:
        """Give its agent a result of its own."""
        agent.reward = reward
        agent.learn(arm, reward)
        if agent.stopping_test is not None:
            agent.stopping_test.add(arm, reward)

    def report(self, agent: Any, sender: int, arm: int, reward: float) -> None:
        """Give its agent a neighbour's result."""
        self.sender = sender
        agent.observe(arm, reward)
        if agent.stopping_test is not None:
            agent.stopping_test.add(arm, reward)

    def check_test(self, agent: Any) -> bool:
        """End its agent's experiment if the stopping test passes for the first time, and say whether it did."""
        if self.stopped_at or not agent.stopping_test.passes(agent.t):
            return False
        self.stopped_at, self.shipped_arm = agent.t, agent.stopping_test.leader()
        return True

    def fitness(self, t: int) -> float:
        """Its agent's mean reward over its life, less its cost."""
        return self.total_reward / (t - self.joined) - self.cost

    def expect(self, parent: "Seat") -> None:
        self.heir_kind = parent.kind
        self.heir_traits[:] = parent.traits

    def show(self, agent: Any, signal: float) -> None:
        self.shown_arm, self.shown_reward, self.shown_signal = agent.arm, agent.reward, signal
        self.has_looked = False

    def look(self) -> None:
        """Bring the neighbours' entries up to date. That is done only for an agent that reads them."""
        if not self.has_looked:
            t = self.agent.model.world.t
            # Those who have yet to pull come last, so that `sender` counts the others alone.
            seen = sorted(self.agent.seats_in_sight(-1), key=lambda other: other.step != t)
            self.neighbor_arms = np.empty(len(seen), int)
            self.neighbor_rewards, self.neighbor_signals = np.empty(len(seen)), np.empty(len(seen))
            self.look_at(seen)

    def look_at(self, seen: Sequence["Seat"]) -> None:
        arms, rewards, signals = self.neighbor_arms, self.neighbor_rewards, self.neighbor_signals
        for i in range(len(seen)):
            arms[i], rewards[i], signals[i] = seen[i].shown_arm, seen[i].shown_reward, seen[i].shown_signal
        self.has_looked = True

    def take_over(self, dead: "Seat") -> None:
        for name in HANDED_DOWN:
            setattr(self, name, getattr(dead, name))
        self.joined = dead.step

    @classmethod
    def plan(cls, payout: Payout, steps_waiting: int, is_late: bool, num_traits: int | None) -> Part:
        size = steps_waiting if is_late else 0
        values = STARTING | {"sent_steps": zeros(size, int), "sent_arms": zeros(size, int), "sent_rewards": zeros(size)}
        if num_traits is not None:
            values |= dict.fromkeys(("traits", "heir_traits"), zeros(num_traits))
        if payout.features:
            values["visitor"] = Visitor.plan(payout.num_arms, len(payout.features), steps_waiting)
        return Part(cls, values)


# The other fields have their defaults on the class, since Python is slower with objects that hold many.
STARTING = {k: v for k, v in Part.of(Seat, 0).values.items() if k not in vars(Seat) or k in ("arm", "step")}
