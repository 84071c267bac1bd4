"""A network from a list of edges."""

import re
from functools import lru_cache

from bandit_abm.data.cells import COMMENT, Grid, open_grid
from bandit_abm.data.files import fingerprint
from bandit_abm.data.header import fold
from bandit_abm.data.numbers import has_digits_only
from bandit_abm.errors import InputError

Edge = tuple[str, str]
Rows = dict[int, list[str]]  # Cells by row number

_PREFIX, _SUFFIX = r"#?(?:(?:node|id)[\W_]*)?", r"(?:[\W_]*(?:node|id|name|user|agent))*"
_SOURCE = re.compile(rf"{_PREFIX}(?:source|src|from|sender|origin|ego){_SUFFIX}")
_TARGET = re.compile(rf"{_PREFIX}(?:target|tgt|dst|dest|destination|to|receiver|recipient|alter){_SUFFIX}")
# Words that head a list of edges without saying which end is which. They may be nodes' names too.
_END = re.compile(
    r"(?:node|vertex|id|name|user|agent|person|friend|neighbou?r|follower|followee|parent|child|start|end|[uvij])"
    r"[\W_]*(?:id)?[\W_]*[12ab]?"
)
_WEIGHT = re.compile(r"(.*[\W_])?(weight|strength|value|count)s?")
_ADD_HEADER = "Put the header 'source,target' above the edges, in place of any other."


def read_edges(path: str) -> tuple[list[str], list[Edge]]:
    """The nodes in order of first appearance, and the edges. A row with one name is a node without edges."""
    nodes, edges = _read_edges(fingerprint(path), path)
    return list(nodes), list(edges)


@lru_cache(maxsize=8)
def _read_edges(content: str, path: str) -> tuple[list[str], list[Edge]]:
    """`content` is there for the cache, so that an edited file is read again."""
    with open_grid(path) as grid:
        nodes: dict[str, str] = {}
        edges = []
        for number, ends in _without_header(_rows(grid)).items():
            if any(ends[2:]):
                raise InputError(
                    f"row {number} has more than two values, but weights and neighbour lists are not read. "
                    "Keep two names in a row, with commas between them if a name holds a space."
                )
            # pandas writes 7 as 7.0 in a column that has blanks.
            names = [re.sub(r"^(\d+)\.0$", r"\1", name) for name in ends if name]
            names = [nodes.setdefault(fold(name), name) for name in names]
            if len(names) == 2:
                edges.append((names[0], names[1]))
        if not nodes:
            raise InputError("there are no edges or nodes in the file.")
        return list(nodes.values()), edges


def _rows(grid: Grid) -> Rows:
    """The rows that are neither empty nor comments, less the columns that are empty throughout."""
    rows = {at: row for at, row in enumerate(grid.rows(), 1) if any(row) and not COMMENT.match(row[0])}
    used = [index for index in range(grid.width) if any(row[index] for row in rows.values())]
    if len(used) == 1 and not grid.sheet:
        # DuckDB doesn't split at spaces. networkx ends each edge with its attributes, {} if it has none.
        rows = {at: row[used[0]].removesuffix(" {}").split() for at, row in rows.items()}
    else:
        rows = {at: [row[index] for index in used] for at, row in rows.items()}
    width = max([2, *map(len, rows.values())])
    return {at: row + [""] * (width - len(row)) for at, row in rows.items()}


def _without_header(rows: Rows) -> Rows:
    """The rows of edges, with the source first."""
    for number, row in list(rows.items())[:20]:
        source, target = (
            [index for index, name in enumerate(row) if pattern.fullmatch(fold(name))] for pattern in (_SOURCE, _TARGET)
        )
        # Below a row of two names, with no empty row between, this is an edge.
        if source and target and not all(rows.get(number - 1, [""])[:2]):
            return _below(rows, number, source[0], target[0])
    pairs = [number for number, row in rows.items() if row[0] and row[1]]
    if pairs and _is_header(rows, pairs[0]):
        return _below(rows, pairs[0], 0, 1)
    # A title can't be told from a node without edges, except by its setting or by numbered nodes.
    for number in rows:
        if pairs and number < pairs[0] and (number + 1 not in rows or _stands_apart(rows, number)):
            raise InputError(f"row {number} may be a title or a node. {_ADD_HEADER}")
    return rows


def _stands_apart(rows: Rows, number: int) -> bool:
    """Whether the row holds words, and all those below it numbers."""
    below = [name for at, row in rows.items() if at > number for name in row[:2] if name]
    return bool(below) and all(map(has_digits_only, below)) and not any(map(has_digits_only, rows[number]))


def _is_header(rows: Rows, number: int) -> bool:
    """Whether the first row of two names, which aren't source and target or the like, is a header."""
    names = [fold(name) for name in rows[number][:2]]
    below = [[fold(name) for name in row[:2] if name] for at, row in rows.items() if at > number]
    nodes = {name for row in below for name in row}
    if not below or nodes.intersection(names) or any(map(has_digits_only, names)):
        return False
    # 'user1,user2' is an edge where the other nodes are user3 and user4.
    if {name.rstrip("0123456789") for name in names} & {name.rstrip("0123456789") for name in nodes}:
        return False
    if all(map(_END.fullmatch, names)) and (max(map(len, names)) > 1 or max(map(len, nodes)) > 1):
        return True
    if _stands_apart(rows, number):
        return True
    if len(nodes) == sum(map(len, below)) and max(map(len, names)) == 1:
        return False
    raise InputError(
        f"row {number} may be a header or an edge, since {rows[number][0]!r} and {rows[number][1]!r} "
        f"appear nowhere else. {_ADD_HEADER}"
    )


def _below(rows: Rows, header: int, source: int, target: int) -> Rows:
    """The two ends of each edge below a header. Other columns are labels, unless they weigh the edges."""
    # Joined files repeat their header.
    body = {at: row for at, row in rows.items() if at > header and row != rows[header]}
    for index, name in enumerate(rows[header]):
        cells = {at: row[index] for at, row in body.items() if row[index]}
        if index in (source, target) or not cells:
            continue
        if not name and index > max(source, target):
            raise InputError(f"row {next(iter(cells))} has more values than the header has names.")
        values = set(cells.values())
        numbers_rows = re.fullmatch(r"|(edge[\W_]*)?id|index", fold(name))
        weighs = _WEIGHT.fullmatch(fold(name)) or (all(map(has_digits_only, values)) and not numbers_rows)
        if weighs and (len(values) > 1 or values <= {"0", "0.0"}):
            raise InputError(
                f"column {name!r} looks like weights, but all edges count alike here. "
                "Remove that column, and any rows that should not be edges."
            )
    return {at: [row[source], row[target]] for at, row in body.items()}
