"""Each family of models, against the plain script that a study stands for."""

import lightgbm
import numpy as np
import pytest
import xgboost
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from scipy.stats import loguniform
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold, RandomizedSearchCV, train_test_split
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVR

from revimp.errors import InputError
from revimp.models.families.estimator import Estimator
from tests.projects import linear_table

FRAME = linear_table()
X, Y = FRAME.drop(columns="y").to_numpy(), FRAME.y.to_numpy()
R2 = {"r2": {"kind": "score", "metric": "r2"}}
CHOSEN = {"best": {"kind": "chosen_parameters"}}
COEFFICIENTS = {"c": {"kind": "model_importance", "measure": "coefficient"}}


def declared(path, **params):
    return {"path": path, "params": params}


def model(path, **params):
    return {"m": {"kind": "estimator", **declared(path, **params)}}


def pipeline(*steps, path="sklearn.pipeline.Pipeline"):
    return model(path, steps=[[f"step{at}", step] for at, step in enumerate(steps)])


def test_a_search_is_repeated_under_each_seed(analyse):
    grid = {"C": [0.3, 1, 30], "kernel": ["rbf", "poly"]}
    cv = declared("sklearn.model_selection.KFold", n_splits=2, shuffle=True)
    models = model(
        "sklearn.model_selection.GridSearchCV", estimator={"path": "sklearn.svm.SVR"}, param_grid=grid, cv=cv
    )
    found = analyse(FRAME, models=models, analyses=R2 | CHOSEN)
    for at, seed in enumerate(found["r2"].seeds):
        X_train, X_test, y_train, y_test = train_test_split(X, Y, random_state=seed)
        theirs = GridSearchCV(SVR(), grid, cv=KFold(2, shuffle=True, random_state=seed)).fit(X_train, y_train)
        assert found["r2"].values[at] == pytest.approx(theirs.score(X_test, y_test))
        assert found["best.score"].values[at] == pytest.approx(theirs.best_score_)
        assert found["best[C]"].values[at] == theirs.best_params_["C"]
        for kernel in grid["kernel"]:
            assert found[f"best[kernel={kernel}]"].values[at] == (theirs.best_params_["kernel"] == kernel)


def test_a_random_search_draws_from_a_distribution_and_its_choice_has_coefficients(analyse):
    models = model(
        "sklearn.model_selection.RandomizedSearchCV",
        estimator={"path": "sklearn.linear_model.Ridge"},
        param_distributions={"alpha": declared("scipy.stats.loguniform", a=0.1, b=100)},
        n_iter=3,
        cv=declared("sklearn.model_selection.KFold", n_splits=2),
    )
    found = analyse(FRAME, {"split": {"kind": "none"}}, models=models, analyses=CHOSEN | COEFFICIENTS)
    for at, seed in enumerate(found["c[a]"].seeds):
        theirs = RandomizedSearchCV(Ridge(), {"alpha": loguniform(0.1, 100)}, n_iter=3, cv=2, random_state=seed)
        assert found["best[alpha]"].values[at] == theirs.fit(X, Y).best_params_["alpha"]
        assert found["c[a]"].values[at] == pytest.approx(theirs.best_estimator_.coef_[0])


def test_a_sampler_sees_the_training_rows_only(analyse):
    y = 1 * (Y > 3)
    steps = (
        "imblearn.over_sampling.SMOTE",
        "sklearn.preprocessing.StandardScaler",
        "sklearn.linear_model.LogisticRegression",
    )
    models = pipeline(*map(declared, steps), path="imblearn.pipeline.Pipeline")
    analyses = {"auc": {"kind": "score", "metric": "auc"}} | COEFFICIENTS
    found = analyse(FRAME.assign(y=y), models=models, analyses=analyses, seeds={"source": 7})
    X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=7)
    theirs = make_pipeline(SMOTE(random_state=7), StandardScaler(), LogisticRegression()).fit(X_train, y_train)
    assert found["auc"].median == pytest.approx(roc_auc_score(y_test, theirs.predict_proba(X_test)[:, 1]))
    assert found["c[b]"].median == pytest.approx(theirs[-1].coef_[0, 1])


def test_a_step_that_changes_the_columns_leaves_no_coefficient_per_input(analyse):
    select = declared(
        "sklearn.feature_selection.SelectKBest", score_func={"path": "sklearn.feature_selection.f_regression"}, k=1
    )
    models, table = pipeline(select, declared("sklearn.linear_model.LinearRegression")), {"split": {"kind": "none"}}
    theirs = make_pipeline(SelectKBest(f_regression, k=1), LinearRegression()).fit(X, Y)
    assert analyse(FRAME, table, models=models, analyses=R2)["r2"].median == pytest.approx(theirs.score(X, Y))
    rotated = pipeline(declared("sklearn.decomposition.PCA"), declared("sklearn.linear_model.Ridge"))
    with pytest.raises(InputError, match="'step0' changes the columns"):
        analyse(FRAME, table, models=rotated, analyses=COEFFICIENTS)


