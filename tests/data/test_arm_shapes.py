import re

import numpy as np
import pandas as pd
import pytest

from bandit_abm import TestbedModel
from bandit_abm.data.rewards import read_arms
from bandit_abm.errors import InputError

LOG = {"arm": "arm", "reward": "r"}
ALL = {"columns": "all"}
COUNTED = {"arm": "arm", "reward": "r", "count": "n"}
TOTALS = {"arm": "arm", "successes": "s", "trials": "n"}


def test_a_log_groups_rewards_by_arm_in_order_of_appearance(write):
    data = read_arms(write("arm,r\nB,4\n007,1\nB,2\n007,3\nB,6\n"), **LOG)
    assert data.names == ("B", "007")
    assert data.counts.tolist() == [3, 2]
    assert data.means.tolist() == [4, 2]
    assert data.sds == pytest.approx([2, 1.41421356])
    assert data.rows.tolist() == [4, 2, 6, 1, 3]
    assert not data.binary
    assert all(each.dtype == np.float64 for each in (data.counts, data.means, data.sds, data.rows))
    assert data.rows.flags.c_contiguous


@pytest.mark.parametrize(("yes", "no"), [("1", "0"), ("1.0", "0.0"), ("TRUE", "false"), ("Yes", "no")])
def test_rewards_of_two_values_are_binary(write, yes, no):
    data = read_arms(write(f"arm,r\nA,{yes}\nA,{no}\nB,{yes}\n"))
    assert data.binary
    assert data.means.tolist() == [0.5, 1]
    assert data.sds == pytest.approx([0.70710678, 0])
    assert data.rows.size == 0


def test_totals_sum_an_arms_rows_and_skip_blank_ones(write):
    data = read_arms(write("arm,s,n\nA,1,100\nB,5,50\nA,,70\n,,\nA,3,300\n"), **TOTALS)
    assert data.counts.tolist() == [400, 50]
    assert data.means.tolist() == [0.01, 0.1]
    assert data.binary and "Skipped 1 row with a blank value" in data.describe()


def test_columns_may_differ_in_length(write):
    data = read_arms(write("red,blue\n5,2\n3,8\n4,\n8\n"), **ALL)
    assert data.names == ("red", "blue")
    assert data.rows.tolist() == [5, 3, 4, 8, 2, 8]
    assert "Skipped" not in data.describe()


@pytest.mark.parametrize(("name", "cells"), [("", "0 4 7"), ("Tag", "1 2 3"), ("index", "0.0 1.0 2.0")])
def test_all_columns_are_all_but_the_row_numbers(write, name, cells):
    data = read_arms(write(f"{name},A,B\n" + "".join(f"{cell},1,0\n" for cell in cells.split())), **ALL)
    assert data.names == ("A", "B")
    assert "which numbers the rows" in data.describe()


def test_named_columns_are_the_arms_in_that_order(write):
    data = read_arms(write("id,10,20,note\n81,1,2,x\n17,3,6,y\n"), columns=["20", "10"])
    assert (data.names, data.means.tolist()) == (("20", "10"), [4, 2])


def test_a_log_needs_no_names_beside_a_row_number(write):
    assert read_arms(write("rownames,kg,feed\n1,7,soy\n2,3,soy\n3,5,oat\n4,7,oat\n")).means.tolist() == [5, 6]


