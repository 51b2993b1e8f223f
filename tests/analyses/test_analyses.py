import lightgbm
import numpy as np
import pandas as pd
import pytest
import skops.io
import statsmodels.api as sm
from scipy.stats import spearmanr
from sklearn.datasets import load_diabetes
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import brier_score_loss, log_loss, roc_auc_score
from sklearn.model_selection import KFold, cross_val_score, train_test_split

from revimp.claims.printed import parse
from revimp.claims.support import Recomputed, support
from revimp.errors import InputError
from revimp.models.families.glm import fit_glm
from revimp.own_code import load_function
from tests.projects import CHECKOUT, linear_table

FRAME = linear_table()
X, Y = FRAME.drop(columns="y").to_numpy(), FRAME.y.to_numpy()
RIDGE = {"m": {"kind": "estimator", "path": "sklearn.linear_model.Ridge"}}


def family(quantities, name, items="abc"):
    return np.array([quantities[f"{name}[{item}]"].values for item in items])


@pytest.mark.parametrize("name", ["gaussian", "binomial", "poisson"])
def test_glm_equals_statsmodels_without_the_aliased_column(name):
    y = {"gaussian": Y, "binomial": (Y > 0).astype(int), "poisson": np.round(np.exp(Y / 5))}[name]
    wide = np.column_stack([X[:, 0] * 1e6, X[:, 1], 1 - X[:, 1], X[:, 2]])
    ours = fit_glm(name, wide, y)
    theirs = sm.GLM(y, sm.add_constant(wide[:, [0, 1, 3]]), getattr(sm.families, name.title())()).fit(tol=1e-12)
    assert np.ravel(ours.coef_)[2] == 0
    np.testing.assert_allclose([*np.ravel(ours.intercept_), *np.ravel(ours.coef_)[[0, 1, 3]]], theirs.params, rtol=1e-6)


def test_each_seed_is_the_plain_scikit_learn_script(analyse):
    found = analyse(FRAME, models=RIDGE, analyses={"s": {"kind": "shuffle", "metric": "r2", "repeats": 4}})
    for at, seed in enumerate(found["s[a]"].seeds):
        X_train, X_test, y_train, y_test = train_test_split(X, Y, random_state=seed)
        theirs = permutation_importance(Ridge().fit(X_train, y_train), X_test, y_test, n_repeats=4, random_state=seed)
        np.testing.assert_allclose(family(found, "s")[:, at], theirs.importances_mean, atol=1e-9)
        np.testing.assert_allclose(family(found, "s.std")[:, at], theirs.importances_std, atol=1e-9)


def test_results_do_not_depend_on_how_seeds_are_shared_out(analyse):
    spec = {
        "models": {"m": {"kind": "lightgbm", "params": {"n_estimators": 3, "subsample": 0.5, "subsample_freq": 1}}},
        "analyses": {"s": {"kind": "shuffle", "metric": "rmse"}, "c": {"kind": "correlation"}},
    }
    one, three = analyse(FRAME, **spec), analyse(FRAME, jobs=3, **spec)
    assert {name: each.values.tolist() for name, each in one.items()} == {
        n: q.values.tolist() for n, q in three.items()
    }
    assert len(set(one["s[a]"].values)) == 4
    assert one["c[a]"].seeds is None


def test_a_source_s_own_seed_makes_cross_validation_deterministic(analyse):
    table, analyses = {"split": {"kind": "cross_validation"}}, {"e": {"kind": "score", "metric": "rmse"}}
    found = analyse(FRAME, table, models=RIDGE, analyses=analyses, seeds={"source": 42})
    theirs = -cross_val_score(
        Ridge(), X, Y, cv=KFold(shuffle=True, random_state=42), scoring="neg_root_mean_squared_error"
    )
    assert found["e"].seeds is None
    assert (found["e"].median, found["e.std"].median) == pytest.approx((theirs.mean(), theirs.std()))


