from itertools import product
from math import factorial

import lightgbm
import numpy as np
import pandas as pd
import pytest
import shap
import xgboost
from scipy import sparse
from sklearn import ensemble
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from revimp.errors import InputError
from revimp.importance.shap import api, shap_importance, shap_values
from revimp.importance.shuffle.models import sklearn_trees
from revimp.models.r_forest.estimators import RForestRegressor

pytestmark = pytest.mark.filterwarnings("ignore:LightGBM binary classifier", "ignore:X does not have valid feature")

LIGHT = {"n_estimators": 5, "min_child_samples": 3, "n_jobs": 1, "verbose": -1}
XGB = {"n_estimators": 5, "n_jobs": 1}


def table(seed=0, rows=150, width=5, classes=0, missing=0.0):
    """Values that float32 holds, with ties. Column 1 has few values, and the last is constant."""
    random = np.random.default_rng(seed)
    X = (random.normal(size=(rows, width)) * 16).round() / 16
    X[:, 1], X[:, -1] = random.integers(6, size=rows), 1
    y = X[:, 0] * X[:, 2] + X[:, 1] % 3 + X[:, 3] + random.normal(size=rows) / 3
    X[:, :3][random.random((rows, 3)) < missing] = np.nan
    return X, np.digitize(y, np.quantile(y, np.arange(1, classes) / classes)) if classes else y


def shapley(worth, width):
    """By the definition, from the worth [rows, ...] of every set of known columns."""
    worths = {known: worth(np.array(known)) for known in product([False, True], repeat=width)}
    values = [0] * width
    for known, column in product(worths, range(width)):
        if not known[column]:
            weight = factorial(sum(known)) * factorial(width - sum(known) - 1) / factorial(width)
            values[column] += weight * (worths[*known[:column], True, *known[column + 1 :]] - worths[known])
    return np.stack(values, axis=1)


def against_background(predict, X, background):
    def worth(known):
        predictions = predict(np.where(known, X[:, None], background).reshape(-1, X.shape[1]))
        return predictions.reshape(len(X), len(background), *predictions.shape[1:]).mean(axis=1)

    return shapley(worth, X.shape[1])


def along_paths(forest, X):
    def expected(node, known):
        left, right, column = forest.left[node], forest.right[node], forest.feature[node]
        if left < 0:
            return np.full(len(X), forest.values[node, 0])
        share = forest.cover[left] / forest.cover[node]
        if known[column]:
            values, listed = X[:, column], forest.categories.get(node)
            share = values <= forest.threshold[node] if listed is None else np.isin(values, listed)
            share = np.where(np.isnan(values), forest.missing_left[node], share)
        return share * expected(left, known) + (1 - share) * expected(right, known)

    return shapley(lambda known: np.mean([expected(root, known) for root in forest.roots], axis=0), X.shape[1])


def assert_close(ours, theirs, tolerance):
    assert ours.shape == theirs.shape
    assert np.abs(theirs).max() > 0
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance * np.abs(theirs).sum(axis=1).max())


@pytest.mark.parametrize("seed", range(12))
def test_values_are_the_sum_over_subsets(seed):
    random = np.random.default_rng(seed)
    X, y = table(seed, rows=random.integers(20, 80), missing=0.15 * (seed % 2))
    if seed % 2:
        model = ensemble.RandomForestRegressor(2, max_depth=random.integers(1, 9), random_state=seed)
        forest = sklearn_trees.read(model.fit(X, y, sample_weight=random.random(len(y)))).forest
    else:
        model = RForestRegressor(2, mtry=3, nodesize=random.integers(1, 9), levels=[0, 6, 0, 0, 0], random_state=seed)
        forest = model.fit(X, y).tree_model().forest
    background = X[: random.integers(1, len(X))]
    along, against = shap_values(model, X), shap_values(model, X, background)
    assert_close(along, along_paths(forest, X), 1e-12)
    assert_close(against, against_background(model.predict, X, background), 1e-12)
    np.testing.assert_allclose(against.sum(axis=1), model.predict(X) - model.predict(background).mean(), atol=1e-12)
    assert np.ptp(model.predict(X) - along.sum(axis=1)) < 1e-12
    assert not along[:, -1].any() and not against[:, -1].any()


