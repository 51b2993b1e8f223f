"""A fast path is taken only when it is sure of the model's own numbers, and says why when it is not."""

import ast
import re
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from inspect import signature
from pathlib import Path
from types import ModuleType

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn import ensemble, linear_model, neighbors, svm, tree
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_blobs
from sklearn.inspection import permutation_importance as theirs
from sklearn.metrics import r2_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from threadpoolctl import threadpool_info, threadpool_limits

from revimp import InputError, PredictionMetric, permutation_importance
from revimp.importance import private
from revimp.importance.shuffle.models import links, paths
from tests.shuffle.support import assert_same, by_loop, numeric, shuffles

pytestmark = [pytest.mark.usefixtures("fast"), pytest.mark.filterwarnings("ignore")]


@pytest.mark.parametrize("scoring", ["roc_auc_ovr", "neg_log_loss"])
def test_rows_on_which_every_sigmoid_underflows(scoring):
    X, y = make_blobs(600, 6, centers=4, center_box=(-100, 100), cluster_std=10, random_state=0)
    model = linear_model.SGDClassifier(loss="log_loss", random_state=0).fit(X, y)
    if np.isnan(model.predict_proba(X[shuffles(600, 6, 0).T, range(6)])).any():  # older releases divide 0 by 0
        with pytest.raises(InputError, match="NaN"):
            permutation_importance(model, X, y, scoring=scoring, random_state=0)
        return
    underflows = by_loop(lambda X: (model.decision_function(X).max(axis=1) < -710).sum(), X, [[2]], shuffles(600, 3, 0))
    assert (underflows < 0).all()
    assert_same(model, X, y, scoring=scoring, path="linear")


@pytest.mark.parametrize("kind", [tree.DecisionTreeRegressor, ensemble.RandomForestRegressor])
@pytest.mark.parametrize("vetted", [True, False])
def test_a_rare_level_of_a_category_in_scikit_learns_trees(kind, vetted, monkeypatch):
    if "categorical_features" not in signature(kind).parameters:
        pytest.skip("scikit-learn's trees take categories from release 1.10")
    if not vetted:  # the comparison with the model must notice by itself
        monkeypatch.setattr(paths, "require_known", lambda model: None)
    X = np.column_stack([np.random.default_rng(0).normal(size=10_000), np.arange(10_000) % 3])
    X[1::1000, 1] = 3
    y = X[:, 0] - 30 * (X[:, 1] == 3)
    model = kind(max_depth=3, categorical_features=[1], random_state=0).fit(X, y)
    result = assert_same(model, X, y, path="batched", n_repeats=6)
    assert result.importances_mean[1] > 0.7
    assert ("categorical" if vetted else "other values") in result.refusals[0]


def test_quantiles_that_cross_only_on_shuffled_rows():
    random = np.random.default_rng(0)
    X = random.normal(size=(1_000, 1)) + random.normal(size=(1_000, 3)) * [0.05, 0.05, 1]
    y = 3 * X[:, 0] + random.normal(size=1_000)
    model = xgboost.XGBRegressor(objective="reg:quantileerror", quantile_alpha=[0.45, 0.55], n_estimators=20, n_jobs=1)
    model.fit(X, y)
    raw = model.predict(X[shuffles(1_000, 3, 0).T, range(3)], output_margin=True)
    assert (raw[:, 0] > raw[:, 1]).any()
    assert_same(model, X, np.column_stack([y - 1, y + 1]), scoring="r2", path="trees", tolerance=1e-5)


def test_a_difference_that_shows_only_on_shuffled_rows(monkeypatch):
    X, y = numeric()
    X[:, 1] = X[:, 0]
    model = linear_model.Ridge().fit(X, y)
    monkeypatch.setattr(type(model), "predict", lambda self, X: X @ self.coef_ + self.intercept_ + (X[:, 0] > X[:, 1]))
    result = assert_same(model, X, y, path="batched")
    assert result.refusals == ["Ridge: its own predict gives other values on a sample of rows, plain and shuffled"]


