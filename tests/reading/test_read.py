"""Files as people save them: containers, encodings, dialects and layouts."""

import csv
import gzip
import io
import unicodedata
from datetime import datetime
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from revimp import InputError, read_table
from revimp.reading import fetch

CLEAN = 'name,age,count\n"Côte, A",1.5,3\nBo Li,,40\nCy,-0.25,5\n'
EXPECTED = pd.DataFrame({"name": ["Côte, A", "Bo Li", "Cy"], "age": [1.5, np.nan, -0.25], "count": [3, 40, 5]})
SEMICOLONS = "name;age;count\nCôte, A;1,5;3\nBo Li;;40\nCy;-0,25;5\n"
WEIGHTS = np.array([[0.5, -1.25, 2.0], [3.0, 0.125, -4.5]])


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


ROWS = [["name", "age", "count"], ["Côte, A", 1.5, 3], ["Bo Li", None, 40], ["Cy", -0.25, 5]]
SAVED = {
    "clean": CLEAN,
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")},
    "decomposed": unicodedata.normalize("NFD", CLEAN),
    "no-break space and NUL": CLEAN.replace("Bo Li", "Bo\u00a0Li\0"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "blank rows": "\n" + CLEAN.replace("Cy", "\n  \nCy"),
    "bare separators": CLEAN.replace("Cy", ",,\nCy") + ",,\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator below the header": CLEAN.replace("\n", ",\n").replace("count,", "count"),
    "spaces": 'name , age , count\n "Côte, A" , 1.5 , 3\nBo Li , , 40\nCy , -0.25 , 5\n',
    "title": "Table 1: ages\n\n" + CLEAN,
    "padded title": "Table 1,,\n,,\n" + CLEAN,
    "export details": "Exported,2024-01-31\nRows,3\n\n" + CLEAN,
    "comments": "# made, by, a, script\n# today\n" + CLEAN,
    "fence": f"```csv\n{CLEAN}```\n",
    "semicolons": SEMICOLONS,
    "sep line": "sep=;\n" + SEMICOLONS,
    "tabs": SEMICOLONS.replace(";", "\t"),
    "write.csv": '"","name","age","count"\n"1","Côte, A",1.5,3\n"4","Bo Li",NA,40\n"9","Cy",-0.25,5\n',
    "write.table": '"name" "age" "count"\n"1" "Côte, A" 1.5 3\n"2" "Bo Li" NA 40\n"3" "Cy" -0.25 5\n',
    "rownames": EXPECTED.rename_axis("rownames").to_csv(),
    "pandas index": EXPECTED.to_csv(),
    "all quoted": EXPECTED.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "single quotes": "name,age,count\n'Côte, A',1.5,3\n'Bo Li',?,40\n'Cy',-0.25,5\n",
    "gzip": gzip.compress(CLEAN.encode()),
    "parquet": EXPECTED.to_parquet(),
    "parquet with categories": EXPECTED.astype({"name": "category"}).set_axis([7, 2, 5]).to_parquet(),
    "workbook": workbook(data=ROWS),
    "workbook with notes": workbook(notes=[["Read me"]], data=[["", "Title"], [], *([None, *row] for row in ROWS)]),
}


@pytest.mark.parametrize("form", SAVED)
def test_saved_form_equals_the_clean_table(read, form):
    assert_frame_equal(read(SAVED[form]), EXPECTED)


def test_titanic_equals_pandas():
    path = Path(__file__).parents[2] / "data" / "titanic.csv"
    assert_frame_equal(read_table(path), pd.read_csv(path, converters={"Name": str.strip}))


@pytest.mark.parametrize(
    ("word", "encoding"), [("São Paulo", "cp1252"), ("Нижний Новгород", "cp1251"), ("東京都の人口", "cp932")]
)
def test_code_page_is_found_from_one_late_word(read, word, encoding):
    frame = read(("city,n\n" + "London,1\n" * 30_000 + f"{word},2\n").encode(encoding))
    assert frame["city"].iloc[-1] == word
    assert "not Unicode" in frame.attrs["notes"][0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no table"),
        ("a,b\n", "no rows"),
        ("a,b\n1,2\n\n3\n", "line 4: .* 1 cells"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "line 3: .* 3 cells"),
        ('a,b\n1,x\n2,"y\n3,z\n', "line 3: a quote opens"),
        ("a,b\n" + "1,x\n" * 200 + '2,"y\n3,z\n4,"w"\n', "line 202: a quote opens"),
        ("a,b,a\n1,2,3\n", "several columns are named 'a'"),
        ("a,,c\n1,2,3\n", "column 2 holds values but has no name"),
        ("x\n1,5\n2,5\n", "one cell more than the header"),
        ("name,age\nAl,30,170\nBo,40,180\n", "one cell more than the header"),
        ("<!DOCTYPE html><p>a,b", "web page"),
        (gzip.compress(CLEAN.encode())[:-9], "gzip file is cut off"),
        (EXPECTED.to_parquet()[:-9], "Parquet file is cut off"),
        (pd.DataFrame({"a": [[1]]}).to_parquet(), "not single values"),
        (workbook(a=ROWS)[:-99], "workbook or zip file is cut off"),
        (workbook(a=ROWS, b=ROWS), "several sheets hold data: 'a', 'b'"),
        (workbook(a=[]), "holds no table"),
        (workbook(a=[["a"], *[[]] * 9999, {"XFD": 1}]), "reaches to cell XFD10001"),
        (np.random.default_rng(0).bytes(3000), "not a table"),
        (",".join(["a"] * 100_001), "more than 100,000 columns"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_refusal_names_the_file_and_the_cause(read, content, message):
    with pytest.raises(InputError, match=f"table[:,] .*{message}"):
        read(content)


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda _: workbook(a=[["x" * 30_000]])])
def test_size_limit_applies_unpacked(read, monkeypatch, pack):
    monkeypatch.setattr(fetch, "MAX_BYTES", 20_000)
    with pytest.raises(InputError, match="larger than the limit"):
        read(pack(b"a,b\n" + b"1,2\n" * 10_000))


def test_options(read, tmp_path):
    book = workbook(first=[["x", "y"], [1, 2]], second=ROWS)
    for options in ({"sheet": "second"}, {"sheet": 2}, {"columns": ["age"]}):
        assert_frame_equal(read(book, **options), EXPECTED)
    assert list(read("AGE , sex,Sex\n1,2,3\n", columns=["Age", "Sex", "absent"])) == ["Age", "sex", "Sex"]
    assert read("a\nÉ\n".encode("cp850"), encoding="cp850")["a"][0] == "É"
    with pytest.raises(InputError, match="Did you mean 'second'"):
        read(book, sheet="secnd")
    with pytest.raises(InputError, match=r"line 2: .* is not utf-8"):
        read(CLEAN.encode("cp1252"), encoding="utf-8")
    with pytest.raises(InputError, match=r"absent\.csv: cannot read"):
        read_table(tmp_path / "absent.csv")


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("country,2019,2020\nx,1,2\ny,3,4\n", ["country", "2019", "2020"]),
        ("country,1999,2000\nx,745,2666\ny,37737,80488\n", ["country", "1999", "2000"]),
        ("0,1,2\n0.5,1.5,2\n1,2,3\n", ["0", "1", "2"]),
        ("#,name\n#1,x\n#2,y\n", ["#", "name"]),
        ('"","mpg"\n"Mazda",21\n"Fiat",30\n', ["rownames", "mpg"]),
        ("1940,1945\n2.5,3\n4,5\n", ["1940", "1945"]),
        ("state\nNew York\nNew Mexico\n", ["state"]),
        ("PAR1,PAR2\n1,2\n3,4\n", ["PAR1", "PAR2"]),
        ("size\n1.5\n2\n", ["size"]),
    ],
)
def test_unusual_headers(read, content, names):
    frame = read(content)
    assert list(frame) == names and len(frame) == 2


