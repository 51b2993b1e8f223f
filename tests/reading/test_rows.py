"""Which rows are data: a first row without a header is, and totals and footnotes are not."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from revimp import InputError
from tests.reading.test_read import workbook

HEADER = "site,kind,x,n\n"
BODY = "a,p,1.5,10\nb,q,2.5,20\nc,p,4.25,35\nd,q,8,15\ne,p,0.75,5\n"
TOTAL, MEAN, SD = "Total,,17,85\n", "Mean,,3.4,17\n", "SD,,2.89,11.51\n"


@pytest.mark.parametrize(
    "content",
    [
        "39,State-gov,77516,<=50K\n50,Private,83311,<=50K\n38,Private,215646,>50K\n",
        "low,yes,red\nlow,no,blue\nhigh,yes,red\n",
        "?,5.1,setosa\n3.5,4.9,virginica\n3.1,4.7,virginica\n",
        "5.1,3.5\n4.9,3\n4.7,3.2\n",
        "1,2,3,4,5,6,7,8,9.5\n1,2,3,4,5,6,7,9,10.5\n2,3,4,5,6,7,8,9,10.5\n",
        "1950,1999,Ann\n1961,2004,Bo\n1940,2001,Cy\n",
        "1,Ann,30\n2,Bo,41\n3,Cy,25\n",
        "2024-01-31,rain\n2024-02-01,sun\n2024-02-02,snow\n",
        "7,,,,\n1,2,1,4,5\n3,2,5,4,1\n",
        "# made by a script\n1.5 2\n3 1\n2 2\n",
    ],
    ids=lambda content: content[:12],
)
def test_a_first_row_of_data_is_kept(read, content):
    frame = read(content)
    assert len(frame) == 3 and list(frame) == [f"V{number + 1}" for number in range(frame.shape[1])]
    assert "header" in " ".join(frame.attrs["notes"])
    assert_frame_equal(read(content, header=False), frame)


def test_given_names(read):
    assert read("007,x,\n8,y,\n", names=["a", "b"], as_text=["a"]).to_dict("list") == {
        "a": ["007", "8"],
        "b": ["x", "y"],
    }
    assert read("u,v\n1,2\n", names=["a", "b"], header=True).to_dict("list") == {"a": [1], "b": [2]}
    assert list(read("5,3\n1,2\n", header=True)) == ["5", "3"]
    assert len(read(workbook(a=[[5.1, "x"], [4.9, "y"]]), names=["a", "b"])) == 2


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("smoker,sex\nsmoker,f\nnever,m\n", {}, "may hold names or data. Set header"),
        ("0,1\n0,1\n1,0\n", {}, "may hold names or data"),
        ("dose,10,20\na,0.5,0.7\nb,0.1,0.2\n", {}, "may hold names or data"),
        ("5,3\n1,2\n", {"columns": ["y"]}, "holds data, so no column is named 'y'. Give names"),
        ("5,3\n1,2\n", {"names": ["a"]}, "2 columns, but 1 names"),
        ("5,3\n1,2\n", {"names": ["a", "a"]}, "several columns are named 'a'"),
        ("u,v\n1,2\n", {"names": ["a", "b"]}, "seems to name the columns"),
    ],
)
def test_doubt_about_the_header_names_the_option(read, content, options, message):
    with pytest.raises(InputError, match=f"line 1: .*{message}"):
        read(content, **options)


@pytest.mark.parametrize("seed", range(30))
def test_random_tables_keep_their_rows_with_or_without_a_header(read, seed):
    rng = np.random.default_rng(seed)
    makers = [
        lambda: rng.normal(size=60).round(2),
        lambda: rng.integers(10, 10 ** rng.integers(2, 6), size=60),
        lambda: rng.choice(["low", "mid", "high"], 60),
    ]
    frame = pd.DataFrame({f"c{at}": makers[rng.integers(3)]() for at in range(rng.integers(1, 7))})
    assert_frame_equal(read(frame.to_csv(index=False)), frame)
    assert_frame_equal(read(frame.to_csv(index=False, header=False)).set_axis(frame.columns, axis=1), frame)


@pytest.mark.parametrize(
    "rows",
    [
        BODY + TOTAL,
        TOTAL + BODY,
        BODY[:22] + TOTAL + BODY[22:],
        BODY + TOTAL + MEAN,
        BODY + "\n,,,\n" + MEAN + SD + "Min,,0.75,5\nMax,,8,35\nN,,5,5\n",
        MEAN + SD + BODY,
        BODY + "Average,,3.4,17\n",
        BODY + ",TOTAL:,17,85\n",
        BODY + "Total,all,17,85\n",
        BODY + "Grand total,,3.1,\n",
        BODY + "Total,85\n",
        BODY[:22] + "Subtotal,,4,30\n" + BODY[22:] + "Subtotal,,13,55\n" + TOTAL,
        BODY[:22] + "North Total,p,4,30\n" + BODY[22:] + "South Total,p,13,55\n",
        BODY + TOTAL + "Source: our survey,,,\n",
        BODY + "Source: Lee, 2020, table 3, p. 4\n",
        BODY + "\n* estimated\nData were collected in May, June and July.\n",
        BODY + "All values are in thousands,,,\n",
        BODY[:22] + "Note: the method changed here\n" + BODY[22:],
        BODY + "Average,,3,17\n",
        BODY + "All sites,both,17,85\n",
        BODY + "Mean value,,3.4,17\nStd. Dev.,,2.9,11.5\n",
        BODY + SD,
        BODY[:22] + "Mean,,2,15\nSD,,0.71,7.07\n" + BODY[22:] + "Mean,,4.33,18.33\nSD,,3.63,15.28\n",
    ],
    ids=range(23),
)
@pytest.mark.parametrize("form", ["text", "workbook"])
def test_summaries_and_footnotes_are_left_out_with_a_note(read, rows, form):
    clean, content = read(HEADER + BODY), HEADER + rows
    if form == "workbook":
        content = workbook(a=[[line] if " were " in line else line.split(",") for line in content.splitlines()])
    frame = read(content)
    assert_frame_equal(frame, clean)
    assert frame.attrs["notes"][0].startswith("Left out as a total")


def test_a_total_under_row_numbers_with_thousands_marks(read):
    frame = read('id,x\n1,"1,000.5"\n2,"2,000"\n3,7\nTotal,"3,007.5"\nSD,9\n(3 rows),\n')
    assert frame.to_dict("list") == {"id": [1, 2, 3], "x": [1000.5, 2000, 7]}
    assert "line 5 ('Total'), line 6 ('SD'), line 7 ('(3 rows)')" in frame.attrs["notes"][0]


def test_a_total_in_a_stored_table(read):
    clean = read(HEADER + BODY)
    total = pd.DataFrame({"site": ["Total"], "kind": ["all"], "x": [17], "n": [85]})
    assert_frame_equal(read(pd.concat([clean, total], ignore_index=True).to_parquet()), clean)


def test_lines_in_messages_count_the_rows_left_out(read):
    with pytest.raises(InputError, match="line 8: 'oops'"):
        read(HEADER + "Total,,,\n" + BODY + "f,p,oops,1\n")


@pytest.mark.parametrize(
    "rows",
    [
        BODY + "Total,p,3,12\n",  # the company
        BODY + "SD,q,3,12\n",
        "Max,p,8,35\n" + BODY,
        BODY + "f,Average,3,12\n",
        BODY.replace("q", "total") + "f,partial,1,2\n",
        BODY + "Total cholesterol,p,3,12\n",
        BODY + "f,,,\n",
        BODY + "f,p,17,85\n",
    ],
    ids=range(8),
)
def test_real_rows_that_resemble_summaries_stay(read, rows):
    assert len(read(HEADER + rows)) == 6


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("imputer,rmse,seconds\nmean,1.2,3\nmedian,1.3,4\nknn,1.1,50\nmice,1.0,90\n", {}),
        ("company,revenue,staff\nBP,180,70\nChevron,94,48\nShell,183,87\nTotal,119,105\n", {}),
        ("age,days,surgery\n51,2.5,partial\n63,4.1,none\n72,3.3,partial\n44,2.2,total\n", {}),
        ("id,surgery,days,side\n1,partial,5,left\n2,total,9,\n3,partial,4,right\n4,partial,6,left\n", {}),
        ("input,h1,h2\nage,0.5,-0.2\nsize,-1.1,0.4\nrain,0.3,0.9\ntotal,0.7,-1.5\n", {"row_names": True}),
        ("input,h1,h2\nskew,1,2\nmean,0.5,-0.2\nsd,-1.1,0.4\nmax,0.7,-1.5\n", {"row_names": True}),
    ],
    ids=range(6),
)
def test_a_label_at_the_edge_or_beside_a_gap_is_not_enough(read, content, options):
    assert len(read(content, **options)) == 4


def test_a_total_of_more_rows_than_are_shown_and_a_weighted_mean(read):
    body = "site,x\na,10\nb,25\nc,36\nd,12\n"
    assert len(read(body + "Total,97\n")) == len(read(body + "Mean,22.1\n")) == 4
    assert "Line 6 ('Mean') was kept as data" in read(body + "Mean,3\n").attrs["notes"][0]


@pytest.mark.parametrize(
    "content",
    ["dose,x,y\n0,1.2,3\n5,2.2,4\nmax,4.4,9\n20,1.1,3\n", "name,kind,x\nAnn Lee,a,1\nBo Li,b,3\nCy de Witt,a\n"],
)
def test_a_faulty_row_does_not_pass_for_a_summary_or_a_footnote(read, content):
    with pytest.raises(InputError, match="line 4"):
        read(content)


def test_an_unlabelled_row_that_equals_the_sums_stays_with_a_note(read):
    frame = read("a,b\n1,5\n2,6\n3,7\n4,9\n10,27\n")
    assert len(frame) == 5 and "equals the sums" in frame.attrs["notes"][0]


def test_free_text_without_a_label_is_no_footnote(read):
    assert len(read("review,stars\nit was quite good,4\nnot what I had hoped,1\nI have not used it,\n")) == 3


@pytest.mark.parametrize("seed", range(10))
def test_ratings_and_states_among_random_numbers_stay(read, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "state": rng.choice(["SD", "ND", "SE", "All"], 40, p=[0.03, 0.9, 0.03, 0.04]),
            "rating": rng.choice(["poor", "average", "total"], 40, p=[0.85, 0.1, 0.05]),
            "smokes": rng.integers(2, size=40),
            "age": rng.integers(30, 40, size=40),
        }
    )
    assert_frame_equal(read(frame.to_csv(index=False)), frame)


def with_saved_value(book, value):
    packed, source = io.BytesIO(), zipfile.ZipFile(io.BytesIO(book))
    with zipfile.ZipFile(packed, "w") as archive:
        for name in source.namelist():
            archive.writestr(name, source.read(name).replace(b"</f><v />", value).replace(b"</f><v></v>", value))
    return packed.getvalue()


def test_formulas_need_their_saved_values(read):
    book = workbook(other=[["=1+1"]], data=[["x", "y"], [1, 5], [2, "=A3*2"]])
    for unsaved in (book, with_saved_value(book, b"</f><v>0</v>")):
        with pytest.raises(InputError, match=r"cell B3 of sheet 'data' has no saved value.*spreadsheet"):
            read(unsaved)
    assert read(with_saved_value(book, b"</f><v>4</v>"))["y"].tolist() == [5, 4]
    assert len(read(workbook(other=[["=1+1"]], data=[["x", "y"], [1, 5]]))) == 1


@pytest.mark.parametrize("content", ["a,b\nx,1\ny,2\nTotal,3\n", "a,b,c,d\n1,2,3,x\n1,2,4,y\n2,4,7,Total\n"])
def test_a_total_of_few_small_numbers(read, content):
    assert len(read(content)) == 2
