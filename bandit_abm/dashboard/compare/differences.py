"""What sets a pinned comparison apart from the one beside it, for their headings."""

from collections import defaultdict
from collections.abc import Iterable

from bandit_abm.engine.job import Job

Facts = dict[str, dict[str, str]]  # by what they are said of, such as " of copiers", and then by name


def facts_of(settings: dict[str, str], jobs: Iterable[Job], digests: dict[str, str]) -> Facts:
    """A label hides its group's rule and count, and a file's name its content, so those are facts too."""
    groups: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for group in (group for job in jobs for group in job.config.population.groups):
        own = {"count": group.count, "rule": group.spec.cls.notation_name, "cost": group.cost} | group.spec.given
        for name, value in own.items():
            groups[f" of {group.label}"][name].append(str(value))
    joined = {of: {name: " and ".join(dict.fromkeys(own[name])) for name in own} for of, own in groups.items()}
    return {"": settings} | joined | {f" of {name}": {"version": digests[name][:6]} for name in digests}


def difference(own: Facts, other: Facts) -> str:
    """Such as "network: cycle". A group that only one of them has needs no mention, since its table names it."""
    return "; ".join(
        f"{name}{of}: {facts.get(name, 'not set')}"
        for of, facts in own.items()
        for name in (sorted(facts | other[of]) if of in other else ())
        if facts.get(name) != other[of].get(name)
    )
