"""The class that every game extends."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.random import Generator

from bandit_abm.errors import InputError, caused
from bandit_abm.spec.fields import NonNegative, PerArm, State, derived
from bandit_abm.spec.notation import Spec, blaming
from bandit_abm.spec.parts import Part
from bandit_abm.spec.registry import users_members
from bandit_abm.world.arms.base import Arms, GaussianArms, checked_names
from bandit_abm.world.arms.payout import Payout
from bandit_abm.world.games.checks import check_drift, random_play
from bandit_abm.world.games.payment import PAYMENTS
from bandit_abm.world.networks.wiring import Wiring
from bandit_abm.world.seat import Seat


class GameArms(Arms, abstract=True):
    """The base class of repeated games, in which an arm is an action whose mean depends on the others' choices.

    To write a game, subclass it and define `means_given`. With `BernoulliArms` as a second parent, a pull pays 0 or 1.
    All agents choose at once, and regret is measured from each one's best reply to the others.

    Attributes:
        names: The arms' names, which a class may set. They give the number of arms, or else `num_arms` does.
        noise: The standard deviation of Normal noise on each reward.
        among: Whom an agent meets: "all" the others, its "neighbors" on the network, or one partner in random
            "pairs", which are drawn anew in each step.
        choices: Each player's arm in this step, or -1 for one who has left.
        means: While a pull is paid, the entry of its arm is the mean that the agent faces.
    """

    means: State[PerArm]
    noise: NonNegative = 0
    among: Literal["all", "neighbors", "pairs"] = "all"
    choices: State[np.ndarray] = np.zeros(0, int)
    _player: State[int]
    _is_personal: State[bool]  # whether the latest means depended on the player
    _parent_pays: State[bool]
    _may_be_parameters = ("names",)
    _reads_means = False  # a built-in game says so, and a user's code shows it

    def means_given(self, others: np.ndarray) -> np.ndarray:
        """Return the mean that each arm would pay one agent.

        It must change nothing, since agents in the same position share one call. Where players differ, it may read
        `player` and `choices`.

        Args:
            others: For each arm, how many of those that the agent meets pulled it, as floats.
        """
        raise NotImplementedError

    def draw(self, rng: Generator) -> None:
        """Set whatever differs from run to run. By default it does nothing."""

    def pay(self, arm: int, rng: Generator) -> float:
        """Return the mean that the agent faces plus `noise`, or else what a second parent pays for that mean."""
        if self._parent_pays:
            return super().pay(arm, rng)
        return self.means[arm] + self.noise * rng.standard_normal() if self.noise > 0 else self.means[arm]

    @derived
    def player(self) -> int:
        """In `means_given`, the number of the agent in question, from 0 in the population's order."""
        self._is_personal = True
        return self._player

    def note_choices(self, seats: Sequence[Seat]) -> None:
        """Set `choices` and count the crowd, before anyone is paid. The model calls it."""
        if len(seats) > 0 and seats[len(seats) - 1].place >= len(self.choices):
            self.choices = np.zeros(seats[len(seats) - 1].place + 1, np.int64)
        if len(seats) < len(self.choices):
            self.choices[:] = -1
        self._crowd[:] = 0.0
        for seat in seats:
            self.choices[seat.place] = seat.arm
            self._crowd[seat.arm] += 1.0

    def note_crowd(self, seats: Sequence[Seat]) -> None:
        """Do nothing, since `note_choices` has counted the crowd."""

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "among" and vars(self).get(name, value) != value:
            raise InputError("among cannot change during a run. Give it to a new model.")
        object.__setattr__(self, name, value)

    @classmethod
    def plan(cls, spec: Spec, num_arms: int | None, mean_reward: float, std_dev: float) -> tuple[Part, Payout]:
        with blaming(cls.notation_name):
            cls.starting_values(spec)  # so that its errors name the game
        if std_dev != 1 and not issubclass(cls, GaussianArms):
            raise caused(
                "std_dev in a game",
                "std_dev has no effect on a game.",
                f"Write {cls.notation_name}(noise={std_dev:g}).",
            )
        part, payout = super().plan(spec, num_arms, mean_reward, std_dev)
        part.values["_crowd"] = np.zeros(payout.num_arms)
        return part, replace(payout, is_game=True)

    @classmethod
    def starting_values(cls, spec: Spec) -> dict[str, Any]:
        values, parent_pays = spec.parameters, super().pay is not Arms.pay
        is_plain = cls.pay is GameArms.pay and not parent_pays
        if values["noise"] and (parent_pays or not (is_plain or {"noise", "pay"} & users_members(cls)[1])):
            raise InputError("noise has no effect, since the class or its other parent has a pay of its own.")
        family = cls.family or ("gaussian" if is_plain else None)
        own = {"family": family, "draws_means": True, "means": None, "_parent_pays": parent_pays}
        names = checked_names(values.get("names", cls.names) or ())
        return values | own | {"names": names} | ({} if parent_pays else {"sd": values["noise"]})

    @classmethod
    def plan_players(cls, arms: Part, payout: Payout, count: int, wiring: Wiring | None, drift: Spec | None) -> Payout:
        among = arms.values["among"]
        if count < 2:
            raise caused(
                "lone player", f"{payout.text} is a game, and needs two agents or more.", "Write a count, as in 2*ucb."
            )
        if among == "neighbors" and not wiring:
            raise caused("no network", "among='neighbors' needs a network.", "Add one, such as network='cycle'.")
        if drift:
            check_drift(drift, cls, payout.text)
        arms.values["choices"] = np.full(count, -1)
        met = np.full(count, 1 if among == "pairs" else count - 1)
        if wiring and among == "neighbors":
            met = np.diff(wiring.graph(0, 0)[1]["starts"])[wiring.places(0, range(1))[0]]
        means = random_play(arms, payout, met)
        noise = np.hypot(payout.noise, means.std()) if payout.family == "gaussian" else payout.noise
        centre = float(means.mean())
        sd = np.sqrt(centre * (1 - centre) / payout.trials) if payout.family == "bernoulli" else noise.mean()
        return replace(payout, noise=noise, scale=lambda: (centre, float(sd or means.std()) or 1.0))

    @classmethod
    def plan_payment(cls, arms: Part, payout: Payout, collisions: str | None) -> Part:
        if collisions:
            raise InputError("collisions cannot be used with a game, whose means_given says what a shared arm pays.")
        return PAYMENTS[arms.values["among"]].plan(payout)
