"""Groups, strata, prediction metrics, progress and Ctrl-C."""

import _thread
import sys
import threading
import time

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from scipy.stats import chisquare
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import r2_score

from revimp import InputError, PredictionMetric, permutation_importance, progress
from revimp.importance import threads
from revimp.importance.shuffle import baseline_score, reusing_predictors
from revimp.importance.shuffle.models import paths
from tests.shuffle.support import assert_same, by_loop, numeric, shuffles


def test_groups_by_name_and_position(either):
    X, y = numeric()
    X = pd.DataFrame(X, columns=list("abcde"))
    model, weights = Ridge().fit(X, y), abs(y)
    groups = {"late": ["d", 2], "first": "a", "same": [0], "last": [-1]}
    result = permutation_importance(model, X, y, groups=groups, random_state=0, sample_weight=weights)
    expected = by_loop(lambda X: model.score(X, y, weights), X, ["cd", "a", "a", "e"], shuffles(len(X), 5, 0))
    np.testing.assert_allclose(result.importances, expected, atol=1e-9)
    assert list(result.to_frame().index) == list(groups)


def donors_within(strata, repeats):
    """Read off what a model is shown."""
    seen = []
    X = np.arange(len(strata), dtype=float)[:, None]
    scorer = lambda model, X, y: seen.append(X[:, 0].astype(int)) or 0.0  # noqa: E731
    permutation_importance(len, X, None, scoring=scorer, within=strata, n_repeats=repeats, random_state=0)
    return np.array(seen[1:])


def test_strata_are_shuffled_evenly_and_apart():
    donors = donors_within(["a", None, "a", "b", None, "a"], 1_200)
    assert (np.sort(donors[:, [0, 2, 5]]) == [0, 2, 5]).all()
    assert (np.sort(donors[:, [1, 4]]) == [1, 4]).all()
    counts = np.unique(donors, axis=0, return_counts=True)[1]
    assert len(counts) == 3 * 2 * 2
    assert chisquare(counts).pvalue > 0.01
    np.testing.assert_array_equal(donors_within(np.zeros(9), 4), shuffles(9, 4, 0))


@pytest.mark.parametrize("model", [LogisticRegression(), LGBMClassifier(n_estimators=9, verbose=-1)])
def test_within_equals_a_plain_loop(model, either):
    X, y = numeric(classes=2)
    strata = pd.DataFrame({"binary": X[:, 2], "sign": X[:, 0] > 0})
    result = permutation_importance(model.fit(X, y), X, y, within=strata, random_state=0)
    expected = by_loop(lambda X: model.score(X, y), X, np.arange(5)[:, None], donors_within(strata, 5))
    np.testing.assert_allclose(result.importances, expected, atol=1e-9)
    assert not result.importances[2].any()
    assert (result.path == "batched") == (either == "general")


def test_within_shows_the_model_no_impossible_row():
    sex = np.arange(100) % 2
    X = np.column_stack([sex, sex * (np.arange(100) % 3 == 0)])

    def model(X):
        assert not (X[:, 1] > X[:, 0]).any()
        return X.sum(axis=1) / 2

    result = permutation_importance(model, X, model(X), scoring="r2", within=sex, n_repeats=20)
    assert (result.path, result.share_worse.tolist()) == ("batched", [0, 1])


def auc_in_row_order(y, predictions):
    ordered = y[np.argsort(-predictions, axis=1, kind="stable")]
    return (ordered.cumsum(axis=1) * (1 - ordered)).sum(axis=1) / (y.sum() * (1 - y).sum())


@pytest.mark.parametrize("model", [LogisticRegression(), LGBMClassifier(n_estimators=3, num_leaves=4, verbose=-1)])
def test_an_order_only_metric_gets_ranks(model, either):
    X, y = numeric(classes=2)

    def checked(y, ranks):
        assert (ranks.dtype, ranks.flags.c_contiguous) == (np.int32, True)
        assert 0 <= ranks.min() <= ranks.max() < 3 * len(y)
        return auc_in_row_order(y, ranks)

    metric = PredictionMetric(checked, greater_is_better=True, response="probability", order_only=True)
    results = permutation_importance(
        model.fit(X, y), X, y, scoring={"a": metric, "b": "f1"}, n_repeats=20, random_state=0
    )
    expected = by_loop(
        lambda X: auc_in_row_order(y, model.predict_proba(X)[None, :, 1])[0],
        X,
        np.arange(5)[:, None],
        shuffles(len(X), 20, 0),
    )
    np.testing.assert_array_equal(results["a"].importances, expected)
    np.testing.assert_array_equal(results["a"].share_worse, (expected > 0).mean(axis=1))
    assert results["a"].baseline == baseline_score(model, X, y, metric)
    assert (results["a"].path == "batched") == (either == "general")


