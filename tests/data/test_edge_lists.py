import re

import networkx as nx
import pytest
from scipy.io import mmwrite

from bandit_abm.data.graphs import describe_graph, read_graph
from bandit_abm.errors import InputError


def read_edges(path):
    graph = read_graph(path, directed=True)
    return list(graph), list(graph.edges)


@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
@pytest.mark.parametrize("header", ["", "Source,Target\n", "node1,node2\n"])
def test_a_list_is_read_with_or_without_a_header(write, header, separator):
    path = write((header + "Ann,Bob\nBob,007\nDee\n").replace(",", separator))
    assert read_edges(path) == (["Ann", "Bob", "007", "Dee"], [("Ann", "Bob"), ("Bob", "007")])


@pytest.mark.parametrize(
    "text",
    [
        "1,2\n2,3\n",
        "left,right\n1,2\n2,3\n",
        "to,from\n2,1\n3,2\n",
        "\ufeffFriends\r\n\r\nfrom;to\r\n1;2\r\n\r\n2;3\r\n",
        "# Nodes: 3, edges: 2\n# From\tTo\n1  2\n2 3\n",
        "#friends\n%all\n1 2 # old\n2 3\n",
        "1\t2\n2 3\n",
        "1 2\t9\n2 3\t1\n",
        "1 2 9\n2 3 0.5\n",
        "1 2 {'weight': 4, 'color': 'red'}\n2 3 {'weight': 1, 'color': 'blue'}\n",
        "Source,Target,Weight\n1,2,4\n2,3,5\n",
        "von;nach;Gewicht\n1;2;4,5\n2;3;5\n",
        ",1,2,3\n1,0,1,0\n2,0,0,1\n3,0,0,0\n",
        "Friends\n\n;1;2;3\n1;0;1,0;0\n2;0;0;2E+00\n3;0;0;0\n",
        "1 2 0,5\n2 3 1,5\n",
        "(1, 2)\n(2, 3)\n",
        "1 2 {}\n2 3 {}\n",
        ",source,target\n0,1,2.0\n1,2,3\n",
        '"","V1","V2"\n"1",1,2\n"2",2,3\n',
        '"";"X1";"X2";"weight"\n"4";1;2;0,5\n"7";2;3;2\n',
        '"","V1","V2","kind"\n"1",1,2,"kin"\n"2",2,3,"work"\n',
        ",0,1\n0,1,2\n1,2,3\n",
        "Source,Target,Type,Id,Weight\n1,2,Undirected,0,1.0\n2,3,Undirected,1,1.0\n",
    ],
)
def test_every_form_gives_the_same_edges(write, text):
    assert read_edges(write(text))[1] == [("1", "2"), ("2", "3")]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("node1,node2\nnode2,node3\n", ("node1", "node2")),
        ("user1,user2\nuser3,user4\n", ("user1", "user2")),
        ("a,b\nc,d\n", ("a", "b")),
        ("start,end\nend,mid\nmid,start\n", ("start", "end")),
        ("a,b\nb,c\nstart,end\n", ("a", "b")),
        ("#a,#b\n#b,#c\n", ("#a", "#b")),
        ("Ann,Bob,3\nCy,Dee,1\n", ("Ann", "Bob")),
        ("0 1 4\n1 2 3\n2 0 1\n", ("0", "1")),
        ("Ann Lee,Bob Ray\n", ("Ann Lee", "Bob Ray")),
    ],
)
def test_the_first_edge_is_not_taken_for_a_header(write, text, first):
    assert read_edges(write(text))[1][0] == first


