"""Options that several commands share. One that is left out is None, and takes the model's default."""

from collections.abc import Callable
from enum import StrEnum
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Option

MODEL = {
    "arms": (str, 'Such as "bernoulli([0.7, 0.8])". Default gaussian.'),
    "num_arms": (int, "10, unless --arms gives the means."),
    "mean_reward": (float, "Drawn Gaussian means are Normal(this, 1). Default 0."),
    "std_dev": (float, "The noise of Gaussian rewards. Default 1."),
    "num_agents": (int, "The total, shared among the groups in proportion."),
    "drift": (str, 'How the means move, such as "random_walk(sd=0.01)".'),
    "delay": (int, "The steps that a reward takes to arrive. Default 0."),
    "batch": (int, "Rewards arrive only at multiples of this step. Default 1."),
    "network": (str, 'Who sees whose pulls, such as "cycle".'),
    "collisions": (str, "What a shared arm pays: zero, split or lottery."),
    "evolution": (str, 'How agents die and are born, such as "turnover(rate=0.02)".'),
    "placement": (str, "How agents take the network's nodes: random, hubs or ordered."),
    "horizon": (int, "The number of steps that rules are told of."),
}
Image = StrEnum("Image", ["png", "pdf", "svg"])
Figure = Annotated[Image | None, Option(help="The figure's format. Default png.")]
Out = Annotated[Path | None, Option(help="Default: a new folder in results/.")]
Workers = Annotated[int | None, Option(help="Threads. Default: one for each core.")]
Agents = Annotated[list[Path] | None, Option(help="A Python file with your own agents or arms.")]


def with_model_options(command: Callable[..., None]) -> Callable[..., None]:
    """Typer reads a command's signature, so this spells out its `**model` there."""
    *own, _ = signature(command).parameters.values()
    for name, (kind, text) in MODEL.items():
        option: Any = Annotated[kind | None, Option(help=text)]
        own.append(Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=option))
    command.__signature__ = Signature(own)  # type: ignore[attr-defined]
    return command
