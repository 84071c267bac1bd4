import csv
import datetime
import gzip
import re
from pathlib import Path

import duckdb
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from bandit_abm.data.reader import open_table
from bandit_abm.data.rewards import read_arms
from bandit_abm.errors import InputError

PLAIN = "arm,r\nA,1234.5\nB,2\nA,-0.5\nB,4\n"
FORMS = {
    "byte-order mark": "\ufeff" + PLAIN,
    "mixed line ends": PLAIN.replace("\n", "\r\n", 2),
    "tabs": PLAIN.replace(",", "\t"),
    "spaces": PLAIN.replace(",", " , "),
    "empty last column": PLAIN.replace("\n", ",\n"),
    "empty rows": PLAIN.replace("B,2\n", "\n  \n,\nB,2\n") + ",\n\n",
    "title": "Results\n" + PLAIN,
    "export details": "Exported,2024-05-01\nBy,Ann\nRows,4\n\n" + PLAIN,
    "decimal commas": "Results, May\n\narm;r\nA;1.234,5\nB;2\nA;-0,5\nB;4\n",
    "thousands commas": PLAIN.replace("1234.5", '"1,234.5"'),
    "thousands spaces": "arm;r\nA;1\u00a0234,5\nB;2\nA;\u22120,5\nB;4\n",
    "dollars": 'arm,r\nA,"$1,234.50"\nB,$2\nA,-$0.50\nB,4\n',
    "euros": "arm;r\nA;1.234,50 €\nB;2\u00a0€\nA;-0,5 €\nB;4€\n",
    "reais": "arm;r\nA;R$ 1.234,50\nB;R$ 2\nA;R$ -0,5\nB;R$ 4\n",
    "rupees": PLAIN.replace("A,", "A,₹").replace("B,", "B,₹"),
    "percent": "arm,r\nA,123450%\nB,200 %\nA,-50%\nB,400%\n",
    "exponent": PLAIN.replace("1234.5", "1.2345E+03"),
}


@pytest.mark.parametrize("text", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_same_arms(write, text):
    data = read_arms(write(text))
    assert (data.names, data.rows.tolist()) == (("A", "B"), [1234.5, -0.5, 2, 4])
    assert "Skipped" not in data.describe()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "windows-1252", "utf-16"])
@pytest.mark.parametrize("packed", [False, True])
def test_text_is_read_as_excel_saves_it(tmp_path, encoding, packed):
    content = "arm\tr\r\nCafé\t5 €\r\nCafé\t7 €\r\n".encode(encoding)
    file = tmp_path / ("log.csv.gz" if packed else "log.csv")
    file.write_bytes(gzip.compress(content) if packed else content)
    data = read_arms(file)
    assert (data.names, data.means.tolist()) == (("Café",), [6])


@pytest.mark.parametrize("as_file", [False, True])
def test_a_dataframe_and_parquet_keep_their_values(tmp_path, as_file):
    data = pd.DataFrame({"arm": [7, 7, None, 8, 8, 8], "r": [1.234, 2, 5, 0.1 + 0.2, None, 1e-9], "won": [True] * 6})
    if as_file:
        duckdb.from_df(data).write_parquet(data := str(tmp_path / "log.parquet"))
    read = read_arms(data, arm="arm", reward="r")
    assert (read.names, read.rows.tolist()) == (("7", "8"), [1.234, 2, 0.1 + 0.2, 1e-9])
    assert "Skipped 2 rows" in read.describe()
    assert read_arms(data, arm="arm", reward="won").means.tolist() == [1, 1]


def test_any_type_of_a_dataframe_may_name_the_arms():
    frame = pd.DataFrame({"age": pd.cut([1, 2, 8], [0, 5, 10]), "on": pd.period_range("2024", periods=3), "r": 1})
    assert read_arms(frame[::-1], arm="age", reward="r").names == ("(5, 10]", "(0, 5]")


def test_a_dataframes_index_may_name_the_arms():
    totals = pd.DataFrame({"page": ["A", "B", "A"], "won": [1, 1, 0]}).groupby("page").won.agg(["sum", "count"])
    assert read_arms(totals, successes="sum", trials="count").means.tolist() == [0.5, 1]


def test_a_table_has_clean_columns_and_the_files_row_numbers(write):
    with open_table(Path(write("Report\n\n Arm ;# won;who;\nRed;1,5;x;\n\nred ;;y;\n"))) as table:
        assert table.names == ["Arm", "# won", "who"]
        frame = table.read(text=["arm", "who"], numbers=["# won"])
    assert frame.fillna({"# won": -1}).to_dict("index") == {
        4: {"arm": "Red", "who": "x", "# won": 1.5},
        6: {"arm": "Red", "who": "y", "# won": -1},
    }


def test_whole_dollars_have_commas_for_thousands(write):
    assert read_arms(write('arm,r\nA,"$1,200"\nA,$950\n')).rows.tolist() == [1200, 950]


def test_decimal_commas_in_every_cell_are_not_separators(write):
    assert read_arms(write("A;B\n" + "1,5;2,5\n" * 50), columns="all").means.tolist() == [1.5, 2.5]


