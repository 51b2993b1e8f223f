"""A study's metrics, in the form that the shuffle engine takes."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import Field

from revimp.analyses.base import OnModel
from revimp.errors import InputError, suggest
from revimp.own_code import load_function
from revimp.sections import Function, Section

if TYPE_CHECKING:
    from revimp.models.fitted import Fitted

# Papers print losses as they are; scikit-learn's scorers negate them.
_SHORT_NAMES = {
    "auc": ("roc_auc", 1),
    "rmse": ("neg_root_mean_squared_error", -1),
    "mse": ("neg_mean_squared_error", -1),
    "mae": ("neg_mean_absolute_error", -1),
    "log_loss": ("neg_log_loss", -1),
    "brier": ("neg_brier_score", -1),
}


class OwnMetric(Section):
    """A metric of the study's own: `function(y, predictions[repeats, rows])` returns a score per repeat."""

    function: Function = Field(description="`file.py:function`.")
    better: Literal["higher", "lower"] = Field(description="Its direction.")
    response: Literal["predict", "probability"] = Field("predict", description="What it scores.")
    order_only: bool = Field(False, description="It depends on order alone, and is given integer ranks. Faster.")


class Scored(OnModel):
    metric: str | OwnMetric = Field(
        description="`auc`, `rmse`, `mse`, `mae`, `log_loss`, `brier`, a scikit-learn scorer's name, or your own."
    )
    rows: Literal["test", "training"] = Field("test", description="The rows to score.")


@cache
def scoring_for(metric: str | OwnMetric, folder: Path) -> tuple[Any, int]:
    """What the engine takes, and the sign that turns its higher-is-better score into the metric itself."""
    from sklearn.metrics import get_scorer_names

    from revimp.importance.shuffle import PredictionMetric

    if isinstance(metric, OwnMetric):
        higher = metric.better == "higher"
        function = load_function(folder, metric.function)
        own = PredictionMetric(
            function, greater_is_better=higher, response=metric.response, order_only=metric.order_only
        )
        return own, 1 if higher else -1
    known = _SHORT_NAMES | {name: (name, 1) for name in get_scorer_names()}
    if metric not in known:
        raise InputError(f"there is no metric {metric!r}. {suggest(metric, known)}")
    return known[metric]


@cache
def is_for_regression(scoring: Any) -> bool:
    from sklearn.metrics import get_scorer

    return isinstance(scoring, str) and get_scorer(scoring)._score_func.__module__.endswith("_regression")


def scorer_for(metric: str | OwnMetric, fitted: "Fitted", folder: Path) -> tuple[Any, int]:
    """As `scoring_for`. A loss of probabilities is told the model's classes, since the test rows may lack one."""
    from pandas.api.types import is_numeric_dtype
    from sklearn.metrics import brier_score_loss, log_loss, make_scorer

    scoring, sign = scoring_for(metric, folder)
    classes, numbered = fitted.fold.classes, fitted.y["test"].dtype.kind == "i"
    if numbered and is_for_regression(scoring) and is_numeric_dtype(classes) and (np.diff(classes) != 1).any():
        raise InputError(
            f"the metric {metric!r} would measure a classifier's errors in places among the sorted classes, not in "
            "the target's units. Use a regression model, or a metric for classes."
        )
    if loss := {"neg_log_loss": log_loss, "neg_brier_score": brier_score_loss}.get(scoring):
        labels = list(getattr(fitted.estimator, "classes_", range(len(classes))))
        scoring = make_scorer(loss, greater_is_better=False, response_method="predict_proba", labels=labels)
    return scoring, sign