def test_a_loss_with_weights_that_writes_to_its_argument(either):
    def rmse(y, predictions, sample_weight):
        predictions -= y
        return np.sqrt(np.average(predictions**2, axis=1, weights=sample_weight))

    X, y = numeric()
    model, options = Ridge().fit(X, y), {"sample_weight": abs(y), "n_repeats": 3, "random_state": 0}
    scoring = {"own": PredictionMetric(rmse, greater_is_better=False), "named": "neg_root_mean_squared_error"}
    results = permutation_importance(model, X, y, scoring=scoring, **options)
    expected = assert_same(model, X, y, scoring=scoring["named"], **options)
    for result in results.values():
        assert result.baseline == pytest.approx(-rmse(y, model.predict(X)[None], abs(y))[0])
        np.testing.assert_allclose(result.relative_rise, expected.importances_mean / -expected.baseline, atol=1e-12)


def test_a_prediction_metric_gets_labels_and_all_probabilities(either):
    X, y = numeric(classes=3)
    labels = np.array(["a", "b", "c"])[y]
    model = LogisticRegression().fit(X, labels)
    scoring = {
        "accuracy": PredictionMetric(lambda labels, p: (p == labels).mean(axis=1), greater_is_better=True),
        "neg_log_loss": PredictionMetric(
            lambda _, p: -np.log(p[:, np.arange(len(y)), y]).mean(axis=1),
            greater_is_better=False,
            response="probability",
        ),
    }
    results = permutation_importance(model, X, labels, scoring=scoring, n_repeats=3, random_state=0)
    for name, expected in assert_same(model, X, labels, scoring=list(scoring)).items():
        np.testing.assert_allclose(results[name].importances, expected.importances, atol=1e-9)


def test_no_rise_relative_to_zero():
    X, _ = numeric()
    result = permutation_importance(lambda X: X[:, 0], X, X[:, 0], scoring="neg_mean_squared_error")
    with pytest.raises(InputError, match="baseline score is 0"):
        _ = result.relative_rise


@pytest.mark.parametrize(
    ("wanted", "terminal", "long", "shown"),
    [
        (None, True, True, True),
        (None, True, False, False),
        (None, False, True, False),
        (False, True, True, False),
        (True, False, False, True),
    ],
)
def test_when_progress_shows(wanted, terminal, long, shown, capsys, monkeypatch):
    monkeypatch.setattr(progress, "PATIENCE_SECONDS", 0 if long else 1e9)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setenv("TERM", "xterm")
    X, y = numeric()
    permutation_importance(Ridge().fit(X, y), X, y, progress=wanted)
    out, err = capsys.readouterr()
    assert (out, "Shuffling" in err and "100%" in err) == ("", shown)


def test_ctrl_c_stops_the_threads_part_way(fast):
    X, y = numeric(50_000)
    calls = []

    def slow(y, predictions):
        calls.append(threading.current_thread())
        if len(calls) == 4:
            _thread.interrupt_main()
        time.sleep(0.02)
        return [r2_score(y, each) for each in predictions]

    with pytest.raises(KeyboardInterrupt):
        permutation_importance(
            Ridge().fit(X, y), X, y, scoring=PredictionMetric(slow, greater_is_better=True), n_repeats=300, n_jobs=2
        )
    assert len(calls) < 100  # one column takes 150
    assert not any(thread.is_alive() for thread in calls[1:])


def test_a_fast_path_is_prepared_once_only_where_that_is_asked_for(fast, monkeypatch):
    proofs, prove = [], paths.prove
    monkeypatch.setattr(paths, "prove", lambda *arguments: proofs.append(prove(*arguments)))
    X, y = numeric()
    first, second, other_rows = Ridge().fit(X, y), Ridge(50).fit(X, y), X[::-1].copy()
    with reusing_predictors():
        for seed in range(2):
            for model, rows in ((first, X), (second, X), (first, other_rows)):
                assert_same(model, rows, y + seed, random_state=seed, path="linear")
    assert len(proofs) == 3
    X[:, 0] *= 2
    assert_same(first, X, y, path="linear")


def test_thread_counts(monkeypatch):
    monkeypatch.setattr(threads, "_cores", lambda: 8)
    monkeypatch.delenv("NUMBA_NUM_THREADS", raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", "3,1")
    assert [threads.thread_count(each) for each in (None, 1, 5, -1, -2)] == [3, 1, 5, 8, 7]
    monkeypatch.setenv("NUMBA_NUM_THREADS", "2")
    assert threads.thread_count(None) == 2
