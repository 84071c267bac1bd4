import re

import pytest

from bandit_abm.data.edges import read_edges
from bandit_abm.errors import InputError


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
        "1 2 {}\n2 3 {}\n",
        ",source,target\n0,1,2.0\n1,2,3\n",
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
        ("Ann Lee,Bob Ray\n", ("Ann Lee", "Bob Ray")),
    ],
)
def test_the_first_edge_is_not_taken_for_a_header(write, text, first):
    assert read_edges(write(text))[1][0] == first


def test_the_first_row_may_be_a_node_without_edges(write):
    assert read_edges(write("Dee\nAnn,Bob\nbob,Cy\n")) == (
        ["Dee", "Ann", "Bob", "Cy"],
        [("Ann", "Bob"), ("Bob", "Cy")],
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("source,target,weight\na,b,1\nb,c,5\n", "column 'weight' looks like weights"),
        ("1 2 0.5\n2 3 1\n", "row 1 has more than two values"),
        ("source,target\na,b,c\n", "row 2 has more values"),
        ("mentor,pupil\nAnn,Bob\nBob,Cy\n", "row 1 may be a header or an edge"),
        ("Friends\n\nAnn,Bob\nBob,Cy\n", "row 1 may be a title or a node"),
        ("source,target\n", "no edges or nodes"),
    ],
)
def test_a_refusal_names_its_cause(write, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read_edges(write(text))


def test_neither_a_callers_changes_nor_an_old_file_are_served_again(write):
    path = write("1,2\n")
    read_edges(path)[1].clear()
    assert read_edges(path)[1] == [("1", "2")]
    assert read_edges(write("1,3\n"))[1] == [("1", "3")]
