"""Payment as if the arms were equal, which shows how often a test finds a difference where there is none."""

from typing import Any

from numpy.random import Generator

from bandit_abm.spec.parts import Part
from bandit_abm.spec.registry import watched
from bandit_abm.world.payment.alone import Payment
from bandit_abm.world.payment.contexts import ContextPayment


@watched
class LevelledPayment(Payment):
    """Every arm pays as if it had the first one's mean."""

    def draw(self, arms: Any, arm: int, rng: Generator) -> float:
        if self.lowest_reward == 0:  # a shift would leave the family's range
            return super().draw(arms, 0, rng)
        return super().draw(arms, arm, rng) + float(arms.means[0] - arms.means[arm])


@watched
class LevelledContextPayment(LevelledPayment, ContextPayment):
    """The same, for each visitor."""


def levelled(payment: Part) -> Part:
    return Part(LevelledContextPayment if payment.cls is ContextPayment else LevelledPayment, payment.values)
