"""Takes readers through their rows, compiled."""

from typing import Any

from bandit_abm.engine.compiled.layout import DATA, SHAPE
from bandit_abm.engine.compiled.scratch import LINE_BYTES, NUM_REBOUND
from bandit_abm.engine.compiler.codegen.keeping import (
    address_of,
    first_free,
    may_rebind,
    move_bytes,
    reserve,
    scratch,
    tidy,
    words_at,
)


def each_row(work: Any) -> Any:
    def read(readers: Any, count: int) -> None:
        free = first_free()
        for i in range(count):
            reader = readers[i]
            reader.begin()
            tidy(free, may_rebind())
            for row in range(reader.first, reader.last):
                work(reader, row)
                tidy(free, may_rebind())

    return read


follow = each_row(lambda reader, row: reader.follow(row))
weigh = each_row(lambda reader, row: reader.weigh(row))
predict = each_row(lambda reader, row: reader.predict(row))
guess = each_row(lambda reader, row: reader.guess(row))


def match(readers: Any, count: int) -> None:
    free = first_free()
    for i in range(count):
        reader = readers[i]
        reader.begin()
        tidy(free, may_rebind())
        for start in range(reader.first, reader.last, len(reader.order)):
            for place in range(reader.shuffle(start)):
                match_or_take_back(reader, reader.order[place])
                tidy(free, may_rebind())


def match_or_take_back(reader: Any, row: int) -> None:
    record, words, kept, arrays = words_at(address_of(reader.agent)), reader.words, reader.kept, reader.arrays
    copy = first_free()
    for i in range(len(words)):
        kept[i] = record[words[i]]
    for i in range(len(arrays)):
        size = size_of(record, arrays, i)
        move_lines(reserve(size), record[arrays[i, 0] + DATA], size)
    if reader.match(row):
        return
    scratch()[NUM_REBOUND] = 0  # an array that was replaced is still where it was, until the next `tidy`
    for i in range(len(words)):
        record[words[i]] = kept[i]
    for i in range(len(arrays)):
        size = size_of(record, arrays, i)
        move_lines(record[arrays[i, 0] + DATA], copy, size)
        copy += (size + LINE_BYTES) & -LINE_BYTES  # as `reserve` rounds it


def size_of(record: Any, arrays: Any, i: int) -> int:
    """In bytes."""
    at = arrays[i, 0]
    size = arrays[i, 2] if record[at + DATA] else 0
    for axis in range(arrays[i, 1]):
        size *= record[at + SHAPE + axis]
    return size


def move_lines(to: int, source: int, size: int) -> None:
    """Every array is padded to whole lines, and a move of a fixed size needs no call."""
    for start in range(0, size, LINE_BYTES):
        move_bytes(to + start, source + start, LINE_BYTES)
