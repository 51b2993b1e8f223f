"""Whatever scikit-learn's function accepts gives its numbers here."""

import pickle
import subprocess
import sys
from copy import deepcopy

import numpy as np
import pandas as pd
import polars as pl
import pytest
from lightgbm import LGBMClassifier
from sklearn import config_context
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.inspection import permutation_importance as theirs
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor, Ridge
from sklearn.metrics import check_scoring, f1_score, fbeta_score, get_scorer_names, make_scorer, mean_squared_error
from sklearn.model_selection import GridSearchCV
from sklearn.multioutput import MultiOutputRegressor
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeRegressor

from revimp import permutation_importance
from revimp.importance.shuffle import baseline_score, donors, engine
from revimp.importance.shuffle.models import trees
from tests.shuffle.support import assert_same, mixed, numeric, shuffles

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize("rows", [1, 2, 3, 64, 65, 700, 70_000])
def test_the_shuffles_are_scikit_learns(rows, compiled, monkeypatch):
    monkeypatch.setattr(donors, "BLOCK_CELLS", 3 * rows)
    blocks = donors.donor_blocks(donors.draw_seed(rows), rows, rows, 7, None, compiled)
    np.testing.assert_array_equal(np.concatenate(list(blocks)), shuffles(rows, 7, rows))


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_every_named_scorer(classes, either):
    X, y = numeric(60, classes)
    X, y = X[:, 1:3], y if classes else np.exp(y / 4)
    model = (LogisticRegression() if classes else PoissonRegressor()).fit(X, y)
    weights = np.random.default_rng(0).integers(0, 3, len(y)) if classes == 2 else None
    usable = []
    for name in get_scorer_names():
        try:
            theirs(model, X, y, scoring=name, n_repeats=1, sample_weight=weights)
            usable.append(name)
        except (ValueError, AttributeError, TypeError):
            if name == "neg_brier_score" and classes == 3:  # fused, though scikit-learn has it only from 1.7
                continue
            with pytest.raises((ValueError, AttributeError, TypeError)):
                permutation_importance(model, X, y, scoring=name, sample_weight=weights)
    assert len(usable) > 10
    assert_same(model, X, y, scoring=usable, sample_weight=weights, n_repeats=6 if either == "general" else 2)


def test_scorers_of_every_form(either):
    X, y = numeric(classes=2)
    y = np.array(["cat", "dog"])[y]
    model = LogisticRegression().fit(X, y)

    def reads_the_table(estimator, X, y):
        return estimator.score(X, y) + np.corrcoef(X[:, 0], X[:, 1])[0, 1]

    scoring = {
        "table": reads_the_table,
        "auc": "roc_auc",
        "first class": make_scorer(f1_score, pos_label="cat"),
        "beta": make_scorer(fbeta_score, beta=2, pos_label="dog"),
        "own": make_scorer(
            lambda y, p, pos_label: p[y == "cat"].mean(), response_method="predict_proba", pos_label="cat"
        ),
    }
    results = assert_same(model, X, y, scoring=scoring)
    assert results["table"].path == "scorer"
    assert results["beta"].path == results["auc"].path == ("linear" if either == "fast" else "batched")
    assert_same(model, X, y, scoring=("accuracy",))
    assert_same(model, X, y, scoring=lambda estimator, X, y: {"a": estimator.score(X, y), "b": X[0, 0]})


def test_a_loss_that_is_declared_a_gain_keeps_its_sign(either):
    X, y = numeric()
    assert assert_same(Ridge().fit(X, y), X, y, scoring=make_scorer(mean_squared_error)).importances_mean[0] < 0


@pytest.mark.parametrize(
    "model", [Ridge(), PoissonRegressor(), make_pipeline(StandardScaler(), Ridge()), KNeighborsRegressor()]
)
def test_the_estimators_own_score(model, either):
    X, y = numeric()
    assert_same(model.fit(X, abs(y)), X, abs(y), sample_weight=np.arange(len(y)))


