"""A network from rows of cells: a list of edges, or an adjacency matrix."""

import csv
import re
from functools import cache, partial
from itertools import dropwhile

import networkx as nx
import numpy as np

from bandit_abm.data.cells import separator_of
from bandit_abm.data.numbers import is_figure
from bandit_abm.data.reader import fold
from bandit_abm.errors import InputError, counted

Rows = dict[int, list[str]]  # Cells by row number

_PREFIX, _SUFFIX = r"(?:(?:node|id)[\W_]*)?", r"(?:[\W_]*(?:node|id|name|user|agent))*"
_SOURCE = re.compile(rf"{_PREFIX}(?:source|src|from|sender|origin|ego){_SUFFIX}")
_TARGET = re.compile(rf"{_PREFIX}(?:target|tgt|dst|dest|destination|to|receiver|recipient|alter){_SUFFIX}")
# Words that head a list of edges without saying which end is which. They may be nodes' names too.
_END = re.compile(
    r"(?:node|vertex|id|name|user|agent|person|friend|neighbou?r|follower|followee|parent|child|start|end|[uvij])"
    r"[\W_]*(?:id)?[\W_]*[12ab]?"
)
_WEIGHT = re.compile(r"(.*[\W_])?(weight|strength|value|count)s?")
_COMMENT = re.compile(r"\s*(?:[#%](?!\w+[,;\t ]#\w+\s*$)|```)")  # '#a,#b' is an edge between hashtags.
# networkx's dict of an edge's attributes, a comment at the end, and the brackets of a pair as Python prints it.
_TRIMMINGS = re.compile(r"[\s,;]\{.*\}\s*$|\s#\s.*|^\(([^()]*)\),?$")
_ZERO = re.compile(r"(?:-?0+(?:[.,]0*)?(?:[eE][-+]?0+)?)?")
UNWEIGHTED = "Weights are not used: all edges count alike."
_ADD_HEADER = "Put the header 'source,target' above the edges, in place of any other."


def split_rows(text: str, notes: list[str]) -> Rows:
    """The cells of each line that is not a comment."""
    lines = dict(enumerate(text.split("\n"), 1))
    comments = {at for at, line in lines.items() if _COMMENT.match(line)}
    if comments:
        notes.append(f"Passed over {counted(len(comments), 'line')} of comments.")
    if any("{'weight'" in line or ", 'weight'" in line for line in lines.values()):
        notes.append(UNWEIGHTED)
    lines = {at: _TRIMMINGS.sub(r"\1", line) for at, line in lines.items() if at not in comments}
    # The comma of '1 2 0,5' is for decimals.
    mark = separator_of([line for line in lines.values() if not re.fullmatch(r"|\d+ +\d+ +\d+,\d+", line)][:200])
    cells = (cell.split() for line in lines.values() if mark in line for cell in line.split(mark or None))
    # A tab is like a space, unless it is what lets a name hold one.
    if not mark or (mark == "\t" and all(len(words) < 2 or all(map(is_figure, words)) for words in cells)):
        mark, lines = " ", {at: " ".join(line.split()) for at, line in lines.items()}
    numbers = list(lines)
    rows = csv.reader(
        (f"{line.rstrip()}\n" for line in lines.values()), delimiter=mark, skipinitialspace=True, strict=True
    )
    try:
        return {numbers[rows.line_num - 1]: [cell.strip() for cell in row] for row in rows}  # noqa: B035
    except csv.Error as error:
        raise InputError(f"row {numbers[rows.line_num - 1]} can't be read ({error}). Check the quotes.") from None