def test_merged_cells_count_in_each_of_their_rows(read):
    book = openpyxl.load_workbook(
        io.BytesIO(workbook(a=[["Survey"], [], ["site", "y"], ["N", 1], [None, 2], ["S", 3]]))
    )
    for cells in ("A1:B2", "A4:A5"):
        book["a"].merge_cells(cells)
    book.save(file := io.BytesIO())
    assert read(file.getvalue()).to_dict("list") == {"site": ["N", "N", "S"], "y": [1, 2, 3]}


def test_workbook_types(read):
    frame = read(
        workbook(a=[["x", "day", "zip"], [1.234, datetime(2024, 1, 2), "007"], [2, datetime(2024, 3, 4, 5), 8]])
    )
    assert frame.to_dict("list") == {
        "x": [1.234, 2],
        "day": [datetime(2024, 1, 2), datetime(2024, 3, 4, 5)],
        "zip": ["007", "8"],
    }


@pytest.mark.parametrize(
    "options",
    [{}, {"delimiter": ","}, {"fmt": "%9.3f"}, {"fmt": "%g", "delimiter": "\t"}, {"header": "a b c"}],
    ids=str,
)
def test_matrix_from_savetxt(read, options):
    np.savetxt(file := io.BytesIO(), WEIGHTS, **options)
    np.testing.assert_array_equal(read(file.getvalue(), row_names=True), WEIGHTS)


