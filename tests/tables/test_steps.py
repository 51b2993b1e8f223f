import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from revimp.errors import InputError
from revimp.reading.read import read_table
from revimp.study.folder import StudyFolder
from revimp.tables import r_random
from revimp.tables.prepare import PreparedTable
from revimp.tables.spec import Table
from tests.projects import CHECKOUT, linear_table

PEOPLE = pd.DataFrame(
    {"name": ["Dr A", "Ms B", "C", None], "age": [10, None, 30, 80], "kind": ["1", "b", "1", None], "y": [0, 1, 0, 1]}
)
TITANIC = StudyFolder.open(CHECKOUT / "config" / "studies" / "amunategui2015").spec.tables["passengers"]


def prepared(frame, *steps, **table):
    return PreparedTable(Table.model_validate({"file": "x", "target": "y", "steps": steps, **table}), frame)


@pytest.mark.parametrize(
    ("step", "column", "expected"),
    [
        ({"kind": "rename", "columns": {"age": "years"}}, "years", [10, None, 30, 80]),
        ({"kind": "filter", "columns": "age", "at_least": 30}, "age", [30, 80]),
        ({"kind": "filter", "columns": "kind", "one_of": [1]}, "age", [10, 30]),
        ({"kind": "filter", "columns": "kind", "none_of": ["b"]}, "age", [10, 30]),
        ({"kind": "filter"}, "age", [10, 30]),
        ({"kind": "recode", "column": "kind", "values": {1: 5, "b": 6}}, "kind", [5, 6, 5, None]),
        ({"kind": "recode", "column": "age", "values": {80: None}}, "age", [10, None, 30, None]),
        ({"kind": "extract", "column": "name", "into": "t", "patterns": r"^(\w+) "}, "t", ["Dr", "Ms", None, None]),
        ({"kind": "impute"}, "age", [10, 30, 30, 80]),
        ({"kind": "impute", "method": "mean"}, "age", [10, 40, 30, 80]),
        ({"kind": "impute"}, "kind", ["1", "b", "1", "1"]),
        ({"kind": "one_hot", "columns": "kind"}, "kind.b", [0, 1, 0, None]),
        ({"kind": "scale", "method": "range"}, "age", [0, None, 2 / 7, 1]),
        ({"kind": "scale"}, "y", [0, 1, 0, 1]),
    ],
)
def test_steps(step, column, expected):
    before = PEOPLE.copy()
    assert [None if pd.isna(cell) else cell for cell in prepared(PEOPLE, step).whole[column]] == expected
    pd.testing.assert_frame_equal(PEOPLE, before)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"kind": "select", "columns": ["agee"]}, r"step 1 \(select\): there is no column 'agee'\. Did you mean 'age'"),
        ({"kind": "rename", "columns": {"age": "y"}}, "two columns would be named 'y'"),
        ({"kind": "recode", "column": "kind", "values": {"b": 6}}, "would mix numbers with text"),
        ({"kind": "repair", "row": 1, "where": {"name": "C"}, "set": {"age": 1}}, "row 1 has name 'Dr A', not 'C'"),
        ({"kind": "filter", "columns": "kind", "none_of": ["B"]}, "no cell of 'kind' holds 'B'. Did you mean 'b'"),
        ({"kind": "recode", "column": "age", "values": {-999: None}}, "no cell of 'age' holds -999"),
        ({"kind": "scale", "columns": "name"}, "holds text"),
        ({"kind": "filter", "columns": "age", "at_least": 99}, "no row meets"),
    ],
)
def test_steps_that_cannot_work(step, message):
    with pytest.raises(InputError, match=message):
        _ = prepared(PEOPLE, step).whole


@pytest.mark.parametrize(
    ("cells", "value"),
    [(["TRUE", "FALSE"], True), (["01", "02"], 1), (pd.to_datetime(["2020-01-01", "2021-01-01"]), "2020-01-01")],
)
def test_a_value_matches_as_its_column_spells_it(cells, value):
    frame = pd.DataFrame({"c": cells, "y": [0, 1]})
    assert prepared(frame, {"kind": "filter", "columns": "c", "none_of": [value]}).whole.y.tolist() == [1]
    assert prepared(frame, {"kind": "recode", "column": "c", "values": {value: None}}).whole.c.isna().tolist() == [1, 0]


@pytest.mark.parametrize(
    ("doses", "expected"), [(["5", "2.5"], [5, 2.5]), (["5", "2,5"], [5, 2.5]), (["05", "10"], ["05", "10"])]
)
def test_extracted_numbers_are_numbers(doses, expected):
    frame = pd.DataFrame({"s": [f"take {dose} mg" for dose in doses], "y": [0, 1]})
    step = {"kind": "extract", "column": "s", "into": "n", "patterns": r"(\S+) mg"}
    assert prepared(frame, step).whole.n.tolist() == expected


def test_by_default_steps_learn_from_training_rows_of_a_split_drawn_per_seed():
    frame = linear_table()
    table = prepared(frame, {"kind": "scale", "method": "population_sd"})
    for seed in (1, 2):
        training, test = train_test_split(frame.drop(columns="y"), random_state=seed)
        np.testing.assert_allclose(table.folds(seed)[0].inputs["test"], StandardScaler().fit(training).transform(test))


