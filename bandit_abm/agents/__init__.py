"""The rules by which agents choose and learn. Defining a subclass of `BanditAgent` registers it."""

from bandit_abm.agents.base import BanditAgent, Conditions
from bandit_abm.agents.greedy import EpsilonGreedyAgent, GreedyAgent
from bandit_abm.agents.kl_ucb import KLUCBAgent
from bandit_abm.agents.policy import Exp3Agent, GradientAgent
from bandit_abm.agents.posterior import BayesGreedyAgent, ThompsonAgent
from bandit_abm.agents.softmax import ConformistAgent, SoftmaxAgent
from bandit_abm.agents.split import ExploreThenCommitAgent, RandomAgent
from bandit_abm.agents.ucb import MOSSAgent, UCBAgent, UCBTunedAgent

__all__ = [
    "BanditAgent",
    "BayesGreedyAgent",
    "Conditions",
    "ConformistAgent",
    "EpsilonGreedyAgent",
    "Exp3Agent",
    "ExploreThenCommitAgent",
    "GradientAgent",
    "GreedyAgent",
    "KLUCBAgent",
    "MOSSAgent",
    "RandomAgent",
    "SoftmaxAgent",
    "ThompsonAgent",
    "UCBAgent",
    "UCBTunedAgent",
]