@pytest.mark.parametrize(
    ("content", "index"),
    [
        ("input,a,b,c\nx,0.5,-1.25,2\ny,3,0.125,-4.5\n", ["x", "y"]),
        ("input,1,2,3\n1,0.5,-1.25,2\n2,3,0.125,-4.5\n", ["1", "2"]),
        ("a,b,c,input\n0.5,-1.25,2,x\n3,0.125,-4.5,y\n", ["x", "y"]),
        ("x,0.5,-1.25,2\ny,3,0.125,-4.5\n", ["x", "y"]),
        ("a,b,c\n0.5,-1.25,2\n3,0.125,-4.5\n", [0, 1]),
        (pd.DataFrame(WEIGHTS).to_csv(), [0, 1]),
        (pd.DataFrame(WEIGHTS).to_csv(index=False), [0, 1]),
        (pd.DataFrame(WEIGHTS, ["x", "y"], list("abc")).to_parquet(), ["x", "y"]),
    ],
    ids=range(8),
)
def test_matrix_labels(read, content, index):
    frame = read(content, row_names=True)
    np.testing.assert_array_equal(frame, WEIGHTS)
    assert list(frame.index) == index


def test_one_column_of_weights_keeps_its_first_row(read):
    assert read("1\n0.5\n-2\n", row_names=True)[0].tolist() == [1, 0.5, -2]


def test_claims_stay_as_printed_with_their_lines(read):
    frame = read(
        'My claims\n\nQuantity,published,reason\nauc, 0.770 ,"one; two,\nthree"\n\nn,"1,313"\nNA,< 0.001,\n',
        text=True,
        columns=["quantity", "published"],
    )
    assert frame.to_dict("index") == {
        4: {"quantity": "auc", "published": "0.770", "reason": "one; two,\nthree"},
        7: {"quantity": "n", "published": "1,313", "reason": ""},
        8: {"quantity": "NA", "published": "< 0.001", "reason": ""},
    }
    assert frame.attrs == {"decimal": ".", "separator": ",", "number_cells": set()}


@pytest.mark.parametrize(("cell", "mark"), [("0,770", ","), ("0.770", "."), ("1,313", ","), ("76.3%", ".")])
def test_decimal_mark_of_claims_with_semicolons(read, cell, mark):
    frame = read(f"quantity;published;where\nx;{cell};Table 2.1, row 3\n", text=True)
    assert (frame["published"][2], frame.attrs["decimal"]) == (cell, mark)


def test_claims_stored_as_numbers_are_known(read):
    frame = read(workbook(a=[[], ["quantity", "published"], ["a", "0.770"], ["b", 0.77]]), text=True)
    assert frame["published"].to_dict() == {3: "0.770", 4: "0.77"}
    assert frame.attrs["number_cells"] == {(4, "published")}


@pytest.mark.parametrize("seed", range(24))
def test_random_tables_survive_a_round_trip_exactly(read, seed):
    rng = np.random.default_rng(seed)
    rows = int(rng.choice([2, 30, 400]))
    words = ["None", "null", "nan", "a, b", "c; d", 'say "hi"', "é", "x\ty", "two\nlines"][: 9 - seed % 2]
    frame = pd.DataFrame(
        {
            "float": rng.normal(size=rows) * 10.0 ** rng.integers(-30, 14, rows),
            "word": rng.choice(words, rows),
            "whole": rng.integers(-(2**62), 2**62, rows),
            "gaps": np.where(np.arange(rows) % 3 == 1, np.nan, rng.random(rows)),
            "day": pd.to_datetime(rng.integers(2**31, size=rows), unit="s").as_unit("us"),
        }
    )
    separator, decimal = [(",", "."), (";", ","), ("\t", "."), (";", ".")][seed // 2 % 4]
    assert_frame_equal(read(frame.to_csv(index=False, sep=separator, decimal=decimal)), frame, check_exact=True)