def from_rows(rows: Rows, directed: bool, notes: list[str]) -> tuple[str, nx.Graph]:
    """What the rows are, and their graph. A row with one name is a node without edges."""
    filled = [row for row in rows.values() if any(row)]
    if len(filled) == 1 and _is_bare_header(filled[0]):
        raise InputError(
            "there are no edges or nodes below the header. If it is an edge, put 'source,target' above it."
        )
    used = sorted({index for row in rows.values() for index, cell in enumerate(row) if cell})
    # pandas writes 7 as 7.0 in a column that has blanks.
    clean, key = cache(partial(re.sub, r"^(\d+)\.0$", r"\1")), cache(fold)
    rows = {
        at: [clean(row[i]) if i < len(row) else "" for i in used] + [""] * (2 - len(used))
        for at, row in rows.items()
        if any(row)
    }
    below_titles = list(dropwhile(lambda row: not any(row[1:]), rows.values()))
    is_numbered = _has_row_numbers(below_titles)
    matrix = _matrix(below_titles, directed)
    if matrix := matrix or (_matrix([row[1:] for row in below_titles], directed) if is_numbered else None):
        return "an adjacency matrix", matrix
    rows = _without_header(rows, notes, is_numbered)
    graph, spelt = nx.DiGraph() if directed else nx.Graph(), dict[str, str]()
    paired = {key(name) for row in rows.values() if all(row) for name in row}
    spaced = any(" " in name for name in paired)
    for at, row in rows.items():
        names = [spelt.setdefault(key(name), name) for name in row if name]
        if len(names) == 1 and (lone := fold(names[0])) not in paired:
            cuts = [(lone[: gap.start()], lone[gap.end() :]) for gap in re.finditer(r"[ ,;|]+", lone)]
            if cuts and (not spaced or any(paired.intersection(cut) for cut in cuts)):
                raise InputError(
                    f"row {at} has {names[0]!r}, which may be one node or two. Use one separator in all rows."
                )
        nx.add_path(graph, names)
    return "a list of edges", graph


def _is_bare_header(row: list[str]) -> bool:
    """Whether a file's only row is a header, as R and pandas write for a table with no rows."""
    ends = [fold(name) for name in row if name][:2]
    return len(ends) == 2 and (not row[0] or ends == ["x1", "x2"] or all(map(_END.fullmatch, ends)))


def _has_row_numbers(rows: list[list[str]]) -> bool:
    """As R and pandas write them, in a first column that the header leaves unnamed."""
    labels = [row[0] for row in rows[1:]]
    if not labels or len(rows[0]) < 3 or rows[0][0] or not all(rows[0][1:]):
        return False
    return all(map(str.isdigit, labels)) and len(set(labels)) == len(labels)


def _matrix(rows: list[list[str]], directed: bool) -> nx.Graph | None:
    """The graph of a square of numbers, which may have its nodes' names above it and to its left."""
    names = [name for name in rows[0] if name] if rows else []
    size, labels = len(rows) - 1, {fold(row[0]): row for row in rows[1:]}
    if size > 1 and len(rows[0]) == size + 1 and sorted(map(fold, names[-size:])) == sorted(labels):
        names, square = (
            [labels[fold(name)][0] for name in names[-size:]],
            [labels[fold(name)][1:] for name in names[-size:]],
        )
    elif size > 1 and len(rows[0]) == size == len({*names}):
        square = rows[1:]
    else:
        names, square = list(map(str, range(len(rows)))), rows
    values = {cell for row in square for cell in row} if len(square) == len(square and square[0]) > 1 else {"x"}
    if not all(map(is_figure, values - {""})) or (square is rows and "" in values):
        return None
    weights = np.array([[0 if _ZERO.fullmatch(cell) else 1 if cell == "1" else 2 for cell in row] for row in square])
    symmetric = ((weights > 0) == (weights.T > 0)).all()
    # A few edges with their weights make a square too, but seldom one in which no node is joined to itself.
    if len(square) < 5 and weights.diagonal().any() and (len(square) == 2 or values - {"0", "1", ""}):
        return None
    graph = nx.from_numpy_array(weights, create_using=nx.Graph if symmetric and not directed else nx.DiGraph)
    return nx.relabel_nodes(graph, dict(enumerate(names)))


