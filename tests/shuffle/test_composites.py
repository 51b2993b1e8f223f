"""Predictors made of predictors, kernel SVMs and nearest neighbours, in the cases that drawn models do not reach."""

import pickle
import tracemalloc

import cloudpickle
import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PowerTransformer, StandardScaler
from sklearn.svm import SVC, SVR, LinearSVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from revimp import PredictionMetric, permutation_importance
from revimp.importance.shuffle.engine import routes
from revimp.importance.shuffle.job import make_job
from revimp.importance.shuffle.metrics.scorers import scorers_of
from revimp.importance.shuffle.models import distances
from tests.shuffle.support import assert_same, mixed, numeric

pytestmark = [pytest.mark.usefixtures("fast"), pytest.mark.filterwarnings("ignore")]

LIGHT = LGBMClassifier(n_estimators=5, verbose=-1, n_jobs=1)
MEMBERS = [("light", LIGHT), ("dropped", "drop"), ("linear", LogisticRegression())]


@pytest.mark.parametrize(
    ("model", "path"),
    [
        (FixedThresholdClassifier(LIGHT, threshold=0.4, pos_label="a"), "combined (trees)"),
        (TunedThresholdClassifierCV(LogisticRegression(), cv=2, thresholds=5), "combined (linear)"),
        (CalibratedClassifierCV(LinearSVC(), cv=2), "combined (linear)"),
        (CalibratedClassifierCV(SVC(), cv=2, ensemble=False), "combined (kernel)"),
        (
            ensemble.VotingClassifier([*MEMBERS, ("bayes", GaussianNB())], voting="soft"),
            "combined (batched + linear + trees)",
        ),
        (ensemble.StackingClassifier(MEMBERS, DecisionTreeClassifier(max_depth=2), cv=2), "combined (linear + trees)"),
        (ensemble.StackingClassifier(MEMBERS, cv=2, passthrough=True), "combined (linear + trees)"),
        (ensemble.BaggingClassifier(SVC(), n_estimators=3, max_features=3), "combined (kernel)"),
        (ensemble.AdaBoostClassifier(LogisticRegression(), n_estimators=3), "combined (linear)"),
        (
            CalibratedClassifierCV(ensemble.VotingClassifier(MEMBERS, voting="soft"), cv=2),
            "combined (combined (linear + trees))",
        ),
        (make_pipeline(StandardScaler(), OneVsRestClassifier(LIGHT)), "encoded once, combined (trees)"),
        (CalibratedClassifierCV(GaussianNB(), cv=2), "batched"),
    ],
)
def test_each_member_takes_its_own_path(model, path):
    X, y = numeric(classes=2)
    X, y = pd.DataFrame(X, columns=list("abcde")), np.array(["a", "b"])[y]
    results = assert_same(model.fit(X, y), X, y, scoring=["accuracy", "neg_log_loss"], path=path, n_repeats=3)
    assert not results["neg_log_loss"].importances[4].any()


def test_members_that_are_pipelines_on_a_frame_of_text():
    X, y = mixed()
    encode = make_column_transformer((OneHotEncoder(), ["town", "grade"]), ("passthrough", ["visits"]))
    model = CalibratedClassifierCV(make_pipeline(encode, LIGHT), cv=2).fit(X, y)
    result = assert_same(model, X, y, scoring="roc_auc", path="combined (encoded once, trees)")
    assert not result.importances[[0, 4]].any()


@pytest.mark.parametrize(
    ("member", "path"), [(LinearSVC(), "encoded once, combined (linear)"), (KNeighborsClassifier(), "batched")]
)
def test_members_behind_a_sparse_encoding(member, path):
    X, y = mixed()
    encode = make_column_transformer((OneHotEncoder(), ["town", "grade", "visits"]), sparse_threshold=1)
    assert_same(make_pipeline(encode, CalibratedClassifierCV(member, cv=2)).fit(X, y), X, y, path=path)


def test_calibration_of_a_frozen_model_in_single_precision():
    X, y = numeric(classes=3)
    model = CalibratedClassifierCV(FrozenEstimator(XGBClassifier(n_estimators=3, n_jobs=1).fit(X, y))).fit(X, y)
    assert_same(model, X, y, scoring="neg_log_loss", path="combined (trees)", tolerance=1e-5)


@pytest.mark.parametrize("member", [LIGHT, XGBClassifier(n_estimators=3, max_depth=2, n_jobs=1), LogisticRegression()])
def test_rows_stay_on_the_steps_of_an_isotonic_calibration(member):
    X, y = numeric(classes=2)
    X = X.round()
    model = CalibratedClassifierCV(member, method="isotonic", cv=2).fit(X, y)
    results = assert_same(model, X, y, scoring=["neg_log_loss", "average_precision"], tolerance=1e-6)
    assert results["neg_log_loss"].path.startswith("combined")