def test_a_forest_s_own_importance_on_each_scale_and_its_saved_model(analyse, tmp_path):
    analyses = {
        scale: {"kind": "model_importance", "measure": "impurity", "scale": scale}
        for scale in ("raw", "percent", "max")
    }
    models = {"m": {"kind": "random_forest", "params": {"n_estimators": 5}}}
    found = analyse(FRAME, {"split": {"kind": "none"}}, models=models, analyses=analyses, seeds={"source": 3})
    forest = RandomForestRegressor(5, random_state=3).fit(X, Y)
    theirs = forest.feature_importances_
    for scale, expected in {"raw": theirs, "percent": 100 * theirs, "max": 100 * theirs / theirs.max()}.items():
        np.testing.assert_allclose(family(found, scale)[:, 0], expected)
    analyse.runner.save_models(tmp_path / "models")
    saved = skops.io.load(path := tmp_path / "models/m.seed3.skops", trusted=skops.io.get_untrusted_types(file=path))
    np.testing.assert_array_equal(saved.predict(X), forest.predict(X))


def test_lightgbm_on_text_classes_and_categories(analyse, tmp_path):
    frame = FRAME.assign(
        c=np.where(FRAME.b > 0, "up", "down"), y=pd.qcut(FRAME.y, 3, ["low", "mid", "high"]).astype(str)
    )
    analyses = {measure: {"kind": "model_importance", "measure": measure} for measure in ("gain", "split_count")}
    analyses |= {"loss": {"kind": "score", "metric": "log_loss"}, "s": {"kind": "shuffle", "metric": "accuracy"}}
    models = {"m": {"kind": "lightgbm", "params": {"n_estimators": 4}}}
    found = analyse(frame, {"split": {"kind": "none"}}, models=models, analyses=analyses, seeds={"source": 1})
    inputs = frame.drop(columns="y").astype({"c": "category"})
    theirs = lightgbm.LGBMClassifier(n_estimators=4, random_state=1, verbose=-1, n_jobs=1).fit(inputs, frame.y)
    np.testing.assert_allclose(family(found, "gain")[:, 0], theirs.booster_.feature_importance("gain"), rtol=1e-6)
    np.testing.assert_array_equal(family(found, "split_count")[:, 0], theirs.feature_importances_)
    assert found["loss"].median == pytest.approx(log_loss(frame.y, theirs.predict_proba(inputs)))
    analyse.runner.save_models(tmp_path / "models")
    saved = lightgbm.Booster(model_file=tmp_path / "models/m.seed1.txt")
    np.testing.assert_allclose(saved.predict(inputs), theirs.predict_proba(inputs))


def test_unshuffled_folds_are_scikit_learn_s_default(analyse):
    table = {"split": {"kind": "cross_validation", "shuffle": False}}
    found = analyse(FRAME, table, models={"m": {"kind": "glm"}}, analyses={"e": {"kind": "score", "metric": "r2"}})
    assert (found["e"].seeds, found["e"].median) == (None, pytest.approx(cross_val_score(Ridge(0), X, Y).mean()))


def test_class_weights_go_by_label_and_a_null_seed_fixes_nothing(analyse):
    frame = FRAME.assign(y=np.where(Y > 0, 5, 2))
    models = {
        "m": {"kind": "random_forest", "params": {"n_estimators": 3, "random_state": None, "class_weight": {5: 9}}}
    }
    analyses = {"i": {"kind": "model_importance", "measure": "impurity"}}
    found = analyse(frame, {"split": {"kind": "none"}}, models=models, analyses=analyses, keep_models=0)
    theirs = [RandomForestClassifier(3, random_state=seed, class_weight={5: 9}).fit(X, frame.y) for seed in range(1, 5)]
    np.testing.assert_allclose(family(found, "i").T, [each.feature_importances_ for each in theirs])


