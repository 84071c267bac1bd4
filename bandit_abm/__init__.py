"""Populations of learning agents on multi-armed bandits, on Mesa."""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

# Names load on first use, so that `bandit-abm --help` does not wait for Mesa.
_EXPORTS = {
    "agents": """BanditAgent BayesGreedyAgent BayesUCBAgent ConformistAgent CopierAgent CusumUCBAgent EliminationAgent
        EpsilonGreedyAgent Exp3Agent ExploreThenCommitAgent GradientAgent GreedyAgent IMEDAgent IndexAgent KalmanAgent
        KLUCBAgent LinGreedyAgent LinThompsonAgent LinUCBAgent MOSSAgent RandomAgent SoftmaxAgent ThompsonAgent
        TopTwoAgent UCBAgent UCBTunedAgent FixedAgent MCTopMAgent MusicalChairsAgent""",
    "world": """Arms BernoulliArms BinomialArms ContextualArms Drift GaussianArms LinearArms LogisticArms SegmentsArms
        GameArms CongestionArms ElFarolArms MatrixArms PricingArms""",
    "world.arms.labelled": "labelled",
    "world.arms.table": "table",
    "measures.base": "measure",
    "errors": "InputError",
    "spec.fields": "Each NonNegative PerArm Positive Probability State Uniform",
    "spec.notation": "Spec",
    "population": "Group Population",
    "model": "TestbedModel",
    "experiments.compare": "compare",
    "experiments.result": "Result",
    "logs.fitting": "fit",
    "logs.evaluation": "evaluate",
    "logs.allocation": "allocate",
    "studies.run": "run_study",
    "studies.tables": "load_study",
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names.split()}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
