"""Derived columns, bins, factors, the positive class, strata and a test file."""

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError
from sklearn.model_selection import train_test_split

from revimp.errors import InputError
from revimp.reading.inputs import Inputs
from revimp.tables.held_out import with_test_rows
from revimp.tables.prepare import PreparedTable
from revimp.tables.spec import Table
from tests.tables.test_steps import prepared

HOMES = pd.DataFrame(
    {
        "m2.price": [1.0, np.e, None, 4],
        "living rooms": [2, 4, 1, 0],
        "area": ["north", "south", None, "north"],
        "garden": ["TRUE", "FALSE", None, "TRUE"],
        "sold": pd.to_datetime(["1970-01-03"] * 4),
        "y": [0, 1, 0, 1],
    }
)
SIZES = pd.DataFrame({"size": pd.Categorical(["S", "L", "M", "S"], ["XS", "S", "M", "L"]), "y": [0, 1, 0, 1]})


def cells(column):
    return [None if pd.isna(cell) else cell for cell in column]


def derive(expression):
    return prepared(HOMES, {"kind": "derive", "into": "new", "expression": expression}).whole["new"]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [  # as R gives them
        ("log(m2.price)", [0, 1, None, np.log(4)]),
        ("-`living rooms`^2 / 2e0 + 1", [-1, -7, 0.5, 1]),
        ("m2.price > 2 & `living rooms` > 1", [0, 1, 0, 0]),
        ("m2.price > 2 | !(y == 0)", [0, 1, None, 1]),
        ("area == 'north'", [1, 0, None, 1]),
        ('ifelse(m2.price < 2, "a & b", area)', ["a & b", "south", None, "north"]),
        ("ifelse(`living rooms` > 0, 4 / `living rooms`, NA)", [2, 1, 4, None]),
        ("is.na(area) + round(pmax(y, 0.26), 1) + 5 %% 2", [1.3, 2, 2.3, 2]),
        ("sold - 1", [1, 1, 1, 1]),
        ("2 * (5 %% 3) + (2 * 5) %% 3 + y", [5, 6, 5, 6]),
        ("round(ifelse(y, 0.15, 0.45), 1) + round(2.5 + y)", [2.4, 4.1, 2.4, 4.1]),
        ("(garden == TRUE) + (!garden) * 5", [1, 5, None, 1]),
    ],
)
def test_expressions(expression, expected):
    assert cells(derive(expression)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("log(`living rooms`)", "undefined in row 4"),
        ("sqrt(y - 1)", "undefined in row 1"),
        ("9^9^9^9", "undefined in row 1"),
        ("lg(y)", "no function 'lg'. Did you mean 'log'"),
        ("y - mean(y)", "no function 'mean'"),
        ("log(y, 2)", "log takes 1 value"),
        ("m2.prize", "no column 'm2.prize'. Did you mean 'm2.price'"),
        ("area * 3", "computes with text"),
        ("area == 1", "compares text with a number"),
        ("0 < y < 2", "cannot compute"),
        ("2 * y %% 3", "different orders. Add brackets"),
        ("(2 + y) / y %/% 3", "different orders"),
        ("y %in% c(1, 2)", "cannot use %in%"),
        ("y[0]", "cannot compute"),
        ("living rooms", "cannot read the expression"),
        ("y + " * 300 + "y", "longer than"),
    ],
    ids=lambda value: value[:20],
)
def test_expressions_that_cannot_work(expression, message):
    with pytest.raises((InputError, ValidationError), match=message):
        derive(expression)


@pytest.mark.parametrize("closed", ["right", "left"])
def test_bins_equal_those_of_pandas(closed):
    frame = pd.DataFrame({"age": [17, 18, 19, None, 65, 66], "y": 0})
    bins = prepared(frame, {"kind": "bins", "column": "age", "at": [18, 65], "closed": closed}).whole["age"]
    expected = pd.cut(frame["age"], [-np.inf, 18, 65, np.inf], right=closed == "right")
    assert bins.cat.codes.tolist() == expected.cat.codes.tolist()
    assert bins.iloc[0] == {"right": "up to 18", "left": "under 18"}[closed]


