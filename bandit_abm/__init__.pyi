"""The public names. Editors read them here, and `__init__.py` loads each on first use."""

from .agents import (
    BanditAgent as BanditAgent,
    BayesGreedyAgent as BayesGreedyAgent,
    BayesUCBAgent as BayesUCBAgent,
    ConformistAgent as ConformistAgent,
    CopierAgent as CopierAgent,
    CusumUCBAgent as CusumUCBAgent,
    EliminationAgent as EliminationAgent,
    EpsilonGreedyAgent as EpsilonGreedyAgent,
    Exp3Agent as Exp3Agent,
    ExploreThenCommitAgent as ExploreThenCommitAgent,
    FixedAgent as FixedAgent,
    GradientAgent as GradientAgent,
    GreedyAgent as GreedyAgent,
    IMEDAgent as IMEDAgent,
    IndexAgent as IndexAgent,
    KalmanAgent as KalmanAgent,
    KLUCBAgent as KLUCBAgent,
    LinGreedyAgent as LinGreedyAgent,
    LinThompsonAgent as LinThompsonAgent,
    LinUCBAgent as LinUCBAgent,
    MCTopMAgent as MCTopMAgent,
    MOSSAgent as MOSSAgent,
    MusicalChairsAgent as MusicalChairsAgent,
    RandomAgent as RandomAgent,
    RescorlaWagnerAgent as RescorlaWagnerAgent,
    SoftmaxAgent as SoftmaxAgent,
    ThompsonAgent as ThompsonAgent,
    TopTwoAgent as TopTwoAgent,
    UCBAgent as UCBAgent,
    UCBTunedAgent as UCBTunedAgent,
)
from .dashboard.notebook import Page as Page
from .errors import InputError as InputError
from .experiments.batch import batch_run as batch_run
from .experiments.compare import compare as compare
from .experiments.result import Result as Result
from .logs.allocation import allocate as allocate
from .logs.evaluation import evaluate as evaluate
from .logs.fitting.fit import fit as fit
from .measures.base import measure as measure
from .model import TestbedModel as TestbedModel
from .population import Group as Group, Population as Population
from .spec.fields import (
    Each as Each,
    NonNegative as NonNegative,
    PerArm as PerArm,
    Positive as Positive,
    Probability as Probability,
    State as State,
    Uniform as Uniform,
)
from .spec.notation import Spec as Spec
from .studies.run import run_study as run_study
from .studies.tables import load_study as load_study
from .world import (
    Arms as Arms,
    BernoulliArms as BernoulliArms,
    BinomialArms as BinomialArms,
    CongestionArms as CongestionArms,
    ContextualArms as ContextualArms,
    Drift as Drift,
    ElFarolArms as ElFarolArms,
    GameArms as GameArms,
    GaussianArms as GaussianArms,
    LinearArms as LinearArms,
    LogisticArms as LogisticArms,
    MatrixArms as MatrixArms,
    PricingArms as PricingArms,
    SegmentsArms as SegmentsArms,
)
from .world.arms.labelled import labelled as labelled
from .world.arms.table import table as table

__version__: str