@pytest.mark.parametrize("scoring", [None, "neg_log_loss", ["f1", "roc_auc"]])
def test_a_search_scores_as_it_was_told(scoring, fast):
    X, y = numeric(classes=2)
    refit = "roc_auc" if isinstance(scoring, list) else True
    search = GridSearchCV(LogisticRegression(), {"C": [0.01, 1]}, scoring=scoring, refit=refit, cv=2)
    assert_same(search.fit(X, y), X, y, path="linear")


@pytest.mark.parametrize(
    ("model", "path"),
    [
        (Ridge(), "linear"),
        (RandomForestRegressor(4), "trees"),
        (MLPRegressor(max_iter=5), "mlp"),
        (KNeighborsRegressor(), "neighbours"),
        (MultiOutputRegressor(Ridge()), "combined (linear)"),
    ],
)
def test_several_outputs(model, path, fast):
    X, y = numeric()
    y = np.column_stack([y, X[:, 1] - y / 9])
    scoring = ["r2", "neg_root_mean_squared_error", "neg_mean_absolute_error", "explained_variance"]
    assert_same(model.fit(X, y), X, y, scoring=scoring, path=path, sample_weight=abs(X[:, 0]), n_repeats=4)


@pytest.mark.parametrize("model", [RandomForestClassifier(4), MLPClassifier(max_iter=5), KNeighborsClassifier()])
def test_several_labels(model, fast):
    X, y = numeric()
    y = np.column_stack([y > 0, X[:, 1] > 0, y < 1]).astype(int)
    assert_same(model.fit(X, y), X, y, scoring=["accuracy", "f1_samples", "roc_auc"], n_repeats=1)


def test_no_target(either):
    X, _ = numeric()
    assert_same(KMeans(3, random_state=0).fit(X), X, None, path="scorer")


def read_only(values):
    values = np.array(values)
    values.flags.writeable = False
    return values


