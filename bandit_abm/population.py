"""Who plays: groups of agents, written `3*ucb(c=1) + 7*thompson`."""

import ast
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from bandit_abm.agents import BanditAgent
from bandit_abm.errors import InputError, caused
from bandit_abm.measures.names import ALL
from bandit_abm.spec import limits
from bandit_abm.spec.fields import parameters_of
from bandit_abm.spec.notation import Spec, brief, parse, read_call, read_value, syntax_tree

DEFAULT = "epsilon_greedy + ucb + thompson"


@dataclass
class Group:
    """Some agents of one rule. `Group(Spec(UCBAgent, c=1), 3)` is what "3*ucb(c=1)" parses to.

    Args:
        spec: The rule, as a `Spec`, a class or text. It is kept as a `Spec`.
        count: The number of agents.
        label: The group's name in tables and figures. By default it is the rule's text.
        cost: What is taken off the fitness of each of its pulls. It needs evolution.
    """

    spec: Spec
    count: int = 1
    label: str = ""
    cost: float = 0

    def __post_init__(self) -> None:
        self.spec = parse(BanditAgent, self.spec)
        self.count = limits.whole(f"the count of {self.spec}", self.count, 0, limits.AGENTS)
        self.cost = limits.number("cost", self.cost)
        if self.cost and "cost" in parameters_of(self.spec.cls):
            raise InputError(f"{self.spec} has a parameter called cost, so its group cannot have one. Rename it.")
        self.label = self.label or self.text

    @property
    def text(self) -> str:
        """The rule's text, with the group's cost."""
        text = self.spec.text
        return written_with(text, "cost", self.cost) if self.cost and not re.search(r"\bcost\s*=", text) else text

    def __str__(self) -> str:
        text = self.text if self.label == self.text else written_with(self.text, "label", self.label)
        return text if self.count == 1 else f"{self.count}*{text}"


def written_with(text: str, name: str, value: Any) -> str:
    call = ast.parse(text if text.endswith(")") else f"{text}()", mode="eval").body
    assert isinstance(call, ast.Call)
    call.keywords = [*(k for k in call.keywords if k.arg != name), ast.keyword(name, ast.Constant(value))]
    return ast.unparse(call)


class Population:
    """The groups of agents that play together, which is what "3*ucb(c=1) + 7*thompson" parses to.

    It is not iterable, so that `batch_run` takes it as one value.

    Args:
        groups: A list of `Group` objects, whose labels must differ.
        text: How it is written. By default it is the groups' texts, joined by plus signs.
        has_counts: Whether counts of 1 are meant as written. If not, and every count is 1, the groups are enlarged to
            fill a network that has a size of its own.

    Attributes:
        size: The number of agents.
    """

    def __init__(self, groups: Sequence[Group], text: str = "", has_counts: bool = False) -> None:
        if not isinstance(groups, Sequence) or not all(isinstance(group, Group) for group in groups):
            raise InputError(f"Population takes a list of Group objects, not {brief(groups)}. Try Population.parse.")
        limits.whole("the number of groups", len(groups), 1, limits.GROUPS)
        check_labels((group.label for group in groups), "groups", "Give one a label='...'.")
        self.groups = tuple(groups)
        self.text = text or " + ".join(map(str, groups))
        self.has_counts = has_counts or any(group.count != 1 for group in groups)
        self.size = limits.at_most("the number of agents", sum(g.count for g in groups), limits.AGENTS)
        if self.size == 0:
            raise InputError(f"the population {brief(self.text)} has no agents.")

    @classmethod
    def parse(cls, value: Any) -> "Population":
        """Make a population from its text, a `Group`, a `Spec` or a rule's class."""
        if isinstance(value, Population):
            return value
        if not isinstance(value, str):
            return cls([value if isinstance(value, Group) else Group(value)])
        text, node = syntax_tree(value, "population")
        terms: list[ast.expr] = []
        while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
            terms.insert(0, node.right)
            node = node.left
        limits.at_most("the number of groups", len(terms) + 1, limits.GROUPS)
        terms.insert(0, node)
        return cls([read_group(term, text) for term in terms], text, any(isinstance(t, ast.BinOp) for t in terms))

    @property
    def label(self) -> str:
        """Its text, or the label given to its only group."""
        first = self.groups[0]
        return first.label if len(self.groups) == 1 and first.label != first.text else self.text

    def resized(self, total: int, may_drop: bool = False) -> "Population":
        """Return a population of `total` agents, shared among the groups in proportion to their counts.

        Agents left over go to the largest remainders, and ties to the earlier group. A group that would lose all its
        agents is refused, or left out if `may_drop` is true.
        """
        counts, remainders = zip(*(divmod(g.count * total, self.size) for g in self.groups), strict=True)
        lucky = sorted(range(len(counts)), key=lambda i: -remainders[i])[: total - sum(counts)]
        groups = []
        for i, group in enumerate(self.groups):
            if (count := counts[i] + (i in lucky)) or group.count == 0:
                groups.append(replace(group, count=count))
            elif not may_drop:
                raise caused(
                    "empty group",
                    f"num_agents={total} leaves nobody in the group {group.label!r}.",
                    total=total,
                    label=group.label,
                )
        return Population(groups)

    def without_empty_groups(self) -> "Population":
        """Return the population without the groups whose count is 0."""
        groups = [group for group in self.groups if group.count]
        return self if len(groups) == len(self.groups) else Population(groups, self.text, self.has_counts)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<population {self.text}>"


def read_group(node: ast.expr, text: str) -> Group:
    count, label, cost = 1, "", 0
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
        number, node = (node.right, node.left) if isinstance(node.right, ast.Constant) else (node.left, node.right)
        count = read_value(number, text)
    if isinstance(node, ast.Call) and (labels := [k for k in node.keywords if k.arg == "label"]):
        node.keywords.remove(labels[0])
        label = read_value(labels[0].value, text)
        check_label(label)
    if isinstance(node, ast.Call) and (costs := [k for k in node.keywords if k.arg == "cost"]):
        rule = BanditAgent.registry.get(ast.unparse(node.func))
        if rule is None or "cost" not in parameters_of(rule):  # a rule's own parameter comes first
            node.keywords.remove(costs[0])
            cost = read_value(costs[0].value, text)
    return Group(read_call(BanditAgent, node, text), count, label, cost)


def check_labels(labels: Iterable[Any], what: str, remedy: str) -> None:
    for label, times in Counter(map(check_label, labels)).items():
        if times > 1:
            raise caused(f"{what} of one label", f"two {what} have the label {brief(label)}.", remedy)


def check_label(label: Any) -> str:
    if not isinstance(label, str) or not label.strip() or any(ord(c) < 32 and c != "\t" for c in label):
        raise InputError(f"a label must be one line of text, not {brief(label)}.")
    if label == ALL:
        raise InputError(f"the label {ALL!r} is kept for a whole population. Choose another.")
    return label
