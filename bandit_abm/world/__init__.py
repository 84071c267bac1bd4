"""What agents play in: arms, drift, late rewards, networks and collisions. All plain Python."""

from bandit_abm.world.arms import Arms, BernoulliArms, BinomialArms, GaussianArms
from bandit_abm.world.drift import Drift
from bandit_abm.world.networks import Network
from bandit_abm.world.table import TableArms

__all__ = ["Arms", "BernoulliArms", "BinomialArms", "Drift", "GaussianArms", "Network", "TableArms"]