def test_quantile_bins_learn_from_training_rows():
    frame = pd.DataFrame({"x": [1, 2, 3, 4, 50, 60, 70, 80], "y": 0})
    table = prepared(frame, {"kind": "bins", "column": "x", "quantiles": 2})
    assert table.whole["x"].tolist() == ["Q1"] * 4 + ["Q2"] * 4
    assert table.fold(np.arange(4), np.arange(4, 8)).inputs["training"]["x"].tolist() == ["Q1", "Q1", "Q2", "Q2"]


@pytest.mark.parametrize(
    ("steps", "levels"),
    [
        ([], ["S", "M", "L"]),
        ([{"kind": "factor", "column": "size", "reference": "M"}], ["M", "S", "L"]),
        ([{"kind": "factor", "column": "size", "levels": ["L", "M", "S", "XL"]}], ["L", "M", "S"]),
        ([{"kind": "recode", "column": "size", "values": {"M": "big", "L": "big"}}], ["S", "big"]),
        ([{"kind": "repair", "row": 1, "where": {"size": "S"}, "set": {"size": "A"}}], ["S", "M", "L", "A"]),
        ([{"kind": "filter", "columns": "size", "none_of": ["M"]}, {"kind": "impute"}], ["S", "L"]),
    ],
)
def test_the_order_of_levels_reaches_folds_and_dummies(steps, levels, tmp_path):
    SIZES.to_parquet(tmp_path / "source")  # as between jobs
    source = pd.read_parquet(tmp_path / "source")
    [fold] = prepared(source, *steps, split={"kind": "none"}).folds(1)
    assert fold.inputs["test"]["size"].cat.categories.tolist() == levels
    dummies = prepared(source, *steps, {"kind": "one_hot", "drop_first": True, "separator": ""})
    assert dummies.input_names == [f"size{level}" for level in levels[1:]]


def test_numbers_as_a_factor():
    frame = pd.DataFrame({"rank": [10, 2, None, 1], "y": 0})
    table = prepared(frame, {"kind": "factor", "column": "rank", "reference": 2}, {"kind": "one_hot"})
    assert table.input_names == ["rank.2", "rank.1", "rank.10"]
    assert cells(table.whole["rank.10"]) == [1, 0, None, 0]
    with pytest.raises(InputError, match="also holds '10'"):
        prepared(frame, {"kind": "factor", "column": "rank", "levels": [1, 2]})


def test_the_categories_of_a_function_count_as_plain_values():
    table = Table.model_validate({"function": "a.py:f", "target": "y", "steps": [{"kind": "one_hot"}]})
    assert PreparedTable(table, SIZES).input_names == ["size.L", "size.M", "size.S"]


@pytest.mark.parametrize(
    ("labels", "declared", "classes", "positive"),
    [
        (["Yes", "no"], None, ["no", "Yes"], "Yes"),
        (["TRUE", "false"], None, ["false", "TRUE"], "TRUE"),
        ([2, 1], None, [1, 2], 2),
        ([0, 1], 0, [1, 0], 0),
        (["TRUE", "FALSE"], False, ["TRUE", "FALSE"], "FALSE"),
        (["case", "control"], None, ["case", "control"], None),
        (["case", "control"], "case", ["control", "case"], "case"),
        (pd.Categorical(["ill", "well"], ["well", "ill"]), None, ["well", "ill"], None),
        (["no", "yes", "maybe"], None, ["maybe", "no", "yes"], None),
    ],
)
def test_the_positive_class_comes_last(labels, declared, classes, positive):
    [fold] = prepared(pd.DataFrame({"x": 1, "y": labels}), positive=declared, split={"kind": "none"}).folds(1)
    assert (fold.classes.tolist(), fold.positive) == (classes, positive)


def test_a_mistyped_positive_class_is_refused():
    with pytest.raises(InputError, match="Did you mean 'case'"):
        _ = prepared(pd.DataFrame({"y": ["case", "control"]}), positive="Case").whole


def test_stratifying_on_another_column_which_is_then_dropped():
    frame = pd.DataFrame({"x": np.arange(40), "site": list("aaab") * 10, "y": np.linspace(0, 1, 40)})
    table = prepared(frame, {"kind": "drop", "columns": "site"}, split={"kind": "stratified", "strata": "site"})
    _, test = train_test_split(frame, stratify=frame["site"], random_state=3)
    assert table.split(3)[0][1].tolist() == test.index.tolist()