def test_columns_can_be_picked_by_name(analyse):
    pick = declared("sklearn.compose.ColumnTransformer", transformers=[["kept", "passthrough", ["b"]]])
    models = pipeline(pick, declared("sklearn.linear_model.LinearRegression"))
    found = analyse(FRAME, {"split": {"kind": "none"}}, models=models, analyses=R2)
    assert found["r2"].median == pytest.approx(np.corrcoef(FRAME.b, Y)[0, 1] ** 2)


def test_a_class_of_the_study_s_own(analyse):
    code = """\
from sklearn.base import BaseEstimator, RegressorMixin

class Slope(RegressorMixin, BaseEstimator):
    def __init__(self, slope):
        self.slope = slope

    def fit(self, X, y):
        self.fitted_ = True

    def predict(self, X):
        return self.slope * X[:, 0]
"""
    models = model("own.py:Slope", slope=2)
    found = analyse(FRAME, {"split": {"kind": "none"}}, models=models, analyses=R2, files={"own.py": code})
    assert found["r2"].median == pytest.approx(r2_score(Y, 2 * X[:, 0]))
    assert Estimator(**models["m"]).own_code() == ["own.py:Slope"]


def test_a_seed_of_the_search_does_not_fix_the_forest_inside():
    forest = declared("sklearn.ensemble.RandomForestRegressor")
    search = model("sklearn.model_selection.RandomizedSearchCV", estimator=forest, random_state=1)["m"]
    assert Estimator(**search).random
    forest["params"]["random_state"] = 1
    assert not Estimator(**search).random


@pytest.mark.parametrize(
    ("models", "message"),
    [
        (pipeline(declared("sklearn.svm.SVR", c=1)), "sklearn.svm.SVR has no parameter 'c'. Did you mean 'C'"),
        (pipeline(declared("sklearn.svm.Nope")), "cannot import sklearn.svm.Nope"),
        (model("sklearn.model_selection.GridSearchCV"), "cannot be made .*'estimator' and 'param_grid'"),
        (model("sklearn.model_selection.KFold"), "is not a scikit-learn estimator"),
        (model("sklearn.linear_model.Ridge"), "a Ridge is no search"),
        ({"m": {"kind": "xgboost", "params": {"max_dept": 1}}}, "Did you mean 'max_depth'"),
    ],
)
def test_mistakes_in_a_composed_model_are_named(analyse, models, message):
    with pytest.raises(InputError, match=message):
        analyse(FRAME, models=models, analyses=CHOSEN)


def test_xgboost_takes_r_s_names_and_categories(analyse):
    frame = FRAME.assign(c=np.where(FRAME.b > 1, "up", np.where(FRAME.b < 0, "down", "level")), b=FRAME.c)
    models = {"m": {"kind": "xgboost", "params": {"nrounds": 5, "eta": 0.5, "subsample": 0.7}}}
    analyses = R2 | {"gain": {"kind": "model_importance", "measure": "gain"}}
    found = analyse(frame, {"split": {"kind": "none"}}, models=models, analyses=analyses, seeds={"source": 3})
    inputs = frame.drop(columns="y").astype({"c": "category"})
    theirs = xgboost.XGBRegressor(
        n_estimators=5, learning_rate=0.5, subsample=0.7, random_state=3, enable_categorical=True, n_jobs=1
    ).fit(inputs, Y)
    assert found["r2"].median == pytest.approx(theirs.score(inputs, Y))
    assert found["gain[c]"].median == pytest.approx(theirs.get_booster().get_score(importance_type="total_gain")["c"])


def test_the_source_s_seed_fixes_the_split_but_not_a_stand_in(analyse):
    forest = {"kind": "random_forest", "params": {"n_estimators": 3}}
    models = {"ours": forest | {"stands_in_for": "R's randomForest"}, "same": forest}
    analyses = {name: {"kind": "score", "metric": "r2", "model": name} for name in models}
    found = analyse(FRAME, models=models, analyses=analyses, seeds={"source": 9, "others": 3})
    X_train, X_test, y_train, y_test = train_test_split(X, Y, random_state=9)
    scores = [
        RandomForestRegressor(3, random_state=seed).fit(X_train, y_train).score(X_test, y_test) for seed in (1, 2, 3, 9)
    ]
    assert [*found["ours"].values, *found["same"].values] == pytest.approx(scores)
    assert found["same"].seeds is None