def _without_header(rows: Rows, notes: list[str], is_numbered: bool) -> Rows:
    """The two ends of each edge, with the source first."""
    for number, row in list(rows.items())[:20]:
        source, target = ([i for i, name in enumerate(row) if end.fullmatch(fold(name))] for end in (_SOURCE, _TARGET))
        # Below a row of two names, with no empty row between, this is an edge.
        if source and target and not all(rows.get(number - 1, [""])[:2]):
            return _below(rows, number, source[0], target[0], notes)
    if is_numbered:
        number, (_, *names) = next((number, row) for number, row in rows.items() if any(row[1:]))
        has_words = any(cell and not is_figure(cell) for at, row in rows.items() if at > number for cell in row)
        if has_words or all(_WEIGHT.fullmatch(fold(name)) for name in names[2:]):  # or it may be a matrix
            return _below(rows, number, 1, 2, notes)
    pairs = [number for number, row in rows.items() if row[0] and row[1]]
    if pairs and _is_header(rows, pairs[0]):
        return _below(rows, pairs[0], 0, 1, notes)
    for number, row in rows.items():
        if pairs and number < pairs[0] and _may_be_title(rows, number):
            raise InputError(f"row {number} may be a title or a node. {_ADD_HEADER}")
        extras = list(filter(None, row[2:]))
        uneven = pairs and all(row[:2]) and len(extras) != sum(map(bool, rows[pairs[0]][2:]))
        if uneven or len(extras) > 2 or not all(map(is_figure, extras)):
            raise InputError(
                f"row {number} is not a pair of names, with a weight in every row or in none. Lists of neighbours "
                "are not read, and a matrix must be a square of numbers. Put commas between names that hold spaces."
            )
    if any(any(row[2:]) for row in rows.values()):
        notes.append(UNWEIGHTED)
    return {number: row[:2] for number, row in rows.items()}


def _may_be_title(rows: Rows, number: int) -> bool:
    """Whether a lone name above the edges is set apart, or is a word that opens the file and is in no other row."""
    if number + 1 not in rows or _stands_apart(rows, number):
        return True
    name = fold("".join(rows[number]))
    others = (fold(cell) for at, row in rows.items() if at != number for cell in row)
    return number == next(iter(rows)) and not is_figure(name) and name not in others


def _stands_apart(rows: Rows, number: int) -> bool:
    """Whether the row holds words, and all those below it numbers."""
    below = [name for at, row in rows.items() if at > number for name in row[:2] if name]
    return bool(below) and all(map(is_figure, below)) and not any(map(is_figure, rows[number]))


def _is_header(rows: Rows, number: int) -> bool:
    """Whether the first row of two names, which aren't source and target or the like, is a header."""
    names = [fold(name) for name in rows[number][:2]]
    if any(map(is_figure, names)):
        return False
    below = [[fold(name) for name in row[:2] if name] for at, row in rows.items() if at > number]
    nodes = {name for row in below for name in row}
    third = [is_figure(row[2]) for at, row in rows.items() if at >= number and any(row[2:3])]
    if any(rows[number][2:3]) and len(third) > 1 and all(third[1:]):
        return not third[0]  # Above weights, a header has a word and an edge has a number.
    # 'user1,user2' is an edge where the other nodes are user3 and user4.
    stems = [{name.rstrip("0123456789") for name in each} for each in (names, nodes)]
    if not below or stems[0] & stems[1]:
        return False
    if (all(map(_END.fullmatch, names)) and max(map(len, [*names, *nodes])) > 1) or _stands_apart(rows, number):
        return True
    if len(nodes) == sum(map(len, below)) and max(map(len, names)) == 1:
        return False
    raise InputError(
        f"row {number} may be a header or an edge, since {rows[number][0]!r} and {rows[number][1]!r} "
        f"appear nowhere else. {_ADD_HEADER}"
    )


def _below(rows: Rows, header: int, source: int, target: int, notes: list[str]) -> Rows:
    """The edges below a header. Its other columns are not used."""
    # Joined files repeat their header.
    body = {at: row for at, row in rows.items() if at > header and row != rows[header]}
    for index, name in enumerate(rows[header]):
        cells = {at: row[index] for at, row in body.items() if row[index] and index not in (source, target)}
        if cells and not name and index > max(source, target):
            raise InputError(f"row {next(iter(cells))} has more values than the header has names.")
        if cells and _WEIGHT.fullmatch(fold(name)):
            for at, cell in cells.items():
                if _ZERO.fullmatch(cell) or not (body[at][source] and body[at][target]):
                    raise InputError(f"row {at} has a {name} of {cell}, but is no edge. Remove such rows.")
            notes.append(UNWEIGHTED)
        elif cells and name:
            notes.append(f"The column {name!r} is not used.")
    return {at: [row[source], row[target]] for at, row in body.items()}
