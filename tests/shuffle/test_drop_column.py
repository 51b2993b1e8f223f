"""Drop-column importance, against a plain loop over scikit-learn. benchmarks/dropped_copies.py holds the simulation."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import get_scorer
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from revimp import PredictionMetric, drop_column_importance

MSE = "neg_mean_squared_error"
FOLDS = KFold(3, shuffle=True, random_state=0)


def copied(rows=150, seed=0):
    """y depends on the first and the last column. The second is a noisy copy of the first."""
    random = np.random.default_rng(seed)
    x, noise, other, error = random.standard_normal((4, rows))
    return np.column_stack([x, 0.8 * x + 0.6 * noise, 100 * other + 50]), 2 * x + other + error


def plain_loop(model, X, y, units, scoring=MSE, weights=None):
    def scores(columns):
        for train, test in FOLDS.split(X):
            fit, score = ({} if weights is None else {"sample_weight": weights[rows]} for rows in (train, test))
            fitted = clone(model).fit(X[train][:, columns], y[train], **fit)
            yield get_scorer(scoring)(fitted, X[test][:, columns], y[test], **score)

    every = list(range(X.shape[1]))
    return np.array([np.subtract([*scores(every)], [*scores([c for c in every if c not in unit])]) for unit in units])


@pytest.mark.parametrize(
    ("model", "weighted", "twin"),
    [
        (LinearRegression(), False, False),
        (LinearRegression(), False, True),
        (LinearRegression(fit_intercept=False), True, False),
        (Ridge(30), True, True),
        (Ridge(positive=True), False, False),
        (RandomForestRegressor(3, max_features=1, random_state=1), True, False),
    ],
)
def test_the_numbers_are_those_of_a_plain_loop(model, weighted, twin):
    X, y = copied()
    X = np.column_stack([X, X[:, 0]]) if twin else X
    weights, groups = np.abs(X[:, 1]) if weighted else None, {"a": [0], "c": [2], "ab": [0, 1]}
    result = drop_column_importance(model, X, y, FOLDS, scoring=MSE, groups=groups, sample_weight=weights)
    np.testing.assert_allclose(result.importances, plain_loop(model, X, y, groups.values(), MSE, weights), atol=1e-9)


def test_several_metrics_of_a_classifier():
    X, y = copied()
    X, y, model = StandardScaler().fit_transform(X), y > 0, LogisticRegression()
    results = drop_column_importance(model, X, y, FOLDS, scoring=["roc_auc", "matthews_corrcoef"])
    for name, result in results.items():
        np.testing.assert_allclose(result.importances, plain_loop(model, X, y, [[0], [1], [2]], name), atol=1e-9)
        assert result.to_frame()["low"].gt(0).tolist()[:2] == [True, False]


@pytest.mark.parametrize(
    ("scoring", "tolerance"),
    [(MSE, 1e-9), (PredictionMetric(lambda y, p: ((p - y) ** 2).mean(axis=1), greater_is_better=False), 0.3)],
)
def test_one_split_gives_the_standard_error_of_a_paired_test(scoring, tolerance):
    X, y = copied(400)
    train, test = np.arange(200), np.arange(200, 400)
    losses = [(Ridge().fit(X[train, at:], y[train]).predict(X[test, at:]) - y[test]) ** 2 for at in (0, 1)]
    result = drop_column_importance(Ridge(), X, y, [(train, test)], scoring=scoring)
    assert np.sqrt(result.variance()[0][0]) == pytest.approx(stats.sem(losses[1] - losses[0]), rel=tolerance)


def test_a_noisy_copy_adds_nothing_and_a_real_column_does():
    p = np.array([drop_column_importance(Ridge(), *copied(200, seed), 3).to_frame()["p_value"] for seed in range(25)])
    false, found = np.mean(p <= 0.05, axis=0)[[1, 2]]
    assert false <= 0.08
    assert found >= 0.9


@pytest.mark.parametrize("picked", [(["x", "copy"], ["town"]), ([0, 1], [2])])
def test_a_pipeline_that_picks_columns_keeps_them_in_place(picked):
    X, y = copied()
    frame = pd.DataFrame({"x": X[:, 0], "copy": X[:, 1], "town": np.where(X[:, 2] > 50, "north", "south")})
    encode = make_column_transformer(("passthrough", picked[0]), (OneHotEncoder(drop="first"), picked[1]))
    result = drop_column_importance(make_pipeline(encode, Ridge()), frame, y, FOLDS, scoring=MSE)
    expected = plain_loop(Ridge(), np.column_stack([X[:, :2], X[:, 2] <= 50]), y, [[0], [1], [2]])
    np.testing.assert_allclose(result.importances, expected, atol=1e-9)


def test_the_only_column_is_compared_with_the_mean_and_the_result_can_be_saved():
    X, y = copied()
    result = pickle.loads(pickle.dumps(drop_column_importance(Ridge(solver="lsqr"), X[:, :1], y, FOLDS, scoring=MSE)))
    guess = [np.mean((y[test] - y[train].mean()) ** 2) for train, test in FOLDS.split(X)]
    np.testing.assert_allclose(result.importances[0], guess + result.baselines)
    assert list(result.to_frame()) == ["importance", "std", "low", "high", "p_value", "q_value"]
    assert "when dropped" in repr(result)
