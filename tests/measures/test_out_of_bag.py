import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble
from sklearn.base import is_classifier
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from revimp.errors import InputError
from revimp.importance.out_of_bag import oob_importance


def table(rows=60, classes=0, missing=0.0):
    random = np.random.default_rng(0)
    X = np.column_stack([random.normal(size=(rows, 2)), random.integers(4, size=rows), np.ones(rows)])
    y = 2 * X[:, 0] + X[:, 2] % 2 + random.normal(size=rows) / 2
    X[random.random(rows) < missing, 0] = np.nan
    return X, np.array(list("abc"))[np.digitize(y, [-0.5, 1.5][: classes - 1])] if classes else y


def expected_rises(model, X, y, columns):
    """[trees, all rows and then each class's]: the rise in loss, averaged over every donor that a row could get."""
    rises = []
    seen = getattr(model, "estimators_features_", [slice(None)] * len(model.estimators_))
    for tree, sample, features in zip(model.estimators_, model.estimators_samples_, seen, strict=True):
        rows = np.setdiff1d(np.arange(len(X)), sample)
        mixed = X[rows].repeat(len(rows), axis=0)
        mixed[:, columns] = np.tile(X[rows][:, columns], (len(rows), 1))
        after, truth = tree.predict(mixed[:, features]).reshape(len(rows), -1), y[rows, None]
        losses = model.classes_[after.astype(int)] != truth if is_classifier(model) else (after - truth) ** 2
        rise = losses.mean(axis=1) - losses.diagonal()
        by_class = [rise[y[rows] == label] for label in getattr(model, "classes_", [])]
        rises.append([rise.mean(), *(each.mean() if len(each) else 0 for each in by_class)])
    return np.array(rises)


def assert_mean_is(draws, expected):
    error = np.std(draws, axis=0) / np.sqrt(len(draws))
    assert (np.abs(np.mean(draws, axis=0) - expected) <= 4 * error + 1e-12).all()
    assert error.max() < 0.05 * np.abs(expected).max()


@pytest.mark.parametrize(
    "model, classes, missing",
    [
        (ensemble.RandomForestRegressor(6), 0, 0.1),
        (ensemble.RandomForestClassifier(6, max_depth=3, class_weight="balanced"), 3, 0),
        (ensemble.ExtraTreesClassifier(6, bootstrap=True, max_samples=0.6), 2, 0.1),
        (ensemble.BaggingRegressor(n_estimators=6, max_features=3, bootstrap=False, max_samples=0.5), 0, 0),
        (ensemble.BaggingClassifier(n_estimators=6, bootstrap_features=True), 3, 0),
    ],
)
def test_the_mean_over_shuffles_is_that_over_all_donors(model, classes, missing):
    X, y = table(classes=classes, missing=missing)
    model.set_params(random_state=0).fit(X, y)
    columns = ["importance", *(f"importance_{label}" for label in "abc"[:classes])]
    draws = np.array([oob_importance(model, X, y, seed)[columns] for seed in range(60)])
    assert_mean_is(draws, [expected_rises(model, X, y, [column]).mean(axis=0) for column in range(4)])
    assert not draws[:, 3].any()


def test_a_shuffle_is_a_permutation_and_the_error_is_over_the_trees():
    """Of two out-of-bag rows, both are swapped or neither, so a tree's rise is 0 or 1."""
    X = np.arange(40.0)[:, None] % 2
    model = ensemble.BaggingRegressor(n_estimators=50, bootstrap=False, max_samples=38, random_state=0).fit(X, X[:, 0])
    importance, error, scaled = oob_importance(model, X, X[:, 0], 1).iloc[0][["importance", "std_error", "scaled"]]
    assert 0.1 < importance < 0.4
    assert error == pytest.approx(np.sqrt(importance * (1 - importance) / 50))
    assert scaled == pytest.approx(importance / error)


def test_a_pipeline_shuffles_an_input_s_dummies_together():
    X, y = table()
    frame = pd.DataFrame({"a": X[:, 0], "town": [f"t{code}" for code in X[:, 2]]})
    encoder = make_column_transformer((OneHotEncoder(sparse_output=False), ["town"]), remainder="passthrough")
    pipeline = make_pipeline(encoder, ensemble.RandomForestRegressor(6, random_state=0)).fit(frame, y)
    draws = [oob_importance(pipeline, frame, y, seed)["importance"][["a", "town"]] for seed in range(40)]
    expected = [expected_rises(pipeline[-1], encoder.transform(frame), y, columns) for columns in ([4], [0, 1, 2, 3])]
    assert_mean_is(draws, np.mean(expected, axis=(1, 2)))


def test_threads_change_nothing():
    X, y = table(rows=6_000)
    model = ensemble.RandomForestRegressor(40, max_depth=4, max_samples=0.1).fit(X, y)
    pd.testing.assert_frame_equal(oob_importance(model, X, y, 0, n_jobs=1), oob_importance(model, X, y, 0, n_jobs=3))


def test_other_rows_than_the_fitted_ones_and_other_models_are_refused():
    (X, y), labels = table(), table(classes=2)[1]
    forest = ensemble.RandomForestRegressor(3, random_state=0).fit(X, y)
    classifier = ensemble.RandomForestClassifier(3, random_state=0).fit(X, labels)
    for arguments, message in [
        ((forest, X[:30], y[:30]), "fitted on 60 rows, not 30"),
        ((forest, X[::-1], y[::-1]), "not fitted on this X"),
        ((forest, X, np.exp(y)), "not fitted on this y"),
        ((forest, X, y[:9]), "one value for each row"),
        ((classifier, X, labels[::-1]), "not fitted on this y"),
        ((classifier, X, labels == "a"), "classes are 'a', 'b'"),
        ((ensemble.ExtraTreesRegressor(3).fit(X, y), X, y), "bootstrap=True"),
        ((ensemble.BaggingRegressor(Ridge(), 2).fit(X, y), X, y), "does not bag trees"),
        ((ensemble.RandomForestRegressor(2).fit(X, X), X, y), "one target"),
        ((Ridge().fit(X, y), X, y), "This is a Ridge"),
    ]:
        with pytest.raises(InputError, match=message):
            oob_importance(*arguments)


def test_rows_in_another_order_are_refused_if_values_are_missing():
    X, y = table(rows=200, missing=0.3)
    forest = ensemble.RandomForestRegressor(10, random_state=0).fit(X, y)
    assert oob_importance(forest, X, y, random_state=0).importance.argmax() == 0
    with pytest.raises(InputError, match="not fitted on this X"):
        oob_importance(forest, X[::-1], y[::-1])
