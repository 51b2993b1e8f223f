"""Drawn models, data and metrics: each fast path is taken and gives scikit-learn's numbers."""

import os
from functools import partial
from inspect import signature

import lightgbm
import numpy as np
import pytest
import xgboost
from sklearn import (
    calibration,
    compose,
    decomposition,
    discriminant_analysis,
    ensemble,
    linear_model,
    multiclass,
    neighbors,
    neural_network,
    preprocessing,
    svm,
    tree,
)
from sklearn.inspection import permutation_importance as theirs
from sklearn.metrics import brier_score_loss, get_scorer
from sklearn.pipeline import make_pipeline

from revimp import permutation_importance
from tests.shuffle.support import assert_same, by_loop, shuffles

pytestmark = [pytest.mark.usefixtures("fast"), pytest.mark.filterwarnings("ignore")]

SEEDS = range(int(os.environ.get("SHUFFLE_SEEDS", 9)))
REGRESSION = ["r2", "neg_mean_squared_error", "neg_root_mean_squared_error", "neg_mean_absolute_error"]
LABELS = ["accuracy", "balanced_accuracy", "f1_macro", "f1_weighted", "f1_micro", "precision_macro", "recall_weighted"]


class Draw:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.classes = [0, 2, 3][seed % 3]

    def one(self, *options):
        return options[self.random.integers(len(options))]

    def task(self, regressor, classifier, **options):
        return (classifier if self.classes else regressor)(**options)

    def data(self, missing):
        """Columns: continuous, whole numbers, mostly zero, constant, categories (0 to 7, and 9 in test), continuous."""
        X = self.random.standard_normal((360, 6))
        X[:, 1], X[:, 2], X[:, 3] = 2 * (X[:, 1] * 2).round(), X[:, 2] * (X[:, 2] > 0.5), 7
        X[:, 4] = self.random.integers(8, size=len(X))
        signal = X[:, 0] + X[:, 1] / 4 + X[:, 2] + 2 * np.isin(X[:, 4], [1, 4, 6]) + self.random.standard_normal(len(X))
        y = np.exp(signal / 3)
        if self.classes:
            y = np.searchsorted(np.quantile(y, np.arange(1, self.classes) / self.classes), y)
        X[240::9, 4] = 9
        X[240::2, 1] += 1  # halfway between training values, where thresholds lie
        if missing:
            for column, first in ((0, 0), (4, 0), (5, 240)):  # the last has none in training
                X[first:, column][self.random.random(len(X) - first) < 0.15] = np.nan
        X = X.astype(self.one(np.float64, np.float32), order=self.one("C", "F"))
        return X[:240], y[:240], X[240:], y[240:]

    def harsh_data(self):
        """Unscaled clusters, so that shuffled rows lie far from all training rows and get extreme predictions.

        Column 1 nearly copies column 0, column 3 is constant, and column 4 has a level with a large effect that only
        three test rows have.
        """
        cluster = self.random.integers(3, size=1_900)
        X = self.random.uniform(-100, 100, (3, 6))[cluster] + 10 * self.random.standard_normal((len(cluster), 6))
        X[:, 1], X[:, 3] = X[:, 0] + self.random.standard_normal(len(X)), 7
        X[:, 4] = self.random.integers(3, size=len(X))
        X[[*range(0, 300, 30), 301, 902, 1_503], 4] = 3
        y = np.where(X[:, 4] == 3, 1, 100 + X[:, 0] / 5 + 9 * self.random.random(len(X)))
        if self.classes:
            y = (cluster + (X[:, 4] == 3)) % self.classes
        return X[:300], y[:300], X[300:], y[300:]


def lightgbm_model(draw):
    objectives = {0: ["regression", "l1", "poisson", "tweedie", "huber"], 2: ["binary"], 3: ["multiclass", "ova"]}
    options = draw.one(
        {},
        {"zero_as_missing": True},
        {"use_missing": False},
        {"sigmoid": 0.6, "reg_sqrt": True},
        {"boosting_type": "rf", "subsample": 0.7, "subsample_freq": 1},
        {"boosting_type": "dart"},
        {"min_split_gain": 3.0},
    )
    model = draw.task(lightgbm.LGBMRegressor, lightgbm.LGBMClassifier, **options, verbose=-1, n_jobs=1)
    model.set_params(n_estimators=draw.one(3, 20), num_leaves=draw.one(2, 5, 31), min_child_samples=3)
    model.set_params(objective=draw.one(*objectives[draw.classes]), min_data_per_group=3, cat_smooth=1)
    return model, "trees", draw.one({}, {"categorical_feature": [4]})