def test_a_level_that_a_seed_never_trains_on_has_no_importance_there(analyse):
    frame = FRAME.assign(c=["rare"] + ["usual"] * 199)
    table = {"steps": [{"kind": "one_hot"}], "split": {"kind": "random", "test": 0.5}}
    analyses = {"i": {"kind": "model_importance", "measure": "coefficient"}}
    found = analyse(frame, table, jobs=2, models=RIDGE, analyses=analyses, seeds={"others": 10}, keep_models=0)
    trained = [0 in train_test_split(range(200), test_size=0.5, random_state=seed)[0] for seed in range(1, 11)]
    assert (found["i[c.rare]"].values != 0).tolist() == trained != [True] * 10


def test_mrmr_ranks_by_its_order_of_selection(analyse):
    found = analyse(
        load_diabetes(as_frame=True).frame.rename(columns={"target": "y"}), analyses={"m": {"kind": "mrmr", "k": 6}}
    )
    picks = "bmi > s5 > bp > s3 > s6 > age"
    wrong = ["s5 > bmi", "top: bmi, s1", f"top: {picks} > s1", "s1 > s2"]
    for text, holds in ({f"top: {picks}": True, "age > s1": True} | dict.fromkeys(wrong, False)).items():
        assert support(parse(text, {"."}), "m", Recomputed(found)).exact.all() == holds


def test_groups_and_strata(analyse):
    frame = FRAME.assign(a=np.where(FRAME.a > 0, "up", "down"))
    shuffle = {"kind": "shuffle", "metric": "mse", "groups": "original"}
    analyses = {"g": shuffle, "w": shuffle | {"within": "a"}, "own": shuffle | {"groups": {"rest": ["b", "c"]}}}
    found = analyse(frame, {"steps": [{"kind": "one_hot"}]}, models={"m": {"kind": "glm"}}, analyses=analyses)
    assert found["g[a]"].median > found["g[b]"].median > 0.5
    assert not found["w[a]"].values.any()
    assert {name for name in found if name.startswith("own[")} == {"own[rest]", "own[a.down]", "own[a.up]"}


def test_all_network_methods_and_their_comparison(analyse):
    kinds = ["connection_weights", "modified_connection_weights", "garson", "most_squares", "partial_derivatives"]
    kinds += ["regression", "dominance", "mrmr"]
    analyses = {kind: {"kind": kind} for kind in [*kinds, "weights"]}
    analyses["all"] = {"kind": "compare", "rankings": {kind: kind for kind in kinds}, "truth": {"a": 1, "b": 3, "c": 0}}
    models = {
        "m": {
            "kind": "mlp",
            "params": {"hidden_layer_sizes": [2], "solver": "lbfgs", "activation": "tanh", "max_iter": 2000},
        }
    }
    found = analyse(FRAME, models=models, analyses=analyses)
    first = family(found, "weights.layer1", ["a:h1.1", "a:h1.2"])
    second = family(found, "weights.layer2", ["h1.1:output 1", "h1.2:output 1"])
    np.testing.assert_allclose(found["connection_weights[a]"].values, (first * second).sum(axis=0))
    garson, squares = family(found, "garson").T, family(found, "most_squares").T
    np.testing.assert_allclose(found["all.recovery[garson]"].values, [spearmanr(row, [1, 3, 0])[0] for row in garson])
    agreement = [spearmanr(one, other)[0] for one, other in zip(garson, squares, strict=True)]
    np.testing.assert_allclose(found["all.agreement[garson:most_squares]"].values, agreement)
    shares = family(found, "garson.percent").T
    np.testing.assert_allclose(found["all.movement[garson]"].values, np.abs(shares[::2] - shares[1::2]).sum(axis=1) / 2)
    assert (found["all.recovery[dominance]"].seeds, found["all.recovery[dominance]"].median) == (None, 0.5)


