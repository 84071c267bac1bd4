"""What an agent sees of its neighbours, and what they see of it. Each seat has one of these."""

from typing import Any

import numpy as np

from bandit_abm.errors import BadAnswerError
from bandit_abm.spec.fields import State, does_watch, fields_of
from bandit_abm.spec.registry import watched
from bandit_abm.world.delivery import Delivery
from bandit_abm.world.seat import Seat

NUMBERS: Any = (float, int, np.number, np.bool)


@watched
class NoNeighbors:
    """For an agent that is on no network."""

    seen: State[list[Seat]] = ()  # type: ignore[assignment]
    watches: State[bool]
    sender: State[int] = -1

    def who_pulled(self, seat: Seat) -> list[Seat]:
        return self.seen

    def count_pulls(self, agent: Any) -> None:
        pass

    def report(self, agent: Any, seat: Seat, delivery: Delivery) -> None:
        pass

    def show(self, agent: Any) -> None:
        pass

    def arms(self, agent: Any) -> np.ndarray:
        return np.zeros(0, int)

    def rewards(self, agent: Any) -> np.ndarray:
        return np.zeros(0)

    signals = rewards


@watched
class Neighbors:
    seen: State[list[Seat]] = ()  # type: ignore[assignment]
    num_seen: State[int]  # in the latest step
    watches: State[bool] = True
    sender: State[int] = -1
    shown_arm: State[int] = -1  # its own, as the last step ended
    shown_reward: State[float]

    def who_pulled(self, seat: Seat) -> list[Seat]:
        """The neighbours of this seat that pulled in the same step."""
        return self.seen

    def count_pulls(self, agent: Any) -> None:
        """Tell the agent what its neighbours chose."""
        if self.num_seen > 0 or len(self.seen) > 0:
            counts, self.num_seen = agent.neighbor_counts, len(self.seen)
            counts[:] = 0.0
            for other in self.seen:
                counts[other.arm] += 1.0

    def report(self, agent: Any, seat: Seat, delivery: Delivery) -> None:
        """Give the agent its neighbours' results, of the step that is being delivered."""
        if not self.watches:
            return
        own = seat.collided_in_view
        for sender, other in enumerate(self.seen):
            if delivery.has_result(other):
                self.sender, pull = sender, delivery.result_of(other)
                seat.put_in_view(pull)
                seat.collided_in_view = pull.collided > 0
                agent.observe(pull.arm, float(pull.reward))
                agent.stopping_test.add(pull.arm, pull.reward)
        seat.put_in_view(seat)
        seat.collided_in_view = own

    def show(self, agent: Any) -> None:
        """Fix what its neighbours see of it, until the next step ends."""
        self.shown_arm, self.shown_reward = agent.arm, agent.reward


@watched
class GridNeighbors(Neighbors):
    """Those on the cells that an agent's own is connected to, as Mesa's grid is in that step."""

    shown_signal: State[Any] = 0.0
    in_sight: State[Any] = None  # each neighbour's arm, reward and signal, once the rule has asked for them

    def who_pulled(self, seat: Seat) -> list[Seat]:
        return seat.agent.seats_in_sight(seat.step)

    def count_pulls(self, agent: Any) -> None:
        self.seen, self.in_sight = self.who_pulled(agent.world_seat), None
        self.watches = does_watch(type(agent), agent.watches)
        super().count_pulls(agent)

    def show(self, agent: Any) -> None:
        super().show(agent)
        self.shown_signal = agent.signal if isinstance(agent.signal, NUMBERS) else message_of(agent)
        self.seen, self.in_sight = [], None  # or pickle would follow seat after seat, too deep

    def arms(self, agent: Any) -> np.ndarray:
        return self.look(agent)[0].copy()

    def rewards(self, agent: Any) -> np.ndarray:
        return self.look(agent)[1].copy()

    def signals(self, agent: Any) -> np.ndarray:
        entries = self.look(agent)
        if isinstance(entries[2], list):  # only a rule that reads them needs them to fit together
            entries[2] = stacked(entries[2], agent)
        return entries[2].copy()

    def look(self, agent: Any) -> list[Any]:
        if self.in_sight is None:
            # Those who have yet to pull come last, so that `sender` counts the others alone.
            seats = sorted(agent.seats_in_sight(-1), key=lambda other: other.step != agent.model.world.t)
            others = [seat.neighbors for seat in seats]
            self.in_sight = [
                np.array([other.shown_arm for other in others], int),
                np.array([other.shown_reward for other in others], float),
                [other.shown_signal for other in others],
            ]
        return self.in_sight


def message_of(agent: Any) -> Any:
    """What is shown of a signal that is not one number. The world keeps its shape, for those who have set none."""
    signal, field, world = agent.signal, fields_of(agent.__class__).get("signal"), agent.model.world
    if not isinstance(signal, np.ndarray) and (field is None or field.kind == "other"):
        return 0.0  # its class has another use for the name
    if signal is None:
        if field and field.kind == "array":
            world.signal_shape = world.signal_shape or (agent.num_arms,)
        return 0.0
    try:
        message = np.array(signal, float)
    except (TypeError, ValueError):
        return repr(signal)
    world.signal_shape = message.shape
    return message


def stacked(signals: list[Any], reader: Any) -> np.ndarray:
    """A row for each signal. A plain 0, which is what every agent starts with, fits any shape."""
    problem = f"{type(reader).__name__} reads neighbor_signals, and"
    for text in (signal for signal in signals if isinstance(signal, str)):
        raise BadAnswerError(f"{problem} a signal is {text:.60}. Set it to a number, or to an array of numbers.")
    shapes = {getattr(signal, "shape", ()) for signal in signals if isinstance(signal, np.ndarray) or signal != 0}
    if len(shapes) > 1:
        raise BadAnswerError(f"{problem} they have the shapes {sorted(shapes)}. Give every signal the same shape.")
    rows = np.zeros((len(signals), *(shapes.pop() if shapes else reader.model.world.signal_shape)))
    for i, signal in enumerate(signals):
        rows[i] = signal
    return rows