def xgboost_model(draw):
    objectives = {0: ["reg:squarederror", "count:poisson", "reg:gamma"], 2: ["binary:logistic"], 3: ["multi:softprob"]}
    options = draw.one(
        {"tree_method": "exact", "gamma": 0.5},
        {"grow_policy": "lossguide", "max_leaves": 9},
        {"num_parallel_tree": 2, "subsample": 0.7},
        {"enable_categorical": True, "feature_types": list("qqqqcq")},
        {"enable_categorical": True, "feature_types": list("qqqqcq"), "max_cat_to_onehot": 20},
    )
    model = draw.task(xgboost.XGBRegressor, xgboost.XGBClassifier, **options, n_estimators=draw.one(3, 15), n_jobs=1)
    return model.set_params(objective=draw.one(*objectives[draw.classes]), max_depth=draw.one(2, 6)), "trees", {}


def forest_model(draw):
    pair = draw.one(
        (tree.DecisionTreeRegressor, tree.DecisionTreeClassifier),
        (ensemble.RandomForestRegressor, ensemble.RandomForestClassifier),
        (ensemble.ExtraTreesRegressor, ensemble.ExtraTreesClassifier),
    )
    model = draw.task(*pair, **draw.one({}, {"max_depth": 3}, {"max_leaf_nodes": 12}, {"ccp_alpha": 0.005}))
    return model.set_params(n_estimators=6) if hasattr(model, "n_estimators") else model, "trees", {}


def boosting_model(draw):
    losses = {0: ["squared_error", "huber", "quantile"], 2: ["log_loss", "exponential"], 3: ["log_loss"]}
    options = {"n_estimators": 8, "loss": draw.one(*losses[draw.classes]), "init": draw.one(None, "zero")}
    return draw.task(ensemble.GradientBoostingRegressor, ensemble.GradientBoostingClassifier, **options), "trees", {}


def histogram_model(draw):
    options = {"max_iter": 8, "min_samples_leaf": 4, "categorical_features": draw.one(None, [4])}
    model = draw.task(ensemble.HistGradientBoostingRegressor, ensemble.HistGradientBoostingClassifier, **options)
    return model if draw.classes else model.set_params(loss=draw.one("squared_error", "poisson", "gamma")), "trees", {}


def linear_model_(draw):
    regressors = [linear_model.Ridge(), linear_model.Lasso(0.1), linear_model.PoissonRegressor(), svm.LinearSVR()]
    regressors += [linear_model.TweedieRegressor(power=draw.one(0, 1.5)), linear_model.Ridge(fit_intercept=False)]
    classifiers = [linear_model.LogisticRegression(), linear_model.RidgeClassifier(), svm.LinearSVC()]
    classifiers += [discriminant_analysis.LinearDiscriminantAnalysis()]
    classifiers += [linear_model.SGDClassifier(loss="log_loss", learning_rate="constant", eta0=0.001)]
    return draw.one(*(classifiers if draw.classes else regressors)), "linear", {}


def mlp_model(draw):
    options = {"hidden_layer_sizes": draw.one((7,), (40,), (9, 5)), "max_iter": 20}
    options["activation"] = draw.one("relu", "tanh", "logistic", "identity")
    return draw.task(neural_network.MLPRegressor, neural_network.MLPClassifier, **options), "mlp", {}


def svm_model(draw):
    kernel = draw.one("rbf", "rbf", "poly", "sigmoid", "linear")
    pair = draw.one((svm.SVR, svm.SVC), (svm.NuSVR, svm.NuSVC)) if kernel != "linear" else (svm.SVR, svm.SVC)
    model = draw.task(*pair, kernel=kernel, degree=draw.one(2, 3, 4), coef0=draw.one(0, 0.5), max_iter=2_000)
    if draw.classes:
        model.set_params(**draw.one({}, {"break_ties": True}, {"probability": True}, {"probability": True}))
    return model, "linear" if kernel == "linear" else "kernel", {}


def neighbours_model(draw):
    options = {"n_neighbors": draw.one(1, 4, 9), "weights": draw.one("uniform", "distance"), "p": draw.one(1, 2, 2)}
    options["algorithm"] = draw.one("brute", "kd_tree", "ball_tree")
    return draw.task(neighbors.KNeighborsRegressor, neighbors.KNeighborsClassifier, **options), "neighbours", {}


