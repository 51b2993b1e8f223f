"""What a column holds. Each case runs through both parsers: a line of spaces is too irregular for Arrow."""

import csv
import io
from datetime import datetime

import pytest

from revimp import InputError, read_table


@pytest.fixture(params=["", "  \n"], ids=["regular", "irregular"])
def read(request, tmp_path):
    def read(content, **options):
        (tmp_path / "t.csv").write_text(content + request.param, encoding="utf-8")
        frame = read_table(tmp_path / "t.csv", **options)
        return frame["x"].astype(object).where(frame["x"].notna(), None).tolist()

    return read


def table(cells, separator=","):
    csv.writer(file := io.StringIO(), delimiter=separator).writerows([("n", "x"), *enumerate(cells)])
    return file.getvalue()


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "NA", "", "n/a", "?", "2.5"], [1, None, None, None, None, 2.5]),
        (["1,234.5", "1,234", "12"], [1234.5, 1234, 12]),
        (["1.234,5", "1.234", "1 234"], [1234.5, 1234, 1234]),
        (["1,234,567", "1,234"], [1234567, 1234]),
        (["1.234", "5.678"], [1.234, 5.678]),
        (["−1.5", "(2)", "3-", "+4", "５", ".5", "-inf"], [-1.5, -2, -3, 4, 5, 0.5, -float("inf")]),
        (["76.3%", "5 %"], [76.3, 5]),
        (["$1,200.50", "-$3"], [1200.5, -3]),
        (["36 months", "60 months"], [36, 60]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
        (["1"] * 300 + ["0.5"], [1] * 300 + [0.5]),
        (["2024-01-02", "NA", "2024-01-02T03:00+01:00"], [datetime(2024, 1, 2), None, datetime(2024, 1, 2, 2)]),
        (["01/02/2024", "13/02/2024"], [datetime(2024, 2, 1), datetime(2024, 2, 13)]),
        (["1/2/2024 1:30 PM", "1/13/2024"], [datetime(2024, 1, 2, 13, 30), datetime(2024, 1, 13)]),
        (["01.02.2024", "3 Feb 2024", "Feb 4, 2024"], [datetime(2024, 2, day) for day in (1, 3, 4)]),
        (["03/15/21", "1/2/85 14:05"], [datetime(2021, 3, 15), datetime(1985, 1, 2, 14, 5)]),
        (["15.03.21", "01-Apr-21"], [datetime(2021, 3, 15), datetime(2021, 4, 1)]),
        (["14:30", "", "00:00:36", "12:15 AM", "1:45 pm"], [14.5, None, 0.01, 0.25, 13.75]),
        (["1.5", "#DIV/0!", "#VALUE!"], [1.5, None, None]),
        (["Yes", "no", "N/A", "?", "NA"], ["Yes", "no", None, None, None]),
        (["benign", "malignant", "?"], ["benign", "malignant", None]),
    ],
)
def test_values(read, cells, values):
    assert read(table(cells)) == values