@pytest.mark.parametrize(
    "form",
    [
        np.ndarray.tolist,
        read_only,
        np.asfortranarray,
        lambda values: values.astype(int),
        lambda values: values.astype(object) if values.ndim == 2 else values[:, None],
        lambda values: pd.DataFrame(values, index=np.arange(len(values))[::-1] // 2),
        lambda values: pd.DataFrame(values).astype("Float64").squeeze(),
    ],
)
@pytest.mark.parametrize("model", [LinearRegression(), DecisionTreeRegressor(random_state=0)])
def test_forms_of_table_and_target(form, model, either):
    X, y = map(form, numeric())
    assert_same(model.fit(X, y), X, y)


def test_polars_frames_keep_their_names_and_types(either):
    X, y = mixed()
    X = X.drop(columns="age").fillna({"town": "?"})
    polars = pl.from_pandas(X.reset_index(drop=True))
    model = make_pipeline(make_column_transformer((OneHotEncoder(), [0, 1]), remainder="drop"), SVC())
    expected = theirs(model.fit(X, y), X, y, scoring="roc_auc", random_state=0)
    for last in (make_pipeline(*deepcopy(model)), model):
        result = permutation_importance(
            last.fit(polars, y), polars, pl.Series(y.tolist()), scoring="roc_auc", random_state=0
        )
        np.testing.assert_allclose(result.importances, expected.importances, atol=1e-9)
        assert result.names == polars.columns


@pytest.mark.parametrize("max_samples", [0.5, 30])
def test_max_samples_differs_only_in_its_baseline(max_samples, either):
    X, y = numeric()
    model, options = Ridge().fit(X, y), {"max_samples": max_samples, "random_state": 3, "sample_weight": abs(y)}
    ours, expected = permutation_importance(model, X, y, **options), theirs(model, X, y, **options)
    np.testing.assert_allclose(ours.importances, expected.importances - expected.importances[4], atol=1e-9)
    assert expected.importances[4].all()  # the constant column


def test_a_random_state_instance_advances_as_in_scikit_learn():
    X, y = numeric()
    model, ours, expected = Ridge().fit(X, y), np.random.RandomState(5), np.random.RandomState(5)
    for _ in range(2):
        result = permutation_importance(model, X, y, random_state=ours)
        np.testing.assert_allclose(
            result.importances, theirs(model, X, y, random_state=expected).importances, atol=1e-9
        )


@pytest.mark.parametrize("frame", [False, True])
def test_a_model_that_writes_to_its_input_does_not_reach_ours(frame, either):
    X, y = numeric()
    X = pd.DataFrame(X) if frame else X
    before, scaler = X.copy(), StandardScaler().fit(X)
    model = Ridge().fit(scaler.transform(X), y)
    expected = theirs(make_pipeline(scaler, model), X, y, random_state=0)
    writer = make_pipeline(scaler.set_params(copy=False), model)
    for each in (writer, writer.predict):
        result = permutation_importance(each, X, y, scoring="r2", random_state=0)
        np.testing.assert_allclose(result.importances, expected.importances, atol=1e-9)
        np.testing.assert_array_equal(X, before)


@pytest.mark.parametrize("model", [LGBMClassifier(n_estimators=9, verbose=-1), LogisticRegression(), SVC()])
def test_threads_and_block_sizes_change_nothing(model, fast, monkeypatch):
    X, y = numeric(2_500, classes=2)
    options = {"scoring": "roc_auc", "n_repeats": 11, "random_state": 0}
    expected = permutation_importance(model.fit(X[:300], y[:300]), X, y, n_jobs=1, **options).importances
    np.testing.assert_array_equal(permutation_importance(model, X, y, n_jobs=2, **options).importances, expected)
    monkeypatch.setattr(trees, "KEPT_ENTRIES", 35_000)
    monkeypatch.setattr(engine, "HELD_VALUES", 5_000)
    monkeypatch.setattr(donors, "BLOCK_CELLS", 10_000)
    monkeypatch.setattr(donors, "KEPT_CELLS", 0)
    np.testing.assert_array_equal(permutation_importance(model, X, y, **options).importances, expected)


@pytest.mark.parametrize("scoring", ["roc_auc", "neg_log_loss", "matthews_corrcoef", None])
def test_baseline_score(scoring):
    X, y = numeric(classes=2)
    model, weights = LogisticRegression().fit(X, y), abs(X[:, 0])
    expected = check_scoring(model, scoring)(model, X, y, sample_weight=weights)
    assert baseline_score(model, X, y, scoring, weights) == pytest.approx(expected, abs=1e-12)


def test_a_saved_result_holds_no_data():
    X, y = numeric(3_000)
    result = permutation_importance(Ridge().fit(X, y), X, y)
    saved = pickle.dumps(result)
    assert len(saved) < 2_000
    with pytest.raises(ValueError, match="before saving"):
        pickle.loads(saved).to_frame()
    expected = result.to_frame()
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(result)).to_frame(), expected)


def test_a_small_job_loads_no_compiler_and_prints_nothing():
    script = """
import sys, numpy, revimp
from sklearn.ensemble import RandomForestRegressor
X = numpy.random.default_rng(0).random((100, 10))
revimp.permutation_importance(RandomForestRegressor(5).fit(X, X[:, 0]), X, X[:, 0]).to_frame()
assert not {"numba", "matplotlib", "lightgbm", "xgboost"} & set(sys.modules)
"""
    finished = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (finished.returncode, finished.stdout, finished.stderr) == (0, "", "")


def test_a_scorer_that_asks_for_no_weights_gets_none():
    X, y = numeric(classes=2)
    with config_context(enable_metadata_routing=True):
        scoring = {str(wish): make_scorer(f1_score).set_score_request(sample_weight=wish) for wish in (True, False)}
        assert_same(LogisticRegression().fit(X, y), X, y, scoring=scoring, sample_weight=abs(X[:, 0]))
