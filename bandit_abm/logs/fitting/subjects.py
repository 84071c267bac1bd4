"""An experiment's rows, sorted into subjects and their blocks."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bandit_abm.data.choices import Choices
from bandit_abm.data.log import as_name
from bandit_abm.data.reader import abridged
from bandit_abm.errors import InputError, counted


@dataclass
class Subjects:
    log: Choices  # with each block's rows together
    names: pd.DataFrame  # a row for each subject
    blocks: list[np.ndarray]  # for each subject, the spans of their blocks' rows

    @property
    def trials(self) -> np.ndarray:
        """The number of each subject's choices that are scored."""
        return np.add.reduceat(self.log.scored, [own[0, 0] for own in self.blocks], dtype=int)

    @classmethod
    def of(cls, log: Choices) -> "Subjects":
        labels = {role: labels_of(role, log) for role in ("subject", "block")}
        subjects, blocks = map(numbered, labels.values())
        notes, is_kept = list(log.notes), np.bincount(subjects, log.scored)[subjects] > 0
        if not is_kept.any():
            raise InputError("every choice is forced, so there is nothing to fit.")
        if idle := [" ".join(map(str, row)) for row in labels["subject"][~is_kept].drop_duplicates().to_numpy()]:
            notes.append(f"Left out {counted(len(idle), 'subject')} with no free choice: {abridged(idle, 20)}.")
        order = np.lexsort((blocks, subjects))  # which keeps the file's order within a block
        order = order[is_kept[order]]
        starts = np.flatnonzero(np.diff(subjects[order], prepend=-1) | np.diff(blocks[order], prepend=-1))
        spans = np.column_stack([starts, [*starts[1:], len(order)]])
        firsts = np.flatnonzero(np.diff(subjects[order[starts]], prepend=-1))
        notes.append(f"{counted(len(firsts), 'subject')}, in {counted(len(spans), 'block')} with fresh memory.")
        in_turn = order[np.lexsort((order, subjects[order]))]
        if np.count_nonzero(np.diff(subjects[in_turn]) | np.diff(blocks[in_turn])) >= len(spans):
            notes.append(
                "Some blocks come back after another, and go on with the memory that they had. If the numbers of"
                " blocks start again in each session, name both columns as block."
            )
        names = ("arms", "rewards", "rows", "scored", "offered", "others", *["contexts"] * bool(log.features))
        by_row = {name: each[order] for name in names if (each := getattr(log, name)) is not None}
        ordered = replace(log, notes=notes, groups={role: own.iloc[order] for role, own in labels.items()}, **by_row)
        return cls(ordered, labels["subject"].iloc[order[starts[firsts]]], np.split(spans, firsts[1:]))


def labels_of(role: str, log: Choices) -> pd.DataFrame:
    """The columns that tell subjects, or blocks, apart. One alone takes the role's name."""
    if role not in log.groups:
        return pd.DataFrame({role: np.ones(len(log.arms), int)})
    labels = {}
    for name, cells in log.groups[role].items():
        words = cells.cat.categories
        numbers = list(map(as_name, words))
        are_numbers = all(isinstance(n, int) for n in numbers) and len(set(numbers)) == len(words)
        labels[name if log.groups[role].shape[1] > 1 else role] = np.array(numbers if are_numbers else words)[
            cells.cat.codes
        ]
    return pd.DataFrame(labels)


def numbered(columns: pd.DataFrame) -> np.ndarray:
    """Each row's group, counted in the order of their first rows."""
    return columns.groupby(list(columns), sort=False).ngroup().to_numpy()
