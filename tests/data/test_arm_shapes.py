import re

import numpy as np
import pytest

from bandit_abm.data.arms import read_arms, read_columns
from bandit_abm.errors import InputError

LOG = {"arm": "arm", "reward": "r"}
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
    assert (data.binary, data.skipped) == (True, 1)


def test_columns_may_differ_in_length(write):
    data = read_arms(write("red,blue\n5,2\n3,8\n4,\n8\n"))
    assert data.names == ("red", "blue")
    assert data.rows.tolist() == [5, 3, 4, 8, 2, 8]
    assert data.skipped == 0


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("userId", "81 17 45"),
        ("on", "20240101 20240105 20240103"),
        ("", "0 1 2"),
        ("Day", "1 2 3"),
        ("when", "1.08.2019 2.08.2019 3.08.2019"),
    ],
)
def test_an_index_column_is_left_out_and_reported(write, name, cells):
    data = read_arms(write(f"{name},A,B\n" + "".join(f"{cell},1,0\n" for cell in cells.split())))
    assert data.names == ("A", "B")
    assert "ids, row numbers or dates" in data.describe()


def test_a_log_needs_no_names_beside_a_row_number(write):
    assert read_arms(write("rownames,kg,feed\n1,7,soy\n2,3,soy\n3,5,oat\n4,7,oat\n")).means.tolist() == [5, 6]


def test_spellings_of_one_name_are_one_arm(write):
    data = read_arms(write("arm,r\nRed,1\n red ,0\nBlue,1\n"), arm=" ARM ", reward="R")
    assert data.names == ("Red", "Blue")
    assert "Read 'Red' and 'red' as one arm." in data.describe()


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("arm,s,n\nA,1,2\nB,1,2\nTotal,2,4\n", TOTALS),
        ("arm,r\nA,1\nA,0\nB,1\nB,0\nGrand Total,2\n", LOG),
        ("id,A,B\n1,1,0\n2,0,1\nTotal,1,1\n", {}),
    ],
)
def test_a_total_row_is_left_out_and_reported(write, text, columns):
    data = read_arms(write(text), **columns)
    assert (data.names, data.counts.tolist(), data.binary) == (("A", "B"), [2, 2], True)
    assert "Left out" in data.describe()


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


def test_columns_are_listed_from_below_a_title(write):
    assert read_columns(write("Report\n\n Arm ;# of clicks;\nA;1;\n")) == ["Arm", "# of clicks"]


@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [
        ("arm,a,b\nA,1,2\nB,4,3\n", {}, "The columns are 'arm', 'a', 'b'"),
        ("arm,city,r\nA,x,1\nB,y,0\n", {}, "which column names the arms"),
        ("variant,clicked\n1,0\n2,1\n1,1\n", {}, "'variant' does not look like an arm"),
        ("k,A,B\n1,1,0\n2,0,0\n3,1,1\n", {}, "'k' may be an id or a row number"),
        ("ad,sales\n" + "".join(f"{row % 2 + 1},{row}.5\n" for row in range(8)), {}, "column 'ad' may be"),
        ("ad,sold\n" + "1,0\n2,1\n" * 4, {}, "column 'ad' may be"),
        ("A,1\nB,0\nA,1\n", {}, "row 1 holds values where the header should be"),
        ("1,0\n0,1\n1,1\n", {}, "row 1 holds values where the header should be"),
        ("A,a\n1,0\n0,1\n", {}, "2 columns are named 'A'"),
        ("A,B,Total\n1,0,1\n0,1,1\n", {}, "'Total' looks like a summary"),
        ("A,B\n1,0\n1,1\n0,1\n2,2\n", {}, "row 5 is the total"),
        ("A,B\n1,\n0,\n", {}, "arm 'B' has no data"),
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
        ("arm,s,n\nA,1,2\nB,1,2\nTotal,3,9\n", TOTALS, "'Total' looks like a summary"),
        ("arm,day,s,n\nA,Mon,1,2\nA,Tue,1,2\nA,Total,2,4\n", TOTALS, "row 4 is a total"),
        ("arm,s,n\nA,1,2\n", {"successes": "s"}, "both successes= and trials="),
        ("arm,s,n\nA,1,2\n", {**TOTALS, "reward": "s"}, "not both"),
    ],
)
def test_a_refusal_names_its_cause(write, text, columns, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read_arms(write(text), **columns)


def test_too_many_arms_suggest_an_id_column(write):
    with pytest.raises(InputError, match="more than 10,000 different values"):
        read_arms(write("arm,r\n" + "".join(f"u{index},1\n" for index in range(10_001))), **LOG)
