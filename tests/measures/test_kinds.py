import lightgbm
import numpy as np
import pandas as pd
import pytest
import shap
import skops.io
import xgboost
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.model_selection import KFold

from revimp.errors import InputError
from revimp.importance.out_of_bag import oob_importance
from revimp.quantities import families

RANDOM = np.random.default_rng(0)
INPUTS = pd.DataFrame({"a": RANDOM.normal(size=200), "b": RANDOM.integers(3, size=200), "c": RANDOM.normal(size=200)})
X = INPUTS.to_numpy()
Y = 2 * X[:, 0] - X[:, 1] + RANDOM.normal(size=200) / 3
FRAME = INPUTS.assign(y=Y)
CLASSES = np.array(["high", "low", "mid"])[np.digitize(Y, [-2, 0])]
FOREST = {"kind": "random_forest", "params": {"n_estimators": 5}}
LIKE_R = {"kind": "random_forest", "like": "randomForest", "params": {"ntree": 20}}


@pytest.fixture
def once(analyse):
    """Analyses of a model that is fitted to all rows under the seed 3."""

    def run(frame, model, steps=(), **analyses):
        table = {"split": {"kind": "none"}, "steps": list(steps)}
        return analyse(frame, table, models={"m": model}, analyses=analyses, seeds={"source": 3, "others": 2})

    return run


def medians(quantities, name, items="abc"):
    return np.array([quantities[f"{name}[{item}]"].median for item in items])


def test_shap_of_several_classes(once, analyse):
    analyses = {"s": {"kind": "shap"}, "t": {"kind": "shap", "background": "training", "classes": "sum"}}
    found = once(FRAME.assign(y=CLASSES), FOREST, **analyses)
    forest = RandomForestClassifier(5, random_state=3).fit(X, CLASSES)
    values = shap.TreeExplainer(forest).shap_values(X)
    np.testing.assert_allclose(medians(found, "s"), np.abs(values).mean(axis=(0, 2)))
    np.testing.assert_allclose(medians(found, "s.class", ["b:low"]), np.abs(values[:, 1, 1]).mean())
    np.testing.assert_allclose(medians(found, "s.effect", ["b:mid at 2"]), values[X[:, 1] == 2, 1, 2].mean())
    values = shap.TreeExplainer(forest, X).shap_values(X)
    np.testing.assert_allclose(medians(found, "t"), np.abs(values).mean(axis=0).sum(axis=1), rtol=1e-5)
    own = {statistic: families(found)[f"s.{statistic}".rstrip(".")] for statistic in ("", "class", "effect")}
    pictures = analyse.runner.spec.analyses["s"].figures("s", own, {})
    assert "s: the effect of a on the class low" in [picture.title for picture in pictures]


def test_shap_says_which_of_two_classes_its_effects_are_on(once, analyse):
    found = once(FRAME.assign(y=np.where(Y > -1, "bad", "good")), FOREST, s={"kind": "shap"})
    assert found["s.effect[b at 2]"].median > 0
    assert any("for the class 'good'" in note for note in analyse.runner.notes["s"])


def test_shap_over_folds_and_its_pictures(analyse):
    table = {"split": {"kind": "cross_validation", "folds": 2}}
    analyses = {"s": {"kind": "shap"}, "whole": {"kind": "shap", "rows": "all"}}
    found = analyse(FRAME, table, models={"m": FOREST}, analyses=analyses, seeds={"source": 3})
    folds = list(KFold(2, shuffle=True, random_state=3).split(X))
    values = [shap.TreeExplainer(RandomForestRegressor(5, random_state=3).fit(X[at], Y[at]))(X) for at, _ in folds]
    held_out = [np.abs(each.values[at]).mean(axis=0) for each, (_, at) in zip(values, folds, strict=True)]
    np.testing.assert_allclose(medians(found, "s"), np.mean(held_out, axis=0))
    np.testing.assert_allclose(medians(found, "whole"), np.abs([each.values for each in values]).mean(axis=(0, 1)))
    rising = [each.median for item, each in families(found)["s.effect"].items() if item.startswith("a at ")]
    assert len(rising) == 8 and (np.diff(rising) > 0).all()
    own = {"": families(found)["s"], "effect": families(found)["s.effect"]}
    titles = [picture.title for picture in analyse.runner.spec.analyses["s"].figures("s", own, {})]
    assert titles == ["s", "s: the effect of a", "s: the effect of b", "s: the effect of c"]


def test_shap_sums_a_column_s_dummies(once):
    frame, steps = FRAME.assign(b=np.array(list("xyz"))[INPUTS.b]), [{"kind": "one_hot", "columns": "b"}]
    model = {"kind": "estimator", "path": "sklearn.linear_model.LinearRegression"}
    found = once(frame, model, steps, s={"kind": "shap", "groups": "original", "max_background": None})
    design = np.column_stack([np.eye(3)[INPUTS.b], X[:, [0, 2]]])
    terms = np.linalg.lstsq(design, Y)[0][INPUTS.b]
    assert found["s[b]"].median == pytest.approx(np.abs(terms - terms.mean()).mean())
    assert found["s.effect[b at x]"].median == pytest.approx(terms[INPUTS.b == 0][0] - terms.mean())


