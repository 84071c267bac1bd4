"""Games: arms whose means depend on what the other agents chose."""

from bandit_abm.world.games.payment import GamePayment

__all__ = ["GamePayment"]