def test_the_first_row_below_a_header_may_be_a_node_without_edges(write):
    assert read_edges(write("source,target\nDee\nAnn,Bob\nbob,Cy\n")) == (
        ["Dee", "Ann", "Bob", "Cy"],
        [("Ann", "Bob"), ("Bob", "Cy")],
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("source,target,weight\na,b,1\nb,c,0\n", "row 3 has a weight of 0"),
        ("source,target,weight\na,b,1\nTotal,,1\n", "row 3 has a weight of 1, but is no edge"),
        ('a,b\n"b,c\nc,d\n', "Check the quotes"),
        ("1 2 3\n2 3\n", "Lists of neighbours are not read"),
        ("Ann Lee\tBob\nBob\tCy\nCy Ann Lee\n", "row 3 has 'Cy Ann Lee', which may be one node or two"),
        ("a,b\nb,c\nc;d\n", "row 3 has 'c;d'"),
        ("graph [ node [ id 1 ]", "can't be read as GML"),
        ("*Vertices 3\n*Edgeslist\n1 2 3\n", "can't be read as Pajek"),
        ("graph G {\na -- b\n}\n", "this format is not read"),
        ('{"nodes": [1, 2]}', "this format is not read"),
        ("graph [ node [ id 1 ] ]", "its edges have no direction"),
        ("source,target\na,b,c\n", "row 2 has more values"),
        ("mentor,pupil\nAnn,Bob\nBob,Cy\n", "row 1 may be a header or an edge"),
        ("Friends\nAnn,Bob\nBob,Cy\n", "row 1 may be a title or a node"),
        ("Friends\n\nAnn,Bob\nBob,Cy\n", "row 1 may be a title or a node"),
        ("source,target\n", "no edges or nodes"),
    ],
)
def test_a_refusal_names_its_cause(write, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read_edges(write(text))


def test_neither_a_callers_changes_nor_an_old_file_are_served_again(write):
    path = write("1,2\n")
    read_graph(path, directed=True).clear()
    assert read_edges(path)[1] == [("1", "2")]
    assert read_edges(write("1,3\n"))[1] == [("1", "3")]


WRITERS = {
    "club.gml": nx.write_gml,
    "gml.txt": nx.write_gml,
    "club.gml.gz": nx.write_gml,
    "club.graphml": nx.write_graphml,
    "club.gexf": nx.write_gexf,
    "club.net": nx.write_pajek,
    "club.mtx": lambda graph, path: mmwrite(path, nx.to_scipy_sparse_array(graph), symmetry="AUTO"),
    "club.edgelist": nx.write_edgelist,
    "weighted.txt": nx.write_weighted_edgelist,
    "named.csv": lambda graph, path: nx.to_pandas_adjacency(graph).to_csv(path),
    "headed.csv": lambda graph, path: nx.to_pandas_adjacency(graph).to_csv(path, index=False),
    "bare.txt": lambda graph, path: nx.to_pandas_adjacency(graph).to_csv(path, sep=" ", header=False, index=False),
    "named.xlsx": lambda graph, path: nx.to_pandas_adjacency(graph).to_excel(path),
    "pairs.xlsx": lambda graph, path: nx.to_pandas_edgelist(graph).to_excel(path),
}


@pytest.mark.parametrize("name", WRITERS)
def test_the_karate_club_is_the_same_in_every_format(tmp_path, name):
    club, path = nx.karate_club_graph(), str(tmp_path / name)
    WRITERS[name](club, path)
    graph = read_graph(path)
    assert nx.is_isomorphic(graph, club)
    assert "with 34 nodes and 78 edges. Weights are not used" in describe_graph(graph)


@pytest.mark.parametrize(
    "text",
    [
        'Creator "x"\ngraph\n[ directed 1 node [ id 1 ] node [ id 2 ] ' + "edge [ source 1 target 2 ] " * 2 + "]",
        "% two\n*Vertices 2\n*Edges\n*Arcs\n1 2\n",
        "%MatrixMarket matrix coordinate pattern general\n2 2 1\n1 2\n",
        '<gexf xmlns="http://www.gephi.org/gexf" version="1.1"><graph defaultedgetype="directed"><nodes><node id="1"/>'
        '<node id="2"/></nodes><edges><edge id="0" source="1" target="2"/></edges></graph></gexf>',
        ",1,2\n1,0,1\n2,0,0\n",
    ],
)
def test_a_file_keeps_its_directions_unless_told_not_to(write, text):
    graph = read_graph(write(text))
    assert [(str(a), str(b)) for a, b in graph.edges] == [("1", "2")]
    assert graph.is_directed() and not read_graph(write(text), directed=False).is_directed()


def test_r_s_row_numbers_are_no_nodes(write):
    assert read_edges(write('"","V1","V2"\n"1","Ann","Bob"\n"2","Cy","Ann"\n'))[1] == [("Ann", "Bob"), ("Cy", "Ann")]
    matrix = '"","V1","V2","V3"\n"1",0,1,0\n"2",0,0,1\n"3",0,0,0\n'
    assert read_edges(write(matrix))[1] == [("V1", "V2"), ("V2", "V3")]


@pytest.mark.parametrize(
    "header", ['"","V1","V2"', '"V1","V2"', '"X1";"X2"', '"","mentor","pupil","weight"', ",0,1", "node1,node2"]
)
def test_a_header_with_nothing_below_it_is_no_edge(write, header):
    with pytest.raises(InputError, match="no edges or nodes below the header"):
        read_edges(write(f"{header}\n"))