def test_a_difference_that_shows_only_on_a_rare_value(monkeypatch):
    X, y = numeric(5_000)
    X[1_001, 3] = 0.25
    model = tree.DecisionTreeRegressor(max_depth=5).fit(X, y)
    own = type(model).predict
    monkeypatch.setattr(type(model), "predict", lambda self, X, check_input=True: own(self, X) + 50 * (X[:, 3] == 0.25))
    assert_same(model, X, y, path="batched")


def test_a_prediction_that_is_not_finite_means_the_next_path(monkeypatch):
    def fails_on_several_repeats(raw):
        return links.sigmoid(raw) * (1 if len(raw) == 1 else np.nan)

    X, y = numeric(classes=2)
    monkeypatch.setattr(links, "logistic", fails_on_several_repeats)
    result = assert_same(linear_model.LogisticRegression().fit(X, y), X, y, scoring="neg_log_loss", path="batched")
    assert "not finite" in result.refusals[0]
    assert np.isfinite(result.to_frame()["low"]).all()


def test_an_unknown_attribute_or_option_means_the_next_path(monkeypatch):
    X, y = numeric()
    model = linear_model.Ridge().fit(X, y)
    model.clip_, model.note = None, "mine"
    assert assert_same(model, X, y, path="linear").refusals == []
    model.clip_ = 3.0
    assert assert_same(model, X, y, path="batched").refusals == ["Ridge: its fitted attribute clip_ is unknown"]
    del model.clip_
    monkeypatch.setattr(type(model), "__init__", lambda self, clip=False: None)
    model.clip = False
    assert_same(model, X, y, path="linear")
    model.clip = True
    assert assert_same(model, X, y, path="batched").refusals == ["Ridge: its option clip is unknown"]


def test_lightgbm_options_that_change_predictions():
    X, y = numeric(classes=2)
    model = lightgbm.LGBMClassifier(n_estimators=20, verbose=-1, n_jobs=1, pred_early_stop=True).fit(X, y)
    assert "pred_early_stop" in assert_same(model, X, y, path="batched").refusals[0]


def test_a_perfect_fit_has_a_loss_of_zero():
    X, y = numeric()
    for offset in (0, 1e6):
        model = tree.DecisionTreeRegressor().fit(X, y + offset)
        result = permutation_importance(model, X, model.predict(X), scoring="mae", n_repeats=20)
        assert (result.path, result.baseline) == ("trees", 0)
        with pytest.raises(InputError, match="baseline score is 0"):
            _ = result.relative_rise


def test_lightgbm_reads_an_array_of_objects_as_float32():
    random = np.random.default_rng(0)
    X = np.column_stack([random.random(4_000) < 0.5, 1.7e9 + random.integers(20_000, size=4_000)])
    y = X[:, 0] + np.sin(X[:, 1] / 500)
    booster = lightgbm.train({"verbose": -1, "num_threads": 1}, lightgbm.Dataset(X, y), 5)
    X = np.array([[bool(flag), int(time)] for flag, time in X], object)
    result = permutation_importance(booster, X, y, n_repeats=2, random_state=0)
    expected = by_loop(lambda X: r2_score(y, booster.predict(X)), X, [[0], [1]], shuffles(len(X), 2, 0))
    np.testing.assert_allclose(result.importances, expected, rtol=0, atol=1e-9)
    assert result.path == "trees"


