"""What every rule has, and the methods that it may override."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from bandit_abm.agents import chances
from bandit_abm.agents.player import Player
from bandit_abm.errors import BadAnswerError
from bandit_abm.spec.fields import PerArm, State, derived
from bandit_abm.spec.registry import Named
from bandit_abm.world.arms.payout import Payout
from bandit_abm.world.seat import Seat
from bandit_abm.world.stopping import NoTest, StoppingTest


@dataclass
class Conditions:
    """What a rule is told before a run, to fit itself to or to refuse."""

    arms: Payout
    arm_names: tuple[str, ...]
    batch: int
    steps_waiting: int  # the most steps whose rewards are on their way at once, the latest included
    num_agents: int
    has_network: bool
    horizon: int | None

    @property
    def most_seen(self) -> int:
        """The pulls of one step that an agent may learn from, its own included."""
        return self.num_agents if self.has_network else 1


def draw_arm(agent: Any, probabilities: np.ndarray, rng: Generator) -> int:
    try:
        return rng.choice(len(agent.values), p=probabilities)
    except (TypeError, ValueError):
        raise BadAnswerError(
            f"{type(agent).__name__}.choice_probabilities must return a chance for each arm, adding up to 1,"
            f" not {probabilities}."
        ) from None


class BanditAgent(Named, Player, name="agent"):
    """Subclass it, and define `choose` or `choice_probabilities`.

    An annotated field is a parameter, and `State[...]` is memory.
    """

    arm: State[int] = -1  # the last one pulled
    reward: State[float]  # the last of its own that has reached it
    t: State[int]  # the current step, from 1
    horizon: State[int | None]
    values: State[PerArm]  # Q: the estimate of each arm's mean
    counts: State[PerArm]  # N: the results received, neighbours' included
    neighbor_counts: State[PerArm]  # how many neighbours pulled each arm last step
    world_seat: State[Seat]
    signal: State[float]  # for its neighbours to see. A subclass may declare it as an array
    watches: bool = True  # whether it learns from its neighbours' results
    until: str | None = None  # the test that ends its experiment, such as "sure(risk=0.01)"
    stopping_test: State[StoppingTest | NoTest]
    learns: ClassVar[bool] = True  # a rule whose choices never depend on its results may declare that it does not

    def __init_subclass__(cls, **keywords: Any) -> None:
        chances.keep_true(cls)
        super().__init_subclass__(**keywords)

    def start(self, rng: Generator) -> None:
        """Called once, before the first step."""

    def choose(self, rng: Generator) -> int:
        """The arm to pull."""
        return draw_arm(self, self.choice_probabilities(), rng)

    def choice_probabilities(self) -> np.ndarray:
        """The chance of each arm in its next choice. Unless the rule states them, they are estimated from `choose`."""
        return chances.estimate(self)

    def learn(self, arm: int, reward: float) -> None:
        """Take in a result. Q is the sample average."""
        self.counts[arm] += 1
        self.values[arm] += (reward - self.values[arm]) / self.counts[arm]

    def observe(self, arm: int, reward: float) -> None:
        """Take in a neighbour's result."""
        self.learn(arm, reward)

    def before_start(self) -> None:
        """Where a built-in rule sets itself up, so that a subclass's `start` need not call `super`."""

    def before_learning(self) -> None:
        """Called in every step before results are taken in, even if none are due."""

    def best(self, scores: Any, rng: Generator) -> int:
        """The arm with the highest score, ties broken at random."""
        scores = np.asarray(scores)
        (ties,) = (scores == scores[scores.argmax()]).nonzero()
        if len(ties) == 0:
            raise BadAnswerError(f"a score of {type(self).__name__} is NaN, so no arm is best: {scores}")
        return int(ties[0] if len(ties) == 1 else ties[int(rng.random() * len(ties))])

    def any_arm(self, rng: Generator) -> int:
        return int(rng.random() * len(self.values))

    @derived
    def num_arms(self) -> int:
        return len(self.values)

    @derived
    def context(self) -> np.ndarray:
        """1, and then this step's features. During `learn` and `observe`, those of the pull that is being learnt."""
        return self.world_seat.context_in_view()

    @derived
    def collided(self) -> bool:
        """Whether another agent pulled the same arm: in the result being learnt, or else in the last of its own."""
        return self.world_seat.collided_in_view

    @derived
    def neighbor_arms(self) -> np.ndarray:
        """Each neighbour's `arm` when the last step ended, or -1 if it had not pulled yet."""
        return self.world_seat.neighbors.arms(self)

    @derived
    def neighbor_rewards(self) -> np.ndarray:
        """Each neighbour's `reward` when the last step ended."""
        return self.world_seat.neighbors.rewards(self)

    @derived
    def neighbor_signals(self) -> np.ndarray:
        """Each neighbour's `signal` when the last step ended. If those are arrays, it has a row for each."""
        return self.world_seat.neighbors.signals(self)

    @derived
    def sender(self) -> int:
        """During `observe`, which of the neighbours' entries the result is from."""
        return self.world_seat.neighbors.sender

    def beliefs(self) -> tuple[str, np.ndarray, np.ndarray, np.ndarray]:
        """For display: what its uncertainty means, and each arm's estimate, lower end and upper end."""
        return "", self.values.copy(), self.values.copy(), self.values.copy()

    @classmethod
    def starting_values(cls, parameters: dict[str, Any], conditions: Conditions) -> dict[str, Any]:
        """The values that its fields start with, where they depend on the conditions. It may refuse them."""
        return parameters

    @classmethod
    def _note(cls, parameters: dict[str, Any], conditions: Conditions) -> str:
        """On conditions that it accepts, but that may not be meant."""
        return ""