def test_spellings_of_one_name_are_one_arm(write):
    data = read_arms(write("arm,r\nRed,1\n red ,0\nBlue,1\n"), arm=" ARM ", reward="R")
    assert data.names == ("Red", "Blue")
    assert "Read 'Red' and 'red' as one." in data.describe()


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("arm,s,n\nA,1,2\nB,1,2\nTotal,2,4\n", TOTALS),
        ("arm,r\nA,1\nA,0\nB,1\nB,0\nGrand Total,2\n", LOG),
        ("id,A,B\n1,1,0\n2,0,1\nTotal,1,1\n", ALL),
        ("arm,s,n\nA,1,2\nB,1,2\nTotale,2,4\n", TOTALS),
        ("arm,s,n\nA,1,2\nB,1,2\n合计,2,4\n", TOTALS),
        ("arm,s,n\nA,1,2\nB,1,2\n,2,4\n", TOTALS),
        ("arm,s,n\nTotal,2,4\nA,1,2\nB,1,2\n", TOTALS),
        ("arm,s,n\nA,1,2\nB,1,2\nSumme,2,4\nAverage,1,2\n", TOTALS),
        ("arm,d,s,n\nA,1,1,1\nA,2,0,1\nA,Tot.,1,2\nB,1,1,1\nB,2,1,1\nB,Tot.,2,2\nTutti,,3,4\n", TOTALS),
        ("arm,r,n\nA,yes,2\nB,no,2\nTotale,,4\n", COUNTED),
        ("day,A,B\n1,1,0\n2,0,1\nMedia,0.5,0.5\nSomma,1,1\n", ALL),
        ("day,A,B\n1.5.2024,1,0\n2.5.2024,0,1\nMittel,0.5,0.5\n", {"columns": ["A", "B"]}),
        ("day,A,B\nMon,1,0\nTue,0,1\nAverage,0.5,0.5\n", {"columns": ["A", "B"]}),
    ],
)
def test_a_total_row_is_left_out_and_reported(write, text, columns):
    data = read_arms(write(text), **columns)
    assert (data.names, data.counts.tolist(), data.binary) == (("A", "B"), [2, 2], True)
    assert "a summary of the other rows" in data.describe()


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("A,1,2\nB,1,2\n", [2, 2]),
        ("A,1,2\nB,1,2\nC,2,5\n", [2, 2, 5]),
        ("C,2,4\nA,1,2\nB,1,2\n", [4, 2, 2]),
        ("A,1,2\nB,1,2\nA,2,4\n", [6, 2]),
        ("1,1,2\n2,1,2\ncontrol,1,2\n", [2, 2, 2]),
    ],
)
def test_a_row_that_is_only_like_a_total_is_kept(write, text, counts):
    assert read_arms(write("arm,s,n\n" + text), **TOTALS).counts.tolist() == counts


def test_counted_outcomes_are_the_log_that_they_count(write):
    data = read_arms(write("arm,r,n\nA,yes,3\nA,no,97\nB,no,50\nB,yes,0\n"), **COUNTED)
    assert (data.counts.tolist(), data.means.tolist(), data.binary) == ([100, 50], [0.03, 0], True)
    stars = read_arms(write("arm,r,n\nA,5,2\nB,2,3\nA,2,1\n"), count="n")
    assert (stars.rows.tolist(), stars.means.tolist()) == ([5, 5, 2, 2, 2, 2], [4, 2])


@pytest.mark.parametrize(
    ("text", "names", "means"),
    [
        ("user_id,treatment,purchased\n81,0,1\n17,1,0\n45,0,0\n33,1,0\n", ("0", "1"), [0.5, 0]),
        ("ad,sales\n1,5\n2,7\n1,6\n2,8\n", ("1", "2"), [5.5, 7.5]),
        ("id,page,bought\n81,A,1\n17,B,0\n45,A,0\n", ("A", "B"), [0.5, 0]),
    ],
)
def test_a_table_of_unclear_shape_is_refused_with_a_call_that_reads_it(write, text, names, means):
    with pytest.raises(InputError, match="say which columns to read") as refusal:
        read_arms(write(text))
    call = re.search(r"(table\(.*?\)) for a log", str(refusal.value))[1]
    arms = TestbedModel(arms=call[:-1] + ", exact=True)").arms
    assert (arms.names, list(arms.means)) == (names, means)


def test_the_description_is_readable_at_low_rates_and_safe_to_print(write):
    path = write("arm,s,n\nA\x1b[2J,12,100000\nB,1,200\nB,,\n")
    assert read_arms(path, **TOTALS).describe().splitlines() == [
        f"Read {path}: totals with arm='arm', successes='s', trials='n'.",
        "  arm         count  mean",
        "  A\\x1b[2J  100,000  0.0001200 (0.01200%)",
        "  B             200  0.005000 (0.5000%)",
        "Skipped 1 row with a blank value in 'arm' or 's' or 'n'.",
        "One step is one visitor: a single pull of one arm.",
    ]


