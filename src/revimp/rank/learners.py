"""The model that `rank` fits, the steps that it needs, and the metric that suits it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from revimp.errors import InputError, suggest
from revimp.rank.request import Task

NAMES = {"lightgbm": "boosted trees (LightGBM)", "random_forest": "random forest", "linear": "ridge-penalised linear"}
MOST_DUMMIES = 50
_ENCODE: list[dict[str, Any]] = [
    {"kind": "impute", "mark": True, "reason": "The model takes no gaps, but is told where they were."},
    {"kind": "one_hot", "most_levels": MOST_DUMMIES, "separator": " = ", "reason": "The model takes numbers only."},
]
_SCALE = {"kind": "scale", "reason": "A penalty or distance must not depend on units."}


@dataclass(frozen=True)
class ChosenModel:
    """`model` and `steps` are as in `study.yaml`."""

    model: dict[str, Any]
    steps: list[dict[str, Any]]
    metric: str


def task_of_model(name: str) -> Task | None:
    """The task that an import path implies. Refuses an unknown model before any work is done."""
    if name in NAMES:
        return None
    if "." not in name:
        raise InputError(
            f"there is no model {name!r}. {suggest(name, NAMES)} An import path such as sklearn.svm.SVR works too."
        )
    from sklearn.base import is_classifier, is_regressor

    from revimp.models.estimators import Builder

    estimator = Builder().estimator(name, {})
    if not (is_classifier(estimator) or is_regressor(estimator)):
        raise InputError(f"{name} is neither a classifier nor a regressor. Choose another --model.")
    return Task.CLASSIFICATION if is_classifier(estimator) else Task.REGRESSION


def choose_learner(name: str, task: Task, rows: int, columns: int, levels: int) -> ChosenModel:
    """Log loss punishes a probability of 0 without bound, so models that can give one get the Brier score."""
    classify = task is Task.CLASSIFICATION
    if name == "lightgbm":
        model = {"kind": name, "task": str(task), "params": _boosting(rows, columns, levels)}
        return ChosenModel(model, [], "log_loss" if classify else "rmse")
    if name == "random_forest":
        params = {"n_estimators": 100, "min_samples_leaf": max(2, rows // 2_000), "max_features": 0.34}
        params |= {"max_samples": 50_000} if rows > 100_000 else {}
        return ChosenModel(
            {"kind": name, "task": str(task), "params": params}, _ENCODE, "brier" if classify else "rmse"
        )
    if name == "linear":
        path, settings = ("LogisticRegression", {"max_iter": 1000}) if classify else ("Ridge", {})
        model = {"kind": "estimator", "path": f"sklearn.linear_model.{path}", "params": settings}
        return ChosenModel(model, [*_ENCODE, _SCALE], "log_loss" if classify else "rmse")
    from revimp.models.estimators import Builder

    metric = "rmse"
    if classify:
        metric = "brier" if hasattr(Builder().estimator(name, {}), "predict_proba") else "accuracy"
    return ChosenModel({"kind": "estimator", "path": name}, [*_ENCODE, _SCALE], metric)


def _boosting(rows: int, columns: int, levels: int) -> dict[str, float]:
    """LightGBM's defaults suit large tables: below 50 rows they make no split, and on a few hundred they overfit."""
    leaf = int(np.clip(rows // 25, 3, 20))
    params = {
        "num_iterations": 100,
        "learning_rate": 0.06 if rows < 10_000 else 0.1,
        "num_leaves": int(np.clip(rows**0.5 / 3, 4, 31)),
        "min_data_in_leaf": leaf,
        "lambda_l2": 3,
        # Without it, of two equal columns the first would take all the importance.
        "feature_fraction_bynode": 0.7,
        "max_bin": 127 if columns <= 200 else 31,  # on a wide table, the time goes into searching the bins
    }
    if levels > 1:
        # LightGBM passes over any level with fewer rows than this in a node, and so over a column of small levels.
        params["cat_smooth"] = int(np.clip(rows / levels / 8, 1, min(leaf, 10)))
    if rows < 10_000:
        params |= {"bagging_fraction": 0.7, "bagging_freq": 1, "min_data_per_group": leaf, "min_data_in_bin": 1}
    else:
        params["bin_construct_sample_cnt"] = max(50_000, 40 * levels)
    return params
