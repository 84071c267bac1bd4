"""One choice of one agent, as an onlooker sees it. Nothing here knows any rule, so it holds for a user's too."""

from collections.abc import Callable, Container, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import numpy as np

from bandit_abm.agents import chances
from bandit_abm.agents.linear import LinearAgent
from bandit_abm.world.games import GamePayment

DRAWS = 400  # for a standard error of at most 0.025, in a few hundredths of a second
HELPERS = ("any_arm", "best")


class Decision:
    """Made just before the choice. With `estimate`, it has the chances even if the rule does not state them."""

    def __init__(self, agent: Any, estimate: bool = False) -> None:
        self.agent, self.had_stopped = agent, bool(agent.stopping_test.stopped_at)
        self.meaning, *numbers = agent.beliefs()
        self.estimates, self.lows, self.highs = (np.array(each, float) for each in numbers)
        self.untried = agent.counts == 0
        self.is_exact = self.had_stopped or chances.are_exact(type(agent))
        self.chances: np.ndarray | None = None
        if self.is_exact:
            self.chances = chances.estimate(agent) if self.had_stopped else agent.choice_probabilities()
        elif estimate:
            with suppress(Exception):  # an agent that cannot be copied can still play
                self.chances = chances.estimate(agent, DRAWS)
        self.calls: list[tuple[str, int, np.ndarray | None]] = []  # each helper's name, its answer and its scores
        self.read_context = False
        self.faced: np.ndarray | None = None  # in a game, each arm's mean, given what the others then chose

    @property
    def was_random(self) -> bool:
        return self._settled_by("any_arm")

    @property
    def scores(self) -> np.ndarray | None:
        """The score of each arm, if it simply took the best."""
        scores = self.calls[0][2] if self._settled_by("best") else None
        if scores is None or scores.shape != self.estimates.shape:
            return None
        return self.agent.as_rewards(scores) if isinstance(self.agent, LinearAgent) else scores  # as its beliefs are

    def _settled_by(self, helper: str) -> bool:
        """A rule that asks twice, or pulls another arm than it was given, did more than the helper did."""
        return not self.had_stopped and [call[:2] for call in self.calls] == [(helper, self.agent.arm)]

    def witness(self, choose: Callable[[], None]) -> None:
        """Note the calls of `any_arm` and `best`, unless the rule uses those names for something of its own."""
        with ExitStack() as stack:
            stack.enter_context(replaced(self.agent.world_seat, "context_in_view", self._context))
            for name in HELPERS:
                if name not in vars(self.agent) and callable(getattr(type(self.agent), name)):
                    stack.enter_context(replaced(self.agent, name, self._noting(name)))
            choose()

    def _context(self) -> np.ndarray:
        self.read_context, seat = True, self.agent.world_seat
        return type(seat).context_in_view(seat)

    def _noting(self, name: str) -> Callable[..., int]:
        helper = getattr(self.agent, name)

        def noted(*arguments: Any, **keywords: Any) -> int:
            arm = helper(*arguments, **keywords)
            self.calls.append((name, arm, np.array(arguments[0]) if name == "best" and arguments else None))
            return arm

        return noted


@contextmanager
def witnessed(world: Any, noted: Container[int], estimated: int | None) -> Iterator[dict[int, Decision]]:
    """The step's decisions, by seat. Each begins when its agent is greeted, since only then has it a context."""
    decisions, greet, ask, pay = {}, world.greet, world.ask, world.pay

    def greeted(seat: Any) -> None:
        greet(seat)
        if seat.place in noted:
            decisions[seat.place] = Decision(seat.agent, estimate=seat.place == estimated)

    def asked(agent: Any, seat: Any) -> None:
        decisions[seat.place].witness(lambda: ask(agent, seat)) if seat.place in noted else ask(agent, seat)

    def paid() -> None:
        pay()
        for i in decisions if isinstance(world.payment, GamePayment) else ():
            decisions[i].faced = world.payment.means_for(world.seats, i, world.arms).astype(float)

    with replaced(world, "greet", greeted), replaced(world, "ask", asked), replaced(world, "pay", paid):
        yield decisions


@contextmanager
def replaced(thing: Any, name: str, method: Callable[..., Any]) -> Iterator[None]:
    vars(thing)[name] = method
    try:
        yield
    finally:
        if vars(thing)[name] is method:  # it may have put a value of its own there meanwhile
            del vars(thing)[name]