@pytest.mark.parametrize("absolute", [False, True])
def test_min_max_of_signed_or_absolute_values(analyse, absolute):
    frame = FRAME.assign(a=-FRAME.a)
    raw, scaled = {"kind": "regression"}, {"kind": "regression", "scale": "min_max", "absolute": absolute}
    found = analyse(frame, analyses={"raw": raw, "scaled": scaled})
    values = np.array([found[f"raw[{item}]"].median for item in "abc"])
    values = np.abs(values) if absolute else values
    assert [found[f"scaled[{item}]"].median for item in "abc"] == pytest.approx(
        100 * (values - values.min()) / np.ptp(values)
    )
    assert found["scaled.std_error[b]"].median == pytest.approx(100 * found["raw.std_error[b]"].median / np.ptp(values))
    assert found["scaled.p_value[b]"].median == found["raw.p_value[b]"].median


def test_least_squares_on_two_classes_says_so(analyse):
    analyse(FRAME.assign(y=np.where(Y > 0, "Yes", "no")), analyses={"r": {"kind": "regression"}})
    coding, method = analyse.runner.notes["r"]
    assert "1 where it is 'Yes'" in coding
    assert "least squares" in method


WHOLE = {"split": {"kind": "none"}}
GAIN = {"gain": {"kind": "model_importance", "measure": "gain"}}


@pytest.mark.parametrize(("kind", "objective"), [("lightgbm", "regression"), ("xgboost", "reg:squarederror")])
def test_a_regression_objective_keeps_the_units_of_a_target_with_two_values(analyse, kind, objective):
    models = {"m": {"kind": kind, "params": {"n_estimators": 2, "objective": objective}}}
    analyses = {"rmse": {"kind": "score", "metric": "rmse"}}
    small, large = (
        analyse(FRAME.assign(y=step * (Y > 1)), WHOLE, models=models, analyses=analyses, seeds={"source": 1})["rmse"]
        for step in (1, 8)
    )
    assert large.median == pytest.approx(8 * small.median, rel=1e-3)


def test_a_multiclass_objective_makes_numbers_classes(analyse):
    y = np.digitize(Y, np.quantile(Y, [0.2, 0.7]))
    models = {
        "l": {"kind": "lightgbm", "params": {"n_estimators": 2, "objective": "multiclass", "class_weight": {"1": 5}}},
        "x": {"kind": "xgboost", "params": {"nrounds": 2, "objective": "multi:softprob", "num_class": 3}},
    }
    analyses = {name: GAIN["gain"] | {"model": name} for name in models}
    found = analyse(FRAME.assign(y=y + 1), WHOLE, models=models, analyses=analyses, seeds={"source": 1})
    theirs = lightgbm.LGBMClassifier(n_estimators=2, class_weight={0: 5}, importance_type="gain", verbose=-1, n_jobs=1)
    assert found["l[a]"].median == pytest.approx(theirs.fit(X, y).feature_importances_[0])
    booster = xgboost.XGBClassifier(n_estimators=2, n_jobs=1).fit(X, y).get_booster()
    assert found["x[a]"].median == pytest.approx(booster.get_score(importance_type="total_gain")["f0"])


@pytest.mark.parametrize(
    ("family", "measure", "message"),
    [
        ({"kind": "lightgbm", "params": {"early_stopping_rounds": 5}}, "gain", "needs validation rows"),
        ({"kind": "xgboost", "params": {"early_stopping_rounds": 5}}, "gain", "needs validation rows"),
        ({"kind": "lightgbm", "params": {"num_class": 4}}, "gain", "the target has 2 classes"),
        ({"kind": "xgboost", "params": {"booster": "gblinear"}}, "split_count", "has no `split_count`"),
        (
            model("sklearn.multiclass.OneVsRestClassifier", estimator={"path": "sklearn.tree.ExtraTreeClassifier"})[
                "m"
            ],
            "impurity_sum",
            "has no `impurity_sum`",
        ),
    ],
)
def test_what_a_model_cannot_do_is_refused(analyse, family, measure, message):
    analyses = {"a": {"kind": "model_importance", "measure": measure}}
    with pytest.raises(InputError, match=message):
        analyse(FRAME.assign(y=Y > 1), models={"m": family}, analyses=analyses)


def test_parameters_take_tuples_and_the_labels_of_classes(analyse):
    y = Y > 3
    models = pipeline(
        declared("imblearn.over_sampling.SMOTE", sampling_strategy={"true": 300}),
        declared("sklearn.preprocessing.MinMaxScaler", feature_range=[-1, 1]),
        declared("sklearn.linear_model.LogisticRegression"),
        path="imblearn.pipeline.Pipeline",
    )
    found = analyse(FRAME.assign(y=y), WHOLE, models=models, analyses=COEFFICIENTS, seeds={"source": 7})
    sampler = SMOTE(sampling_strategy={1: 300}, random_state=7)
    theirs = make_pipeline(sampler, MinMaxScaler((-1, 1)), LogisticRegression()).fit(X, 1 * y)
    assert found["c[a]"].median == pytest.approx(theirs[-1].coef_[0, 0])
