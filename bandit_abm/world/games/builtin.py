"""The built-in games."""

from typing import Any

import numpy as np

from bandit_abm.errors import InputError, counted
from bandit_abm.measures.base import measure
from bandit_abm.spec.fields import PerArm, Positive, Probability
from bandit_abm.spec.notation import Spec
from bandit_abm.world.arms.base import Arms
from bandit_abm.world.games.base import GameArms
from bandit_abm.world.games.payment import NEARLY

MOST_EXPONENT = 600


class MatrixArms(GameArms):
    """A symmetric matrix game. An arm's mean is the entry of `payoffs` in its row and the other's column.

    That is averaged over those it meets, and is 0 if it meets nobody.

    Attributes:
        payoffs: The row player's payoffs, as a square matrix. The default is a prisoner's dilemma.
        names: A name for each row, such as ["C", "D"].
        noise: The standard deviation of a reward, as in `GameArms`.
        among: Whom an agent meets, as in `GameArms`.
    """

    payoffs: np.ndarray = ((3, 0), (5, 1))  # type: ignore[assignment]
    names: list[str] | None = None  # type: ignore[assignment]

    def means_given(self, others: np.ndarray) -> np.ndarray:
        return (self.payoffs * others).sum(-1) / max(others.sum(), 1.0)

    @classmethod
    def starting_values(cls, spec: Spec) -> dict[str, Any]:
        values, payoffs = super().starting_values(spec), np.array(spec.parameters["payoffs"], float)
        if payoffs.ndim != 2 or len(payoffs) != payoffs.shape[1] or not payoffs.size:
            shape = " by ".join(map(str, payoffs.shape)) if payoffs.ndim > 1 else "a single row"
            raise InputError(f"payoffs must be square, such as [[3, 0], [5, 1]], and this is {shape}.")
        if len(names := values["names"] or tuple(map(str, range(len(payoffs))))) != len(payoffs):
            raise InputError(f"there are {counted(len(names), 'name')} for {counted(len(payoffs), 'row')}.")
        return values | {"payoffs": payoffs, "names": names}


class CongestionArms(GameArms):
    """A congestion game. An arm pays its given mean, minus `cost` times the share of those it meets who are on it.

    A negative cost rewards company.

    Attributes:
        means: What each arm pays an agent who has it alone, as a list or as a dict from names to means.
        cost: What an agent loses if all whom it meets are on its arm.
        noise: The standard deviation of a reward, as in `GameArms`.
        among: Whom an agent meets, as in `GameArms`.
    """

    means: PerArm = (1, 0.8, 0.5)
    cost: float = 1
    _reads_means = True

    def means_given(self, others: np.ndarray) -> np.ndarray:
        return self.means - self.cost * others / max(others.sum(), 1.0)

    @classmethod
    def starting_values(cls, spec: Spec) -> dict[str, Any]:
        given = Arms.starting_values(spec)
        return super().starting_values(spec) | {name: given[name] for name in ("means", "names") if name in given}


class ElFarolArms(GameArms):
    """Arthur's (1994) El Farol bar. `stay` pays 0, and `go` pays 1 or, if the bar is crowded, -1.

    It is crowded if those who go are more than the share `capacity` of the agent and those it meets.

    Attributes:
        capacity: The largest share who can go without crowding the bar.
        noise: The standard deviation of a reward, as in `GameArms`.
        among: Whom an agent meets, as in `GameArms`.
    """

    names = ("stay", "go")

    capacity: Probability = 0.6

    def means_given(self, others: np.ndarray) -> np.ndarray:
        has_room = (others[1] + 1) / (others[0] + others[1] + 1) <= self.capacity + NEARLY
        return np.array([0.0, 1.0 if has_room else -1.0])

    @measure(is_share=True, is_percent=True)
    def attendance(self) -> float:
        """Measure the share of the agents who went to the bar in this step."""
        return self._crowd[1] / max(self._crowd[0] + self._crowd[1], 1.0)


class PricingArms(GameArms):
    """Bertrand competition: sellers each pick one of the `prices`, and face logit demand.

    The price p pays (p - `cost`) w(p) / (1 + w(p) + the sum of w over its rivals' prices), where
    w(p) = exp((`quality` - p) / `differentiation`).

    Attributes:
        prices: The prices that a seller may charge, each of which is an arm.
        quality: What the product is worth to a buyer, against 0 for buying nothing.
        cost: The cost of making one unit.
        differentiation: How much the products differ. The lower it is, the more buyers go to the cheapest seller.
        noise: The standard deviation of a reward, as in `GameArms`.
        among: Whom an agent meets, as in `GameArms`.
    """

    prices: np.ndarray = (1.4, 1.5, 1.6, 1.7, 1.8, 1.9, 2.0)  # type: ignore[assignment]
    quality: float = 2
    cost: float = 1
    differentiation: Positive = 0.25

    def means_given(self, others: np.ndarray) -> np.ndarray:
        appeal = np.exp((self.quality - self.prices) / self.differentiation)
        return (self.prices - self.cost) * (appeal / (appeal + (1 + (appeal * others).sum())))

    @measure
    def price(self) -> float:
        """Measure the mean of the prices that were charged in this step."""
        sellers = self._crowd.sum()
        return (self.prices * self._crowd).sum() / sellers if sellers else np.nan

    @classmethod
    def starting_values(cls, spec: Spec) -> dict[str, Any]:
        values, prices = super().starting_values(spec), np.array(spec.parameters["prices"], float)
        if prices.ndim != 1 or not 0 < len(prices) == len(set(prices.tolist())):
            raise InputError("prices must be a list of different numbers, such as [1.4, 1.7, 2.0].")
        if values["quality"] - prices.min() > MOST_EXPONENT * values["differentiation"]:
            raise InputError("differentiation is so small, beside quality minus the lowest price, that w overflows.")
        return values | {"prices": prices, "names": tuple(f"{price:.12g}" for price in prices)}
