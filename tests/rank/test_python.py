"""`rank_table`, and what a ranking says."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from revimp import InputError, cross_validated_importance, rank_table, read_table
from revimp.rank.codes import find_codes
from revimp.rank.correlated import correlated_sets
from revimp.tables.prepare import PreparedTable
from revimp.tables.spec import Table


def test_a_frame_a_path_and_the_command_agree(rank, messy, save):
    frame = messy.assign(paid=messy["weak"] > 0, kind=pd.Categorical(messy["town"], ["south", "north", "a:b"]))
    before, done = frame.copy(), rank(frame, "--repeats", 2)
    for table in (frame.set_axis(frame.index[::-1]), save(frame)):
        ranked = rank_table(table, "y", repeats=2)
        pd.testing.assert_frame_equal(ranked.to_frame(), done.table.fillna({"flags": ""}), check_dtype=False)
        assert done.out.startswith(ranked.headline)
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize(("sites", "conditional"), [(0, False), (0, True), (5, False), (10, False), (60, False)])
def test_the_numbers_are_those_of_cross_validated_importance(table, sites, conditional):
    site = np.arange(300) % sites if sites else None
    X = table.drop(columns="y").assign(**({"height": np.sin(site)} if sites else {}))
    frame = X.assign(y=table["y"] + X.iloc[:, -1], **({"site": site} if sites else {}))
    ranked = rank_table(frame, "y", model="linear", group="site" if sites else None, conditional=conditional, seed=4)
    folds = PreparedTable(Table.model_validate({"file": "", **ranked.plan.table()}), ranked.plan.source).split(4)
    options = {"scoring": "rmse", "n_repeats": 10, "random_state": 4, "conditional": conditional, "cv": folds}
    model = make_pipeline(StandardScaler(), Ridge())
    expected = cross_validated_importance(model, X, frame["y"], row_groups=site, cover_refitting=True, **options)
    columns = ["importance", "low", "high"]
    np.testing.assert_allclose(ranked.to_frame().loc[X.columns, columns], expected.to_frame()[columns], atol=5e-3)


def test_bad_arguments(table):
    for arguments, message in [
        ({"repeat": 3}, "Did you mean 'repeats'"),
        ({"sheet": "a"}, "the table is a frame"),
        ({"task": "ranking"}, "'classification' or 'regression'"),
        ({"group": "weak", "time": "noise"}, "Give one of them"),
    ]:
        with pytest.raises(InputError, match=message):
            rank_table(table, "y", **arguments)
    with pytest.raises(InputError, match="a frame or a file's path"):
        rank_table(table.to_numpy(), "y")


def test_a_code_for_missing_leads_the_headline_and_is_not_learnt(table):
    coded = table.assign(
        y=table["y"].mask(table.index % 5 == 0, -200), weak=table["weak"].mask(table.index % 7 == 0, -200)
    )
    ranked = rank_table(coded, "y")
    assert ranked.headline.startswith("The target is -200 in 20% of the rows")
    pd.testing.assert_frame_equal(ranked.to_frame(), rank_table(coded.replace(-200, np.nan), "y").to_frame())
    assert rank_table(coded, "y", keep_codes=True).measured.score > 50


@pytest.mark.parametrize(
    ("rest", "value", "is_code"),
    [
        (np.linspace(0, 12, 100), -200, True),
        (np.linspace(-3, 3, 100), -200, True),
        (np.linspace(0, 90_000, 100), -999, True),
        (np.arange(100) % 5 + 1, 99, True),
        (np.linspace(18, 80, 100), 999.9, True),
        (np.linspace(18, 80, 100), 99, False),
        (np.linspace(1000, 1200, 100), 0, False),
        (np.arange(100) % 2, -1, False),
        (np.arange(100) % 3, 9, False),
        (np.linspace(-90, 300, 100), -100, False),
    ],
)
def test_codes(rest, value, is_code):
    assert find_codes(pd.DataFrame({"x": np.append(rest, [value] * 10)})) == ({value: ["x"]} if is_code else {})


def test_the_headline_begins_with_a_set_that_matters_most(table, rng):
    twins = {name: table["strong"] + rng.normal(size=300) / 10 for name in ("strong", "twin", "triplet")}
    headline = rank_table(table.assign(**twins), "y").headline
    assert headline.startswith("The model clearly relies on the correlated set of")
    assert headline.endswith("and on 'weak'.")


def test_a_chain_of_correlations_is_cut_into_tight_sets(rng):
    steps = rng.normal(size=(2000, 16))
    frame = pd.DataFrame({f"x{at}": steps[:, at : at + 5].sum(axis=1) for at in range(12)})
    sets = correlated_sets(frame)
    assert len(sets) >= 4
    for names, weakest in sets:
        assert frame[names].corr("spearman").min(axis=None) == pytest.approx(weakest, abs=0.002)
        assert weakest >= 0.7


def test_a_sorted_dose_and_a_school_subject_are_ranked(table, rng):
    subject = rng.integers(12, size=300)
    frame = table.assign(dose=np.arange(300) + 1, subject=[f"{chr(97 + each)}ology" for each in subject])
    ranked = rank_table(frame.assign(y=table["y"] + frame["dose"] / 10 + 5 * (subject % 3)), "y")
    assert ranked.to_frame().index[:2].tolist() == ["dose", "subject"]
    assert ranked.plan.groups is None


@pytest.mark.parametrize("model", ["lightgbm", "linear"])
def test_directions(table, rng, tmp_path, model):
    town = rng.choice(["east", "north", "west"], 300)
    y = 1e7 + 3 * table["strong"] - 3 * table["weak"] + 5 * (town == "north") - 5 * (town == "east")
    if model == "lightgbm":
        y -= 3 * table["noise"] ** 2
    found = rank_table(table.assign(town=town, y=y), "y", model=model, out=tmp_path).measured.directions
    shapes = {"strong": "rises", "weak": "falls", "town": "highest for 'north', lowest for 'east'"}
    assert {name: each.shape for name, each in found.items()} == shapes | (
        {"noise": "rises, then falls"} if model == "lightgbm" else {}
    )
    assert np.polyfit(found["strong"].values, found["strong"].mean, 1)[0] == pytest.approx(3, rel=0.2)
    assert found["strong"].mean.mean() == pytest.approx(y.mean(), abs=1.5)
    assert "grows, the predicted y rises" in (tmp_path / "report.html").read_text()


def test_the_positive_class_decides_the_direction_and_f1(classes):
    frame = classes.replace({"y": {"yes": "case", "no": "control"}})
    with pytest.raises(InputError, match="Name it with --positive"):
        rank_table(frame, "y", metric="f1")
    ranked = rank_table(frame, "y", metric="f1", positive="case")
    assert "probability of 'case' rises" in ranked.measured.directions["strong"].sentence("strong")
    assert "The positive class of f1 is 'case'." in repr(ranked)
    assert "predicted probability of 'case'\n" in repr(ranked)


def test_each_direction_names_its_class(table):
    y = np.select([table["strong"] > 0.3, table["weak"] > 0], ["big", "mid"], "small")
    lines = repr(rank_table(table.assign(y=y), "y", repeats=2)).splitlines()
    assert any(line.startswith("strong") and line.endswith("probability of 'big': rises") for line in lines)


def test_a_frame_keeps_the_meaning_of_its_columns(table, tmp_path):
    months = pd.period_range("1990-01", periods=300, freq="M")
    frame = table.assign(
        day=pd.Series(months.strftime("%Y-%m-01")).mask(table.index == 5),
        month=months,
        diet=pd.Categorical(table.index % 4),
        band=pd.cut(table["weak"], 3),
    )
    before = frame.copy()
    plan = rank_table(frame, "y", time="day", repeats=2, save_study=tmp_path).plan
    pd.testing.assert_frame_equal(frame, before)
    saved = read_table(next(tmp_path.rglob("table.parquet")))
    for each in (plan.source, saved):
        assert each["day"][12] == each["month"][12] == pd.Timestamp("1991-01-01")
        assert set(each["diet"]) == set("0123")
        assert each["band"].nunique() == 3


def test_a_file_without_a_header(revimp, table, tmp_path):
    table.to_csv(tmp_path / "t.data", index=False, header=False)
    options = "--target", "y", "--out", tmp_path / "out", "--no-header", "--names", "noise, weak,strong,y"
    done = revimp("rank", tmp_path / "t.data", *options)
    assert done.out.startswith("The model clearly relies on 'strong' and 'weak'.\nRegression of 'y' on 300 rows")