def test_overlapping_calls_leave_blas_its_threads():
    X, y = numeric()
    model, turn = linear_model.Ridge().fit(X, y), threading.Barrier(4, timeout=30)

    def call(place):
        calls = []

        def in_step(y, predictions):  # all four are inside at once, and the first to enter is the first to leave
            calls.append(None)
            if len(calls) == 2:
                entered[place].set()
                turn.wait()
                assert place == 0 or left[place - 1].wait(30)
            return predictions.mean(axis=1)

        assert place == 0 or entered[place - 1].wait(30)
        permutation_importance(model, X, y, scoring=PredictionMetric(in_step, greater_is_better=True), n_jobs=1)
        left[place].set()

    entered, left = ([threading.Event() for _ in range(4)] for _ in range(2))
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(4) as pool:
        list(pool.map(call, range(4)))
        assert {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"} == {2}


def test_a_tweedie_power_that_the_metric_refuses():
    X, y = numeric()
    assert_same(linear_model.TweedieRegressor(power=0.5).fit(X, abs(y)), X, abs(y))


def test_an_outlier_detector():
    X, y = numeric(classes=2)
    model = ensemble.IsolationForest(n_estimators=3, random_state=0).fit(X)
    assert_same(model, X, y, scoring="roc_auc", path="batched")


def test_a_table_that_only_turns_into_an_array():
    class Table:
        def __array__(self, dtype=None, copy=None):
            return X

    X, y = numeric()
    model = linear_model.Ridge().fit(X, y)
    result = permutation_importance(model, Table(), y, random_state=0)
    np.testing.assert_allclose(result.importances, theirs(model, X, y, random_state=0).importances, atol=1e-9)


def private_names(source):
    """The private attributes and imports in a module, apart from its own."""
    nodes = list(ast.walk(ast.parse(source)))
    names = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and not node.module.startswith("revimp"):
            names |= {*node.module.split("."), *(each.name for each in node.names)}
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("getattr", "hasattr"):
            names.add(str(getattr(node.args[1], "value", "")))
    return {name for name in names if re.fullmatch(r"_[A-Za-z]\w*", name)}


PRIVATE_SOURCE = Path(private.__file__).read_text()


def test_private_names_are_used_in_one_module_only():
    folder = Path(private.__file__).parent
    sources = {path: path.read_text() for path in folder.rglob("*.py") if path.name != "private.py"}
    ours = set(re.findall(r"(?:def |self\.)(_\w+)", "".join(sources.values())))
    assert {str(path): names for path, source in sources.items() if (names := private_names(source) - ours)} == {}


@pytest.fixture(scope="module")
def users_of_private_names():
    X, y = numeric(60)
    frame = pd.DataFrame(X, columns=list("abcde")).astype({"c": int, "d": "category"})
    one_hot = make_column_transformer((OneHotEncoder(), ["d"]), remainder="passthrough")
    cases = [
        (make_pipeline(one_hot, linear_model.PoissonRegressor()), frame, abs(y)),
        (ensemble.GradientBoostingRegressor(n_estimators=2), X, y),
        (ensemble.HistGradientBoostingRegressor(max_iter=2), X, y),
        (lightgbm.LGBMRegressor(n_estimators=2, verbose=-1, n_jobs=1), frame, y),
        (svm.SVC(probability=True), X, y > 0),
        (neighbors.KNeighborsRegressor(), X, y),
    ]
    options = {"n_repeats": 1, "random_state": 0}
    return [(model.fit(X, y), X, y, theirs(model, X, y, **options).importances) for model, X, y in cases]


@pytest.mark.parametrize("name", sorted(private_names(PRIVATE_SOURCE)))
def test_a_renamed_private_name_leaves_the_numbers_right(name, users_of_private_names, monkeypatch):
    # To ask for a name that the library lacks is the same as if the library had renamed it.
    renamed = ModuleType("renamed")
    monkeypatch.setitem(sys.modules, "renamed", renamed)
    exec(re.sub(rf"\b{name}\b", f"{name}_renamed", PRIVATE_SOURCE), vars(renamed))
    for function, value in vars(renamed).items():
        if getattr(value, "__module__", "") == "renamed":
            monkeypatch.setattr(private, function, value)
    refusals = []
    for model, X, y, expected in users_of_private_names:
        result = permutation_importance(model, X, y, n_repeats=1, random_state=0)
        np.testing.assert_allclose(result.importances, expected, atol=1e-9)
        refusals += result.refusals
    assert {ValueError, TypeError} <= set(private.invalid_parameter_error().__mro__)
    assert private.bagged_rows(object()) is None
    aliases = private.lightgbm_aliases()
    assert aliases is None or aliases["eta"] == "learning_rate"
    assert refusals or aliases is None or name in ("_param_validation", "_n_samples")
