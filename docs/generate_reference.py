"""Prints the page of rules and worlds: `python docs/generate_reference.py > docs/reference/rules.md`."""

from bandit_abm.config import FAMILIES
from bandit_abm.spec.catalog import describe
from bandit_abm.spec.registry import is_builtin

INTRODUCTIONS = {
    "agents": (
        "Q is an agent's `values`, and N its `counts`: the results that it has received, its neighbours' included.\n"
        "n is 1 plus their sum, which for a lone agent with prompt rewards is the step t. r is a reward. Every tie is\n"
        "broken uniformly at random. [The model](model.md#agents) covers priors, `window` and `discount`.\n"
        "Every rule also takes `watches=False`, with which it learns nothing from its neighbours' results,\n"
        "and `until=`."
    ),
    "tests": "What `until=` takes, as in `random(until=peek(every=100))`. See [stopping](experiments.md#stopping).",
    "arms": (
        "`means` is a list, or a dict from names to means. `sd` is a number or a list, and defaults to `std_dev`.\n"
        "[Games](games.md) covers `noise` and `among`."
    ),
    "drifts": "The means move after a step has been measured.",
    "networks": "From Python, `network=` also takes any networkx graph, or a function of `n` and `rng` that makes one.",
    "evolution": "[Evolution](evolution.md) defines fitness, and what is measured.",
}


def reference() -> str:
    lines = ["# Rules and worlds", "", "This page is generated from the classes, by `docs/generate_reference.py`."]
    for title, family in FAMILIES.items():
        lines += ["", f"## {title.title()}", "", INTRODUCTIONS[title]]
        for cls in filter(is_builtin, family.registry.values()):
            entry = describe(cls)
            lines += ["", f"### {entry.name}", "", f"`{entry.signature}`", "", entry.summary]
            if entry.rule:
                facts = {"Rule": entry.rule, "Class": f"`{cls.__name__}`", "Source": entry.source}
                lines += ["", *(f"- **{name}:** {fact}" for name, fact in facts.items() if fact)]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(reference(), end="")
