"""Which path a model gets, and that each keeps ties, zeros and the model's own rules."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn import preprocessing as pre
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import accuracy_score, log_loss, r2_score, roc_auc_score
from sklearn.naive_bayes import BernoulliNB
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeRegressor

from revimp import PredictionMetric, permutation_importance
from revimp.importance.shuffle.jit import kernel
from revimp.importance.shuffle.models import wrappers
from tests.shuffle.support import assert_same, by_loop, mixed, numeric, shuffles

pytestmark = [pytest.mark.usefixtures("fast"), pytest.mark.filterwarnings("ignore")]

LIGHT = {"n_estimators": 10, "verbose": -1, "n_jobs": 1, "min_child_samples": 5}
REGRESSORS = [Ridge(), lightgbm.LGBMRegressor(**LIGHT), RandomForestRegressor(4), MLPRegressor(max_iter=5)]
COLUMNS = np.arange(5)[:, None]


@pytest.mark.parametrize("model", REGRESSORS)
def test_an_overridden_predict_gets_no_fast_path(model):
    class Capped(type(model)):
        def predict(self, X):
            # Only shuffled rows are affected, so no comparison on the table as it is could notice.
            return super().predict(X) + 5 * (X[:, 0] != X[:, 1])

    X, y = numeric()
    X[:, 1] = X[:, 0]
    assert_same(Capped(**model.get_params()).fit(X, y), X, y, path="batched")
    patched = clone(model).fit(X, y)
    patched.predict = Capped(**model.get_params()).fit(X, y).predict
    assert_same(patched, X, y, path="batched")


def test_a_conversion_that_disagrees_with_the_model_is_not_used(monkeypatch):
    X, y = numeric()
    monkeypatch.setattr(Ridge, "predict", lambda self, X: X @ self.coef_ * (1 + 1e-7) + self.intercept_)
    assert_same(Ridge().fit(X, y), X, y, path="batched")


def test_a_wrong_idea_of_a_transformer_is_noticed(monkeypatch):
    X, y = numeric()
    monkeypatch.setattr(wrappers, "_COLUMN_FOR_COLUMN", {"Normalizer"})
    assert_same(make_pipeline(pre.Normalizer(), Ridge()).fit(X, y), X, y, path="batched")


@pytest.mark.parametrize(
    "model",
    [lightgbm.LGBMRegressor(**LIGHT, linear_tree=True), xgboost.XGBRegressor(n_estimators=4, booster="gblinear")],
)
def test_unusual_boosting_takes_the_general_path(model):
    X, y = numeric()
    assert_same(model.fit(X, y), X, y, path="batched", tolerance=1e-5)


@pytest.mark.parametrize(
    "transform",
    [lambda X: X - X.mean(), lambda X: X.cumsum(), lambda X: X.add(X.index, axis=0), lambda X: X.fillna(X.median())],
)
def test_a_model_that_looks_across_rows_gets_whole_tables(transform):
    X, y = numeric()
    X[::50, 3] = np.nan
    X = pd.DataFrame(X + X[:, :1])
    steps = pre.FunctionTransformer(transform), SimpleImputer(), Ridge()
    assert_same(make_pipeline(*steps).fit(X, y), X, y, path="table by table")
    X.index *= 3
    model = make_pipeline(pre.StandardScaler().set_output(transform="pandas"), *steps).fit(X, y)
    assert_same(model, X, y, path="encoded once, table by table")


def test_a_model_that_draws_by_position_gets_whole_tables():
    X, y = numeric(classes=2)
    assert_same(
        DummyClassifier(strategy="stratified", random_state=0).fit(X, y), X, y, scoring="f1", path="table by table"
    )


@pytest.mark.parametrize("model", [*REGRESSORS, xgboost.XGBRegressor(n_estimators=5)])
@pytest.mark.parametrize("max_samples", [1.0, 0.7])
@pytest.mark.parametrize("how", ["model", "function", "scorer"])
def test_an_unused_feature_scores_exactly_zero(model, max_samples, how):
    X, y = numeric(203)
    model = clone(model).fit(X * [1, 0, 0, 1, 1], y)
    if isinstance(model, MLPRegressor):
        model.coefs_[0][1:3] = 0
    scoring = (lambda model, X, y: model.score(X, y)) if how == "scorer" else "r2"
    given = model.predict if how == "function" else model
    result = permutation_importance(given, X, y, scoring=scoring, max_samples=max_samples, random_state=0)
    assert not result.importances[[1, 2, 4]].any()
    assert result.share_worse[[1, 2, 4]].tolist() == [0, 0, 0]
    assert result.importances[0].all()


@pytest.mark.parametrize(
    "model",
    [
        LogisticRegression(),
        make_pipeline(pre.OneHotEncoder(), LogisticRegression()),
        lightgbm.LGBMClassifier(**LIGHT),
        MLPClassifier(max_iter=5),
        MLPClassifier((33, 17), activation="tanh", max_iter=5),
    ],
)
@pytest.mark.parametrize("repeats", [2, 7])
def test_identical_rows_stay_tied(model, repeats):
    random = np.random.default_rng(0)
    X = random.choice([0.1, 0.7, 1e3 / 7], size=(1_001, 3)) / [1, 30, 700]
    y = random.integers(2, size=len(X))
    distinct = PredictionMetric(
        lambda y, p: [len(set(each)) for each in p], greater_is_better=True, response="probability"
    )
    result = permutation_importance(model.fit(X, y), X, y, scoring=distinct, n_repeats=repeats)
    assert result.path.split()[-1] in ("linear", "trees", "mlp")
    assert 5 < result.baseline <= 27
    assert not result.importances.any()


def encoder(text, **options):
    numbers = make_pipeline(SimpleImputer(add_indicator=True), pre.StandardScaler())
    return make_column_transformer((numbers, ["age"]), (text, ["town", "grade"]), ("drop", ["note"]), **options)


@pytest.mark.parametrize(
    ("steps", "path"),
    [
        ([encoder(pre.OneHotEncoder(), remainder="passthrough"), LogisticRegression()], "linear"),
        (
            [encoder(pre.OneHotEncoder(drop="first", max_categories=3)), SelectKBest(k=4), LogisticRegression()],
            "linear",
        ),
        ([encoder(pre.OneHotEncoder(), sparse_threshold=1), LogisticRegression()], "linear"),
        ([encoder(pre.OneHotEncoder(), sparse_threshold=1), RandomForestClassifier(4)], "trees"),
        ([encoder(pre.OneHotEncoder(), sparse_threshold=1), lightgbm.LGBMClassifier(**LIGHT)], "trees"),
        ([encoder(pre.OneHotEncoder(), sparse_threshold=1), xgboost.XGBClassifier(n_estimators=5)], "trees"),
        ([encoder(pre.OneHotEncoder(), sparse_threshold=1), MLPClassifier(max_iter=5)], "mlp"),
        ([encoder(pre.TargetEncoder()).set_output(transform="pandas"), "passthrough", LogisticRegression()], "linear"),
        (
            [
                encoder("passthrough").set_output(transform="pandas"),
                make_column_transformer((pre.OneHotEncoder(), [2, 3])),
                LogisticRegression(),
            ],
            "linear",
        ),
        ([encoder(pre.OrdinalEncoder(encoded_missing_value=-1)), HistGradientBoostingClassifier(max_iter=5)], "trees"),
        (
            [
                encoder(pre.TargetEncoder()),
                make_union(pre.SplineTransformer(), pre.KBinsDiscretizer()),
                LogisticRegression(),
            ],
            "linear",
        ),
        ([make_column_transformer((TfidfVectorizer(), "note"), ("passthrough", [3])), LogisticRegression()], "linear"),
        ([encoder(pre.OneHotEncoder()), PCA(3), LogisticRegression()], "linear"),
        ([encoder(pre.OneHotEncoder()), PCA(3), RandomForestClassifier(2)], "batched"),
        ([encoder(pre.OneHotEncoder(), sparse_threshold=1), SVC(probability=True)], "kernel"),
    ],
)
def test_pipelines_encode_once(steps, path):
    X, y = mixed()
    y = (y == "yes").astype(int)
    model = make_pipeline(*steps).fit(X, y)
    tolerance = 1e-5 if isinstance(steps[-1], xgboost.XGBClassifier) else 1e-9
    assert_same(model, X, y, scoring="neg_log_loss", path=f"encoded once, {path}", tolerance=tolerance, n_repeats=4)


BY_NAME = make_column_transformer((pre.StandardScaler(), ["age", "rare", "rarer"]), (pre.OneHotEncoder(), ["town"]))


@pytest.mark.parametrize("order", [["town", "rarer", "rare", "age"], ["extra", "age", "rarer", "rare", "town"]])
@pytest.mark.parametrize(
    ("model", "path"),
    [
        (HistGradientBoostingRegressor(max_iter=5, min_samples_leaf=1), "trees"),
        (make_pipeline(BY_NAME, Ridge()), "encoded once, linear"),
        (make_pipeline(make_union(BY_NAME), Ridge()), "batched"),
        (make_pipeline(pre.FunctionTransformer(), BY_NAME, Ridge()), "batched"),
    ],
)
def test_a_model_that_picks_columns_by_name_may_get_them_in_another_order(model, path, order):
    random, rows = np.random.default_rng(0), np.arange(2000)
    X = pd.DataFrame({"age": random.normal(size=2000), "rare": 1 * (rows < 3), "rarer": 1 * (rows == 3)})
    X["town"] = pd.Categorical(random.choice(["a", "b"], 2000))
    y = X["age"] + 20 * X["rare"] + (X["town"] == "a")
    assert_same(model.fit(X, y), X.assign(extra=rows)[order], y, path=path)


def test_a_variable_of_many_dummies():
    X, y = numeric(600)
    X[:, 0] = (X[:, 0] * 12).round()
    model = make_pipeline(
        make_column_transformer((pre.OneHotEncoder(), [0]), remainder="passthrough"), RandomForestRegressor(3)
    )
    assert_same(model.fit(X, y), X, y, path="encoded once, trees")


def test_a_sparse_encoding_before_an_unknown_model_is_batched_whole():
    X, y = mixed()
    model = make_pipeline(encoder(pre.OneHotEncoder(), sparse_threshold=1), BernoulliNB()).fit(X, y)
    assert_same(FrozenEstimator(model), X, y, scoring="roc_auc", path="batched")


def test_an_imputer_that_drops_an_empty_column():
    X, y = numeric()
    model = make_pipeline(SimpleImputer(), Ridge()).fit(X * [1, np.nan, 1, 1, 1], y)
    assert not assert_same(model, X, y, path="encoded once, linear").importances[1].any()


@pytest.mark.parametrize(
    "model",
    [
        lightgbm.LGBMClassifier(**LIGHT, min_data_per_group=5),
        xgboost.XGBClassifier(n_estimators=5, enable_categorical=True),
        HistGradientBoostingClassifier(max_iter=5),
    ],
)
def test_categories_are_matched_by_name(model):
    X, y = mixed(300)
    X, y = X.astype({"town": "category", "note": "category", "visits": "category"}), y == "yes"
    model.fit(X, y)
    X["grade"] = X["grade"].cat.reorder_categories(["mid", "low", "high"])
    X["visits"] = X["visits"].cat.remove_categories(1)
    if not isinstance(model, xgboost.XGBClassifier):  # which refuses new categories
        X["town"] = X["town"].cat.rename_categories({"Cork": "Aachen"})
    assert_same(model, X, y, scoring="neg_log_loss", path="trees", tolerance=1e-6)


def test_early_stopping_and_a_marker_for_missing_values():
    X, y = numeric(400)
    X[::5, 0] = -999
    train, test = (X[:200], y[:200]), (X[200:], y[200:])
    light = lightgbm.LGBMRegressor(**LIGHT | {"n_estimators": 60, "learning_rate": 0.8})
    light.fit(*train, eval_set=[test], callbacks=[lightgbm.early_stopping(5, verbose=False)])
    extreme = xgboost.XGBRegressor(early_stopping_rounds=5, learning_rate=0.8, missing=-999)
    extreme.fit(*train, eval_set=[test], verbose=False)
    assert extreme.best_iteration + 1 < extreme.get_booster().num_boosted_rounds()
    assert_same(light, *test, path="trees")
    assert_same(extreme, *test, path="trees", tolerance=1e-5)


def test_more_thresholds_than_16_bits_can_count():
    X = np.random.default_rng(0).permutation(70_000)[:, None] * np.array([1.0, 0])
    model = DecisionTreeRegressor().fit(X, X[:, 0])
    assert_same(model, X[:300], X[:300, 0], path="trees", scoring="neg_mean_absolute_error")


def test_a_huge_outlier_costs_no_precision():
    X, y = numeric(3_000)
    model = LinearRegression().fit(X, y)
    X[1, 0] = 1e13
    assert_same(model, X, y, scoring="neg_median_absolute_error")


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("library", ["lightgbm", "lightgbm text", "xgboost"])
def test_boosters_take_scorer_names(library, classes, either):
    X, y = numeric(classes=classes)
    options = {"num_class": 3} if classes == 3 else {}
    if library == "xgboost":
        options["objective"] = {0: "reg:squarederror", 2: "binary:logistic", 3: "multi:softprob"}[classes]
        booster = xgboost.train(options, xgboost.DMatrix(X, y), 5)
        predict = booster.inplace_predict
    else:
        options |= {"application": {0: "l2", 2: "binary", 3: "softmax"}[classes], "verbose": -1}
        booster = lightgbm.train(options, lightgbm.Dataset(X, y), 5)
        booster = lightgbm.Booster(model_str=booster.model_to_string()) if "text" in library else booster
        predict = booster.predict
    scores = {
        0: {"r2": r2_score, None: r2_score},
        2: {"roc_auc": roc_auc_score, None: lambda y, p: accuracy_score(y, p > 0.5)},
        3: {"neg_log_loss": lambda y, p: -log_loss(y, p), "accuracy": lambda y, p: accuracy_score(y, p.argmax(1))},
    }
    for scoring, score in scores[classes].items():
        result = permutation_importance(booster, X, y, scoring=scoring, n_repeats=3, random_state=0)
        expected = by_loop(lambda table, score=score: score(y, predict(table)), X, COLUMNS, shuffles(len(X), 3, 0))
        np.testing.assert_allclose(result.importances, expected, atol=1e-5 if library == "xgboost" else 1e-9)
        assert result.path == ("trees" if either == "fast" else "batched")


@pytest.mark.parametrize(("objective", "classes"), [("binary:hinge", 2), ("binary:logitraw", 2), ("multi:softmax", 3)])
def test_a_booster_without_probabilities_is_a_classifier_too(objective, classes):
    X, y = numeric(classes=classes)
    booster = xgboost.train({"objective": objective, "num_class": 3 * (classes == 3)}, xgboost.DMatrix(X, y), 5)

    def accuracy(table):
        own = booster.predict(xgboost.DMatrix(table))
        return accuracy_score(y, own > 0 if classes == 2 else own)

    result = permutation_importance(booster, X, y, n_repeats=3, random_state=0)
    np.testing.assert_allclose(result.importances, by_loop(accuracy, X, COLUMNS, shuffles(len(X), 3, 0)), atol=1e-9)


def test_a_function_is_a_model():
    X, y = numeric(classes=2)
    model = LogisticRegression().fit(X, y)
    for function, scoring, reference in [
        (model.predict, "accuracy", "accuracy"),
        (model.decision_function, "roc_auc", "roc_auc"),
        (model.predict_proba, "neg_log_loss", "neg_log_loss"),
        (lambda X: model.predict_proba(X)[:, 1], "neg_brier_score", "neg_brier_score"),
        (lambda X: model.predict_proba(X)[:, 1].tolist(), "neg_mean_squared_error", "neg_brier_score"),
    ]:
        result = permutation_importance(function, X, y, scoring=scoring, n_repeats=3, random_state=0)
        np.testing.assert_allclose(
            result.importances, assert_same(model, X, y, scoring=reference).importances, atol=1e-9
        )
        assert result.path == "batched"


def test_a_function_may_predict_whole_numbers_that_y_lacks():
    X = np.arange(20)[:, None] * [1, 1]
    result = permutation_importance(lambda X: X.sum(axis=1), X, X.sum(axis=1), scoring="r2", random_state=0)
    expected = by_loop(lambda table: r2_score(X.sum(axis=1), table.sum(axis=1)), X, [[0], [1]], shuffles(20, 5, 0))
    np.testing.assert_allclose(result.importances, expected)


def test_auc_tells_neighbouring_floats_apart():
    X = 36 + np.random.default_rng(0).random((300, 1))
    model = MLPClassifier((1,), max_iter=1).fit(X[:2], [0, 1])
    model.coefs_, model.intercepts_ = [np.ones((1, 1))] * 2, [np.zeros(1), np.array([-0.7])]
    assert 1 < len(set(model.predict_proba(X)[:, 1])) < 9
    assert_same(model, X, X[:, 0] > 36.5, scoring="roc_auc", path="mlp")


def test_missing_values_in_a_sparse_encoding():
    X, y = mixed()
    encode = make_column_transformer((pre.OneHotEncoder(), ["town"]), ("passthrough", ["age"]), sparse_threshold=1)
    assert_same(make_pipeline(encode, lightgbm.LGBMClassifier(**LIGHT)).fit(X, y), X, y, path="encoded once, trees")


def test_a_column_of_few_values_needs_few_predictions():
    X, y = numeric()
    predicted = []
    permutation_importance(
        lambda X: predicted.append(len(X)) or X.sum(axis=1), X, y, scoring="r2", groups={"binary": [2]}, n_repeats=500
    )
    assert sum(predicted) == 3 * len(X)  # the baseline, the probe, and each row's other value


def test_a_group_of_more_columns_than_are_gathered():
    X = np.random.default_rng(0).integers(6, size=(500, 40)).astype(float)
    y = (X % 2).sum(axis=1)
    model = lightgbm.LGBMRegressor(**LIGHT, min_data_per_group=5).fit(X, y, categorical_feature=list(range(0, 40, 2)))
    result = permutation_importance(model, X, y, groups={"most": range(38)}, random_state=0)
    expected = by_loop(lambda table: model.score(table, y), X, [range(38)], shuffles(len(X), 5, 0))
    np.testing.assert_allclose(result.importances, expected, atol=1e-9)


def test_a_kernel_runs_where_nothing_can_be_cached():
    # numba finds no cache folder for a function without a file, as for one in a read-only installation and home.
    assert kernel(eval("lambda x: x + 1"))(1) == 2
