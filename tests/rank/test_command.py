"""`revimp rank` as a user meets it."""

import base64
import re
import subprocess
import sys
from xml.etree import ElementTree

import lightgbm
import numpy as np
import pandas as pd
import pytest
from sklearn.inspection import permutation_importance
from sklearn.model_selection import KFold

from revimp.rank.planning import make_plan
from revimp.rank.request import RankOptions
from revimp.tables.prepare import PreparedTable
from revimp.tables.spec import Table


def test_the_numbers_are_those_of_a_plain_script(rank, table):
    done = rank(table, "--seed", 7, "--repeats", 2)
    X, y, found = table.drop(columns="y"), table["y"], []
    for training, test in KFold(5, shuffle=True, random_state=7).split(X):
        model = lightgbm.LGBMRegressor(**done.summary["model"]["params"], random_state=7, n_jobs=1, verbosity=-1)
        model.fit(X.iloc[training], y.iloc[training])
        options = {"scoring": "neg_root_mean_squared_error", "n_repeats": 2, "random_state": 7}
        found.append(permutation_importance(model, X.iloc[test], y.iloc[test], **options).importances_mean)
    assert done.table.loc[X.columns, "importance"].tolist() == pytest.approx(np.mean(found, axis=0), abs=1e-9)
    assert done.table.index.tolist() == ["strong", "weak", "noise"]
    assert (done.table["low"] > 0).tolist() == [True, True, False]
    assert done.summary["guess_score"] == pytest.approx(y.std(), rel=0.02)
    assert not done.kinds
    assert not done.err


def test_a_column_of_many_small_levels_is_not_passed_over(rank, table, rng):
    region = rng.integers(50, size=len(table))
    done = rank(table.assign(region=[f"r{each}" for each in region], y=table["y"] + 9 * rng.normal(size=50)[region]))
    assert done.table.index[:2].tolist() == ["region", "strong"]


def test_a_seed_repeats_every_byte_and_another_does_not(rank, classes):
    first, again, other = rank(classes), rank(classes), rank(classes, "--seed", 2)
    assert first.page == again.page
    assert first.table.equals(again.table)
    assert not first.table.equals(other.table)


@pytest.mark.parametrize("model", ["lightgbm", "linear", "sklearn.svm.LinearSVC"])
def test_a_messy_table_is_ranked_by_its_own_columns(rank, messy, model):
    done = rank(messy, "--model", model)
    assert done.table.index[0] == "strong"
    assert set(done.table.index) == {"strong", "weak", "noise", "seen", "town"}
    assert done.summary["left_out"] == ["id", "name", "same"]
    assert (done.summary["rows"], done.summary["rows_dropped"]) == (297, 3)
    for text in (done.out, done.page.replace("&#39;", "'")):
        assert "Dropped 2 of 300 rows: the target 'y' is missing." in text
        assert "Dropped 1 of 300 rows: the class is too rare to be in all 5 folds ('maybe')." in text


def test_a_weekday_counts_for_its_date(rank, table, rng):
    day = pd.Series(pd.Timestamp("2000-01-01") + pd.to_timedelta(rng.integers(9000, size=300), unit="D"))
    assert rank(table.assign(day=day, y=table["y"] + 20 * (day.dt.day_of_week > 4))).table.index[0] == "day"


def test_fifty_rows_are_enough_for_a_category_with_many_levels(rank, table):
    level = np.arange(50) % 8
    done = rank(table[:50].assign(kind=[f"k{each}" for each in level], y=table["y"][:50] / 4 + 5 * (level % 2)))
    assert done.table.index[0] == "kind"
    assert done.table["low"].iloc[0] > 0


def test_noise_is_no_better_than_chance_even_when_each_row_is_there_four_times(rank, table, rng):
    noise = table[:100].assign(y=rng.integers(2, size=100))
    done = rank(pd.concat([noise] * 4))
    assert done.kinds == {"no better than chance", "duplicates"}
    assert done.out.startswith("The model is no better than chance")


