"""A network from a file: a format that networkx or SciPy reads, a list of edges, or an adjacency matrix."""

import io
import re
from functools import lru_cache

import networkx as nx

from bandit_abm.data.cells import open_grid
from bandit_abm.data.edges import UNWEIGHTED, from_rows, split_rows
from bandit_abm.data.paths import digest, is_parquet, is_workbook, read_text
from bandit_abm.errors import InputError, caused, counted, printable
from bandit_abm.spec import limits


def read_graph(path: str, directed: bool | None = None) -> nx.Graph:
    """A graph without weights, which `describe_graph` knows. By default it is directed if the file says so."""
    kind, found, notes = _read_file(digest(path), path, bool(directed))
    if directed and not found.is_directed():
        problem = f"{path}: the file says that its edges have no direction."
        raise caused("needless directed", problem, "Leave out directed=True.")
    graph = nx.DiGraph() if found.is_directed() and directed is not False else nx.Graph()
    graph.add_nodes_from(found)
    graph.add_edges_from(found.edges())
    size = f"{counted(len(graph), 'node')} and {counted(graph.size(), 'directed ' * graph.is_directed() + 'edge')}"
    graph.graph["what_was_read"] = printable(" ".join([f"Read {path}: {kind}, with {size}.", *notes]))
    return graph


def describe_graph(graph: nx.Graph) -> str:
    """What was read, for the user to check. A graph that came from no file gives nothing."""
    return graph.graph.get("what_was_read", "")


@lru_cache(maxsize=8)
def _read_file(content: str, path: str, directed: bool) -> tuple[str, nx.Graph, list[str]]:
    """`content` is there for the cache, so that an edited file is read again."""
    notes: list[str] = []
    if is_workbook(path) or is_parquet(path):
        with open_grid(path) as grid:
            kind, found = from_rows(dict(enumerate([grid.header, *grid.rows()])), directed, notes)
    else:
        try:
            kind, found = _from_text(read_text(path), directed, notes)
        except InputError as error:
            raise InputError(printable(f"{path}: {error}")) from None
    if not found:
        raise InputError(f"{path}: there are no edges or nodes in the file.")
    if any(about.get(key, 1) != 1 for *_, about in found.edges(data=True) if about for key in ("weight", "value")):
        notes.append(UNWEIGHTED)
    return kind, found, notes


def _from_text(text: str, directed: bool, notes: list[str]) -> tuple[str, nx.Graph]:
    for kind, (mark, parse) in FORMATS.items():
        if re.search(mark, text[:10_000], re.IGNORECASE | re.MULTILINE):
            try:
                return kind, parse(text)
            except Exception as error:  # each reader has its own kinds
                raise InputError(f"it can't be read as {kind}: {str(error).rstrip('.') or 'it ends early'}.") from None
    if re.match(r"\s*(?:[<\[]|\{\s*\"|(?:strict )?(?:di)?graph\b.*\{|dl\b.*\bn\s*=)", text, re.IGNORECASE):
        raise InputError(f"this format is not read. Save it as a list of edges, or as {', '.join(FORMATS)}.")
    return from_rows(split_rows(text, notes), directed, notes)


def _gml(text: str) -> nx.Graph:
    # networkx insists on labels, and on no edge coming twice, which many published files do not keep to.
    graph = nx.parse_gml(re.sub(r"\bgraph\s*\[", "graph [ multigraph 1 ", text, count=1), label=None)
    labels = nx.get_node_attributes(graph, "label")
    return nx.relabel_nodes(graph, labels) if len(set(labels.values())) == len(graph) else graph


def _pajek(text: str) -> nx.Graph:
    text = re.sub(r"(?m)^[ \t]*(?:%.*)?\n|^[ \t]+", "", text + "\n")
    text = re.sub(r"(?im)^\*(?:arcs|edges).*\n(?=\*|\Z)", "", text)
    # networkx would misread lists of neighbours, and take a second section's edges for the first's kind.
    if re.search(r"(?im)^\*\w+list", text) or len(set(re.findall(r"(?m)^\*(?:arcs|edges)", text.lower()))) > 1:
        raise InputError("only one section of *Edges or *Arcs, with a pair in each row, is read")
    head = re.search(r"(?im)^\*vertices\s+(\d+).*\n", text)
    size = limits.at_most("the number of nodes", int(head[1]), limits.AGENTS) if head else 0
    rest = text[head.end() :] if head else ""
    unlisted = "".join(f"{node} {node}\n" for node in range(1, size + 1)) * rest.startswith("*")
    graph = nx.parse_pajek(f"*vertices {size}\n{unlisted}{rest}")
    if len(graph) != size:
        raise InputError(f"it declares {size:,} nodes, and names {len(graph):,} different ones")
    return graph


def _matrix_market(text: str) -> nx.Graph:
    from scipy.io import mmread
    from scipy.sparse import coo_array

    matrix = coo_array(mmread(io.StringIO("%%" + text.lstrip().lstrip("%")), spmatrix=False))
    limits.at_most("the number of nodes", max(matrix.shape), limits.AGENTS)
    matrix.eliminate_zeros()
    kind = nx.DiGraph if "general" in text.lstrip().partition("\n")[0].lower() else nx.Graph
    return nx.relabel_nodes(nx.from_scipy_sparse_array(matrix, create_using=kind), lambda node: node + 1)


def _xml(text: str) -> io.StringIO:
    return io.StringIO(text.lstrip())


# Each is known by its content, since such files come under many endings.
FORMATS = {
    "GML": (r"(?:^|\s)graph\s*\[", _gml),
    "GraphML": (r"<graphml\b", lambda text: nx.read_graphml(_xml(text))),
    "GEXF": (r"<gexf\b", lambda text: nx.read_gexf(_xml(re.sub(r"<gexf\b[^>]*>", GEXF, text, count=1)))),
    "Pajek": (r"^\s*\*vertices\b", _pajek),
    "Matrix Market": (r"\A\s*%+MatrixMarket", _matrix_market),
}
# networkx knows only some versions, by their namespace, though nodes and edges are alike in all.
GEXF = '<gexf xmlns="http://www.gexf.net/1.2draft" xmlns:viz="unused" xmlns:xsi="unused:xsi" version="1.2">'
