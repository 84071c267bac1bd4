"""A table whose rows each have a label, and features to tell it from."""

from dataclasses import dataclass

import numpy as np

from bandit_abm.data.cells import Data
from bandit_abm.data.features import MOST_NUMBERS, Features, read_features
from bandit_abm.data.reader import open_table
from bandit_abm.errors import InputError, counted, printable


@dataclass(frozen=True)
class Labelled:
    names: tuple[str, ...]
    labels: np.ndarray  # each row's index in `names`
    features: Features
    sentence: str

    def describe(self) -> str:
        return f"{self.sentence}\n{self.features.sentence}"


def read_labelled(
    path: Data, label: str, features: list[str] | str | None, sheet: str | None, most_numbers: int = MOST_NUMBERS
) -> Labelled:
    columns = [features] if isinstance(features, str) else features
    with open_table(path, sheet, [label, *(columns or ())]) as table:
        is_numeric = not table.first_words([label])
        cells = table.read([label])[label]
        labels = cells.dropna().cat.remove_unused_categories()
        names = list(labels.cat.categories)
        if len(names) < 2 or len(names) > max(len(labels) / 2, 20):
            raise InputError(
                f"column {table.spelt(label)!r} has {counted(len(names), 'value')} in {counted(len(labels), 'row')}."
                " A label needs at least two, each shared by several rows."
            )
        if is_numeric:  # so that the digit 3 is arm 3
            numbers = table.read(numbers=[label])[label].groupby(labels, observed=True).first()
            labels = labels.cat.reorder_categories(list(numbers.sort_values(kind="stable").index))
        found = read_features(table, labels.index, columns, [label], most_numbers)
        sentence = f"Read {len(labels):,} rows. The {len(names)} labels in {table.spelt(label)!r} are the arms."
        if skipped := len(cells) - len(labels):
            sentence += f" Skipped {counted(skipped, 'row')} with no label."
        sentence = printable(" ".join([sentence, *dict.fromkeys(table.notes)]))
    return Labelled(tuple(labels.cat.categories), labels.cat.codes.to_numpy(np.int64), found, sentence)
