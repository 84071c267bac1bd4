"""Death, selection and birth. The Mesa model and the engine both ask this who dies, and what is born."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from bandit_abm.errors import InputError
from bandit_abm.spec import limits
from bandit_abm.spec.fields import Count, Probability, State
from bandit_abm.spec.notation import Spec
from bandit_abm.spec.parts import Part
from bandit_abm.spec.registry import Named, is_builtin, watched
from bandit_abm.world.evolution.traits import Traits
from bandit_abm.world.seat import Seat

NEVER = 1e15  # agents passed over, where nobody dies


@watched
class Lineage:
    """What evolution keeps on each seat: what its agent passes on, and what the next one there inherits."""

    kind: State[int]  # the number of its agent's group
    cost: State[float]
    traits: State[np.ndarray]
    heir_kind: State[int]
    heir_traits: State[np.ndarray]

    def expect(self, parent: "Lineage") -> None:
        self.heir_kind = parent.kind
        self.heir_traits[:] = parent.traits


def fitness(seat: Seat, t: int) -> float:
    """Its agent's mean reward over its life, less its cost."""
    return seat.total_reward / (t - seat.joined) - seat.lineage.cost


class Evolution(Named, name="evolution"):
    """How agents die and are born."""


class TurnoverEvolution(Evolution):
    """After each step, each agent dies with probability `rate`, and a child of the fittest of `rivals` takes its place.

    With `local`, the rivals are drawn from the dead agent and those that it saw. With probability `mutation`, the
    newborn is of any group, and its parameters are drawn anew.
    """

    rate: Probability = 0.02
    rivals: Count = 2
    mutation: Probability = 0.02
    local: bool = False

    spacing: State[float]  # of deaths among the seats, which is drawn in place of a coin for each
    num_groups: State[int]
    traits: State[Traits]
    rng: State[Generator]

    def select(self, seats: Sequence[Seat], t: int, dead: np.ndarray) -> int:
        """Put in `dead` the index of each seat whose agent dies after step `t`, and return their number.

        Each gets its heir's kind and traits. Nobody is replaced yet, so the dead may be parents too.
        """
        count, i = 0, self.survivors()
        while i < len(seats):
            self.conceive(seats[i], seats, t)
            dead[count] = i
            count, i = count + 1, i + 1 + self.survivors()
        return count

    def survivors(self) -> int:
        """How many agents in a row live on, before the next that dies."""
        return int(min(self.spacing * self.rng.standard_exponential(), NEVER))

    def conceive(self, seat: Seat, seats: Sequence[Seat], t: int) -> None:
        if self.rng.random() < self.mutation:
            seat.lineage.heir_kind = kind = int(self.rng.random() * self.num_groups)
            self.traits.draw(kind, seat.lineage.heir_traits, self.rng)
        elif self.local:
            others = seat.neighbors.who_pulled(seat)
            self.descend(seat, others, len(others) + 1, t)
        else:
            self.descend(seat, seats, len(seats), t)

    def descend(self, seat: Seat, others: Sequence[Seat], pool: int, t: int) -> None:
        """From the fittest of `rivals`, drawn from a pool of the `others` and then the seat itself.

        A tie goes to the first drawn, which is as likely to be one as another.
        """
        fittest, most = 0, -math.inf
        for _ in range(self.rivals):
            i = int(self.rng.random() * pool)
            own = fitness(others[i], t) if i < len(others) else fitness(seat, t)
            if own > most:
                fittest, most = i, own
        if fittest < len(others):
            seat.lineage.expect(others[fittest].lineage)
        else:
            seat.lineage.expect(seat.lineage)

    @classmethod
    def plan(cls, spec: Spec, rules: list[Part], num_arms: int, has_network: bool) -> Part:
        if not is_builtin(spec.cls):
            raise InputError("evolution cannot be a class of your own. Use turnover, or write a subclass of the model.")
        if spec.parameters["local"] and not has_network:
            raise InputError("local=True draws parents from an agent's neighbours, so it needs a network.")
        limits.at_most("rivals", spec.parameters["rivals"], limits.AGENTS)
        rate = spec.parameters["rate"]
        spacing = 0.0 if rate == 1 else -1 / math.log1p(-max(rate, NEVER**-2))
        traits = Traits.plan(rules, num_arms)
        return Part.of(cls, num_arms, **spec.parameters, spacing=spacing, num_groups=len(rules), traits=traits)
