"""A rule's life as a Mesa agent: joining a model, its two phases of a step, and whom it sees."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from mesa.discrete_space import CellAgent

from bandit_abm.errors import InputError
from bandit_abm.spec.fields import derived, is_common
from bandit_abm.spec.parts import Commons, Part
from bandit_abm.spec.registry import watched
from bandit_abm.world.neighbors import GridNeighbors
from bandit_abm.world.seat import Seat


@watched
class Player(CellAgent):
    """The Mesa side of `BanditAgent`, whose docstring describes the arguments."""

    if TYPE_CHECKING:  # BanditAgent declares them
        until: Any
        stopping_test: Any

    _is_acting = False  # whether the model is calling its rule. Anyone else who calls is an onlooker

    def __init__(self, model: Any, group: str | None = None, **parameters: Any) -> None:
        is_by_hand = model.world.entry.recipe is None
        self.world_seat: Seat = model.world.entry.equip(self, group, parameters)
        self._until = self.until
        super().__init__(model)
        if is_by_hand and type(self).__init__ is Player.__init__:  # or its own __init__ has yet to finish
            self._begin()

    def _as_itself(self, call: Callable[..., Any], *arguments: Any) -> Any:
        was_acting, self._is_acting = self._is_acting, True
        try:
            return call(*arguments)
        finally:
            self._is_acting = was_acting

    def _begin(self) -> None:
        self._as_itself(self.model.world.start, self, self.world_seat)

    def step(self) -> None:
        """Choose an arm. The model calls it in each step, and the choice becomes `arm` once all have chosen."""
        world, seat = self.model.world, self.world_seat
        if seat.step < 0:
            seat.joined = world.t
            if not seat.started:
                self._begin()
        if self.until is not self._until and is_common(type(self), "until"):  # type: ignore[arg-type]
            raise InputError("until cannot change, since a test needs all the results. Give it to a new agent.")
        world.greet(seat)
        self._as_itself(world.ask, self, seat)
        world.pending[seat] = None

    def advance(self) -> None:
        """Learn from the results that are due. The model calls it once the step's pulls have been paid."""
        world, seat = self.model.world, self.world_seat
        if seat.step == world.t:  # or it joined after the others had chosen
            self._as_itself(world.inform, self, seat)

    @CellAgent.cell.setter  # type: ignore[attr-defined]
    def cell(self, cell: Any) -> None:
        CellAgent.cell.fset(self, cell)  # type: ignore[attr-defined]
        if cell is not None:
            self._last_cell = cell  # for the results, which give a dead agent's node too
            if not isinstance(self.world_seat.neighbors, GridNeighbors):
                self.world_seat.neighbors = Part.of(GridNeighbors, 0).build(Commons())
                self.world_seat.neighbors.show(self)

    def seats_in_sight(self, since: int) -> list[Seat]:
        """Return the seats of the agents now on connected cells, whose last step is at least `since`."""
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
        """The label of its group. Setting it moves the agent to that group."""
        return self.world_seat.group

    @group.setter
    def group(self, label: str) -> None:
        if not isinstance(label, str):
            raise InputError(f"a group's label must be text, not {label!r}.")
        self.model.world.entry.add_columns(self, label)
        self.world_seat.group = label
        self.model.lineages.relabel(self.world_seat)

    @derived
    def optimal(self) -> float:
        """It is 1 if the agent's last pull was on a best arm, and otherwise 0."""
        return self.world_seat.optimal

    @derived
    def regret(self) -> float:
        """Its cumulative regret, which is the best true mean minus that of its arm, summed over its steps."""
        return self.world_seat.regret

    @derived
    def stopped_at(self) -> int | None:
        """The step at whose end its `until` test passed, or None."""
        return self.stopping_test.stopped_at or None

    @derived
    def total_reward(self) -> float:
        """The sum of all that its pulls have paid, including rewards that have yet to reach it."""
        return self.world_seat.total_reward