@pytest.mark.parametrize(
    "model, classes, missing",
    [
        (DecisionTreeRegressor(), 0, 0.1),
        (DecisionTreeClassifier(), 3, 0),
        (ensemble.RandomForestClassifier(4), 2, 0.1),
        (ensemble.RandomForestClassifier(4, class_weight="balanced"), 4, 0),
        (ensemble.ExtraTreesRegressor(3), 0, 0),
        (ensemble.GradientBoostingRegressor(n_estimators=5, subsample=0.7), 0, 0),
        (ensemble.GradientBoostingClassifier(n_estimators=5), 2, 0),
        (ensemble.HistGradientBoostingRegressor(max_iter=5), 0, 0.1),
        (ensemble.HistGradientBoostingClassifier(max_iter=4), 3, 0.1),
        (lightgbm.LGBMRegressor(**LIGHT), 0, 0.1),
        (lightgbm.LGBMClassifier(**LIGHT), 2, 0),
        (lightgbm.LGBMClassifier(**LIGHT), 3, 0.1),
        (xgboost.XGBRegressor(**XGB, tree_method="exact", gamma=2), 0, 0.1),
        (xgboost.XGBClassifier(**XGB), 2, 0),
        (xgboost.XGBClassifier(**XGB), 3, 0.1),
    ],
    ids=lambda value: type(value).__name__ if hasattr(value, "fit") else value,
)
def test_values_are_the_shap_package_s(model, classes, missing):
    model.set_params(random_state=0).fit(*table(1, classes=classes, missing=missing))
    # With background rows, shap rounds thresholds to float32 and misplaces a row that lies on one.
    X = table(2, missing=missing)[0] + 2**-8
    tolerance = 1e-5 if isinstance(model, xgboost.XGBModel) else 1e-6
    for background in (None, X[:120]):
        theirs = shap.TreeExplainer(model, background).shap_values(X, check_additivity=False)
        assert_close(shap_values(model, X, background), theirs, tolerance)


def test_paths_of_many_columns():
    X = np.eye(80)[np.arange(160) % 80]
    X[::3] += np.roll(X[::3], 7, axis=1)
    model = DecisionTreeRegressor(random_state=0).fit(X, X @ 1.1 ** np.arange(80))
    assert model.get_depth() > 64
    background = np.vstack([X[:70], np.zeros(80)])
    for rows in (None, background):
        ours = shap_values(model, X, rows)
        base = model.predict(X if rows is None else rows).mean()
        np.testing.assert_allclose(base + ours.sum(axis=1), model.predict(X), rtol=0, atol=1e-9)
    # shap's own arithmetic fails on longer paths than these.
    model.set_params(max_depth=34).fit(X, X @ 1.1 ** np.arange(80))
    assert_close(shap_values(model, X), shap.TreeExplainer(model).shap_values(X, check_additivity=False), 1e-6)
    model.set_params(max_depth=20).fit(X, X @ 1.1 ** np.arange(80))
    assert_close(shap_values(model, X, background), shap.TreeExplainer(model, background).shap_values(X), 1e-6)


def test_categories_and_bare_boosters():
    X, y = table(rows=300, missing=0.1)
    light = lightgbm.LGBMRegressor(**LIGHT, min_data_per_group=5).fit(X, y, categorical_feature=[1]).booster_
    types = {"feature_types": list("qcqqq"), "enable_categorical": True}
    extreme = xgboost.XGBRegressor(**XGB, **types).fit(X, y)
    histogram = ensemble.HistGradientBoostingRegressor(max_iter=5, categorical_features=[1]).fit(X, y)
    assert_close(shap_values(light, X), light.predict(X, pred_contrib=True)[:, :-1], 1e-12)
    contributions = extreme.get_booster().predict(xgboost.DMatrix(X, **types), pred_contribs=True)
    assert_close(shap_values(extreme, X), contributions[:, :-1], 1e-5)
    X[0, 1] = 9  # a category that no model has seen
    for model, tolerance in [(light, 1e-12), (extreme, 1e-5), (histogram, 1e-12)]:
        assert_close(shap_values(model, X[:30], X[:9]), against_background(model.predict, X[:30], X[:9]), tolerance)


@pytest.mark.parametrize(
    "model, classes", [(Ridge(), 0), (LogisticRegression(), 2), (LogisticRegression(), 3), (PoissonRegressor(), 4)]
)
def test_linear_models(model, classes):
    X, y = table(classes=classes)
    model.fit(X, y)
    assert_close(shap_values(model, X), shap.LinearExplainer(model, X).shap_values(X), 1e-9)
    assert_close(shap_values(model, sparse.csr_array(X), X[:7]), shap.LinearExplainer(model, X[:7])(X).values, 1e-9)


@pytest.mark.parametrize("last", [Ridge(), ensemble.RandomForestRegressor(3, random_state=0)])
@pytest.mark.parametrize("sparse_threshold", [0, 1])
def test_a_pipeline_sums_an_input_s_encoded_columns(last, sparse_threshold):
    X, y = table()
    frame = pd.DataFrame({"a": X[:, 0], "dropped": X[:, 2], "town": [f"t{code}" for code in X[:, 1]]})
    parts = (OneHotEncoder(), ["town"]), (StandardScaler(), ["a"])
    pipeline = make_pipeline(make_column_transformer(*parts, sparse_threshold=sparse_threshold), last)
    search = GridSearchCV(pipeline, {"memory": [None]}, cv=2).fit(frame, y)
    encoded = sparse.csr_array(search.best_estimator_[0].transform(frame)).toarray()
    theirs = against_background(search.best_estimator_[-1].predict, encoded, encoded[:20])
    expected = np.column_stack([theirs[:, 6], np.zeros(len(y)), theirs[:, :6].sum(axis=1)])
    assert_close(shap_values(search, frame, frame[:20][["town", "a", "dropped"]]), expected, 1e-9)


