"""Errors as the page words them. The library's advice is for those who write calls, and the page has controls."""

import re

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
}
LARGE_NETWORK = f"{{problem}} The page takes {limits.AGENTS} at most. Choose a smaller network, or use the command."
# The reader of tables gives no causes, so its advice is known by its words.
OF_TABLES = {
    r"The columns are .*? With the names that you mean, write .*\) for [a-z ]+\.": SHAPES,
    r"(?:\w+= and )*\w+= fit no shape\. .*? for a column per arm\.": f"these columns do not go together. {SHAPES}",
    r"For another sheet, give sheet=.*": "The workbook has other sheets, in the list under sheet.",
    r"Leave out (sheet|directed)=\w*\.": r"Make \1 blank.",
    r"Name the arms, as in columns=.*?\]\.": "Type the others' names under columns.",
}


def explained(error: Exception) -> str:
    """One line on any error. A user's own class may raise anything, and the page must live on."""
    if not isinstance(error, InputError):
        return plugins.blame(error) or f"{type(error).__name__}: {error}"
    message, first = str(error), error
    while not first.cause and isinstance(first.__context__, InputError):  # it may since have been told where it arose
        first = first.__context__
    is_large = first.cause == "network of another size" and first.facts["nodes"] > limits.AGENTS
    if wording := LARGE_NETWORK if is_large else WORDING.get(first.cause):
        return message.replace(str(first), wording.format_map(first.facts))
    for pattern, wording in OF_TABLES.items():
        message = re.sub(pattern, wording, message)
    return message
