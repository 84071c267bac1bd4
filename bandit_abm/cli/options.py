"""Options that several commands share. One that is left out is None, and takes the model's default."""

from pathlib import Path
from typing import Annotated

from typer import Option

NumArms = Annotated[int | None, Option(help="10, unless --arms gives the means.")]
MeanReward = Annotated[float | None, Option(help="Drawn Gaussian means are Normal(this, 1). Default 0.")]
StdDev = Annotated[float | None, Option(help="The noise of Gaussian rewards. Default 1.")]
NumAgents = Annotated[int | None, Option(help="The total, shared among the groups in proportion.")]
Arms = Annotated[str | None, Option(help='Such as "bernoulli([0.7, 0.8])". Default gaussian.')]
Drift = Annotated[str | None, Option(help='How the means move, such as "random_walk(sd=0.01)".')]
Delay = Annotated[int | None, Option(help="The steps that a reward takes to arrive. Default 0.")]
Batch = Annotated[int | None, Option(help="Rewards arrive only at multiples of this step. Default 1.")]
Network = Annotated[str | None, Option(help='Who sees whose pulls, such as "cycle".')]
Collisions = Annotated[str | None, Option(help="What a shared arm pays: zero, split or lottery.")]
Evolution = Annotated[str | None, Option(help='How agents die and are born, such as "turnover(rate=0.02)".')]
Placement = Annotated[str | None, Option(help="How agents take the network's nodes: random, hubs or ordered.")]
Horizon = Annotated[int | None, Option(help="The number of steps that rules are told of.")]
Workers = Annotated[int | None, Option(help="Threads. Default: one for each core.")]
Agents = Annotated[list[Path] | None, Option(help="A Python file with your own agents or arms.")]