def test_a_subject_is_never_both_learnt_and_tested(rank, table, rng):
    """The inputs tell who a row is from, and the target is a trait of that person."""
    people = table[:60].assign(y=rng.normal(size=60), who=np.arange(60))
    visits = pd.concat([people] * 6) + rng.normal(scale=[0.001, 0.001, 0.001, 0.1, 0], size=(360, 5))
    by_name = rank(visits.rename(columns={"who": "patient_id"})).summary
    assert by_name["score"] == rank(visits, "--group", "who").summary["score"]
    assert by_name["score"] > 0.9 * by_name["guess_score"]
    assert rank(visits, "--drop", "who").summary["score"] < 0.6 * by_name["guess_score"]


def test_a_signal_shows_with_as_few_as_five_groups(rank, table):
    assert rank(table.assign(site=table.index % 5), "--group", "site").summary["beats_chance"]


def test_units_do_not_change_the_ranking(rank, table):
    plain, shifted = rank(table), rank(table.assign(y=table["y"] + 1e10, strong=table["strong"] * 1e-40))
    assert shifted.table["importance"].tolist() == pytest.approx(plain.table["importance"].tolist(), abs=0.05)


def test_a_copy_of_the_target_is_left_out_unless_kept(rank, classes):
    leaking = classes.assign(code=(classes["y"] == "no") * 7)
    left_out, kept = rank(leaking), rank(leaking, "--keep", "code")
    assert (left_out.table.index[0], left_out.summary["left_out"]) == ("strong", ["code"])
    assert kept.table.index[0] == "code"
    assert "possible leak" in kept.table["flags"].iloc[0]
    assert kept.out.startswith("Check 'code' for a leak")


def test_correlated_columns_share_and_are_also_shuffled_together(rank, table):
    alone, twins = rank(table), rank(table.assign(twin=-table["strong"]))
    (finding,) = twins.summary["findings"]
    assert set(finding["columns"]) == {"strong", "twin"}
    assert twins.table.loc[["strong", "twin"], "importance"].min() > 0.1
    together = float(re.search(r"together: (\S+)", finding["text"])[1])
    assert together == pytest.approx(alone.table.at["strong", "importance"], rel=0.1)


def test_names_stay_text(rank, table, rng):
    names = ["<script>alert(1)</script>", "=1+1", "$x_1$", "a|b", "{x}", '; rm "a:b"']
    frame = pd.DataFrame(rng.normal(size=(300, 6)), columns=names)
    frame["{x}"], frame["<b>"] = rng.choice(["<i>", "=2"], 300), table["y"] + frame["=1+1"]
    done = rank(frame, target="<b>")
    assert set(done.table.index) == {*names, "'=1+1"} - {"=1+1"}
    assert "<script" not in done.page
    assert "What predicts &lt;b&gt;?" in done.page
    plot = ElementTree.fromstring(base64.b64decode(re.search('base64,([^"]+)', done.page)[1]))
    assert set(names[1:]) <= set(plot.itertext())


def test_reader_options_reach_the_reader(rank, table):
    frame = table.assign(weak=table["weak"].astype(object).mask(table.index == 5, "lost"), kind=np.arange(300) % 3)
    assert "'lost' in column 'weak'" in rank(frame).err
    assert rank(frame, "--missing", "lost", "--as-text", "kind").status == 0


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t.rename(columns={"y": "yy"}), [], "data.csv: there is no column 'y'. Did you mean 'yy'?"),
        (lambda t: t[:19], [], "only 19 of 19 rows"),
        (lambda t: t.assign(y=np.nan), [], "only 0 of 300 rows"),
        (lambda t: t.assign(y="a"), [], "only one value, 'a'"),
        (lambda t: t.assign(y=[f"n{n}" for n in range(300)]), [], "too rare to be classes"),
        (lambda t: t.assign(y=(t.index < 3) * 1), [], "class 1 of the target 'y' occurs in only 3"),
        (lambda t: t.assign(y=t["y"] * 1e60), [], "another unit"),
        (lambda t: t[["y"]], [], "no column is left to rank"),
        (lambda t: t[["y"]].assign(id=range(300), twice=t["y"] * 2), [], "'twice' leaks the target"),
        (lambda t: t.assign(y=np.where(t["y"] > 0, "a", "b")), ["--task", "regression"], "holds text"),
        (lambda t: t, ["--task", "classification"], "too rare to be classes"),
        (lambda t: t, ["--model", "lightgmb"], "Did you mean 'lightgbm'?"),
        (lambda t: t, ["--model", "sklearn.cluster.KMeans"], "neither a classifier nor a regressor"),
        (lambda t: t, ["--model", "sklearn.linear_model.GammaRegressor"], "cannot be fitted"),
        (lambda t: t, ["--model", "sklearn.svm.SVR", "--task", "classification"], "a model for regression"),
        (lambda t: t, ["--metric", "rmsee"], "Did you mean 'rmse'?"),
        (lambda t: t, ["--metric", "auc"], "'auc' does not suit regression"),
        (lambda t: t, ["--metric", "accuracy"], "'accuracy' does not suit regression"),
        (lambda t: t.assign(y=t.index % 2), ["--metric", "rmse"], "'rmse' does not suit classification"),
        (lambda t: t.assign(y=t.index % 3), ["--metric", "auc"], "roc_auc_ovr"),
        (lambda t: t, ["--drop", "y"], "named twice"),
        (lambda t: t, ["--drop", "waek"], "Did you mean 'weak'?"),
        (lambda t: t.assign(site=t.index % 3), ["--group", "site"], "3 groups, too few"),
        (lambda t: t, ["--study", "a"], "--save-study"),
    ],
)
def test_what_cannot_be_ranked_exits_2_and_writes_nothing(rank, table, tmp_path, change, options, message):
    done = rank(change(table), *options)
    assert done.status == 2
    assert message in done.err
    assert not (tmp_path / "out").exists()