def test_out_of_bag(once, analyse):
    analyses = {"o": {"kind": "out_of_bag"}, "p": {"kind": "out_of_bag", "summary": "scaled"}}
    found = once(FRAME.assign(y=CLASSES), FOREST, **analyses)
    frame = oob_importance(RandomForestClassifier(5, random_state=3).fit(X, CLASSES), X, CLASSES, 3)
    for name, column in {"o": "importance", "o.scaled": "scaled", "o.std_error": "std_error", "p": "scaled"}.items():
        np.testing.assert_allclose(medians(found, name), frame[column])
    np.testing.assert_allclose(medians(found, "o.class.scaled", ["a:mid", "b:mid", "c:mid"]), frame["scaled_mid"])
    assert [analyse.runner.spec.in_percent(f"{name}[a]") for name in ("o", "o.scaled", "p")] == [False, True, True]


def own(*measures):
    return {measure: {"kind": "model_importance", "measure": measure} for measure in measures}


def test_impurity_sums_of_full_trees_add_up_to_the_samples_sum_of_squares(once):
    found = medians(once(FRAME, FOREST, **own("impurity_sum")), "impurity_sum")
    forest = RandomForestRegressor(5, random_state=3).fit(X, Y)
    squares = np.array([200 * Y[sample].var() for sample in forest.estimators_samples_])
    np.testing.assert_allclose(found, squares @ [tree.feature_importances_ for tree in forest] / 5)


@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
def test_gain_cover_and_counts(once, library):
    analyses = own("gain", "mean_gain", "cover", "mean_cover", "split_count")
    analyses["share"] = analyses["mean_gain"] | {"normalise": True}
    found = once(FRAME, {"kind": library, "params": {"n_estimators": 30}}, **analyses)
    if library == "lightgbm":
        booster = lightgbm.LGBMRegressor(n_estimators=30, verbose=-1, n_jobs=1).fit(INPUTS, Y).booster_
        splits = booster.trees_to_dataframe().groupby("split_feature")[["split_gain", "count"]]
    else:
        booster = xgboost.XGBRegressor(n_estimators=30, n_jobs=1).fit(INPUTS, Y).get_booster()
        splits = booster.trees_to_dataframe().query("Feature != 'Leaf'").groupby("Feature")[["Gain", "Cover"]]
    expected = np.column_stack([splits.sum(), splits.mean(), splits.size()]).astype(float).T
    for name, column in zip(["gain", "cover", "mean_gain", "mean_cover", "split_count"], expected, strict=True):
        np.testing.assert_allclose(medians(found, name), column, rtol=1e-4)
    np.testing.assert_allclose(medians(found, "share"), expected[2] / expected[2].sum(), rtol=1e-4)
    with pytest.raises(InputError, match="has no `impurity_sum`"):
        once(FRAME, {"kind": library}, **own("impurity_sum"))


def test_the_stand_in_serves_every_analysis_and_is_saved(analyse, tmp_path):
    frame = FRAME.assign(b=np.array(list("xyz"))[INPUTS.b], y=CLASSES)
    analyses = {"s": {"kind": "shap"}, "o": {"kind": "out_of_bag"}, "d": {"kind": "shuffle", "metric": "accuracy"}}
    analyses |= own("impurity", "impurity_sum", "split_count")
    found = analyse(frame, models={"m": LIKE_R}, analyses=analyses, seeds={"source": 1, "others": 3})
    for name in analyses:
        assert np.ptp(found[f"{name}[a]"].values) > 0
        assert medians(found, name).argmax() == 0 or name == "split_count"
    assert analyse.runner.spec.stand_in_of("o").stand_in == "R's randomForest"
    analyse.runner.save_models(tmp_path / "models")
    path = next((tmp_path / "models").iterdir())
    saved = skops.io.load(path, trusted=skops.io.get_untrusted_types(file=path))
    assert (saved.predict(X) == np.unique(CLASSES, return_inverse=True)[1]).mean() > 0.8


@pytest.mark.parametrize("y, classifies", [(1 * (Y > 0), False), (np.where(Y > 0, "yes", "no"), True)])
def test_the_stand_in_takes_numbers_for_regression_as_r_does(once, y, classifies):
    assert ("o.class" in families(once(FRAME.assign(y=y), LIKE_R, o={"kind": "out_of_bag"}))) == classifies


@pytest.mark.parametrize(
    "frame, params, message",
    [
        (FRAME, {"n_estimators": 5}, "randomForest has no parameter 'n_estimators'"),
        (FRAME, {"mtry": 0.3}, "`mtry` must be a whole number"),
        (FRAME, {"classwt": [1, 2]}, "`kind: script`"),
        (FRAME, {"replace": False, "sampsize": 300}, "only 200 training rows"),
        (FRAME.assign(c=FRAME.c.where(FRAME.c < 1)), {}, "'c' has missing values"),
        (FRAME.assign(c=[f"t{row % 54}" for row in range(200)]), {}, "54 levels"),
        (FRAME.assign(c=[f"t{row % 11}" for row in range(200)], y=CLASSES), {}, "`kind: script`"),
    ],
)
def test_what_the_stand_in_cannot_follow_is_refused(once, frame, params, message):
    with pytest.raises(InputError, match=message):
        once(frame, LIKE_R | {"params": params}, o={"kind": "out_of_bag"})
