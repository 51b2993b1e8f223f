import lightgbm
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.exceptions import NotFittedError
from sklearn.inspection import permutation_importance as theirs
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import r2_score
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBRegressor

from revimp import InputError, PredictionMetric, permutation_importance
from tests.shuffle.support import numeric

pytestmark = [pytest.mark.usefixtures("either"), pytest.mark.filterwarnings("ignore")]

X, Y = numeric(classes=3)
FRAME = pd.DataFrame(X, columns=["age", "income", "sex", "children", "year"])
RIDGE, LOGISTIC = Ridge().fit(X, Y), LogisticRegression().fit(X, Y)
BOOSTER = lightgbm.train({"objective": "binary", "verbose": -1, "num_threads": 1}, lightgbm.Dataset(X, Y > 0), 2)
MEAN = PredictionMetric(lambda y, p: p.mean(), greater_is_better=True)


@pytest.mark.parametrize(
    "change",
    [
        {"n_repeats": 0}, {"n_repeats": 2.5}, {"n_jobs": "two"}, {"n_jobs": 0}, {"random_state": "x"},
        {"random_state": -1}, {"max_samples": 0}, {"max_samples": 1.5}, {"max_samples": 201}, {"max_samples": 0.001},
        {"scoring": "r3"}, {"scoring": []}, {"scoring": ["r2", "r2"]}, {"scoring": [len]}, {"scoring": 3},
        {"scoring": {1: "r2"}}, {"scoring": r2_score}, {"scoring": "roc_auc"}, {"estimator": "model"},
        {"estimator": Ridge()}, {"X": X[:, 0]}, {"X": X[:, :3]}, {"X": sparse.csr_array(X)}, {"X": None},
        {"X": X * np.inf}, {"X": X.astype(str).astype(object) + "x"}, {"y": None}, {"y": Y * np.nan}, {"y": Y[1:]},
        {"sample_weight": 2},
    ],
    ids=lambda change: next(iter(change)),
)  # fmt: skip
def test_the_same_kind_of_error_as_scikit_learn(change):
    arguments = {"estimator": RIDGE, "X": X, "y": Y} | change
    with pytest.raises((ValueError, TypeError, AttributeError)) as expected:
        theirs(**arguments)
    with pytest.raises(expected.type):
        permutation_importance(**arguments)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": Y[1:]}, "X has 200 rows but y has 199"),
        ({"sample_weight": [1, 2]}, "sample_weight has 2"),
        ({"sample_weight": Y * 0}, "0 in every row"),
        ({"sample_weight": Y * np.nan}, "own score (cannot|is nan)"),
        ({"within": [1, 2]}, "within has 2"),
        ({"X": X[:0], "y": Y[:0]}, "X is empty"),
        ({"X": FRAME[[]]}, "X is empty"),
        ({"X": FRAME, "groups": {"money": ["incom"]}}, "'money' names the column 'incom'.*Did you mean 'income'"),
        ({"groups": {"a": [5]}}, "positions 0 to 4"),
        ({"groups": {"a": []}}, "'a' is empty"),
        ({"groups": {}}, "groups is empty"),
        ({"groups": {"a": X[0] > 0}}, "True or False"),
        ({"groups": [[0, 1]]}, "'groups' parameter"),
        ({"scoring": "rocauc"}, "Did you mean 'roc_auc'"),
        ({"scoring": "roc_auc"}, "needs decision_function or predict_proba, which this Ridge"),
        ({"scoring": "accuracy"}, "'accuracy' cannot score.*continuous"),
        ({"estimator": LOGISTIC, "scoring": "f1"}, "'f1' cannot score.*multiclass"),
        ({"estimator": LogisticRegression().fit(X, Y > 0), "y": Y > 5, "scoring": "roc_auc"}, "'roc_auc' is nan"),
        ({"estimator": RIDGE.predict}, "scoring must be given"),
        ({"estimator": Ridge}, "must be a fitted model"),
        ({"estimator": lambda X: np.log(X[:, 0]), "scoring": "r2"}, "NaN or infinity"),
        ({"estimator": lambda X: X[:, 0], "y": Y > 0, "scoring": "neg_log_loss"}, "needs probabilities"),
        ({"estimator": lambda X: 100 * X[:, 2], "y": Y > 0, "scoring": "neg_brier_score"}, "values from 0 to 100"),
        ({"estimator": LOGISTIC.predict_proba, "y": Y % 2, "scoring": "roc_auc"}, "of 3 classes, but y holds 2"),
        ({"estimator": BOOSTER, "y": (Y > 0) + 1}, "classes are 0 to 1"),
        ({"within": np.arange(200) // 2, "max_samples": 0.5}, "split up small strata"),
        ({"within": X[:, 0]}, "alone in its stratum"),
        ({"y": Y * np.nan}, "The model's own score cannot"),
        ({"scoring": MEAN}, "one score per repeat"),
        ({"scoring": MEAN, "sample_weight": Y}, "needs that parameter"),
    ],
)
def test_clear_messages(change, message):
    with pytest.raises(InputError, match=message):
        permutation_importance(**{"estimator": RIDGE, "X": X, "y": Y} | change)


@pytest.mark.parametrize(
    "model",
    [RandomForestRegressor(), lightgbm.LGBMRegressor(), XGBRegressor(), make_pipeline(StandardScaler(), Ridge())],
)
def test_unfitted(model):
    with pytest.raises(NotFittedError):
        permutation_importance(model, X, Y)


@pytest.mark.parametrize("model", [Ridge(), GradientBoostingRegressor(n_estimators=3), MLPRegressor(max_iter=3)])
def test_a_table_that_the_model_refuses_is_refused(model):
    model.fit(FRAME, Y)
    with pytest.raises(ValueError, match="same order"):
        permutation_importance(model, FRAME.iloc[:, ::-1], Y)
    tall, y = pd.concat([FRAME] * 10), np.tile(Y, 10)
    tall.iloc[1_001, 0] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        permutation_importance(model, tall, y)