@pytest.mark.parametrize("background_rows", [0, 70])
def test_blocks_and_threads_change_nothing(monkeypatch, background_rows):
    X, y = table(rows=3_000, classes=3)
    frame = pd.DataFrame(X, columns=list("abcde"))
    model = ensemble.RandomForestClassifier(4, random_state=0).fit(frame[:900], np.array(list("xyz"))[y[:900]])
    background = frame[:background_rows] if background_rows else None
    whole = shap_values(model, frame, background, n_jobs=1)
    np.testing.assert_array_equal(shap_values(model, frame, background, n_jobs=3), whole)
    monkeypatch.setattr(api, "BLOCK_VALUES", 15 * 999)
    np.testing.assert_array_equal(shap_values(model, frame, background), whole)
    found = shap_importance(model, frame[list("edcba")], background).loc[list("abcde")]
    np.testing.assert_allclose(found["importance"], np.abs(whole).mean(axis=(0, 2)))
    np.testing.assert_allclose(found[["class_x", "class_y", "class_z"]], np.abs(whole).mean(axis=0))


@pytest.mark.parametrize("model", [DecisionTreeRegressor(), lightgbm.LGBMRegressor(**LIGHT)])
def test_a_model_without_a_split(model):
    X, _ = table()
    model.fit(X, np.full(len(X), 3.0))
    assert not shap_values(model, X).any() and not shap_values(model, X[:1], X).any()


def test_trees_that_are_misread_are_refused(monkeypatch):
    X, y = table(rows=2_000)
    X[1_001, 0], y[1_001] = np.nan, 50
    model = DecisionTreeRegressor(max_depth=3).fit(X, y)
    misread = sklearn_trees.read(model)
    misread.forest.missing_left[:] ^= True
    monkeypatch.setattr(sklearn_trees, "read", lambda model: misread)
    for rows, background in [(X, None), (X[:9], X[1_000:1_010])]:
        with pytest.raises(InputError, match="do not add up to its own predictions"):
            shap_values(model, rows, background)


def test_what_cannot_be_explained_says_why():
    X, y = table()
    tree = DecisionTreeRegressor().fit(X, y)
    for arguments, message in [
        ((SVR().fit(X, y), X), "This is a SVR. Use permutation_importance"),
        ((tree.predict, X), "Exact SHAP values need"),
        ((make_pipeline(PolynomialFeatures(), tree).fit(X[:, :2], y), X[:, :2]), "may mix columns"),
        ((lightgbm.LGBMRegressor(**LIGHT, linear_tree=True).fit(X, y), X), "linear leaves"),
        ((Ridge().fit(X, y), X[:, :3]), "has 3 columns, but the model was fitted on 5"),
        ((Ridge().fit(X, y), X, X[:, :3]), "background has 3 columns"),
        ((Ridge().fit(X, y), np.where(X > 2, np.nan, X)), "Ridge"),
        ((Ridge().fit(X, y), pd.DataFrame(X).astype(str) + " m"), "cannot read the table"),
        ((tree, X[0]), "two dimensions"),
        ((X, tree), "X has shape|must be a fitted model"),
    ]:
        with pytest.raises(InputError, match=message):
            shap_values(*arguments)
    with pytest.raises(NotFittedError):
        shap_values(Ridge(), X)


def named_table():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(200, 3)), columns=["first one", "b", "c"])
    return X, 3 * X["first one"] + X.b + 2 * random.normal(size=200)


def test_lightgbm_s_columns_are_found_by_name():
    X, y = named_table()
    model = lightgbm.LGBMRegressor(n_estimators=3, verbose=-1, n_jobs=1).fit(X, y)
    theirs = model.predict(X, pred_contrib=True)[:, :-1]
    for each in (model, model.booster_):
        np.testing.assert_allclose(shap_values(each, X.iloc[:, ::-1]), theirs[:, ::-1], atol=1e-12)


def test_an_xgboost_booster_is_explained_up_to_its_best_round():
    X, y = named_table()
    training, validation = xgboost.DMatrix(X[:100], y[:100]), xgboost.DMatrix(X[100:], y[100:])
    booster = xgboost.train({"nthread": 1}, training, 50, evals=[(validation, "v")], early_stopping_rounds=3)
    assert booster.best_iteration + 1 < booster.num_boosted_rounds()
    np.testing.assert_allclose(shap_values(booster, X), shap.TreeExplainer(booster).shap_values(X), atol=1e-4)


def test_one_row_of_a_linear_model_needs_a_background():
    X, y = named_table()
    with pytest.raises(InputError, match="Pass those as `background`"):
        shap_values(Ridge().fit(X, y), X[:1])
