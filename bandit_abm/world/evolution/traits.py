"""An agent's traits: its parameters that were written `uniform` or `each`, as a row of numbers to inherit."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from bandit_abm.spec.fields import Drawn, Each, State, Uniform, fields_of
from bandit_abm.spec.parts import Part, shared

REAL, WHOLE, LISTED, LISTED_AGAIN = range(4)  # how a trait is drawn; the last keeps the pick of the trait before it


class Trait(NamedTuple):
    """One number of a parameter. A parameter with a value for each arm has a trait for each."""

    parameter: str
    arm: int | None
    is_whole: bool

    @property
    def name(self) -> str:
        return self.parameter if self.arm is None else f"{self.parameter}[{self.arm}]"


def traits_of(rule: Part, num_arms: int) -> list[Trait]:
    kinds = {name: fields_of(rule.cls)[name].kind for name, value in rule.values.items() if isinstance(value, Drawn)}
    return [
        Trait(name, arm, kind == "int")
        for name, kind in kinds.items()
        for arm in (range(num_arms) if kind == "per_arm" else [None])
    ]


def draw_parameters(
    rule: Part, num_arms: int, uniforms: Callable[[int, tuple[int, ...]], Any], turns: Any
) -> dict[str, np.ndarray]:
    """`uniforms` gives numbers in [0, 1) for the field at an index, and `turns` each agent's place in its group."""
    drawn = {}
    for i, (name, value) in enumerate(rule.values.items()):
        if isinstance(value, Each):
            drawn[name] = np.array(value.values)[turns % len(value.values)]
        elif isinstance(value, Uniform):
            kind = fields_of(rule.cls)[name].kind
            u = uniforms(i, (num_arms,) if kind == "per_arm" else ())
            if kind == "int":
                drawn[name] = value.low + (u * (value.high - value.low + 1)).astype(np.int64)
            else:
                drawn[name] = value.high - u * (value.high - value.low)
    return drawn


def as_row(traits: list[Trait], parameters: dict[str, Any]) -> list[Any]:
    return [parameters[name] if arm is None else parameters[name][..., arm] for name, arm, _ in traits]


def as_parameters(traits: list[Trait], row: np.ndarray) -> dict[str, Any]:
    parameters: dict[str, Any] = {}
    for i, (name, arm, is_whole) in enumerate(traits):
        if arm is None:
            parameters[name] = int(row[i]) if is_whole else float(row[i])
        elif arm == 0:
            parameters[name] = row[i : i + sum(trait.parameter == name for trait in traits)].copy()
    return parameters


class Traits:
    """What a mutant's traits are drawn from. The traits of all groups are listed one after another."""

    firsts: State[np.ndarray]  # each group's first trait
    ways: State[np.ndarray]
    starts: State[np.ndarray]  # of each trait's numbers: the ends of its range, or its list
    numbers: State[np.ndarray]

    def draw(self, group: int, row: np.ndarray, rng: Generator) -> None:
        u = 0.0
        for trait in range(self.firsts[group], self.firsts[group + 1]):
            way, start, stop = self.ways[trait], self.starts[trait], self.starts[trait + 1]
            low, high = self.numbers[start], self.numbers[stop - 1]
            if way != LISTED_AGAIN:
                u = rng.random()
            if way == REAL:
                value = high - u * (high - low)
            elif way == WHOLE:
                value = low + int(u * (high - low + 1))
            else:
                value = self.numbers[start + int(u * (stop - start))]
            row[trait - self.firsts[group]] = value

    @classmethod
    def plan(cls, rules: list[Part], num_arms: int) -> Part:
        firsts, ways, starts = [0], [], [0]
        numbers: list[float] = []
        for rule in rules:
            for name, arm, is_whole in traits_of(rule, num_arms):
                if isinstance(source := rule.values[name], Each):
                    ways.append(LISTED_AGAIN if arm else LISTED)
                    numbers += [value if arm is None else value[arm] for value in source.values]
                else:
                    ways.append(WHOLE if is_whole else REAL)
                    numbers += [source.low, source.high]
                starts.append(len(numbers))
            firsts.append(len(ways))
        indexes = {"firsts": firsts, "ways": ways, "starts": starts}
        arrays = {name: shared(values, np.int64) for name, values in indexes.items()}
        return Part.of(cls, num_arms, numbers=shared(numbers, float), **arrays)