def test_the_input_is_never_overwritten(revimp, save, table, tmp_path):
    path = save(table, "importance.csv")
    before = path.read_bytes()
    assert "the table itself" in revimp("rank", path, "--target", "y", "--out", tmp_path).err
    assert "not a folder" in revimp("rank", path, "--target", "y", "--out", path).err
    assert path.read_bytes() == before


def test_progress_shows_in_a_terminal(rank, table, monkeypatch):
    monkeypatch.setattr("revimp.progress.PATIENCE_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    assert "Fitting and shuffling" in rank(table).err


def test_help_needs_no_numeric_library():
    command = [sys.executable, "-X", "importtime", "-m", "revimp", "rank", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--save-study" in done.stdout
    assert not re.search(r"\b(numpy|pandas|matplotlib)\b", done.stderr)


def test_a_rank_out_of_row_order_is_ranked_and_pointed_out(rank, table):
    done = rank(table.assign(strong=table["strong"].rank().astype(int)))
    assert (done.table.index[0], "identifier" in done.kinds) == ("strong", True)


@pytest.mark.parametrize("metric", ["log_loss", "brier"])
def test_a_fold_of_groups_may_lack_a_class(rank, save, table, metric):
    patient = np.arange(300) // 6
    y = np.where(table["y"] > 0, "high", "low").astype(object)
    y[np.arange(0, 60, 6)] = "rare"
    y[np.arange(49, 79, 6)] = "rarer"
    y[[1, 2, 7, 8, 13, 14, 85, 86, 91, 92]] = "odd"
    y[[0, 6, 12, 18]] = "high"
    frame = table.assign(y=y, patient=patient)
    spec = Table.model_validate({"file": "", **make_plan(RankOptions(save(frame), "y")).table()})
    assert min(len(set(y[test])) for _, test in PreparedTable(spec, frame).split(1)) < 5
    assert rank(frame, "--metric", metric).table.index[0] == "strong"


def test_a_column_that_is_no_input_may_hold_anything(rank, table):
    odd = [f"{row // 3}{'A' * (row == 7)}" for row in range(300)]
    assert rank(table.assign(family=odd, lot=odd), "--group", "family", "--drop", "lot").table.index[0] == "strong"


def test_somebody_else_s_report_is_not_overwritten(rank, table, tmp_path):
    assert [rank(table).status, rank(table).status] == [0, 0]
    (tmp_path / "out" / "report.html").write_text("mine")
    assert (rank(table).status, (tmp_path / "out" / "report.html").read_text()) == (2, "mine")


@pytest.mark.parametrize("count", [5, 7, 10])
def test_a_column_that_describes_a_few_sites_ranks_first_and_is_flagged(rank, table, count):
    site = np.arange(300) % count
    frame = table.assign(site=site, town=[f"town {each}" for each in site], height=site * 1.5, y=table["y"] + 4 * site)
    done = rank(frame, "--group", "site")
    assert done.table.index[0] == "height"
    assert done.table.at["height", "flags"] == "constant within groups"
    assert done.summary["left_out"] == ["site", "town"]
