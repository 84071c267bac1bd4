"""A rule's life as a Mesa agent: joining a model, its two phases of a step, and whom it sees."""

import inspect
from typing import TYPE_CHECKING, Any, Self

from mesa.discrete_space import CellAgent

from bandit_abm.errors import InputError
from bandit_abm.spec.fields import derived, does_watch, is_common
from bandit_abm.spec.notation import Spec
from bandit_abm.spec.registry import watched
from bandit_abm.world.seat import Seat


@watched
class Player(CellAgent):
    """`UCBAgent(model, c=0.5)` plays from the model's next step. Its group is its text, unless one is given."""

    if TYPE_CHECKING:  # BanditAgent declares them
        arm: int
        watches: bool
        until: Any

    def __init__(self, model: Any, group: str | None = None, **parameters: Any) -> None:
        rule, label, drawn = self.__dict__.pop("_written", (None, None, None))
        if rule is None:
            rule = Spec(type(self), **parameters)
        elif parameters:
            rule = rule.with_more(parameters)
        self.world_seat: Seat = model.equip(self, rule, label or group or rule.text, drawn)
        super().__init__(model)
        if drawn is None and type(self).__init__ is Player.__init__:  # or its own __init__ has yet to finish
            model.world.start(self, self.world_seat)

    @classmethod
    def from_population(cls, model: Any, rule: Spec, label: str, drawn: dict[str, Any]) -> Self:
        """An agent with the parameters that were written, even if its class's `__init__` does not take them."""
        agent = cls.__new__(cls)
        agent.__dict__["_written"] = rule, label, drawn
        taken = inspect.signature(cls.__init__).parameters if cls.__init__ is not Player.__init__ else ()
        cls.__init__(agent, model, **{name: value for name, value in (rule.given | drawn).items() if name in taken})
        return agent

    def step(self) -> None:
        world, seat = self.model.world, self.world_seat
        if seat.step < 0:
            seat.joined = world.t
            if not seat.started:
                world.start(self, seat)
        if self.until is not seat.until and is_common(type(self), "until"):  # type: ignore[arg-type]
            raise InputError("until cannot change, since a test needs all the results. Give it to a new agent.")
        last_arm = self.arm
        world.greet(seat)
        world.ask(self, seat)
        self.arm, world.chosen[seat] = last_arm, None  # neighbours go on seeing its last arm, until all have chosen

    def advance(self) -> None:
        world, seat = self.model.world, self.world_seat
        if seat.step != world.t:  # it joined after the others had chosen
            return
        if self.cell is None:
            world.inform(self, seat, ())
        else:
            seat.has_looked, world.has_cells = False, True
            seat.watches = does_watch(type(self), self.watches)
            world.inform(self, seat, self.seats_in_sight(world.t))

    def seats_in_sight(self, since: int) -> list[Seat]:
        """Those of the agents on connected cells whose last step is at least `since`. The grid is read as it is now."""
        if (cell := self.cell) is None:
            return []
        return [
            other.world_seat
            for to in cell.connections.values()
            if to is not cell
            for other in to.agents
            if isinstance(other, Player) and other.world_seat.step >= since
        ]

    @property
    def group(self) -> str:
        return self.world_seat.group

    @group.setter
    def group(self, label: str) -> None:
        if not isinstance(label, str):
            raise InputError(f"a group's label must be text, not {label!r}.")
        self.model.add_group(label)
        self.world_seat.group = label
        if self.model.lineages:
            self.model.lineages.relabel(self.world_seat)

    @derived
    def optimal(self) -> float:
        """1 if its last pull was on a best arm, and otherwise 0."""
        return self.world_seat.optimal

    @derived
    def regret(self) -> float:
        return self.world_seat.regret

    @derived
    def stopped_at(self) -> int | None:
        """The step at whose end its `until` test passed, or None."""
        return self.world_seat.stopped_at or None

    @derived
    def total_reward(self) -> float:
        return self.world_seat.total_reward
