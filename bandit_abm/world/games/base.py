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
    """Subclass it, and define `means_given`. With `BernoulliArms` as a second parent, a pull pays 0 or 1.

    `names` names the arms. Where players differ, `means_given` may read `self.player` and `self.choices`.
    """

    means: State[PerArm]  # while a pull is paid, its own arm's is the one that it faces
    noise: NonNegative = 0
    among: Literal["all", "neighbors", "pairs"] = "all"
    choices: State[np.ndarray] = np.zeros(0, int)  # each player's arm in this step, or -1
    _player: State[int]
    _is_personal: State[bool]  # whether the latest means depended on the player
    _parent_pays: State[bool]
    _may_be_parameters = ("names",)
    _reads_means = False  # a built-in game says so, and a user's code shows it

    def means_given(self, others: np.ndarray) -> np.ndarray:
        """Each arm's mean for one agent. `others` has, for each arm, how many of those it meets pulled it."""
        raise NotImplementedError

    def draw(self, rng: Generator) -> None:
        """Set what differs from run to run."""

    def pay(self, arm: int, rng: Generator) -> float:
        if self._parent_pays:
            return super().pay(arm, rng)
        return self.means[arm] + self.noise * rng.standard_normal() if self.noise > 0 else self.means[arm]

    @derived
    def player(self) -> int:
        """The number of the agent in question, from 0 in the population's order."""
        self._is_personal = True
        return self._player

    def note_choices(self, seats: Sequence[Seat]) -> None:
        if len(seats) > 0 and seats[len(seats) - 1].place >= len(self.choices):
            self.choices = np.zeros(seats[len(seats) - 1].place + 1, np.int64)
        if len(seats) < len(self.choices):
            self.choices[:] = -1
        self._crowd[:] = 0.0
        for seat in seats:
            self.choices[seat.place] = seat.arm
            self._crowd[seat.arm] += 1.0

    def note_crowd(self, seats: Sequence[Seat]) -> None:
        """It is known before anyone is paid."""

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
