"""Errors as the page words them. The library's advice is for those who write calls, and the page has controls."""

import re

from bandit_abm.errors import InputError
from bandit_abm.spec import plugins

SHAPES = (
    "Choose arm and reward for a log, and count too if its rows are counted; arm, successes and trials for totals;"
    " or, for a column per arm, only type all or their names under columns."
)
REWORDED = {
    r"The columns are .*? With the names that you mean, write .*\) for [a-z ]+\.": SHAPES,
    r"(?:\w+= and )*\w+= fit no shape\. .*? for a column per arm\.": f"these columns do not go together. {SHAPES}",
    r"For another sheet, give sheet=.*": "The workbook has other sheets, in the list under sheet.",
    r"Leave (?:out )?(\w+)(?:=\w*| out)\.": r"Make \1 blank.",
    r"Name the arms, as in columns=.*?\]\.": "Type the others' names under columns.",
    r"Give one a label='\.\.\.'\.": "Give one a label of its own.",
    r"labelled needs a value for label\.": "label is blank. Choose the column that has each row's right answer.",
    r"(the memory of one run.*)": r"\1 Use fewer agents, arms or features, or a shorter wait or window.",
    r"the network edges\(.*\): it has": "the network has",
}


def explained(error: Exception) -> str:
    """One line on any error. A user's own class may raise anything, and the page must live on."""
    if not isinstance(error, InputError):
        return plugins.blame(error) or f"{type(error).__name__}: {error}"
    message = str(error)
    for pattern, wording in REWORDED.items():
        message = re.sub(pattern, wording, message)
    return message