@pytest.mark.parametrize(
    ("frame", "model", "analysis", "message"),
    [
        (FRAME, {"kind": "lightgbm", "params": {"num_leafs": 3}}, {}, "no parameter 'num_leafs'. Did you mean"),
        (FRAME, {"kind": "mlp", "params": {"alfa": 3}}, {}, "no parameter 'alfa'"),
        (FRAME, {"kind": "estimator", "path": "sklearn.svm.Nope"}, {}, "cannot import"),
        (FRAME, {"kind": "glm"}, {"metric": "rsme"}, "no metric 'rsme'. Did you mean 'rmse'"),
        (FRAME, {"kind": "glm", "family": "binomial"}, {}, "two values, not 200"),
        (FRAME.assign(a="x"), {"kind": "mlp"}, {}, "'a' does not hold numbers. Add a `one_hot`"),
        (FRAME.assign(a=FRAME.a.mask(FRAME.index == 4)), {"kind": "glm"}, {}, "'a' is missing or infinite in row 5"),
        (FRAME.assign(y=FRAME.y.mask(FRAME.index == 4)), {"kind": "glm"}, {}, "'y' is missing in row 5"),
    ],
)
def test_what_cannot_be_fitted_says_why(analyse, frame, model, analysis, message):
    with pytest.raises(InputError, match=message):
        analyse(frame, models={"m": model}, analyses={"e": {"kind": "score", "metric": "r2", **analysis}})


def test_the_post_s_two_scores_against_their_definitions():
    folder, random = CHECKOUT / "config" / "studies" / "amunategui2015", np.random.default_rng(0)
    y, ranks = random.integers(0, 2, 60), random.integers(0, 5, (4, 60), dtype=np.int32)
    # Ties in row order are ties broken in favour of the earlier row.
    expected = [roc_auc_score(y, row - np.arange(60) / 100) for row in ranks]
    np.testing.assert_allclose(load_function(folder, "quirks.py:auc_in_row_order")(y, ranks), expected)
    expected = [np.sqrt(np.mean((y - row[1]) ** 2)) for row in ranks / 5]
    np.testing.assert_allclose(load_function(folder, "quirks.py:rmse_of_second_prediction")(y, ranks / 5), expected)


@pytest.mark.parametrize(("metric", "loss"), [("log_loss", log_loss), ("brier", brier_score_loss)])
def test_the_test_rows_may_lack_a_class(analyse, metric, loss):
    frame = linear_table()
    y, test = np.digitize(frame.y, [-1, 3]), (frame.y < 3) & (frame.index < 50)
    found = analyse(
        frame.assign(y=y, test=1 * test),
        {"split": {"kind": "column", "column": "test", "test": [1]}},
        models={"m": {"kind": "estimator", "path": "sklearn.linear_model.LogisticRegression"}},
        analyses={"loss": {"kind": "score", "metric": metric}},
    )
    X = frame.drop(columns="y")
    probabilities = LogisticRegression().fit(X[~test], y[~test]).predict_proba(X[test])
    assert found["loss"].median == pytest.approx(loss(y[test], probabilities, labels=[0, 1, 2]))


@pytest.mark.parametrize(
    ("steps", "metric", "message"),
    [
        ([{"kind": "scale", "columns": ["y"]}], "accuracy", "changes the target's classes"),
        ([], "mae", "in places among"),
    ],
)
def test_classes_are_not_mistaken_for_their_numbers(analyse, steps, metric, message):
    models, analyses = {"m": {"kind": "glm", "family": "binomial"}}, {"s": {"kind": "score", "metric": metric}}
    with pytest.raises(InputError, match=message):
        analyse(FRAME.assign(y=5 * (Y > 0)), {"steps": steps}, models=models, analyses=analyses)


def test_cross_entropy_on_labels_is_a_classifier(analyse):
    models = {name: {"kind": "lightgbm", "params": {"objective": name}} for name in ("binary", "cross_entropy")}
    analyses = {name: {"kind": "score", "metric": "auc", "model": name, "seed": 1} for name in models}
    found = analyse(FRAME.assign(y=1 * (Y > 0)), models=models, analyses=analyses)
    assert found["cross_entropy"].median == pytest.approx(found["binary"].median, abs=0.01)
