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
    """Draw an arm with these probabilities. It is a function of its own because the engine has another form of it."""
    try:
        return rng.choice(len(agent.values), p=probabilities)
    except (TypeError, ValueError):
        raise BadAnswerError(
            f"{type(agent).__name__}.choice_probabilities must return a chance for each arm, adding up to 1,"
            f" not {probabilities}."
        ) from None


class BanditAgent(Named, Player, name="agent"):
    """The base class of every rule, or bandit algorithm. It is a Mesa agent.

    To write a rule, subclass it and define `choose`, or else `choice_probabilities`. You may also override `start`,
    `learn` and `observe`. An annotated field is a parameter, and one annotated `State[...]` is memory, which is fresh
    in each run. Defining the class gives it a name: `PatientAgent` is `patient`, as in "3*patient(patience=5)".

    The model makes the agents of its population. To add one yourself, call the class, as in `UCBAgent(model, c=0.5)`.
    It plays from the model's next step.

    Args:
        model: The model that it joins.
        group: The label of its group. By default it is the rule's text, such as "ucb(c=0.5)".
        **parameters: The rule's parameters. Every rule takes `watches` and `until`.

    Attributes:
        values: The estimate of each arm's mean, which the rules' equations call Q.
        counts: The number of results received for each arm, its neighbours' included. The equations call it N, and
            call 1 plus its sum n.
        arm: The arm that it pulled last, or -1 before its first pull.
        reward: The last of its own rewards that has reached it.
        t: Its current step, counted from 1.
        horizon: The number of steps in the run, or None if the model was not told.
        neighbor_counts: For each arm, the number of its neighbours who pulled it in the last step.
        cell: Its cell in `model.grid`, or None. Its neighbours are the agents on the connected cells.
        signal: A number that it may set for its neighbours to see. A subclass may declare it as an array.
        watches: Whether it learns from its neighbours' results. It sees their choices either way.
        until: A sequential test that ends its experiment, such as "sure(risk=0.01)". Once the test passes, the agent
            plays the arm with the best sample mean for good.
        learns: A rule whose choices never depend on its results may set this to False in its class.
        world_seat: The model's record of this agent, which a rule has no need to read.
        stopping_test: The state of the `until` test, which a rule has no need to read.
    """

    arm: State[int] = -1
    reward: State[float]
    t: State[int]
    horizon: State[int | None]
    values: State[PerArm]
    counts: State[PerArm]
    neighbor_counts: State[PerArm]
    world_seat: State[Seat]
    signal: State[float]
    watches: bool = True
    until: str | None = None
    stopping_test: State[StoppingTest | NoTest]
    learns: ClassVar[bool] = True

    def __init_subclass__(cls, **keywords: Any) -> None:
        chances.keep_true(cls)
        super().__init_subclass__(**keywords)

    def start(self, rng: Generator) -> None:
        """Set up the agent's memory. The model calls it once, before the agent's first step."""

    def choose(self, rng: Generator) -> int:
        """Return the number of the arm to pull, from 0.

        Args:
            rng: The agent's own generator. Take every random number from it, so that a seed repeats the run.
        """
        return draw_arm(self, self.choice_probabilities(), rng)

    def choice_probabilities(self) -> np.ndarray:
        """Return the probability of each arm in the agent's next choice. Asking changes nothing.

        A rule may define this in place of `choose`, which then draws from it. Otherwise it is estimated by calling
        `choose` on 4,000 copies of the agent.
        """
        return chances.estimate(self)

    def learn(self, arm: int, reward: float) -> None:
        """Take in the reward of one of the agent's own pulls. With delayed feedback, it is called when that arrives.

        By default it adds 1 to `counts[arm]`, and keeps `values[arm]` at the sample mean.
        """
        self.counts[arm] += 1
        self.values[arm] += (reward - self.values[arm]) / self.counts[arm]

    def observe(self, arm: int, reward: float) -> None:
        """Take in the reward of a neighbour's pull. By default it calls `learn`."""
        self.learn(arm, reward)

    def before_start(self) -> None:
        """Set up a built-in rule. It is apart from `start`, so that yours need not call `super`."""

    def before_learning(self) -> None:
        """Prepare to learn. The model calls it in every step, even one in which no result arrives."""

    def best(self, scores: Any, rng: Generator) -> int:
        """Return the arm with the highest of the `scores`, with ties broken at random. It refuses NaN."""
        scores = np.asarray(scores)
        (ties,) = (scores == scores[scores.argmax()]).nonzero()
        if len(ties) == 0:
            raise BadAnswerError(f"a score of {type(self).__name__} is NaN, so no arm is best: {scores}")
        return int(ties[0] if len(ties) == 1 else ties[int(rng.random() * len(ties))])

    def any_arm(self, rng: Generator) -> int:
        """Return an arm drawn uniformly at random."""
        return int(rng.random() * len(self.values))

    @derived
    def num_arms(self) -> int:
        """The number of arms."""
        return len(self.values)

    @derived
    def context(self) -> np.ndarray:
        """This step's context, which is 1 and then the features. On arms without contexts it is just the 1.

        During `learn` and `observe`, it is the context of the pull that is being learnt.
        """
        return self.world_seat.context_in_view()

    @derived
    def collided(self) -> bool:
        """Whether another agent pulled the same arm in the same step.

        During `learn` and `observe` it is of the result being learnt, and otherwise of the agent's own last result.
        """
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
        """During `observe`, the index of the neighbour whose result it is, as in `neighbor_arms`."""
        return self.world_seat.neighbors.sender

    def beliefs(self) -> tuple[str, np.ndarray, np.ndarray, np.ndarray]:
        """Return what the page draws: the name of an interval, and each arm's estimate, lower end and upper end."""
        return "", self.values.copy(), self.values.copy(), self.values.copy()

    @classmethod
    def starting_values(cls, parameters: dict[str, Any], conditions: Conditions) -> dict[str, Any]:
        """Return the values that the fields start a run with, given the rule's `parameters`.

        Override it to fit a rule to the `conditions`, such as the arms' family, or to refuse them with `InputError`.
        """
        return parameters

    @classmethod
    def _note(cls, parameters: dict[str, Any], conditions: Conditions) -> str:
        """A note on conditions that the rule accepts, but that may not be meant."""
        return ""
