"""Options that several commands share. One that is left out is None, and takes the model's default."""

from collections.abc import Callable
from enum import StrEnum
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Option
from typer.core import TyperCommand

from bandit_abm.errors import InputError

MODEL: dict[str, tuple[Any, str]] = {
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
SAVING = {
    "out": (Path, "Default: a new folder in results/."),
    "figure": (StrEnum("Image", ["png", "pdf", "svg"]), "The figure's format. Default png."),
}
Workers = Annotated[int | None, Option(help="Threads. Default: one for each core.")]
Agents = Annotated[list[Path] | None, Option(help="A Python file with your own rules, arms, games or drifts.")]


class Command(TyperCommand):
    """It refuses an option that takes one value and is given twice. Typer would silently keep the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        *_, given = self.make_parser(ctx).parse_args(list(args))
        for option in given:
            if given.count(option) > 1 and not (option.multiple or getattr(option, "is_flag", False)):
                raise InputError(
                    f"{option.opts[0]} takes one value, and is given {given.count(option)} times. Keep one."
                )
        return super().parse_args(ctx, args)


def shared(options: dict[str, tuple[Any, str]]) -> Callable[[Any], Any]:
    """Typer reads a command's signature, so this spells out there the options that its `**` takes."""

    def spell_out(command: Any) -> Any:
        *own, _ = signature(command).parameters.values()
        for name, (kind, text) in options.items():
            option: Any = Annotated[kind | None, Option(help=text)]
            own.append(Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=option))
        command.__signature__ = Signature(own)
        return command

    return spell_out
