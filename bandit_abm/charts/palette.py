"""Which lines a comparison has, and their colours, which are the same in all of its charts."""

from collections import Counter
from collections.abc import Iterable
from itertools import count

from bandit_abm.charts.source import Source
from bandit_abm.charts.style import COLORS
from bandit_abm.charts.view import Wearer

MOST_LINES_WITH_GROUPS = 8


def evolving(result: Source) -> list[str]:
    return [label for label, job in result.jobs.items() if job.config.evolution]


def lines_of(result: Source) -> dict[str, tuple[str, int]]:
    """Each line's label, population and group. Groups get lines where there is room."""
    outcomes, lines = result.outcomes, {}
    has_room = sum(len(o.groups) for o in outcomes.values()) <= MOST_LINES_WITH_GROUPS
    # The noise of a group that has nearly died out would hide the populations.
    with_groups = len(outcomes) == 1 or (has_room and not evolving(result))
    for label, outcome in outcomes.items():
        lines[label] = (label, 0)
        for i, group in enumerate(outcome.groups[1:] if with_groups else (), 1):
            lines[group if len(outcomes) == 1 and group != label else f"{group}, in {label}"] = (label, i)
    return lines


class Palette:
    """Colours, by their numbers. Of those that were worn `before`, each stays with the first wearer that is here."""

    def __init__(self, result: Source, before: Iterable[tuple[Wearer, int]] = ()) -> None:
        # A subclass of the model may have brought in groups of its own.
        self.groups = {k: own.groups[1:] or list(result.jobs[k].config.spans) for k, own in result.outcomes.items()}
        members = [(label, g) for label, own in result.outcomes.items() for g in range(1, len(own.groups))]
        self.wearers: dict[tuple[str, int], Wearer] = {}
        times: Counter[str] = Counter()
        for label, group in dict.fromkeys([*lines_of(result).values(), *members]):
            own = self.groups[label]
            name = own[group - 1] if group or len(own) == 1 else ""
            self.wearers[label, group] = name, times[name]
            times[name] += 1
        self.worn: dict[Wearer, int] = {}
        for wearer, color in before:
            if wearer[1] < times[wearer[0]] and color not in self.worn.values():
                self.worn.setdefault(wearer, color)
        taken = set(self.worn.values())
        free = (color for color in count() if color not in taken)
        self.worn |= {wearer: next(free) for wearer in self.wearers.values() if wearer not in self.worn}

    def of(self, label: str, group: int) -> int:
        return self.worn[self.wearers[label, group]]

    def of_stack(self, label: str) -> list[str]:
        """For a population's groups. A stack has no dashes, so it starts afresh where two would look alike."""
        colors = [COLORS[self.worn[name, 0] % len(COLORS)] for name in self.groups[label]]
        return colors if len(set(colors)) == len(colors) else [COLORS[i % len(COLORS)] for i in range(len(colors))]
