"""Studies that `rank --save-study` and `init --table` write, and the steps and folds that they use."""

import numpy as np
import pandas as pd
import pytest

from revimp import rank_table
from revimp.models.families.lightgbm import LightGBM
from revimp.reading.inputs import Inputs
from revimp.reading.read import read_table
from revimp.study.folder import StudyFolder
from revimp.study.runner import Runner
from revimp.tables.prepare import PreparedTable
from revimp.tables.spec import Table
from revimp.tables.split import same_rows
from tests.projects import run_here


@pytest.mark.parametrize("model", ["lightgbm", "linear", "random_forest"])
def test_a_saved_study_gives_the_same_numbers(rank, messy, tmp_path, model):
    frame = pd.concat([messy, messy[:40]]).rename(columns={"town": "a: {b} #c", "noise": "no"})
    done = rank(frame, "--model", model, "--seed", 5, "--repeats", 2, "--save-study", tmp_path / "p", "--study", "s")
    study = StudyFolder.open(tmp_path / "p/config/studies/s")
    spec = study.spec.tables["data"]
    tables = {"data": PreparedTable(spec, read_table(study.path / spec.file.source))}
    rows = Runner(study.spec, study.path, Inputs(tmp_path), tables).run(["score", "importance"], [5])
    values = {row.key.name: row.value for row in rows}
    assert study.spec.seeds.source == 5
    assert spec.split.duplicates_together
    assert values["score"] == pytest.approx(done.summary["score"], abs=1e-12)
    for column, family in {"importance": "importance", "low": "importance.low", "high": "importance.high"}.items():
        saved = [values[f"{family}[{name}]"] for name in done.table.index]
        assert saved == pytest.approx(done.table[column].tolist(), abs=1e-9)


def test_a_new_study_and_a_saved_one_run_at_once(revimp, rank, save, messy, tmp_path):
    root = tmp_path / "my project"
    done = rank(messy, "--save-study", root)
    value = done.table.at["strong", "importance"]
    (root / "config/studies/data/claims.csv").write_text(f"quantity,published\nimportance[strong],{value:.10f}\n")
    assert revimp("init", root, "--table", save(messy, "My table (1).csv"), "--target", "y").status == 0
    assert (root / "config/studies/My-table-1/study.yaml").read_text().count("\n# ") > 5
    assert StudyFolder.open(root / "config/studies/My-table-1").spec.seeds.others == 30
    run = run_here(root)
    assert run.status == 0, run.summary
    assert pd.read_csv(root / "results/verdicts.csv")["verdict"].tolist() == ["exact"]
    assert "importance[seen]" in revimp("quantities", root, "--study", "My-table-1").out


def test_another_study_of_that_name_is_left_alone(revimp, save, table, tmp_path):
    def start(frame, *options):
        return revimp("init", tmp_path / "p", "--table", save(frame), "--target", "y", *options)

    def files():
        return {path: path.read_bytes() for path in (tmp_path / "p").rglob("*") if path.is_file()}

    assert start(table).status == 0
    before = files()
    assert start(table).status == 0
    assert "table.csv exists and differs" in start(table + 1).err
    assert "may hold only" in start(table, "--study", "../x").err
    assert files() == before


def prepared(frame, **keys):
    return PreparedTable(Table.model_validate({"file": "", "target": "y", "split": {"kind": "none"}} | keys), frame)


def test_dates_marks_and_dummies_lead_back_to_their_column():
    frame = pd.DataFrame(
        {"t": pd.to_datetime(["1970-01-02 12:00", None, "1970-02-01 00:00"]), "k": list("bab"), "y": 1}
    )
    steps = [
        {"kind": "dates", "columns": "t", "parts": ["weekday"]},
        {"kind": "impute", "mark": True, "columns": "t"},
        {"kind": "one_hot", "columns": ["k"], "most_levels": 1},
    ]
    (fold,) = prepared(frame, steps=steps).folds(0)
    expected = {"t": [1.5, 16.25, 31], "t (missing)": [0, 1, 0], "t (weekday)": [4, np.nan, 6], "k.b": [1, 0, 1]}
    pd.testing.assert_frame_equal(fold.inputs["test"], pd.DataFrame(expected, index=[1, 2, 3], dtype=float))
    assert fold.origins == {"t (missing)": "t", "t (weekday)": "t", "k.b": "k"}


def test_same_rows_agrees_with_pandas(rng):
    frame = pd.DataFrame(rng.choice([0, 1, np.nan], (500, 6))).assign(text=rng.choice(["a", None], 500))
    assert same_rows(frame).tolist() == frame.groupby(list(frame), dropna=False, sort=False).ngroup().tolist()


def test_groups_and_duplicates_share_a_fold_and_each_fold_has_the_rare_class(rng):
    rows = np.arange(200)
    frame = pd.DataFrame(
        {"who": rows // 4, "x": np.where(rows > 189, rows - 150, rows), "y": (rows % 16 == 0) & (rows < 144)}
    )
    split = {"kind": "cross_validation", "stratified": True, "group": "who", "duplicates_together": True}
    table = prepared(frame, split=split)
    folds = table.split(3)
    assert sorted(np.concatenate([test for _, test in folds])) == rows.tolist()
    for training, test in folds:
        assert frame["y"][test].any()
        assert not any(set(frame[name][training]) & set(frame[name][test]) for name in ("who", "x"))
    assert table.input_names == ["x"]


def test_a_saved_booster_takes_a_frame_with_categories(table, rng, tmp_path):
    import lightgbm

    kind = rng.choice(["b", "a", "c", None], 300)
    (fold,) = prepared(table.assign(kind=kind, y=table["y"] + 9 * (kind == "b"))).folds(0)
    model = LightGBM(kind="lightgbm", params={"num_iterations": 5})
    fitted = model.fit(fold, 0, tmp_path)
    model.save(fitted, tmp_path / "model")
    loaded = lightgbm.Booster(model_file=tmp_path / "model.txt").predict(fold.inputs["test"], num_threads=1)
    assert loaded == pytest.approx(fitted.estimator.predict(fitted.X["test"], num_threads=1))
    assert loaded[kind == "b"].mean() > loaded[kind == "a"].mean() + 2


@pytest.mark.parametrize("time", [None, "day"])
def test_a_study_saved_from_a_frame_keeps_its_groups_times_and_codes(rng, tmp_path, time):
    rows = np.arange(200)
    frame = pd.DataFrame(rng.normal(size=(20, 3))[rows // 10] + rng.normal(size=(200, 3)) / 3, columns=["a", "b", "y"])
    frame = frame.assign(
        y=(frame["y"] + frame["a"]).mask(rows % 9 == 0, -999),
        sample=[f"{row // 10}_{row % 10}" for row in rows],
        day=pd.Timestamp("2020-01-01") + pd.to_timedelta(rows, "D"),
        diet=pd.Categorical(rng.choice(["low", "high"], 200), ["low", "high"]),
    )
    ranked = rank_table(frame, "y", time=time, repeats=2, save_study=tmp_path)
    study = StudyFolder.open(tmp_path / "config/studies/table")
    spec = study.spec.tables["data"]
    tables = {"data": PreparedTable(spec, read_table(study.path / spec.file.source))}
    values = {
        row.key.name: row.value
        for row in Runner(study.spec, study.path, Inputs(tmp_path), tables).run(["importance"], [1])
    }
    assert (spec.split.time or spec.split.group) == (time or "sample (stem)")
    assert [values["importance[a]"], values["importance.low[a]"]] == pytest.approx(
        ranked.to_frame().loc["a", ["importance", "low"]].tolist()
    )
