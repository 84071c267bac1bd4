"""Takes readers through their rows, compiled."""

from typing import Any

from bandit_abm.engine.compiler.codegen.keeping import address_of, first_free, may_rebind, tidy, words_at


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


@each_row
def match(reader: Any, row: int) -> None:
    record, numbers, kept = words_at(address_of(reader.agent)), reader.numbers, reader.kept
    for i in range(len(numbers)):
        kept[i] = record[numbers[i]]
    if not reader.match(row):
        for i in range(len(numbers)):
            record[numbers[i]] = kept[i]