def test_a_column_that_splits_is_no_input():
    [fold] = prepared(PEOPLE, split={"kind": "column", "column": "kind", "test": [1]}).folds(1)
    assert (list(fold.inputs["test"].index), list(fold.inputs["test"])) == ([1, 3], ["name", "age"])


def test_folds_test_each_row_once():
    folds = prepared(linear_table(), split={"kind": "cross_validation", "folds": 3}).folds(1)
    assert sorted(row for fold in folds for row in fold.inputs["test"].index) == list(range(1, 201))


@pytest.mark.parametrize(
    ("n", "seed", "rounding", "expected"),
    [  # as R 4.2 prints them
        (10, 42, False, [1, 5, 10, 8, 2, 4, 6, 9, 7, 3]),
        (100000, 1, False, [24388, 59521, 43307, 69586, 11571]),
        (10, 42, True, [10, 9, 3, 6, 4, 8, 5, 1, 2, 7]),
    ],
)
def test_r_sample(n, seed, rounding, expected):
    assert (r_random.sample(n, len(expected), seed, rounding=rounding) + 1).tolist() == expected


def test_the_titanic_table_and_its_split():
    table = PreparedTable(TITANIC, read_table(CHECKOUT / "data" / "titanic.csv"))
    assert table.whole.filter(like="Title").sum().tolist() == [236, 751, 200, 126]
    assert (table.whole.at[457, "PClass.2nd"], table.whole.at[457, "Age"]) == (1, 28)
    [fold] = table.folds(7)
    rows = fold.inputs["training"].index
    assert list(rows[:8]) == [150, 817, 799, 1312, 1127, 838, 13, 304]
    assert (sum(rows), fold.target["training"].sum()) == (439_292, 214)
    assert fold.inputs["test"].index.is_monotonic_increasing


def test_the_post_s_tab_separated_layout_gives_the_same_table(tmp_path):
    original = pd.read_csv(CHECKOUT / "data" / "titanic.csv").drop(columns="SexCode")
    original.loc[456, "PClass"] = "2nd"
    original.to_csv(tmp_path / "titanic.txt", sep="\t", index=False, na_rep="NA", lineterminator="\r\n")
    tables = [
        PreparedTable(TITANIC, read_table(path)) for path in (tmp_path / "titanic.txt", CHECKOUT / "data/titanic.csv")
    ]
    pd.testing.assert_frame_equal(tables[0].whole, tables[1].whole)


def test_a_target_is_spared_under_its_earlier_names():
    renames = [{"kind": "rename", "columns": pair} for pair in ({"age": "Y", "y": "x"}, {"Y": "y"})]
    whole = prepared(PEOPLE, {"kind": "impute"}, {"kind": "scale"}, *renames).whole
    pd.testing.assert_series_equal(whole["y"], PEOPLE["age"], check_index=False, check_names=False)
    assert whole["x"].mean() == 0


def test_a_gap_puts_no_decimals_on_whole_numbers():
    whole = prepared(PEOPLE, {"kind": "extract", "column": "age", "into": "tens", "patterns": r"(\d)\d$"}).whole
    assert whole["tens"].dropna().tolist() == [1, 3, 8]


def test_a_split_by_a_value_that_no_row_holds_is_refused():
    with pytest.raises(InputError, match="no cell of 'age' holds 31"):
        prepared(PEOPLE, split={"kind": "column", "column": "age", "test": [10, 31]}).split(1)


@pytest.mark.parametrize(
    ("step", "split"),
    [
        ({"kind": "drop", "columns": "id"}, {"kind": "cross_validation", "duplicates_together": True}),
        ({"kind": "recode", "column": "y", "values": {2: 1}}, {"kind": "stratified"}),
        ({"kind": "rename", "columns": {"y": "old", "k": "y"}}, {"kind": "stratified"}),
    ],
)
def test_the_split_and_strata_see_the_steps_after_one_that_learns(step, split):
    rows = np.arange(60)
    frame = pd.DataFrame({"id": rows, "x": rows % 30, "k": rows % 2, "y": rows % 3})
    early, late = (prepared(frame, *steps, split=split) for steps in ([step], [{"kind": "impute"}, step]))
    np.testing.assert_equal(late.split(1), early.split(1))
    assert late.strata("y").equals(early.strata("y"))


def test_a_renamed_column_keeps_what_was_made_from_it():
    table = prepared(PEOPLE, {"kind": "impute", "mark": True}, {"kind": "rename", "columns": {"age": "years"}})
    assert table.fold(np.arange(3), np.array([3])).origins["age (missing)"] == "years"


def test_a_reference_level_must_be_among_the_training_rows():
    with pytest.raises(InputError, match="first level of 'kind', '1', is not among"):
        prepared(PEOPLE, {"kind": "one_hot", "columns": "kind", "drop_first": True}).fold([1, 3], [0, 2])


def test_categories_sort_as_text_does():
    assert prepared(PEOPLE.assign(y=pd.Categorical(["yes", "no"] * 2, ["yes", "no"]))).classes.tolist() == ["no", "yes"]