@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [
        ("arm,a,b\nA,1,2\nB,4,3\n", {}, "The columns are 'arm', 'a', 'b'"),
        ("arm,city,r\nA,x,1\nB,y,0\n", {}, "say which columns to read"),
        ("variant,clicked\n1,0\n2,1\n1,1\n", {}, "arm='variant', reward='clicked') for a log"),
        ("k,A,B\n1,1,0\n2,0,0\n3,1,1\n", {}, "columns=['A', 'B']) for a column per arm"),
        ("ad,views,clicks\nA,100,2\nB,100,3\n", {}, "successes='clicks', trials='views') for totals"),
        ("on,A,B\nMon,1,0\nTue,0,0\n", ALL, "column 'on' holds text"),
        ("A,B\n1,0\n", {"columns": "A"}, "columns must be 'all' or a list"),
        ("A,B\n1,0\n", {"columns": []}, "columns must be 'all' or a list"),
        ("A,B\n1,0\n", {"columns": ["A", "a"]}, "two roles"),
        ("A,B\n1,0\n", {**ALL, "arm": "A"}, "fit no shape"),
        ("arm,r,n\nA,1,2.5\n", COUNTED, "whole number"),
        ("arm,r,n\nA,2,99999999999\n", COUNTED, "the sum of the counts"),
        ("A,1\nB,0\nA,1\n", {}, "row 1 holds values where the header should be"),
        ("1,0\n0,1\n1,1\n", ALL, "row 1 holds values where the header should be"),
        ("A,a\n1,0\n0,1\n", ALL, "2 columns are named 'A'"),
        ("A,B,Total\n1,0,1\n0,1,1\n", ALL, "'Total' is the sum of the others"),
        ("A,B\n1,\n0,\n", ALL, "arm 'B' has no data"),
        ("arm,reward\nA,1\n", {"arm": "arm", "reward": "rewrd"}, "Did you mean 'reward'?"),
        ("arm,r\n", LOG, "no rows of data"),
        ("arm,r\nA,1\nB,\n", LOG, "arm 'B' has no data"),
        ("arm,r\nA,1.5\nA,2\nB,3\n", LOG, "arm 'B' has a single row"),
        ("arm,r\nA,1\n\nB,oops\n", LOG, "row 4 has 'oops' in column 'r'"),
        ("arm,r\nA,1\nB,NaN\n", LOG, "row 3 has 'NaN'"),
        ("arm,r\nA,1\nB,-inf\n", LOG, "row 3 has '-inf'"),
        ("arm,r\nA,1\nB,1e999\n", LOG, "row 3 has '1e999' in column 'r', which is too large"),
        ("arm,r\nA,1\nB,2,5\nB,3\n", LOG, "row 3 has more cells than the header"),
        ('arm,r\nA,1\n"B,0\nA,1\nB,1\n', LOG, "Check its quotes"),
        ("arm,r\nA,1\n", {"arm": "arm", "reward": "arm"}, "two roles"),
        ("arm,s,n\nA,5,4\n", TOTALS, "row 2 has '5' in column 's', which is more than its trials"),
        ("arm,s,n\nA,-1,4\n", TOTALS, "can't be negative"),
        ("arm,s,n\nA,0.25,4\n", TOTALS, "whole number"),
        ("arm,s,n\nA,0,0\nB,1,2\n", TOTALS, "arm 'A' has no data"),
        ("arm,s,n\nA,1,2\nB,1,2\nTotal,3,9\n", TOTALS, "row 4 is labelled as a summary"),
        ("arm,day,s,n\nA,Mon,1,2\nA,Tue,1,2\nA,Total,2,4\nB,Mon,1,2\n", TOTALS, "row 4 is labelled as a summary"),
        ("arm,s,n\nA,1,2\n", {"successes": "s"}, "both successes= and trials="),
        ("arm,s,n\nA,1,2\n", {**TOTALS, "reward": "s"}, "fit no shape"),
    ],
)
def test_a_refusal_names_its_cause(write, text, columns, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read_arms(write(text), **columns)


def test_too_many_arms_suggest_an_id_column(write):
    with pytest.raises(InputError, match="more than 10,000 different values"):
        read_arms(write("arm,r\n" + "".join(f"u{index},1\n" for index in range(10_002))), **LOG)


def test_a_frames_own_columns_may_name_the_arms():
    frame = pd.DataFrame({"red": [1, 0, 1, 1], "blue": [0, 0, 1, 0]})
    assert read_arms(frame, columns=frame.columns).means.tolist() == [0.75, 0.25]
