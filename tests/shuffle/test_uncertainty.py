"""Intervals, p-values, folds and the plot. benchmarks/calibration.py holds the large simulation."""

import matplotlib.figure
import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from scipy.stats import ttest_1samp
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import VotingRegressor
from sklearn.feature_selection import RFECV
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, LeaveOneGroupOut, RepeatedKFold, StratifiedKFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from statsmodels.stats.multitest import multipletests

from revimp import InputError, PredictionMetric, cross_validated_importance, permutation_importance
from revimp.importance.shuffle.api import importances_of
from revimp.importance.shuffle.engine import routes
from revimp.importance.shuffle.group_level import group_swaps
from revimp.importance.shuffle.job import make_job
from revimp.importance.shuffle.metrics.scorers import scorers_of
from tests.shuffle.support import assert_same, mixed, numeric

MSE = "neg_mean_squared_error"


@pytest.mark.parametrize(
    ("classes", "scoring"),
    [(0, name) for name in ("r2", MSE, "neg_root_mean_squared_error", "neg_mean_absolute_error")]
    + [(2, name) for name in ("roc_auc", "average_precision", "f1", "neg_log_loss", "neg_brier_score", "accuracy")]
    + [(3, name) for name in ("balanced_accuracy", "f1_macro", "precision_weighted", "roc_auc_ovr", "neg_log_loss")],
)
def test_influence_is_the_derivative_of_scikit_learns_metric(classes, scoring):
    X, y = numeric(30, classes)
    X, weights = X[:, 2:4], 1 + abs(X[:, 0])  # few distinct rows, so that predictions tie
    model = (LogisticRegression() if classes else Ridge()).fit(X, y)
    job = make_job(model, X, y, scoring=scoring, sample_weight=weights)
    (route,) = routes(job, scorers_of(job))
    metric, score = route.metrics[None], get_scorer(scoring)
    moved = [score(model, X, y, sample_weight=weights * (1 + 1e-6 * row)) for row in np.eye(len(y))]
    expected = (np.array(moved) - score(model, X, y, sample_weight=weights)) / 1e-6
    np.testing.assert_allclose(
        metric.influence(route.predictor.respond(route.predictor.raw, metric.method))[0], expected, atol=1e-6
    )


def line(rows, seed=0):
    """y = 2·x + noise, and the model that knows it. Its importance for the squared error is 8."""
    random = np.random.default_rng(seed)
    X = random.standard_normal((rows, 1))
    return LinearRegression().fit([[0], [1]], [0, 2]), X, 2 * X[:, 0] + random.standard_normal(rows)


@pytest.mark.parametrize("repeats", [1, 20])
@pytest.mark.parametrize(
    ("scoring", "tolerance"),
    [(MSE, 0.1), (PredictionMetric(lambda y, p: ((p - y) ** 2).mean(axis=1), greater_is_better=False), 0.25)],
)
def test_the_standard_error_that_theory_gives(scoring, tolerance, repeats):
    # With d = xᵢ − xⱼ a pair's loss rises by 4d² + 4·d·eᵢ. A row's effect in both roles is 8x² + 4xe, of variance
    # 128 + 16; what is left for pairs, −8xᵢxⱼ − 4xⱼeᵢ, has variance 64 + 16.
    result = permutation_importance(*line(30_000), scoring=scoring, n_repeats=repeats, random_state=0)
    assert np.sqrt(result.variance()[0][0]) == pytest.approx(np.sqrt((144 + 80 / repeats) / 30_000), rel=tolerance)