def test_three_decimals_are_decimals_where_commas_separate(write):
    assert read_arms(write("arm,r\nA,1.234\nA,2\n")).rows.tolist() == [1.234, 2]


@pytest.mark.parametrize("text", ["arm;s;n\nA;50;1.000\n", 'arm,s,n\nA,50,"1,000"\n'])
def test_a_mark_in_a_count_is_for_thousands(write, text):
    assert read_arms(write(text), successes="s", trials="n").counts.tolist() == [1000]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("arm;r\nA;1.234\nA;2\n", "row 2 has '1.234' in column 'r', and no other value shows"),
        ('arm,r\nA,"1,234"\nA,2\n', "decimals or thousands"),
        ("arm,r\nA,$5\nA,€2\n", "row 3 has '€2' in column 'r', but others there are in $"),
        ("arm,r\nA,5%\nA,0\nA,7\n", "row 4 has '7' in column 'r', but others there are in %"),
        ("arm;r\nA;1.5\nA;2,5\n", "row 3 has '2,5' in column 'r', but row 2 has '1.5'"),
    ],
)
def test_ambiguous_marks_are_refused(write, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read_arms(write(text))


def test_a_quote_far_down_the_file_is_still_a_quote(write):
    assert read_arms(write("arm,r\n" + "A,1\n" * 30_000 + '"B, ""new""",0\n')).names == ("A", 'B, "new"')


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    day = datetime.date(2024, 5, 1)
    sheets = {
        "Log": [["Results"], [], ["day", "arm", "r"], [day, 7, 1.234], [day, 7, 2, None, "a note"]],
        "Clicks": [["A", "B"], [True, False], [True, True]],
    }
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "book.XLSX")
    return str(tmp_path / "book.XLSX")


def test_a_workbook_is_read_from_its_first_sheet_with_cells(workbook):
    data = read_arms(workbook, arm="arm", reward="r")
    assert (data.names, data.rows.tolist()) == (("7",), [1.234, 2])
    assert "sheet 'Log'" in data.describe()


def test_a_sheet_is_chosen_by_name(workbook):
    assert read_arms(workbook, sheet="clicks", columns="all").means.tolist() == [1, 0.5]
    with pytest.raises(InputError, match=r"sheet 'Log': there is no column 'A'.* sheet='Sheet' or 'Clicks'"):
        read_arms(workbook, columns=["A", "B"])
    with pytest.raises(InputError, match="Did you mean 'Clicks'"):
        read_arms(workbook, sheet="Click")


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(
    cents=st.dictionaries(
        st.sampled_from(["007", "A", "b c", "O'Neil", 'the "new" one', "x, y", "#1", "Größe", "NA"]),
        st.lists(st.integers(200, 10**8) | st.integers(-(10**8), -1), min_size=2, max_size=5),
        min_size=2,
    ),
    separator=st.sampled_from(",;\t"),
    marks=st.sampled_from([(",", "."), (".", ","), ("", "."), ("", ","), (" ", ",")]),
    line_end=st.sampled_from(["\n", "\r\n"]),
)
def test_what_is_saved_is_read_back(tmp_path_factory, cents, separator, marks, line_end):
    file = tmp_path_factory.mktemp("saved") / "log.csv"
    style = str.maketrans(dict(zip(",.", marks, strict=True)))
    with file.open("w", encoding="utf-8", newline="") as out:
        writer = csv.writer(out, delimiter=separator, lineterminator=line_end)
        writer.writerow(["arm", "r"])
        for name, amounts in cents.items():
            writer.writerows([name, f"{amount / 100:,.2f}".translate(style)] for amount in amounts)
    data = read_arms(str(file), arm="arm", reward="r")
    assert data.names == tuple(cents)
    assert data.rows.tolist() == [amount / 100 for amounts in cents.values() for amount in amounts]


@pytest.mark.parametrize("name", ["new; bold", "a|b|c", "big\tred"])
def test_another_separator_inside_a_name_is_text(write, name):
    assert read_arms(write(f"arm,r\nA,1\n{name},0\nA,0\n")).names == ("A", name)


def test_an_arm_called_t_is_not_a_truth_value(write):
    assert read_arms(write("arm,r\nC,F\nT,T\nT,F\n")).means.tolist() == [0, 0.5]


def test_a_name_merged_over_rows_belongs_to_each(tmp_path):
    book = openpyxl.Workbook()
    for row in [["arm", "r"], ["A", 1], [None, 0], ["B", 1]]:
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save(tmp_path / "merged.xlsx")
    assert read_arms(str(tmp_path / "merged.xlsx")).counts.tolist() == [2, 1]


def test_an_empty_row_among_letters_does_not_start_a_new_table(write):
    assert read_arms(write("arm,r\nA,T\n\nB,F\nA,F\nB,T\n")).counts.tolist() == [2, 2]


@pytest.mark.parametrize("form", ["{}.0", "{}.00E+00"])
def test_one_column_of_clicks_may_be_written_as_floats(tmp_path, form):
    rows = "".join(f"{form.format(i % 2)},{int(i % 4 == 0)}\n" for i in range(12))
    (tmp_path / "clicks.csv").write_text("red,blue\n" + rows)
    assert list(read_arms(str(tmp_path / "clicks.csv"), columns="all").means) == [0.5, 0.25]