@pytest.mark.parametrize(
    "cells",
    [
        ["1st", "2nd", "3rd"],
        ["4th", "5th"],
        ["0", "1", "2", "3+"],
        ["A/5 21171", "PC 17599", "STON/O2. 3101282", "113803", "373450", "330877", "17463", "PP 9549", "LINE"],
        ["NA", "DE", "FR"],
        ["None", "null", "nan", "N/A", "?", "[masked]", "other"],
        ["null", "nan"],
        ["007", "12"],
        ["038.9", "250.01"],
        ["12"] * 300 + ["007"],
        ["+4930123456", "+4930123457"],
        ["123456789012345678901", "123456789012345678902"],
        ["1"] * 300 + ["123456789012345678901"],
        ["9007199254740993", ""],
        ["TRUE", "FALSE"],
        ["50-", "55-"],
        ["(1)", "(2)"],
        ["2,4-D", "none"],
        ["1:10", "1:20"],
        ["45:10", "12:30"],
        ["01/02/21", "03/04/21"],
        ["21/03/15", "21/03/16", "21/04/17"],
        ["<=50K", ">50K"],
        ["<5", "5", "6", ">6"],
        ["1.5"] * 300 + ["038.9"],
    ],
    ids=lambda cells: cells[-1],
)
def test_text_loses_nothing(read, cells):
    assert read(table(cells)) == [cell or None for cell in cells]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "2", "n/a?", "3"], r"line 4: 'n/a\?' in column 'x' is not a number"),
        (["1.5"] * 300 + ["<0.1"], "line 302: '<0.1'"),
        (["<0.1", "<0.2", "<0.3", "<0.4", "<0.5"] * 3 + ["1.5", "2.5"], "line 2: '<0.1' .* not a number"),
        (["<10", "<20", "<30", "<40"] * 9 + [str(n) for n in range(50, 70)], "line 2: '<10' .* not a number"),
        (["1"] * 300 + ["0x1F"], "line 302: '0x1F'"),
        (["[masked]"] * 9 + ["1.5", "2.5"], r"line 2: '\[masked]'"),
        (["0", "1"] * 150 + ["true"], "line 302: 'true'"),
        (["1", "None", "2"], "line 3: 'None'"),
        (["12", "1,234"], "line 3: '1,234' .* decimal or a thousands mark"),
        (["1.5", "2.5", "3,5"], "line 4: '3,5' .* decimal mark"),
        (["5 kg", "300 g"], "line 3: '300 g' .* unit"),
        (["01/02/2024", "03/04/2024"], "line 2: '01/02/2024' .* day or the month"),
        (["13/02/2024", "02/13/2024"], "line 3: '02/13/2024' .* not a date"),
        (["2024-01-02", "2024-02-30"], "line 3: '2024-02-30' .* not a date"),
        (["2024-01-02", "2024-01-03", "soon"], "line 4: 'soon' .* not a date"),
    ],
)
def test_doubt_is_refused_unless_the_column_is_declared_text(read, cells, message):
    with pytest.raises(InputError, match=message):
        read(table(cells))
    assert read(table(cells), as_text=["x"]) == cells


def test_line_counts_blank_rows_and_line_breaks(read):
    with pytest.raises(InputError, match="line 7: 'oops'"):
        read('t,x\n"a\nb",1\n\n,\nc,2\nd,oops\n')
    with pytest.raises(InputError, match="line 6: 'oops'"):
        read("t,x\na,1\n\n,\nc,2\nd,oops\n")


def test_decimal_mark_comes_from_the_file_or_the_caller(read):
    assert read("x;y\n1.234;0,5\n") == [1234]
    assert read("x;y\n1,234;0,5\n") == [1.234]
    assert read('x,y\n"1,234",0.5\n') == [1234]
    assert read("x\n1,5\n2,5\n", decimal=",") == [1.5, 2.5]
    assert read("x;y\n1.234;1\n", decimal=",") == [1234]
    assert read("x;y\n1.234;1\n", decimal=".") == [1.234]
    with pytest.raises(InputError, match="Set decimal"):
        read("x;y\n1.234;1\n")


def test_na_among_text(read):
    assert read('"x","y"\n"NA",1\nNA,2\n"DE",3\n') == ["NA", None, "DE"]
    assert read('"x","y"\n"say ""NA""",1\n') == ['say "NA"']
    assert read("x,y\nmale,1\nNA,NA\n") == ["male", None]
    assert read("x,y\nmale,1\nNA,NA\n", missing=[]) == ["male", "NA"]
    assert read("x,y\nmale,1\nNA,\n") == ["male", "NA"]
    assert read("x,y\nDE,1\nNA,NA\n") == ["DE", "NA"]
    assert read("x,y\nDE,1\nNA,2\n", missing=["NA"]) == ["DE", None]


def test_signs_stay_categories_once_missing_is_given(read):
    assert read(table(["yes", "no", "N/A"]), missing=[]) == ["yes", "no", "N/A"]


def test_listed_missing_values(read):
    assert read(table(["1.5", "-999.0", "[masked]", "NA"]), missing=["-999", "[masked]"]) == [1.5, None, None, None]


@pytest.mark.parametrize("listed", ["5a", "5 mg", "5%", "$5", "05", "(5)", "5-"])
def test_a_listed_text_blanks_no_number_that_it_resembles(read, listed):
    assert read(table(["5", listed, "-5", "6"]), missing=[listed]) == [5, None, -5, 6]


def test_choices_are_noted(tmp_path):
    (tmp_path / "t.csv").write_text("sex,mass,zip\nmale,5 kg,01\nMale,6 kg,02\n")
    notes = " ".join(read_table(tmp_path / "t.csv").attrs["notes"])
    assert "'male' and 'Male'" in notes and "unit 'kg'" in notes and "'01' looks like a code" in notes


def test_a_few_times_that_recur_are_categories(read):
    assert read(table(["08:00", "16:00"] * 3)) == ["08:00", "16:00"] * 3
