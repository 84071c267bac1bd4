"""The rules by which agents choose and learn. Defining a subclass of `BanditAgent` registers it."""

# The manual and the page list the rules in this order.
# isort: off
from bandit_abm.agents.base import BanditAgent, Conditions
from bandit_abm.agents.greedy import EpsilonGreedyAgent, GreedyAgent
from bandit_abm.agents.ucb import IndexAgent, MOSSAgent, UCBAgent, UCBTunedAgent
from bandit_abm.agents.kl_ucb import KLUCBAgent
from bandit_abm.agents.imed import IMEDAgent
from bandit_abm.agents.cusum import CusumUCBAgent
from bandit_abm.agents.gradient import Exp3Agent, GradientAgent
from bandit_abm.agents.thompson import BayesGreedyAgent, ThompsonAgent
from bandit_abm.agents.bayes_ucb import BayesUCBAgent
from bandit_abm.agents.top_two import TopTwoAgent
from bandit_abm.agents.softmax import KalmanAgent, RescorlaWagnerAgent, SoftmaxAgent
from bandit_abm.agents.social import ConformistAgent, CopierAgent
from bandit_abm.agents.sharing import MCTopMAgent, MusicalChairsAgent
from bandit_abm.agents.ab_test import ExploreThenCommitAgent, FixedAgent, RandomAgent
from bandit_abm.agents.elimination import EliminationAgent
from bandit_abm.agents.linear import LinGreedyAgent, LinThompsonAgent, LinUCBAgent
# isort: on

__all__ = [
    "BanditAgent",
    "BayesGreedyAgent",
    "BayesUCBAgent",
    "Conditions",
    "ConformistAgent",
    "CopierAgent",
    "CusumUCBAgent",
    "EliminationAgent",
    "EpsilonGreedyAgent",
    "Exp3Agent",
    "ExploreThenCommitAgent",
    "FixedAgent",
    "GradientAgent",
    "GreedyAgent",
    "IMEDAgent",
    "IndexAgent",
    "KLUCBAgent",
    "KalmanAgent",
    "LinGreedyAgent",
    "LinThompsonAgent",
    "LinUCBAgent",
    "MCTopMAgent",
    "MOSSAgent",
    "MusicalChairsAgent",
    "RandomAgent",
    "RescorlaWagnerAgent",
    "SoftmaxAgent",
    "ThompsonAgent",
    "TopTwoAgent",
    "UCBAgent",
    "UCBTunedAgent",
]
