"""What agents play in: arms, contexts, drift, late rewards, networks, collisions and games. All plain Python."""

# The manual and the page list the arms in this order.
# isort: off
from bandit_abm.world.arms.base import Arms, BernoulliArms, BinomialArms, GaussianArms
from bandit_abm.world.arms.table import TableArms
from bandit_abm.world.arms.contextual import ContextualArms, LinearArms, LogisticArms, SegmentsArms
from bandit_abm.world.arms.labelled import LabelledArms
from bandit_abm.world.games.base import GameArms
from bandit_abm.world.games.builtin import CongestionArms, ElFarolArms, MatrixArms, PricingArms
from bandit_abm.world.arms.drift import Drift
from bandit_abm.world.networks.graphs import Network
# isort: on

__all__ = [
    "Arms",
    "BernoulliArms",
    "BinomialArms",
    "CongestionArms",
    "ContextualArms",
    "Drift",
    "ElFarolArms",
    "GameArms",
    "GaussianArms",
    "LabelledArms",
    "LinearArms",
    "LogisticArms",
    "MatrixArms",
    "Network",
    "PricingArms",
    "SegmentsArms",
    "TableArms",
]