@pytest.mark.parametrize(
    "scoring", [MSE, PredictionMetric(lambda y, p: ((p - y) ** 2).mean(axis=1), greater_is_better=False)]
)
def test_the_standard_error_for_matched_pairs(scoring):
    # With d = xᵢ − xⱼ and e = eᵢ − eⱼ, a swap raises a pair's loss by 8d² + 4de: mean 16, mean square 768 + 64.
    # Half of the shuffles swap it. So its mean rise has variance 576 / 4, and the shuffling noise is 832 / 4.
    rows = 20_000
    result = permutation_importance(*line(rows), scoring=scoring, within=np.arange(rows) // 2, random_state=0)
    assert np.sqrt(result.variance()[0][0]) == pytest.approx(np.sqrt((144 + 208 / 5) / (2 * rows)), rel=0.15)


def test_intervals_cover():
    frames = [
        permutation_importance(*line(300, seed), scoring=MSE, random_state=seed).to_frame() for seed in range(200)
    ]
    frame = pd.concat(frames)
    assert 0.9 <= ((frame["low"] < 8) & (frame["high"] > 8)).mean() <= 0.99


def test_p_and_q_values():
    X, y = numeric()
    model = Ridge().fit(X, y)
    result = permutation_importance(model, X, y, n_repeats=39, random_state=0)
    frame = result.to_frame()
    assert list(frame) == ["importance", "std", "low", "high", "p_value", "q_value"]
    np.testing.assert_array_equal(frame["p_value"], (1 + (result.importances <= 0).sum(axis=1)) / 40)
    np.testing.assert_allclose(frame["q_value"], multipletests(frame["p_value"], method="fdr_bh")[1])
    assert frame.loc["x0", "p_value"] == 1 / 40
    assert frame.loc["x4"].tolist() == [0, 0, 0, 0, 1, 1]
    assert permutation_importance(model, X, y, n_repeats=18).to_frame()[["p_value", "q_value"]].isna().all(axis=None)


def test_intervals_are_the_same_on_each_path_and_for_each_of_several_metrics(fast):
    X, y = numeric(classes=2)
    model = LGBMClassifier(n_estimators=5, verbose=-1).fit(X, y)
    several = permutation_importance(model, X, y, scoring=["neg_log_loss", "roc_auc"], random_state=0)
    for name, result in several.items():
        alone = permutation_importance(model.predict_proba, X, y, scoring=name, random_state=0)
        pd.testing.assert_frame_equal(result.to_frame(), alone.to_frame())


def test_a_plain_scorer_gets_intervals_too():
    model, X, y = line(200)
    scorer = lambda model, X, y: {"loss": -np.mean((2 * X[:, 0] - y) ** 2)}  # noqa: E731
    frame = permutation_importance(model, X, y, scoring=scorer, random_state=0)["loss"].to_frame()
    assert (frame["high"] - frame["low"]).item() == pytest.approx(2 * 1.96 * np.sqrt(160 / 200), rel=0.35)


def test_a_model_refitted_before_the_intervals_is_noticed():
    model, X, y = line(200)
    result = permutation_importance(model, X, y)
    model.fit(X, -y)
    with pytest.raises(InputError, match="changed after the shuffles"):
        result.to_frame()
    assert result.to_frame(intervals=False)["importance"].item() > 1


@pytest.mark.parametrize(
    ("model", "weight_name"),
    [
        (Ridge(), "sample_weight"),
        (make_pipeline(StandardScaler(), Ridge()), "ridge__sample_weight"),
        (GridSearchCV(Ridge(), {"alpha": [1, 99]}, cv=2), "sample_weight"),
        (VotingRegressor([("ridge", Ridge())]), "sample_weight"),
        (TransformedTargetRegressor(func=np.arcsinh, inverse_func=np.sinh), "sample_weight"),
    ],
)
def test_folds_equal_a_loop_over_scikit_learn(model, weight_name):
    X, y = numeric()
    weights, cv = abs(X[:, 1]), KFold(3, shuffle=True, random_state=0)
    result = cross_validated_importance(
        model, X, y, cv=cv, scoring="r2", sample_weight=weights, n_repeats=3, random_state=0
    )
    expected = [
        assert_same(
            clone(model).fit(X[train], y[train], **{weight_name: weights[train]}),
            X[test],
            y[test],
            scoring="r2",
            sample_weight=weights[test],
        )
        for train, test in cv.split(X)
    ]
    np.testing.assert_allclose(result.importances, np.mean([each.importances for each in expected], axis=0), atol=1e-12)
    np.testing.assert_allclose(result.baselines, [each.baseline for each in expected])
    assert len(result.estimators) == 3
    assert not hasattr(model, "n_features_in_")


def test_folds_on_a_raw_frame(fast):
    X, y = mixed(300)
    X = X.astype({"town": "category", "note": "category"})
    model = LGBMClassifier(n_estimators=20, verbose=-1, min_data_per_group=5, n_jobs=1)
    results = cross_validated_importance(
        model, X, y, cv=3, scoring=["roc_auc", "accuracy"], n_repeats=39, random_state=0
    )
    frame = results["roc_auc"].to_frame()
    assert results["roc_auc"].path == "trees"
    assert (frame["low"][["age", "town", "note"]] > 0).tolist() == [True, True, False]
    assert frame["p_value"]["age"] < 0.05 < frame["p_value"]["note"]
    for fitted, baseline, (_, test) in zip(
        results["accuracy"].estimators, results["accuracy"].baselines, StratifiedKFold(3).split(X, y), strict=True
    ):
        assert baseline == pytest.approx(fitted.score(X.iloc[test], y.iloc[test]))


def width(result):
    frame = result.to_frame()
    return (frame["high"] - frame["low"]).iloc[0]


def test_row_groups_stay_in_one_fold():
    random = np.random.default_rng(0)
    person = random.permutation(np.arange(40).repeat(5))
    X, y = person[:, None] * 1.0, random.standard_normal(40)[person]
    assert cross_validated_importance(KNeighborsRegressor(1), X, y).baseline > 0.9
    assert cross_validated_importance(KNeighborsRegressor(1), X, y, row_groups=person).baseline < 0
    family_and_child = np.column_stack(divmod(person, 4))
    assert cross_validated_importance(KNeighborsRegressor(1), X, y, row_groups=family_and_child).baseline < 0
    search = make_pipeline(StandardScaler(), GridSearchCV(KNeighborsRegressor(), {"n_neighbors": [1]}, cv=GroupKFold()))
    assert cross_validated_importance(search, X, y, row_groups=person).estimators[0][-1].best_score_ < 0


@pytest.mark.parametrize(
    "scoring", [MSE, PredictionMetric(lambda y, p: ((p - y) ** 2).mean(axis=1), greater_is_better=False)]
)
def test_repeated_rows_and_folds_do_not_narrow_an_interval(scoring):
    _, X, y = line(600)
    options, rows = {"scoring": scoring, "n_repeats": 20, "random_state": 0}, np.arange(600).repeat(9)
    once = width(cross_validated_importance(Ridge(), X, y, cv=3, **options))
    copies = cross_validated_importance(Ridge(), X[rows], y[rows], cv=GroupKFold(3), row_groups=rows, **options)
    again = cross_validated_importance(
        Ridge(), X, y, cv=RepeatedKFold(n_splits=3, n_repeats=4, random_state=0), **options
    )
    assert [width(copies), width(again)] == pytest.approx([once, once], rel=0.2)


def test_one_group_per_fold_takes_its_interval_from_the_folds():
    _, X, y = line(600)
    result = cross_validated_importance(Ridge(), X, y, cv=LeaveOneGroupOut(), row_groups=np.arange(600) % 4)
    low, high = ttest_1samp([fold.importances_mean[0] for fold in result.folds], 0).confidence_interval()
    assert width(result) == pytest.approx(np.sqrt(2) * (high - low))


def test_errors_of_cross_validation():
    X, y = numeric(classes=2)
    with pytest.raises(InputError, match="needs an estimator"):
        cross_validated_importance(len, X, y)
    with pytest.raises(InputError, match="fewer than 2 rows"):
        cross_validated_importance(Ridge(), X, y, cv=len(X), scoring=MSE)
    with pytest.raises(InputError, match="cannot be fitted with weights"):
        cross_validated_importance(KNeighborsRegressor(), X, y, sample_weight=y)
    with pytest.raises(InputError, match=r"Fold 1 of 1: .* is nan"), pytest.warns(match="one class"):
        cross_validated_importance(LogisticRegression(), X, y, cv=[(np.arange(200), y == 1)], scoring="roc_auc")


def test_plot_ranks_and_leaves_names_as_text():
    X, y = numeric()
    X = pd.DataFrame(X, columns=[r"$\oops$", "b", "c", "d", "e"])
    result = permutation_importance(Ridge().fit(X, y), X, y, random_state=0)
    figure = matplotlib.figure.Figure()
    ax = result.plot(top=2, ax=figure.subplots())
    figure.draw_without_rendering()
    assert [label.get_text() for label in ax.get_yticklabels()] == [r"$\oops$", "d"]
    assert [bar.get_width() for bar in ax.patches] == result.importances_mean[[0, 3]].tolist()


def sites(count, seed):
    """One column describes the site and one the row. For the squared error both have an importance of 2."""
    random, site = np.random.default_rng(seed), np.arange(count).repeat(10)
    X = np.column_stack([random.standard_normal(count)[site], random.standard_normal(len(site))])
    return X, X.sum(axis=1) + random.standard_normal(len(site)) / 10, site


def test_a_column_of_the_group_is_not_understated_in_folds_of_two_groups():
    frames = []
    for seed in range(40):
        X, y, site = sites(10, seed)
        result = cross_validated_importance(LinearRegression(), X, y, row_groups=site, scoring=MSE, random_state=seed)
        frames.append(result.to_frame().iloc[0])
    frame = pd.DataFrame(frames)
    assert frame["importance"].mean() == pytest.approx(2, rel=0.25)
    assert ((frame["low"] < 2) & (frame["high"] > 2)).mean() >= 0.85


@pytest.mark.parametrize("wobble", [0, 0.01])
def test_a_fold_of_one_group_takes_values_from_the_other_groups(wobble):
    X, _, site = sites(6, 0)
    y = X.sum(axis=1)
    options = {"cv": LeaveOneGroupOut(), "row_groups": site, "scoring": MSE, "random_state": 0}
    expected = 2 * X[::10, 0].var(ddof=1)  # the mean squared difference between two sites
    X[:, 0] += wobble * np.random.default_rng(1).standard_normal(len(X))
    result = cross_validated_importance(LinearRegression(), X, y, **options)
    assert result.importances_mean[0] == pytest.approx(expected, rel=0.02)


def test_folds_swap_their_pairs_independently():
    _, X, y = line(100)
    pair = np.arange(100) // 2
    options = {"cv": 25, "within": pair, "row_groups": pair, "scoring": MSE, "n_repeats": 99, "random_state": 0}
    assert cross_validated_importance(Ridge(), X, y, **options).to_frame(intervals=False)["p_value"].item() <= 0.05


def test_row_groups_may_have_gaps_and_reach_every_step():
    X, y, site = sites(20, 0)
    model = make_pipeline(RFECV(Ridge(), cv=GroupKFold(2)), Ridge())
    assert cross_validated_importance(model, X, y, row_groups=np.where(site, site, np.nan)).baseline > 0.9
    with pytest.raises(InputError, match="'row_groups' parameter should not be None"):
        cross_validated_importance(Ridge(), X, y, cv=GroupKFold())


def test_a_precision_that_rests_on_a_few_hits_has_no_bounds():
    X, _ = numeric()
    y = X[:, 0] >= np.sort(X[:, 0])[-3]
    result = permutation_importance(LogisticRegression(C=1e4).fit(X, y), X, y, scoring="precision", random_state=0)
    assert result.to_frame().loc["x0", ["importance", "low", "high"]].tolist() == [
        pytest.approx(1, abs=0.2),
        -np.inf,
        np.inf,
    ]
    result.plot(ax=matplotlib.figure.Figure().subplots()).figure.draw_without_rendering()


def test_as_many_row_groups_as_16_bits_can_number():
    job = make_job(*line(2**16), scoring=MSE, row_groups=np.arange(2**16) // 2)
    assert np.isfinite(importances_of(job)[None].variance()).all()


@pytest.mark.parametrize("rows", [200, 3000])
@pytest.mark.parametrize("kind", ["scorer", "metric"])
def test_a_scorer_that_holds_its_own_weights_gets_no_interval_and_the_reason(rows, kind):
    model, X, y = line(rows)
    weights = np.exp(X[:, 0])
    scoring = {
        "scorer": lambda model, X, y: -np.average((model.predict(X) - y) ** 2, weights=weights),
        "metric": PredictionMetric(lambda y, p: (p - y) ** 2 @ weights, greater_is_better=False),
    }[kind]
    with pytest.warns(match="depends on the order or the number of the rows"):
        frame = permutation_importance(model, X, y, scoring=scoring, random_state=0).to_frame()
    assert frame["importance"].item() > 1
    assert frame[["low", "high"]].isna().all(axis=None)


def test_a_scorer_that_looks_its_weights_up_gets_the_interval_of_sample_weight():
    _, X, y = line(300)
    X, weights = pd.DataFrame(X), pd.Series(np.random.default_rng(1).uniform(size=300))

    def scorer(model, X, y):
        return -np.average((model(X) - y) ** 2, weights=weights.to_numpy()[X.index])

    def model(X):
        return 2 * X[0].to_numpy()

    own = permutation_importance(model, X, y, scoring=scorer, random_state=0)
    metric = PredictionMetric(
        lambda y, p, sample_weight: np.average((p - y) ** 2, axis=1, weights=sample_weight), greater_is_better=False
    )
    passed = permutation_importance(model, X, y, scoring=metric, sample_weight=weights, random_state=0)
    assert width(own) == pytest.approx(width(passed))


@pytest.mark.parametrize("options", [{}, {"within": np.arange(400) % 2}])
def test_p_values_allow_for_groups_of_rows(options):
    """Shuffling row by row calls about a quarter of these unrelated columns significant."""
    group, p = np.arange(400) // 10, []
    for seed in range(12):
        X = np.random.default_rng(seed).standard_normal((40, 7))[group]
        result = cross_validated_importance(
            Ridge(), X[:, :6], 2 * X[:, 0] + X[:, 6], row_groups=group, n_repeats=39, random_state=seed, **options
        )
        p.append(result.to_frame(intervals=False)["p_value"])
    found = np.array(p) <= 0.05
    assert found[:, 0].mean() >= 0.75
    assert found[:, 1:].mean() <= 0.07


def test_groups_swap_whole_and_each_row_donates_once_where_sizes_agree():
    groups = np.random.default_rng(0).permutation(np.arange(6).repeat(4))
    for donors in group_swaps(groups, 5, np.random.default_rng(0)):
        assert sorted(donors) == list(range(24))
        assert pd.Series(groups[donors]).groupby(groups).nunique().max() == 1


@pytest.mark.parametrize(
    "scoring", [MSE, PredictionMetric(lambda y, p: ((p - y) ** 2).mean(axis=1), greater_is_better=False)]
)
def test_conditional_intervals_are_as_wide_as_the_importance_varies(scoring):
    def given_its_copy(seed):
        x, noise, error = np.random.default_rng(seed).standard_normal((3, 500))
        X, options = np.column_stack([x, x + noise / 3]), {"groups": {"x": [0]}, "random_state": 0}
        return permutation_importance(
            lambda X: 2 * X[:, 0], X, 2 * x + error, scoring=scoring, conditional=True, **options
        )

    spread = np.std([given_its_copy(seed).importances_mean for seed in range(30)])
    assert width(given_its_copy(0)) == pytest.approx(2 * 1.96 * spread, rel=0.4)