def committee_model(draw):
    if draw.one(True, False):
        member = draw.task(tree.DecisionTreeRegressor, tree.DecisionTreeClassifier, max_depth=draw.one(1, 3))
        return (
            draw.task(ensemble.AdaBoostRegressor, ensemble.AdaBoostClassifier, estimator=member, n_estimators=7),
            "trees",
            {},
        )
    options = {"n_estimators": 5, "max_features": draw.one(1.0, 0.6), "bootstrap_features": draw.one(True, False)}
    return draw.task(ensemble.BaggingRegressor, ensemble.BaggingClassifier, **options), "trees", {}


def composite_model(draw):
    boosted = draw.task(lightgbm.LGBMRegressor, lightgbm.LGBMClassifier, n_estimators=5, verbose=-1, n_jobs=1)
    linear = draw.task(linear_model.Ridge, linear_model.LogisticRegression)
    members = [("boosted", boosted), ("linear", linear)]
    both, trees = "combined (linear + trees)", "combined (trees)"
    if draw.classes:
        choices = [
            (calibration.CalibratedClassifierCV(boosted, cv=2, method=draw.one("sigmoid", "isotonic")), trees),
            (ensemble.VotingClassifier(members, voting=draw.one("soft", "hard"), weights=[2, 1]), both),
            (ensemble.StackingClassifier(members, cv=2, passthrough=draw.one(True, False)), both),
            (ensemble.BaggingClassifier(linear, n_estimators=3, max_features=4), "combined (linear)"),
            (multiclass.OneVsRestClassifier(boosted), trees),
        ]
    else:
        choices = [
            (ensemble.VotingRegressor(members, weights=[2, 1]), both),
            (ensemble.StackingRegressor(members, cv=2, passthrough=draw.one(True, False)), both),
            (ensemble.AdaBoostRegressor(linear, n_estimators=3), "combined (linear)"),
            (compose.TransformedTargetRegressor(boosted, func=np.log, inverse_func=np.exp), trees),
        ]
    return *draw.one(*choices), {}


def projected_model(draw):
    steps = draw.one(
        [decomposition.PCA(3, whiten=draw.one(True, False))],
        [decomposition.TruncatedSVD(3), preprocessing.StandardScaler()],
        [decomposition.PCA(4), preprocessing.MinMaxScaler()],
    )
    return make_pipeline(*steps, draw.task(linear_model.Ridge, linear_model.LogisticRegression)), "linear", {}


FAMILIES = [lightgbm_model, xgboost_model, forest_model, boosting_model, histogram_model, linear_model_, mlp_model]
FAMILIES += [svm_model, neighbours_model, committee_model, composite_model, projected_model]


def saturated_model(draw):
    """On unscaled data its decisions run into the thousands."""
    return linear_model.SGDClassifier(loss="log_loss") if draw.classes else svm.LinearSVR(), None, {}


def categorical_model(draw):
    model = draw.task(tree.DecisionTreeRegressor, tree.DecisionTreeClassifier, max_depth=4)
    takes_categories = "categorical_features" in model.get_params() and draw.classes < 3
    return model.set_params(categorical_features=[4]) if takes_categories else model, None, {}


def quantiles_model(draw):
    draw.classes = 0
    options = {"objective": "reg:quantileerror", "quantile_alpha": [0.25, 0.75], "n_estimators": 20, "max_depth": 3}
    return xgboost.XGBRegressor(**options, colsample_bynode=0.3, n_jobs=1), None, {}


HARSH_FAMILIES = [*FAMILIES, saturated_model, categorical_model, quantiles_model]


