"""Errors as the page words them. The library's advice is for those who write calls, and the page has controls."""

from bandit_abm.dashboard import limits
from bandit_abm.errors import InputError
from bandit_abm.spec import plugins

SHAPES = (
    "Choose arm and reward for a log, and count too if its rows are counted; arm, successes and trials for totals;"
    " or, for a column per arm, only type all or their names under columns."
)
# By the error's cause, and filled in from its facts.
WORDING = {
    "needless num_arms": "{problem} Make num_arms blank.",
    "std_dev in a game": "{problem} Make std_dev blank, and set noise.",
    "test in a game": "{problem} Choose none under until.",
    "drift in a game": "{problem} Choose none under Drift.",
    "drift of means with contexts": "{problem} Choose random_walk or none under Drift.",
    "no network": "{problem} Choose one under Network.",
    "lone player": "{problem} Raise a count.",
    "idle cost": "{problem} Make the cost of “{label}” blank.",
    "more values than agents": "{problem} Raise the group's count to {count}.",
    "groups of one label": "{problem} Give one a label of its own.",
    "empty group": "a population of {total} leaves nobody in the group “{label}”. Remove it, or raise its count.",
    "the memory of one run, in bytes,": "{problem} Use fewer agents, arms or features, or a shorter wait or window.",
    "columns not named": f"{{problem}} {SHAPES}",
    "columns of no shape": f"these columns do not go together. {SHAPES}",
    "column of sums": "{problem} Type the others' names under columns.",
    "other sheets": "{problem} The workbook has other sheets, in the list under sheet.",
    "needless sheet": "{problem} Make sheet blank.",
    "needless directed": "{problem} Make directed blank.",
}
LARGE_NETWORK = f"{{problem}} The page takes {limits.AGENTS} at most. Choose a smaller network, or use the command."


def explained(error: Exception) -> str:
    """One line on any error. A user's own class may raise anything, and the page must live on."""
    if not isinstance(error, InputError):
        return plugins.blame(error) or f"{type(error).__name__}: {error}"
    message = str(error)
    link: BaseException | None = error
    while isinstance(link, InputError):  # it may have been raised again, with where it arose or with more advice
        is_large = link.cause == "network of another size" and link.facts["nodes"] > limits.AGENTS
        if wording := LARGE_NETWORK if is_large else WORDING.get(link.cause):
            message = message.replace(str(link), wording.format_map(link.facts))
        link = link.__context__
    return message