@pytest.mark.parametrize("split", [{"kind": "stratified"}, {"kind": "cross_validation", "stratified": True}])
def test_stratifying_on_a_measurement_is_a_short_error(split):
    with pytest.raises(InputError, match="stratified by 'y': its 900 values") as caught:
        prepared(pd.DataFrame({"y": np.linspace(0, 1, 900)}), split=split).split(1)
    assert len(str(caught.value)) < 250


def test_a_test_file_goes_through_the_steps_and_teaches_them_nothing(tmp_path):
    steps = [{"kind": "select", "columns": ["x", "k", "y"]}, {"kind": "filter"}, {"kind": "scale", "method": "centre"}]
    spec = Table.model_validate(
        {"file": "a", "target": "y", "steps": steps, "split": {"kind": "test_file", "file": "b"}}
    )
    inputs, training = Inputs(tmp_path), pd.DataFrame({"x": [1, None, 3], "k": ["a", "b", "1"], "y": 0})
    inputs.path(spec.split.file).write_text("y,X,k\n1,10,1\n0,20,1\n")
    [fold] = PreparedTable(spec, with_test_rows(training, spec, inputs)).folds(1)
    assert fold.inputs["training"].to_dict("list") == {"x": [-1, 1], "k": ["a", "1"]}
    assert fold.inputs["test"].to_dict("list") == {"x": [8, 18], "k": ["1", "1"]}
    assert not spec.redrawn
    inputs.path(spec.split.file).write_text("y,x,k\n1,low,a\n0,high,b\n")
    with pytest.raises(InputError, match=r"^b: column 'x' holds text here, but numbers"):
        with_test_rows(training, spec, inputs)


def test_extract_searches_times_and_short_dates_as_written(tmp_path):
    steps = [
        {"kind": "rename", "columns": {"Day": "day"}},
        {"kind": "extract", "column": "day", "into": "month", "patterns": r"^([1-9]\d?)/"},
        {"kind": "extract", "column": "time", "into": "minute", "patterns": r":(\d+)"},
    ]
    spec = Table.model_validate({"file": "a", "target": "y", "steps": steps})
    Inputs(tmp_path).path(spec.file).write_text("Day,time,y\n3/15/21,14:25,0\n4/1/21,9:30,1\n")
    whole = PreparedTable(spec, Inputs(tmp_path).read(spec.file, **spec.read_options())).whole
    assert whole[["month", "minute"]].to_dict("list") == {"month": [3, 4], "minute": [25, 30]}


@pytest.mark.parametrize(
    ("cells", "step", "expected"),
    [
        ("m,10 f,25 Total,35 m,7 f,12 Total,19", {"kind": "filter", "one_of": ["Total"]}, [35, 19]),
        ("m,10 f,25 d,7 Total,42", {"kind": "filter", "none_of": ["Total"]}, [10, 25, 7]),
        ("yes,1 ?,2 no,3", {"kind": "filter", "none_of": ["?"]}, [1, 3]),
        ("a,1 #DIV/0!,2 b,3", {"kind": "filter", "one_of": ["#DIV/0!"]}, [2]),
        ("8:00,1 9:30,2 14:05,3", {"kind": "filter", "one_of": ["9:30"]}, [2]),
        ("3/15/21,1 3/16/21,2", {"kind": "filter", "none_of": ["3/15/21"]}, [2]),
        ("'a',1 'b',2", {"kind": "filter", "one_of": ["'b'"]}, [2]),
    ],
)
def test_cells_that_a_step_names_stay_as_written(tmp_path, cells, step, expected):
    spec = Table.model_validate({"file": "a", "target": "y", "steps": [{**step, "columns": "x"}]})
    Inputs(tmp_path).path(spec.file).write_text("x,y\n" + cells.replace(" ", "\n"))
    assert PreparedTable(spec, Inputs(tmp_path).read(spec.file, **spec.read_options())).whole["y"].tolist() == expected


def test_no_answer_is_missing_in_the_target_and_a_category_among_inputs(tmp_path):
    spec = Table.model_validate({"file": "a", "target": "y", "steps": [{"kind": "rename", "columns": {"won": "y"}}]})
    Inputs(tmp_path).path(spec.file).write_text("vote,won\ny,yes\n?,no\nn,?\n")
    source = Inputs(tmp_path).read(spec.file, **spec.read_options())
    assert cells(source["vote"]) == ["y", "?", "n"] and cells(source["won"]) == ["yes", "no", None]