def drawn(family, seed):
    draw = Draw(3 * (1000 * FAMILIES.index(family) + seed // 3) + seed % 3)
    model, path, fit_options = family(draw)
    if "random_state" in model.get_params():
        model.set_params(random_state=seed)
    missing = family in (lightgbm_model, xgboost_model, forest_model, histogram_model) and draw.one(True, True, False)
    X, y, X_test, y_test = draw.data(missing)
    single = family is xgboost_model or (path != "trees" and X.dtype == np.float32)
    return draw, model.fit(X, y, **fit_options), X_test, y_test, path, 1e-5 if single else 1e-9


def smooth_metric(draw, model):
    if not draw.classes:
        return draw.one(*REGRESSION)
    if not hasattr(model, "predict_proba"):
        return "accuracy"
    metric = draw.one("neg_log_loss", "neg_brier_score")
    brier_takes_more_classes = "labels" in signature(brier_score_loss).parameters  # from scikit-learn 1.7
    return metric if draw.classes == 2 or brier_takes_more_classes else "neg_log_loss"


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("family", FAMILIES)
def test_equal_to_scikit_learn(family, seed):
    draw, model, X, y, path, tolerance = drawn(family, seed)
    options = {"sample_weight": draw.one(None, 0.5 + draw.random.random(len(y))), "n_repeats": draw.one(1, 3, 3, 9)}
    result = assert_same(model, X, y, scoring=smooth_metric(draw, model), path=path, tolerance=tolerance, **options)
    assert not result.importances[3].any()  # the constant column
    if not draw.classes:
        return
    ranking = draw.one("roc_auc", "roc_auc", "average_precision") if draw.classes == 2 else "roc_auc_ovr"
    if draw.classes > 2 and not (hasattr(model, "predict_proba") and np.allclose(model.predict_proba(X).sum(1), 1)):
        ranking = "neg_mean_absolute_error"
    has_scores = hasattr(model, "decision_function") or hasattr(model, "predict_proba")
    # AdaBoost's votes are often equal but for the order of the classes, and then rounding ranks the probabilities.
    if not has_scores or (draw.classes > 2 and isinstance(model, ensemble.AdaBoostClassifier)):
        ranking = "neg_mean_absolute_error"
    scoring = [draw.one(*LABELS, *["f1"] * 3 * (draw.classes == 2)), ranking]
    try:
        assert_same(model, X, y, scoring=scoring, path=path, tolerance=tolerance, **options)
    except AssertionError:
        slack = 4 * rows_tied_by_rounding(model, X, options["n_repeats"]) / len(X)
        assert_same(model, X, y, scoring=scoring, path=path, tolerance=tolerance + slack, **options)


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 3])
@pytest.mark.parametrize("family", HARSH_FAMILIES)
def test_harsh_data_gives_scikit_learns_numbers_on_whichever_path(family, seed):
    draw = Draw(3 * (1000 * HARSH_FAMILIES.index(family) + seed // 3) + seed % 3)
    model, _, fit_options = family(draw)
    if "random_state" in model.get_params():
        model.set_params(random_state=seed)
    X, y, X_test, y_test = draw.harsh_data()
    model.fit(X, y, **fit_options)
    if family is quantiles_model:
        y_test = np.column_stack([y_test - 3, y_test + 3])
    options = {"scoring": smooth_metric(draw, model), "n_repeats": 3, "random_state": 0}
    try:
        expected = theirs(model, X_test, y_test, **options).importances
    except ValueError:  # the model itself predicts NaN
        with pytest.raises(ValueError, match="NaN"):
            permutation_importance(model, X_test, y_test, **options)
        return
    tolerance = 1e-5 if isinstance(model, xgboost.XGBModel) else 1e-9
    result = permutation_importance(model, X_test, y_test, **options)
    np.testing.assert_allclose(
        result.importances, expected, rtol=tolerance, atol=tolerance * max(1, abs(result.baseline))
    )


def rows_tied_by_rounding(model, X, repeats):
    """The most rows of any shuffled table whose order, or class, rests on the last bits of the model's own sums."""
    counts = []

    def count(method, table):
        scores = method(table).reshape(len(table), -1)
        noise = 8 * np.finfo(scores.dtype).eps * np.abs(scores).max()
        gaps = np.diff(np.sort(scores, axis=0), axis=0)
        tops = np.diff(np.sort(scores, axis=1)[:, -2:], axis=1)
        counts.append(np.sum((gaps > 0) & (gaps < noise)) + np.sum((tops > 0) & (tops < noise)))
        return 0

    for name in ("decision_function", "predict_proba"):
        if hasattr(model, name):
            by_loop(
                partial(count, getattr(model, name)), X, np.arange(X.shape[1])[:, None], shuffles(len(X), repeats, 0)
            )
    return max(counts)


@pytest.mark.parametrize("seed", SEEDS[::2])
@pytest.mark.parametrize("family", FAMILIES)
def test_overlapping_groups_equal_a_plain_loop(family, seed):
    draw, model, X, y, path, tolerance = drawn(family, seed)
    groups, scoring = {"a": [0, 4], "b": [4, 1, 2], "all": range(6)}, smooth_metric(draw, model)
    repeats = draw.one(2, 2, 35)
    result = permutation_importance(model, X, y, scoring=scoring, groups=groups, n_repeats=repeats, random_state=seed)
    checked = slice(0, None, 17)
    donors = shuffles(len(X), repeats, seed)[checked]
    expected = by_loop(lambda table: get_scorer(scoring)(model, table, y), X, groups.values(), donors)
    assert (result.path, result.names) == (path, list(groups))
    np.testing.assert_allclose(result.importances[:, checked], expected, atol=tolerance * max(1, abs(result.baseline)))
