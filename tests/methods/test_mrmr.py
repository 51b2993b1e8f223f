import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.feature_selection import f_classif

from revimp import InputError, mrmr


def direct_loop(X, y, k):
    information = -0.5 * np.log(1 - (np.corrcoef(X.T, y) - np.eye(X.shape[1] + 1)) ** 2)
    picks = {}
    for _ in range(k):
        scores = {
            column: information[column, -1] - (information[column, list(picks)].mean() if picks else 0)
            for column in range(X.shape[1])
            if column not in picks
        }
        best = max(scores, key=scores.get)
        picks[best] = scores[best]
    return picks


@pytest.mark.parametrize(
    ("rows", "columns", "k"), [(50, 1, 1), (80, 9, None), (20, 70, None), (60, 300, 12), (60, 40, 2)]
)
def test_against_a_direct_loop(correlated, rows, columns, k):
    X, y = correlated(rows, columns)
    picks, result = direct_loop(X, y, k or columns), mrmr(X, y, k)
    assert result.index.tolist() == X.columns[list(picks)].tolist()
    assert_allclose(result.importance, list(picks.values()))
    assert_allclose(result.relevance - result.redundancy, result.importance)
    assert_allclose(result.correlation, X.corrwith(y)[result.index])


def test_titanic(titanic):
    result = mrmr(*titanic)
    assert result.importance[:2].to_dict() == pytest.approx(
        {"Sex.female": 0.1457778, "PClass.3rd": 0.0540301}, abs=5e-8
    )
    assert result.correlation["Sex.female"] == pytest.approx(0.50289113, abs=5e-9)
    assert (result.index[-1], result.importance.iloc[-1]) == ("Sex.male", -np.inf)
    assert np.isfinite(result[:-1]).all(axis=None)


@pytest.mark.parametrize("columns", [5, 50])
def test_the_target_is_never_picked_and_what_adds_nothing_comes_last(correlated, columns):
    X, y = correlated(columns=columns)
    result = mrmr(X.assign(constant=0.1, target=y, twin=3 - 2 * X.a), y)
    assert result.importance[-2:].to_dict() == {"constant": -np.inf, "twin": -np.inf}
    assert_allclose(result[:-2], mrmr(X, y))


def test_perfect_predictors_give_no_nan(correlated):
    X, y = correlated()
    result = mrmr(X.assign(minus=-y, double=2 * y), y)
    assert result.importance.iloc[[0, -1]].to_dict() == {"minus": np.inf, "double": -np.inf}
    assert not result.isna().any(axis=None)


@pytest.mark.parametrize("k", [0, -1, 6, 2.5])
def test_bad_k(correlated, k):
    with pytest.raises(InputError, match="from 1 to 5"):
        mrmr(*correlated(), k)


@pytest.mark.parametrize("labels", [[0, 1, 2], [0, 2, 1], [7.0, 3.0, 5.0], ["setosa", "other", "third"]])
def test_unordered_classes_however_they_are_named(labels):
    random = np.random.default_rng(0)
    classes = random.integers(0, 3, 300)
    X = random.normal(size=(300, 4)) + 0.2 * classes[:, None]
    X[:, 2] = random.normal(size=300) + 5 * (classes == 1)
    result = mrmr(X, np.array(labels)[classes])
    f = f_classif(X, classes)[0]
    assert result.index[0] == mrmr(X, classes).sort_index().index[2]
    assert_allclose(result.correlation.sort_index() ** 2, 2 * f / (2 * f + 297))


def test_a_short_scale_can_be_declared_a_measurement():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(100, 3)), random.integers(1, 6, 100)
    assert_allclose(mrmr(X, y, task="regression").importance, list(direct_loop(X, y, 3).values()))