@pytest.mark.parametrize(
    ("member", "threshold"),
    [
        (ensemble.RandomForestClassifier(10, random_state=0), 0.1),
        (ensemble.RandomForestClassifier(10, random_state=0), np.linspace(0, 1, 11)[3]),  # just above 0.3
        (ensemble.RandomForestClassifier(50, random_state=0), 0.44),
        (KNeighborsClassifier(5), 0.2),
        (DecisionTreeClassifier(min_samples_leaf=10, random_state=0), 0.3),
    ],
)
@pytest.mark.parametrize("positive", [0, 1])
def test_a_share_of_votes_that_equals_the_threshold(member, threshold, positive):
    X, y = numeric(1_500, classes=2)
    model = FixedThresholdClassifier(member, threshold=threshold, pos_label=positive).fit(X[:500], y[:500])
    assert assert_same(model, X[500:], y[500:], n_repeats=2).path.startswith("combined")


def test_a_transformed_target():
    X, y = numeric()
    model = TransformedTargetRegressor(LGBMRegressor(**LIGHT.get_params()), transformer=PowerTransformer())
    assert_same(model.fit(X, y), X, y, path="combined (trees)")


def test_a_rule_that_looks_across_rows_is_noticed():
    X, y = numeric(600)
    centre = lambda y: y - y.mean()  # noqa: E731
    model = TransformedTargetRegressor(Ridge(), func=centre, inverse_func=centre, check_inverse=False)
    assert_same(model.fit(X, y), X, y, path="table by table")


def test_members_of_mixed_paths_can_go_to_other_processes():
    X, y = numeric(classes=2)
    model = ensemble.VotingClassifier([*MEMBERS, ("bayes", GaussianNB())]).fit(X, y)
    job = make_job(model, X, y, scoring="accuracy")
    (route,), donors = routes(job, scorers_of(job)), next(job.donors(False))
    expected = route.one_unit({}, donors, (0,))
    assert pickle.loads(cloudpickle.dumps(route)).one_unit({}, donors, (0,)) == expected


def test_samplers_play_no_part_in_predicting():
    imblearn = pytest.importorskip("imblearn")
    X, y = numeric()
    y = y > 1.5
    model = imblearn.pipeline.make_pipeline(StandardScaler(), imblearn.over_sampling.SMOTE(), LIGHT).fit(X, y)
    assert_same(model, X, y, scoring="neg_log_loss", path="encoded once, trees")
    assert_same(imblearn.pipeline.make_pipeline(imblearn.over_sampling.SMOTE(), LIGHT).fit(X, y), X, y, path="trees")


@pytest.mark.parametrize("model", [SVC(probability=True), ensemble.StackingClassifier(MEMBERS, cv=2)])
def test_identical_rows_stay_tied(model):
    random = np.random.default_rng(0)
    X, y = random.choice([0.1, 0.7, 1 / 7], size=(1_001, 3)), random.integers(2, size=1_001)
    X[y == 1, 0] = 0.7
    distinct = PredictionMetric(
        lambda y, p: [len(set(each)) for each in p], greater_is_better=True, response="probability"
    )
    result = permutation_importance(model.fit(X[:200], y[:200]), X, y, scoring=distinct, n_repeats=2)
    assert result.path != "batched"
    assert not result.importances.any()


def test_pairwise_decisions_of_four_classes():
    X, y = numeric(classes=4)
    model = SVC(decision_function_shape="ovo", probability=True).fit(X, y)
    assert_same(model, X, y, scoring=["accuracy", "neg_log_loss"], path="kernel")
    assert_same(model.set_params(decision_function_shape="ovr"), X, y, scoring="top_k_accuracy", path="kernel")


@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_the_model_settles_ties_between_neighbours(weights):
    X, y = numeric(300)
    X[:20] = X[20:40]  # with other targets
    model = KNeighborsRegressor(3, weights=weights).fit(X[:150], y[:150])
    assert_same(model, X[130:], y[130:], path="neighbours")
    result = assert_same(model.fit(X[:, 2:], y), X[:, 2:], y, path="batched", n_repeats=4)
    assert "equal distances" in result.refusals[0]


@pytest.mark.parametrize("model", [SVR(), KNeighborsRegressor()])
def test_distances_are_held_in_bounded_memory(model, monkeypatch):
    X, y = numeric(3_000)
    expected = permutation_importance(model.fit(X[:600], y[:600]), X, y, n_repeats=1, random_state=0)
    monkeypatch.setattr(distances, "KEPT_SUMS", 50_000)
    monkeypatch.setattr(distances, "TILE_SUMS", 20_000)
    tracemalloc.start()
    result = permutation_importance(model, X, y, n_repeats=1, random_state=0, n_jobs=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_array_equal(result.importances, expected.importances)
    assert result.path in ("kernel", "neighbours")
    assert peak < 3_000 * 500 * 8 / 4
